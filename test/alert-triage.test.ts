import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, receiverFor } from './scenarios/stage';
import { apiOf } from './support/api';
import { openExample, startUp } from './support/example';

const ALERT = readFileSync('examples/alert-triage/alert.json', 'utf8');
const RESOLVED = readFileSync('examples/alert-triage/resolved.json', 'utf8');
const IGNORED = { status: 'ignored' };

let team, operator, alertmanager;

beforeAll(async () => {
  team = await openExample('alert-triage', 'team.yaml', { REEVE_SUBMIT_TOKEN: 'alerts:hook' });
  operator = apiOf(team.stack.supervisorUrl, team.stack.apiToken);
  alertmanager = apiOf(team.stack.supervisorUrl, 'hook');
});
afterAll(() => team?.close());

function deliver(alert) {
  const headers = { 'content-type': 'application/json' };
  return alertmanager.post('/v1/runs?goal=Triage+this+alert', alert, headers);
}

function untilOutcome(runId, expected) {
  return eventually(async () => {
    const { body } = await operator.get(`/v1/runs/${runId}`);
    expect(body).toMatchObject(expected);
    return body;
  });
}

function remediesOf(service) {
  return team.recorded('remedies.jsonl').filter((remedy) => remedy.service === service);
}

test('a resolved alert withdraws its approval, and nothing is rolled back', async () => {
  const earlier = (alert) => alert.replace('09:20:00Z', '08:00:00Z');
  expect(await deliver(earlier(RESOLVED))).toMatchObject({ status: 200, body: IGNORED });
  const { runId } = (await deliver(earlier(ALERT))).body;
  await untilOutcome(runId, { status: 'needs_human' });

  expect(await deliver(earlier(RESOLVED))).toMatchObject({ status: 202, body: { runId } });
  await untilOutcome(runId, { status: 'cancelled', reason: 'Cancelled by alerts.', questions: [] });
  await eventually(async () =>
    expect((await operator.get('/v1/questions')).body.items).toEqual([]),
  );
  expect(await deliver(earlier(RESOLVED))).toMatchObject({ status: 200, body: IGNORED });
  expect(remediesOf('checkout')).toEqual([]);
});

test('an alert that is delivered 30 times is one run, one question and one rollback', async () => {
  const replies = await Promise.all(Array.from({ length: 30 }, () => deliver(ALERT)));
  const { runId } = replies[0].body;
  for (const reply of replies) expect(reply).toMatchObject({ status: 202, body: { runId } });

  const { questions, caller } = await untilOutcome(runId, { status: 'needs_human' });
  const args = { service: 'checkout', from: '4.12.0', to: '4.11.3' };
  expect(caller).toBe('alerts');
  expect(questions).toMatchObject([{ kind: 'approval', call: { args } }]);
  await eventually(async () => {
    expect((await operator.get('/v1/questions')).body.items).toEqual(questions);
  });

  const answer = [`/v1/questions/${questions[0].id}/answer`, { choice: 'approve' }];
  expect((await alertmanager.post(...answer)).status).toBe(403);
  expect(remediesOf('checkout')).toEqual([]);
  await operator.post(...answer);
  await untilOutcome(runId, { status: 'waiting' });

  // Two replicas of Alertmanager may differ on when it ended. Neither copy may cancel the run.
  const copies = [RESOLVED, RESOLVED.replace('09:31:00Z', '09:31:05Z'), RESOLVED];
  for (const { status } of await Promise.all(copies.map(deliver))) {
    expect([200, 202]).toContain(status);
  }
  await untilOutcome(runId, { status: 'succeeded', output: { healthy: true } });
  expect((await deliver(ALERT)).body.runId).toBe(runId);
  expect(remediesOf('checkout')).toMatchObject([args]);
});

test('errors that are older than the release roll nothing back', async () => {
  const { body } = await deliver(ALERT.replaceAll('checkout', 'search'));
  await untilOutcome(body.runId, { questions: [{ call: { tool: 'services.restart' } }] });
});

test('investigators who differ are settled by a person', async () => {
  const { body } = await deliver(ALERT.replaceAll('checkout', 'billing'));
  const { questions } = await untilOutcome(body.runId, { questions: [{ kind: 'disagreement' }] });
  await operator.post(`/v1/questions/${questions[0].id}/answer`, { choice: 'other' });
  await untilOutcome(body.runId, { questions: [{ call: { tool: 'services.restart' } }] });
});

test('the local stack keeps tokens from workers, and links notices to itself', async (context) => {
  const receiver = await receiverFor(context);
  const cwd = mkdtempSync(join(tmpdir(), 'reeve-tokens-'));
  const spy = `export const handlers = {
    spy: () => ({ status: 'needs_human', errors: ['Saw [' + Object.keys(process.env).filter((name) => /^REEVE_.*TOKEN/.test(name)) + ']'] }),
  };`;
  const file = {
    name: 'tokens',
    modules: ['./spy.mjs'],
    roles: { spy: { handler: 'spy' } },
    tasks: [{ id: 'spy', role: 'spy', objective: 'Look' }],
    notify: { urlEnv: 'CHAT' },
  };
  writeFileSync(join(cwd, 'spy.mjs'), spy);
  writeFileSync(join(cwd, 'team.yaml'), JSON.stringify(file));
  const env = {
    CHAT: receiver.url,
    REEVE_API_TOKEN: 'mine',
    REEVE_SUBMIT_TOKEN: 'theirs',
    // Or else the notice would not quote the error.
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true',
  };
  const up = await startUp({ cwd, env });
  context.onTestFinished(async () => {
    await up.stop();
    rmSync(cwd, { recursive: true });
  });

  const { supervisorUrl } = up.stack;
  await apiOf(supervisorUrl, 'mine').post('/v1/runs', { goal: 'Look', id: 'look' });
  await eventually(() => {
    expect(receiver.posts[0]?.body).toMatchObject({
      text: expect.stringContaining('Saw []'),
      url: `${supervisorUrl}/#/runs/look`,
    });
  });
});
