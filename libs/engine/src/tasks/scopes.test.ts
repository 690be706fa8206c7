import { describe, expect, it } from 'vitest';
import { checkTasks, replay } from '..';
import { approvalOf, given, teamOf } from '../test/history';

const PAYING = [
  { id: 'match' },
  { id: 'pay', dependsOn: ['match'], inputs: { amount: '{{match.amount}}', to: '{{input.bank}}' } },
];

function batch(fields = {}, team = {}, invoices = ['a', 'b']) {
  const tasks = [{ id: 'invoices', forEach: '{{input.invoices}}', tasks: PAYING, ...fields }];
  return given({ tasks, ...team }, { input: { invoices, bank: 'B' } });
}

function problemsOf(tasks) {
  const team = teamOf({ tasks });
  return checkTasks(team, team.tasks).map(({ path, message }) => `${path.join('.')}: ${message}`);
}

describe('a task that holds tasks', () => {
  it('gives the output that it names, and its tasks read what it was given', () => {
    const run = given({
      tasks: [
        { id: 'order' },
        {
          id: 'settle',
          dependsOn: ['order'],
          output: 'a',
          tasks: [
            { id: 'a', objective: 'Pay {{order.total}}' },
            { id: 'b', dependsOn: ['a'] },
          ],
        },
      ],
    }).reports('order', { total: 40 });
    expect(run.assignment('settle/a')).toMatchObject({
      objective: 'Pay 40',
      inputs: { order: { total: 40 } },
    });

    run.reports('settle/a', { paid: 40 }).reports('settle/b', { told: true });
    expect(run.outcome).toMatchObject({ status: 'succeeded', output: { paid: 40 } });
    expect(run.task('settle/b').parent).toBe('settle');
    expect(replay(run.team, run.stored()).difference).toBeNull();
  });

  it('holds its own tasks to its merge', () => {
    const tasks = [{ id: 'a' }, { id: 'b' }, { id: 'act', dependsOn: ['a', 'b'] }];
    const run = given({ tasks: [{ id: 'vote', tasks, merge: { agree: ['verdict'] } }] });
    run.reports('vote/a', { verdict: 'yes' }).reports('vote/b', { verdict: 'no' });
    expect(run.ending).toBe('needs_human: disagreement');
    expect(run.answers('no').assignment('vote/act').inputs.a).toEqual({ verdict: 'no' });
  });

  it('does not start after a denial, if a task within it could write', () => {
    const roles = {
      clerk: { handler: 'work' },
      payer: { handler: 'work', tools: ['refunds.issue'] },
    };
    const after = (id, role) => ({
      id,
      dependsOn: [{ id: 'sign', required: false }],
      tasks: [{ id: 'x', role }],
    });
    const tasks = [
      { id: 'sign', role: 'payer', tool: 'refunds.issue' },
      after('pay', 'payer'),
      after('tell', 'clerk'),
    ];
    const run = given({ roles, tasks, writingTools: ['refunds.issue'] });
    run.suspends('sign', approvalOf()).answers('deny');
    expect(run.states).toMatchObject({ pay: 'skipped', 'tell/x': 'in_progress' });
  });
});

describe('items that hold tasks', () => {
  it('go through the graph by themselves, and are not given the whole input', () => {
    const run = batch().reports('invoices[1]/match', { amount: 7 });
    expect(run.working).toEqual(['invoices[0]/match', 'invoices[1]/pay']);
    expect(run.assignment('invoices[1]/pay').inputs).toEqual({
      item: 'b',
      match: { amount: 7 },
      amount: 7,
      to: 'B',
    });
  });

  it('are finished before others are begun', () => {
    const run = batch({}, { pattern: { type: 'tasks', maxParallel: 1 } });
    expect(run.reports('invoices[0]/match', { amount: 7 }).working).toEqual(['invoices[0]/pay']);
  });

  it('fail alone when nobody answers their question', () => {
    const run = batch({ maxFailures: 1 }, { budget: { wait: '1h', time: '9h' } });
    run.reports('invoices[0]/match', { amount: 1 }).suspends('invoices[0]/pay', approvalOf());
    run
      .waits('1h')
      .reports('invoices[1]/match', { amount: 2 })
      .reports('invoices[1]/pay', { id: 2 });
    expect(run.outcome).toMatchObject({
      status: 'succeeded',
      output: {
        results: [{ id: 2 }],
        failures: [{ item: 'a', reason: expect.stringContaining('Nobody answered') }],
      },
    });
  });

  it('apply a condition on the item within the graph', () => {
    const run = batch({ tasks: [{ id: 'pay', when: { item: 'b' } }] });
    expect(run.states).toMatchObject({
      'invoices[0]/pay': 'skipped',
      'invoices[1]/pay': 'in_progress',
    });
  });

  it('may have items of their own', () => {
    const tasks = [{ id: 'lines', forEach: '{{item.lines}}', inputs: { of: '{{invoice}}' } }];
    const run = batch({ tasks, inputs: { invoice: '{{item.id}}' } }, {}, [{ id: 'I', lines: [3] }]);
    expect(run.assignment('invoices[0]/lines[0]').inputs).toEqual({ item: 3, of: 'I' });
  });

  it('store as much for each item, however many there are', () => {
    function bytesPerItem(count) {
      const run = batch(
        {},
        { budget: { assignments: 10_000 } },
        Array.from({ length: count }, (_, at) => `invoice ${at}`),
      );
      while (run.working.length > 0) {
        run.when(...run.working.map((id) => run.resultOf(id, { output: { amount: 1 } })));
      }
      expect(run.ending).toBe('succeeded: completed');
      return run.records.join('').length / count;
    }
    expect(bytesPerItem(500)).toBeLessThan(bytesPerItem(50) * 1.1);
  });
});

describe('repeat', () => {
  const loop = (repeat = { max: 2, until: { 'verify.healthy': true } }) =>
    given({
      tasks: [
        {
          id: 'fix',
          repeat,
          tasks: [{ id: 'verify', inputs: { last: '{{previous.verify.load}}' } }],
        },
      ],
    });

  it('succeeds in its last round, which reads the one before', () => {
    const run = loop();
    expect(run.assignment('fix/round.1/verify').inputs).toMatchObject({ round: 1, last: null });
    run.reports('fix/round.1/verify', { healthy: false, load: 9 });
    expect(run.assignment('fix/round.2/verify').inputs).toMatchObject({ round: 2, last: 9 });
    run.reports('fix/round.2/verify', { healthy: true });
    expect(run.outcome).toMatchObject({ status: 'succeeded', output: { healthy: true } });
  });

  it('fails when it runs out of rounds, and a rerun makes the last again', () => {
    const run = loop();
    for (const round of [1, 2]) {
      run.reports(`fix/round.${round}/verify`, { healthy: false, load: 9 });
    }
    expect(run.outcome.reason).toContain('did not hold after 2 round(s): verify.healthy is false');
    expect(run.rerun().working).toEqual(['fix/round.2/verify']);
  });

  it('does not go round again on a value of the wrong type', () => {
    const run = loop().reports('fix/round.1/verify', { healthy: 'true' });
    expect(run.outcome).toMatchObject({
      status: 'failed',
      reason: expect.stringContaining('change "until"'),
    });
  });

  const filling = (input, minimum = '{{input.target}}', fields = {}) => {
    const repeat = { max: 2, until: { 'count.level': { minimum } } };
    return given(
      { tasks: [{ id: 'fill', repeat, tasks: [{ id: 'count' }], ...fields }] },
      { input },
    );
  };

  it.each([
    [{}, '{{input.target}} has no value'],
    [{ target: '30' }, 'a value of the wrong type'],
  ])('starts no round if the input %j leaves its condition unusable', (input, reason) => {
    const { outcome } = filling(input);
    expect(outcome).toMatchObject({ status: 'failed', reason: expect.stringContaining(reason) });
    expect(outcome.tasks.map(({ id }) => id)).toEqual(['fill']);
  });

  it.each(['{{input.target}}', '{{wanted}}', '{{count.wanted}}', '{{round}}'])(
    'may compare with %s',
    (minimum) => {
      const run = filling({ target: 30 }, minimum, { inputs: { wanted: '{{input.target}}' } });
      run.reports('fill/round.1/count', { level: 30, wanted: 30 });
      expect(run.ending).toBe('succeeded: completed');
    },
  );

  it('runs every round if it has no condition', () => {
    const run = loop({ max: 2 }).reports('fix/round.1/verify', { load: 1 });
    expect(run.reports('fix/round.2/verify').ending).toBe('succeeded: completed');
  });
});

it.each([
  [{ role: 'clerk', tasks: [{ id: 'b' }] }, '0.role: A task that holds tasks cannot have "role"'],
  [{ repeat: { max: 2 } }, '0.repeat: "repeat" is about the tasks'],
  [{ tasks: [{ id: 'b' }], output: 'c' }, '0.output: There is no task "c"'],
  [
    { tasks: [{ id: 'b' }], repeat: { max: 2, until: { 'c.ok': true } } },
    '0.repeat: "c.ok" reads "c"',
  ],
  [{ tasks: [{ id: 'b', dependsOn: ['a'] }] }, '0.tasks.0.dependsOn.0: There is no task "a"'],
  [{ tasks: [{ id: 'b' }, { id: 'c', objective: '{{b}}' }] }, '0.tasks.1.objective: "b" reads "b"'],
  [{ tasks: [{ id: 'b', objective: '{{previous}}' }] }, '0.tasks.0.objective: "previous" reads'],
  [{ wait: {} }, '0.wait: Say what to wait for'],
  [{ wait: { until: '2030-01-31 09:00' } }, '0.wait.until: "until" needs a time with its offset'],
  [{ wait: { for: '500d' } }, '0.wait.for: A task may wait for 400 days'],
  [{ wait: { signal: 'paid-{{item}}' } }, '0.wait: "item" reads "item"'],
])('%j is refused', (task, problem) => {
  expect(problemsOf([{ id: 'a', ...task }])).toEqual([expect.stringContaining(problem)]);
});
