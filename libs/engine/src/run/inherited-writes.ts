import { toolsOfWrites, type Inheritance, type Write } from '@reeve/contracts';

function addTo(groups: Map<string, Set<string>>, key: string, member: string): void {
  groups.set(key, (groups.get(key) ?? new Set<string>()).add(member));
}

/** The writes of the runs before a rerun, indexed so that no step has to go through them all. */
export class InheritedWrites {
  readonly byTask: ReadonlyMap<string, Write[]>;
  /** By tool: the tasks that wrote with it, and whose results this run does not reuse. */
  readonly #unreused = new Map<string, Set<string>>();
  /** By `forEach` task: the tools that its items, and their parts, wrote with. */
  readonly #ofItems = new Map<string, Set<string>>();

  constructor(writes: Inheritance['writes'] = []) {
    this.byTask = new Map(writes);
    for (const [taskId, made] of writes) {
      this.noteReuse(taskId, false);
      for (const { index } of taskId.matchAll(/\[/g)) {
        for (const tool of toolsOfWrites(made)) addTo(this.#ofItems, taskId.slice(0, index), tool);
      }
    }
  }

  get unreusedTools(): string[] {
    return [...this.#unreused].filter(([, tasks]) => tasks.size > 0).map(([tool]) => tool);
  }

  toolsOfItems(parentId: string): Iterable<string> {
    return this.#ofItems.get(parentId) ?? [];
  }

  /** A rejection or a rework takes a reuse back. */
  noteReuse(taskId: string, isReused: boolean): void {
    for (const tool of toolsOfWrites(this.byTask.get(taskId) ?? [])) {
      if (isReused) this.#unreused.get(tool)?.delete(taskId);
      else addTo(this.#unreused, tool, taskId);
    }
  }
}
