// Work that comes again under another id has no writes to take over, so using these tools asks first.
import { toolsOfWrites } from '@reeve/contracts';
import type { Run, Task } from './state';

export function toolsThatMayRepeat(run: Run, task: Task): string[] {
  const { mayRepeat: doubted = [], isLiteral } = task.spec;
  // A literal step has its id from a pattern or a model, and a rerun may give the same work another.
  const unreused = isLiteral ? run.inherited.writes.unreusedTools : [];
  return [...new Set([...doubted, ...task.mayRepeat, ...unreused])];
}

/** What a new task has from the one around it, and from the parts of the one that it replaces. */
export function carriedOver(before: Task | undefined, outer: Task | undefined): readonly string[] {
  const around = outer?.mayRepeat ?? [];
  return before ? [...new Set([...around, ...toolsWrittenWithin(before)])] : around;
}

/** In a rerun whose list was made afresh, an item that wrote before may now have another index. */
export function carriedToItems({ inherited }: Run, parent: Task): string[] {
  const earlier = parent.isFresh ? inherited.writes.toolsOfItems(parent.id) : [];
  return [...new Set([...parent.mayRepeat, ...earlier])];
}

/** The tools that these tasks, their steps and their items have written with. */
export function toolsWrittenBy(tasks: Iterable<Task>): string[] {
  const tools = [...tasks].flatMap((task) => [
    ...toolsOfWrites(task.writes.values()),
    ...toolsWrittenWithin(task),
  ]);
  return [...new Set(tools)];
}

function toolsWrittenWithin({ children, inner, mayRepeat }: Task): string[] {
  const parts = children ?? inner?.tasks.values() ?? [];
  return [...new Set([...mayRepeat, ...toolsWrittenBy(parts)])];
}
