import { fingerprint, mayStand, required, type Inheritance, type Write } from '@reeve/contracts';
import { mayHaveWritten } from '../children/ledger';

export interface LedgerEntry {
  task: string;
  write: Write;
  /** Among the writes of its task, from 1. */
  place: number;
  /** A fingerprint of each `forEach` item that it was made for. */
  item?: string;
  /** The role that made it, if this run did, until a step is added to undo it. */
  maker?: string;
}

/** What an attempt gave as its output, and the writes of its task until then. */
interface AttemptOutput {
  attempt: number;
  output: unknown;
  writes: Write[];
}

function addTo<T>(groups: Map<string, Set<T>>, key: string, member: T): void {
  groups.set(key, (groups.get(key) ?? new Set<T>()).add(member));
}

/** `a[0]/b` lies within `a` and `a[0]`. */
function enclosingIdsOf(taskId: string): string[] {
  return [...taskId.matchAll(/[[/]/g)].map(({ index }) => taskId.slice(0, index));
}

function toolsOf(entries: Iterable<LedgerEntry> = []): string[] {
  return [
    ...new Set([...entries].flatMap(({ write }) => (mayHaveWritten(write) ? write.tool : []))),
  ];
}

/** Every write of a run and of the runs that it reruns, in the order in which they were reported. */
export class Ledger {
  readonly #entries = new Set<LedgerEntry>();
  /** By task, then by key. */
  readonly #own = new Map<string, Map<string, LedgerEntry>>();
  /** By task: its own, and those of its items and steps. */
  readonly #within = new Map<string, Set<LedgerEntry>>();
  /** By tool: those that may stand. */
  readonly #mayStand = new Map<string, Set<LedgerEntry>>();
  /** By task: the tools that it wrote with in earlier runs. */
  readonly #inherited = new Map<string, string[]>();
  /** By tool: the tasks among those whose results this run does not reuse. */
  readonly #unreused = new Map<string, Set<string>>();
  /** By task: the results that came after a write. */
  readonly #reports = new Map<string, Set<AttemptOutput>>();
  #toolsOfLostTasks?: string[];

  constructor(inherited: Inheritance['writes'] = []) {
    for (const [task, writes, item] of inherited) {
      for (const write of writes) this.record(task, write, { item });
    }
    for (const [task, entries] of this.#own) {
      this.#inherited.set(task, toolsOf(entries.values()));
      this.noteReuse(task, false);
    }
  }

  /** A write that is known already keeps its place, unless it had come to nothing, or an earlier run left it in doubt. */
  record(task: string, write: Write, { item, maker }: Pick<LedgerEntry, 'item' | 'maker'>): void {
    const before = this.find(task, write.key);
    const entry = this.#enter(task, write);
    entry.item = item;
    const wasOpen = before !== undefined && before.state !== 'done';
    const isAnew = wasOpen && mayStand(write) && (!mayStand(before) || entry.maker === undefined);
    if (before?.state !== 'done') entry.maker = maker;

    if (isAnew) this.#entries.delete(entry);
    this.#entries.add(entry);
    for (const id of [task, ...enclosingIdsOf(task)]) {
      if (isAnew) this.#within.get(id)?.delete(entry);
      addTo(this.#within, id, entry);
    }
    if (mayStand(write)) addTo(this.#mayStand, write.tool, entry);
    else this.#mayStand.get(write.tool)?.delete(entry);
  }

  /** No other work can repeat an undo, so only its own task knows of it. */
  recordUndo(task: string, write: Write): void {
    this.#enter(task, write);
  }

  #enter(task: string, write: Write): LedgerEntry {
    const own = this.#own.get(task) ?? new Map<string, LedgerEntry>();
    const entry = own.get(write.key) ?? { task, write, place: own.size + 1 };
    // An attempt that only reuses a write does not know how often it was tried.
    entry.write = { ...write, tries: Math.max(write.tries, entry.write.tries) };
    this.#own.set(task, own.set(write.key, entry));
    return entry;
  }

  find(task: string, key: string): Write | undefined {
    return this.#own.get(task)?.get(key)?.write;
  }

  /** For what becomes of a write after its task has ended. */
  amend(task: string, key: string, news: Partial<Write>): void {
    const entry = required(this.#own.get(task)?.get(key), 'the write');
    entry.write = { ...entry.write, ...news };
    entry.maker = undefined;
    if (!mayStand(entry.write)) this.#mayStand.get(entry.write.tool)?.delete(entry);
  }

  /** What this run has written within a task, or anywhere, and has not begun to undo. The latest first. */
  madeWithin(task?: string): LedgerEntry[] {
    const entries = task === undefined ? this.#entries : (this.#within.get(task) ?? []);
    return [...entries].filter(({ maker, write }) => maker && mayStand(write)).reverse();
  }

  /** A rejection or a rework takes a reuse back. */
  noteReuse(task: string, isReused: boolean): void {
    for (const tool of this.#inherited.get(task) ?? []) {
      if (isReused) this.#unreused.get(tool)?.delete(task);
      else addTo(this.#unreused, tool, task);
    }
  }

  get inheritance(): Inheritance['writes'] {
    return [...this.#entries].map(({ task, write, item }) =>
      item === undefined ? [task, [write]] : [task, [write], item],
    );
  }

  get writes(): Write[] {
    return [...this.#entries].map(({ write }) => write);
  }

  writesOf(task: string): Write[] {
    return [...(this.#own.get(task)?.values() ?? [])].map(({ write }) => write);
  }

  standingWritesOf(task: string): Write[] {
    return this.writesOf(task).filter(mayStand);
  }

  noteReport(task: string, attempt: number, output: unknown): void {
    const writes = this.standingWritesOf(task);
    if (writes.length > 0) addTo(this.#reports, task, { attempt, output, writes });
  }

  /** Each with those of its writes that may still stand. */
  reportsOf(task: string): AttemptOutput[] {
    const stands = (write: Write): boolean => mayStand(this.find(task, write.key) ?? write);
    return [...(this.#reports.get(task) ?? [])].map((report) => ({
      ...report,
      writes: report.writes.filter(stands),
    }));
  }

  // Each of these names the tools of some writes that may stand.

  get tools(): string[] {
    return [...this.#mayStand].flatMap(([tool, entries]) => (entries.size > 0 ? tool : []));
  }

  toolsWithin(task: string): string[] {
    return toolsOf(this.#within.get(task));
  }

  get unreusedTools(): string[] {
    return [...this.#unreused].flatMap(([tool, tasks]) => (tasks.size > 0 ? tool : []));
  }

  /** Of the items of a `forEach` that wrote, and whose index now belongs to another item or none. */
  toolsOfMovedItems(parent: string, items: unknown[], mayDiffer: boolean): string[] {
    const hasMoved = ({ task, item }: LedgerEntry): boolean => {
      const index = parseInt(task.slice(parent.length + 1));
      if (task === parent) return true;
      // Format 1 did not record the item.
      return item === undefined ? mayDiffer : !item.includes(fingerprint(items[index]));
    };
    return toolsOf([...(this.#within.get(parent) ?? [])].filter(hasMoved));
  }

  /** Of what a task held before, and that is not among the tasks of its graph now. */
  toolsOfLostParts(holder: string, isKept: (id: string) => boolean): string[] {
    const isLost = ({ task }: LedgerEntry): boolean =>
      !isKept(task.slice(holder.length + 1).split(/[[/]/, 1)[0] ?? '');
    return toolsOf([...(this.#within.get(holder) ?? [])].filter(isLost));
  }

  /** Of the tasks of earlier runs that are not among the `declared` ones, which never change. */
  toolsOfLostTasks(declared: ReadonlyMap<string, unknown>): string[] {
    this.#toolsOfLostTasks ??= toolsOf(
      [...this.#entries].filter(
        ({ task }) => this.#inherited.has(task) && !declared.has(enclosingIdsOf(task)[0] ?? task),
      ),
    );
    return this.#toolsOfLostTasks;
  }
}
