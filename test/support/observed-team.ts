// A team whose runs do everything that traces, metrics and logs tell of.
import { calling, reporting, toolCall } from 'reeve/testing';

/** In every goal, prompt, argument, result and error, so that a test can look for leaks. */
export const PRIVATE = 'marzipan';

export const module = `
export const tools = [
  { name: 'look', effect: 'read', run: ({ size = 1 }) => ({ found: '${PRIVATE}'.repeat(size) }) },
  { name: 'fault', effect: 'read', run() { throw new Error('${PRIVATE}'); } },
  { name: 'pay', run: () => ({ paid: '${PRIVATE}' }) },
];

const jobs = {
  look: (assignment, { call }) => call('look', assignment.inputs),
  fault: (assignment, { call }) => call('fault'),
  async wait({ runId }, { call, signal }) {
    await call('look');
    note('waiting', { runId });
    await until(runId, signal);
  },
};
export const handlers = {
  async work(assignment, context) {
    await jobs[assignment.objective](assignment, context);
    return { output: '${PRIVATE}' };
  },
};
`;

export function teamWith(model) {
  const price = { input: 1000, output: 5000 };
  return {
    models: { default: { model: 'scripted', baseUrl: model.url, price } },
    tools: { pay: { approval: true } },
    roles: {
      analyst: { prompt: `Find the ${PRIVATE}.`, tools: ['look', 'pay'] },
      clerk: { handler: 'work', tools: ['look', 'fault'], attempts: 1 },
    },
    breaker: { failures: 1000 },
  };
}

/**
 * The first attempt calls two tools that it may not, pays once a person approves, and then cites a
 * receipt that does not exist. The second is honest. That makes five model calls.
 */
export function script({ turn, brief, refs }) {
  if (brief.includes(`receipt:${PRIVATE}`)) {
    if (turn === 0) return calling(toolCall('look', { for: PRIVATE }));
    return reporting({ text: PRIVATE }, refs);
  }
  if (turn === 0) return calling(toolCall('fault'), toolCall(`get_${PRIVATE}`));
  if (turn === 1) return calling(toolCall('pay', { for: PRIVATE }));
  return reporting({ text: PRIVATE }, [`receipt:${PRIVATE}`]);
}

export const ANALYSE = { id: 'analyse', role: 'analyst', objective: `Weigh the ${PRIVATE}` };

export const clerkTask = (objective, fields = {}) => ({
  id: objective,
  role: 'clerk',
  objective,
  ...fields,
});
