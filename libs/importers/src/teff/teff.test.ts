import { Goal } from '@reeve/contracts';
import { describe, expect, test } from 'vitest';
import { LedHistory } from '../../../engine/src/test/led-history';
import { fixture, imported, importedFrom } from '../test/importing';

const flow = (...steps) => importedFrom({ 'flow.json': { steps } });
const agent = (id, fields = {}) => ({ agent_step: { id, system: `Be ${id}.`, ...fields } });

test.each(['team', 'supervisor', 'supervise', 'graph'])('the %s form is a route', async (form) => {
  const { written, warnings } = await imported(fixture(`teff/${form}.yaml`));
  expect(warnings).toEqual([]);
  expect(written).toEqual({
    name: 'bakery',
    models: {
      default: {
        model: '${REEVE_MODEL:-qwen3:8b}',
        baseUrl: expect.stringMatching(/^\$\{OPENAI_BASE_URL:-http:.*:11434\/v1\}$/),
      },
    },
    pattern: {
      type: 'route',
      agents: { baker: 'baker' },
      routeKeys: { baker: 'recipe' },
      fallbackAgent: 'baker',
      doneKeys: ['recipe'],
      finishChain: ['pricer'],
      maxRounds: 3,
    },
    coordinator: { prompt: 'Send the order to the baker, then finish.' },
    roles: {
      baker: { prompt: 'Write the recipe.' },
      pricer: { prompt: 'Price it.', sections: { recipe: 'Recipe' } },
    },
  });
});

test('a route without a route key may run again, and a gate stays in its chain', async () => {
  const gate = { interrupt: { key: 'ok', prompt: 'Print it?' } };
  const { written } = await flow({
    supervisor: {
      fill_order: [['draft', 'text']],
      agents: { draft: [agent('draft', { output_key: 'text' }), gate] },
    },
  });
  expect(written.pattern).toEqual({
    type: 'route',
    agents: { draft: ['draft-agent', { human: 'Print it?' }] },
    routeKeys: { 'draft-agent': 'text' },
    fillOrder: [['draft', 'text']],
    maxRounds: 5,
  });
});

test('what a loop cannot keep is named, and the team is still valid', async () => {
  const { written, warned } = await flow({
    supervisor: {
      fallback: 'nobody',
      done_keys: ['stamp', 'search'],
      agents: {
        search: agent('search', { use_tools: ['web'] }),
        'time stamp': { transform: { action: 'now', output_key: 'stamp' } },
      },
    },
  });
  expect(written.pattern).toEqual({
    type: 'route',
    agents: { search: 'search', time_stamp: 'time-stamp' },
    maxRounds: 5,
  });
  expect(new Set(warned.map((key) => key.replace('steps[0].supervisor.', '')))).toEqual(
    new Set([
      'agents.search.agent_step.use_tools',
      'agents["time stamp"]',
      'fallback',
      'done_keys',
    ]),
  );
});

test('steps without a decider are tasks, each given what it reads', async () => {
  const llm = (prompt, output_key) => ({ llm: { prompt, output_key } });
  const { written, warningAt } = await importedFrom({
    'flow.json': {
      state: { initial: { topic: '{{bread}}' } },
      steps: [
        llm('On {topic}, as {{"a": 1}}', 'draft'),
        { loop: { body: [llm('Mend {draft}', 'draft')], done: llm('{draft} {mood}', 'final') } },
      ],
    },
  });
  expect(written.tasks).toEqual([
    { id: 'draft', role: 'draft', inputs: { topic: String.raw`\{{bread}}` } },
    { id: 'draft-2', role: 'draft-2', dependsOn: ['draft'] },
    { id: 'final', role: 'final', dependsOn: ['draft-2'], inputs: { draft: '{{draft-2}}' } },
  ]);
  expect(written.roles.draft.prompt).toContain('On {topic}, as {"a": 1}');
  expect(warningAt('steps[1]')).toContain('run once');
  expect(warningAt('steps[1].loop.done')).toContain('mood');
});

describe('a control step', () => {
  const llm = (output_key, prompt = 'Go.') => ({ llm: { prompt, output_key } });
  const pick = (input_key, field) => ({
    transform: { action: 'json_get', input_key, field, output_key: field },
  });
  const holds = ({ pattern, not }, text) =>
    not ? !holds(not, text) : new RegExp(pattern, 'u').test(text);

  test('`parallel` is tasks side by side, for which the next one waits', async () => {
    const branches = [llm('a', '{plan}'), [llm('b'), llm('c', '{b}')]];
    const { written, warnings } = await flow(
      llm('plan'),
      { parallel: { branches } },
      llm('sum', '{a} {c}'),
    );
    expect(written.tasks.map(({ id, dependsOn = [] }) => `${id}:${dependsOn}`)).toEqual([
      'plan:',
      'a:plan',
      'b:plan',
      'c:b',
      'sum:plan,a,c',
    ]);
    expect(warnings).toEqual([]);
  });

  test("`map` is a forEach, over a role's list or over those in the file", async () => {
    const map = (input_keys, prompt) => ({
      map: { input_keys, output_key: 'all', processor: llm('one', prompt) },
    });
    const found = await flow(
      llm('plan'),
      pick('plan', 'steps'),
      map(['steps'], '{steps}'),
      llm('sum', '{all}'),
    );
    expect(found.written.tasks.slice(1)).toMatchObject([
      { id: 'all', dependsOn: ['plan'], forEach: '{{plan.steps}}', inputs: { steps: '{{item}}' } },
      { inputs: { all: '{{all.results}}' } },
    ]);
    expect(found.written.schemas.plan.properties).toEqual({ steps: { type: 'array' } });

    const state = { initial: { room: ['bath', 'hall'], sum: [5, 7] } };
    const steps = [map(['room', 'sum'], '{room} {sum}')];
    const { written } = await importedFrom({ 'flow.json': { state, steps } });
    expect(written.tasks[0].forEach).toEqual([
      { room: 'bath', sum: 5 },
      { room: 'hall', sum: 7 },
    ]);
  });

  test('`branch` is a `when` on each case, and an approval is asked only in its own', async () => {
    const ask = { interrupt: { key: 'ok', prompt: 'Pay?' } };
    const cases = [{ value: 'big', steps: [ask, llm('reply')] }];
    const branch = { key: 'size', cases, default: [llm('reply')] };
    const { written } = await flow(llm('size'), { branch }, llm('mail', '{reply}'));
    const [, gate, big, other, mail] = written.tasks;

    expect(gate.pattern.agents.work).toEqual(['request', { human: 'Pay?' }]);
    expect(['Big.', 'bigger'].map((text) => holds(gate.when.size, text))).toEqual([true, false]);
    expect(['Big.', 'bigger'].map((text) => holds(other.when.size, text))).toEqual([false, true]);
    expect(big.dependsOn).toEqual([gate.id]);
    expect(mail).toMatchObject({
      dependsOn: ['size', { id: big.id, required: false }, { id: other.id, required: false }],
      inputs: { reply: { latestOf: ['{{reply}}', '{{reply-2}}'] } },
    });
  });

  test('nothing follows a `branch` without a default if no case fits', async () => {
    const branch = { key: 'size', cases: [{ value: 'a', steps: [llm('x')] }] };
    const { written } = await flow(llm('size'), { branch }, llm('mail'));
    expect(['A', 'b'].map((text) => holds(written.tasks[2].when.size, text))).toEqual([
      true,
      false,
    ]);
  });

  test('`loop` is a `repeat`, whose rounds see the one before', async () => {
    const body = [
      llm('draft', '{critique}'),
      llm('critique', '{draft}'),
      pick('critique', 'verdict'),
    ];
    const loop = {
      key: 'verdict',
      until: 'pass',
      max_rounds: 3,
      body,
      done: llm('final', '{draft}'),
    };
    const { written } = await flow(llm('brief'), { loop });
    const [, rounds, final] = written.tasks;

    expect(rounds).toMatchObject({
      repeat: { max: 3 },
      output: 'draft',
      tasks: [{ id: 'draft', inputs: { critique: '{{previous.critique}}' } }, { id: 'critique' }],
    });
    expect(holds(rounds.repeat.until['critique.verdict'], 'PASS')).toBe(true);
    expect(final.inputs).toEqual({ draft: '{{rounds}}' });
  });

  test('the step before an unbounded `loop` decides first, and after each round', async () => {
    const loop = { key: 'ok', until: 'yes', body: llm('mend'), done: llm('final') };
    const { written } = await flow(llm('ok'), { loop });
    const [, rounds, final] = written.tasks;
    expect(holds(rounds.when.ok, 'Yes')).toBe(false);
    expect(rounds.tasks.map(({ id }) => id)).toEqual(['mend', 'ok-2']);
    expect(final.dependsOn).toEqual(['ok', { id: 'rounds', required: false }]);
  });

  test('what a person has approved is not reworked', async () => {
    const loop = { key: 'ok', until: 'yes', body: llm('mend'), done: llm('final') };
    const { written, warningAt } = await flow(llm('draft'), { interrupt: { key: 'ok' } }, { loop });
    expect(written.tasks.map(({ id }) => id)).toEqual(['draft', 'final']);
    expect(warningAt('steps[2]')).toContain('rework');
  });
});

test("a step's sampling settings are those of its model", async () => {
  const { written, loaded } = await flow(
    agent('cold', { temperature: 0 }),
    agent('warm', { temperature: 0.9 }),
  );
  expect(loaded.models.default.temperature).toBe(0);
  expect(loaded.models[written.roles.warm.model].temperature).toBe(0.9);
});

test('steps before a decider are tasks before the one that holds it', async () => {
  const { written } = await flow(agent('scout'), {
    team: { roles: { cook: { system: 'Cook.' } } },
  });
  expect(written.tasks).toMatchObject([
    { id: 'scout' },
    { id: 'loop', dependsOn: ['scout'], pattern: { type: 'route', agents: { cook: 'cook' } } },
  ]);
});

test("a graph's other conditions are named, with the steps behind them", async () => {
  const { written, warned, text } = await importedFrom({
    'graph.json': {
      steps: ['a', 'b', 'c'].map((id) => ({ id, type: 'llm_chat', config: { system: 'Hi.' } })),
      edges: [
        { from: 'a', to: 'b' },
        { from: 'b', to: 'a' },
        { from: 'b', to: 'c', condition: 'score>3' },
      ],
    },
  });
  expect(written.tasks.map(({ id }) => id)).toEqual(['a', 'b']);
  expect(warned).toEqual(['steps[2]', 'edges[1]', 'edges[2]']);
  expect(text).toContain('steps[2] (c)');
  expect(text).toContain('edges[1] (b to a), edges[2] (b to c)');
});

describe('outside a route', () => {
  const ask = { interrupt: { key: 'ok', prompt: 'Pay?' } };
  const stop = { route: { routes: [{ when: 'risk>3', goto: 'STOP' }] } };
  const PAY = { human: 'Pay?' };
  const RISK = { human: expect.stringContaining('risk>3') };
  const chainOf = ({ written }) =>
    written.tasks.flatMap(({ role, pattern }) => role ?? Object.values(pattern.agents).flat());

  test.each([
    [
      [agent('check'), ask, ask, agent('pay')],
      ['check', PAY, PAY, 'pay'],
    ],
    [
      [ask, { team: { roles: { pay: { system: 'Pay.' } } } }],
      ['request', PAY, 'pay'],
    ],
    [
      [agent('check'), { branch: { cases: [{ value: 'big', steps: [ask] }] } }, agent('pay')],
      ['check', PAY, 'pay'],
    ],
    [
      [agent('check'), stop, agent('pay'), stop],
      ['check', RISK, 'pay'],
    ],
    [
      [agent('check'), ask, stop, agent('pay')],
      ['check', PAY, 'pay'],
    ],
  ])('a flow keeps its approvals and stops: %j', async (steps, chain) => {
    expect(chainOf(await flow(...steps))).toEqual(chain);
  });

  test.each([
    ['check ask, ask pay', ['check', PAY, 'pay']],
    ['check ask risk>3, ask pay, check pay', ['check', PAY, 'pay']],
    ['check note risk>3, note ask, ask pay, check pay', ['check', PAY, 'pay']],
    ['check note risk>3, check pay, pay ask', ['check', RISK, 'pay', PAY]],
    ['check pay, ask pay', ['request', PAY, 'check', 'pay']],
  ])('a graph keeps its approvals and stops: %s', async (wiring, chain) => {
    const steps = ['check', 'note', 'pay'].map((id) => ({ id, type: 'llm_chat' }));
    const edges = wiring.split(', ').map((edge) => {
      const [from, to, condition] = edge.split(' ');
      return { from, to, condition };
    });
    const gate = { id: 'ask', type: 'interrupt', config: ask.interrupt };
    const graph = { steps: [...steps, gate], edges };
    expect(chainOf(await importedFrom({ 'graph.json': graph }))).toEqual(chain);
  });
});

test.each([
  [{ steps: [], include: ['a.json'] }, 'includes itself'],
  [{ steps: [], include: 'gone.yaml' }, 'gone.yaml: There is no such file'],
  [{ steps: [{ transform: { action: 'now' } }] }, 'no team here'],
  [{ steps: [{ team: { leader: { system: 'Lead.' } } }] }, 'has no routes'],
  [{ steps: [{ id: 'a', type: 'llm' }], edges: [{ from: 'a', to: 'b' }] }, 'no step "b"'],
])('%j is refused', async (workflow, cause) => {
  await expect(importedFrom({ 'a.json': workflow })).rejects.toThrow(cause);
});

describe('as it runs', () => {
  const llm = (output_key, prompt = 'Go.') => ({ llm: { prompt, output_key } });
  const ask = { interrupt: { key: 'reply', prompt: 'Good? {{x}}' } };
  async function started(...steps) {
    const { loaded, written } = await flow(...steps);
    const coordinator = { ...Object.values(loaded.team.roles)[0], prompt: 'Lead.' };
    const team = { ...loaded.team, roles: { coordinator, ...loaded.team.roles } };
    return Object.assign(new LedHistory(team, Goal.parse({ goal: 'Bake' })), { written });
  }

  test('an `interrupt` whose value a role reads gives it that value', async () => {
    const run = await started(llm('draft'), ask, llm('final', '{reply}'));
    expect(run.says('draft', 'Rye.').working).toEqual([]);
    expect(run.signals('reply', 'Less salt.').assignment('final').inputs.reply).toBe('Less salt.');
  });

  test('an answer chooses a `branch`, and one that is no text chooses none', async () => {
    const branch = { key: 'reply', cases: [{ value: 'yes', steps: [llm('pay')] }] };
    const answered = async (value) =>
      (await started(ask, { branch })).signals('reply', value).working;
    expect(await Promise.all(['Yes.', 'no', null, false].map(answered))).toEqual([
      ['pay'],
      [],
      [],
      [],
    ]);
  });

  test('a `loop` reworks with the answer until a person agrees', async () => {
    const body = llm('draft', '{draft} {reply}');
    const loop = { key: 'reply', until: 'yes', body, done: llm('final', '{draft}') };
    const run = await started(llm('draft'), ask, { loop });
    const mend = run.says('draft', 'Rye.').signals('reply', 'Less salt.').working[0];
    expect(run.assignment(mend).inputs.reply.latestOf).toEqual(['Less salt.', null]);

    expect(run.says(mend, 'Mild rye.').working).toEqual([]);
    run.signals('reply', 'yes');
    expect(run.assignment('final').inputs.draft.latestOf.at(-1)).toEqual({ text: 'Mild rye.' });
  });

  test.each([
    [{ route: { key: 'reply', routes: [{ when: 'reply=no', goto: 'STOP' }] } }],
    [{ route: { routes: [{ when: 'reply=no', goto: 'STOP' }] } }],
    [{ loop: { key: 'reply', until: 'yes', max_rounds: 2, body: llm('mend') } }],
  ])('no work gets past an answer that Reeve cannot follow: %j', async (step) => {
    const { written } = await flow(llm('draft'), ask, step, llm('pay', '{reply}'));
    expect(JSON.stringify(written.tasks)).toContain('"human"');
  });

  const routed = (agents, settings = {}) => ({
    supervisor: { system: 'Lead.', agents, ...settings },
  });
  const body = [llm('recipe', '{plan} {verdict}'), llm('verdict', '{recipe}')];
  const loop = { key: 'verdict', until: 'pass', max_rounds: 3, body };

  test("a route's `loop` is a graph, which reads the route's slots and fills one", async () => {
    const agents = { planner: llm('plan'), baker: { loop } };
    const run = await started(routed(agents, { done_keys: ['recipe'] }));
    expect(run.written.pattern.agents.baker).toEqual({ graph: 'baker-steps' });

    run.says('@route.1', 'planner').says('plan', 'Rye.').says('@route.2', 'baker');
    expect(run.assignment(run.working[0]).inputs.sections).toEqual({ plan: 'Rye.' });
    for (const [recipe, verdict] of [
      ['Salty.', 'again'],
      ['Mild.', 'pass'],
    ]) {
      run.says(run.working[0], recipe).reports(run.working[0], verdict);
    }
    expect(run.outcome).toMatchObject({ status: 'succeeded', answer: 'Mild.' });
  });

  test("a denial in the finish's graph stops what follows", async () => {
    const finish = [
      { parallel: { branches: [llm('a'), llm('b')] } },
      llm('sum', '{plan}'),
      { interrupt: { key: 'ok' } },
      llm('pay'),
    ];
    const run = await started(routed({ planner: llm('plan') }, { finish, done_keys: ['plan'] }));
    run.says('@route.1', 'planner').says('plan', 'Rye.');
    expect(run.working).toEqual(['finish-steps/a', 'finish-steps/b']);
    run.says('finish-steps/a', 'A').says('finish-steps/b', 'B');
    expect(run.assignment('finish-steps/sum').inputs.sections).toEqual({ plan: 'Rye.' });
    while (run.working.length > 0) run.says(run.working[0], 'work');
    expect(run.answers('deny').ending).toBe('cancelled: denied');
    expect(run.assigned).not.toContain('finish-steps/pay');
  });

  test('a round is not promised the value of a step that is left out', async () => {
    const join = { transform: { action: 'join', output_key: 'all' } };
    const { warningAt } = await flow({ loop: { ...loop, body: [join, llm('verdict', '{all}')] } });
    expect(warningAt('steps[0].loop.body[1]')).toContain('no role gives it: all');
  });

  test('steps that must fill several slots of a route stay a chain', async () => {
    const both = { parallel: { branches: [llm('a'), llm('b')] } };
    const { written } = await flow(routed({ both }, { done_keys: ['a', 'b'] }));
    expect(written.pattern.agents.both).toEqual(['a', 'b']);
  });
});
