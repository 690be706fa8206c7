import { describe, expect, it } from 'vitest';
import { given, TRACE } from '../test/history';

const input = { orderId: 'A-1', lines: [{ sku: 'lamp' }], secret: 'hidden', note: null };
const roles = {
  clerk: { handler: 'work', tools: ['orders.*', 'refunds.issue'] },
  cashier: { tools: ['refunds.issue'] },
};

/** A run in which `pay` depends on `order`, which has reported, and not on `other`. */
function paying(fields, { order = { amount: 80 }, goal = {}, team = {} } = {}) {
  const tasks = [{ id: 'other' }, { id: 'order' }, { id: 'pay', dependsOn: ['order'], ...fields }];
  return given({ roles, tasks, ...team }, { input, ...goal })
    .reports('other', 'not for pay')
    .reports('order', order);
}

describe('a template', () => {
  it.each([
    ['{{order.amount}}', 80],
    ['{{ order }}', { amount: 80 }],
    ['{{input.lines}}', [{ sku: 'lamp' }]],
    ['{{input.note}}', null],
    ['{{input.lines[0].sku}}', 'lamp'],
    ['{{goal}}', 'Settle the claim'],
    ['{{order.amount}} for {{input.orderId}}', '80 for A-1'],
    ['See {{order}}', 'See {"amount":80}'],
    ['\\{{order.amount}}', '{{order.amount}}'],
    [{ deep: ['{{order.amount}}', true] }, { deep: [80, true] }],
  ])('%j gives %j', (value, expanded) => {
    expect(paying({ inputs: { value } }).assignment('pay').inputs.value).toEqual(expanded);
  });

  it('is text when it comes in a goal, a result or an item', () => {
    const bait = '{{input.secret}}';
    const run = paying(
      {
        forEach: '{{order.notes}}',
        objective: '{{goal}} {{item}}',
        inputs: { notes: '{{order.notes}}' },
      },
      { order: { notes: [bait] }, goal: { goal: bait } },
    );
    const assignment = run.assignment('pay[0]');
    expect(assignment.objective).toBe(`${bait} ${bait}`);
    expect(assignment.inputs).toEqual({ item: bait, notes: [bait] });
  });

  it('is text in a goal that stands in for the objective', () => {
    const run = paying({}, { goal: { goal: 'Say {{input.secret}}' } });
    expect(run.assignment('pay').objective).toBe('Say {{input.secret}}');
  });

  it.each([
    { objective: 'Pay {{order.total}}' },
    { inputs: { amount: '{{order.total}}' } },
    { forEach: '{{order.total}}' },
    { acceptanceCriteria: ['It names {{order.total}}.'] },
    { tools: [{ name: 'refunds.issue', args: { amount: '{{order.total}}' } }] },
  ])('without a value fails the task before any attempt: %j', (fields) => {
    const run = paying(fields);
    expect(run.ending).toBe('failed: task_failed');
    expect(run.task('pay')).toMatchObject({
      attempts: 0,
      reason: expect.stringContaining('{{order.total}} has no value'),
    });
  });

  it('that makes more text than can be stored fails the task', () => {
    const goal = { input: 'x'.repeat(100_000) };
    const run = paying({ objective: '{{input}}'.repeat(6000) }, { goal });
    expect(run.task('pay').reason).toContain('above the limit of 32 MiB');
  });

  it('reads only data, and no property that every object has', () => {
    expect(paying({ objective: '{{order.constructor}}' }).states.pay).toBe('failed');
  });
});

describe('what a worker sees', () => {
  const declared = { amount: '{{order.amount}}' };
  const withOrder = ['goal', 'task:order'];

  it.each([
    ['a plain task', {}, { input, order: { amount: 80 } }, withOrder],
    ['declared inputs', { inputs: { order: 1, x: 2 } }, { input, order: 1, x: 2 }, withOrder],
    ['an isolated task', { isolated: true, inputs: declared }, { amount: 80 }, withOrder],
    ['an isolated task that declares nothing', { isolated: true }, {}, ['goal']],
    ['a tool task', { tool: 'refunds.issue', inputs: declared }, { amount: 80 }, withOrder],
    ['an item', { forEach: ['A'], inputs: declared }, { item: 'A', amount: 80 }, withOrder],
    ['an item that declares nothing', { forEach: ['A'] }, { item: 'A' }, ['goal']],
  ])('for %s', (_, fields, inputs, refs) => {
    const run = paying(fields);
    const assignment = run.assignment(run.working[0]);
    expect(assignment.inputs).toEqual(inputs);
    expect(assignment.scopedContextRefs).toEqual(refs);
    expect(JSON.stringify(assignment)).not.toContain('not for pay');
  });

  it('includes its run, its trace, its constraints and what is expected of it', () => {
    const team = {
      schemas: { 'payment.v1': { type: 'object', required: ['paid'] } },
      roles: {
        ...roles,
        payer: { handler: 'pay', output: 'payment.v1', acceptanceCriteria: ['Be exact.'] },
      },
    };
    const run = paying(
      { role: 'payer', acceptanceCriteria: ['Name {{input.orderId}}.'] },
      { team, goal: { constraints: ['Euros only.'] } },
    );
    expect(run.assignment('pay')).toMatchObject({
      runId: 'run1',
      taskId: 'pay',
      attempt: 1,
      teamVersion: 'v1',
      parentTraceId: TRACE.traceId,
      workerRole: 'payer',
      constraints: ['Euros only.'],
      timeoutMs: 60_000,
      expectedOutput: { schema: 'payment.v1', requiredFields: ['paid'] },
      acceptanceCriteria: ['Be exact.', 'Name A-1.'],
    });
  });
});

describe('the tools of an assignment', () => {
  it.each([
    ["are its role's", {}, {}, ['orders.get', 'orders.list', 'refunds.issue']],
    ['may be narrowed', { tools: ['orders.get'] }, {}, ['orders.get']],
    ['may be none', { tools: [] }, {}, []],
    ['are never widened', { tools: ['orders.get', 'policy.*'] }, {}, ['orders.get']],
    ['are the one of a tool task', { tool: 'refunds.issue' }, {}, ['refunds.issue']],
    ['lack what the task forbids', { forbiddenTools: ['orders.*'] }, {}, ['refunds.issue']],
    ['lack what the team forbids', { tools: ['refunds.issue'] }, { forbiddenTools: ['ref*'] }, []],
  ])('%s', (_, fields, team, allowed) => {
    expect(paying(fields, { team }).assignment('pay').allowedTools).toEqual(allowed);
  });
});
