import { isFinal } from '@reeve/contracts';
import { describe, expect, it } from 'vitest';
import { checkPattern, checkTasks, NO_RECALL } from '..';
import { writeOf } from '../test/history';
import { led, ledTeamOf } from '../test/led-history';

const routed = (options = {}, roles = {}) => led({ pattern: { type: 'route', ...options }, roles });

/** Plays a run to its end. The decider is `?` in the path, and must use up its replies. */
function pathOf(run, replies, outputs = {}) {
  const left = [...replies];
  const path = [];
  while (!isFinal(run.run.status)) {
    const [id] = run.working;
    const { duty, workerRole } = run.assignment(id);
    path.push(duty ? '?' : workerRole);
    if (duty) run.says(id, left.shift() ?? expect.unreachable(`Asked after ${path.join(' ')}`));
    else run.reports(id, outputs[workerRole] ?? { text: `${workerRole} is done` });
  }
  expect(left).toEqual([]);
  return path.join(' ');
}

const ORDER = [
  ['finder', 'order'],
  ['payer', 'refund'],
];
const KEYS = { finder: 'order', payer: 'refund' };
const EVERYONE = { finder: 'finder', payer: 'payer', critic: 'critic' };

describe('rule 1: the rounds', () => {
  it('end the run after maxRounds routed runs, which keeps its results', () => {
    const run = routed({ maxRounds: 2, finishChain: 'critic' });
    expect(pathOf(run, ['finder', 'finder', 'finder'])).toBe('? finder ? finder ? critic');
    expect(run.ending).toBe('failed: max_rounds');
    expect(run.outcome.answer).toBe('critic is done');
  });

  it.each([
    ['the decider', {}, ['finder', 'finish'], '? finder ? critic'],
    ['the done keys', { doneKeys: ['finder'] }, ['finder'], '? finder critic'],
  ])('let %s finish on the work of the last', (_, options, replies, path) => {
    const run = routed({ maxRounds: 1, finishChain: 'critic', ...options });
    expect(pathOf(run, replies)).toBe(path);
    expect(run.ending).toBe('succeeded: completed');
  });

  it('are six by default, and a chain is one', () => {
    const run = routed({ agents: { both: ['finder', 'payer'] } });
    expect(pathOf(run, Array(7).fill('both'))).toBe(`${'? finder payer '.repeat(6)}?`);
  });
});

describe('rule 2: no model is asked', () => {
  it.each([
    [
      'all done keys are filled',
      { doneKeys: ['finder', 'payer'] },
      ['finder', 'payer'],
      '? finder ? payer',
    ],
    [
      'any one is, if that will do',
      { doneKeys: ['finder', 'payer'], doneMode: 'any' },
      ['payer'],
      '? payer',
    ],
    ['fillOrder gives the route', { fillOrder: ORDER }, ['finder'], '? finder payer'],
  ])('when %s', (_, options, replies, path) => {
    const run = routed(options);
    expect(pathOf(run, replies)).toBe(path);
    expect(run.ending).toBe('succeeded: completed');
  });

  it.each([
    [false, [], 'finder'],
    [true, ['payer', 'finish'], '? payer ?'],
  ])('without a user message, unless alwaysAsk (%s)', (alwaysAsk, replies, path) => {
    const pattern = { type: 'route', agents: EVERYONE, fallbackAgent: 'finder', alwaysAsk };
    expect(pathOf(led({ tasks: [{ id: 'desk', objective: '', pattern }] }), replies)).toBe(path);
  });

  it.each([
    [{ text: '' }, true],
    [[], true],
    [{}, true],
    [0, false],
    [false, false],
  ])('and after the output %j the slot is empty: %s', (output, isEmpty) => {
    const run = routed({ doneKeys: ['finder'] }).says('@route.1', 'finder');
    expect(run.reports('finder', output).working).toEqual(isEmpty ? ['@route.2'] : []);
  });
});

describe('rule 3: the proposal', () => {
  it.each([
    ['payer', ['payer']],
    ['<PAYER>', ['payer']],
    ['Not finder. I choose **Payer**, thank you!', ['payer']],
    ['finish?\nNo: "payer".', ['payer']],
    ['not payer but finish', []],
    ['the taxpayer', []],
    ['', []],
  ])('in %j starts %j', (reply, working) => {
    const run = routed().says('@route.1', 'critic').says('critic', 'Fine.').says('@route.2', reply);
    expect(run.working).toEqual(working);
    expect(run.run.status).toBe(working.length > 0 ? 'running' : 'succeeded');
  });

  it('goes back to the model if finishing would leave nothing done, then ends the run', () => {
    const run = routed().says('@route.1', 'the plumber');
    expect(run.assignment('@route.1').feedback.message).toContain('finder, payer, critic, finish');
    expect(run.says('@route.1', 'the plumber').ending).toBe('failed: invalid_route');
  });
});

describe('rules 4 and 5: the guards', () => {
  it.each([
    ['a later slot alone finishes', { fillOrder: ORDER }, ['payer'], '? payer'],
    [
      'no proposal goes to the fallback',
      { fillOrder: ORDER, fallbackAgent: 'payer' },
      ['finish'],
      '? payer',
    ],
    ['or else to the first in order', { fillOrder: ORDER }, ['hmm'], '? finder payer'],
    [
      'done keys outrank the order',
      { fillOrder: ORDER, doneKeys: ['order'] },
      ['finder'],
      '? finder',
    ],
    [
      'a proposal outside the order stands',
      { fillOrder: ORDER, agents: EVERYONE },
      ['critic', 'finder'],
      '? critic ? finder payer',
    ],
    [
      'finish with nothing filled goes to the fallback',
      { fallbackAgent: 'finder' },
      ['finish', 'finish'],
      '? finder ?',
    ],
    ['as does an unreadable reply', { fallbackAgent: 'finder' }, ['hmm', 'hmm'], '? finder ?'],
    ['without a fallback it finishes', {}, ['finish'], '?'],
    [
      'an agent whose key is filled is not run again',
      { routeKeys: KEYS },
      ['finder', 'finder'],
      '? finder ?',
    ],
    [
      'nor is it beside an order',
      { fillOrder: ORDER, routeKeys: { critic: 'view' } },
      ['critic', 'critic'],
      '? critic ?',
    ],
    ['one without a key is', {}, ['finder', 'finder', 'finish'], '? finder ? finder ?'],
  ])('%s', (_, options, replies, path) => {
    const run = routed(options);
    expect(pathOf(run, replies)).toBe(path);
    expect(run.ending).toBe('succeeded: completed');
  });
});

describe('chains', () => {
  it('reach the finish chain by a custom token', () => {
    const run = routed({ finish: '<END>', finishChain: ['payer', 'critic'] });
    expect(pathOf(run, ['finder', 'finder? No: end.'])).toBe('? finder ? payer critic');
    expect(run.outcome.answer).toBe('critic is done');
    expect(Object.keys(run.states)).toEqual(['finder', 'payer', 'critic']);
  });

  it("fill their route's slot with their last role", () => {
    const agents = { refund: ['finder', 'payer'] };
    const run = routed({ agents, routeKeys: { refund: 'paid' }, doneKeys: ['paid'] });
    expect(pathOf(run, ['refund'])).toBe('? finder payer');
  });

  it('stop at a role that fails, without the finish chain', () => {
    const run = routed({ agents: { go: ['finder', 'payer'] }, finishChain: 'critic' });
    run.says('@route.1', 'go').fails('finder').fails('finder');
    expect([run.ending, run.states]).toEqual(['failed: task_failed', { finder: 'failed' }]);
  });

  const atGate = () =>
    routed({ agents: { refund: ['finder', { human: 'Pay it?' }, 'payer'] } })
      .says('@route.1', 'refund')
      .says('finder', 'A-1 is due 80.');

  it('wait at a gate, which shows the work before it', () => {
    const run = atGate();
    expect([run.ending, run.working]).toEqual(['needs_human: approval', []]);
    expect(run.question.text).toMatch(/Pay it\?.*A-1 is due 80/);
    expect(run.answers('approve').working).toEqual(['payer']);
  });

  it('end at a gate that is denied', () => {
    const run = atGate().answers('deny', { by: 'lead', note: 'Too late.' });
    expect(run.ending).toBe('cancelled: denied');
    expect(run.outcome.reason).toMatch(/lead.*Too late/);
    expect(run.assigned).not.toContain('payer');
  });
});

describe('sections', () => {
  it('show a role its own slot by default, in a clean conversation', () => {
    const run = routed().says('@route.1', 'payer').says('payer', 'Paid.');
    run.says('@route.2', 'finder').says('finder', 'A-1').says('@route.3', 'finder');
    const { inputs, objective, history } = run.assignment('finder.2');
    expect([inputs.sections, objective, history]).toEqual([
      { finder: 'A-1' },
      'Settle the claim',
      undefined,
    ]);
  });

  it('show roles and the decider only the slots that they name, under their labels', () => {
    const critic = { handler: 'work', sections: { order: 'The order' } };
    const run = routed(
      { agents: EVERYONE, routeKeys: KEYS, sections: { refund: 'Refund' } },
      { critic },
    );
    run
      .says('@route.1', 'finder')
      .says('finder', 'A-1')
      .says('@route.2', 'payer')
      .says('payer', 'Paid.');
    const { sections, round, maxRounds } = run.assignment('@route.3').duty;
    expect([sections, round, maxRounds]).toEqual([{ Refund: 'Paid.' }, 3, 6]);
    run.says('@route.3', 'critic');
    expect(run.assignment('critic').inputs.sections).toEqual({ 'The order': 'A-1' });
  });
});

describe('the decider', () => {
  it('may be a person, who chooses among the routes', () => {
    const run = routed({ decider: 'human', routeKeys: KEYS });
    expect(run.question).toMatchObject({ kind: 'route', choices: ['finder', 'payer', 'finish'] });
    expect(run.tell(run.answerOf('critic'))).toEqual([]);
    run.answers('finder').says('finder', 'A-1');
    expect(run.question.text).toContain('A-1');
    expect(run.question.text).toMatch(/The goal: .*\n.+: .*A-1/);
    expect([run.answers('finish').ending, run.assigned]).toEqual([
      'succeeded: completed',
      ['finder'],
    ]);
  });

  it('may be a handler, which sees the slots, costs no tokens and must name a route', () => {
    const run = routed({ decider: 'pick' })
      .reports('@route.1', { route: 'finder' })
      .says('finder', 'A-1');
    const { handler, allowance, inputs } = run.assignment('@route.2');
    expect([handler, allowance, inputs.slots]).toEqual(['pick', undefined, { finder: 'A-1' }]);
    expect(run.reports('@route.2', 'plumber').reports('@route.2', 'plumber').ending).toBe(
      'failed: invalid_route',
    );
  });

  it("may be a role, which is no route and is not held to its own work's rules", () => {
    const run = routed(
      { decider: 'critic' },
      { critic: { prompt: 'Choose.', mustCite: ['orders.get'] } },
    );
    const { workerRole, duty } = run.assignment('@route.1');
    expect([workerRole, duty.routes.map(({ name }) => name)]).toEqual([
      'critic',
      ['finder', 'payer'],
    ]);
    expect(run.says('@route.1', 'payer').working).toEqual(['payer']);
  });

  it('is asked or not as needsModel says', () => {
    const run = routed({ needsModel: 'wonder', fallbackAgent: 'finder', doneKeys: ['finder'] });
    expect(run.reports('@needsModel.1', false).working).toEqual(['finder']);
    expect(run.says('finder', 'A-1').reports('@needsModel.2', true).working).toEqual(['@route.2']);
  });

  it('is overruled by decide, and so are the guards', () => {
    const run = routed({ decide: 'pick', routeKeys: KEYS }).says('@route.1', 'payer');
    expect(run.assignment('@decide.1').inputs.proposal).toBe('payer');
    run.reports('@decide.1', 'finder').says('finder', 'A-1').says('@route.2', 'finish');
    expect(run.assignment('@decide.2').inputs.proposal).toBe('finish');
    expect(run.reports('@decide.2', 'finder').working).toEqual(['finder.2']);
  });
});

it('makes a role ask before it repeats the write of a visit that failed', () => {
  const payer = { handler: 'work', tools: ['refunds.issue'], attempts: 1, onFailure: 'continue' };
  const run = routed({}, { payer })
    .says('@route.1', 'payer')
    .fails('payer', 'It broke.', { account: { writes: [writeOf('done')] } })
    .says('@route.2', 'payer');
  expect(run.assignment('payer.2').handover.mayRepeat).toEqual(['refunds.issue']);
});

it.each([
  'finish. This is no case for the payer.',
  '**Finish**\nNot for payer',
  'finish, not payer',
  'Finish (not payer)',
  'Decision: finish. Not payer.',
])('a decider that says %j is asked again', (reply) => {
  const run = led({ pattern: { type: 'route' } }).says('@route.1', reply);
  expect(run.assignment('@route.1').feedback.message).toContain('both finish and payer');
});

describe('on a thread', () => {
  it('the decider and every role see what all have said before', () => {
    const messages = [
      { from: 'user', text: 'Where is my order?' },
      { from: 'finder', text: 'A-1 was lost.' },
    ];
    const run = led({ pattern: { type: 'route' } }, { goal: 'Refund it', thread: 'chat' });
    run.when({ type: 'thread_turn', recall: { ...NO_RECALL, messages } });
    expect(run.assignment('@route.1').history).toEqual(messages);
    expect(run.says('@route.1', 'payer').assignment('payer').history).toEqual(messages);
  });
});

describe('a graph in a route', () => {
  const refund = {
    id: 'refund',
    tasks: [
      { id: 'check', role: 'critic', objective: 'Check {{sections.finder}}' },
      { id: 'pay', role: 'payer', dependsOn: ['check'] },
    ],
  };
  const pattern = { type: 'route', agents: { settle: ['finder', { graph: 'refund' }] } };

  it('gets the slots as they are, fills its own, and counts as chosen on each visit', () => {
    const run = led({ pattern, tasks: [refund] }).says('@route.1', 'settle');
    run.says('finder', 'A-1 {{goal}}');
    expect(run.assignment('refund/check').objective).toBe('Check A-1 {{goal}}');
    run.says('refund/check', 'Fine.').says('refund/pay', 'Paid.');
    expect(run.assignment('@route.2').duty.sections.refund).toBe('Paid.');

    run.says('@route.2', 'settle').says('finder.2', 'A-2').says('refund.2/check', 'Fine.');
    expect(run.assignment('refund.2/pay').handover.isChosen).toBe(true);
    run.says('refund.2/pay', 'Paid too.').says('@route.3', 'finish');
    expect([run.ending, run.outcome.answer]).toEqual(['succeeded: completed', 'Paid too.']);
  });

  it("shares the route's conversation", () => {
    const messages = [{ from: 'user', text: 'Use my savings account.' }];
    const run = led({ pattern, tasks: [refund] }, { goal: 'Refund it', thread: 'chat' });
    run.when({ type: 'thread_turn', recall: { ...NO_RECALL, messages } });
    run.says('@route.1', 'settle').says('finder', 'A-1');
    expect(run.assignment('refund/check').history).toEqual(messages);
  });

  it.each([
    ['nothing wrong', [refund], /^$/],
    [
      'a name that no task has',
      [{ ...refund, id: 'refunds' }],
      /There is no task "refund".*No route has/s,
    ],
    ['a task that is no graph', [{ id: 'refund', role: 'payer' }], /must hold a graph/],
    ['a condition on the whole', [{ ...refund, when: { goal: 'x' } }], /cannot have "when"/],
  ])('is checked for %s', (_, tasks, expected) => {
    const team = ledTeamOf({ pattern, tasks });
    const problems = [...checkPattern(team, team.pattern), ...checkTasks(team, team.tasks)];
    expect(problems.map(({ message }) => message).join('\n')).toMatch(expected);
  });
});
