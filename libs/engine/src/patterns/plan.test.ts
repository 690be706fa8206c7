import { describe, expect, it } from 'vitest';
import { writeOf } from '../test/history';
import { led } from '../test/led-history';

const FIND = { id: 'find', role: 'finder', objective: 'Find the order.' };
const RULES = { id: 'rules', role: 'finder', objective: 'Find the rules.' };
const PAY = { id: 'pay', role: 'payer', objective: 'Pay it.', dependsOn: ['find'] };

const planning = (options = {}, team = {}) =>
  led({ pattern: { type: 'plan', ...options }, ...team });
const planned = (tasks, options?, team?) => planning(options, team).reports('@plan', { tasks });
const faulting = (task) => ({ approved: false, findings: [{ task, problem: 'It is wrong.' }] });

describe('a plan', () => {
  it('is made by one call, and its outputs are the answer', () => {
    const run = planned([FIND, PAY]).says('find', 'A-1');
    expect(run.assignment('pay').inputs.find).toEqual({ text: 'A-1' });
    expect(run.says('pay', 'Paid.').assigned).toEqual(['@plan', 'find', 'pay']);
    expect(run.outcome).toMatchObject({ status: 'succeeded', answer: 'find: A-1\n\npay: Paid.' });
    expect(Object.keys(run.states)).toEqual(['find', 'pay']);
  });

  it('is the default, and is made from what the roles can do', () => {
    expect(led({}).assignment('@plan').duty.roles).toMatchObject([
      { name: 'finder', description: 'Finds orders.', writes: [] },
      { name: 'payer', reads: ['orders.get'], writes: ['refunds.issue'] },
      { name: 'critic', description: '' },
    ]);
  });

  describe('with a long text', () => {
    const text = 'Order A-1 came to 1200.50 euros. '.repeat(60);
    const data = { notes: text };
    const writing = (id) => ({
      id,
      role: 'writer',
      objective: 'Sum up.',
      dependsOn: ['find', 'rules'],
    });
    const found = (output = text, options = {}) =>
      planned([FIND, RULES, PAY, writing('write'), writing('mail')], options, {
        roles: { writer: { prompt: 'Write.' } },
      })
        .says('find', output)
        .reports('rules', data);

    it('gives models one summary and a way to the whole, and a handler all of it at once', () => {
      const run = found();
      expect(run.working).toEqual(['pay', '@summary.find']);
      expect(run.assignment('pay').inputs.find).toEqual({ text });

      expect(run.says('@summary.find', 'A-1.').working).toEqual(['pay', 'write', 'mail']);
      const { inputs, references } = run.assignment('write');
      expect(inputs.find).toEqual({
        text: 'A-1.',
        condensed: 'This is a summary of 1980 characters. read_output has the whole as "find".',
      });
      expect(inputs.rules).toEqual(data);
      expect(references).toEqual({ find: text });
    });

    it('says if the summary is of only the start', () => {
      const run = found(text.repeat(20)).says('@summary.find', 'A-1.');
      expect(run.assignment('write').inputs.find.condensed).toContain('the first 24000 of 39600');
    });

    it('gives its start if no summary can be had, and still succeeds', () => {
      const run = found();
      while (run.working.includes('@summary.find')) run.fails('@summary.find');
      expect(run.assignment('write').inputs.find).toEqual({
        text: text.slice(0, 45 * 33 - 1),
        condensed:
          'This is only the start of 1980 characters. read_output has the whole as "find".',
      });
      for (const id of run.working) run.says(id, 'Done.');
      expect(run.ending).toBe('succeeded: completed');
    });

    it('keeps the summary in a rerun, and the steps that read it', () => {
      const run = found().says('@summary.find', 'A-1.').says('write', 'Done.').says('pay', 'Paid.');
      expect(run.fails('mail').fails('mail').rerun().working).toEqual(['mail']);
    });

    it('sums up a reworked text anew', () => {
      const run = found(text, { review: 'critic' }).says('@summary.find', 'A-1.');
      for (const id of run.working) run.says(id, 'Done.');
      run.reports('@review.1', {
        approved: false,
        findings: [{ task: 'find', problem: 'Wrong.' }],
      });
      run.says('find', `${text} B-2`).says('@summary.find', 'B-2.');
      expect(run.assignment('write').inputs.find.text).toBe('B-2.');
    });

    it('can be cancelled while it waits', () => {
      const run = found().cancels();
      for (const id of run.working) run.fails(id);
      expect(run.outcome.status).toBe('cancelled');
    });
  });

  it('may be a single task, or a direct answer', () => {
    expect(planned([FIND]).says('find', 'A-1').outcome.answer).toBe('A-1');
    const { outcome } = planning().reports('@plan', { tasks: null, answer: 'Hello.' });
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'Hello.', tasks: [] });
  });

  it.each([
    ['auto', ['find', 'rules'], ['rules', 'pay']],
    ['sequential', ['find'], ['rules']],
    ['parallel', ['find', 'rules', 'pay'], ['rules', 'pay']],
  ])('runs by the strategy %s', (strategy, first, next) => {
    const run = planned([FIND, RULES, PAY], { strategy });
    expect(run.working).toEqual(first);
    expect(run.says('find', 'A-1').working).toEqual(next);
  });

  it.each([
    [{ text: 'First I would look.' }, 'Text is not a plan'],
    [{ tasks: [] }, 'either tasks or an answer'],
    [{ tasks: [FIND], answer: 'Done.' }, 'either tasks or an answer'],
    [{ tasks: [FIND, FIND] }, 'Two tasks have the id'],
    [{ tasks: [PAY] }, 'There is no task "find"'],
    [{ tasks: [{ ...FIND, dependsOn: ['pay'] }, PAY] }, 'find -> pay -> find'],
    [{ tasks: [{ ...FIND, role: 'findr' }] }, 'Did you mean "finder"?'],
    [{ tasks: [{ ...FIND, role: 'coordinator' }] }, 'There is no role'],
    [{ tasks: [{ ...FIND, tools: ['refunds.issue'] }] }, 'can only narrow'],
    [{ tasks: [{ ...FIND, onFailure: 'continue' }] }, 'onFailure'],
    [{ tasks: [{ ...FIND, id: '@answer' }] }, 'not valid'],
    [{ tasks: [{ ...FIND, objective: ' ' }] }, 'objective'],
  ])('goes back with its errors, then ends the run: %j', (plan, words) => {
    const run = planning().reports('@plan', plan);
    expect(run.assignment('@plan').feedback.message).toContain(words);
    expect(run.reports('@plan', plan).ending).toBe('failed: invalid_plan');
    expect(run.assigned).toEqual(['@plan', '@plan']);
  });

  it('is listed in the outcome if it had to be mended', () => {
    const run = planned([PAY])
      .reports('@plan', { tasks: [FIND] })
      .says('find', 'A-1');
    expect(run.states).toEqual({ '@plan': 'succeeded', find: 'succeeded' });
  });

  it.each([
    [undefined, ['orders.get']],
    [[], ['orders.get']],
    [['*'], ['orders.get']],
    [['refunds.issue'], ['refunds.issue']],
  ])('that names the tools %j grants %j', (tools, allowed) => {
    const run = planned([{ ...FIND, role: 'payer', tools }]);
    expect(run.assignment('find').allowedTools).toEqual(allowed);
  });

  it("is text: it expands no template, and cannot stand in for a dependency's output", () => {
    const text = '{{goal}} {{nothing}}';
    const pay = {
      ...PAY,
      objective: text,
      acceptanceCriteria: [text],
      inputs: { text, find: 'B-2' },
    };
    expect(planned([FIND, pay]).says('find', 'A-1').assignment('pay')).toMatchObject({
      objective: text,
      acceptanceCriteria: [text],
      inputs: { text, find: { text: 'A-1' } },
    });
  });
});

describe('approval and handoff', () => {
  it('nothing runs until a person has seen the plan, or if they deny it', () => {
    const run = planned([FIND, PAY], { approval: true });
    expect([run.ending, run.working]).toEqual(['needs_human: approval', []]);
    expect(run.question.call.args.tasks).toMatchObject([FIND, PAY]);
    expect([run.answers('deny').ending, run.assigned]).toEqual(['cancelled: denied', ['@plan']]);
  });

  it('the next objective is rewritten from the results so far', () => {
    const run = planned([FIND, RULES], { handoff: true }).says('find', 'A-1');
    expect(run.working).toEqual(['@handoff.rules']);
    expect(run.assignment('@handoff.rules').duty.findings).toMatchObject([{ result: 'A-1' }]);
    expect(run.says('@handoff.rules', 'Rules for A-1.').assignment('rules').objective).toBe(
      'Rules for A-1.',
    );
  });

  it('no handoff follows a failure', () => {
    const run = planned([FIND, PAY], { handoff: true }).fails('find').fails('find');
    expect([run.ending, run.states]).toEqual([
      'failed: task_failed',
      { find: 'failed', pay: 'skipped' },
    ]);
  });

  const handedOff = (objective) =>
    planned([FIND, PAY], { handoff: true, approval: true })
      .answers('approve')
      .says('find', 'A-1')
      .says('@handoff.pay', objective);

  it('only an objective that changed is approved again', () => {
    expect(handedOff(PAY.objective).working).toEqual(['pay']);
    const run = handedOff('Pay A-1.');
    expect(run.question.call.args.tasks).toMatchObject([{ objective: 'Pay A-1.' }]);
    expect(run.answers('approve').assignment('pay').objective).toBe('Pay A-1.');
  });

  it('a denied rewrite ends the run, whose answer says what was left', () => {
    const run = handedOff('Pay everyone.').answers('deny');
    expect(run.ending).toBe('cancelled: denied');
    expect(run.outcome.answer).toMatch(/A-1[^]*Not done: pay/);
  });
});

describe.each([
  ['plan', (options) => planned([FIND, RULES, PAY], options)],
  [
    'tasks',
    (options) => led({ pattern: { type: 'tasks', ...options }, tasks: [FIND, RULES, PAY] }),
  ],
])('a review under %s', (_, start) => {
  const finished = (options = {}) =>
    start({ review: 'critic', ...options })
      .says('find', 'A-1')
      .says('rules', '30 days')
      .says('pay', 'Paid.', { account: { writes: [writeOf('done')] } });

  it('sees the finished work, and its approval ends the run', () => {
    const run = finished();
    expect(run.assignment('@review.1').inputs.steps).toContainEqual(
      expect.objectContaining({ id: 'pay', objective: 'Pay it.', output: { text: 'Paid.' } }),
    );
    expect(run.reports('@review.1', { approved: true }).ending).toBe('succeeded: completed');
  });

  it('has the steps at fault and their dependents redone, with their writes', () => {
    const run = finished().reports('@review.1', faulting('find'));
    expect(run.working).toEqual(['find']);
    expect(run.assignment('find').feedback.message).toBe('It is wrong.');
    expect(run.says('find', 'B-2').assignment('pay')).toMatchObject({
      inputs: { find: { text: 'B-2' } },
      handover: { writes: [writeOf('done')] },
    });
    run.says('pay', 'Paid again.').reports('@review.2', { approved: true });
    expect(run.outcome).toMatchObject({
      status: 'succeeded',
      output: { pay: { text: 'Paid again.' } },
    });
    expect(['find', 'rules', 'pay'].map((id) => run.task(id).attempts)).toEqual([2, 1, 2]);
  });

  it('that still rejects the work fails the run', () => {
    const run = finished().reports('@review.1', faulting('pay')).says('pay', 'Paid.');
    expect(run.reports('@review.2', faulting('pay')).ending).toBe('failed: review_rejected');
    expect(run.outcome.reason).toContain('pay: It is wrong.');
    expect(finished({ reworkRounds: 0 }).reports('@review.1', faulting('pay')).run.status).toBe(
      'failed',
    );
  });

  it.each([[{ approved: false }], [faulting('nobody')], [{ text: 'Fine.' }]])(
    'cannot be %j',
    (review) => {
      const run = finished().reports('@review.1', review).reports('@review.1', review);
      expect(run.ending).toBe('failed: invalid_review');
    },
  );

  it('is not held for work that failed', () => {
    const run = start({ review: 'critic' }).fails('find').fails('find').says('rules', '30 days');
    expect(run.ending).toBe('failed: task_failed');
  });
});

describe('rework and disagreement', () => {
  const reviewed = (verdict) =>
    planned([FIND, RULES], { review: 'critic' }, { merge: { agree: ['verdict'] } })
      .reports('find', { verdict: 'yes' })
      .reports('rules', { verdict });

  it('a reworked step that now disagrees waits for a decision', () => {
    const run = reviewed('yes').reports('@review.1', faulting('rules'));
    expect(run.reports('rules', { verdict: 'no' }).ending).toBe('needs_human: disagreement');
    expect(run.answers(run.question.choices[0]).working).toEqual(['@review.2']);
  });

  it('an earlier decision does not overrule steps that agree after rework', () => {
    const run = reviewed('no');
    run.answers(run.question.choices[0]).reports('@review.1', faulting('find'));
    run.reports('find', { verdict: 'no' }).reports('@review.2', { approved: true });
    expect(run.outcome.output).toEqual({ find: { verdict: 'no' }, rules: { verdict: 'no' } });
    expect(run.outcome.answer).toContain('Rework has changed that');
  });

  it('nor does it settle a new disagreement', () => {
    const run = reviewed('no');
    run.answers(run.question.choices[0]).reports('@review.1', faulting('find'));
    expect(run.reports('find', { verdict: 'maybe' }).ending).toBe('needs_human: disagreement');
  });
});

describe('the answer', () => {
  it('may be written by the coordinator, who cannot hide a failure', () => {
    const run = planned([FIND, RULES, PAY], { synthesize: true }).says('rules', '30 days');
    run
      .fails('find', 'No such order.')
      .fails('find', 'No such order.')
      .says('@answer', 'All is well.');
    expect(run.ending).toBe('failed: task_failed');
    expect(run.outcome.answer).toMatch(
      /^All is well\.[^]*find \(failed\)\. No such order[^]*pay \(skipped\)/,
    );
  });

  it('is assembled after all if that fails', () => {
    const run = planned([FIND], { synthesize: true }).says('find', 'A-1');
    expect(run.says('@answer', '').fails('@answer').outcome).toMatchObject({
      status: 'succeeded',
      answer: 'A-1',
    });
  });

  it('waits for a disagreement, and shows it', () => {
    const run = planned([FIND, RULES], { synthesize: true }, { merge: { agree: ['verdict'] } });
    run.reports('find', { verdict: 'yes' }).reports('rules', { verdict: 'no' });
    expect(run.ending).toBe('needs_human: disagreement');
    run.answers(run.question.choices[0]).says('@answer', 'All agree.');
    expect(run.outcome.answer).toMatch(/All agree[^]*find says "yes", rules says "no"/);
  });
});

describe('a judge', () => {
  const judged = () =>
    planned([{ ...FIND, acceptanceCriteria: ['Names the order.'] }, PAY], { judge: true }).says(
      'find',
      'Hm.',
    );

  it('holds a result back until it meets its criteria', () => {
    const run = judged();
    expect(run.working).toEqual(['@judge.find.1']);
    expect(run.assignment('@judge.find.1').duty).toMatchObject({
      criteria: ['Names the order.'],
      output: 'Hm.',
    });
    run.reports('@judge.find.1', { met: false, problems: ['No order.'] });
    expect(run.assignment('find').feedback).toMatchObject({
      code: 'criteria',
      message: 'No order.',
    });
    run.says('find', 'A-1').reports('@judge.find.2', { met: true });
    expect(run.assignment('pay').inputs.find).toEqual({ text: 'A-1' });
    expect(run.says('pay', 'Paid.').ending).toBe('succeeded: completed');
  });

  it('that gives no verdict passes nothing', () => {
    const run = judged().says('@judge.find.1', 'Good.').says('@judge.find.1', 'Good.');
    expect(run.assignment('find').feedback.message).toContain('could not be judged');
  });

  it('is cancelled with its task, and its late verdict is discarded', () => {
    const run = judged().cancels('find').reports('@judge.find.1', { met: true });
    expect([run.ending, run.states.find]).toEqual(['cancelled: task_cancelled', 'cancelled']);
  });
});
