// Whose work goes first when a role has more than it can do. docs/operating/load.md has the order.
import { DEFAULT_PRIORITY, LAST_PRIORITY } from '@reeve/contracts';
import type { Run } from '../run/state';
import { outwardFrom, type Task } from '../run/task';

/** The items of a large batch would otherwise keep every new run waiting. */
function beginsItem(task: Task): boolean {
  const isInItem = [...outwardFrom(task)].some(({ origin }) => origin);
  return task.origin !== undefined || (isInItem && task.dependencies.length === 0);
}

/** For a task with a worker or on its way to one. The lowest goes first. */
export function rankOfWork(run: Run, task: Task): number {
  const isResumed = (task.attempt?.assignment.dispatch ?? 1) > 1;
  if (isResumed || task.spec.undoes) return -1;

  const priority = run.start.goal.priority ?? DEFAULT_PRIORITY;
  const hasStarted = run.waitedMs > 0 || run.assignments > run.dispatched.size;
  const goesOn = task.attempts > 1 || (hasStarted && !beginsItem(task));
  if (priority < DEFAULT_PRIORITY) return goesOn ? priority : priority + 0.5;
  return goesOn ? priority : priority + LAST_PRIORITY;
}
