import { LIMITS } from '@reeve/contracts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { statesOf } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { answering, block, ledTeam, planning, promptOf, step } from './support/led-team';
import { stageInMemoryFor } from './support/memory-stage';
import { calling, reporting, saying, toolCall } from 'reeve/testing';

let team;

beforeAll(async () => {
  team = await ledTeam({ roles: { critic: { prompt: 'Review the work.' } } });
});
afterAll(() => team.stop());

const find = step('find', 'finder');
const write = step('write', 'writer', { dependsOn: ['find'] });
const tasksBegun = ({ began }) => began().map(({ taskId }) => taskId);

describe.concurrent('plan', () => {
  const plan = (options = {}) => ({ pattern: { type: 'plan', ...options } });

  test('is the default, and a plain plan takes one model call', async () => {
    const { outcome, requests, began } = await team.lead({}, [planning(find, write)]);
    expect(outcome).toMatchObject({
      status: 'succeeded',
      stopReason: 'completed',
      answer: 'find: finder did: Do find\n\nwrite: writer did: Do write',
    });
    expect(requests).toHaveLength(1);
    expect(requests[0].system).toContain('finder: Finds facts.');
    expect(JSON.stringify(began({ taskId: 'write' })[0].inputs.find)).toContain('finder did');
  });

  test('a direct answer troubles no role', async () => {
    const { outcome, requests } = await team.lead(plan(), [answering('Four.')]);
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'Four.', tasks: [] });
    expect(requests).toHaveLength(1);
  });

  test('a task gets a writing tool only if the plan names it', async () => {
    const [named, unnamed] = await Promise.all([
      team.lead(plan(), [planning(step('send', 'writer', { tools: ['send'] }))]),
      team.lead(plan(), [planning(step('send', 'writer'))]),
    ]);
    expect(team.noted('sent', { runId: named.id })).toHaveLength(1);
    expect(team.noted('sent', { runId: unnamed.id })).toEqual([]);
    expect(taskOf(unnamed.outcome, 'send').deniedTools).toEqual(['send']);
  });

  const invalidPlans = [
    ['an unknown role', planning(step('find', 'findr')), /no role "findr"/],
    ['a cycle', planning({ ...find, dependsOn: ['write'] }, write), /cycle/i],
    ["a tool that is not the role's", planning({ ...find, tools: ['send'] }), /send/],
    ['prose for a call', saying('First find, then write.'), /Text is not a plan/],
  ];

  test.for(invalidPlans)('%s goes back with the reason, then stops', async ([, reply, reason]) => {
    const { outcome, requests, began } = await team.lead(plan(), reply);
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'invalid_plan' });
    expect(outcome.reason).toMatch(reason);
    expect(requests).toHaveLength(3);
    expect(requests[1].brief).toMatch(reason);
    expect(began()).toEqual([]);
  });

  test('a mended plan runs', async () => {
    const run = await team.lead(plan(), [planning(step('find', 'findr')), planning(find)]);
    expect(run.outcome).toMatchObject({ status: 'succeeded', answer: 'finder did: Do find' });
  });

  test('an objective that a handoff rewrites is approved again', async () => {
    const { outcome, requests, began } = await team.lead(plan({ approval: true, handoff: true }), [
      planning(find, write),
      saying('Write up what was found'),
    ]);
    expect(outcome.questions[0].call.args.tasks).toMatchObject([find, write]);
    expect(began()).toEqual([]);

    const halfway = await team.answer(outcome.questions[0], 'approve');
    expect(requests[1].brief).toContain('finder did: Do find');
    const rewritten = { id: 'write', objective: 'Write up what was found' };
    expect(halfway.questions[0].call.args.tasks).toMatchObject([rewritten]);

    expect((await team.answer(halfway.questions[0], 'approve')).status).toBe('succeeded');
    expect(began({ taskId: 'write' })).toMatchObject([{ objective: rewritten.objective }]);
  });

  test('a plan that is denied does not run', async () => {
    const { outcome, began } = await team.lead(plan({ approval: true }), [planning(find)]);
    const denied = await team.answer(outcome.questions[0], 'deny');
    expect(denied).toMatchObject({ status: 'cancelled', stopReason: 'denied' });
    expect(began()).toEqual([]);
  });

  const rejecting = (task) =>
    reporting({ approved: false, findings: [{ task, problem: 'Too vague.' }] }, ['goal']);

  test('a review has the step at fault redone with its findings, and those after it', async () => {
    const run = await team.lead(plan({ review: 'critic' }), [
      planning(find, write, step('aside', 'finder')),
      rejecting('find'),
      reporting({ approved: true }, ['goal']),
    ]);
    expect(run.outcome.status).toBe('succeeded');
    expect(tasksBegun(run).sort()).toEqual(['aside', 'find', 'find', 'write', 'write']);
    expect(run.began({ taskId: 'find' })[1].feedback.message).toContain('Too vague.');
    expect(run.requests[2].brief).toContain('finder did: Do find (mended)');
    expect(run.outcome.answer).toContain('finder did: Do find (mended)');
  });

  test('a flood does not reach the reviewer, who can page through it', async () => {
    const { outcome, requests } = await team.lead(plan({ review: 'critic' }), [
      planning(step('find', 'finder', { objective: 'dump it whole' })),
      calling(toolCall('read_output', { task: 'find', offset: 1_000_000 })),
      reporting({ approved: true }, ['goal']),
    ]);
    expect(promptOf(requests[1]).length).toBeLessThan(10_000);
    expect(requests[2].replies[0].value.content).toMatch(/^NEEDLE/);
    expect(outcome.status).toBe('succeeded');
  });

  test('work that is still rejected after its rework is no success', async () => {
    const { outcome } = await team.lead(plan({ review: 'critic' }), [
      planning(find),
      rejecting('find'),
      rejecting('find'),
    ]);
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'review_rejected' });
    expect(outcome.reason).toContain('Too vague.');
  });

  test('a judge sends back a result that misses its criteria', async () => {
    const { outcome, requests, began } = await team.lead(plan({ judge: true }), [
      planning({ ...find, acceptanceCriteria: ['It names a date.'] }),
      calling(toolCall('submit_verdict', { met: false, problems: ['There is no date.'] })),
      calling(toolCall('submit_verdict', { met: true, problems: [] })),
    ]);
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'finder did: Do find (mended)' });
    expect(requests[1].brief).toContain('It names a date.');
    expect(began()[1].feedback).toMatchObject({ code: 'criteria', message: 'There is no date.' });
  });
});

describe.concurrent('route', () => {
  const route = (options = {}) => ({ pattern: { type: 'route', ...options } });
  const fillOrder = [
    ['finder', 'facts'],
    ['writer', 'text'],
  ];

  test('the decider sees what is done, and the last word that is a route counts', async () => {
    const { outcome, requests } = await team.lead(route(), [
      saying('Not the writer yet, but <Finder>.'),
      saying('writer'),
      saying('finish'),
    ]);
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'writer did: Do the work' });
    expect(requests[1].brief).toContain('finder did: Do the work');
    expect(requests[1].brief).toContain('Round: 2/6');
  });

  test.for([
    ['fillOrder', { fillOrder }, ['finder', 'writer']],
    ['doneKeys', { doneKeys: ['finder'] }, ['finder']],
  ])('no model is asked once %s decides', async ([, options, expected]) => {
    const run = await team.lead(route(options), [saying('finder')]);
    expect(run.outcome.status).toBe('succeeded');
    expect(tasksBegun(run)).toEqual(expected);
    expect(run.requests).toHaveLength(1);
  });

  test('a person can decide, with no model call at all', async () => {
    const run = await team.lead(route({ decider: 'human', fillOrder }), []);
    const [question] = run.outcome.questions;
    expect(question).toMatchObject({ kind: 'route', choices: ['finder', 'writer', 'finish'] });
    expect((await team.answer(question, 'finder')).status).toBe('succeeded');
    expect(tasksBegun(run)).toEqual(['finder', 'writer']);
    expect(run.requests).toEqual([]);
  });

  test('an unknown route goes back with the reason, then stops', async () => {
    const { outcome, requests } = await team.lead(route(), saying('plumber'));
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'invalid_route' });
    expect(requests).toHaveLength(3);
    expect(requests[1].brief).toContain('names no route. Reply with one of: finder, writer');
  });

  test('a decider that never finishes is stopped, and the finish chain still runs', async () => {
    const run = await team.lead(route({ maxRounds: 2, finishChain: 'writer' }), saying('finder'));
    expect(run.outcome).toMatchObject({ status: 'failed', stopReason: 'max_rounds' });
    expect(tasksBegun(run)).toEqual(['finder', 'finder.2', 'writer']);
  });
});

describe.concurrent('converse', () => {
  const converse = (options = {}) => ({ pattern: { type: 'converse', ...options } });

  test('blocks delegate, and share their variables', async () => {
    const { outcome, requests, began } = await team.lead(converse(), [
      block(`create_update_todos([{ text: 'Find', status: 'in_progress' }]);
        const facts = await delegate_to_finder('Look');
        print(facts.toUpperCase());`),
      block(`print(await delegate_to_writer('Write', { facts }));`),
      saying('All written.'),
    ]);
    expect(outcome).toMatchObject({
      status: 'succeeded',
      answer: 'All written.',
      variables: { facts: 'finder did: Look', todos: [{ text: 'Find', status: 'in_progress' }] },
    });
    expect(promptOf(requests[1])).toContain('FINDER DID: LOOK');
    expect(began({ role: 'writer' })[0].inputs.variables).toEqual({ facts: 'finder did: Look' });
  });

  test("a delegated model's variables reach the next block", async () => {
    const { outcome, requests } = await team.lead(converse(), [
      block(`await delegate_to_critic('Score it');`),
      reporting('It is fair.', ['goal'], { variables: { score: 6 } }),
      block('const doubled = score * 2;'),
      saying('Scored.'),
    ]);
    expect(requests[1].body.tools[0].function.parameters.properties).toHaveProperty('variables');
    expect(outcome.variables).toEqual({ score: 6, doubled: 12 });
  });

  test('with `delegation: tools` the roles are tools, and a failure is told', async () => {
    const { outcome, requests } = await team.lead(converse({ delegation: 'tools' }), [
      calling(
        toolCall('delegate_to_finder', { task: 'Look' }),
        toolCall('delegate_to_writer', { task: 'Just refuse' }),
      ),
      saying('All went well.'),
    ]);
    expect(requests[1].replies).toEqual([
      { value: 'finder did: Look' },
      { error: expect.stringContaining('Not today.') },
    ]);
    expect(outcome.answer).toMatch(/^All went well\.\n\nNot done: writer .*Not today/);
  });

  test('a delegation that a person denies does not run, and the model is told', async () => {
    const { outcome, requests, began } = await team.lead(converse({ approval: true }), [
      block(`await delegate_to_writer('Write');`),
      saying('I was not allowed to.'),
    ]);
    await team.answer(outcome.questions[0], 'deny', { note: 'Too early.' });
    expect(promptOf(requests[1])).toContain('Too early.');
    expect(began()).toEqual([]);
  });

  async function expectSentBackThenStopped(code, reason) {
    const { outcome, requests } = await team.lead(converse(), block(code));
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'invalid_code' });
    expect(outcome.reason).toMatch(reason);
    expect(requests).toHaveLength(3);
    expect(requests[1].body.messages.at(-1).content).toMatch(reason);
  }

  // Alone, since other blocks need their time.
  test(
    'an endless loop goes back with the reason, then stops',
    { concurrent: false },
    (context) => {
      const { blockMs } = LIMITS;
      Object.assign(LIMITS, { blockMs: 100 });
      context.onTestFinished(() => void Object.assign(LIMITS, { blockMs }));
      return expectSentBackThenStopped('while (true) {}', /endless loop/);
    },
  );

  test('an endless allocation goes back with the reason, then stops', () =>
    expectSentBackThenStopped(
      'for (const all = []; ; ) all.push(new ArrayBuffer(1e7));',
      /memory/,
    ));

  test('a call that is written as prose goes back with the reason, then stops', async () => {
    const { outcome, requests, began } = await team.lead(
      converse(),
      saying('await delegate_to_finder("Look")'),
    );
    expect(requests[1].body.messages.at(-1).content).toContain('had no fence');
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'invalid_reply' });
    expect(outcome.reason).toContain('no fence');
    expect(began()).toEqual([]);
  });
});

test('a task can hold a pattern, between the tasks around it', async () => {
  const tasks = [
    find,
    { id: 'loop', pattern: 'route', objective: 'Polish', dependsOn: ['find'] },
    step('last', 'finder', { dependsOn: ['loop'] }),
  ];
  const { outcome, began } = await team.lead({ tasks }, [saying('writer'), saying('finish')]);
  expect(outcome.status).toBe('succeeded');
  expect(statesOf(outcome)).toEqual({
    find: 'succeeded',
    loop: 'succeeded',
    'loop/writer': 'succeeded',
    last: 'succeeded',
  });
  expect(JSON.stringify(began({ role: 'writer' })[0].inputs.find)).toContain('finder did');
  expect(JSON.stringify(began({ taskId: 'last' })[0].inputs.loop)).toContain('writer did: Polish');
});

test('handlers can decide a route, in a team with no model', async (context) => {
  const desk = await stageInMemoryFor(context, {
    team: {
      roles: { counter: { handler: 'count' } },
      pattern: { type: 'route', decider: 'propose', needsModel: 'isEarly', decide: 'overrule' },
    },
    module: `export const handlers = {
      count: ({ inputs }) => ({ output: (inputs.sections.counter ?? 0) + 1 }),
      isEarly: ({ inputs }) => ({ output: inputs.round === 1 }),
      propose: () => ({ output: 'finish' }),
      overrule({ inputs: { slots, proposal } }) {
        note('proposed', { proposal });
        return { output: slots.counter === 2 ? 'finish' : 'counter' };
      },
    };`,
  });
  expect(await desk.run()).toMatchObject({ status: 'succeeded', output: 2 });
  expect(desk.notes('proposed').map(({ proposal }) => proposal)).toEqual(['finish', null, null]);
});
