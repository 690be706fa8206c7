import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stageInMemory } from '../support/memory-stage';
import { eventually, NO_BREAKER, ofType, stage, stageFor } from './stage';

describe.concurrent('a write whose receipt is still to come', () => {
  const options = {
    module: `
      async function pay({ order }, { idempotencyKey, signal }) {
        note('paid', { order, idempotencyKey });
        await until('receipts', signal);
        return { paid: order };
      }
      export const tools = [
        { name: 'pay', effect: 'write', run: pay },
        { name: 'payByKey', effect: 'idempotent', run: pay },
      ];`,
    team: { roles: { cashier: { tools: ['pay', 'payByKey'] } } },
  };
  const paying = (order, tool = 'pay') => ({
    tasks: [{ id: 'pay', role: 'cashier', tool, inputs: { order } }],
  });

  describe('Double payment', () => {
    let team;
    afterAll(() => team?.stop());
    beforeAll(async () => {
      team = await stage(options);
      await team.submit('keyed', paying('keyed', 'payByKey'));
      for (const order of ['done', 'retry', 'fail']) await team.submit(order, paying(order));
      await team.untilNoted('paid', {}, 4);
      await team.killAll('cashier');
      team.open('receipts');
      await team.startWorker('cashier');
    });

    async function answerAbout(order, choice, fields?) {
      const waiting = await team.client.follow(order);
      expect(waiting).toMatchObject({ status: 'needs_human', stopReason: 'unknown_outcome' });
      expect(waiting.questions).toMatchObject([
        {
          kind: 'unknown_outcome',
          choices: ['done', 'retry', 'fail'],
          call: { tool: 'pay', args: { order } },
        },
      ]);
      expect(team.noted('paid', { order })).toHaveLength(1);
      return team.answer(waiting.questions[0], choice, fields);
    }

    function expectTwiceUnderOneKey(order) {
      const [first, ...repeats] = team.noted('paid', { order });
      expect(repeats).toMatchObject([{ idempotencyKey: first.idempotencyKey }]);
      const underThatKey = team.noted('paid', { idempotencyKey: first.idempotencyKey });
      expect(underThatKey).toHaveLength(2);
    }

    test('an idempotent tool is retried under the same key, and nobody is asked', async () => {
      const outcome = await team.client.follow('keyed');

      expect(outcome).toMatchObject({ status: 'succeeded', output: { paid: 'keyed' } });
      expectTwiceUnderOneKey('keyed');
      expect(await team.events('keyed', 'question')).toEqual([]);
    });

    test('a write asks unknown_outcome, and "done" stands for its receipt', async () => {
      const outcome = await answerAbout('done', 'done', { value: { paid: 'by the statement' } });

      expect(outcome).toMatchObject({
        status: 'succeeded',
        output: { paid: 'by the statement' },
        tasks: [{ writes: [{ state: 'done' }] }],
      });
      expect(team.noted('paid', { order: 'done' })).toHaveLength(1);
    });

    test('"retry" runs the write once more', async () => {
      const outcome = await answerAbout('retry', 'retry');

      expect(outcome).toMatchObject({ status: 'succeeded', output: { paid: 'retry' } });
      expectTwiceUnderOneKey('retry');
    });

    test('"fail" keeps the doubt in the outcome, and a rerun asks again', async () => {
      const outcome = await answerAbout('fail', 'fail');

      expect(outcome).toMatchObject({
        status: 'failed',
        tasks: [{ state: 'failed', writes: [{ tool: 'pay', state: 'unknown' }] }],
      });
      expect(outcome.tasks[0].errors.join()).toContain('whether it happened is unknown');

      const rerun = await team.client.follow(await team.client.rerun('fail'));
      expect(rerun.questions).toMatchObject([{ kind: 'unknown_outcome' }]);
      expect(team.noted('paid', { order: 'fail' })).toHaveLength(1);
    });
  });

  test('on SIGTERM the write finishes, is not repeated, and counts as no crash', async (context) => {
    const team = await stageFor(context, options);
    const leaving = team.services();
    await team.submit('run', paying('A-1'));
    await team.untilNoted('paid');

    for (const service of leaving) void service.kill('SIGTERM');
    await eventually(() => {
      for (const { output } of leaving) expect(output.stdout).toContain('Draining');
    });
    await team.submit('next', paying('A-2'));
    team.open('receipts');
    for (const { ended } of leaving) expect((await ended).code).toBe(0);
    expect(team.noted('paid')).toHaveLength(1);
    await team.startAll();

    for (const runId of ['run', 'next']) {
      expect(await team.client.follow(runId)).toMatchObject({
        status: 'succeeded',
        tasks: [{ attempts: 1, rejections: [] }],
      });
    }
    expect(team.noted('paid').map(({ order }) => order)).toEqual(['A-1', 'A-2']);
    // A crash is a claim that follows another, with no release between them.
    const journal = await team.journal('cashier', 'run');
    expect(ofType(journal, 'claim')).toHaveLength(ofType(journal, 'release').length + 1);
    expect(journal.slice(0, 3).map(({ type }) => type)).toEqual(['claim', 'intent', 'receipt']);
  });
});

describe.concurrent('Paid on every attempt', () => {
  let team;
  afterAll(() => team?.stop());
  beforeAll(async () => {
    team = await stageInMemory({
      module: `
        import { randomUUID } from 'node:crypto';
        export const tools = [{
          name: 'pay',
          run(args) {
            const payment = randomUUID();
            note('paid', { ...args, payment });
            return { payment };
          },
        }];
        export const handlers = {
          async refund({ goal: order, runId, attempt, handover, inputs: { input } }, { call, signal }) {
            const isFirst = attempt === 1 && runId === handover.firstRunId;
            const { value } = await call('pay', { order, amount: isFirst ? 10 : input.laterAmount });
            if (!isFirst) return { output: value };
            if (input.mishap === 'timed_out') await until('never', signal);
            if (input.mishap === 'refused') return { status: 'refused', errors: ['Not mine.'] };
            return { output: value, confidence: 'low' };
          },
        };`,
      team: {
        roles: {
          clerk: { handler: 'refund', tools: ['pay'], timeout: '4s', fallback: 'deputy' },
          deputy: { handler: 'refund', tools: ['pay'], attempts: 1 },
        },
        breaker: NO_BREAKER,
      },
    });
  });

  async function refund(order, input, role = 'clerk') {
    return team.client.follow(await team.submit(order, { input, tasks: [{ id: 'refund', role }] }));
  }
  const rerun = async (runId, options?) =>
    team.client.follow(await team.client.rerun(runId, options));
  const amountsPaid = (order) => team.noted('paid', { order }).map(({ amount }) => amount);
  const lastPayment = (order) => ({ payment: team.noted('paid', { order }).at(-1).payment });

  function expectQuestionAbout(outcome, order) {
    expect(outcome).toMatchObject({
      status: 'needs_human',
      questions: [{ kind: 'approval', call: { tool: 'pay', args: { order, amount: 12 } } }],
    });
    expect(amountsPaid(order)).toEqual([10]);
    return outcome.questions[0];
  }

  describe.for([
    { mishap: 'timed_out', role: 'clerk' },
    { mishap: 'low_confidence', role: 'clerk' },
    { mishap: 'refused', role: 'deputy' },
  ])('after $mishap, for the $role', ({ mishap, role }) => {
    const secondAttempt = { role, attempts: 2, rejections: [{ code: mishap }] };

    test('the same write returns its receipt, also in a rerun', async () => {
      const order = `same-${mishap}`;
      const outcome = await refund(order, { mishap, laterAmount: 10 });
      const paidOnce = { status: 'succeeded', output: lastPayment(order) };
      expect(outcome).toMatchObject({ ...paidOnce, tasks: [secondAttempt] });

      const again = await rerun(order, { from: 'refund' });
      expect(again).toMatchObject({ ...paidOnce, tasks: [{ attempts: 1 }] });
      expect(amountsPaid(order)).toEqual([10]);
    });

    test('a different write asks first', async () => {
      const order = `other-${mishap}`;
      const question = expectQuestionAbout(await refund(order, { mishap, laterAmount: 12 }), order);

      let outcome = await team.answer(question, 'approve');
      // Only that first attempt reported an output, and it names another payment.
      if (mishap === 'low_confidence') {
        expect(outcome.questions).toMatchObject([{ kind: 'changed_result' }]);
        outcome = await team.answer(outcome.questions[0], 'accept');
      }
      expect(outcome).toMatchObject({ status: 'succeeded', tasks: [secondAttempt] });
      expect(amountsPaid(order)).toEqual([10, 12]);
    });
  });

  test('a rerun of a failed run asks before a different write, and a second rerun knows of both', async () => {
    expect((await refund('twice', { laterAmount: 12 }, 'deputy')).status).toBe('failed');

    const question = expectQuestionAbout(await rerun('twice'), 'twice');
    const first = await team.answer(question, 'approve');
    const second = await rerun('twice', { from: 'refund' });

    expect(second).toMatchObject({
      status: 'succeeded',
      rerunOf: first.runId,
      output: lastPayment('twice'),
      tasks: [{ attempts: 1 }],
    });
    expect(amountsPaid('twice')).toEqual([10, 12]);
  });
});
