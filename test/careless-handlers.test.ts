// A handler's slips must not end in a run that succeeds without its work.
import { inspect } from 'node:util';
import { Declined } from '@reeve/contracts';
import { describe, expect, test } from 'vitest';
import { inMemory } from './support/in-memory';
import { inVirtualTime } from './support/virtual-team';

async function desk(context, handler) {
  const paid = [];
  const pay = ({ amount }) => {
    if (amount < 0) throw new Declined('No funds.');
    return paid.push(amount);
  };
  const tools = [
    { name: 'get', effect: 'read', run: () => new Promise((end) => setTimeout(end, 5)) },
    { name: 'pay', run: pay },
    { name: 'rate', effect: 'read', run: () => ({ amount: NaN }) },
    { name: 'book', run: () => ({ amount: NaN }) },
  ];
  const team = await inMemory(context, {
    tools: { pay: { approval: { amount: { exclusiveMinimum: 200 } } } },
    roles: { clerk: { handler, tools, attempts: 1 } },
    tasks: [{ id: 'work', role: 'clerk' }],
  });
  return { ...team, paid };
}

const forgetting =
  (amount) =>
  (_, { call }) => {
    void call('pay', { amount });
    return { output: 'Paid' };
  };

describe.concurrent('a call that is not awaited', () => {
  test('is made once it is approved', async (context) => {
    const team = await desk(context, forgetting(640));
    expect(await team.answer(await team.run(), 'approve')).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toEqual([640]);
  });

  test.for([
    ['its value', ({ call }) => `for ${call('get').value}`],
    ['its ref', ({ call }) => `for ${call('get').ref}`],
    ['its JSON', ({ call }) => JSON.stringify(call('get'))],
    ['its fields', ({ step }) => ({ ...step('id', () => ({ id: 7 })) })],
    ['one of its fields', ({ step }) => `for ${step('id', () => ({ id: 7 })).id}`],
    ['its text', ({ step }) => `for ${step('id', () => 7)}`],
  ])('stops the write that would hold %s', async ([, memoOf], context) => {
    const team = await desk(context, async (_, given) => ({
      output: await given.call('pay', { amount: 5, memo: memoOf(given) }),
    }));
    expect((await team.run()).reason).toContain('too early. Put "await" before it.');
    expect(team.paid).toEqual([]);
  });

  test.for([
    ['too early', async (call) => call('pay', { amount: call('get').value })],
    ['No amount', async (call) => (await call('get'), Promise.reject(new Error('No amount')))],
  ])('fails the attempt if code that waits for it fails: %s', async ([words, pay], context) => {
    const team = await desk(context, (_, { call }) => (void pay(call), { output: 'Paid' }));
    expect(await team.run()).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining(words),
    });
  });

  test('may be probed and printed, as libraries do', async (context) => {
    const team = await desk(context, async (_, { call, step }) => {
      const total = step('total', () => ({ amount: 5 }));
      total.cancel?.();
      inspect(total);
      return { output: await call('pay', await total) };
    });
    expect([(await team.run()).status, team.paid]).toEqual(['succeeded', [5]]);
  });

  test('is refused and logged if it comes after the attempt', async (context) => {
    let payLater;
    const team = await desk(context, (_, { call }) => {
      payLater = () => call('pay', { amount: 5 });
      return { output: 'Paid' };
    });
    const { runId } = await team.run();
    await expect(payLater()).rejects.toThrow('The attempt is over');
    expect(team.paid).toEqual([]);
    expect(team.workerErrors()).toMatchObject([
      { runId, tool: 'pay', msg: expect.stringContaining('A write was not made') },
    ]);
  });

  test('is followed to the write that it leads to', async (context) => {
    const team = await desk(context, (_, { call }) => {
      for (const amount of [1, 2]) void call('get').then(() => call('pay', { amount }));
      return { output: 'Paid' };
    });
    expect(await team.run()).toMatchObject({ status: 'succeeded' });
    expect(team.paid.sort()).toEqual([1, 2]);
  });

  test.for([
    ['after', forgetting(-1)],
    [
      'before',
      async (_, { call }) => {
        void call('pay', { amount: -1 });
        await call('get');
        return { output: 'Paid' };
      },
    ],
  ])('fails the attempt if it fails %s the reply', async ([, handler], context) => {
    const { reason } = await (await desk(context, handler)).run();
    expect(reason).toMatch(/did not wait for its call of pay.*"await".*No funds/);
  });

  test('may fail if the handler has caught the error of one beside it', async (context) => {
    const team = await desk(context, async (_, { call }) => {
      const both = [call('forbidden'), call('pay', { amount: -1 })];
      return { output: await Promise.all(both).catch(() => 'Not paid') };
    });
    expect(await team.run()).toMatchObject({ status: 'succeeded', output: 'Not paid' });
  });

  test('is not made for a handler that gives up', async (context) => {
    const team = await desk(context, (_, { call }) => {
      void call('get')
        .then(() => call('pay', { amount: 1 }))
        .catch(() => undefined);
      return { status: 'refused', errors: ['No.'] };
    });
    expect(await team.run()).toMatchObject({ status: 'failed' });
    expect(team.paid).toEqual([]);
  });
});

describe('a read that is still open at the reply', () => {
  const ignore = () => undefined;
  const PAID = { output: 'Paid' };

  /** `get` takes `ms`, and fails if that is odd. */
  async function played(handle) {
    const paid = [];
    let sleep;
    const get = async ({ ms }) => {
      await sleep(ms);
      if (ms % 2 === 1) throw new Error('The shop is down.');
    };
    const tools = [
      { name: 'get', effect: 'read', run: get },
      { name: 'pay', run: () => paid.push(1) },
    ];
    const handler = async (_, { call, step }) => (await handle({ call, step, sleep }), PAID);
    const definition = {
      roles: { clerk: { handler, tools, attempts: 1, timeout: '1m' } },
      tasks: [{ id: 'work', role: 'clerk' }],
    };
    const story = async (team) => {
      ({ sleep } = team);
      await team.startWorker('clerk');
      return team.run();
    };
    const { status, reason } = await inVirtualTime(definition, story, { usesTasks: true });
    return { status, reason, paid: paid.length };
  }

  const chained = (call, ms) => call('get', { ms }).then(() => call('pay'));
  const awaiting = async (call, ms) => (await call('get', { ms }), await call('pay'));

  test.for([
    ['a slow read', ({ call }) => void chained(call, 20_000)],
    ['a slow read, with a catch', ({ call }) => void chained(call, 20_000).catch(ignore)],
    ['a step', ({ call, step, sleep }) => void step('id', () => sleep(50)).then(() => call('pay'))],
  ])('leads to the write after %s', async ([, handle]) => {
    expect(await played(handle)).toMatchObject({ status: 'succeeded', paid: 1 });
  });

  test.for([
    ['fails in a chain', ({ call }) => void chained(call, 1)],
    ['fails into a catch', ({ call }) => void chained(call, 1).catch(ignore).finally(ignore)],
    ['fails in an async function', ({ call }) => void awaiting(call, 1)],
    ['fails before the reply', ({ call, sleep }) => (void awaiting(call, 1), sleep(500))],
    ['is slow in an async function', ({ call }) => void awaiting(call, 20_000)],
    [
      'is slow, and its error is passed over',
      ({ call }) =>
        void (async () => {
          await call('get', { ms: 20_000 }).catch(ignore);
          await call('pay').catch(ignore);
        })(),
    ],
  ])('fails the attempt if it %s', async ([, handle]) => {
    const reason = expect.stringMatching(/did not wait for its call of/);
    expect(await played(handle)).toEqual({ status: 'failed', reason, paid: 0 });
  });

  test.for([101, 600_000])('may lose a race, and take %i ms', async (ms) => {
    const outcome = await played(async ({ call, sleep }) => {
      const wrapped = async () => (await call('get', { ms, twin: 1 })).value;
      const mapped = call('get', { ms, twin: 2 }).then(({ value }) => value);
      await Promise.race([call('get', { ms }), wrapped(), mapped, sleep(10)]);
      await call('pay');
    });
    expect(outcome).toMatchObject({ status: 'succeeded', paid: 1 });
  });

  test('may fail some time before the handler catches that', async () => {
    const outcome = await played(async ({ call, sleep }) => {
      const early = awaiting(call, 1);
      await sleep(500);
      await early.catch(ignore);
    });
    expect(outcome).toMatchObject({ status: 'succeeded' });
  });
});

describe.concurrent('a value that JSON would lose', () => {
  test.for([
    ['a promise', Promise.resolve(1)],
    ['a Map', new Map([[1, 2]])],
    ['a Set', new Set([1])],
    ['NaN', NaN],
    ['-Infinity', -Infinity],
    ['an invalid Date', new Date('soon')],
  ])('is refused in a reply: %s', async ([what, total], context) => {
    const { reason } = await (await desk(context, () => ({ output: [{ total }] }))).run();
    expect(reason).toContain(`because of ${what} at "output.0.total".`);
  });

  test.for([
    ['The arguments of pay', ({ call }) => call('pay', { amount: NaN })],
    ['Step "sum"', ({ step }) => step('sum', () => ({ amount: NaN }))],
    ['The result of rate', ({ call }) => call('rate')],
  ])('is refused in: %s', async ([what, use], context) => {
    const team = await desk(context, async (_, given) => ({ output: await use(given) }));
    expect((await team.run()).reason).toContain(
      `${what} cannot be stored, because of NaN at "amount"`,
    );
    expect(team.paid).toEqual([]);
  });

  test('leaves the write that gave it done', async (context) => {
    const team = await desk(context, async (_, { call }) => ({
      output: (await call('book')).value,
    }));
    expect((await team.run()).tasks[0]).toMatchObject({
      output: { valueNotStored: expect.stringContaining('NaN') },
      writes: [{ state: 'done' }],
    });
  });
});

test.concurrent(
  'a question says how its call differs from one that was approved in vain',
  async (context) => {
    let memo = 0;
    const team = await desk(context, async (_, { call }) => {
      await call('pay', { amount: 300 });
      return { output: (await call('pay', { amount: 640, memo: ++memo })).value };
    });
    const second = await team.answer(await team.run(), 'approve');
    expect(second.reason).not.toContain('differs');
    expect((await team.answer(second, 'approve')).reason).toMatch(/differs in "memo".*step/);
    expect(team.paid).toEqual([300]);
  },
);
