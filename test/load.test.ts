// docs/operating/load.md, in virtual time.
import { LIMITS } from '@reeve/contracts';
import { describe, expect, test, vi } from 'vitest';
import { inVirtualTime } from './support/virtual-team';

const times = (count, make) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const statusesOf = (outcomes) => [...new Set(outcomes.map(({ status }) => status))];

/** A role that does four tasks a second, and notes what it did. */
function desk(definition = {}) {
  const log = { done: [], under: new Set(), most: 0 };
  async function work({ runId, taskId, inputs: { input } }, { call }) {
    if (input.isLarge && taskId === 'pay') await call('sign');
    log.most = Math.max(log.most, log.under.add(runId).size);
    await log.team.sleep(1000);
    log.done.push(`${runId} ${taskId}`);
    if (taskId === 'confirm') log.under.delete(runId);
    return { output: {} };
  }
  const team = {
    tools: { sign: { approval: true } },
    roles: { clerk: { handler: work, concurrency: 4, tools: [{ name: 'sign', run: () => 'ok' }] } },
    tasks: [
      { id: 'pay', role: 'clerk' },
      { id: 'confirm', role: 'clerk', dependsOn: ['pay'] },
    ],
    budget: { time: '5s' },
    ...definition,
  };
  return (story, settings?) =>
    inVirtualTime(
      team,
      async (one) => {
        log.team = one;
        await one.startWorker('clerk');
        await story(one, log);
      },
      settings,
    );
}

const ROOM_FOR_TEN = { intakeBytes: 85_000 };

describe('behind a backlog', () => {
  test('every run succeeds, and one that has paid soon confirms', () =>
    desk()(async (team, { done }) => {
      const outcomes = await times(60, (index) => team.run({ id: `r${index}` }));
      expect(statusesOf(outcomes)).toEqual(['succeeded']);
      const gaps = outcomes.map(
        ({ runId }) => done.indexOf(`${runId} confirm`) - done.indexOf(`${runId} pay`),
      );
      expect(Math.max(...gaps)).toBeLessThan(20);
    }));

  test('a supervisor that takes over fails no run for the time that it has waited', () =>
    desk()(async (team) => {
      const ids = await times(60, () => team.client.submit({ goal: 'Work' }));
      await team.sleep(15_000);
      await team.supervisor.stop();
      await team.supervisor.start();
      expect(statusesOf(await Promise.all(ids.map((id) => team.client.follow(id))))).toEqual([
        'succeeded',
      ]);
    }));

  test('at ten times capacity, successes stay above 90% of it', () =>
    desk()(
      async (team, { done }) => {
        const perSecond = 2;
        const confirmed = () => done.filter((line) => line.endsWith('confirm'));
        async function flood(seconds) {
          const before = confirmed().length;
          for (let second = 0; second < seconds; second++) {
            const sent = times(10 * perSecond, () => team.client.submit({ goal: 'Work' }));
            await Promise.all([sent, team.sleep(1000)]);
          }
          return (confirmed().length - before) / seconds / perSecond;
        }

        await flood(5);
        expect(await flood(25)).toBeGreaterThan(0.9);
        expect(await flood(25)).toBeGreaterThan(0.9);
        const ended = confirmed().map((line) => team.client.follow(line.split(' ')[0]));
        expect(statusesOf(await Promise.all(ended))).toEqual(['succeeded']);
        expect((await team.client.runPage({ status: 'failed', limit: 1 })).items).toEqual([]);
      },
      { intakeBytes: 100 * LIMITS.runOverheadBytes },
    ));

  test('a role with no worker still ends its runs', () =>
    inVirtualTime(
      {
        roles: { idle: { handler: () => ({}) } },
        tasks: [{ id: 'a', role: 'idle' }],
        budget: { time: '5s' },
      },
      async (team) => {
        const outcomes = await times(30, () => team.run());
        expect(outcomes).toMatchObject(outcomes.map(() => ({ stopReason: 'budget' })));
        expect(Math.max(...outcomes.map(({ usage }) => usage.durationMs))).toBeLessThan(10_000);
      },
    ));

  test('work that takes too long still spends budget.time', () =>
    desk({ budget: { time: '1500ms' } })(async (team) => {
      expect(statusesOf(await times(12, () => team.run()))).toEqual(['failed']);
    }));

  test('approved and urgent work goes first, and a late goal can be read and cancelled', () =>
    desk()(async (team, { done }) => {
      const { client } = team;
      const { questions } = await team.run({ id: 'large', input: { isLarge: true } });
      await times(100, (index) => client.submit({ goal: 'Work', id: `r${index}` }));
      await team.sleep(2000);
      expect(await client.outcome('r99')).toMatchObject({
        status: 'queued',
        reason: expect.stringContaining('backlog'),
      });
      await client.cancel('r99');

      const before = done.length;
      await client.answer({ questionId: questions[0].id, choice: 'approve' });
      const outcomes = [
        await team.run({ id: 'urgent', priority: 0 }),
        await client.follow('large'),
      ];
      expect(statusesOf(outcomes)).toEqual(['succeeded']);
      expect(done.length - before).toBeLessThan(30);

      expect((await client.follow('r98')).status).toBe('succeeded');
      expect(await client.outcome('r99')).toMatchObject({ status: 'cancelled', tasks: [] });
    }, ROOM_FOR_TEN));

  test('a cancel waits for a slow intake, and not for a supervisor that is gone', () =>
    desk()(async ({ client, supervisor, now }) => {
      await supervisor.stop();
      await times(700, (index) => client.submit({ goal: 'Work', id: `r${index}` }));
      await expect(client.cancel('r699')).rejects.toThrow('no supervisor has taken its goal');

      await supervisor.start({ delayMs: 300 });
      const before = now();
      await client.cancel('r699');
      expect(now() - before).toBeGreaterThan(12_000);
      expect((await client.follow('r699')).status).toBe('cancelled');
    }, ROOM_FOR_TEN));

  test('a supervisor starts only the runs that it has room for', () =>
    desk()(async (team) => {
      const ids = await times(20, () =>
        team.client.submit({ goal: 'Work', input: { text: 'x'.repeat(20_000) } }),
      );
      await team.sleep(500);
      const now = await Promise.all(ids.map((id) => team.client.outcome(id)));
      expect(now.filter(({ status }) => status === 'running')).toHaveLength(3);
      expect(statusesOf(await Promise.all(ids.map((id) => team.client.follow(id))))).toEqual([
        'succeeded',
      ]);
    }, ROOM_FOR_TEN));
});

test('runs that wake together go on only as there is room', () => {
  const tasks = [
    { id: 'nap', wait: { until: '1970-01-01T00:17:00Z' } },
    { id: 'pay', role: 'clerk', dependsOn: ['nap'] },
  ];
  return desk({ tasks, budget: {} })(async (team, { done }) => {
    const input = { text: 'x'.repeat(20_000) };
    const ended = times(12, () => team.run({ input }));
    await team.sleep(1_020_000 - team.now() + 1500);
    expect(done).toHaveLength(3);
    expect(statusesOf(await ended)).toEqual(['succeeded']);
  }, ROOM_FOR_TEN);
});

describe('limits on runs', () => {
  const byCustomer = { key: '{{input.customer}}' };

  test('`runs` holds, the urgent go first, and a cancelled run gives its place up', () =>
    desk({ limits: { runs: 2 } })(async (team, log) => {
      const ids = await times(8, (index) => team.client.submit({ goal: 'Work', id: `r${index}` }));
      await team.sleep(500);
      expect((await team.client.outcome('r7')).reason).toContain('limits.runs');
      await team.client.cancel('r3');
      await team.run({ id: 'urgent', priority: 1 });
      expect(log.done.indexOf('urgent pay')).toBeLessThan(6);

      await Promise.all(ids.map((id) => team.client.follow(id)));
      expect([log.most, log.done.length]).toEqual([2, 16]);
    }));

  test('a busy key keeps its order, and starves no other', () =>
    desk({ limits: { runs: 2, ...byCustomer } })(async (team, { done }) => {
      const busy = [];
      for (const id of ['a1', 'a2', 'a3', 'a4']) {
        busy.push(await team.client.submit({ goal: 'Work', id, input: { customer: 'a' } }));
      }
      await team.run({ id: 'b1', input: { customer: 'b' } });
      expect(done).toHaveLength(4);

      await team.client.follow('a4');
      expect(done.filter((line) => line.startsWith('a'))).toEqual(
        busy.flatMap((id) => [`${id} pay`, `${id} confirm`]),
      );
    }));

  test('the runs of a thread are held to them too', () =>
    desk({ limits: { runs: 1 } })(async (team, log) => {
      const outcomes = await times(4, (index) => team.run({ thread: `t${index % 2}` }));
      expect([statusesOf(outcomes), log.most]).toEqual([['succeeded'], 1]);
    }));

  test('a higher `runs` lets queued runs start, though none ends or comes', () =>
    desk({ limits: { runs: 1 } })(async (team) => {
      await team.run({ input: { isLarge: true } });
      const id = await team.client.submit({ goal: 'Work' });
      await team.sleep(1000);
      await team.supervisor.stop();
      await team.supervisor.start({ changes: { limits: { runs: 2 } } });
      await team.sleep(5000);
      expect((await team.client.outcome(id)).status).toBe('succeeded');
    }));

  test('a rerun is held to them too', () =>
    desk({ limits: { runs: 1 } })(async (team, log) => {
      await team.run({ id: 'first' });
      await team.client.submit({ goal: 'Work', id: 'second' });
      const id = await team.client.rerun('first', { from: ['pay'] });
      expect([(await team.client.follow(id)).status, log.most]).toEqual(['succeeded', 1]);
    }));

  test('a goal that lacks the key is refused', () =>
    desk({ limits: byCustomer })(async (team) => {
      const refusal = await team.run().then(
        ({ reason }) => reason,
        ({ message }) => message,
      );
      expect(refusal).toContain('The goal has no input.customer');
    }));
});

describe('limits on calls', () => {
  test('a tool is called no faster than its rate, by all replicas, and near to it', () => {
    const [calls, clock] = [[], {}];
    const pay = { name: 'pay', run: () => calls.push(clock.now()) };
    const definition = {
      tools: { pay: { limits: { requests: '10/1s' } } },
      roles: { cashier: { tools: [pay] } },
      tasks: [{ id: 'pay', role: 'cashier', tool: 'pay', inputs: {} }],
      budget: { time: '2s' },
    };
    return inVirtualTime(definition, async (team) => {
      clock.now = team.now;
      await times(3, () => team.startWorker('cashier'));
      expect(statusesOf(await times(80, () => team.run()))).toEqual(['succeeded']);
      expect(calls).toHaveLength(80);
      expect(Math.min(...calls.slice(10).map((at, index) => at - calls[index]))).toBeGreaterThan(
        980,
      );
      expect(calls.at(-1) - calls[0]).toBeLessThan(9000);
    });
  });

  test("a spent day's cost makes work wait for the next, with one notice", () => {
    const model = { model: 'scripted', baseUrl: 'http://127.0.0.1:1', maxOutputTokens: 100 };
    const definition = {
      models: {
        default: { ...model, price: { input: 0, output: 10_000 }, limits: { cost: '2/1d' } },
      },
      notify: { urlEnv: 'NO_SUCH_URL' },
      roles: { writer: { prompt: 'Write.' } },
      tasks: [{ id: 'write', role: 'writer' }],
    };
    const usage = { inputTokens: 1, outputTokens: 50 };
    const complete = async () => ({ usage, turn: { model: 'default', text: 'Done.', calls: [] } });
    return inVirtualTime(
      definition,
      async (team) => {
        await team.startWorker('writer', { complete });
        const ids = await times(5, () => team.client.submit({ goal: 'Work' }));
        await team.sleep(10_000);
        const now = await Promise.all(ids.map((id) => team.client.outcome(id)));
        const waiting = now.filter(({ status }) => status === 'waiting');
        expect(waiting.map(({ reason }) => reason)).toEqual(
          Array(2).fill(
            'Task write: Waiting until 1970-01-02T00:00:00Z for the limit of model default: cost 2/1d.',
          ),
        );
        expect(await team.client.bus.notices.end()).toBe(1);

        await team.sleep(60_000);
        expect(statusesOf(await Promise.all(ids.map((id) => team.client.outcome(id))))).toEqual([
          'succeeded',
        ]);
      },
      { startAt: 86_400_000 - 60_000 },
    );
  });
});

describe('beside a large run', () => {
  /** Each task takes 10 ms of one of 8 slots, so 1,000 alone take 1.25 s. */
  function withLargeRun(story) {
    let team;
    const handler = async () => (await team.sleep(10), { output: {} });
    const definition = {
      roles: { clerk: { handler, concurrency: 8 } },
      tasks: [{ id: 'each', role: 'clerk', forEach: '{{input}}' }],
      budget: { assignments: 5000 },
    };
    return inVirtualTime(definition, async (one) => {
      team = one;
      await team.startWorker('clerk');
      const timed = async (size) => {
        const startedAt = team.now();
        const { status } = await team.run({ input: Array.from({ length: size }, (_, n) => n) });
        expect(status).toBe('succeeded');
        return team.now() - startedAt;
      };
      await story(timed, team);
    });
  }

  test('a small goal takes at most five times as long as alone', () =>
    withLargeRun(async (timed, team) => {
      const alone = await timed(3);
      let isOver = false;
      const large = timed(1000).then(() => (isOver = true));
      await team.sleep(300);
      for (let count = 0; count < 5; count++) expect(await timed(3)).toBeLessThan(5 * alone);
      expect(isOver).toBe(false);
      await large;
    }));

  test('small goals that never let up leave it its share', () =>
    withLargeRun(async (timed) => {
      let isOver = false;
      const crowd = times(12, async () => {
        while (!isOver) await timed(3);
      });
      expect(await timed(400)).toBeLessThan(2000);
      isOver = true;
      await crowd;
    }));
});

test('a large run that is alone begins its items in their order', () => {
  const items = Array.from({ length: 40 }, (_, n) => n);
  const begun = [];
  const handler = ({ inputs }) => (begun.push(inputs.item), { output: {} });
  const definition = {
    roles: { clerk: { handler, concurrency: 1 } },
    tasks: [{ id: 'each', role: 'clerk', forEach: '{{input}}', inputs: { item: '{{item}}' } }],
  };
  return inVirtualTime(definition, async (team) => {
    await team.startWorker('clerk');
    expect(await team.run({ input: items })).toMatchObject({ status: 'succeeded' });
    expect(begun).toEqual(items);
  });
});

test('answers that come together read their run once, and not once for each other', () => {
  const sign = { name: 'sign', run: () => 'ok' };
  const handler = async ({ inputs }, { call }) => (await call('sign', inputs), { output: {} });
  const definition = {
    tools: { sign: { approval: true } },
    roles: { clerk: { handler, tools: [sign] } },
    tasks: [{ id: 'each', role: 'clerk', forEach: '{{input}}' }],
  };
  return inVirtualTime(definition, async ({ run, startWorker, client, server, sleep }) => {
    await startWorker('clerk');
    const { runId, questions } = await run({ input: Array.from({ length: 30 }, (_, n) => n) });
    const runs = server.streams.get('reeve_test_runs');
    const next = vi.spyOn(runs, 'next');
    await times(30, (n) => {
      const answer = { questionId: questions[n].id, choice: 'approve', answerId: `a${n}` };
      return client.bus.commands.publish(runId, { type: 'answer', runId, ...answer });
    });
    await sleep(1500);
    expect(next.mock.calls.filter(([, seq]) => seq === 0).length).toBeLessThan(15);
    expect(await client.follow(runId)).toMatchObject({ status: 'succeeded' });
  });
});
