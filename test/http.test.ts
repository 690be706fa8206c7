// The HTTP API, as its callers meet it.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { channelsOf, LIMITS } from '@reeve/contracts';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { eventually, receiverFor, stage, stageFor } from './scenarios/stage';
import { apiOf, collect } from './support/api';
import { inVirtualTime } from './support/virtual-team';

const module = `
export const tools = [{ name: 'pay', run: () => ({ paid: true }) }];
export const handlers = {
  async work({ inputs: { input } }, { call, signal }) {
    if (input?.gate) await until(input.gate, signal);
    if (input?.pay) await call('pay', {});
    return { output: { input: input ?? null }, evidenceRefs: ['goal'] };
  },
};
`;
const TEAM = {
  tools: { pay: { approval: true } },
  roles: { clerk: { description: 'Works.', handler: 'work', tools: ['pay'] } },
  tasks: [{ id: 'work', role: 'clerk', objective: 'Work' }],
  webhook: { id: '{{input.key}}', when: { 'input.state': 'open' }, secretEnv: 'HOOK_SECRET' },
};
const env = {
  REEVE_API_TOKEN: 'ops:ops-token, night-shift:night-token',
  REEVE_SUBMIT_TOKEN: 'submit-token',
  REEVE_JAEGER_URL: 'https://viewer:jaeger-password@jaeger.test/ui/',
  HOOK_SECRET: 'hook-secret',
};

let team, supervisor, api, submitter;

beforeAll(async () => {
  team = await stage({ team: TEAM, module, env });
  [supervisor] = team.services('supervisor');
  api = apiOf(supervisor, 'ops-token');
  submitter = apiOf(supervisor, 'submit-token');
});
afterAll(() => team?.stop());

function expectProblem({ status, headers, body }, expected, words) {
  expect({ status, body }).toMatchObject({
    status: expected,
    body: { status: expected, title: expect.any(String), detail: expect.stringContaining(words) },
  });
  expect(headers.get('content-type')).toBe('application/problem+json');
}

/** Follows `nextCursor` to the end. */
async function pagesOf(caller, path) {
  const pages = [];
  let cursor;
  do {
    const { body } = await caller.get(cursor ? `${path}&cursor=${cursor}` : path);
    pages.push(body.items);
    cursor = body.nextCursor;
  } while (cursor);
  return pages;
}

describe('runs', () => {
  test('a goal is accepted, continues its trace, and its id names one run', async () => {
    const traceId = '0af7651916cd43dd8448eb211c80319c';
    const goal = `\uFEFF${JSON.stringify({ goal: 'Work', id: 'first', input: { n: 1 } })}`;
    const { status, headers, body } = await submitter.post('/v1/runs', goal, {
      traceparent: `00-${traceId}-b7ad6b7169203331-01`,
    });
    expect([status, body]).toEqual([202, { runId: 'first', status: 'queued' }]);

    await team.client.follow('first');
    expect((await submitter.get(headers.get('location'))).body).toMatchObject({
      status: 'succeeded',
      traceId,
      caller: 'submit',
      output: { input: { n: 1 } },
    });
    expect((await api.post('/v1/runs', goal)).body).toEqual({
      runId: 'first',
      status: 'succeeded',
    });
  });

  test("an answer is recorded under its token's name, and only the first counts", async () => {
    const { runId, questions } = await team.run({ input: { pay: true } });
    const path = `/v1/questions/${questions[0].id}/answer`;
    expect((await api.get('/v1/questions')).body.items).toContainEqual(questions[0]);

    expectProblem(await api.post(path, { choice: 'approve', by: 'director' }), 400, '"by"');
    expectProblem(await api.post(path, { choice: 'maybe' }), 400, 'Choose from: approve, deny');
    expectProblem(await api.post(`/v1/questions/${runId}.q9/answer`, { choice: 'a' }), 404, 'q9');
    const answered = await apiOf(supervisor, 'night-token').post(path, { choice: 'approve' });
    expect(answered).toMatchObject({ status: 200, body: { runId } });
    expectProblem(await api.post(path, { choice: 'deny' }), 409, '"approve" by night-shift');
  });

  test('a run is cancelled, and then rerun', async () => {
    const { runId } = await team.run({ input: { pay: true } });
    const path = `/v1/runs/${runId}`;
    expectProblem(await api.post(`${path}/rerun`), 409, 'has not ended');
    expectProblem(await api.post(`${path}/cancel`, { task: 'wrok' }), 400, 'no task "wrok"');
    expect((await api.post(`${path}/cancel`)).status).toBe(202);
    await team.untilOutcome(runId, { status: 'cancelled', reason: 'Cancelled by ops.' });
    expectProblem(await api.post(`${path}/cancel`), 409, 'already ended');

    expectProblem(await api.post(`${path}/rerun`, { from: ['work', 'wrok'] }), 400, 'task "wrok"');
    const rerun = await api.post(`${path}/rerun`, { from: 'work' });
    expect(rerun.status).toBe(202);
    expect((await api.get(rerun.headers.get('location'))).body.rerunOf).toBe(runId);
  });

  test('lists are paged without gaps or repeats, and filtered', async () => {
    const goals = Array.from({ length: 45 }, (_, index) => ({ input: { pay: index % 9 === 0 } }));
    const outcomes = await Promise.all(goals.map((goal) => team.run(goal)));
    const waiting = outcomes.filter(({ status }) => status === 'needs_human');
    const isOurs = (runId) => outcomes.some((outcome) => outcome.runId === runId);
    const idsIn = (items) =>
      items
        .map(({ runId }) => runId)
        .filter(isOurs)
        .sort();

    const pages = await pagesOf(api, '/v1/runs?limit=7');
    expect(pages[0]).toHaveLength(7);
    expect(idsIn(pages.flat())).toEqual(idsIn(outcomes));
    expect(waiting).toHaveLength(5);
    for (const path of ['/v1/runs?limit=2&status=needs_human', '/v1/questions?limit=2']) {
      expect(idsIn((await pagesOf(api, path)).flat())).toEqual(idsIn(waiting));
    }
  });

  test('the team is described, without its secrets', async () => {
    expect((await submitter.get('/v1/team')).body).toEqual({
      name: 'test',
      owner: 'test',
      version: expect.any(String),
      roles: [{ name: 'clerk', description: 'Works.', tools: ['pay'] }],
      declaresTasks: true,
      jaegerUrl: 'https://jaeger.test/ui',
    });
  });
});

describe('bad requests', () => {
  test.each([
    ['/v1/runs/nobody', 404, 'no run "nobody"'],
    ['/v1/runs/a.%3E/events', 404, 'no run'],
    ['/v1/runs/%zz', 400, '%zz'],
    ['/v1/runs?limit=0', 400, 'limit'],
    ['/v1/runs?status=done', 400, 'succeeded'],
    ['/v1/runs?cursor=elsewhere', 400, 'nextCursor'],
    ['/v1/runs/first/cancel', 405, 'Use POST'],
    ['/v1/nothing', 404, '/v1/nothing'],
  ])('GET %s is a %i', async (path, status, words) => {
    expectProblem(await api.get(path), status, words);
  });

  test.each([
    ['is not JSON', '{"goal":', 400],
    ['is not UTF-8', Buffer.from([0xff, 0xfe]), 400],
    ['Give the goal as text', '', 400],
    ['"inptu"', { goal: 'Work', inptu: 1 }, 400],
    ['declares its own tasks', { goal: 'Work', pattern: 'plan' }, 400],
    ['nests deeper', `{"goal":"Work","input":${'['.repeat(9999)}${']'.repeat(9999)}}`, 413],
  ])('a goal is refused: %s', async (words, body, status) => {
    expectProblem(await api.post('/v1/runs', body), status, words);
  });

  test.each([
    ['unknown-token', 401],
    ['ops-token', 413],
  ])('with %s, a large body gets a %i before it is sent', async (token, status) => {
    const headers = { authorization: `Bearer ${token}`, 'content-length': LIMITS.requestBytes + 1 };
    const url = `http://127.0.0.1:${supervisor.port}/v1/runs`;
    const pending = request(url, { method: 'POST', headers });
    pending.flushHeaders();
    const [response] = await once(pending, 'response');
    pending.destroy();
    expect(response.statusCode).toBe(status);
  });

  test('a body of unstated length is bounded too', async () => {
    const chunks = Array(9).fill(Buffer.alloc(LIMITS.requestBytes / 8, ' '));
    expectProblem(await api.post('/v1/runs', Readable.from(chunks)), 413, '16 MiB');
  });
});

test('a token past its rate gets 429 at each front end, and locks nobody out', async (context) => {
  // With its clock stopped, all requests fall in one second on any machine.
  const stopped = { ...env, NODE_OPTIONS: '--import=data:text/javascript,Date.now=()=>1e12' };
  const flooded = await stageFor(context, { team: TEAM, module, env: stopped, start: false });
  const replica = await flooded.startSupervisor();
  const eager = apiOf(replica, 'ops-token');
  for (let sent = 0; sent < LIMITS.requestsPerSecond; sent += 100) {
    const replies = await Promise.all(Array.from({ length: 100 }, () => eager.get('/v1/team')));
    expect(replies.filter(({ status }) => status !== 200)).toEqual([]);
  }

  for (const path of ['/v1/runs', '/a2a', '/tasks']) {
    const refusal = await eager.post(path, {});
    expectProblem(refusal, 429, 'requests a second');
    expect(refusal.headers.get('retry-after')).toBe('1');
  }
  expect((await eager.request('/healthz')).status).toBe(200);
  expect((await apiOf(replica, 'night-token').get('/v1/team')).status).toBe(200);
});

describe('the OpenAPI document', () => {
  let document, operations;

  beforeAll(async () => {
    document = (await apiOf(supervisor).get('/openapi.json')).body;
    operations = Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
    );
  });

  test('lists the routes that the controllers serve', async () => {
    await import('reflect-metadata');
    const { RequestMethod } = await import('@nestjs/common');
    const { RestModule } = await import('../services/supervisor/src/http/rest/rest.module');
    const served = Reflect.getMetadata('controllers', RestModule)
      .flatMap(({ prototype }) =>
        Object.getOwnPropertyNames(prototype).map((key) => prototype[key]),
      )
      .map((handler) => ['method', 'path'].map((key) => Reflect.getMetadata(key, handler)))
      .filter(([method]) => method !== undefined && method !== RequestMethod.ALL)
      .map(([method, path]) => `${RequestMethod[method]} ${path.replace(/:(\w+)/g, '{$1}')}`);

    const listed = operations.map(({ method, path }) => `${method.toUpperCase()} ${path}`);
    expect(served.sort()).toEqual([...listed, 'GET openapi.json'].sort());
  });

  test('every route needs a token, and a submit token cannot answer, cancel or rerun', async () => {
    const forbidden = [];
    for (const { operationId, method, path, security } of operations) {
      const url = path.replace(/\{\w+\}/g, 'nobody');
      expectProblem(await apiOf(supervisor)[method](url), 401, 'Bearer');
      expectProblem(await apiOf(supervisor, 'ops:ops-token')[method](url), 401, 'unknown');

      const isForbidden = (await submitter[method](url)).status === 403;
      expect(security.some((scheme) => scheme.submitToken)).toBe(!isForbidden);
      if (isForbidden) forbidden.push(operationId);
    }
    expect(forbidden).toEqual([
      'getTranscript',
      'getSources',
      'cancelRun',
      'planRerun',
      'rerun',
      'listReceipts',
      'answerQuestion',
      'listSchedules',
    ]);
    expect(supervisor.output.stdout).not.toMatch(/ops-token|submit-token/);
  });

  test('describes what each GET answers', async () => {
    const { runId, questions } = await team.run({ input: { pay: true } });
    const ended = await team.run();
    const ajv = new Ajv2020({ strict: false }).addSchema(document, 'api');
    for (const { path, responses } of operations.filter(({ method }) => method === 'get')) {
      const ofRun = path.endsWith('/rerun') ? ended.runId : runId;
      const id = path.startsWith('/v1/questions') ? questions[0].id : ofRun;
      const { body } = await api.get(path.replace('{id}', id), { accept: 'application/json' });
      const fits = ajv.getSchema(`api${responses[200].content['application/json'].schema.$ref}`);
      expect(fits(body), `${path}: ${ajv.errorsText(fits.errors)}`).toBe(true);
      expect(fits({ runId })).toBe(false);
    }
  });
});

describe('event streams', () => {
  test('a stream resumes exactly after each of its events', async () => {
    const { runId } = await team.run();
    const whole = await collect(await api.stream(runId));
    expect(whole.map(({ data }) => data)).toEqual(await team.client.events(runId));
    expect(new Set(whole.map(({ data }) => data.seq)).size).toBeLessThan(whole.length);

    for (const [index, { id }] of whole.slice(0, -1).entries()) {
      expect(await collect(await api.stream(runId, id))).toEqual(whole.slice(index + 1));
    }
    const resume = (id) => api.get(`/v1/runs/${runId}/events`, { 'last-event-id': id });
    expect((await resume(whole.at(-1).id)).status).toBe(204);
    for (const id of ['last', '999999-0', `${whole[0].data.seq}-999`]) {
      expectProblem(await resume(id), 400, 'has no event');
    }
  });

  test('it closes when a person is needed, and a resumed one waits for the answer', async () => {
    const runId = await team.submit('paused', { input: { pay: true } });
    const before = await collect(await api.stream(runId));
    expect(before.at(-1)).toMatchObject({ event: 'stop', data: { status: 'needs_human' } });

    const resumed = await api.stream(runId, before.at(-1).id);
    await api.post(`/v1/questions/${runId}.q1/answer`, { choice: 'approve' });
    const after = await collect(resumed);
    expect(after.map(({ event }) => event)).toContain('answer');
    expect(after.at(-1).data.status).toBe('succeeded');
    expect(await collect(await api.stream(runId))).toEqual([...before, ...after]);
  });

  test('tokens pass without an id', async () => {
    const runId = await team.submit('writing', { input: { gate: 'writing' } });
    const frames = await api.stream(runId);
    const tokens = { taskId: 'work', role: 'clerk', attempt: 1, turn: 't', text: 'Dear\n\n' };
    const data = { ...tokens, unchecked: true };
    const subject = `${channelsOf('test').broadcasts.tokens.subject}.clerk.${runId}`;
    await eventually(async () => {
      team.connection.publish(subject, JSON.stringify(data));
      const { value } = await frames.next();
      expect(value).toEqual({ event: 'tokens', data });
    });
    team.open('writing');
    expect((await collect(frames)).at(-1).event).toBe('stop');
  });

  test('dropped twice, once by a drain, it goes on at another replica', async () => {
    const other = await team.startSupervisor();
    const runId = await team.submit('moved', { input: { gate: 'moved' } });
    const first = await collect(await api.stream(runId), 2);

    const drained = collect(await apiOf(other, 'ops-token').stream(runId, first.at(-1).id));
    await other.kill('SIGTERM');
    const seen = [...first, ...(await drained)];
    const rest = collect(await api.stream(runId, seen.at(-1).id));
    team.open('moved');

    const events = [...seen, ...(await rest)].map(({ data }) => data);
    expect(events).toEqual(await team.client.events(runId));
    expect(events.at(-1)).toMatchObject({ type: 'stop', status: 'succeeded' });
  });

  test('the log is read only as fast as the reader takes it', async () => {
    // The first record alone is more than the sockets hold, so the server must wait within it.
    const { runId } = await team.run({ input: { text: 'x'.repeat(4_000_000) } });
    const response = await api.request(`/v1/runs/${runId}/events`);
    await team.client.purge(runId);

    const events = (await response.text()).match(/^event: .*/gm);
    expect(events).not.toContain('event: stop');
    expect([events[0], events.at(-1)]).toEqual(['event: goal', 'event: problem']);
  });
});

describe('webhooks', () => {
  function deliver(input, secret = env.HOOK_SECRET) {
    const body = JSON.stringify(input, null, 3);
    const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
    return submitter.post('/v1/runs?goal=Look+at+it', body, { 'x-hub-signature-256': signature });
  }

  test('the body is the input, and any text is an id', async () => {
    const input = { key: '{}:{name="Été"}', state: 'open', goal: '{{goal}}' };
    const { runId } = (await deliver(input)).body;
    expect(await team.client.follow(runId)).toMatchObject({
      goal: 'Look at it',
      output: { input },
    });
    expect((await deliver({ ...input, again: true })).body.runId).toBe(runId);
    expect((await deliver({ ...input, key: '{}:{name="Ete"}' })).body.runId).not.toBe(runId);
  });

  test('a delivery that is unsigned, unwanted or without its id starts nothing', async () => {
    const input = { key: 'T-1', state: 'open' };
    expectProblem(await submitter.post('/v1/runs?goal=Look', input), 401, 'X-Hub-Signature-256');
    expectProblem(await deliver(input, 'another-secret'), 401, 'does not fit');
    expectProblem(await deliver({ state: 'open' }), 400, 'no input.key, which webhook.id needs');
    expectProblem(await deliver({ ...input, key: '' }), 400, 'is empty');
    expectProblem(await deliver({ ...input, state: ['open'] }), 400, 'input.state is the array');
    expect(await deliver({ ...input, state: 'closed' })).toMatchObject({
      status: 200,
      body: { status: 'ignored' },
    });
    expect((await api.get('/v1/runs/T-1')).status).toBe(404);
    expect((await deliver(input)).body).toEqual({ runId: 'T-1', status: 'queued' });
  });
});

test('without a token the API says why it is not served, and a bad one is never shown', async () => {
  const closed = await team.startSupervisor({
    env: { REEVE_API_TOKEN: '', REEVE_SUBMIT_TOKEN: '' },
  });
  expectProblem(await apiOf(closed, 'ops-token').get('/v1/runs'), 404, 'REEVE_API_TOKEN');
  await closed.stop();

  const failure = await team
    .startSupervisor({ env: { REEVE_API_TOKEN: 'a:two words' } })
    .catch(String);
  expect(failure).toContain('Entry 1 of REEVE_API_TOKEN is not a token');
  expect(failure).not.toContain('two words');
});

describe('with thousands of goals', () => {
  const UNSTAFFED = { roles: { clerk: { handler: () => ({}) } }, tasks: TEAM.tasks };

  const idsOf = (length) => Array.from({ length }, (_, index) => `goal-${index}`);

  test('queued goals are listed, and found however long the queue is', () =>
    inVirtualTime(UNSTAFFED, async ({ client, supervisor }) => {
      await supervisor.stop();
      const ids = idsOf(2002);
      await Promise.all(ids.map((id) => client.submit({ id, goal: id })));

      for (const id of ids.slice(-2)) expect((await client.outcome(id)).status).toBe('queued');
      await expect(client.outcome('another')).rejects.toMatchObject({ kind: 'unavailable' });
      const first = await client.runPage({ limit: 2 });
      const second = await client.runPage({ limit: 2, cursor: first.nextCursor });
      const listed = [...first.items, ...second.items].map(({ runId }) => runId);
      expect(listed).toEqual(ids.slice(996, 1000).reverse());
    }));

  test('a queued goal is listed and found behind thousands of runs under way', async () => {
    // By default, JetStream would hand out no more than 1,000.
    expect((await team.consumer('goals')).config.max_ack_pending).toBe(-1);

    await inVirtualTime(UNSTAFFED, async ({ client, server, sleep }) => {
      const publish = (id) => client.bus.goals.publish(id, { id, goal: id });
      const ids = idsOf(2100);
      await Promise.all(ids.map(publish));
      while (!(await client.summary(ids.at(-1)))) await sleep(100);
      for (const taker of server.stream('reeve_test_goals').consumers) taker.canTake = () => false;
      await publish('late');
      expect(await client.bus.goals.depth()).toEqual({ queued: 1, running: ids.length });

      expect(await client.outcome('late')).toMatchObject({ status: 'queued' });
      expect(await client.runs(1)).toMatchObject([{ runId: 'late', status: 'queued' }]);
    });
  });
});

test('a cancel waits for a goal that no supervisor has taken yet', async (context) => {
  const idle = await stageFor(context, { team: TEAM, module, start: false });
  const supervisor = await idle.startSupervisor();
  await supervisor.kill('SIGSTOP');
  await idle.submit('early');

  // Only a cancel that has found the goal queued subscribes to its run's log.
  const watch = vi.spyOn(idle.client.bus.wire, 'watch');
  const cancelling = idle.client.cancel('early');
  await Promise.race([
    cancelling,
    eventually(() => expect(watch.mock.calls.join()).toContain('.hints.runs.early')),
  ]);
  await supervisor.kill('SIGCONT');

  await cancelling;
  expect((await idle.client.follow('early')).status).toBe('cancelled');
});

test('a notice links to the console', async (context) => {
  const receiver = await receiverFor(context);
  const notifying = await stageFor(context, {
    team: { ...TEAM, notify: { urlEnv: 'CHAT' } },
    module,
    env: { CHAT: receiver.url, REEVE_PUBLIC_URL: 'https://reeve.test/desk/' },
  });
  await notifying.submit('linked', { input: { pay: true } });
  const url = 'https://reeve.test/desk/#/runs/linked';
  await eventually(() => {
    expect(receiver.posts[0]?.body).toMatchObject({ url, text: expect.stringContaining(url) });
  });
});

test('a bus that is full or away is a 503, until it is back', async (context) => {
  const shaky = await stageFor(context, {
    team: TEAM,
    module,
    env,
    natsProcess: true,
    start: false,
  });
  const caller = apiOf(await shaky.startSupervisor(), 'ops-token');
  const { streams } = await shaky.connection.jetstreamManager();
  await streams.update(channelsOf('test').goals.stream, { max_bytes: 100 });
  expectProblem(await caller.post('/v1/runs', { goal: 'x'.repeat(500) }), 503, 'The bus is full');

  await shaky.nats.kill();
  const away = await caller.get('/v1/runs');
  expectProblem(away, 503, 'NATS has not answered');
  expect(away.headers.get('retry-after')).toBe('2');

  await shaky.nats.restart();
  await eventually(async () => expect((await caller.get('/v1/runs')).status).toBe(200));
});
