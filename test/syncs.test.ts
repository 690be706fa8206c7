// What Reeve stores at once, what it stores in company, and what it may lose and make again.
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { inVirtualTime } from './support/virtual-team';

/** A team of one task. `done` lists the tools that ran, and `work` is its handler. */
function clerk(work, story) {
  const done = [];
  let team;
  const tool = (name, effect) => ({
    name,
    effect,
    async run({ ms }) {
      done.push(name);
      if (ms) await team.sleep(ms);
      return name;
    },
  });
  async function handler(_assignment, context) {
    done.push('start');
    await work(context, team);
    return { output: {} };
  }
  const tools = [tool('look', 'read'), tool('pay', 'write'), 'memory.save'];
  const definition = { roles: { clerk: { handler, tools } }, tasks: [{ id: 'a', role: 'clerk' }] };
  return inVirtualTime(definition, (one) => story((team = one), done));
}

const messagesIn = ({ server }, stream) => server.streams.get(`reeve_test_${stream}`).messages;

function journalOf(team) {
  return messagesIn(team, 'journal_clerk').map(({ data }) =>
    JSON.parse(Buffer.from(data).toString()).map(({ type }) => type),
  );
}

async function until(team, isTrue) {
  while (!isTrue()) await team.sleep(1);
}

describe('records that are ready together share a message', () => {
  test.for([
    ['no call', [], [['claim', 'result']]],
    ['instant reads', [['look'], ['look']], [['claim', 'receipt', 'receipt', 'result']]],
    ['a slow read', [['look', { ms: 50 }]], [['claim'], ['receipt', 'result']]],
    ['a write', [['look'], ['pay']], [['claim', 'receipt', 'intent'], ['receipt'], ['result']]],
    ['a note', [['memory.save', { key: 'k', value: 'v' }]], [['claim'], ['receipt'], ['result']]],
  ])('with %s', ([, calls, stored]) =>
    clerk(
      async ({ call }) => {
        for (const [tool, args = {}] of calls) await call(tool, args);
      },
      async (team) => {
        await team.startWorker('clerk');
        expect(await team.run()).toMatchObject({ status: 'succeeded' });
        expect(journalOf(team)).toEqual(stored);
      },
    ),
  );

  test('a read is stored once its handler waits, and its heir does not read again', () =>
    clerk(
      async ({ call }, team) => (await call('look', {}), team.sleep(1000)),
      async (team, done) => {
        const first = await team.startWorker('clerk');
        const ended = team.run();
        await until(team, () => done.includes('look'));
        await team.sleep(5);
        first.kill();
        await team.startWorker('clerk');
        expect(await ended).toMatchObject({ status: 'succeeded' });
        expect(done).toEqual(['start', 'look', 'start']);
      },
    ));

  test('a step does not begin if its worker drains while the claim is being stored', () => {
    let made = 0;
    return clerk(
      ({ step }) => step('count', () => ++made),
      async (team, done) => {
        const first = await team.startWorker('clerk', { delayMs: 50 });
        const ended = team.run();
        await until(team, () => done.includes('start'));
        await first.stop();
        await team.startWorker('clerk');
        expect(await ended).toMatchObject({ status: 'succeeded' });
        expect(made).toBe(1);
      },
    );
  });
});

test('a cancel that frees a worker does not start the task that was queued for it', async () => {
  const begun = [];
  function handler({ taskId }, { signal }) {
    begun.push(taskId);
    return once(signal, 'abort');
  }
  const roles = { clerk: { handler, concurrency: 1 } };
  const tasks = ['running', 'queued'].map((id) => ({ id, role: 'clerk' }));

  await inVirtualTime({ roles, tasks }, async (team) => {
    // The worker is then quicker to fetch that task than the supervisor is to remove it.
    await team.supervisor.stop();
    await team.supervisor.start({ delayMs: 20 });
    await team.startWorker('clerk');
    const runId = await team.client.submit({ goal: 'Work' });
    await until(team, () => begun.length > 0 && messagesIn(team, 'work_clerk').length === 2);

    await team.client.cancel(runId);
    expect(await team.client.follow(runId)).toMatchObject({ status: 'cancelled' });
    await team.sleep(1000);
  });
  expect(begun).toEqual(['running']);
});

describe('a second copy of an assignment', () => {
  /** Queues the first assignment again once its run has ended, after `delayMs`. */
  function withCopy(work, delayMs, check) {
    return clerk(work, async (team, done) => {
      const ended = team.run();
      await until(team, () => messagesIn(team, 'work_clerk').length > 0);
      const [{ subject, data, headers }] = messagesIn(team, 'work_clerk');
      await team.startWorker('clerk');
      await ended;
      await team.sleep(delayMs);
      const before = { done: done.length, memory: messagesIn(team, 'memory').at(-1)?.seq };
      team.server.streams.get('reeve_test_work_clerk').enqueue(subject, { data, headers });
      await until(team, () => messagesIn(team, 'work_clerk').length === 0);
      expect(messagesIn(team, 'memory').at(-1)?.seq).toBe(before.memory);
      check(done.slice(before.done));
    });
  }

  let count = 0;
  test.for([
    ['a write', ({ call }) => call('pay', {})],
    ['a note', ({ call }) => call('memory.save', { key: 'k', value: `${count++}` })],
    ['a step', ({ step, call }) => step('once', () => call('look', {}))],
  ])('that comes at once stops before %s', ([, work]) =>
    withCopy(work, 0, (again) => expect(again).toEqual(['start'])),
  );

  test('that comes late runs no code', () =>
    withCopy(
      () => {},
      1500,
      (again) => expect(again).toEqual([]),
    ));
});

describe('a server that restarts with a queue in memory', () => {
  const paySlowly = ({ call }) => call('pay', { ms: 20_000 });

  test('is sent what waited there again, within a second', () =>
    clerk(
      ({ call }) => call('pay', {}),
      async (team, done) => {
        const ended = team.run();
        await until(team, () => messagesIn(team, 'work_clerk').length > 0);
        await team.sleep(10);
        team.server.restart();
        await team.sleep(1000);
        expect(messagesIn(team, 'work_clerk')).toHaveLength(1);
        await team.startWorker('clerk');
        expect(await ended).toMatchObject({ status: 'succeeded' });
        expect(done).toEqual(['start', 'pay']);
      },
    ));

  test.for([false, true])('takes no write from a live worker (new supervisor: %s)', (isNew) =>
    clerk(paySlowly, async (team, done) => {
      await Promise.all([team.startWorker('clerk'), team.startWorker('clerk')]);
      const ended = team.run();
      await until(team, () => done.includes('pay'));
      if (isNew) await team.supervisor.stop();
      team.server.restart();
      if (isNew) await team.supervisor.start();
      expect(await ended).toMatchObject({ status: 'succeeded', questions: [] });
      expect(done).toEqual(['start', 'pay']);
    }),
  );

  test('lets a worker that was frozen go on, if the work comes back to it', () =>
    clerk(paySlowly, async (team, done) => {
      const only = await team.startWorker('clerk');
      const ended = team.run();
      await until(team, () => done.includes('pay'));
      only.freeze(6000);
      team.server.restart();
      expect(await ended).toMatchObject({ status: 'succeeded', questions: [] });
      expect(done).toEqual(['start', 'pay']);
      await until(team, () => messagesIn(team, 'work_clerk').length === 0);
    }));

  test('hands the work on within 5 seconds when that worker dies, and repeats no write', () =>
    clerk(paySlowly, async (team, done) => {
      const first = await team.startWorker('clerk');
      const ended = team.run();
      await until(team, () => done.includes('pay'));
      team.server.restart();
      await team.sleep(8000);
      await team.startWorker('clerk');
      first.kill();
      await team.sleep(5000);
      expect(done).toEqual(['start', 'pay', 'start']);
      expect(await ended).toMatchObject({ questions: [{ kind: 'unknown_outcome' }] });
    }));
});
