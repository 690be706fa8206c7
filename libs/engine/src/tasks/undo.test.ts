import { describe, expect, it } from 'vitest';
import { refusalOfCancel, replay } from '..';
import { approvalOf, given } from '../test/history';

const TEAM = {
  roles: { clerk: { handler: 'work', tools: ['pay'], attempts: 1 } },
  toolNames: ['pay', 'reverse'],
  writingTools: ['pay', 'reverse'],
  tools: {
    pay: {
      undo: { tool: 'reverse', inputs: { payment: '{{value.id}}', amount: '{{args.amount}}' } },
    },
  },
};
const CHAIN = [{ id: 'a' }, { id: 'b', dependsOn: ['a'] }, { id: 'book', dependsOn: ['b'] }];

function paid(id, state = 'done', tool = 'pay') {
  const value = state === 'done' ? { id } : undefined;
  return {
    account: { writes: [{ key: `key-${id}`, tool, args: { amount: 5 }, tries: 1, state, value }] },
  };
}

const chain = (team = {}, goal = {}) =>
  given({ ...TEAM, tasks: CHAIN, ...team }, goal)
    .reports('a', {}, paid('A'))
    .reports('b', {}, paid('B'));
const one = () => given({ ...TEAM, tasks: [{ id: 'a' }] });
const statesOf = (run, id) => run.task(id).writes.map(({ state }) => state);

describe('a run that does not succeed', () => {
  it('undoes its writes one by one, the latest first, and then ends', () => {
    const run = chain().fails('book');
    expect(run.working).toEqual(['b/@undo.1']);
    expect(run.assignment('b/@undo.1')).toMatchObject({
      tool: 'reverse',
      allowedTools: ['reverse'],
      inputs: { payment: 'B', amount: 5 },
    });

    run.reports('b/@undo.1').reports('a/@undo.1');
    expect(run.ending).toBe('failed: task_failed');
    expect([...statesOf(run, 'a'), ...statesOf(run, 'b')]).toEqual(['undone', 'undone']);
    expect(replay(run.team, run.stored()).difference).toBeNull();
  });

  it('undoes a write that is reported after the cancel, and cannot be cancelled meanwhile', () => {
    const run = chain().cancels().reports('book', {}, paid('C'));
    expect(run.working).toEqual(['book/@undo.1']);
    expect(refusalOfCancel(run.run).message).toContain('once its writes are undone');
    run.reports('book/@undo.1').reports('b/@undo.1').reports('a/@undo.1');
    expect(run.ending).toBe('cancelled: cancelled');
  });

  it('undoes with its budgets spent', () => {
    const run = chain({ budget: { assignments: 2, time: '1m' } }).waits('1h');
    expect(run.reports('b/@undo.1').reports('a/@undo.1').ending).toBe('failed: budget');
  });

  it('undoes nothing in a dry run', () => {
    expect(chain({}, { dryRun: true }).fails('book').ending).toBe('failed: task_failed');
  });

  it('asks whether a write of unknown outcome took effect, before it undoes it', () => {
    const run = one().fails('a', 'Lost.', paid('A', 'unknown'));
    expect(run.ending).toBe('needs_human: unknown_outcome');
    expect(
      run.answers('done', { value: { id: 'found' } }).assignment('a/@undo.1').inputs.payment,
    ).toBe('found');
  });

  it('takes the word of a person that such a write never happened', () => {
    const run = one().fails('a', 'Lost.', paid('A', 'unknown')).answers('skip');
    expect(run.outcome).toMatchObject({ status: 'failed', warnings: [] });
    expect(statesOf(run, 'a')).toEqual(['declined']);
  });

  it('ends in the end if no worker takes the undo', () => {
    const run = one().fails('a', 'Broke.', paid('A')).waits('7d').fails('a/@undo.1');
    expect(run.outcome).toMatchObject({ status: 'failed', warnings: [{ code: 'not_undone' }] });
  });
});

describe('an undo that fails', () => {
  const failing = (fields) =>
    one().fails('a', 'Broke.', paid('A')).fails('a/@undo.1', 'Bank down.', fields);

  it.each([
    ['retry', 'undone', []],
    ['done', 'undone', []],
    ['skip', 'done', [{ task: 'a', code: 'not_undone' }]],
  ])('asks a person, who answers %s', (choice, state, warnings) => {
    const run = failing();
    expect(run.outcome.questions).toMatchObject([
      { kind: 'escalation', text: expect.stringContaining('Bank down.') },
    ]);
    run.answers(choice);
    if (choice === 'retry') run.reports('a/@undo.1');
    expect(run.outcome).toMatchObject({ status: 'failed', warnings });
    expect(statesOf(run, 'a')).toEqual([state]);
  });

  it('leaves the write in doubt if it may have happened', () => {
    expect(statesOf(failing(paid('R', 'unknown', 'reverse')).waits('7d'), 'a')).toEqual([
      'unknown',
    ]);
  });

  it('asks too if the value lacks what it reads', () => {
    const run = one().fails('a', 'Broke.', paid(undefined));
    const [{ text, choices }] = run.outcome.questions;
    expect(text).toContain('the undo reads {{value.id}}, which that write lacks');
    expect(choices).toEqual(['done', 'skip']);
  });

  it('may wait for an approval of its own', () => {
    const run = one().cancels().reports('a', {}, paid('A')).suspends('a/@undo.1', approvalOf());
    expect(run.answers('approve').reports('a/@undo.1').ending).toBe('cancelled: cancelled');
  });
});

describe('within a run', () => {
  it('a failed item is undone by itself, and a finished one keeps its writes', () => {
    const tasks = [{ id: 'i', forEach: [1, 2], tasks: CHAIN.slice(0, 2) }];
    const run = given({ ...TEAM, tasks })
      .reports('i[0]/a', {}, paid('A'))
      .reports('i[1]/a', {}, paid('B'));
    expect(run.fails('i[0]/b').working).toEqual(['i[1]/b', 'i[0]/a/@undo.1']);

    run.reports('i[1]/b').reports('i[0]/a/@undo.1');
    expect(run.ending).toBe('failed: task_failed');
    expect([...statesOf(run, 'i[0]/a'), ...statesOf(run, 'i[1]/a')]).toEqual(['undone', 'done']);
  });

  describe('the finished items within an item', () => {
    const lines = { id: 'lines', forEach: [1], tasks: [{ id: 'a' }] };
    const tasks = [{ id: 'i', forEach: [1, 2], tasks: [lines, { id: 'b', dependsOn: ['lines'] }] }];
    const [first, second] = ['i[0]/lines[0]/a', 'i[1]/lines[0]/a'];
    const paidBoth = () =>
      given({ ...TEAM, tasks })
        .reports(first, {}, paid('A'))
        .reports(second, {}, paid('B'))
        .reports('i[1]/b');

    it('are undone if that fails, and done again by a rerun', () => {
      const run = paidBoth().fails('i[0]/b');
      expect(run.working).toEqual([`${first}/@undo.1`]);
      expect(run.reports(`${first}/@undo.1`).ending).toBe('failed: task_failed');
      expect([first, second].flatMap((id) => statesOf(run, id))).toEqual(['undone', 'done']);
      expect(replay(run.team, run.stored()).difference).toBeNull();
      expect(run.rerun().working).toEqual([first]);
    });

    it('are undone if the run is cancelled before that has finished', () => {
      const run = paidBoth().cancels().fails('i[0]/b');
      expect(run.reports(`${first}/@undo.1`).ending).toBe('cancelled: cancelled');
      expect([first, second].flatMap((id) => statesOf(run, id))).toEqual(['undone', 'done']);
    });

    it('stay if it goes on after a failure beside them', () => {
      const some = { ...lines, forEach: [1, 2], onFailure: 'continue' };
      const run = given({ ...TEAM, tasks: [{ id: 'i', forEach: [1], tasks: [some] }] })
        .reports(first, {}, paid('A'))
        .fails('i[0]/lines[1]/a');
      expect([run.ending, statesOf(run, first)]).toEqual(['succeeded: completed', ['done']]);
    });
  });

  it('an item that finishes as the budget runs out keeps its writes', () => {
    const tasks = [{ id: 'i', forEach: [1, 2, 3], tasks: CHAIN.slice(0, 2) }];
    const run = given({ ...TEAM, tasks, budget: { assignments: 5 } });
    for (const item of [0, 1, 2]) run.reports(`i[${item}]/a`, {}, paid(item));
    expect(run.working).toEqual(['i[0]/b', 'i[1]/b', 'i[2]/a/@undo.1']);

    run.reports('i[0]/b').fails('i[1]/b').reports('i[2]/a/@undo.1').reports('i[1]/a/@undo.1');
    expect(run.ending).toBe('failed: budget');
    expect([0, 1, 2].flatMap((item) => statesOf(run, `i[${item}]/a`))).toEqual([
      'done',
      'undone',
      'undone',
    ]);
    expect(replay(run.team, run.stored()).difference).toBeNull();
  });

  it('what follows a failed graph starts once that is undone', () => {
    const tasks = [
      { id: 'card', onFailure: 'continue', tasks: [{ id: 'a' }] },
      { id: 'wire', dependsOn: [{ id: 'card', required: false }] },
    ];
    const run = given({ ...TEAM, tasks }).fails('card/a', 'Broke.', paid('A'));
    expect(run.working).toEqual(['card/a/@undo.1']);
    expect(run.reports('card/a/@undo.1').reports('wire').ending).toBe('succeeded: completed');
  });

  it('what follows a cancelled forEach starts once its items are undone', () => {
    const tasks = [
      { id: 'card', onFailure: 'continue', forEach: [1], tasks: CHAIN.slice(0, 2) },
      { id: 'wire', dependsOn: [{ id: 'card', required: false }] },
    ];
    const run = given({ ...TEAM, tasks })
      .reports('card[0]/a', {}, paid('A'))
      .cancels('card');
    expect(run.fails('card[0]/b').working).toEqual(['card[0]/a/@undo.1']);
    expect(run.reports('card[0]/a/@undo.1').reports('wire').ending).toBe('succeeded: completed');
  });

  it('a cancelled graph waits for what is under way, and a graph that finished is undone with the run', () => {
    const tasks = [
      { id: 'g', tasks: [{ id: 'a' }] },
      { id: 'h', dependsOn: ['g'], tasks: [{ id: 'a' }] },
    ];
    const run = given({ ...TEAM, tasks })
      .reports('g/a', {}, paid('G'))
      .cancels('h');
    run.reports('h/a', {}, paid('H')).reports('h/a/@undo.1').reports('g/a/@undo.1');
    expect(run.ending).toBe('cancelled: task_cancelled');
  });
});

describe('a rerun', () => {
  it('does again what was undone, and all that rests on it', () => {
    const again = chain()
      .fails('book')
      .reports('b/@undo.1', {}, paid('R', 'done', 'reverse'))
      .reports('a/@undo.1')
      .rerun();
    expect(again.assignment('a').handover).toMatchObject({
      writes: [{ state: 'undone' }],
      mayRepeat: undefined,
    });
  });

  it('undoes in its own order a write that the run before left in doubt', () => {
    const need = { ...approvalOf(), kind: 'unknown_outcome', subject: 'unknown_outcome:key-B:1' };
    const again = given({ ...TEAM, tasks: CHAIN })
      .reports('a', {}, paid('A'))
      .suspends('b', need, paid('B', 'unknown').account)
      .answers('fail')
      .reports('a/@undo.1', {}, paid('R', 'done', 'reverse'))
      .rerun();
    again.reports('a', {}, paid('A2')).reports('b', {}, paid('B')).fails('book');
    expect(again.working).toEqual(['b/@undo.1']);
  });

  it('that fails leaves the writes of the run before it', () => {
    const again = chain().reports('book').rerun({ from: 'b' });
    expect(again.reports('b', {}, paid('B')).fails('book').ending).toBe('failed: task_failed');
  });
});
