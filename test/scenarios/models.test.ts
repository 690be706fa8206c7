import { describe, expect, test } from 'vitest';
import { taskOf } from '../support/deployment';
import { stageInMemoryFor } from '../support/memory-stage';
import { calling, failing, hanging, reporting, saying, startModel, toolCall } from 'reeve/testing';
import { eventually, NO_BREAKER, ofType, stageFor, statesOf } from './stage';

const PAGES = 30;
const PAGE_BYTES = 5000;

const module = `
export const tools = [
  { name: 'look', effect: 'read', run: (args) => (note('looked', args), args) },
  { name: 'page', effect: 'read', run: ({ number }) => String(number).padEnd(${PAGE_BYTES}, '.') },
  { name: 'pay', run: (args) => (note('paid', args), args) },
  { name: 'erase', run: () => note('erased') },
];
`;

const job = (id, fields = {}) => ({ id, role: 'clerk', objective: `<${id}>`, ...fields });
const jobs = (count, prefix = 'task') =>
  Array.from({ length: count }, (_, index) => job(`${prefix}${index}`));
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const taskIn = ({ brief }) => /<(\w+)>/.exec(brief)[1];

async function modelFor({ onTestFinished }, script?) {
  const model = await startModel(script);
  onTestFinished(model.stop);
  return model;
}

/** A team of one role. `settings` are those of its model, and `backup` is that model's fallback. */
function teamFor(context, model, { settings, backup, role, on = stageInMemoryFor, ...team } = {}) {
  const at = ({ url }) => ({ model: 'scripted', baseUrl: url });
  return on(context, {
    module,
    team: {
      models: {
        default: { ...at(model), fallback: backup && 'backup', ...settings },
        backup: backup && at(backup),
      },
      roles: {
        clerk: { prompt: 'Do as asked.', tools: ['look', 'page', 'pay'], mustCite: [], ...role },
      },
      breaker: NO_BREAKER,
      ...team,
    },
  });
}

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

async function breakerOf(team) {
  const breakers = await team.client.breakers();
  return breakers.find(({ kind, name }) => kind === 'model' && name === 'default');
}

describe.concurrent('budgets', () => {
  const price = { input: 100, output: 400 };

  test.for([
    ['tokens', 30_000, ({ input, output }) => input + output],
    ['cost', 5, ({ input, output }) => (input * price.input + output * price.output) / 1e6],
  ])(
    'Runaway cost: a budget of %s is reserved before each call, and partial results are kept',
    async ([unit, limit, measure], context) => {
      const restarted = gate();
      const bills = [];
      // It writes all that it may, and but for one task, nothing that passes the gate.
      const model = await modelFor(context, async (request) => {
        const { body, turn } = request;
        const bill = { input: Math.ceil(JSON.stringify(body).length / 4), output: body.max_tokens };
        bills.push(bill);
        const usage = { prompt_tokens: bill.input, completion_tokens: bill.output };
        if (taskIn(request) === 'quick') return { ...saying('Done.'), usage };
        if (turn === 0) return { ...calling(toolCall('look')), usage };
        await restarted.opened;
        return { ...reporting('Done.', ['receipt:invented']), usage };
      });
      const team = await teamFor(context, model, {
        settings: { price, maxOutputTokens: 500 },
        role: { attempts: 100 },
        budget: { [unit]: limit },
      });

      await team.submit('spree', { tasks: [job('quick'), ...jobs(4)] });
      await eventually(async () => {
        expect(statesOf(await team.client.outcome('spree')).quick).toBe('succeeded');
        expect(model.requests.filter(({ turn }) => turn === 1)).toHaveLength(4);
      });
      // Four calls are under way, and the journals already hold their price.
      for (const number of [2, 3, 4, 5]) {
        expect((await team.journal('clerk', 'spree', number)).at(-1)).toMatchObject({
          type: 'model_call',
          reserved: { outputTokens: 500, cost: expect.any(Number) },
        });
      }
      await team.killAll('supervisor');
      restarted.open();
      await team.startSupervisor();
      const outcome = await team.client.follow('spree');

      const billed = {
        input: sum(bills.map(({ input }) => input)),
        output: sum(bills.map(({ output }) => output)),
      };
      expect(outcome).toMatchObject({
        status: 'failed',
        stopReason: 'budget',
        reason: expect.stringContaining(`budget.${unit}`),
        usage: { inputTokens: billed.input, outputTokens: billed.output },
      });
      expect(outcome.usage.cost).toBeCloseTo(
        (billed.input * price.input + billed.output * price.output) / 1e6,
      );
      expect(measure(billed)).toBeLessThanOrEqual(limit);
      expect(measure(billed)).toBeGreaterThan(limit * 0.9);
      expect(taskOf(outcome, 'quick')).toMatchObject({
        state: 'succeeded',
        output: { text: 'Done.' },
      });
      expect(taskOf(outcome, 'task0').rejections[0].code).toBe('unknown_evidence');
    },
  );
});

describe.concurrent('the breaker of a model', () => {
  test('Retry storm: one breaker opens for two replicas, one probe follows, and no attempt is lost', async (context) => {
    const [crowded, recovered] = [gate(), gate()];
    const arrivals = [];
    const model = await modelFor(context, async () => {
      if (arrivals.push(Date.now()) > 20) return recovered.opened.then(() => saying('Done.'));
      await crowded.opened;
      return failing(429, 'Too many requests', { headers: { 'retry-after': '2' } });
    });
    const team = await teamFor(context, model, { role: { concurrency: 10, attempts: 1 } });
    await team.startWorker('clerk');

    // Each replica has ten slots, so twenty requests at once take both.
    await team.submit('storm', { tasks: jobs(20) });
    await eventually(() => expect(arrivals).toHaveLength(20));
    const refusedAt = Date.now();
    crowded.open();

    // Every task but the probe comes back after the pause, and is turned away again.
    await eventually(async () => {
      const waits = await team.events('storm', 'worker_suspended');
      const again = waits.filter(({ dispatch }) => dispatch > 1).map(({ taskId }) => taskId);
      expect(new Set(again).size).toBeGreaterThanOrEqual(19);
      expect(arrivals.length).toBeGreaterThan(20);
    });
    expect(arrivals).toHaveLength(21);
    expect(arrivals[20] - refusedAt).toBeGreaterThanOrEqual(2000);
    expect(await breakerOf(team)).toMatchObject({ state: 'half_open', failures: 1 });
    recovered.open();

    const outcome = await team.client.follow('storm');
    expect(outcome.tasks).toMatchObject(Array(20).fill({ state: 'succeeded', attempts: 1 }));
    expect(arrivals).toHaveLength(40);
    expect(await breakerOf(team)).toMatchObject({ state: 'closed', failures: 0 });
  });

  test('Retry storm: what waiting cannot cure fails at once', async (context) => {
    const model = await modelFor(context);
    const team = await teamFor(context, model, { breaker: { failures: 1 } });
    const headers = { 'retry-after': '600' };

    for (const refusal of [
      failing(429, 'You exceeded your current quota', { headers, code: 'insufficient_quota' }),
      failing(429, 'Request too large for this model: limit 6000, requested 9000', { headers }),
      failing(401, 'Incorrect API key provided'),
      failing(404, 'The model does not exist'),
      failing(400, 'The context is too long', { code: 'context_length_exceeded' }),
    ]) {
      model.script = () => refusal;
      const reason = expect.stringContaining(refusal.body.error.message);
      expect(await team.run({ tasks: jobs(1) })).toMatchObject({
        status: 'failed',
        tasks: [{ attempts: 1, reason }],
      });
    }

    expect(model.requests).toHaveLength(5);
    expect(await breakerOf(team)).toMatchObject({ state: 'closed', failures: 0 });
  });

  test('Model outage: the fallback takes over while the breaker is open, on every replica', async (context) => {
    const model = await modelFor(context, () => failing(503, 'Overloaded'));
    const backup = await modelFor(context, () => saying('From the backup.'));
    const team = await teamFor(context, model, {
      on: stageFor,
      backup,
      breaker: { failures: 2, cooldown: '1h' },
    });
    const served = { attempts: 1, output: { text: 'From the backup.' } };

    expect((await team.run({ tasks: jobs(1) })).tasks).toMatchObject([served]);
    await team.killAll('clerk');
    await team.startWorker('clerk');
    expect((await team.run({ tasks: jobs(3) })).tasks).toMatchObject([served, served, served]);

    expect(model.requests).toHaveLength(2);
    expect((await team.reeve(['breakers', '--json'])).json()).toMatchObject([
      { kind: 'role', name: 'clerk', state: 'closed' },
      { kind: 'role', name: 'coordinator', state: 'closed' },
      { name: 'backup', state: 'closed' },
      { name: 'default', state: 'open', lastFailure: expect.stringContaining('Overloaded') },
    ]);
  });

  test('Model outage: a server that never answers gives way to the fallback', async (context) => {
    const model = await modelFor(context, hanging);
    const backup = await modelFor(context, () => saying('From the backup.'));
    const team = await teamFor(context, model, { backup, settings: { timeout: '200ms' } });

    const { tasks } = await team.run({ tasks: jobs(1) });
    expect(tasks).toMatchObject([{ attempts: 1, output: { text: 'From the backup.' } }]);
  });

  test('Model outage: a probe that is cancelled makes way for the next', async (context) => {
    const model = await modelFor(context, () => failing(503, 'Overloaded'));
    const breaker = { failures: 1, cooldown: '200ms' };
    const team = await teamFor(context, model, { breaker, role: { timeout: '1h' } });
    model.script = () => (model.requests.length === 1 ? failing(503, 'Overloaded') : hanging());
    await team.submit('probe', { tasks: jobs(1) });
    await eventually(() => expect(model.requests).toHaveLength(2));

    model.script = () => saying('Back again.');
    await team.client.cancel('probe');
    expect((await team.run({ tasks: jobs(1) })).answer).toBe('Back again.');
  });

  test('Model outage: after the cooldown a probe decides, and the model gets its work back', async (context) => {
    const model = await modelFor(context, () => failing(503, 'Overloaded'));
    const backup = await modelFor(context, () => saying('From the backup.'));
    const team = await teamFor(context, model, {
      backup,
      breaker: { failures: 2, cooldown: '500ms' },
    });
    const answer = async () => (await team.run({ tasks: jobs(1) })).output.text;
    const untilHalfOpen = () =>
      eventually(async () => expect((await breakerOf(team)).state).toBe('half_open'));

    expect(await answer()).toBe('From the backup.');
    await untilHalfOpen();
    expect(await answer()).toBe('From the backup.');
    expect(model.requests).toHaveLength(3);

    model.script = () => saying('Back again.');
    await untilHalfOpen();
    expect(await answer()).toBe('Back again.');
    expect(await breakerOf(team)).toMatchObject({ state: 'closed' });
  });
});

describe.concurrent('the history of an attempt', () => {
  test('Corrupt history: allowed, denied and broken calls each get exactly one reply', async (context) => {
    const calls = [
      toolCall('look', { at: 'A' }),
      toolCall('erase'),
      toolCall('pay', '{"amount": 4'),
      toolCall('pay', { amount: 40 }),
    ];
    const model = await modelFor(context, ({ turn }) =>
      turn === 0 ? calling(...calls) : saying('Done.'),
    );
    const team = await teamFor(context, model);

    const outcome = await team.run({ tasks: jobs(1), input: { owed: 40 } });

    expect(outcome.tasks).toMatchObject([
      { state: 'succeeded', attempts: 1, deniedTools: ['erase'] },
    ]);
    const { body, replies } = model.requests[1];
    const [, , turn, ...rest] = body.messages;
    const ids = calls.map(({ id }) => id);
    expect(turn.tool_calls.map(({ id }) => id)).toEqual(ids);
    expect(rest.map((message) => message.tool_call_id)).toEqual(ids);
    expect(replies).toEqual([
      { ref: expect.any(String), value: { at: 'A' } },
      { error: expect.stringContaining('not granted') },
      { error: expect.stringContaining('not JSON') },
      { ref: expect.any(String), value: { amount: 40 } },
    ]);
    // Servers that parse the history would refuse the broken arguments.
    expect(turn.tool_calls[2].function.arguments).toBe('{}');
    expect(team.notes().map(({ what }) => what)).toEqual(['looked', 'paid']);
  });

  test('Approval drifts: the stored call executes, and other arguments need a new approval', async (context) => {
    // It never names the same amount twice.
    const model = await modelFor(context, ({ turn }) =>
      turn < 2
        ? calling(toolCall('pay', { amount: 100 * model.requests.length }))
        : saying('Done.'),
    );
    const tools = { pay: { approval: true, free: ['amount'] } };
    const team = await teamFor(context, model, { tools });

    const [first] = (await team.run({ tasks: jobs(1) })).questions;
    expect(first).toMatchObject({ kind: 'approval', call: { tool: 'pay', args: { amount: 100 } } });
    await team.killAll('clerk');
    await team.startWorker('clerk');

    const [second] = (await team.answer(first, 'approve')).questions;
    expect(second).toMatchObject({ kind: 'approval', call: { args: { amount: 200 } } });
    expect(team.noted('paid')).toMatchObject([{ amount: 100 }]);

    expect(await team.answer(second, 'deny')).toMatchObject({ status: 'succeeded' });
    expect(team.noted('paid')).toMatchObject([{ amount: 100 }]);
    expect(model.requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
  });

  test('Quadratic history: stored bytes grow with the new data only', async (context) => {
    const model = await modelFor(context, (request) => {
      const { turn, refs } = request;
      const pages = taskIn(request) === 'long' ? PAGES : 1;
      return turn < pages
        ? calling(toolCall('page', { number: turn }))
        : reporting('Read.', [refs[0]]);
    });
    const team = await teamFor(context, model, {
      on: stageFor,
      role: { maxTurns: PAGES + 1, timeout: '80s' },
    });
    const manager = await team.connection.jetstreamManager();
    async function storedBytes() {
      const streams = await manager.streams.list().next();
      return sum(streams.map(({ state }) => state.bytes));
    }
    async function bytesAddedBy(id) {
      const before = await storedBytes();
      const outcome = await team.run({ tasks: [job(id)], input: 'context '.repeat(12_500) });
      expect(outcome.status).toBe('succeeded');
      await eventually(async () => expect(await team.backlog('work_clerk')).toBe(0));
      await eventually(async () => expect(await team.backlog('goals')).toBe(0));
      return (await storedBytes()) - before;
    }

    const short = await bytesAddedBy('short');
    const long = await bytesAddedBy('long');

    const last = model.requests.at(-1);
    expect(last.replies).toHaveLength(PAGES);
    expect(last.brief.length).toBeGreaterThan(100_000);
    // Storing each request would take 5 MB, and a second copy of each page twice the pages.
    expect(long - short).toBeGreaterThan((PAGES - 1) * PAGE_BYTES);
    expect(long - short).toBeLessThan((PAGES - 1) * PAGE_BYTES * 1.7);
  });

  test('Killed worker: the redelivered assignment resumes without paying again for model turns', async (context) => {
    const turns = [calling(toolCall('look')), calling(toolCall('pay')), saying('Done.')];
    const model = await modelFor(context, ({ turn }) =>
      model.requests.length === 3 ? hanging() : turns[turn],
    );
    const team = await teamFor(context, model);
    await team.submit('resumed', { tasks: jobs(1) });
    await eventually(() => expect(model.requests).toHaveLength(3));

    await team.killAll('clerk');
    await team.startWorker('clerk');
    const outcome = await team.client.follow('resumed');

    expect(outcome.tasks).toMatchObject([{ state: 'succeeded', attempts: 1 }]);
    expect(model.requests.map(({ turn }) => turn)).toEqual([0, 1, 2, 2]);
    expect(model.requests[3].body).toEqual(model.requests[2].body);
    expect(team.notes().map(({ what }) => what)).toEqual(['looked', 'paid']);
    // The provider may have charged for the call that it never answered.
    const { reserved } = ofType(await team.journal('clerk', 'resumed'), 'model_call')[2];
    expect(outcome.usage).toMatchObject({
      inputTokens: 3 * 100 + reserved.inputTokens,
      outputTokens: 3 * 20 + reserved.outputTokens,
    });
  });
});
