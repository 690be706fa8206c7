import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { taskOf } from '../support/deployment';
import { stageInMemory, stageInMemoryFor } from '../support/memory-stage';
import { reporting, startModel } from 'reeve/testing';
import { eventually, NO_BREAKER, ofType, stage, stageFor, statesOf } from './stage';

const MEBIBYTE = 1024 * 1024;
/** The promise is a second. The rest is for a loaded machine. */
const ABORT_WITHIN_MS = 4000;

const module = `
  import { createHash } from 'node:crypto';
  export const tools = [
    { name: 'pay', run: (args) => (note('paid', args), { paid: true }) },
    {
      name: 'watch',
      effect: 'read',
      async run({ runId }, { signal }) {
        signal.addEventListener('abort', () => note('aborted', { runId, at: Date.now() }));
        note('watching', { runId });
        await until(runId, signal);
        return {};
      },
    },
    {
      name: 'archive.export',
      effect: 'read',
      run: ({ bytes }) => (note('exported', { bytes }), { text: ''.padEnd(bytes, '0123456') }),
    },
  ];
  const jobs = {
    finish: ({ taskId }) => ({ output: { done: taskId } }),
    refuse: () => ({ status: 'refused', errors: ['Not mine.'] }),
    hang: () => new Promise(() => {}),
    throw() {
      throw new Error('The archive is down.');
    },
    watch: async ({ runId }, { call }) => ({ output: (await call('watch', { runId })).value }),
    async watchAndPay({ runId }, { call }) {
      await call('watch', { runId });
      return { output: (await call('pay', { runId })).value };
    },
    digest: ({ inputs }) => ({ output: createHash('sha256').update(inputs.export.text).digest('hex') }),
  };
  export const handlers = {
    work(assignment, context) {
      const { runId, taskId, workerRole: role, objective } = assignment;
      note('began', { runId, taskId, role });
      return jobs[objective](assignment, context);
    },
  };`;

const tools = { pay: { approval: true } };
const clerk = { handler: 'work', tools: ['pay', 'watch', 'archive.export'], concurrency: 32 };
const hand = { tools: clerk.tools, concurrency: 32 };

const job = (id, objective, fields = {}) => ({ id, role: 'clerk', objective, ...fields });
const call = (id, tool, inputs, fields = {}) => ({ id, role: 'hand', tool, inputs, ...fields });

describe('one team', () => {
  let team;
  afterAll(() => team?.stop());
  beforeAll(async () => {
    const roles = {
      clerk,
      hand,
      solo: { ...clerk, concurrency: 1 },
      sales: { handler: 'work', fallback: 'support' },
      support: { handler: 'work', fallback: 'sales' },
    };
    team = await stageInMemory({ module, team: { tools, roles, breaker: NO_BREAKER } });
  });

  const run = async (runId, goal) => team.client.follow(await team.submit(runId, goal));
  const begun = (runId) => team.noted('began', { runId });

  test.concurrent(
    'Hot potato: two roles that refuse in turn end the run, which names the cycle',
    async () => {
      const outcome = await run('potato', { tasks: [job('ticket', 'refuse', { role: 'sales' })] });

      expect(outcome).toMatchObject({ status: 'failed', stopReason: 'task_failed' });
      expect(outcome.reason).toContain('sales -> support -> sales');
      expect(begun('potato').map(({ role }) => role)).toEqual(['sales', 'support']);
    },
  );

  test.concurrent(
    'Sibling cancelled: three results stand while two are retried and listed as missing',
    async () => {
      const sound = ['a', 'b', 'c'];
      const tasks = [
        job('thrower', 'throw'),
        job('hanger', 'hang', { timeout: '1s' }),
        ...sound.map((id) => job(id, 'finish')),
      ];

      const outcome = await run('siblings', { tasks });

      expect(outcome).toMatchObject({ status: 'failed', stopReason: 'task_failed' });
      expect(outcome.tasks).toMatchObject([
        { state: 'failed', attempts: 2, reason: expect.stringContaining('The archive is down.') },
        { state: 'failed', attempts: 2, reason: expect.stringContaining('timed_out') },
        ...sound.map((id) => ({ id, state: 'succeeded', attempts: 1 })),
      ]);
      expect(outcome.output).toEqual({ a: { done: 'a' }, b: { done: 'b' }, c: { done: 'c' } });
    },
  );

  test.concurrent(
    'Cancel ignored: the call aborts, the queued task never starts, the question is void',
    async () => {
      const runId = 'cancelled';
      const tasks = [
        job('running', 'watch', { role: 'solo', priority: 0 }),
        job('first', 'finish'),
        job('queued', 'finish', { role: 'solo', dependsOn: ['first'] }),
        call('asking', 'pay', { runId }),
      ];
      await team.submit(runId, { tasks });
      await team.untilNoted('watching', { runId });
      const { questions } = await team.untilOutcome(runId, { questions: [{ kind: 'approval' }] });
      await eventually(async () => expect(await team.backlog('work_solo')).toBe(2));

      await team.client.cancel(runId);

      const outcome = await team.client.follow(runId);
      expect(outcome).toMatchObject({
        status: 'cancelled',
        stopReason: 'cancelled',
        questions: [],
      });
      expect(statesOf(outcome)).toEqual({
        running: 'cancelled',
        first: 'succeeded',
        queued: 'cancelled',
        asking: 'cancelled',
      });
      const [cancel] = await team.events(runId, 'cancel');
      const [abort] = await team.untilNoted('aborted', { runId });
      expect(abort.at - cancel.at).toBeLessThan(ABORT_WITHIN_MS);

      await eventually(async () => expect(await team.backlog('work_solo')).toBe(0));
      expect(team.noted('began', { runId, taskId: 'queued' })).toEqual([]);

      expect(await team.client.inbox(10)).toEqual([]);
      await expect(team.answer(questions[0], 'approve')).rejects.toThrow('is not open');
      expect(team.noted('paid', { runId })).toEqual([]);
    },
  );

  test.concurrent(
    'Cancel ignored: cancelling one task stops it and its dependents, and no other',
    async () => {
      const runId = 'trimmed';
      const tasks = [
        job('doomed', 'watch'),
        job('dependent', 'finish', { dependsOn: ['doomed'] }),
        call('sibling', 'watch', { runId: 'spared' }),
      ];
      await team.submit(runId, { tasks });
      await team.untilNoted('watching', { runId });
      await team.untilNoted('watching', { runId: 'spared' });

      await team.client.cancel(runId, { taskId: 'doomed' });
      await team.untilNoted('aborted', { runId });
      team.open('spared');

      const outcome = await team.client.follow(runId);
      expect(outcome).toMatchObject({ status: 'cancelled', stopReason: 'task_cancelled' });
      expect(outcome.tasks).toMatchObject([
        { state: 'cancelled', attempts: 1 },
        { state: 'skipped', attempts: 0 },
        { state: 'succeeded', attempts: 1 },
      ]);
    },
  );

  test.for([
    ['first', 'succeeded'],
    ['unwanted', 'skipped'],
  ])('a cancel is refused if task %s has %s on its way', async ([taskId, state], context) => {
    const runId = `overtaken-${taskId}`;
    const tasks = [
      job('first', 'watch'),
      job('unwanted', 'finish', { dependsOn: ['first'], when: { goal: 'another' } }),
      call('last', 'watch', { runId: `${runId}-last` }),
    ];
    await team.submit(runId, { tasks });
    await team.untilNoted('watching', { runId });

    // The command has passed the client's own check, and is held until the task ends.
    const { commands } = team.client.bus;
    const publish = vi.spyOn(commands, 'publish').mockImplementationOnce(async (...command) => {
      team.open(runId);
      await eventually(async () => {
        expect(statesOf(await team.client.outcome(runId))).toMatchObject({ [taskId]: state });
      });
      return commands.publish(...command);
    });
    context.onTestFinished(() => publish.mockRestore());

    await expect(team.client.cancel(runId, { taskId })).rejects.toThrow(`already ended: ${state}`);
    expect(publish).toHaveBeenCalled();
    team.open(`${runId}-last`);
    expect(await team.client.follow(runId)).toMatchObject({ status: 'succeeded' });
  });

  test.concurrent(
    'Out of time: budget.time stops the work, and keeps the results so far',
    async () => {
      const runId = 'late';
      const tasks = [
        job('quick', 'finish'),
        job('slow', 'watch'),
        job('never', 'finish', { dependsOn: ['slow'] }),
      ];

      const outcome = await run(runId, { tasks, budget: { time: '6s' } });

      expect(outcome).toMatchObject({ status: 'failed', stopReason: 'budget' });
      expect(outcome.reason).toContain('budget.time');
      expect(outcome.usage.durationMs).toBeGreaterThanOrEqual(6000);
      expect(outcome.tasks).toMatchObject([
        { state: 'succeeded', output: { done: 'quick' } },
        { state: 'cancelled' },
        { state: 'cancelled', attempts: 0 },
      ]);
      await team.untilNoted('aborted', { runId });
    },
  );
});

describe('on a real bus', () => {
  let team;
  afterAll(() => team?.stop());
  beforeAll(async () => {
    team = await stage({ module, team: { tools, roles: { clerk, hand }, breaker: NO_BREAKER } });
  });

  test('Payload limit: a 20 MB result travels by reference, and arrives whole', async () => {
    const bytes = 20 * MEBIBYTE;
    const tasks = [
      call('export', 'archive.export', { bytes }),
      job('digest', 'digest', { dependsOn: ['export'] }),
    ];

    const outcome = await team.run({ id: 'large', tasks });

    const digest = createHash('sha256').update(''.padEnd(bytes, '0123456')).digest('hex');
    expect(outcome.status).toBe('succeeded');
    expect(outcome.output).toBe(digest);
    expect(taskOf(outcome, 'export').output.text.length).toBe(bytes);
    expect(await team.journal('hand', 'large')).toContainEqual({ ref: expect.any(String) });
    expect(await team.storedOutcomes('large')).toMatchObject([
      { status: 'succeeded', output: digest, ref: expect.any(String) },
    ]);
  });

  test('Payload limit: a result above it fails once, naming the tool and the size', async () => {
    const bytes = 33 * MEBIBYTE;

    const outcome = await team.run({
      id: 'huge',
      tasks: [call('export', 'archive.export', { bytes })],
    });

    expect(outcome).toMatchObject({ status: 'failed', tasks: [{ attempts: 1 }] });
    expect(outcome.reason).toContain('archive.export is 33.1 MiB, above the limit of 32 MiB');
    expect(team.noted('exported', { bytes })).toHaveLength(1);
    expect(ofType(await team.journal('hand', 'huge'), 'receipt')).toEqual([]);
  });
});

describe('a changed team', () => {
  /** Its prompt and its schema both name `field`, so one from another version fails the gate. */
  function versionWith(field, model) {
    return {
      models: { default: { model: `process-${field}`, baseUrl: model.url } },
      schemas: { 'count.v1': { type: 'object', required: [field] } },
      roles: {
        counter: {
          prompt: `Report the ${field}.`,
          output: 'count.v1',
          concurrency: 64,
          timeout: '10m',
        },
      },
      tasks: [
        { id: 'first', role: 'counter' },
        { id: 'second', role: 'counter', dependsOn: ['first'] },
      ],
    };
  }

  test('Deploy breaks runs: 50 old runs finish on their version, and new ones use the new one', async (context) => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const model = await startModel(async ({ system }) => {
      await released;
      return reporting({ [/Report the (\w+)\./.exec(system)[1]]: 1 }, ['goal']);
    });
    context.onTestFinished(model.stop);
    const team = await stageInMemoryFor(context, { team: versionWith('total', model) });
    const next = await team.load(versionWith('sum', model));
    const submitMany = (prefix, length) =>
      Promise.all(Array.from({ length }, (_, index) => team.submit(`${prefix}-${index}`)));

    const oldRuns = await submitMany('old', 50);
    await eventually(() => expect(model.requests.length).toBeGreaterThanOrEqual(50));
    const [[oldSupervisor], [oldWorker]] = [team.services('supervisor'), team.services('counter')];
    await team.startSupervisor(next);
    await oldSupervisor.stop();

    // The old worker has free slots, and must hand these back.
    const newRuns = await submitMany('new', 5);
    await eventually(() => expect(team.redelivered('work_counter')).toBeGreaterThanOrEqual(5));
    await team.startWorker('counter', next);
    // It lets its model calls finish before it goes.
    const isGone = oldWorker.stop();
    release();
    await isGone;

    const versions = new Set();
    for (const runId of [...oldRuns, ...newRuns]) {
      const { status, tasks, teamVersion } = await team.client.follow(runId);
      const output = oldRuns.includes(runId) ? { total: 1 } : { sum: 1 };
      expect(status).toBe('succeeded');
      expect(tasks).toMatchObject(Array(2).fill({ attempts: 1, output }));
      versions.add(teamVersion);
    }
    expect(versions.size).toBe(2);
    const ofNewRuns = model.requests.filter(({ system }) => system.includes('Report the sum.'));
    expect(new Set(ofNewRuns.map(({ body }) => body.model))).toEqual(new Set(['process-sum']));
  });

  test.concurrent(
    'Deploy breaks runs: a role or tool that is gone fails its task, and a revoked grant holds',
    async (context) => {
      const roles = { hand: { tools: [...hand.tools, 'fax'] }, archivist: clerk };
      const team = await stageInMemoryFor(context, {
        module: `${module} tools.push({ name: 'fax', run: () => ({}) });`,
        team: { tools, roles },
        start: false,
      });
      await Promise.all([team.startSupervisor(), team.startWorker('hand')]);
      const later = { dependsOn: ['pay'] };
      const tasks = [
        call('pay', 'pay', {}),
        job('lostRole', 'finish', { role: 'archivist', ...later }),
        call('lostTool', 'fax', {}, later),
        call('revoked', 'archive.export', { bytes: 1 }, later),
      ];
      const { questions } = await team.client.follow(await team.submit('old', { tasks }));

      await team.killAll();
      const next = await team.load({ tools, roles: { hand: { tools: ['pay'] } } }, module);
      await Promise.all([team.startSupervisor(next), team.startWorker('hand', next)]);
      const outcome = await team.answer(questions[0], 'approve');

      const failure = (words) => ({
        state: 'failed',
        attempts: 1,
        reason: expect.stringContaining(words),
      });
      expect(outcome.tasks).toMatchObject([
        { state: 'succeeded' },
        failure('team_changed: role archivist'),
        failure('team_changed: tool fax'),
        { ...failure('no longer granted'), deniedTools: ['archive.export'] },
      ]);
      expect(team.noted('exported')).toEqual([]);
    },
  );

  test.concurrent(
    'Deploy breaks runs: a superseded version comes back only with --activate',
    async (context) => {
      const version = (owner) => ({ owner, roles: { clerk }, tasks: [job('task', 'finish')] });
      const team = await stageFor(context, { module, team: version('old') });
      const file = team.writeTeam(version('new'), 'next.json');
      async function replaceSupervisor(options?) {
        await team.services('supervisor')[0].stop();
        return team.startSupervisor(options);
      }
      await Promise.all([replaceSupervisor({ file }), team.startWorker('clerk', { file })]);

      const straggler = await replaceSupervisor();
      expect(await team.run()).toMatchObject({ status: 'succeeded', owner: 'new' });
      expect(straggler.output.stdout + straggler.output.stderr).toContain('--activate');

      await replaceSupervisor({ args: ['--activate'] });
      expect(await team.run()).toMatchObject({ status: 'succeeded', owner: 'old' });
    },
  );
});

test('Scaled to zero too soon: queued and running work counts, a question does not, its answer does', async (context) => {
  const runId = 'scaled';
  const team = await stageFor(context, { module, team: { tools, roles: { clerk } }, start: false });
  const untilSignal = (count) =>
    eventually(async () => expect(await team.backlog('work_clerk')).toBe(count));
  await team.startSupervisor();
  expect(await team.backlog('work_clerk')).toBe(0);

  await team.submit(runId, { tasks: [job('task', 'watchAndPay')] });
  await untilSignal(1);

  const worker = await team.startWorker('clerk');
  await team.untilNoted('watching', { runId });
  expect(await team.backlog('work_clerk')).toBe(1);

  team.open(runId);
  const { questions } = await team.client.follow(runId);
  await untilSignal(0);

  await worker.kill('SIGTERM');
  await team.client.answer({ questionId: questions[0].id, choice: 'approve' });
  await untilSignal(1);

  await team.startWorker('clerk');
  expect(await team.client.follow(runId)).toMatchObject({ status: 'succeeded' });
  await untilSignal(0);
});
