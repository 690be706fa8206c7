import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stageInMemory, stageInMemoryFor } from '../support/memory-stage';
import { eventually, stageFor } from './stage';

const module = `
  export const tools = [
    { name: 'pay', run: () => ({}) },
    { name: 'erase', run: () => ({}) },
  ];
  const jobs = {
    finish: () => ({ output: { amount: 1 } }),
    ramble: () => ({ output: { amount: 'a lot' } }),
    invent: () => ({ output: { amount: 1 }, evidenceRefs: ['receipt:9.9'] }),
    doubt: () => ({ output: { amount: 1 }, confidence: 'low' }),
    refuse: () => ({ status: 'refused' }),
    hang: () => new Promise(() => {}),
    throw() {
      throw new Error('The archive is down.');
    },
    async overreach(_assignment, { call }) {
      await call('erase').catch(() => undefined);
      return jobs.finish();
    },
    async recover(_assignment, { signal }) {
      const isMended = isOpen('mended');
      note('probing', { at: Date.now() });
      await until(isMended ? 'pass' : 'fail', signal);
      return isMended ? jobs.finish() : jobs.throw();
    },
  };
  export const handlers = {
    work(assignment, context) {
      note('began', { role: assignment.workerRole });
      return jobs[assignment.objective](assignment, context);
    },
    standIn: jobs.finish,
  };`;

const schemas = { 'amount.v1': { type: 'object', properties: { amount: { type: 'number' } } } };
const worker = { handler: 'work', tools: ['pay'], output: 'amount.v1' };

const goalFor = (role, objective, fields = {}) => ({
  tasks: [{ id: 'task', role, objective, ...fields }],
});

async function breakerOf(team, role) {
  return (await team.client.breakers()).find(({ name }) => name === role);
}

describe('with a long cooldown', () => {
  const breaker = { failures: 3, window: '1h', cooldown: '1h' };
  let team;
  afterAll(() => team?.stop());
  beforeAll(async () => {
    const roles = { sloppy: worker, pushy: worker };
    team = await stageInMemory({ module, team: { schemas, roles, breaker } });
  });

  test('results that are rejected for their content do not count', async () => {
    const codes = [];
    for (const objective of ['ramble', 'invent', 'doubt', 'refuse']) {
      const { tasks } = await team.run(goalFor('sloppy', objective, { attempts: 3 }));
      codes.push(tasks[0].rejections.at(-1).code);
      expect(await breakerOf(team, 'sloppy')).toMatchObject({ state: 'closed', failures: 0 });
    }

    expect(codes).toEqual(['schema', 'unknown_evidence', 'low_confidence', 'refused']);
  });

  test('denied calls open it, and work with no fallback waits and says why', async () => {
    for (const state of ['closed', 'closed', 'open']) {
      const outcome = await team.run(goalFor('pushy', 'overreach'));
      expect(outcome).toMatchObject({ status: 'succeeded', tasks: [{ deniedTools: ['erase'] }] });
      expect(await breakerOf(team, 'pushy')).toMatchObject({ state });
    }

    await team.submit('held', goalFor('pushy', 'finish'));

    const reason = expect.stringMatching(/pushy.*breaker is open.*erase is not granted/);
    await team.untilOutcome('held', { status: 'running', tasks: [{ state: 'waiting', reason }] });
    expect(team.noted('began', { role: 'pushy' })).toHaveLength(3);
    await team.client.cancel('held');
    expect(await team.client.follow('held')).toMatchObject({ status: 'cancelled' });
  });

  test('failures under different supervisors add up, and all then send work to the fallback', async (context) => {
    const roles = { flaky: { ...worker, fallback: 'standby' }, standby: { handler: 'standIn' } };
    const team = await stageFor(context, { module, team: { schemas, roles, breaker } });
    await team.run(goalFor('flaky', 'hang', { attempts: 1, timeout: '200ms' }));
    await team.run(goalFor('flaky', 'throw', { attempts: 1 }));
    expect(await breakerOf(team, 'flaky')).toMatchObject({ state: 'closed', failures: 2 });

    await team.services('supervisor')[0].stop();
    await Promise.all([team.startSupervisor(), team.startSupervisor()]);
    await team.run(goalFor('flaky', 'throw', { attempts: 1 }));
    const began = team.noted('began', { role: 'flaky' });
    const outcomes = await Promise.all(
      Array.from({ length: 20 }, () => team.run(goalFor('flaky', 'finish'))),
    );

    expect(outcomes).toMatchObject(
      Array(20).fill({
        status: 'succeeded',
        tasks: [{ role: 'standby', attempts: 1, rejections: [] }],
      }),
    );
    expect(team.noted('began', { role: 'flaky' })).toEqual(began);

    const [listed, shown] = await Promise.all([
      team.reeve(['breakers', '--json']),
      team.reeve(['breakers']),
    ]);
    expect(listed.json().slice(0, 2)).toMatchObject([
      { kind: 'role', name: 'flaky', state: 'open', failures: 3 },
      { kind: 'role', name: 'standby', state: 'closed', failures: 0 },
    ]);
    expect(shown.stdout).toMatch(/flaky +open for .* 3 +The archive is down\./);
  });
});

test('a probe that is cancelled makes way for the next', async (context) => {
  const breaker = { failures: 1, window: '1h', cooldown: '100ms' };
  const roles = { flaky: { ...worker, timeout: '30m' } };
  const team = await stageInMemoryFor(context, { module, team: { schemas, roles, breaker } });
  await team.run(goalFor('flaky', 'throw', { attempts: 1 }));
  await team.submit('probe', goalFor('flaky', 'recover'));
  await team.untilNoted('probing');

  await team.client.cancel('probe');
  await team.client.follow('probe');

  expect(await breakerOf(team, 'flaky')).toMatchObject({ state: 'half_open' });
  await team.untilOutcome(await team.submit('next', goalFor('flaky', 'finish')), {
    status: 'succeeded',
  });
  expect(await breakerOf(team, 'flaky')).toMatchObject({ state: 'closed' });
});

test('after each cooldown two supervisors let one probe through, and waiting costs no attempt', async (context) => {
  const breaker = { failures: 1, window: '1h', cooldown: '1s' };
  const team = await stageInMemoryFor(context, {
    module,
    team: { schemas, roles: { flaky: worker }, breaker },
  });
  await team.startSupervisor();
  await team.run(goalFor('flaky', 'throw', { attempts: 1 }));
  const runIds = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const runId of runIds) await team.submit(runId, goalFor('flaky', 'recover'));

  /** Waits until every other run has asked to go on since this probe began, and been turned away. */
  async function expectLoneProbe(number) {
    const probe = (await team.untilNoted('probing', {}, number))[number - 1];
    await eventually(async () => {
      const refusals = await Promise.all(runIds.map((id) => team.events(id, 'worker_suspended')));
      const turnedAway = refusals.filter((events) => events.some(({ at }) => at > probe.at + 500));
      expect(turnedAway).toHaveLength(runIds.length - 1);
    });
    expect(team.noted('probing')).toHaveLength(number);
    expect(await breakerOf(team, 'flaky')).toMatchObject({ state: 'half_open' });
  }

  await expectLoneProbe(1);
  team.open('mended');
  team.open('fail');
  await expectLoneProbe(2);
  team.open('pass');

  const outcomes = await Promise.all(runIds.map((runId) => team.client.follow(runId)));
  expect(outcomes).toMatchObject(runIds.map(() => ({ status: 'succeeded' })));
  // Only the probe that failed has used an attempt more.
  expect(outcomes.map(({ tasks }) => tasks[0].attempts).sort()).toEqual([1, 1, 1, 1, 1, 2]);
  expect(await breakerOf(team, 'flaky')).toMatchObject({ state: 'closed', failures: 0 });
});
