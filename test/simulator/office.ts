// A simulated team that a coordinator leads, by the pattern that each goal brings.
// Its roles are named like the desk's tasks, so people and invariants can treat both teams alike.
import { COORDINATOR, fingerprint, Team, TeamFile } from '@reeve/contracts';
import { APPROVAL_ABOVE, BUDGETS, callOf, pay, PAYER_FLAWS } from './outside';

export const THREAD = 'chat';

const { models, modules, mcp, skills, traits, coordinator, ...settings } = TeamFile.parse({
  name: 'office',
  models: { default: { model: 'scripted', maxOutputTokens: 200 } },
  tools: { pay: { approval: { amount: { exclusiveMinimum: APPROVAL_ABOVE } } } },
  roles: {
    review: { handler: 'look', timeout: '20s' },
    pay: { handler: 'settle', tools: ['pay', 'wipe'], timeout: '20s' },
    critic: { handler: 'criticise', timeout: '20s' },
  },
  forbiddenTools: ['wipe'],
  budget: { time: '20m', wait: '2m' },
  breaker: { failures: 3, cooldown: '5s' },
});

const team = Team.parse({
  ...settings,
  owner: 'office',
  roles: { ...settings.roles, [COORDINATOR]: { prompt: 'Lead.', timeout: '20s' } },
  // So little that a thread's third run condenses it.
  historyTokens: 30,
  toolNames: ['pay', 'wipe'],
  writingTools: ['pay', 'wipe'],
  builtInTools: [],
  serverNames: [],
  handlerNames: [],
  checkNames: [],
  modelNames: ['default'],
});

const PATTERNS = [
  { type: 'plan', review: 'critic' },
  {
    type: 'route',
    agents: { look: 'review', settle: ['human', 'pay'] },
    routeKeys: { settle: 'paid' },
  },
  { type: 'converse', delegation: 'tools' },
];

function goalsOf(random) {
  const ids = ['a', 'b', 'c'].slice(0, random.pick([1, 1, 1, 2, 2, 3]));
  return ids.map((id) => ({
    id,
    goal: `Settle order ${id}`,
    thread: ids.length > 1 ? THREAD : undefined,
    pattern: random.pick(PATTERNS),
    budget: random.pick([{}, random.pick(BUDGETS)]),
    input: {
      order: id,
      amount: random.pick([50, 50, 500]),
      payerFlaw: random.pick(PAYER_FLAWS),
      leaderFlaw: random.pick(['none', 'none', 'rambles', 'repeats', 'rephrases']),
      objections: random.pick([0, 0, 1, 2]),
    },
  }));
}

const HANDLERS = {
  look: () => ({ output: { text: 'It is due.' } }),
  settle({ taskId, attempt, inputs: { input } }, { call }) {
    // Another amount, so that a person who approves this one has not approved a repeat.
    const amount = input.amount + (taskId === 'pay' ? 0 : 10);
    return pay({ ...input, amount }, attempt, call);
  },
  criticise({ taskId, inputs }) {
    const approved = Number(taskId.split('.').at(-1)) > inputs.input.objections;
    const findings = approved ? [] : [{ task: 'review', problem: 'Look again.' }];
    return { output: { approved, findings } };
  },
};

const PLAN = [
  { id: 'review', role: 'review', objective: 'Look at it.' },
  { id: 'pay', role: 'pay', objective: 'Pay it.', dependsOn: ['review'], tools: ['pay'] },
];

function route(round, flaw) {
  return { text: ['look', 'settle'][round - 1] ?? (flaw === 'repeats' ? 'settle' : 'finish') };
}

function converse(exchanges, flaw) {
  const delegation = (role, task) => callOf(`delegate_to_${role}`, { task });
  if (exchanges.length === 0) {
    return { text: '', calls: [delegation('review', 'Look at it.'), delegation('pay', 'Pay it.')] };
  }
  if (exchanges.length === 1 && flaw === 'repeats') {
    return { text: '', calls: [delegation('pay', 'Pay it.')] };
  }
  const hasFailed = exchanges[0].replies.some((reply) => JSON.parse(reply).error);
  if (exchanges.length === 1 && flaw === 'rephrases' && hasFailed) {
    return { text: '', calls: [delegation('pay', 'Do pay it.')] };
  }
  return { text: 'It is settled.' };
}

/** A coordinator's model, which tells its duty from what it is offered. */
function think({ brief, tools, exchanges }, { leaderFlaw }) {
  const offers = (tool) => tools.some(({ name }) => name === tool);
  if (offers('delegate_to_pay')) return converse(exchanges, leaderFlaw);
  if (leaderFlaw === 'rambles' && !brief.includes('was rejected')) return { text: 'Let me see.' };
  if (offers('submit_plan')) return { text: '', calls: [callOf('submit_plan', { tasks: PLAN })] };

  const round = /^Round: (\d+)/m.exec(brief)?.[1];
  return round ? route(Number(round), leaderFlaw) : { text: 'Orders were settled.' };
}

export const OFFICE = {
  team,
  version: fingerprint(team),
  models,
  goalsOf,
  handlersOf: () => HANDLERS,
  think,
};
