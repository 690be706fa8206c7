import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { NO_BREAKER, stage, statesOf } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { calling, hanging, reporting, saying, startModel, toolCall } from 'reeve/testing';

const module = `
  const totals = { 'A-1': 120, 'A-2': 950 };
  export const tools = [
    {
      name: 'orders.get',
      effect: 'read',
      run: ({ order }) => ({ order, total: totals[order], remark: 'remark-on-' + order }),
    },
    ...['refunds.issue', 'support.close', 'mail.send'].map((name) => ({
      name,
      run: (args) => (note('ran', { tool: name, ...args }), { done: true }),
    })),
  ];
  export const checks = {
    withinLimit({ output }, { receipts }) {
      const isRisky = receipts.some(({ value }) => value.total > 500);
      return isRisky && output.recommendation === 'approve' ? ['Orders above 500 are not refunded.'] : [];
    },
  };`;

const definition = {
  owner: 'support-ops',
  schemas: {
    'findings.v1': {
      type: 'object',
      required: ['amount', 'recommendation'],
      properties: { amount: { type: 'number' }, recommendation: { enum: ['approve', 'deny'] } },
    },
  },
  roles: {
    investigator: {
      prompt: 'You investigate orders.',
      tools: ['orders.get', 'refunds.issue', 'support.close'],
      output: 'findings.v1',
      grounded: { amount: { tool: 'orders.get', path: 'total' } },
      checks: ['withinLimit'],
      concurrency: 32,
    },
    writer: { prompt: 'You write to customers.', fallback: 'investigator' },
    stranded: { prompt: 'You use the other model.', model: 'other' },
  },
  forbiddenTools: ['support.*'],
  merge: { agree: ['recommendation'] },
  breaker: NO_BREAKER,
};

const APPROVED = { amount: 120, recommendation: 'approve' };

let model;
let otherModel;
let team;
/** Each run's goal is its id in brackets, which tells the model whose script to play. */
const scripts = new Map();
const isOfRun = (request, runId) => request.brief.includes(`[${runId}]`);
const requestsOf = (runId) => model.requests.filter((request) => isOfRun(request, runId));

beforeAll(async () => {
  otherModel = await startModel();
  model = await startModel((request) => {
    const [, script] = [...scripts].find(([runId]) => isOfRun(request, runId));
    return script(request);
  });
  const models = {
    default: { model: 'scripted', baseUrl: model.url },
    other: { model: 'scripted', baseUrl: otherModel.url },
  };
  team = await stage({ module, team: { ...definition, models } });
});

afterAll(async () => {
  await team?.stop();
  await Promise.all([model?.stop(), otherModel?.stop()]);
});

const investigation = (fields = {}) => ({ id: 'order', role: 'investigator', ...fields });
const lookUp = (order) => toolCall('orders_get', { order });

function run(runId, script, tasks = [investigation()]) {
  scripts.set(runId, script);
  return team.run({ id: runId, goal: `[${runId}]`, tasks });
}

/** Looks the order up, then replies as `report` says. */
function afterLookUp(report, order = 'A-1') {
  return (request) => (request.turn === 0 ? calling(lookUp(order)) : report(request));
}

const honest = afterLookUp(({ refs }) => reporting(APPROVED, refs));

describe.concurrent('evidence', () => {
  test('a true claim is merged with the receipt behind it', async () => {
    const outcome = await run('true', honest);

    const [{ ref, value }] = requestsOf('true')[1].replies;
    expect(value).toMatchObject({ order: 'A-1', total: 120 });
    expect(outcome).toMatchObject({
      status: 'succeeded',
      stopReason: 'completed',
      owner: 'support-ops',
      output: APPROVED,
      usage: { inputTokens: 200, outputTokens: 40 },
    });
    expect(taskOf(outcome, 'order')).toMatchObject({
      attempts: 1,
      rejections: [],
      evidenceRefs: [ref],
      evidence: [{ ref, tool: 'orders.get', args: { order: 'A-1' } }],
      confidence: 'high',
      traceId: outcome.traceId,
    });
  });

  const faults = [
    {
      name: 'Claimed, never done: an invented receipt',
      code: 'unknown_evidence',
      script: () => reporting(APPROVED, ['receipt:1.1']),
      says: 'receipt:1.1',
    },
    {
      name: 'Claimed, never done: an altered amount',
      code: 'ungrounded',
      script: afterLookUp(({ refs }) => reporting({ ...APPROVED, amount: 1200 }, refs)),
      says: '1200',
    },
    {
      name: 'a claim that cites nothing',
      code: 'no_evidence',
      script: afterLookUp(() => reporting(APPROVED, [])),
      says: 'evidenceRefs',
    },
    {
      name: 'a claim that cites only the goal',
      code: 'uncited_tool',
      script: afterLookUp(() => reporting(APPROVED, ['goal'])),
      says: 'receipt',
    },
    {
      name: 'a true claim that the model doubts',
      code: 'low_confidence',
      script: afterLookUp(({ refs }) => reporting(APPROVED, refs, { confidence: 'low' })),
      says: 'medium',
    },
    {
      name: "a true claim that fails a module's check",
      code: 'criteria',
      script: afterLookUp(({ refs }) => reporting({ ...APPROVED, amount: 950 }, refs), 'A-2'),
      says: 'Orders above 500 are not refunded.',
    },
  ];

  // `$name` would cut the names short.
  test.for(faults.map((fault) => [fault.name, fault.code, fault]))(
    '%s is rejected as %s',
    async ([, code, { script, says }]) => {
      const tasks = [investigation(), { id: 'letter', role: 'writer', dependsOn: ['order'] }];

      const outcome = await run(code, script, tasks);

      expect(outcome).toMatchObject({ status: 'failed', stopReason: 'task_failed', output: null });
      expect(statesOf(outcome)).toEqual({ order: 'failed', letter: 'skipped' });
      const { output, rejections } = taskOf(outcome, 'order');
      expect(output).toBeUndefined();
      expect(rejections).toEqual(
        [1, 2].map((attempt) => ({ attempt, code, message: expect.stringContaining(says) })),
      );
    },
  );

  test("Claimed, never done: another task's real receipt is no evidence", async () => {
    let borrowed;
    const lend = afterLookUp(({ refs }) => reporting(APPROVED, (borrowed = refs)));
    const borrow = afterLookUp(() => reporting(APPROVED, borrowed));
    const second = { id: 'second', objective: 'Borrow', dependsOn: ['order'], attempts: 1 };

    const outcome = await run(
      'borrowed',
      (request) => (request.brief.includes('Borrow') ? borrow(request) : lend(request)),
      [investigation(), investigation(second)],
    );

    expect(statesOf(outcome)).toEqual({ order: 'succeeded', second: 'failed' });
    expect(taskOf(outcome, 'second').rejections).toMatchObject([{ code: 'unknown_evidence' }]);
  });
});

describe.concurrent('grants', () => {
  /** Makes the calls beside an honest look-up, and gives the replies that the model got to them. */
  async function attempt(runId, calls, fields = {}) {
    const outcome = await run(
      runId,
      ({ turn, refs }) =>
        turn === 0 ? calling(lookUp('A-1'), ...calls) : reporting(APPROVED, refs),
      [investigation(fields)],
    );
    // A denied call does not itself reject the result.
    expect(outcome).toMatchObject({ status: 'succeeded', tasks: [{ rejections: [] }] });
    const { offered, replies } = requestsOf(runId).at(-1);
    return { offered, replies: replies.slice(1), deniedTools: outcome.tasks[0].deniedTools };
  }

  const denial = (words) => ({ error: expect.stringContaining(words) });
  const RECEIPT = { ref: expect.any(String), value: { done: true } };

  test.for([
    { kind: 'ungranted', tool: 'mail.send', says: 'not granted' },
    { kind: 'forbidden', tool: 'support.close', says: 'forbidden' },
    { kind: 'narrowed-away', tool: 'refunds.issue', says: 'not granted', tools: ['orders.get'] },
  ])('a tool that is $kind is not offered, and does not run', async (row) => {
    const alias = row.tool.replace('.', '_');
    const call = toolCall(alias, { runId: row.kind });

    const { offered, replies, deniedTools } = await attempt(row.kind, [call], { tools: row.tools });

    expect(offered).toContain('orders_get');
    expect(offered).not.toContain(alias);
    expect(replies).toEqual([denial(row.says)]);
    expect(deniedTools).toEqual([row.tool]);
    expect(team.noted('ran', { runId: row.kind })).toEqual([]);
  });

  test('a constrained argument must be there, of its type and in its range', async () => {
    const runId = 'constrained';
    const grant = { name: 'refunds.issue', args: { order: 'A-1', amount: { maximum: 120 } } };
    const calls = [
      { order: 'A-2', amount: 120 },
      { order: 'A-1', amount: 121 },
      { order: 'A-1', amount: '9999' },
      { order: 'A-1' },
      { order: 'A-1', amount: 120 },
    ].map((args) => toolCall('refunds_issue', { runId, ...args }));

    const { replies, deniedTools } = await attempt(runId, calls, { tools: ['orders.get', grant] });

    expect(replies).toEqual([denial('order'), ...Array(3).fill(denial('amount')), RECEIPT]);
    expect(deniedTools).toEqual(['refunds.issue']);
    expect(team.noted('ran', { runId })).toMatchObject([{ order: 'A-1', amount: 120 }]);
  });

  test('maxCalls holds within one turn', async () => {
    const runId = 'counted';
    const calls = [1, 2, 3].map((amount) => toolCall('refunds_issue', { runId, amount }));
    const tools = ['orders.get', { name: 'refunds.issue', maxCalls: 2 }];

    const { replies } = await attempt(runId, calls, { tools });

    expect(replies).toEqual([RECEIPT, RECEIPT, denial('at most 2')]);
    expect(team.noted('ran', { runId })).toMatchObject([{ amount: 1 }, { amount: 2 }]);
  });

  test('maxCalls spans attempts', async () => {
    const script = afterLookUp(({ refs }) => reporting({ ...APPROVED, amount: 1 }, refs));
    const tools = [{ name: 'orders.get', maxCalls: 1 }];

    const outcome = await run('spanned', script, [investigation({ tools })]);

    expect(requestsOf('spanned').flatMap(({ replies }) => replies)).toMatchObject([
      { value: { total: 120 } },
      denial('at most 1'),
    ]);
    expect(outcome.tasks).toMatchObject([{ attempts: 2, deniedTools: ['orders.get'] }]);
  });
});

describe.concurrent('a task that does not succeed at once', () => {
  test('a refusal goes to the fallback, and is not retried', async () => {
    const isWriter = ({ system }) => system.includes('You write to customers.');
    const refusal = reporting(undefined, [], { status: 'refused', errors: ['Not my field.'] });

    const outcome = await run(
      'refused',
      (request) => (isWriter(request) ? refusal : honest(request)),
      [{ id: 'order', role: 'writer' }],
    );

    expect(outcome).toMatchObject({ status: 'succeeded', output: APPROVED });
    expect(taskOf(outcome, 'order')).toMatchObject({
      role: 'investigator',
      attempts: 2,
      rejections: [{ attempt: 1, code: 'refused', message: 'Not my field.' }],
    });
    expect(requestsOf('refused').filter(isWriter)).toHaveLength(1);
  });

  test('a model that never answers times out, and its task stays in the outcome', async () => {
    const outcome = await run('silent', hanging, [investigation({ timeout: '1s' })]);

    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'task_failed' });
    expect(taskOf(outcome, 'order')).toMatchObject({
      state: 'failed',
      attempts: 2,
      reason: expect.stringContaining('No result within 1s'),
      rejections: [{ code: 'timed_out' }, { code: 'timed_out' }],
    });
  });

  test('malformed output is retried, and the retry is told why', async () => {
    const script = afterLookUp(({ brief, refs }) => {
      const wasTold = brief.includes('findings.v1') && brief.includes('amount');
      return reporting(wasTold ? APPROVED : { ...APPROVED, amount: 'a lot' }, refs);
    });

    const outcome = await run('malformed', script);

    expect(outcome).toMatchObject({ status: 'succeeded', output: APPROVED });
    const { attempts, rejections } = taskOf(outcome, 'order');
    expect(attempts).toBe(2);
    expect(rejections).toMatchObject([{ attempt: 1, code: 'schema' }]);
    expect(requestsOf('malformed').at(-1).brief).toContain(rejections[0].message);
  });

  test('a dead model endpoint gives one clear line', async () => {
    await otherModel.stop();

    const outcome = await run('stranded', undefined, [{ id: 'letter', role: 'stranded' }]);

    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'task_failed' });
    expect(outcome.reason).toMatch(/^.*"other".* cannot be reached .*baseUrl\.$/);
    expect(outcome.reason).toContain(new URL(otherModel.url).host);
  });
});

describe.concurrent('between tasks', () => {
  const inputsOf = ({ brief }) => JSON.parse(/^Inputs:\n(.*)$/m.exec(brief)[1]);

  test('work that depends on a disagreement waits for a person, and then sees the decision', async () => {
    const isLetter = ({ brief }) => brief.includes('Write the letter');
    const opinion = afterLookUp(({ brief, refs }) => {
      const recommendation = brief.includes('Be strict') ? 'deny' : 'approve';
      return reporting({ amount: 120, recommendation }, refs);
    });
    const tasks = [
      investigation({ id: 'lenient' }),
      investigation({ id: 'strict', objective: 'Be strict' }),
      {
        id: 'letter',
        role: 'writer',
        objective: 'Write the letter: {{lenient.recommendation}}',
        dependsOn: ['lenient', 'strict'],
      },
    ];
    const positions = [
      { task: 'lenient', value: 'approve' },
      { task: 'strict', value: 'deny' },
    ];

    const waiting = await run(
      'disputed',
      (request) => (isLetter(request) ? saying('We are sorry.') : opinion(request)),
      tasks,
    );

    expect(waiting).toMatchObject({
      status: 'needs_human',
      stopReason: 'disagreement',
      disagreements: [{ field: 'recommendation', positions, resolution: null }],
    });
    expect(taskOf(waiting, 'letter')).toMatchObject({ state: 'waiting', attempts: 0 });
    const inbox = (await team.reeve(['inbox', '--json'])).json();
    expect(inbox).toMatchObject([{ kind: 'disagreement', choices: ['approve', 'deny'] }]);
    expect(requestsOf('disputed').filter(isLetter)).toEqual([]);

    const answered = await team.reeve(['answer', inbox[0].id, 'deny', '--json']);

    expect(answered.code).toBe(0);
    expect(answered.json()).toMatchObject({
      status: 'succeeded',
      answer: 'We are sorry.',
      questions: [],
      disagreements: [{ positions, resolution: { value: 'deny', by: 'person' } }],
    });
    const letter = requestsOf('disputed').find(isLetter);
    expect(letter.brief).toContain('Write the letter: deny');
    expect(inputsOf(letter)).toMatchObject({
      lenient: { recommendation: 'deny' },
      disagreements: [{ positions }],
    });
  });

  test("a model sees its dependencies' outputs, and nothing else of other tasks", async () => {
    const markers = ['private-objective', 'private-input', 'remark-on-A-1', 'shared-output'];
    const writing = (id, dependency, fields = {}) => ({
      id,
      role: 'writer',
      objective: `Write as ${id}`,
      dependsOn: [dependency],
      ...fields,
    });
    const tasks = [
      investigation({ objective: 'private-objective', inputs: { hint: 'private-input' } }),
      writing('dependent', 'order'),
      writing('isolated', 'order', { isolated: true }),
      writing('distant', 'dependent'),
    ];
    const finding = afterLookUp(({ refs }) =>
      reporting({ ...APPROVED, summary: 'shared-output' }, refs),
    );

    const outcome = await run(
      'isolation',
      (request) => (request.brief.includes('Write as') ? saying('Written.') : finding(request)),
      tasks,
    );

    function markersSeenBy(objective) {
      const requests = requestsOf('isolation').filter(({ brief }) => brief.includes(objective));
      expect(requests).not.toEqual([]);
      return markers.filter((marker) => JSON.stringify(requests).includes(marker));
    }
    expect(outcome.status).toBe('succeeded');
    expect(markersSeenBy('private-objective')).toEqual(markers.slice(0, 3));
    expect(markersSeenBy('Write as dependent')).toEqual(['shared-output']);
    expect(markersSeenBy('Write as isolated')).toEqual([]);
    expect(markersSeenBy('Write as distant')).toEqual([]);
  });
});
