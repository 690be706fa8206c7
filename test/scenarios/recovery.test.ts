import { describe, expect, test } from 'vitest';
import { taskOf } from '../support/deployment';
import { eventually, NO_BREAKER, ofType, stageFor, statesOf } from './stage';

/** Five seconds are promised. The rest is for a loaded machine. */
const RECOVERY_MS = 10_000;

const module = `
export const tools = [
  { name: 'look', effect: 'read', run: (args) => (note('looked', args), { total: 40 }) },
  { name: 'pay', run: (args) => (note('paid', args), { paid: true }) },
  { name: 'crawl', effect: 'read', run: ({ ms }) => (note('crawled'), sleep(ms, 'all')) },
];

const jobs = {
  /** Reads, waits for the gate of its run, then writes. */
  async settle({ runId, taskId }, { call, signal }) {
    await call('look', { runId, taskId });
    note('waiting', { runId, taskId, at: Date.now() });
    await until(runId, signal);
    await call('pay', { runId, taskId });
    return { output: taskId };
  },
  /** Heeds no signal, and waits for a gate of its own process. */
  async stubborn({ runId, inputs }, { call }) {
    note('waiting', { runId });
    await until(runId + '-' + process.pid);
    if (inputs.pays) await call('pay', { runId }).catch(() => note('stopped', { runId }));
    note('returned', { runId });
    return { output: { by: process.pid } };
  },
  async poison() {
    await until('poison');
    note('poisoned');
    process.kill(process.pid, 'SIGKILL');
  },
};
export const handlers = { work: (assignment, context) => jobs[assignment.objective](assignment, context) };
`;

const options = {
  module,
  team: {
    roles: { clerk: { handler: 'work', tools: ['look', 'pay', 'crawl'] } },
    breaker: NO_BREAKER,
  },
};

const job = (id, objective, fields = {}) => ({ id, role: 'clerk', objective, ...fields });
const twoSteps = {
  tasks: [job('first', 'settle'), job('second', 'settle', { dependsOn: ['first'] })],
};

async function expectDoneOnce(team, runId) {
  const once = { state: 'succeeded', attempts: 1 };
  expect(await team.client.follow(runId)).toMatchObject({
    status: 'succeeded',
    tasks: [once, once],
  });
  for (const what of ['looked', 'paid']) {
    expect(team.noted(what, { runId }).map(({ taskId }) => taskId)).toEqual(['first', 'second']);
  }
  expect(await team.events(runId, 'stop')).toHaveLength(1);
  expect(await team.storedOutcomes(runId)).toMatchObject([{ status: 'succeeded' }]);
}

function untilQueuesAreEmpty(team) {
  return eventually(async () => {
    for (const queue of ['goals', 'wakes', 'work_clerk']) {
      expect(await team.backlog(queue), queue).toBe(0);
    }
  });
}

describe.concurrent('recovery', () => {
  test('Slow tool runs twice: one that outlasts five acknowledgement windows runs once', async (context) => {
    const roles = { clerk: { tools: ['crawl'] } };
    const team = await stageFor(context, { ...options, team: { roles } });
    await team.startWorker('clerk');
    const windowMs = (await team.consumer('work_clerk')).config.ack_wait / 1e6;

    const outcome = await team.run({
      tasks: [{ id: 'crawl', role: 'clerk', tool: 'crawl', inputs: { ms: 5 * windowMs + 500 } }],
    });

    expect(outcome).toMatchObject({ status: 'succeeded', output: 'all', tasks: [{ attempts: 1 }] });
    expect(team.noted('crawled')).toHaveLength(1);
    expect((await team.consumer('work_clerk')).delivered.consumer_seq).toBe(1);
  });

  test('Poison task: it fails after a bounded number of deliveries, and other work goes on', async (context) => {
    const team = await stageFor(context, options);
    await team.submit('mixed', { tasks: [job('bad', 'poison'), job('bystander', 'settle')] });
    await team.untilNoted('waiting');
    const ended = team.client.follow('mixed');

    let [worker] = team.services('clerk');
    team.open('poison');
    const hasDied = () => Promise.race([worker.ended.then(() => true), ended.then(() => false)]);
    for (let deaths = 1; await hasDied(); deaths++) {
      expect(deaths).toBeLessThanOrEqual(4);
      // By now the bystander has been through two crashes, and is as much a suspect.
      if (deaths === 2) team.open('mixed');
      worker = await team.startWorker('clerk');
    }

    const outcome = await ended;
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'task_failed' });
    expect(statesOf(outcome)).toEqual({ bad: 'failed', bystander: 'succeeded' });
    expect(taskOf(outcome, 'bad').reason).toMatch(/^poison: 4 workers died/);
    expect(team.noted('poisoned')).toHaveLength(4);

    team.open('later');
    await expectDoneOnce(team, await team.submit('later', twoSteps));
    await untilQueuesAreEmpty(team);
  });

  test('Zombie worker: it begins no new write, and its late result changes nothing', async (context) => {
    const team = await stageFor(context, options);
    const [zombie] = team.services('clerk');
    await team.submit('writer', { tasks: [job('task', 'stubborn', { inputs: { pays: true } })] });
    await team.submit('reporter', { tasks: [job('task', 'stubborn')] });
    await team.untilNoted('waiting', { pid: zombie.pid }, 2);

    await zombie.kill('SIGSTOP');
    const heir = await team.startWorker('clerk');
    await team.untilNoted('waiting', { pid: heir.pid }, 2);

    // The zombie gets there first, while both attempts are still open.
    const runIds = ['writer', 'reporter'];
    for (const runId of runIds) team.open(`${runId}-${zombie.pid}`);
    await zombie.kill('SIGCONT');
    await team.untilNoted('returned', { pid: zombie.pid }, 2);
    await zombie.kill('SIGTERM');
    expect(team.noted('stopped')).toMatchObject([{ pid: zombie.pid }]);
    expect(team.noted('paid')).toEqual([]);
    expect(await team.backlog('work_clerk')).toBe(2);

    for (const runId of runIds) {
      team.open(`${runId}-${heir.pid}`);
      expect(await team.client.follow(runId)).toMatchObject({
        status: 'succeeded',
        output: { by: heir.pid },
        tasks: [{ attempts: 1 }],
      });
      expect(ofType(await team.journal('clerk', runId), 'result')).toHaveLength(1);
    }
    expect(team.noted('paid')).toMatchObject([{ pid: heir.pid }]);
  });

  test.for([
    { service: 'supervisor', start: (team) => team.startSupervisor() },
    { service: 'clerk', start: (team) => team.startWorker('clerk') },
  ])('a run moves again within seconds of a kill -9 of its $service', async (row, context) => {
    const team = await stageFor(context, options);
    const [holder] = team.services(row.service);
    await team.submit('run', twoSteps);
    await team.untilNoted('waiting');
    await row.start(team);

    const killedAt = Date.now();
    await holder.kill();
    team.open('run');

    const [{ at }] = await team.untilNoted('waiting', { taskId: 'second' });
    await context.annotate(`The next task began after ${at - killedAt} ms.`);
    expect(at - killedAt).toBeLessThan(RECOVERY_MS);
    await expectDoneOnce(team, 'run');
  });

  test('a frozen supervisor loses its run, and changes nothing when it thaws', async (context) => {
    const team = await stageFor(context, options);
    const outcomes = await team.listen('outcomes.*');
    const [frozen] = team.services('supervisor');
    await team.submit('run', twoSteps);
    await team.untilNoted('waiting');

    await frozen.kill('SIGSTOP');
    const heir = await team.startSupervisor();
    team.open('run');
    await team.client.follow('run');
    const events = await team.client.events('run');

    // Once it has served another run alone, it has long acted on what it knew before.
    await frozen.kill('SIGCONT');
    await heir.kill('SIGTERM');
    team.open('later');
    await expectDoneOnce(team, await team.submit('later', twoSteps));
    await untilQueuesAreEmpty(team);

    await expectDoneOnce(team, 'run');
    expect(await team.client.events('run')).toEqual(events);
    expect(outcomes.map(({ runId }) => runId)).toEqual(['run', 'later']);
  });

  test('a run outlives a bus that is killed under it', async (context) => {
    const team = await stageFor(context, { ...options, natsProcess: true });
    const services = team.services();
    await team.submit('run', twoSteps);
    await team.untilNoted('waiting');

    await team.nats.kill();
    team.open('run');
    await eventually(async () => {
      for (const { port } of services) {
        expect((await fetch(`http://127.0.0.1:${port}/readyz`)).status).toBe(503);
      }
    });
    expect(team.noted('paid')).toEqual([]);
    await team.nats.restart();

    await expectDoneOnce(team, 'run');
    await untilQueuesAreEmpty(team);
    expect(team.services()).toEqual(services);
  });

  test('Accepted, then lost: the caller gets an error or a run, and a retry is the same run', async (context) => {
    const team = await stageFor(context, { ...options, natsProcess: true });
    const ids = Array.from({ length: 12 }, (_, index) => `goal-${index}`);
    for (const id of ids) team.open(id);
    const request = (id) =>
      team.connection
        .request('reeve.test.goals', JSON.stringify({ id, goal: id, ...twoSteps }), {
          timeout: 5000,
        })
        .then(
          (reply) => reply.json().seq > 0,
          () => false,
        );

    // Some are acknowledged just before the bus stops, and the others are on their way to it.
    const early = ids.slice(0, 4);
    expect(await Promise.all(early.map(request))).not.toContain(false);
    await team.nats.kill('SIGSTOP');
    const plain = ids.slice(4, 8).map(request);
    const patient = ids.slice(8).map((id) =>
      team.submit(id, twoSteps).then(
        () => true,
        () => false,
      ),
    );
    await team.nats.restart();

    const answers = [...early.map(() => true), ...(await Promise.all([...plain, ...patient]))];
    for (const id of ids.filter((_, index) => answers[index])) await expectDoneOnce(team, id);

    for (const id of ids) await team.submit(id, twoSteps);
    await untilQueuesAreEmpty(team);
    for (const id of ids) await expectDoneOnce(team, id);
    expect(await team.storedOutcomes()).toHaveLength(ids.length);
  });
});
