// Reeve's teams. Only the bounds on parallel work and on a run's size differ from the defaults.
import { fileURLToPath } from 'node:url';
import { PROMPT } from './desk.mjs';

const modules = [fileURLToPath(new URL('module.mjs', import.meta.url))];
const budget = { assignments: 200_000 };

/** A part for each of the goal's `items`, then their join. */
export const FAN_TEAM = {
  modules,
  budget,
  roles: { worker: { handler: 'partOrJoin', concurrency: 256 } },
  pattern: { type: 'tasks', maxParallel: 1000 },
  tasks: [
    { id: 'part', role: 'worker', objective: 'Do one part', forEach: '{{input.items}}' },
    { id: 'join', role: 'worker', objective: 'Join the parts', dependsOn: ['part'] },
  ],
};

/** The same, but a goal with `ship` waits for a person in its join. */
export const SHIPPING_TEAM = {
  ...FAN_TEAM,
  tools: { 'parts.ship': { approval: true } },
  roles: { worker: { ...FAN_TEAM.roles.worker, tools: ['parts.ship'] } },
};

/** The same, but each item goes through a graph of three tasks. */
export const BATCH_TEAM = {
  ...FAN_TEAM,
  tasks: [
    {
      id: 'part',
      forEach: '{{input.items}}',
      tasks: [
        { id: 'first', role: 'worker' },
        { id: 'second', role: 'worker', dependsOn: ['first'] },
        { id: 'third', role: 'worker', dependsOn: ['second'] },
      ],
    },
    FAN_TEAM.tasks[1],
  ],
};

/** A run that waits until the time in its input. */
export const WAITING_TEAM = {
  modules,
  roles: { worker: { handler: 'countLink' } },
  tasks: [{ id: 'sleep', wait: { until: '{{input.at}}' } }],
};

/** Each goal brings its own chain of tasks. */
export const CHAIN_TEAM = {
  modules,
  budget,
  roles: { worker: { handler: 'countLink' } },
  pattern: 'tasks',
};

/** One task, which a model does. */
export const MODEL_TEAM = {
  roles: { worker: { prompt: 'Report the number of the ticket.', concurrency: 1000 } },
  tasks: [{ id: 'read', role: 'worker' }],
};

/** A model settles a ticket. The values of its write are traced, as they are by default. */
export const DESK_TEAM = {
  modules: [fileURLToPath(new URL('desk.mjs', import.meta.url))],
  tools: { refunds_issue: { checks: ['refundIsDue'] } },
  roles: {
    clerk: {
      prompt: PROMPT,
      tools: ['tickets_get', 'orders_get', 'customers_get', 'refunds_list', 'refunds_issue'],
      concurrency: 256,
    },
  },
  tasks: [{ id: 'settle', role: 'clerk', objective: 'Settle ticket {{input.ticket}}.' }],
};
