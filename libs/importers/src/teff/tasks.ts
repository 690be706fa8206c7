// Steps as a list of tasks. A loop's steps are a list within it.
import type { JsonObject, Link } from '@reeve/contracts';
import { escapeTemplates } from '@reeve/engine';
import { Names } from '../names';
import { withoutSecrets } from '../secrets';
import { type Cast, gateOf, type Part, promptIn, warnOfUnfilled } from './cast';
import type { Step } from './steps';

const RESERVED = ['goal', 'input', 'item', 'disagreements', 'round', 'previous', 'sections'];
const LATEST = 'Of the values under "latestOf", use the last that is neither null nor skipped.';
const SECTIONS = 'If your inputs lack such a value, or it is null, use the one under "sections".';

export interface Task extends JsonObject {
  id: string;
}

/** Where a value of teff's state comes from. */
export interface Source {
  list: Tasks;
  task: string;
  /** The role whose output it is, or is a field of. */
  role?: string;
  field?: string;
  /** A person sends it. */
  isAnswer?: boolean;
  /** Its task may be skipped. */
  isOptional?: boolean;
  /** Makes it readable, if it can be. A loop passes on only one of its tasks' outputs. */
  expose?(): boolean;
}

/** Whether each is required, by id. */
export type Dependencies = Map<string, boolean>;

/** A point in the flow: what the next task waits for, and what it can read. */
export interface Position {
  after: Dependencies;
  when?: JsonObject;
  /** The sources of each slot. The last one that has run holds its value. */
  slots: Map<string, Source[]>;
}

export function pathOf({ task, field, isOptional }: Source): string {
  // The output of a skipped task has no fields.
  return field === undefined || isOptional ? task : `${task}.${field}`;
}

interface Reading {
  part: Part;
  slot: string;
  task: Task;
  values: unknown[];
}

export class Tasks {
  readonly list: Task[] = [];
  at: Position;
  /** What the task that holds this list must depend on, for these tasks to read it. */
  readonly outer: Dependencies = new Map();
  /** Set within a route, whose slots are known only later: the slots that each role is given here. */
  givenInRoute?: Map<Part, ReadonlySet<string>>;
  private readonly ids: Names;
  /** The role and the gates of each task that has any. */
  private readonly chains = new Map<Task, Link[]>();
  /** The latest task, while a gate that comes next can join it. */
  private gateable?: { task: Task; at: Position };
  /** Of slots that no task of this list had filled yet. */
  private readonly earlyReadings: Reading[] = [];

  /** `carried` are the slots that a round of the loop leaves for the next. */
  constructor(
    readonly cast: Cast,
    private readonly parent?: Tasks,
    private readonly carried: ReadonlySet<string> = new Set(),
  ) {
    this.ids = parent?.ids ?? new Names('task', RESERVED);
    this.givenInRoute = parent?.givenInRoute;
    this.at = { after: new Map(), slots: new Map(parent?.at.slots) };
  }

  /** Adds a task at the present position, and moves past it. */
  add(name: string, fields: JsonObject, reads: Dependencies = new Map()): Task {
    const { after, when, slots } = this.at;
    const dependsOn = [...new Map([...after, ...reads])].map(([id, required]) =>
      required || after.get(id) ? id : { id, required },
    );
    const task = { id: this.ids.unique(name), dependsOn, when, ...fields };
    this.list.push(task);
    this.at = { after: new Map([[task.id, true]]), slots };
    return task;
  }

  fill(slot: string, sources: Source[]): void {
    // The latest comes last.
    const others = [...this.at.slots].filter(([name]) => name !== slot);
    this.at.slots = new Map([...others, [slot, sources]]);
  }

  /** Gives the path of a source, and notes in `reads` the task that must have ended first. */
  read(source: Source, reads: Dependencies): string {
    source.expose?.();
    if (source.list === this) reads.set(source.task, !source.isOptional);
    else this.parent?.read(source, this.outer);
    return pathOf(source);
  }

  /** The one source that surely holds a slot's value, if it can be read. */
  soleSourceOf(slot: string | undefined): Source | undefined {
    const [source, another] = this.at.slots.get(slot ?? '') ?? [];
    return source && !another && !source.isOptional && source.expose?.() !== false
      ? source
      : undefined;
  }

  addPattern(pattern: JsonObject): void {
    const isRequired = this.list.every(({ when }) => when === undefined);
    this.add('loop', { pattern }, new Map(this.list.map(({ id }) => [id, isRequired])));
  }

  /** Only a route has gates. So the task before one holds a single route, of its role and the gate. */
  addGate(gate: Step): void {
    let task = this.gateable?.at === this.at ? this.gateable.task : undefined;
    if (!task) {
      const role = this.cast.addHerald(gate);
      task = this.add(role, { role });
    }
    this.gateable = { task, at: this.at };

    const chain = [...(this.chains.get(task) ?? [String(task.role)]), gateOf(gate)];
    this.chains.set(task, chain);
    delete task.role;
    task.pattern = { type: 'route', agents: { work: chain }, fillOrder: [['work', 'work']] };
  }

  addAnswer({ whole, config }: Step): void {
    const signal = config.get('key').requiredText();
    const objective = escapeTemplates(promptIn(config.get('prompt')));
    whole.warn(
      `The run waits here for a signal, which is in no inbox. Send the answer with: reeve signal RUN ${signal} --value '"ANSWER"'`,
    );
    const { id } = this.add(signal, { objective, wait: { signal } });
    this.fill(signal, [{ list: this, task: id, field: 'value', isAnswer: true }]);
  }

  addRole(step: Step): void {
    const part = this.cast.add(step);
    const task = this.addTaskFor(part, part.slot);
    this.fill(part.slot, [{ list: this, task: task.id, role: part.role }]);
    // The route that holds a gate would hide those sections with its own.
    if (!Object.hasOwn(task.inputs ?? {}, 'sections')) this.gateable = { task, at: this.at };
  }

  /** `given` are the values of slots that the task has of its own, such as an item. */
  addTaskFor(
    part: Part,
    name: string,
    given: JsonObject = {},
    reads: Dependencies = new Map(),
  ): Task {
    const wanted = [...part.reads.keys()].filter((slot) => !Object.hasOwn(given, slot));
    const found = wanted.map((slot) => [slot, this.valuesOf(slot, reads)] as const);
    const filled = found.flatMap(([slot, values]) => (values.length > 0 ? slot : []));
    const known = new Set([...filled, ...Object.keys(given), ...this.carried]);
    if (this.givenInRoute) this.givenInRoute.set(part, known);
    else warnOfUnfilled(part, known);

    const task = this.add(name, { role: part.role, inputs: given }, reads);
    if (this.givenInRoute && wanted.some((slot) => !this.isSure(slot))) {
      task.inputs = { ...given, sections: '{{sections}}' };
      this.cast.tell(part.role, SECTIONS);
    }
    for (const [slot, values] of found) {
      const reading = { part, slot, task, values };
      const sources = this.at.slots.get(slot) ?? [];
      if (!sources.some(({ list }) => list === this)) this.earlyReadings.push(reading);
      // A task's output reaches the next under its id, which is where their prompts look.
      const isPassed = values.join() === `{{${slot}}}` && reads.has(slot);
      if (!isPassed || Object.keys(given).length > 0) this.give(reading);
    }
    return task;
  }

  /** Once a loop's steps are all there: one that reads a later one's slot gets that of the round before. */
  closeRound(): void {
    for (const reading of this.earlyReadings) {
      const own = this.at.slots.get(reading.slot)?.filter((source) => source.list === this) ?? [];
      const earlier = own.flatMap((source) =>
        source.expose?.() === false ? [] : `{{previous.${pathOf(source)}}}`,
      );
      this.give({ ...reading, values: [...reading.values, ...earlier] });
    }
  }

  private isSure(slot: string): boolean {
    return this.at.slots.get(slot)?.some(({ isOptional }) => !isOptional) ?? false;
  }

  private valuesOf(slot: string, reads: Dependencies): unknown[] {
    const sources = (this.at.slots.get(slot) ?? []).filter((source) => source.expose?.() !== false);
    const values = sources.map((source) => `{{${this.read(source, reads)}}}`);
    const initial = this.cast.root.get('state').get('initial');
    const isOverwritten = sources.some(({ isOptional }) => !isOptional);
    if (isOverwritten || !initial.get(slot).isGiven) return values;

    const kept = withoutSecrets({ [slot]: initial.get(slot).take() }, initial) as JsonObject;
    return [...Object.values(escapeTemplates(kept) as JsonObject), ...values];
  }

  private give({ part, slot, task, values }: Reading): void {
    if (values.length === 0) return;
    if (values.length > 1) this.cast.tell(part.role, LATEST);
    const value = values.length > 1 ? { latestOf: values } : values[0];
    task.inputs = { ...(task.inputs as JsonObject), [slot]: value };
  }
}
