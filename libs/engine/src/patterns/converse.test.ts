import { LIMITS } from '@reeve/contracts';
import { describe, expect, it } from 'vitest';
import { writeOf } from '../test/history';
import { led } from '../test/led-history';

const FIND = { role: 'finder', objective: 'Find the order.' };
const PAY = { role: 'payer', objective: 'Pay it.' };

const turn = (text = '') => ({ model: 'default', text, calls: [] });
const conversing = (options = {}) => led({ pattern: { type: 'converse', ...options } });
/** Reports for the one task that is at work. */
const next = (run, output, fields?) => run.reports(run.working[0], output, fields);
const dutyOf = (run) => run.assignment(run.working[0]).duty;
const answer = (run, text) => next(run, { turn: turn(text) });
const write = (run, code = 'work()') => next(run, { turn: turn(), code });
const endBlock = (run, fields = {}, result?) =>
  next(run, { printed: '', delegations: [], ...fields }, result);

const MODES = {
  tools: {
    delegate: (run, ...calls) => next(run, { turn: turn(), calls }),
    hear: (run) =>
      dutyOf(run)
        .exchanges.at(-1)
        .replies.map((reply) => JSON.parse(reply)),
  },
  code: {
    delegate: (run, ...delegations) => endBlock(write(run), { delegations }),
    hear(run) {
      const { delegated } = dutyOf(run);
      endBlock(run);
      return delegated;
    },
  },
};

describe.each(Object.entries(MODES))('delegation by %s', (delegation, { delegate, hear }) => {
  const start = (options = {}) => conversing({ delegation, ...options });

  it('gives the results in the order of asking, and ends with the answer', () => {
    const run = delegate(start(), FIND, PAY);
    expect(run.assignment('payer')).toMatchObject({
      objective: 'Pay it.',
      allowedTools: ['orders.get', 'refunds.issue'],
    });
    expect(hear(run.says('payer', 'Paid.').says('finder', 'A-1'))).toEqual([
      { value: 'A-1' },
      { value: 'Paid.' },
    ]);
    expect(answer(run, 'Done.').outcome).toMatchObject({ status: 'succeeded', answer: 'Done.' });
    expect(Object.keys(run.states)).toEqual(['finder', 'payer']);
  });

  it('does accepted work once, and stops a coordinator that keeps asking for it', () => {
    const run = delegate(start(), PAY, PAY).says('payer', 'Paid.');
    expect(hear(run)).toHaveLength(2);
    expect(
      hear(delegate(run, { ...PAY, objective: ` ${PAY.objective.replace(' ', '  ')} ` })),
    ).toEqual([{ value: 'Paid.' }]);
    hear(delegate(run, PAY));
    expect(delegate(run, PAY).ending).toBe('failed: no_progress');
    expect(run.assigned.filter((id) => id.startsWith('payer'))).toEqual(['payer']);
  });

  it('ends after maxRounds turns', () => {
    const run = delegate(start({ maxRounds: 1 }), FIND).says('finder', 'A-1');
    if (delegation === 'code') endBlock(run);
    expect([run.ending, run.states]).toEqual(['failed: max_rounds', { finder: 'succeeded' }]);
  });

  it('tells of an unknown role', () => {
    const run = delegate(start(), { ...FIND, role: 'coordinator' });
    expect(hear(run)).toEqual([{ error: expect.stringContaining('There is no role') }]);
  });

  it('asks a person about each, and tells of a denial', () => {
    const run = delegate(start({ approval: true }), FIND, PAY);
    expect([run.working, run.question.call.tool]).toEqual([[], 'delegate_to_finder']);
    run.answers('approve').answers('deny', { note: 'Not yet.' }).says('finder', 'A-1');
    expect(hear(run)).toEqual([{ value: 'A-1' }, { error: expect.stringContaining('Not yet.') }]);
    expect(run.assigned).not.toContain('payer');
  });

  function failedAfterPaying() {
    const run = delegate(start(), PAY).fails('payer', 'It broke.', {
      account: { writes: [writeOf('done')] },
    });
    expect(hear(run.fails('payer'))).toEqual([{ error: expect.stringContaining('It broke.') }]);
    return run;
  }

  it('adds a failure to an answer that hides it', () => {
    expect(answer(failedAfterPaying(), 'Paid.').outcome.answer).toMatch(/^Paid[^]*Not done: payer/);
  });

  it('hands its writes to a failed one that is asked for again', () => {
    const run = delegate(failedAfterPaying(), PAY);
    expect(run.assignment('payer').handover.writes).toEqual([writeOf('done')]);
    hear(run.says('payer', 'Paid.'));
    expect(answer(run, 'Paid.').outcome.answer).toBe('Paid.');
  });

  it('makes it ask before writing again, if it is asked for in other words', () => {
    const run = delegate(failedAfterPaying(), { ...PAY, objective: 'Try to pay it.' });
    expect(run.assignment('payer.2').handover.mayRepeat).toEqual(['refunds.issue']);
  });

  it('does accepted work again once another delegation has changed files', () => {
    const after = { kind: 'file', hash: 'new', size: 1, pack: `${'0'.repeat(64)}.1.1`, offset: 0 };
    const run = delegate(start(), FIND).says('finder', 'It is missing.');
    hear(run);
    delegate(run, PAY).when({
      ...run.resultOf('payer', { output: { text: 'Made.' } }),
      changes: [{ path: 'order', before: null, after }],
    });
    hear(run);

    delegate(run, FIND, PAY);
    expect(run.working).toEqual(['finder']);
    expect(hear(run.says('finder', 'A-1'))).toEqual([{ value: 'A-1' }, { value: 'Made.' }]);
  });

  it("gives a role its own conversation, and nobody else's", () => {
    const run = delegate(start(), FIND, PAY).says('finder', 'A-1').says('payer', 'Paid.');
    hear(run);
    expect(
      delegate(run, { ...FIND, objective: 'And its date?' }).assignment('finder.2').history,
    ).toEqual([
      { from: 'user', text: 'Find the order.' },
      { from: 'finder', text: 'A-1' },
    ]);
  });

  it('is not repeated by a rerun', () => {
    const run = delegate(start(), PAY).says('payer', 'Paid.');
    hear(run.waits('1s'));
    expect(run.fails('@turn.2').fails('@turn.2').run.status).toBe('failed');
    expect(run.rerun().assigned).toEqual(['@turn.2']);
  });
});

describe('a block', () => {
  it('runs again with each new result, on the same clock and variables', () => {
    const run = endBlock(write(conversing()), {}, { variables: { order: 'A-1', other: 1 } });
    const first = dutyOf(write(run, 'use(order)'));
    expect(first.variables).toEqual({ order: 'A-1' });
    endBlock(run, { delegations: [{ ...FIND, variables: { order: 'A-1' } }] }).waits('1s');
    expect(run.assignment('finder').inputs.variables).toEqual({ order: 'A-1' });
    run.reports('finder', { total: 80 }, { variables: { order: 'B-2' } });
    endBlock(run, { delegations: [PAY] }).says('payer', 'Paid.');
    expect(dutyOf(run)).toEqual({
      ...first,
      delegated: [{ value: { total: 80 } }, { value: 'Paid.' }],
    });
  });

  it('shows the model what it printed, and a bounded summary of the variables', () => {
    const variables = { rows: 'x'.repeat(100_000) };
    const duty = dutyOf(endBlock(write(conversing()), { printed: '3 rows' }, { variables }));
    expect(duty.exchanges[0].reminder).toContain('3 rows');
    expect(duty.variables.rows.length).toBeLessThan(200);
  });

  it('that fails goes back to the model, until three in a row have', () => {
    const run = conversing();
    const breakOne = () => endBlock(write(run), { error: 'Out of memory.' });
    expect(dutyOf(breakOne()).exchanges[0].reminder).toContain('Out of memory.');
    endBlock(write(breakOne()));
    breakOne();
    expect(breakOne().run.status).toBe('running');
    expect(breakOne().ending).toBe('failed: invalid_code');
  });

  it('cannot delegate without end', () => {
    const delegations = Array(LIMITS.delegationsPerBlock + 1).fill(FIND);
    const run = endBlock(write(conversing()), { delegations });
    expect(dutyOf(run).exchanges[0].reminder).toContain('A block may delegate');
  });
});
