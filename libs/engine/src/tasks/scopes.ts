// Tasks that hold others: the items of a `forEach`, a graph, a loop or a pattern.
import { LIMITS, preview, required, type JsonObject } from '@reeve/contracts';
import { advanceScope } from '../patterns';
import type { Decision } from '../run/decision';
import { setbacksAmong } from '../run/evolve-graph';
import type { Run } from '../run/state';
import type { Task } from '../run/task';
import { expand, TemplateError } from '../values/templates';
import { contextOf, goalOf, resultsOfRound } from './context';
import { denyTask, failTask } from './failures';
import { allTasksIn } from './steps';

function requireRoom({ tasks }: Run, more: number, cause: string): void {
  if (tasks.size + more <= LIMITS.tasksPerRun) return;
  throw new TemplateError(
    `${cause}, and a run may have ${LIMITS.tasksPerRun} tasks. Split the goal.`,
  );
}

export function fanOut(decision: Decision, { id, spec }: Task, readable: JsonObject): void {
  const items = expand(spec.forEach, readable);
  if (!Array.isArray(items)) {
    throw new TemplateError(`forEach needs a list, and got ${preview(items)}.`);
  }
  const held = spec.graph ? allTasksIn(spec.graph.tasks).length : 0;
  const each = held > 0 ? ` of ${held + 1} tasks each` : '';
  requireRoom(decision.run, items.length * (held + 1), `forEach has ${items.length} items${each}`);
  decision.emit({ type: 'task_expanded', taskId: id, items });
}

export function joinItems(decision: Decision, parent: Task, children: Task[]): void {
  const setbacks = setbacksAmong(children);
  const [example] = setbacks;
  if (example && setbacks.length > (parent.spec.maxFailures ?? 0)) {
    const count = `${setbacks.length} of ${children.length} items did not succeed.`;
    const end = setbacks.every(({ state }) => state === 'denied') ? denyTask : failTask;
    return end(decision, parent, `${count} ${example.id}: ${example.reason}`);
  }
  decision.emit({ type: 'task_ended', taskId: parent.id, state: 'succeeded' });
}

function contextOfRound({ scope, spec, dependencies: [before] }: Task): JsonObject {
  const previous = before ? resultsOfRound(before.task) : null;
  return { ...scope.context, round: spec.round, previous };
}

export function openScope(decision: Decision, task: Task, readable: JsonObject): void {
  const { graph, round } = task.spec;
  if (graph) requireRoom(decision.run, graph.tasks.length, `It holds ${graph.tasks.length} more`);

  const context = round === undefined ? contextOf(task, readable).inputs : contextOfRound(task);
  const goal = goalOf(task, readable);
  decision.emit({ type: 'pattern_started', taskId: task.id, goal, context });
  // At once, so that its tasks take their places ahead of the next item.
  if (graph) advanceScope(decision, required(task.inner, 'its scope'));
}
