import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { eventually, stageFor } from './scenarios/stage';
import { freePorts, startNatsProcess } from './support/nats';
import { inVirtualTime } from './support/virtual-team';

const TEAM = {
  tools: { pay: { approval: { amount: { minimum: 100 } } } },
  roles: { clerk: { handler: 'work', tools: ['pay'], concurrency: 2 } },
  tasks: [{ id: 'work', role: 'clerk' }],
};

const MODULE = `
  export const tools = [{
    name: 'pay',
    async run({ order, hold }) {
      note('paid', { order });
      if (hold) await until('go');
    },
  }];
  export const handlers = {
    async work({ runId, inputs: { input } }, { call }) {
      await call('pay', { order: runId, amount: input.amount ?? 1, hold: input.hold });
      return { output: 'x'.repeat(input.bytes ?? 1) };
    },
  };`;

/** Plays `story(team, desk)`. The clerk pays at once, unless its input says to stall until `go`. */
function atDesk(fields, story) {
  const desk = { paid: [], stalls: 0 };
  const going = new Promise((resolve) => (desk.go = resolve));
  const pay = { name: 'pay', run: ({ order }) => void desk.paid.push(order) };
  async function handler({ runId, inputs: { input } }, { call }) {
    if (input.stall) {
      desk.stalls++;
      await going;
    }
    await call('pay', { order: runId, amount: input.amount ?? 1 });
    return { output: 'x' };
  }
  const roles = { clerk: { handler, tools: [pay], concurrency: 2 } };
  return inVirtualTime({ ...TEAM, roles, ...fields }, (team) => story(team, desk));
}

/** The streams that hold anything, apart from the team's own versions. */
async function streamsInUse({ connection }) {
  const streams = await (await connection.jetstreamManager()).streams.list().next();
  const names = streams.filter(({ state }) => state.messages > 0).map(({ config }) => config.name);
  return names.filter((name) => name !== 'reeve_test_versions');
}

describe('purge', () => {
  test('erases all of an ended run and frees its id, and refuses one that waits', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE });
    await team.startSupervisor();
    await team.run({ id: 'big', input: { bytes: 2_000_000 } });
    expect(await streamsInUse(team)).toContain('reeve_test_blobs');

    expect(await team.reeve(['purge', 'big'])).toMatchObject({ code: 0 });
    await eventually(async () => expect(await streamsInUse(team)).toEqual([]));
    await expect(team.client.purge('big')).rejects.toThrow('has no run "big"');

    const { questions } = await team.run({ id: 'big', input: { amount: 500 } });
    await expect(team.client.purge('big')).rejects.toThrow('has not ended');
    expect(await team.answer(questions[0], 'approve')).toMatchObject({ output: 'x' });
  });

  test('takes along the goal of a run whose acknowledgement was lost', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE });
    await team.submit('unacknowledged', { input: { hold: true } });
    await team.untilNoted('paid');
    const { consumers } = await team.connection.jetstreamManager();
    await consumers.delete('reeve_test_goals', 'reeve_test_goals');
    team.open('go');
    await team.client.follow('unacknowledged');
    expect(await streamsInUse(team)).toContain('reeve_test_goals');

    await team.client.purge('unacknowledged');
    await eventually(async () => expect(await streamsInUse(team)).toEqual([]));
  });

  test('takes the queued work of a cancelled run along, so that it never starts', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE, start: false });
    await team.startSupervisor();
    await Promise.all([team.submit('cancelled'), team.submit('kept')]);
    await eventually(async () => expect(await team.backlog('work_clerk')).toBe(2));
    await team.client.cancel('cancelled');
    await team.client.follow('cancelled');
    await team.client.purge('cancelled');

    await team.startWorker('clerk');
    await team.client.follow('kept');
    await eventually(async () => expect(await team.backlog('work_clerk')).toBe(0));
    expect(team.notes('paid').map(({ order }) => order)).toEqual(['kept']);
  });

  test('takes along cancelled work that a worker holds behind a suspect', () =>
    atDesk({}, async ({ client, run, sleep, startWorker }, desk) => {
      await client.submit({ id: 'suspect', goal: 'Pay', input: { stall: true } });
      for (const stalls of [1, 2, 3]) {
        const worker = await startWorker('clerk');
        while (desk.stalls < stalls) await sleep(100);
        // A crash counts once its claim is stored, which may be after the handler has begun.
        await sleep(100);
        if (stalls < 3) worker.kill();
      }

      await client.submit({ id: 'cancelled', goal: 'Pay' });
      while ((await client.bus.work('clerk').depth()).running < 2) await sleep(100);
      await client.cancel('cancelled');
      await client.follow('cancelled');
      await client.purge('cancelled');

      desk.go();
      await client.follow('suspect');
      await run({ id: 'next' });
      expect(desk.paid).toEqual(['suspect', 'next']);
    }));

  test('is not undone by a supervisor that was frozen while the run ended', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE });
    const outcomes = await team.listen('outcomes.*');
    const [frozen] = team.services('supervisor');
    await team.submit('late', { input: { hold: true } });
    await team.untilNoted('paid');
    await frozen.kill('SIGSTOP');

    const successor = await team.startSupervisor();
    team.open('go');
    await team.client.follow('late');
    await team.client.purge('late');
    await successor.kill();
    expect(await successor.ended).toMatchObject({ code: null, stderr: '' });

    // By the end of another run, it has heard all that it missed.
    await frozen.kill('SIGCONT');
    await team.run({ id: 'next', input: {} });
    await eventually(() => expect(outcomes.at(-1).runId).toBe('next'));
    expect(outcomes.map(({ runId }) => runId)).toEqual(['late', 'next']);
    expect(await team.client.runs(10)).toMatchObject([{ runId: 'next' }]);
  });

  test('follows retention for ended runs, and spares one that waits', () =>
    atDesk({ retention: '2s' }, async ({ client, run, sleep, startWorker }, { paid }) => {
      await startWorker('clerk');
      const { questions } = await run({ id: 'waits', input: { amount: 500 } });
      await Promise.all(Array.from({ length: 20 }, () => run()));
      expect(paid).toHaveLength(20);

      await sleep(60_000);
      expect(await client.runs(50)).toMatchObject([{ runId: 'waits' }]);
      await client.answer({ questionId: questions[0].id, choice: 'approve' });
      await sleep(60_000);
      expect(paid.at(-1)).toBe('waits');
      expect(await client.runs(50)).toEqual([]);
    }));
});

describe('operating', () => {
  test('a status finds its runs behind many others, until they leave it', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE });
    async function listed(status) {
      const { items, nextCursor } = await team.client.runPage({ limit: 10, status });
      expect(nextCursor).toBeNull();
      return items.map(({ runId }) => runId);
    }

    await team.run({ id: 'dropped', input: { amount: 500 } });
    const { questions } = await team.run({ id: 'waits', input: { amount: 500, hold: true } });
    const summary = { ...(await team.client.summary('waits')), status: 'succeeded' };
    const others = Array.from({ length: 1100 }, (_, index) => `other${index}`);
    await Promise.all(
      others.map((runId) =>
        team.connection.request(
          `reeve.test.summaries.${runId}`,
          JSON.stringify({ ...summary, runId }),
          { timeout: 20_000 },
        ),
      ),
    );
    expect(await listed('needs_human')).toEqual(['waits', 'dropped']);

    await team.client.cancel('dropped');
    await team.client.answer({ questionId: questions[0].id, choice: 'approve' });
    await eventually(async () => {
      const lists = await Promise.all(['needs_human', 'running', 'cancelled'].map(listed));
      expect(lists).toEqual([[], ['waits'], ['dropped']]);
    });

    team.open('go');
    await team.client.purge('dropped');
    await eventually(async () =>
      expect(await streamsInUse(team)).not.toContain('reeve_test_statuses'),
    );
  });

  test('roles counts busy replicas, and the work that is running and queued', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE });
    await team.startWorker('clerk');
    for (let index = 0; index < 5; index++) {
      await team.submit(`run${index}`, { input: { hold: true } });
    }
    await team.untilNoted('paid', {}, 4);

    const expected = { role: 'clerk', replicas: 2, running: 4, queued: 1 };
    await eventually(async () => {
      expect((await team.reeve(['roles', '--json'])).json()).toMatchObject([
        { ...expected, workers: [{ busy: 2 }, { busy: 2 }] },
      ]);
    });
    await team.killAll('clerk');
    expect((await team.reeve(['roles'])).stdout).toMatch(
      /clerk\s+0\s+0\s+0\s+5\s+work waits for a worker/,
    );
  });

  test('/readyz is false while the server is frozen, and when a queue is gone', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE, natsProcess: true });
    const [{ port }] = team.services('clerk');
    const readiness = () => fetch(`http://127.0.0.1:${port}/readyz`);

    await team.nats.kill('SIGSTOP');
    expect((await readiness()).status).toBe(503);
    await team.nats.kill('SIGCONT');
    await eventually(async () => expect((await readiness()).status).toBe(200));

    // A supervisor would make it again.
    await team.services('supervisor')[0].stop();
    const manager = await eventually(() => team.connection.jetstreamManager());
    await manager.streams.delete('reeve_test_work_clerk');
    expect(await (await readiness()).text()).toContain('A queue is gone');
  });

  test('a supervisor that cannot finish starting is alive, and says why', async (context) => {
    const team = await stageFor(context, { team: TEAM, module: MODULE, start: false });
    const { streams } = await team.connection.jetstreamManager();
    const name = 'reeve_test_versions';
    await streams.add({ name, subjects: ['reeve.test.versions.>'], max_bytes: 1, discard: 'new' });

    const [port] = await freePorts(1);
    const starting = team.startSupervisor({ args: ['--port', String(port)] });
    const probe = (path) => fetch(`http://127.0.0.1:${port}/${path}`);
    await eventually(async () => expect(await (await probe('readyz')).text()).toContain('is full'));
    expect((await probe('healthz')).status).toBe(200);

    await streams.update(name, { max_bytes: -1 });
    await starting;
  });

  test('a full bus refuses new goals, and finishes the accepted ones once there is room', async (context) => {
    // 2.9.10 goes on counting what has been purged.
    const nats = await startNatsProcess('jetstream { max_file_store: 4MB }', '2.11');
    context.onTestFinished(nats.stop);
    const team = await stageFor(context, { team: TEAM, module: MODULE, nats });
    const tooLarge = team.submit('large', { input: 'x'.repeat(6_000_000) });
    await expect(tooLarge).rejects.toThrow('The bus is full');
    await eventually(async () => expect(await streamsInUse(team)).toEqual([]));

    await team.run({ id: 'old', input: { bytes: 500_000 } });
    await team.submit('midway', { input: { hold: true } });
    await team.untilNoted('paid', { order: 'midway' });

    // With no supervisor to take them, goals fill what room is left.
    await team.services('supervisor')[0].stop();
    const accepted = ['midway'];
    async function fill() {
      for (;;) {
        const id = `goal${accepted.length}`;
        await team.submit(id, { input: { filler: randomBytes(50_000).toString('hex') } });
        accepted.push(id);
      }
    }
    await expect(fill()).rejects.toThrow(/The bus is full, and did not store this.*reeve purge/);

    team.open('go');
    const [{ port }] = team.services('clerk');
    await eventually(async () => {
      expect(await (await fetch(`http://127.0.0.1:${port}/readyz`)).text()).toContain('is full');
    });
    await team.startSupervisor();
    await team.client.purge('old');

    await nats.restart('jetstream { max_file_store: 1GB }');
    for (const id of accepted) await team.untilOutcome(id, { status: 'succeeded' });
    expect(
      team
        .notes('paid')
        .map(({ order }) => order)
        .sort(),
    ).toEqual(['old', ...accepted].sort());
  });
});
