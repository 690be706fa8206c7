import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Bus, ServiceRunner } from '@reeve/bus';
import { Client } from '@reeve/client';
import { systemClock } from '@reeve/contracts';
import { connectOverHttp, Worker } from '@reeve/runtime';
import { backUp, restore, Supervisor } from '@reeve/supervisor/core';
import { loadTeam } from '@reeve/team';
import { calling, saying, startModel, toolCall } from 'reeve/testing';
import { describe, expect, test } from 'vitest';
import { eventually, stageFor } from './scenarios/stage';
import { Host } from './simulator/host';
import { MemoryServer } from './simulator/memory-server';
import { CALM, MemoryWire } from './simulator/memory-wire';
import { Random } from './simulator/random';
import { warmReeve } from './support/warm';

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const HOUR = 3_600_000;
const SUCCEEDED = { status: 'succeeded' };
const asking = (kind, words = '') => ({
  status: 'needs_human',
  questions: [{ kind, text: expect.stringContaining(words) }],
});

/** A team that pays each goal's `input.amount` and then confirms it, and the bank's own books. */
function desk({ canVerify = false, before, tool, clerk, ...rest } = {}) {
  const paid = [];
  const keys = new Set();
  const pay = {
    name: 'pay',
    async run({ order }, { idempotencyKey }) {
      await before?.();
      paid.push(order);
      keys.add(idempotencyKey);
      return { order };
    },
    verify: canVerify
      ? (_, { idempotencyKey }) => ({ done: keys.has(idempotencyKey), value: 'looked up' })
      : undefined,
    ...tool,
  };
  async function handler({ goal, inputs: { input } }, { call }) {
    await call('pay', { order: goal, amount: input?.amount ?? 1 });
    return { output: goal };
  }
  const definition = {
    name: 'test',
    tools: { pay: { approval: { amount: { minimum: 100 } } } },
    roles: {
      clerk: { ...(clerk ?? { handler }), tools: [pay] },
      notary: { handler: ({ goal }) => ({ output: `${goal} confirmed` }) },
    },
    tasks: [
      { id: 'pay', role: 'clerk' },
      { id: 'confirm', role: 'notary', dependsOn: ['pay'] },
    ],
    ...rest,
  };
  return { definition, paid };
}

/** A bus in memory, whose clock is `laterMs` ahead. Small messages make large values of most records. */
function site({ onTestFinished }, definition, options = {}) {
  const clock = { ...systemClock, now: () => Date.now() + (options.laterMs ?? 0) };
  const server = new MemoryServer(clock);
  const host = new Host('site', clock);
  onTestFinished(() => host.kill());
  const connect = (weather = CALM, team = 'test') =>
    new Bus(new MemoryWire(server, host, weather, options.maxBodyBytes), team, host);
  const client = new Client(connect());

  return {
    server,
    client,
    connect,
    /** Gives the way to stop them. `without` names a queue that is not served. */
    async serve(roles = Object.keys(definition.roles), { without } = {}) {
      const loaded = await loadTeam(definition, {});
      const services = [
        new Supervisor(connect(), SILENT, { ...loaded, activate: false }),
        ...roles.map((role) => new Worker(connect(), loaded, role, SILENT, connectOverHttp({}))),
      ];
      delete services[0].subscriptions[without];
      const runners = services.map((service) => new ServiceRunner(service, host, SILENT));
      const stop = () => Promise.all(runners.map((runner) => runner.stop()));
      for (const runner of runners) {
        await runner.start().catch((error) => stop().then(() => Promise.reject(error)));
      }
      return stop;
    },
    run: async (id, goal = {}) => client.follow(await client.submit({ id, goal: id, ...goal })),
    answer: async ({ questions }, choice) =>
      client.follow(await client.answer({ questionId: questions[0].id, choice })),
  };
}

function scratchFile({ onTestFinished }) {
  const folder = mkdtempSync(join(tmpdir(), 'reeve-backup-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'team.backup');
}

/** Takes a backup now. What it gives restores that to a new bus, and starts the team there. */
async function saved(context, original, definition) {
  const file = scratchFile(context);
  await backUp(original.connect(), file);
  return async (options?) => {
    const copy = site(context, definition, options);
    await restore(copy.connect(), file);
    await copy.serve();
    return copy;
  };
}

/** A backup in which the goal `one` is still queued. The original then pays it. */
async function queuedAtBackup(context, definition, goal = { id: 'one', goal: 'one' }) {
  const original = site(context, definition);
  await (
    await original.serve()
  )();
  await original.connect().goals.publish('one', goal);
  const restored = await saved(context, original, definition);
  await original.serve();
  const [{ runId }] = await eventually(async () => {
    const runs = await original.client.runs(10);
    expect(runs).toMatchObject([SUCCEEDED]);
    return runs;
  });
  return { copy: await restored(), runId };
}

describe.concurrent('a restored run', () => {
  test('asks before it pays a goal that was queued, and a new run does not', async (context) => {
    const { definition, paid } = desk();
    const { copy } = await queuedAtBackup(context, definition);

    const waiting = await copy.client.follow('one');
    expect(waiting).toMatchObject(asking('unknown_outcome', 'restored from a backup'));
    expect(await copy.answer(waiting, 'done')).toMatchObject(SUCCEEDED);
    expect(await copy.run('new')).toMatchObject(SUCCEEDED);
    expect(paid).toEqual(['one', 'new']);
  });

  test('keeps the name of a goal without an id, so that verify finds its write', async (context) => {
    const { definition, paid } = desk({ canVerify: true });
    const { copy, runId } = await queuedAtBackup(context, definition, { goal: 'nameless' });
    expect(await copy.client.follow(runId)).toMatchObject(SUCCEEDED);
    expect(paid).toEqual(['nameless']);
  });

  test('asks about an idempotent write too, whose arguments may have changed', async (context) => {
    const { definition } = desk({ tool: { effect: 'idempotent' } });
    const { copy } = await queuedAtBackup(context, definition);
    expect(await copy.client.follow('one')).toMatchObject(asking('unknown_outcome'));
  });

  test('asks about a write that a model may have reworded, though verify finds none', async (context) => {
    const orders = ['one', 'order one'];
    const model = await startModel(({ turn }) =>
      turn === 0 ? calling(toolCall('pay', { order: orders.shift(), amount: 1 })) : saying('Paid.'),
    );
    context.onTestFinished(() => model.stop());
    const { definition, paid } = desk({
      canVerify: true,
      clerk: { prompt: 'Pay 1 for order one.' },
      models: { default: { model: 'scripted', baseUrl: model.url } },
    });
    const { copy } = await queuedAtBackup(context, definition);
    expect(await copy.client.follow('one')).toMatchObject(asking('unknown_outcome', 'other words'));
    expect(paid).toEqual(['one']);
  });

  test('does not pay on an approval that was open, until a person says that nothing happened', async (context) => {
    const { definition, paid } = desk();
    const original = site(context, definition);
    await original.serve();
    const open = await original.run('one', { input: { amount: 500 } });
    const copy = await (await saved(context, original, definition))();

    expect(await copy.client.follow('one')).toMatchObject({ questions: open.questions });
    const waiting = await copy.answer(open, 'approve');
    expect(waiting).toMatchObject(asking('unknown_outcome', 'restored'));
    expect(paid).toEqual([]);
    expect(await copy.answer(waiting, 'retry')).toMatchObject(SUCCEEDED);
    expect(paid).toEqual(['one']);
  });

  test('does not use a retry from before the backup a second time', async (context) => {
    let tries = 0;
    const { definition, paid } = desk({
      before: () => tries++ || Promise.reject(new Error('lost')),
    });
    const original = site(context, definition);
    const stop = await original.serve();
    const { questions } = await original.run('one');
    await stop();
    await original.serve([]);
    await original.client.answer({ questionId: questions[0].id, choice: 'retry' });
    const restored = await saved(context, original, definition);
    await original.serve();
    expect(await original.client.follow('one')).toMatchObject(SUCCEEDED);

    const copy = await restored();
    expect(await copy.client.follow('one')).toMatchObject(asking('unknown_outcome'));
    expect(paid).toEqual(['one']);
  });

  test('hands its doubt on to its reruns, also once it is purged', async (context) => {
    const { definition, paid } = desk();
    const original = site(context, definition);
    await original.serve();
    await original.run('one', { input: { amount: 500 } });
    await original.client.cancel('one');
    await original.client.follow('one');
    const copy = await (await saved(context, original, definition))();

    let latest = 'one';
    for (let round = 0; round < 2; round++) {
      const rerun = await copy.client.follow(await copy.client.rerun(latest));
      expect(rerun).toMatchObject(asking('unknown_outcome', 'restored'));
      await copy.client.purge(latest);
      await expect(copy.client.outcome(latest)).rejects.toThrow();
      await copy.answer(rerun, 'fail');
      latest = rerun.runId;
    }
    expect(paid).toEqual([]);
  });

  test('has its question expire on time, and has spent no budget.time in the backup', async (context) => {
    const { definition, paid } = desk({ canVerify: true, budget: { time: '1h', wait: '2h' } });
    const original = site(context, definition);
    await original.serve(['clerk']);
    await original.run('waits', { input: { amount: 500 } });
    await original.client.submit({ id: 'runs', goal: 'runs' });
    await eventually(async () =>
      expect(await original.connect().work('notary').depth()).toMatchObject({ queued: 1 }),
    );
    const copy = await (await saved(context, original, definition))({ laterMs: 3 * HOUR });

    await eventually(async () =>
      expect(await copy.client.outcome('waits')).toMatchObject({ stopReason: 'question_expired' }),
    );
    expect(await copy.client.follow('runs')).toMatchObject(SUCCEEDED);
    expect(paid).toEqual(['runs']);
  });

  test('of a schedule keeps its place, and no instant since the backup is run again', async (context) => {
    const schedules = { hourly: { cron: '0 * * * *', goal: 'payroll', catchUp: '1h' } };
    const { definition, paid } = desk({ schedules });
    const clock = { laterMs: HOUR / 2 - (Date.now() % HOUR) };
    const original = site(context, definition, clock);
    await (
      await original.serve()
    )();
    clock.laterMs += HOUR;
    await original.serve([]);
    await eventually(async () => expect(await original.client.runs(10)).toHaveLength(1));
    const copy = await (
      await saved(context, original, definition)
    )({ laterMs: clock.laterMs + 2 * HOUR });

    const [{ lastRun, skipped, lastSkip }] = await copy.client.schedules();
    expect([skipped, lastSkip.reason]).toEqual([2, 'missed']);
    expect(lastRun.status).not.toBeNull();
    expect(await copy.client.follow(lastRun.runId)).toMatchObject(asking('unknown_outcome'));
    expect(paid).toEqual([]);
  });
});

describe.concurrent('runs that were queued under limits', () => {
  const limits = { runs: 1, key: '{{input.customer}}' };
  const QUEUED = ['one', 'two', 'three'];

  /** The run `large` has the only place, and waits for a person. */
  async function behindLarge(context) {
    const { definition, paid } = desk({ canVerify: true, limits });
    const original = site(context, definition);
    const stop = await original.serve();
    const large = await original.run('large', { input: { customer: 'a', amount: 500 } });
    for (const id of QUEUED) {
      await original.client.submit({ id, goal: id, input: { customer: 'b' } });
    }
    await eventually(async () => expect(await original.client.bus.goals.next(0)).toBeUndefined());
    await stop();
    return { definition, paid, original, large };
  }

  async function expectAllToSucceed({ client, run }) {
    for (const id of QUEUED) expect(await client.follow(id)).toMatchObject(SUCCEEDED);
    expect(await run('new', { input: { customer: 'b' } })).toMatchObject(SUCCEEDED);
  }

  test('still wait for the run that had the place, and keep their order', async (context) => {
    const { definition, paid, original, large } = await behindLarge(context);
    const copy = await (await saved(context, original, definition))();
    await eventually(async () => expect(await copy.client.bus.wakes.next(0)).toBeUndefined());
    expect(await copy.client.outcome('one')).toMatchObject({ status: 'queued' });

    expect(await copy.answer(large, 'approve')).toMatchObject(SUCCEEDED);
    await expectAllToSucceed(copy);
    expect(paid).toEqual(['large', ...QUEUED, 'new']);
  });

  test('go on, though the place changed hands while the backup was taken', async (context) => {
    const { definition, original, large } = await behindLarge(context);
    await original.serve(undefined, { without: 'backlog' });
    const bus = original.connect();
    const extentOf = bus.wire.extentOf.bind(bus.wire);
    // The queues have been read by then, and the permits have not.
    bus.wire.extentOf = async (stream) => {
      if (stream === 'reeve_test_summaries') await original.answer(large, 'approve');
      return extentOf(stream);
    };
    const restored = await saved(context, { connect: () => bus }, definition);
    expect(await original.client.outcome('large')).toMatchObject(SUCCEEDED);
    await expectAllToSucceed(await restored());
  });
});

test.concurrent.for([2, 3, 4, 5])(
  'every run of a backup taken under load goes on, and none pays twice (seed %i)',
  async (seed, context) => {
    const random = new Random(seed);
    const limits = seed < 4 ? { limits: { runs: 5 } } : {};
    const { definition, paid } = desk({ canVerify: true, ...limits });
    const options = { maxBodyBytes: seed % 2 ? 2000 : 700_000 };
    const original = site(context, definition, options);
    await original.serve();

    async function finish({ client, answer }, runId) {
      let outcome = await client.follow(runId);
      while (outcome.status === 'needs_human') {
        const isApproval = outcome.questions[0].kind === 'approval';
        const choice = isApproval ? 'approve' : paid.includes(runId) ? 'done' : 'retry';
        outcome = await answer(outcome, choice).catch(() => client.follow(runId));
      }
      return outcome;
    }

    const file = scratchFile(context);
    const accepted = [];
    const kept = [];
    const lives = [];
    let backup;
    for (let index = 0; index < 24; index++) {
      if (index === 8) {
        kept.push(...accepted);
        backup = backUp(
          original.connect({ ...CALM, delayMs: () => random.between(1, 2 + 2 * seed) }),
          file,
        );
      }
      const id = `run${index}`;
      const thread = random.chance(0.3) ? 'thread' : undefined;
      const input = { amount: random.chance(0.3) ? 500 : 1 };
      await original.client.submit({ id, goal: id, thread, input });
      const isPurged = !thread && random.chance(0.2);
      if (!isPurged) accepted.push(id);
      lives.push(finish(original, id).then(() => isPurged && original.client.purge(id)));
    }
    await Promise.all([backup, ...lives]);

    const copy = site(context, definition, options);
    await restore(copy.connect(), file);
    await copy.serve();
    const timers = copy.server.stream('reeve_test_timers');
    const queued = () => copy.server.queues.flatMap((one) => (one === timers ? [] : one.messages));
    const untilQuiet = () => eventually(() => expect(queued()).toEqual([]));
    await untilQuiet();
    const listed = (await copy.client.runs(100)).map(({ runId }) => runId);
    const outcomes = await Promise.all(
      [...new Set([...kept, ...listed])].map((id) => finish(copy, id)),
    );
    expect(outcomes.filter(({ status }) => status !== 'succeeded')).toEqual([]);
    expect(await copy.run('next', { thread: 'thread' })).toMatchObject(SUCCEEDED);
    await untilQuiet();
    expect(paid).toHaveLength(25);
    expect(new Set(paid).size).toBe(25);
  },
);

describe.concurrent('restore', () => {
  async function withBackup(context) {
    const { definition } = desk();
    const original = site(context, definition);
    const stop = await original.serve();
    for (const id of ['one', 'two']) await original.run(id);
    const file = scratchFile(context);
    await backUp(original.connect(), file);
    return { original, stop, file, copy: site(context, definition) };
  }

  test('refuses a team that runs or holds work, and takes the place of an idle one', async (context) => {
    const { original, stop, file, copy } = await withBackup(context);
    await expect(backUp(original.connect(), file)).rejects.toThrow('exists. Give the backup');
    const before = original.server.dump();
    await expect(restore(original.connect(), file)).rejects.toThrow(/is running.*Stop its/);
    await stop();
    await expect(restore(original.connect(), file)).rejects.toThrow(/holds work.*empty store/);
    expect(original.server.dump()).toBe(before);

    await (
      await copy.serve()
    )();
    expect(await restore(copy.connect(), file)).toMatchObject({ runs: 2, open: 0, erased: [] });
    const listed = async ({ client }) =>
      (await client.runs(10)).map((run) => ({ ...run, revision: 0 }));
    expect(await listed(copy)).toEqual(await listed(original));
    expect(await copy.client.follow('one')).toEqual(await original.client.follow('one'));
  });

  test('refuses a file that is foreign, damaged or cut short, and stores nothing', async (context) => {
    const { file, copy } = await withBackup(context);
    const whole = readFileSync(file);
    const text = gunzipSync(whole).toString();
    const lines = text.split(/(?<=\n)/);
    const flipped = Buffer.from(whole).fill(0, whole.length - 8, whole.length - 4);
    const cases = [
      ['', 'is not a backup'],
      ['name: test\n', 'is not a backup'],
      [gzipSync('{"other":1}\n'), 'is not a backup'],
      [whole.subarray(0, whole.length / 2), 'cut short'],
      [whole.subarray(0, -1), 'cut short'],
      [flipped, 'damaged'],
      [gzipSync(lines.slice(0, -1).join('')), 'messages are missing'],
      [gzipSync(lines.toSpliced(2, 1).join('')), 'messages are missing'],
      [gzipSync(text.replace('"format":2', '"format":99')), 'Upgrade Reeve'],
      [gzipSync(text.replace('"subject":"reeve.test', '"subject":"reeve.other')), 'has no place'],
    ];
    await expect(restore(copy.connect(CALM, 'other'), file)).rejects.toThrow('backup of team test');
    await expect(restore(copy.connect(), `${file}.absent`)).rejects.toThrow('Cannot read');
    for (const [content, words] of cases) {
      writeFileSync(file, content);
      await expect(restore(copy.connect(), file)).rejects.toThrow(words);
    }
    expect(copy.server.streams.size).toBe(0);
  });

  test('that was cut short keeps supervisors out, and can be run again', async (context) => {
    const { file, copy } = await withBackup(context);
    const bus = copy.connect();
    const append = bus.wire.append.bind(bus.wire);
    let appends = 0;
    bus.wire.append = (...all) =>
      ++appends > 12 ? Promise.reject(new Error('cut')) : append(...all);
    await expect(restore(bus, file)).rejects.toThrow('cut');
    await expect(copy.serve()).rejects.toThrow('run "reeve restore" again');
    await expect(backUp(copy.connect(), `${file}.2`)).rejects.toThrow('has not finished');

    expect(await restore(copy.connect(), file)).toMatchObject({ runs: 2 });
    await copy.serve();
    expect(await copy.client.follow('two')).toMatchObject(SUCCEEDED);
  });
});

test('the commands carry a working team to another NATS, with a supervisor’s permissions', async (context) => {
  const options = {
    team: {
      roles: { clerk: { handler: 'work', tools: ['pay'] } },
      tasks: [{ id: 'work', role: 'clerk' }],
    },
    module: `
      export const tools = [{ name: 'pay', run: (args) => note('paid', args) }];
      export const handlers = {
        async work({ runId, inputs: { input } }, { call }) {
          note('began', { runId });
          if (input.hold) await until('go');
          await call('pay', { runId });
          return { output: 'x'.repeat(input.bytes ?? 1) };
        },
      };`,
  };
  const [original, copy] = await Promise.all([
    stageFor(context, options),
    stageFor(context, { ...options, start: false }),
  ]);
  await original.run({ id: 'large', input: { bytes: 1_500_000 } });
  await original.submit('midway', { input: { hold: true } });
  await original.untilNoted('began', { runId: 'midway' });

  const file = scratchFile(context);
  const command = (team, name, principal = 'supervisor') =>
    warmReeve([name, file, '--team', team.file], {
      env: { ...team.environment, ...team.loginOf(principal) },
    });
  expect(await command(original, 'backup', 'client')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('credentials'),
  });
  expect(readdirSync(join(file, '..'))).toEqual([]);
  expect(await command(original, 'backup')).toMatchObject({ code: 0 });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  original.open('go');
  await Promise.all(original.services().map((service) => service.stop()));
  expect((await command(copy, 'restore')).stdout).toMatch(/Restored 2 runs.* 1 still open/);

  copy.open('go');
  await copy.startAll();
  expect(await copy.client.follow('midway')).toMatchObject(asking('unknown_outcome', 'restored'));
  expect((await copy.client.outcome('large')).output).toHaveLength(1_500_000);
  expect(await copy.run({ id: 'new', input: {} })).toMatchObject(SUCCEEDED);
  expect(copy.notes('paid')).toMatchObject([{ runId: 'new' }]);
});
