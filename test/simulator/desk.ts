// A simulated team that runs a declared graph.
import { fingerprint, Team, TeamFile } from '@reeve/contracts';
import { APPROVAL_ABOVE, BUDGETS, callOf, pay, PAYER_FLAWS } from './outside';

const payer = { handler: 'clerk', tools: ['orders.get', 'pay', 'wipe'], timeout: '20s' };

const { models, modules, mcp, skills, traits, coordinator, ...settings } = TeamFile.parse({
  name: 'desk',
  models: { default: { model: 'scripted', maxOutputTokens: 200 } },
  tools: { pay: { approval: { amount: { exclusiveMinimum: APPROVAL_ABOVE } } } },
  schemas: { finding: { type: 'object', required: ['total', 'verdict'] } },
  roles: {
    analyst: {
      prompt: 'Look at the order.',
      tools: ['orders.get'],
      output: 'finding',
      grounded: { total: { tool: 'orders.get', path: 'total' } },
      timeout: '20s',
      onFailure: 'escalate',
    },
    clerk: { ...payer, tools: [...payer.tools, 'book'], fallback: 'deputy', concurrency: 2 },
    deputy: payer,
  },
  forbiddenTools: ['wipe'],
  tasks: [
    { id: 'analyse', role: 'analyst' },
    { id: 'review', role: 'clerk' },
    {
      id: 'pay',
      role: 'clerk',
      dependsOn: ['analyse', 'review'],
      when: { 'review.verdict': 'yes' },
    },
    {
      id: 'book',
      role: 'clerk',
      dependsOn: ['pay'],
      forEach: '{{input.entries}}',
      tool: 'book',
      inputs: { order: '{{input.order}}', entry: '{{item}}' },
    },
  ],
  merge: { agree: ['verdict'] },
  budget: { time: '20m', wait: '2m' },
  breaker: { failures: 3, cooldown: '5s' },
});

const team = Team.parse({
  ...settings,
  owner: 'desk',
  builtInTools: [],
  toolNames: ['book', 'orders.get', 'pay', 'wipe'],
  writingTools: ['book', 'pay', 'wipe'],
  serverNames: [],
  handlerNames: [],
  checkNames: [],
  modelNames: ['default'],
});

/** What a goal asks for, and how its roles will misbehave on their first attempt. */
function randomGoal(random, id) {
  const input = {
    order: id,
    amount: random.pick([50, 50, 500]),
    entries: random.pick([[], [1], [1, 2]]),
    analystSays: random.pick(['yes', 'yes', 'yes', 'no']),
    analystFlaw: random.pick(['none', 'none', 'none', 'invents', 'alters', 'needs_human']),
    payerFlaw: random.pick(PAYER_FLAWS),
  };
  const budget = random.pick(BUDGETS);
  return { id, goal: 'Settle the order', input, budget };
}

function handlersOf(outside) {
  async function clerk({ taskId, attempt, inputs }, { call }) {
    await call('orders.get');
    if (taskId === 'review') return { output: { verdict: 'yes' } };

    outside.payerSaw.push([inputs.analyse.verdict, inputs.review.verdict]);
    return pay(inputs.input, attempt, call);
  }
  return { clerk };
}

/** A model that reads the order and reports on it. It numbers its turns. */
function think({ brief, exchanges }, { analystSays, analystFlaw }) {
  const flaw = brief.includes('The last attempt was rejected') ? 'none' : analystFlaw;
  const [reply] = exchanges.flatMap(({ replies }) => replies.map((text) => JSON.parse(text)));
  const report = reply && {
    status: flaw === 'needs_human' ? flaw : 'succeeded',
    output: { total: flaw === 'alters' ? 999 : reply.value.total, verdict: analystSays, flaw },
    evidenceRefs: [flaw === 'invents' ? 'receipt:99.1' : reply.ref],
  };
  const call = report ? callOf('report_result', report) : callOf('orders_get', {});
  return { text: `turn ${exchanges.length}`, calls: [call] };
}

function goalsOf(random) {
  return ['a', 'b'].slice(0, random.pick([1, 1, 2])).map((id) => randomGoal(random, id));
}

export const DESK = { team, version: fingerprint(team), models, goalsOf, handlersOf, think };
