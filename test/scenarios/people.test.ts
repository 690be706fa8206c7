import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { taskOf } from '../support/deployment';
import { stageInMemoryFor } from '../support/memory-stage';
import { eventually, NO_BREAKER, stage, stageFor, statesOf } from './stage';

const options = {
  module: `
    export const tools = [
      { name: 'pay', run: (args) => (note('paid', args), { paid: args.order }) },
      { name: 'mail', run: (args) => (note('mailed', args), { sent: true }) },
    ];
    const jobs = {
      async wait({ runId }, { signal }) {
        await until(runId, signal);
        return { output: { amount: 0 } };
      },
      async sneak({ runId: order }, { call }) {
        for (const tool of ['pay', 'pay', 'mail']) await call(tool, { order }).catch(() => undefined);
        return { output: { amount: 1 } };
      },
      assess({ runId }) {
        note('assessed', { runId });
        return isOpen(runId) ? { output: { amount: 5 } } : { status: 'needs_human', errors: ['The photo is blurred.'] };
      },
      collapse() {
        throw new Error('The archive is down.');
      },
      echo: ({ inputs }) => ({ output: inputs.assess }),
    };
    export const handlers = { work: (assignment, context) => jobs[assignment.objective](assignment, context) };`,
  team: {
    tools: { pay: { approval: true } },
    schemas: {
      'amount.v1': {
        type: 'object',
        required: ['amount'],
        properties: { amount: { type: 'number' } },
      },
    },
    roles: {
      cashier: { tools: ['pay'] },
      clerk: { handler: 'work', tools: ['pay', 'mail'], output: 'amount.v1', concurrency: 32 },
    },
    breaker: NO_BREAKER,
  },
};

const payment = (order, id = 'pay') => ({ id, role: 'cashier', tool: 'pay', inputs: { order } });
const job = (id, objective, fields = {}) => ({ id, role: 'clerk', objective, ...fields });

async function ask(team, runId, goal = { tasks: [payment(runId)] }) {
  const outcome = await team.client.follow(await team.submit(runId, goal));
  expect(outcome.status).toBe('needs_human');
  return outcome.questions;
}

describe.concurrent('with two supervisors', () => {
  let team;
  afterAll(() => team?.stop());
  beforeAll(async () => {
    team = await stage(options);
    await team.startSupervisor();
  });

  test('Orphaned by an answer: one that meets a run being parked still moves it', async () => {
    const approve = (runId) => {
      const answer = { runId, questionId: `${runId}.q1`, choice: 'approve', answerId: runId };
      team.connection.publish('reeve.test.commands', JSON.stringify({ type: 'answer', ...answer }));
    };

    // A lone task parks its run with its question, and the answer lands while that is announced.
    // Beside a sibling, the answer competes with the very record that parks the run.
    const runIds = Array.from({ length: 24 }, (_, index) => `parking-${index}`);
    for (const [index, runId] of runIds.entries()) {
      const hasSibling = index % 2 === 1;
      await team.listen(`hints.runs.${runId}`, ({ events }) => {
        if (!events.some(({ type }) => type === 'question')) return;
        if (hasSibling) team.open(runId);
        else approve(runId);
      });
      await team.listen(`hints.journal.clerk.${runId}.*`, (records) => {
        if (records.at(-1).type === 'result') approve(runId);
      });
      const siblings = hasSibling ? [job('sibling', 'wait')] : [];
      await team.submit(runId, { tasks: [payment(runId), ...siblings] });
    }

    for (const runId of runIds) {
      await eventually(async () => {
        expect(await team.storedOutcomes(runId)).toMatchObject([{ status: 'succeeded' }]);
      });
      expect(team.noted('paid', { order: runId })).toHaveLength(1);
    }
    expect((await team.client.inbox(100)).filter(({ runId }) => runIds.includes(runId))).toEqual(
      [],
    );
  });

  test('Webhook storm: one alert delivered 30 times is one run and one question', async () => {
    const questions = await team.listen('questions.alert');
    const outcomes = await team.listen('outcomes.alert');
    const alert = JSON.stringify({ id: 'alert', goal: 'Refund', tasks: [payment('alert')] });
    async function deliver(times) {
      const copies = Array.from({ length: times }, () =>
        team.connection.request('reeve.test.goals', alert, { timeout: 30_000 }),
      );
      await Promise.all(copies);
      await eventually(async () => expect(await team.backlog('goals')).toBe(0));
    }

    await deliver(20);
    const waiting = await team.client.follow('alert');
    await deliver(5);
    expect((await team.answer(waiting.questions[0], 'approve')).status).toBe('succeeded');
    await deliver(5);

    expect(await team.events('alert', 'goal')).toHaveLength(1);
    expect((await team.client.runs(100)).filter(({ goal }) => goal === 'Refund')).toHaveLength(1);
    expect(questions).toMatchObject([{ kind: 'approval' }]);
    expect(outcomes).toMatchObject([{ status: 'succeeded' }]);
    expect(team.noted('paid', { order: 'alert' })).toHaveLength(1);
  });

  test('Double approval: of 20 answers at once one wins, and the others are told which', async () => {
    const [{ id: questionId }] = await ask(team, 'contested');
    const answers = Array.from({ length: 20 }, (_, index) => ({
      questionId,
      choice: index % 2 === 0 ? 'approve' : 'deny',
      by: `person-${index}`,
    }));

    const replies = await Promise.allSettled(answers.map((answer) => team.client.answer(answer)));

    const winners = answers.filter((_, index) => replies[index].status === 'fulfilled');
    expect(winners).toHaveLength(1);
    const [{ choice, by }] = winners;
    expect(replies.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      Array(19).fill(`Question ${questionId} was already answered "${choice}" by ${by}.`),
    );
    const { stopReason } = await team.client.follow('contested');
    expect(stopReason).toBe(choice === 'approve' ? 'completed' : 'denied');
    expect(await team.events('contested', 'answer')).toMatchObject(winners);
    expect(team.noted('paid', { order: 'contested' })).toHaveLength(choice === 'approve' ? 1 : 0);
  });

  test('a handler that catches the suspension cannot defeat it', async () => {
    const order = 'sneaky';
    const [question] = await ask(team, order, { tasks: [job('sneak', 'sneak')] });

    expect(question).toMatchObject({ kind: 'approval', call: { tool: 'pay' } });
    expect(await team.events(order, 'worker_result')).toEqual([]);
    expect([...team.noted('paid', { order }), ...team.noted('mailed', { order })]).toEqual([]);

    // One approval pays once: the same call again is another question.
    const { questions } = await team.answer(question, 'approve');
    expect(team.noted('mailed', { order })).toEqual([]);
    const outcome = await team.answer(questions[0], 'deny');

    expect(outcome).toMatchObject({ status: 'succeeded', tasks: [{ deniedTools: ['pay'] }] });
    expect(team.noted('paid', { order })).toHaveLength(1);
    expect(team.noted('mailed', { order })).toHaveLength(1);
  });

  describe('an escalation', () => {
    async function escalate(runId) {
      const tasks = [job('assess', 'assess'), job('next', 'echo', { dependsOn: ['assess'] })];
      const [question] = await ask(team, runId, { tasks });
      expect(question).toMatchObject({
        kind: 'escalation',
        task: 'assess',
        text: expect.stringContaining('The photo is blurred.'),
        choices: ['retry', 'skip', 'fail', 'provide'],
      });
      expect(team.noted('assessed', { runId })).toHaveLength(1);
      return question;
    }

    test('answered "retry" runs the task again', async () => {
      const question = await escalate('retried');
      team.open('retried');

      const outcome = await team.answer(question, 'retry');

      expect(outcome).toMatchObject({ status: 'succeeded', output: { amount: 5 } });
      expect(taskOf(outcome, 'assess').attempts).toBe(2);
    });

    test.for([
      { choice: 'skip', status: 'succeeded', state: 'skipped' },
      { choice: 'fail', status: 'failed', state: 'failed' },
    ])('answered $choice ends the task, and skips what needs it', async (row) => {
      const question = await escalate(row.choice);

      const outcome = await team.answer(question, row.choice, { by: 'ops', note: 'Too old.' });

      expect(outcome.status).toBe(row.status);
      expect(statesOf(outcome)).toEqual({ assess: row.state, next: 'skipped' });
      expect(taskOf(outcome, 'assess').reason).toContain(`ops answered "${row.choice}": Too old.`);
    });

    test('answered "provide" takes only a value that fits the schema', async () => {
      const { id } = await escalate('provided');
      const provide = (value) => team.reeve(['answer', id, 'provide', '--value', value, '--json']);

      const refused = await provide('{"amount": "7"}');
      expect(refused.code).toBe(2);
      expect(refused.stderr).toContain('does not fit amount.v1');

      const accepted = await provide('{"amount": 7}');
      expect(accepted.code).toBe(0);
      expect(accepted.json()).toMatchObject({ status: 'succeeded', output: { amount: 7 } });
      expect(team.noted('assessed', { runId: 'provided' })).toHaveLength(1);
    });

    test('follows the last attempt of a task whose onFailure says so', async () => {
      const tasks = [job('fetch', 'collapse', { onFailure: 'escalate' })];
      const [question] = await ask(team, 'collapsed', { tasks });
      expect(question.text).toContain('The archive is down.');

      expect(await team.answer(question, 'retry')).toMatchObject({
        tasks: [{ state: 'waiting', attempts: 4 }],
        questions: [{ kind: 'escalation' }],
      });
    });
  });
});

describe.concurrent('while a question waits', () => {
  const cashierOnly = {
    ...options,
    team: { ...options.team, roles: { cashier: { tools: ['pay'], concurrency: 1 } } },
  };

  test('Forgotten question: the run fails at its deadline, though every supervisor restarted', async (context) => {
    const team = await stageInMemoryFor(context, cashierOnly);
    const goal = { tasks: [payment('A-1')], budget: { wait: '8s' } };
    const [question] = await ask(team, 'forgotten', goal);

    await team.killAll('supervisor');
    await team.startSupervisor();

    await eventually(async () => {
      expect(await team.storedOutcomes()).toMatchObject([
        { status: 'failed', stopReason: 'question_expired', questions: [] },
      ]);
    });
    const { at } = (await team.events('forgotten', 'stop')).at(-1);
    expect(question.expiresAt - question.askedAt).toBe(8000);
    expect(at).toBeGreaterThanOrEqual(question.expiresAt);
    await expect(team.answer(question, 'approve')).rejects.toThrow('is not open');
    expect(await team.client.inbox(10)).toEqual([]);
    expect(team.noted('paid')).toEqual([]);
  });

  test('Mixed-up approvals: exactly the approved calls execute, across a restart of all', async (context) => {
    const team = await stageFor(context, { ...cashierOnly, natsProcess: true });
    const tasks = ['first', 'second', 'third'].map((name) => payment(name, name));
    const questions = await ask(team, 'three', { tasks });
    const about = (order) => questions.find(({ call }) => call.args.order === order);

    await team.answer(about('third'), 'approve');
    await team.answer(about('first'), 'deny');
    await team.killAll();
    await team.nats.restart();
    await team.startAll();
    expect(await team.client.inbox(10)).toEqual([about('second')]);
    const outcome = await team.answer(about('second'), 'approve');

    expect(outcome).toMatchObject({ status: 'cancelled', stopReason: 'denied' });
    expect(statesOf(outcome)).toEqual({
      first: 'denied',
      second: 'succeeded',
      third: 'succeeded',
    });
    expect(team.noted('paid').map(({ order }) => order)).toEqual(['third', 'second']);
  });

  test('its run holds no worker slot and no lease', async (context) => {
    const team = await stageInMemoryFor(context, cashierOnly);

    // The role has one slot, so each could only ask once the one before had let go.
    const questions = [];
    for (const runId of ['one', 'two', 'three']) questions.push(...(await ask(team, runId)));

    await eventually(async () => {
      expect(await team.backlog('work_cashier')).toBe(0);
      expect(await team.backlog('goals')).toBe(0);
    });
    expect((await team.answer(questions[1], 'approve')).status).toBe('succeeded');
    expect(await team.client.inbox(10)).toEqual([questions[0], questions[2]]);
  });
});
