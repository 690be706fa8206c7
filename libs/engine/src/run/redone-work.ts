// Work that comes again under another id has no writes to take over. Its worker is told only the
// tools that the earlier work wrote with, so that an assignment does not grow with its run.
import type { Run } from './state';
import { outerOf, type Task } from './task';

export function toolsOfRedoneWork({ ledger, root }: Run, task: Task): string[] {
  const { redoes, isLiteral, undoes } = task.spec;
  if (undoes) return [];
  const around = outerOf(task)?.redoneByParts ?? [];
  if (!isLiteral) return [...new Set([...around, ...ledger.toolsOfLostTasks(root.tasks)])];

  const named = redoes?.flatMap((id) => ledger.toolsWithin(id)) ?? ledger.tools;
  // A pattern or a model gave it its id, and a rerun may give the same work another.
  return [...new Set([...around, ...named, ...ledger.unreusedTools])];
}

/** Taken before the first of a task's items or steps starts, since they do not redo each other. */
export function toolsRedoneByParts(run: Run, task: Task, items?: unknown[]): string[] {
  const { ledger } = run;
  const { graph, repeat } = task.spec;
  if (graph && !items) {
    // Its tasks keep their ids, and so know of their own writes.
    const ids = new Set(graph.tasks.map(({ id }) => id));
    const isKept = (id: string): boolean => (repeat ? id.startsWith('round.') : ids.has(id));
    const lost = ledger.toolsOfLostParts(task.id, isKept);
    return [...new Set([...toolsOfRedoneWork(run, task), ...lost])];
  }
  const earlier = items
    ? ledger.toolsOfMovedItems(task.id, items, task.isFresh)
    : ledger.toolsWithin(task.id);
  // In a rerun, the steps of a held pattern find out one by one which of them are reused.
  const isRedone = items !== undefined || task.isFresh;
  return [...new Set([...toolsOfRedoneWork(run, task), ...(isRedone ? earlier : [])])];
}
