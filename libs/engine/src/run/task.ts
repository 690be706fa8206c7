// A task, and the scope that holds it.
import {
  fingerprint,
  type Accepted,
  type Account,
  type Assignment,
  type Attachment,
  type Change,
  type ChildOrder,
  type ChildWish,
  type Disagreement,
  type EventOf,
  type Evidence,
  type Fault,
  type JsonObject,
  type Need,
  type Receipt,
  type Rejection,
  type Ruling,
  type Step,
  type StoredResult,
  type TaskOutcome,
  type TaskState,
  type Tracing,
  type Translation,
  type WriteFinding,
} from '@reeve/contracts';
import { NO_USAGE } from '../usage';
import { NOTHING_SEEN, type SeenChanges } from '../workspace/accepted-files';

/** Why a result is rejected. */
export type Objection = Omit<Rejection, 'attempt'>;

export interface Veto {
  /** What a `when` must name to go on all the same. */
  state: 'denied' | 'failed';
  /** A sentence that names the task. */
  reason: string;
}

/** The one thing that a task in the state `waiting` waits for. */
export type Wait =
  | { on: 'person'; questionId: string }
  /** Its `disputes`, which a person is asked to settle for all the tasks that meet them. */
  | { on: 'disagreement' }
  /** The step that judges its result, merges files, or sums up what it is to read. */
  | { on: 'task' }
  /** A signal of that name ends it sooner. */
  | { on: 'time'; until: number; signal?: string }
  /** A run of another team: its child, or that of its remote agent. `until` is when to look at that again. */
  | { on: 'run'; until: number }
  /** Its suspended attempt needs more budget, a breaker's leave, or its turn under a limit. */
  | { on: 'permit'; permit: 'budget' }
  | { on: 'permit'; permit: 'breaker' | 'limit'; until: number };

/** One assignment, from when it is sent until its result. It may be suspended on the way. */
export interface Attempt {
  assignment: Assignment;
  account: Account;
  /** Set while it is suspended. */
  need?: Need;
  /** Why its journal is to be sealed. */
  withdrawn?: string;
}

/** A run that another team does for a task, until it has ended. */
export interface Child {
  readonly order: ChildOrder;
  /** What its team is to be told. */
  wish: ChildWish;
  /** The bounds of the wait for its end, or once it is withdrawn, for it to stop. */
  since: number;
  until: number;
  withdrawn?: EventOf<'child_prompted'>['withdrawn'];
}

/** Tasks that belong together, and the pattern that adds them: the run's own, or those that a task holds. */
export interface Scope {
  /** Its parent is this task's scope. The root has neither. */
  readonly holder?: Task;
  readonly goal: string;
  /** What its tasks are given, beside their dependencies. */
  readonly context: JsonObject;
  /** The goal's, on the root alone. */
  readonly attachments?: Attachment[];
  /** Those that its own tasks have set. */
  readonly variables: Map<string, unknown>;
  /** Those around it as it began, if it reads any. What runs beside it cannot change them. */
  readonly outerVariables?: ReadonlyMap<string, unknown>;
  /** Among its own tasks. */
  readonly disputes: Set<Dispute>;
  /** The latest task under each of its own ids. */
  readonly tasks: Map<string, Task>;
  /** The tasks that each point of the pattern added. Rework adds new ones, and leaves these as they are. */
  readonly steps: Map<string, Task[]>;
  /** Its tasks that have not ended, with all that those hold. */
  unfinished: number;
  /** What its ended tasks and its holder saw or changed, which its next steps come after. */
  seen: SeenChanges;
}

export interface Dependency {
  readonly task: Task;
  readonly isRequired: boolean;
}

export interface Task {
  /** Within a held pattern, `<holder>/<its own id>`. */
  readonly id: string;
  readonly spec: Step;
  readonly scope: Scope;
  /** The scope that it holds, once that has started. */
  inner?: Scope;
  /** An item has only those of its parent's that it reads. */
  dependencies: Dependency[];
  wait?: Wait;
  /** Set while its result is held for a `step`. A person's `choice` settles the conflicts of a merge. */
  atGate?: { for: 'judge' | 'fileMerge'; step?: Task; choice?: string };
  /** The accepted changes that its copy of the workspace holds. */
  seen: SeenChanges;
  /** Whether it takes the place of an earlier task with its id. */
  readonly isRework: boolean;
  /** Whether its failure leaves its pattern able to succeed. */
  isTolerated?: boolean;
  /** Set on the tasks that a `forEach` made. */
  readonly origin?: { parent: Task; item: unknown };
  children?: Task[];
  readonly dependents: Task[];
  /** How many of them have not ended. */
  openDependents: number;
  /** Dependencies that have not ended; once expanded, children. */
  awaiting: number;
  state: TaskState;
  reason?: string;
  output?: unknown;
  /** The step that sums up its long output for the planned steps after it. */
  summary?: Task;
  /** The roles that have had it, the present one last. */
  roles: string[];
  attempts: number;
  attemptsInRole: number;
  attempt?: Attempt;
  /** When its attempt first found its remote agent waiting for people. */
  remoteWaitsSince?: number;
  child?: Child;
  /** Its write in the ledger, and the run behind that, unless the team started none. */
  childRun?: { key: string; runId?: string };
  /** The latest result, accepted or not, with the assignment that it answers. */
  reported?: {
    result: StoredResult;
    evidence: Evidence[];
    /** The same, with their values. */
    receipts?: Receipt[];
    tracing?: Tracing;
    assignment?: Assignment;
    fault?: Fault;
    changes?: Change[];
  };
  /** Of the output that a person gave in place of a result. */
  providedTranslation?: Translation;
  readonly rejections: Rejection[];
  /** With `mustProgress`: a fingerprint of its last rejected result, and whether that was a repeat. */
  lastRejected?: string;
  isStuck?: boolean;
  readonly deniedTools: Set<string>;
  /** Of the attempts that are over. */
  refusals?: TaskOutcome['refusals'];
  /** By tool: what a person said in denying a call that it has not made up for. */
  readonly denials: Map<string, string>;
  /** Once it has ended: why nothing after it may write, and the earlier tasks that say so too. */
  veto?: Veto;
  vetoers: readonly Task[];
  /** It has ended, and what follows it waits until its writes are undone. */
  isUndoing?: boolean;
  /** On a step that undoes a write in doubt: what `verify` made of that. */
  finding?: WriteFinding;
  /** On the last step that undoes another task's writes: that task. */
  completesUndoOf?: Task;
  /** Whether a write of it may have been taken back, so that its result no longer holds. */
  wasUndone?: boolean;
  /** How long it has been told to wait under limits. */
  limitedMs?: number;
  /** Whether its veto kept a task from running. */
  hasHeldBack?: boolean;
  /** Whether it may have changed anything. Unlike its writes, a rework does not take this over. */
  hasWritten?: boolean;
  /** The writing tools of the work that its items or steps do over. */
  redoneByParts?: string[];
  readonly callsMade: Map<string, number>;
  /** What the `step`s of its earlier attempts gave. */
  steps?: Account['steps'];
  rulings: Ruling[];
  /** The disagreements that it met, and those settled on the way to it. It sees their values. */
  readonly disputes: Set<Dispute>;
  /** Whether it, or anything that it depends on, was worked on in this run. */
  isFresh: boolean;
  reused?: Accepted;
}

export interface Dispute extends Disagreement {
  readonly id: string;
  /** Each position, by its task's id. */
  readonly heard: ReadonlyMap<string, unknown>;
  /** The tasks that rework has moved from their position. With any, the decision binds nobody. */
  readonly moved: Set<string>;
  readonly blocked: Set<Task>;
  questionId?: string;
}

export const EMPTY_ACCOUNT: Account = { usage: NO_USAGE, writes: [], callsMade: [], denials: [] };

export function newScope(goal: string, context: JsonObject, holder?: Task): Scope {
  const seen = holder?.seen ?? NOTHING_SEEN;
  const readsVariables = holder?.spec.pattern?.type === 'converse';
  return {
    holder,
    goal,
    context,
    variables: new Map(),
    outerVariables: readsVariables ? variablesOf(holder.scope) : undefined,
    disputes: new Set(),
    tasks: new Map(),
    steps: new Map(),
    unfinished: 0,
    seen,
  };
}

/** Those that a scope can read. */
export function variablesOf({ holder, outerVariables, variables }: Scope): Map<string, unknown> {
  return new Map([...(outerVariables ?? (holder ? variablesOf(holder.scope) : [])), ...variables]);
}

/** Of all its attempts so far. */
export function refusalsOf({ refusals = [], attempt }: Task): TaskOutcome['refusals'] {
  const latest = (attempt?.account.denials ?? []).flatMap(({ tool, reason, refusal }) =>
    refusal ? { tool, args: refusal.args, reason } : [],
  );
  return refusals.length + latest.length > 0 ? [...refusals, ...latest] : undefined;
}

export function roleNameOf(task: Task): string {
  return task.roles.at(-1) ?? task.spec.role;
}

export function hasEnded({ state }: Task): boolean {
  return state !== 'pending' && state !== 'in_progress' && state !== 'waiting';
}

/** The `forEach` task that it is an item of, or else the task that holds its scope. */
export function outerOf({ origin, scope }: Pick<Task, 'origin' | 'scope'>): Task | undefined {
  return origin?.parent ?? scope.holder;
}

/** The task itself, then each that it lies within. */
export function* outwardFrom(task: Task | undefined): Generator<Task> {
  for (let next = task; next; next = outerOf(next)) yield next;
}

/** A fingerprint of each `forEach` item that a task works on. */
export function itemsOf(task: Task): string | undefined {
  const items = [...outwardFrom(task)].flatMap(({ origin }) =>
    origin ? fingerprint(origin.item) : [],
  );
  return items.join(' ') || undefined;
}
