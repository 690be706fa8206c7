// A team without tasks, so that each goal can bring its own pattern, and its own script for the model.
import { randomUUID } from 'node:crypto';
import { NO_BREAKER } from '../scenarios/stage';
import { stageInMemory } from './memory-stage';
import { calling, saying, startModel, toolCall } from 'reeve/testing';

export const planning = (...tasks) => calling(toolCall('submit_plan', { tasks }));
export const answering = (answer) => calling(toolCall('submit_plan', { answer }));
export const block = (code) => saying(`\`\`\`js\n${code}\n\`\`\``);
export const step = (id, role, fields = {}) => ({ id, role, objective: `Do ${id}`, ...fields });

/** All that a request shows the model. */
export const promptOf = (request) => JSON.stringify(request.body.messages);

const MODULE = `
export const tools = [
  { name: 'send', run: (args) => (note('sent', args), { sent: true }) },
  { name: 'dump', effect: 'read', run: () => 'x'.repeat(1_000_000) + 'NEEDLE' + 'x'.repeat(1_000_000) },
];

/** The objective says what to do beyond answering. */
async function work(assignment, { call, signal }) {
  const { runId, taskId, workerRole: role, objective, inputs, history, feedback } = assignment;
  note('began', { runId, taskId, role, objective, inputs, history, feedback });
  if (objective.includes('refuse')) return { status: 'refused', errors: ['Not today.'] };
  if (objective.includes('dump')) {
    const { value } = await call('dump');
    return { output: objective.includes('whole') ? value : value.length + ' characters' };
  }
  if (role === 'writer' && objective.includes('send')) await call('send', { runId });
  if (role === 'writer' && inputs.input?.gate) {
    note('waiting', { runId });
    await until(inputs.input.gate, signal);
  }
  return { output: role + ' did: ' + objective + (feedback ? ' (mended)' : '') };
}
const sign = ({ duty }) => ({ output: 'Signed: ' + duty.transcript.at(-1).text, signal: { status: 'completed' } });
export const handlers = { work, sign };
`;

const ROLES = {
  finder: { description: 'Finds facts.', handler: 'work', tools: ['dump'] },
  writer: { description: 'Writes them up.', handler: 'work', tools: ['send'] },
};

/** `team` adds to the team file, and its `roles` to the two handlers. */
export async function ledTeam({ roles, ...team } = {}, stageOf = stageInMemory) {
  const scripts = new Map();
  // Every prompt of a run shows its constraints, so runs can share the model side by side.
  const model = await startModel((request) =>
    scripts.get(/script=(\S+)/.exec(request.brief)[1])(request),
  );
  const staged = await stageOf({
    coordinator: true,
    model,
    module: MODULE,
    team: { roles: { ...ROLES, ...roles }, breaker: NO_BREAKER, ...team },
  });

  /** `script` is a function of the request, or a list of replies (or such functions) in order. */
  async function begin(goal, script) {
    const id = goal.id ?? randomUUID();
    const requests = [];
    scripts.set(id, (request) => {
      const position = requests.push(request) - 1;
      const reply = Array.isArray(script) ? script[position] : script;
      if (!reply) throw new Error(`Call ${position + 1} was not expected.`);
      return typeof reply === 'function' ? reply(request) : reply;
    });
    await staged.client.submit({ id, goal: 'Do the work', constraints: [`script=${id}`], ...goal });
    return {
      id,
      requests,
      began: (fields = {}) => staged.noted('began', { runId: id, ...fields }),
      outcome: () => staged.client.follow(id),
    };
  }

  return {
    ...staged,
    begin,
    /** Runs a goal until it ends or waits for a person. */
    async lead(goal, script) {
      const run = await begin(goal, script);
      return { ...run, outcome: await run.outcome() };
    },
    async stop() {
      await staged.stop();
      await model.stop();
    },
  };
}
