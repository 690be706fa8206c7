// Accounts with the limits of a hosted plan, and users with the permissions of a deployment.
import { Bus, JetStreamWire, ServiceRunner, usersConfig, usersOf } from '@reeve/bus';
import { Client } from '@reeve/client';
import { connectOverHttp, Worker } from '@reeve/runtime';
import { Supervisor } from '@reeve/supervisor/core';
import { loadTeam } from '@reeve/team';
import { connect } from 'nats';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from './scenarios/stage';
import { startNatsProcess } from './support/nats';

const MEBIBYTE = 1024 * 1024;
const SMALL_PLAN = 'max_streams: 10, max_file: 100MB, max_bytes_required: true';
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

const clerk = {
  tools: ['post_note'],
  async handler({ inputs }, { call }) {
    await call('post_note', { key: 'seen', value: 'yes' });
    return { output: inputs.input };
  },
};
const TEAM = {
  name: 'small',
  roles: { clerk },
  tools: { post_note: { approval: true } },
  tasks: [{ id: 'note', role: 'clerk' }],
};

function configOf(limits) {
  const admin = { name: 'admin', publish: ['>'], subscribe: ['>'] };
  const users = usersConfig([...usersOf('small', ['clerk']), admin], () => '"secret"');
  return `accounts { PLAN {\n jetstream { ${limits} }\n ${users}\n } }`;
}

async function account(limits, version?, server = '') {
  const nats = await startNatsProcess(`${server}\n${configOf(limits)}`, version);
  onTestFinished(nats.stop);
  const addressOf = (user) => ({ url: nats.url, user: `small.${user}`, password: 'secret' });

  async function run(user, principal, create) {
    const options = { team: 'small', principal, patienceMs: 15_000 };
    const wire = await JetStreamWire.connect(addressOf(user), options);
    const bus = new Bus(wire, 'small', wire.clock);
    const runner = new ServiceRunner(create(bus), bus.clock, SILENT);
    const stop = () => runner.stop().then(() => wire.close());
    onTestFinished(stop);
    await runner.start();
    return stop;
  }

  async function manage(action) {
    const admin = await connect({ servers: nats.url, user: 'admin', pass: 'secret' });
    return action(await admin.jetstreamManager()).finally(() => admin.close());
  }

  return {
    nats,
    /** Two supervisors and a worker, started together. Gives the way to stop them. */
    async serve(definition = TEAM, { worker: hasWorker = true } = {}) {
      const loaded = await loadTeam(definition, {});
      const supervisor = (bus) => new Supervisor(bus, SILENT, { ...loaded, activate: true });
      const worker = (bus) => new Worker(bus, loaded, 'clerk', SILENT, connectOverHttp({}));
      const stops = await Promise.all([
        ...(hasWorker ? [run('role.clerk', { role: 'clerk' }, worker)] : []),
        ...[1, 2].map(() => run('supervisor', 'supervisor', supervisor)),
      ]);
      return () => Promise.all(stops.map((stop) => stop()));
    },
    async client() {
      const client = await Client.connect(addressOf('client'), 'small');
      onTestFinished(() => client.close());
      return client;
    },
    manage,
    streams: () =>
      manage(async ({ streams }) => (await streams.list().next()).map(({ config }) => config)),
  };
}

/** A value too large for one message, on a thread, up to the question. */
async function ask(client) {
  const input = 'x'.repeat(MEBIBYTE * 0.8);
  const waiting = await client.follow(await client.submit({ goal: 'Note', input, thread: 'a' }));
  expect(waiting.status).toBe('needs_human');
  return input;
}

async function approve(client, input) {
  const [question] = await client.inbox(10);
  const outcome = await client.follow(
    await client.answer({ questionId: question.id, choice: 'approve' }),
  );
  expect(outcome.status).toBe('succeeded');
  expect(outcome.output === input).toBe(true);
  expect(await client.runs(10)).toMatchObject([{ status: 'succeeded' }]);
  await client.purge(outcome.runId);
  expect(await client.runs(10)).toEqual([]);
}

test.for([undefined, '2.11'])(
  'a one-role team works in 10 streams with max_bytes (NATS %s)',
  async (version) => {
    const { serve, client, streams } = await account(SMALL_PLAN, version);
    // It is there before the store, and so cannot know the layout at first.
    const early = await client();
    expect(await early.runs(10)).toEqual([]);
    await serve();
    const hinted = new Set();
    for (const log of ['runs', 'summaries']) {
      early.bus.wire.watch(`reeve.small.hints.${log}.*`, (hint) => hint && hinted.add(log));
    }
    await approve(early, await ask(early));
    expect(hinted).toEqual(new Set(['runs', 'summaries']));
    expect((await streams()).map(({ max_bytes }) => max_bytes)).toEqual(
      Array(10).fill(10 * MEBIBYTE),
    );
  },
);

test.for([
  ['a stream for each log', 'max_streams: -1', 'max_streams: 50'],
  ['shared streams', 'max_streams: 20', 'max_streams: -1'],
])('a store with %s keeps them when the plan changes', async ([, before, after]) => {
  const { nats, serve, client, streams } = await account(before);
  const stop = await serve();
  const input = await ask(await client());
  const made = await streams();
  await stop();

  await nats.restart(configOf(after));
  await serve();
  await approve(await client(), input);
  expect(await streams()).toEqual(made);
});

test.for([
  ['a stream for each log', 'max_streams: -1'],
  ['shared streams', SMALL_PLAN],
])('limits on runs and on a tool hold, with %s', async ([, plan]) => {
  const [calls, under, seen] = [[], new Set(), []];
  const pay = { name: 'pay', run: () => calls.push(Date.now()) };
  const gate = {};
  const opened = new Promise((open) => (gate.open = open));
  async function handler({ runId }, { call }) {
    seen.push([...under.add(runId)]);
    await opened;
    await call('pay');
    under.delete(runId);
    return { output: 'paid' };
  }
  const { serve, client: connectClient } = await account(plan);
  await serve({
    name: 'small',
    limits: { runs: 2, key: '{{input.customer}}' },
    tools: { pay: { limits: { requests: '2/1s' } } },
    roles: { clerk: { handler, tools: [pay] } },
    tasks: [{ id: 'pay', role: 'clerk' }],
  });
  const client = await connectClient();

  const ids = ['a1', 'a2', 'b1', 'b2', 'c1', 'c2'];
  for (const id of ids) await client.submit({ id, goal: 'Pay', input: { customer: id[0] } });
  await eventually(async () => {
    const now = await Promise.all(ids.map((id) => client.outcome(id)));
    expect(now.filter(({ reason }) => reason?.includes('limits.runs'))).toHaveLength(4);
    expect(under.size).toBe(2);
  });
  const openedAt = Date.now();
  gate.open();

  for (const id of ids) expect((await client.follow(id)).status).toBe('succeeded');
  expect(seen.filter((runs) => runs.length > 2 || runs[0][0] === runs[1]?.[0])).toEqual([]);
  expect(calls).toHaveLength(6);
  // A slow machine only makes this longer.
  expect(calls.at(-1) - openedAt).toBeGreaterThan(1900);
});

test('a team that does not fit is told how many streams it takes', async () => {
  const { serve } = await account(SMALL_PLAN);
  const roles = { clerk, porter: clerk };
  await expect(serve({ ...TEAM, roles })).rejects.toThrow('8 streams, and 2 more for each role');
});

describe("a role's queue", () => {
  const name = 'reeve_small_work_clerk';
  const storageOf = async ({ streams }) =>
    (await streams()).find((one) => one.name === name).storage;

  test.for([
    ['memory', 'a single server', 'max_streams: -1', '2.11', ''],
    ['file', 'an account without memory', 'max_mem: 0', '2.11', ''],
    ['file', 'a server without memory', 'max_streams: -1', '2.11', 'jetstream { max_mem: 0 }'],
  ])('is in %s on %s', async ([storage, , limits, version, server]) => {
    const plan = await account(limits, version, server);
    await plan.serve();
    const client = await plan.client();
    await approve(client, await ask(client));
    expect(await storageOf(plan)).toBe(storage);
  });

  test.for([
    ['moves from its file', {}, 0, 'memory'],
    ['stays on file while it holds work', {}, 1, 'file'],
    ['stays as an operator has limited it', { max_bytes: 10 * MEBIBYTE }, 0, 'file'],
  ])('of an earlier release %s', async ([, settings, messages, storage]) => {
    const plan = await account('max_streams: -1', '2.11');
    await plan.manage(async (manager) => {
      const subject = 'reeve.small.work.clerk';
      await manager.streams.add({ name, subjects: [subject], retention: 'workqueue', ...settings });
      await manager.consumers.add(name, { durable_name: name, ack_policy: 'explicit' });
      if (messages > 0) await manager.jetstream().publish(subject, '{}');
    });
    await plan.serve(TEAM, { worker: false });
    expect(await storageOf(plan)).toBe(storage);
    await plan.serve();
    const client = await plan.client();
    await approve(client, await ask(client));
  });

  test('is filled again after a kill -9 of the server, and a write under way goes on', async () => {
    const plan = await account('max_streams: -1', '2.11');
    const paid = [];
    let finish;
    const slowly = new Promise((resolve) => (finish = resolve));
    const pay = { name: 'pay', run: ({ runId }) => (paid.push(runId), slowly) };
    const handler = async ({ runId }, { call }) => ({ output: await call('pay', { runId }) });
    await plan.serve({
      ...TEAM,
      roles: { clerk: { tools: [pay], handler, concurrency: 1 } },
      tools: {},
    });
    onTestFinished(() => finish());
    const client = await plan.client();
    const queue = () => plan.manage(({ streams }) => streams.info(name));
    await client.submit({ id: 'held', goal: 'Pay' });
    await eventually(() => expect(paid).toEqual(['held']));
    await client.submit({ id: 'queued', goal: 'Pay' });
    await eventually(async () => expect((await queue()).state.messages).toBe(2));
    const before = (await queue()).state.last_seq;

    await plan.nats.restart();
    let renewals = 0;
    const admin = await connect({ servers: plan.nats.url, user: 'admin', pass: 'secret' });
    onTestFinished(() => admin.close());
    admin.subscribe('$JS.ACK.>', {
      callback: (_, { subject }) => (renewals += subject.includes(name)),
    });
    // For longer than a silent worker is waited for.
    await eventually(() => expect(renewals).toBeGreaterThan(10));
    const { state } = await queue();
    expect(state.first_seq).toBeGreaterThan(before);
    // The other supervisor may have taken a run over, and sent its unclaimed work once more.
    for (let seq = state.first_seq; seq <= state.last_seq; seq++) {
      const message = await plan.manage(({ streams }) => streams.getMessage(name, { seq }));
      expect(message.json().runId).toBe('queued');
    }

    finish('paid');
    for (const runId of ['held', 'queued']) {
      expect(await client.follow(runId)).toMatchObject({ status: 'succeeded' });
    }
    expect(paid).toEqual(['held', 'queued']);
  });
});
