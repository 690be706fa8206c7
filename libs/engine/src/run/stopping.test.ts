import { describe, expect, it } from 'vitest';
import { refusalOfCancel, refusalOfGoal } from '..';
import { approvalOf, given, tokens, writeOf } from '../test/history';
import { led } from '../test/led-history';

const tasks = [{ id: 'order' }, { id: 'pay' }, { id: 'mail', dependsOn: ['order'] }];

describe('cancelling a run', () => {
  it('voids its questions and starts nothing, and ends once the workers have let go', () => {
    const run = given({ tasks }).suspends('pay', approvalOf()).cancels();
    expect(run.outcome).toMatchObject({ status: 'running', questions: [] });

    run.reports('order', 'too late');
    expect(run.ending).toBe('cancelled: cancelled');
    expect(run.states).toEqual({ order: 'cancelled', pay: 'cancelled', mail: 'cancelled' });
    expect(run.records.join()).not.toContain('too late');
  });

  it('keeps what a withdrawn attempt spent and wrote', () => {
    const run = given({ tasks: [{ id: 'pay' }] }).cancels();
    run.fails('pay', 'Sealed.', { account: { ...tokens(70), writes: [writeOf('unknown')] } });
    expect(run.outcome.usage.inputTokens).toBe(70);
    expect(run.task('pay')).toMatchObject({
      writes: [{ tool: 'refunds.issue', state: 'unknown' }],
      errors: [expect.stringContaining('whether it happened is unknown')],
    });
  });

  it('ends at once a run that waits for a person', () => {
    const run = given({ tasks: [{ id: 'pay' }] }).suspends('pay', approvalOf());
    expect(run.cancels().ending).toBe('cancelled: cancelled');
  });
});

describe('cancelling a task', () => {
  it('skips what requires it, and lets the rest finish', () => {
    const run = given({ tasks }).cancels('order').reports('order').reports('pay');
    expect(run.states).toEqual({ order: 'cancelled', pay: 'succeeded', mail: 'skipped' });
    expect(run.ending).toBe('cancelled: task_cancelled');
  });

  it('does not hide the failure of another', () => {
    const run = given({ tasks }).cancels('mail').reports('order').fails('pay').fails('pay');
    expect(run.ending).toBe('failed: task_failed');
  });

  it("takes a forEach's items with it", () => {
    const run = given({
      pattern: { type: 'tasks', maxParallel: 1 },
      tasks: [{ id: 'pay', forEach: [1, 2] }],
    });
    run.cancels('pay').reports('pay[0]');
    expect(run.states).toEqual({ pay: 'cancelled', 'pay[0]': 'cancelled', 'pay[1]': 'cancelled' });
  });

  it('voids the question about a disagreement once no task waits for it', () => {
    const dependsOn = ['a', 'b'];
    const run = given({
      merge: { agree: ['verdict'] },
      tasks: [{ id: 'a' }, { id: 'b' }, { id: 'pay', dependsOn }, { id: 'mail', dependsOn }],
    });
    run.reports('a', { verdict: 'yes' }).reports('b', { verdict: 'no' });
    expect(run.cancels('pay').outcome.questions).toHaveLength(1);
    expect(run.cancels('mail').outcome).toMatchObject({ status: 'cancelled', questions: [] });
  });

  it.each([
    ['mial', 'Did you mean "mail"?', 'invalid'],
    ['order', 'already ended: succeeded', 'conflict'],
    ['pay', 'already stopping', 'conflict'],
  ])('is refused for %s: %s', (taskId, words, kind) => {
    const run = given({ tasks }).reports('order').cancels('pay');
    expect(refusalOfCancel(run.run, taskId)).toEqual({
      kind,
      message: expect.stringContaining(words),
    });
    expect(run.tell({ type: 'cancel', taskId })).toEqual([]);
  });

  it('comes too late for a run that has ended, whichever task it names', () => {
    const { run } = given({ tasks: [{ id: 'order' }] }).reports('order');
    expect(refusalOfCancel(run, 'absent').kind).toBe('conflict');
  });
});

describe('a goal that cancels some of its tasks', () => {
  const brought = [
    { id: 'order', role: 'finder' },
    { id: 'pay', role: 'payer', dependsOn: ['order'] },
    { id: 'mail', role: 'payer', dependsOn: ['pay'] },
  ];

  it('runs the others, and leaves those for a rerun', () => {
    const run = led({}, { tasks: brought, cancelled: ['pay'] });
    expect(run.states).toEqual({ order: 'in_progress', pay: 'cancelled', mail: 'skipped' });
    expect(run.reports('order').ending).toBe('cancelled: task_cancelled');
    expect(run.rerun().working).toEqual(['pay']);
  });

  it('leaves them out of a rework too', () => {
    const run = led(
      { pattern: { type: 'tasks', review: 'critic' } },
      { tasks: [brought[0], { ...brought[1], onFailure: 'continue' }], cancelled: ['pay'] },
    );
    const review = { approved: false, findings: [{ task: 'order', problem: 'It is wrong.' }] };
    run.says('order', 'A-1').reports('@review.1', review).says('order', 'B-2');
    expect([run.working, run.states.pay]).toEqual([['@review.2'], 'cancelled']);
  });

  it('ends at once if that leaves none', () => {
    const run = led({}, { tasks: brought, cancelled: ['order', 'pay', 'mail', 'pay'] });
    expect([run.ending, run.assigned]).toEqual(['cancelled: task_cancelled', []]);
  });

  it("cannot cancel the team's own", () => {
    const { team } = given({ tasks });
    expect(refusalOfGoal(team, { goal: 'Pay', cancelled: ['order'] })).toContain('that it brings');
  });
});
