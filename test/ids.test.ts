// An id stands for one goal: on every way in, after retention, and for reruns.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@reeve/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, NO_BREAKER, stage } from './scenarios/stage';
import { apiOf } from './support/api';

const module = `
export const tools = [{ name: 'pay', run: (args) => note('paid', args) }];
export const handlers = {
  async work({ runId, inputs: { input = {} } }, { call, signal }) {
    if (input.failsUntil && !isOpen(input.failsUntil)) return { status: 'failed', errors: ['Not yet'] };
    if (input.holds === runId) await until(runId, signal);
    if (input.order) await call('pay', { order: input.order });
    return { output: input };
  },
};`;
const clerk = { handler: 'work', tools: ['pay'], attempts: 1 };
const TEAM = { roles: { clerk }, webhook: { id: '{{input.key}}' }, breaker: NO_BREAKER };
const tasks = [{ id: 'work', role: 'clerk' }];
const IN_USE = 'in use for a different goal';

let team;

beforeAll(async () => {
  team = await stage({ team: { ...TEAM, tasks }, module, env: { REEVE_API_TOKEN: 'token' } });
});
afterAll(() => team?.stop());

const api = () => apiOf(team.services('supervisor')[0], 'token');
const paying = (id, order, fields = {}) => ({ id, goal: 'Pay', input: { order }, ...fields });
const paid = (order) => team.noted('paid', { order }).length;
const rerun = async (runId, options?) =>
  team.client.follow(await team.client.rerun(runId, options));

const stopAll = (role?) => Promise.all(team.services(role).map((service) => service.stop()));

async function switchTo(definition) {
  await stopAll();
  const file = team.writeTeam({ ...TEAM, tasks, ...definition }, 'changed.json');
  await Promise.all([
    team.startSupervisor({ file, args: ['--activate'] }),
    definition.roles ?? team.startWorker('clerk', { file }),
  ]);
}

/** Leaves a run as format 1 stored it. */
async function forgetReservation(runId) {
  const { streams } = await team.connection.jetstreamManager();
  const filter = `reeve.test.successors.=id.${runId}`;
  expect(await streams.purge('reeve_test_successors', { filter })).toMatchObject({ purged: 1 });
}

describe('under a used id', () => {
  test('the command exits with 2 for another order, and joins for the same', async () => {
    const run = (order) =>
      team.reeve(['run', 'Pay', '--id', 't7', '--input', `{"order":"${order}"}`]);
    expect(await run('A-1')).toMatchObject({ code: 0 });
    expect(await run('A-2')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(IN_USE),
    });
    expect(await run('A-1')).toMatchObject({ code: 0 });
    expect([paid('A-1'), paid('A-2')]).toEqual([1, 0]);
  });

  test.for([
    { goal: 'Pay twice' },
    { input: { order: 'A-1', memo: '' } },
    { dryRun: true },
    { thread: 'talk' },
    { tasks },
    { pattern: 'plan' },
    { constraints: ['Ask first'] },
    { budget: { assignments: 1 } },
  ])('%j is a 409', async (change) => {
    const { status, body } = await api().post('/v1/runs', paying('t7', 'A-1', change));
    expect([status, body.detail]).toEqual([409, expect.stringContaining(IN_USE)]);
  });

  test('it does not matter who sends a goal, or how it is watched', async () => {
    const same = paying('t7', 'A-1', {
      stream: true,
      dryRun: false,
      caller: 'shop',
      constraints: [],
    });
    expect((await api().post('/v1/runs', same)).body).toEqual({ runId: 't7', status: 'succeeded' });
  });

  test("a real goal is refused under a dry run's id", async () => {
    await team.run(paying('dry', 'D-1', { dryRun: true }));
    await expect(team.run(paying('dry', 'D-1'))).rejects.toThrow(IN_USE);
  });

  test('a workspace is the same while its files are', async () => {
    const directory = mkdtempSync(join(team.folder, 'files-'));
    const submitWith = (text) => {
      writeFileSync(join(directory, 'bill.txt'), text);
      return team.run({ id: 'files' }, { directory });
    };
    const { traceId } = await submitWith('40');
    expect(await submitWith('40')).toMatchObject({ traceId });
    await expect(submitWith('41')).rejects.toThrow(IN_USE);
  });

  test('an A2A message with other text is an error', async () => {
    const send = async (text) => {
      const message = { messageId: 'm1', role: 'ROLE_USER', parts: [{ text }] };
      const call = { jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } };
      return (await api().post('/a2a', call, { 'a2a-version': '1.0' })).body;
    };
    const { result } = await send('Pay A');
    expect((await send('Pay B')).error.message).toContain(IN_USE);
    expect((await send('Pay A')).result.task.id).toBe(result.task.id);
  });

  test('a webhook joins its run with another body, but not that of a plain goal', async () => {
    const deliver = (key, at) => api().post('/v1/runs?goal=Pay', { key, order: 'W-1', at });
    const replies = await Promise.all([1, 2, 3].map((at) => deliver('hook', at)));
    expect(replies.map(({ status }) => status)).toEqual([202, 202, 202]);
    await team.client.follow('hook');
    expect((await deliver('hook', 4)).body.status).toBe('succeeded');
    expect((await deliver('t7', 1)).status).toBe(409);
    expect((await api().post('/v1/runs', paying('hook', 'W-2'))).status).toBe(409);

    await forgetReservation('hook');
    expect((await deliver('hook', 5)).body.status).toBe('succeeded');
    expect(paid('W-1')).toBe(1);
  });

  test('a run without a reservation is compared by its log', async () => {
    await forgetReservation('t7');
    await expect(team.run(paying('t7', 'A-2'))).rejects.toThrow(IN_USE);
    expect(await team.run(paying('t7', 'A-1'))).toMatchObject({ output: { order: 'A-1' } });

    const refusals = await team.listen('refusals.t7');
    team.connection.publish('reeve.test.goals', JSON.stringify(paying('t7', 'A-2')));
    await eventually(() => expect(refusals).toMatchObject([{ runId: 't7' }]));
  });

  test('with no supervisor up, one of the goals that race wins, and a published one keeps its id', async () => {
    await stopAll('supervisor');
    await team.connection
      .jetstream()
      .publish('reeve.test.goals', JSON.stringify(paying('plain', 'P-1')));
    await expect(team.client.submit(paying('plain', 'P-2'))).rejects.toThrow(IN_USE);

    const orders = ['R-1', 'R-2', 'R-3', 'R-4'];
    const tries = await Promise.allSettled(
      orders.map((order) => new Client(team.client.bus).submit(paying('race', order))),
    );
    const won = orders.filter((_order, index) => tries[index].status === 'fulfilled');
    expect(won).toHaveLength(1);

    await team.startSupervisor();
    expect((await team.client.follow('race')).output).toEqual({ order: won[0] });
    expect((await team.client.follow('plain')).output).toEqual({ order: 'P-1' });
  });
});

describe('a rerun', () => {
  const runIds = async () => (await team.client.runs(100)).map(({ runId }) => runId).sort();

  test('that is sent twice under one id is one run, which the outcome names', async () => {
    await team.run(paying('again', 'G-1'));
    const post = (body) => api().post('/v1/runs/again/rerun', body);
    expect((await post({ id: 'again-2' })).body.runId).toBe('again-2');
    await team.client.follow('again-2');
    expect((await post({ id: 'again-2' })).body).toEqual({ runId: 'again-2', status: 'succeeded' });
    expect((await post({ id: 'again-2', from: 'work' })).status).toBe(409);
    expect((await post({ id: 't7' })).status).toBe(409);

    expect((await api().get('/v1/runs/again')).body.rerunAs).toBe('again-2');
    expect((await team.reeve(['show', 'again'])).stdout).toMatch(/rerun +again-2/);
    expect(await team.client.outcome('again-2')).not.toHaveProperty('rerunAs');
  });

  test('is refused while another is open, and stores nothing', async () => {
    await team.run({ id: 'open', input: { holds: 'open-2' } });
    await team.client.rerun('open', { as: 'open-2', from: 'work' });
    await team.untilOutcome('open-2', { status: 'running' });
    await expect(team.client.rerun('open')).rejects.toThrow('Run open-2 has not ended');

    const refusals = await team.listen('refusals.open-3');
    const command = { type: 'rerun', runId: 'open', as: 'open-3', from: [] };
    team.connection.publish('reeve.test.commands', JSON.stringify(command));
    await eventually(() => expect(refusals[0].reason).toContain('Run open-2 has not ended'));
    await expect(team.client.outcome('open-3')).rejects.toThrow('has no run');
    team.open('open-2');
    await team.client.follow('open-2');
  });

  test('of those that race one starts, and the others are told why not', async () => {
    await team.run({ id: 'raced', input: { failsUntil: 'raced', holds: 'raced-2' } });
    await stopAll('supervisor');
    team.open('raced');
    const first = team.client.rerun('raced', { as: 'raced-2' });
    await eventually(async () => expect(await team.backlog('commands')).toBe(1));
    const second = team.client.rerun('raced', { as: 'raced-3' });
    const settled = Promise.allSettled([first, second]);
    await eventually(async () => expect(await team.backlog('commands')).toBe(2));
    await team.startSupervisor();

    const tries = await settled;
    expect(tries.filter(({ reason }) => reason).map(({ reason }) => reason.kind)).toEqual([
      'conflict',
    ]);
    const loser = tries[0].reason ? 'raced-2' : 'raced-3';
    await eventually(async () =>
      expect(await team.client.bus.reservations.last(loser)).toBeUndefined(),
    );
    team.open('raced-2');
    await team.client.follow(tries.find(({ value }) => value).value);
  });

  test('is refused for a removed role, and goes on once that is back', async () => {
    await switchTo({ tasks: [] });
    await team.run(paying('role', 'M-1', { tasks }));
    await switchTo({ roles: { other: clerk }, tasks: [] });
    const before = await runIds();
    const stderr = expect.stringContaining('no role "clerk"');
    expect(await team.reeve(['rerun', 'role'])).toMatchObject({ code: 2, stderr });
    expect(await runIds()).toEqual(before);

    // Format 1 stored such a refusal as a failed run, and made that the successor.
    await team.run({ id: 'junk', tasks });
    const link = JSON.stringify({ runId: 'junk' });
    await team.connection.jetstream().publish('reeve.test.successors.role', link);
    expect(await team.client.outcome('role')).not.toHaveProperty('rerunAs');

    await switchTo({ tasks: [] });
    expect(await rerun('role', { from: 'work' })).toMatchObject({
      status: 'succeeded',
      rerunOf: 'role',
    });
    expect(paid('M-1')).toBe(1);
  });
});

test('retention keeps the chosen ids under which something was written, until they are purged', async () => {
  await switchTo({});
  await team.run({ id: 'read' });
  await rerun('read');
  await team.run({ id: 'late', input: { order: 'L-1', failsUntil: 'late' } });
  team.open('late');
  await rerun('late');
  await team.run(paying(undefined, 'N-1'));
  await team.run(paying('customer-1234567890', 'N-2'));
  const outcomes = await team.listen('outcomes.*');
  team.connection.publish('reeve.test.goals', JSON.stringify(paying(undefined, 'N-3')));
  await eventually(() => expect(outcomes).toHaveLength(1));
  await team.client.follow(outcomes[0].runId);

  await switchTo({ retention: '1s' });
  await eventually(async () => expect(await team.client.runs(100)).toEqual([]));
  const { streams } = await team.connection.jetstreamManager();
  const { state } = await streams.info('reeve_test_successors', { subjects_filter: '>' });
  const kept = ['again', 'customer-1234567890', 'hook', 'late', 'plain', 'race', 'role', 't7'];
  expect(state.subjects).toEqual(
    Object.fromEntries(kept.map((id) => [`reeve.test.successors.=id.${id}`, 1])),
  );

  for (const order of ['A-1', 'A-2']) {
    await expect(team.run(paying('t7', order))).rejects.toThrow('"reeve purge t7"');
  }
  const refusals = await team.listen('refusals.t7');
  team.connection.publish('reeve.test.goals', JSON.stringify(paying('t7', 'A-1')));
  await eventually(() => expect(refusals[0].reason).toContain('erased by retention'));
  expect(paid('A-1')).toBe(1);

  expect(await team.reeve(['purge', 't7'])).toMatchObject({ code: 0 });
  await team.client.submit(paying('t7', 'A-2'));
  await team.untilNoted('paid', { order: 'A-2' });
});
