import {
  fingerprint,
  Redaction,
  required,
  type Accepted,
  type Account,
  type Answer,
  type Assignment,
  type Attachment,
  type Change,
  type ChildOrder,
  type ChildWish,
  type Conclusion,
  type Disagreement,
  type EventOf,
  type Evidence,
  type Fault,
  type JsonObject,
  type Need,
  type Question,
  type Recall,
  type Receipt,
  type Rejection,
  type Resolution,
  type Ruling,
  type RunStatus,
  type Spend,
  type Step,
  type StoredResult,
  type TaskOutcome,
  type TaskState,
  type Tracing,
  type Translation,
  type Usage,
  type Warning,
  type WriteFinding,
} from '@reeve/contracts';
import { InventedValues } from '../provenance/invented-values';
import { NO_USAGE } from '../usage';
import { AcceptedFiles, NOTHING_SEEN, type SeenChanges } from '../workspace/accepted-files';
import { Ledger } from './ledger';
import { RankedQueue } from './ranked-queue';
import { Signals } from './signals';
import { Tallies } from './tallies';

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

export interface OpenQuestion {
  question: Question;
  subject?: string;
}

export type Limits = Omit<EventOf<'limits'>, 'type'>;

/** Everything known of a run. The sets are indexes that keep each step's cost independent of size. */
export interface Run {
  readonly id: string;
  readonly start: EventOf<'goal'>;
  readonly startedAt: number;
  readonly inherited: {
    results: Map<string, Accepted>;
    outputs: Map<string, { basis: string; output: unknown }>;
    resolutions: Map<string, Resolution>;
  };
  readonly ledger: Ledger;
  readonly signals: Signals;
  readonly invented: InventedValues;
  readonly redaction: Redaction;
  updatedAt: number;
  limits: Limits;
  status: RunStatus;
  /** Counts the times that it has needed a driver: at the start, and after each wait. */
  lease: number;
  stopping?: Conclusion;
  /** Whether it is stopping without waiting for work in progress. */
  isWithdrawn: boolean;
  stop?: EventOf<'stop'>;
  waitedMs: number;
  /** How long it was queued before it started, or lay in a backup. No budget counts that. */
  queuedMs: number;
  /** How long its assignments waited for busy workers. `budget.wait` bounds that, in place of `budget.time`. */
  backlogMs: number;
  /** Since when it has heard of no work on its assignments. */
  idleSince: number;
  /** Set once it has had that turn. */
  recall?: Recall;

  readonly tasks: Map<string, Task>;
  readonly root: Scope;
  /** Scopes whose tasks have all ended, and whose pattern has yet to say what comes next. */
  readonly idle: RankedQueue<Scope>;
  /** Tasks whose writes can now be undone, since nothing within them is under way. */
  readonly toUndo: RankedQueue<Task>;
  /** The steps that undo a write, and have not ended. */
  readonly undos: Set<Task>;
  /** Tasks with nothing to wait for, by priority. */
  readonly ready: RankedQueue<Task>;
  /** Tasks whose attempt is with a worker or on its way to one. */
  readonly dispatched: Set<Task>;
  /** Tasks whose child run has not ended. */
  readonly children: Set<Task>;
  /** Those of them whose wish has yet to be sent. */
  readonly unposted: Set<Task>;
  /** Tasks that wait for budget or for a breaker. */
  readonly paused: Set<Task>;
  /** Tasks that wait under a limit, by when they may go on. The run can rest meanwhile. */
  readonly limited: RankedQueue<Task>;
  /** Tasks that wait for budget, in the order of asking. */
  readonly budgetLine: RankedQueue<Task>;
  /** The tasks that wait for a signal, by its name, the earliest first. */
  readonly listeners: Map<string, RankedQueue<Task>>;
  /** All else that ends or goes on by itself at some time, ranked by that time. */
  readonly deadlines: RankedQueue<Task | OpenQuestion>;

  assignments: number;
  /** Those that its child runs have used, or may still use. */
  lentAssignments: number;
  usage: Usage;
  readonly usageByRole: Map<string, Usage>;
  readonly tallies: Tallies;
  /** What dispatched attempts and child runs may still spend. */
  reserved: Required<Spend>;
  readonly files: AcceptedFiles;
  /** The latest step that merges files. They go one at a time, or each would outdate the others. */
  merging?: Task;

  /** By task id. */
  readonly warnings: Map<string, Warning>;
  readonly disputes: Map<string, Dispute>;
  /** In the order asked. */
  readonly questions: Map<string, OpenQuestion>;
  questionsAsked: number;
  /** So many of the first questions are known to be closed. */
  questionsPassed: number;
  /** By question, the answer that closed it. */
  readonly answers: Map<string, Answer>;
  /** Of every answer that was taken, also one that left its question open. */
  readonly answerIds: Set<string>;
}

/** What a pattern may know of its run, beyond its own scope. */
export type RunFacts = Readonly<Pick<Run, 'start' | 'startedAt' | 'recall' | 'root'>>;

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

export function newRun(start: EventOf<'goal'>, at: number): Run {
  const { goal, input = {}, constraints, attachments = [] } = start.goal;
  const root = { ...newScope(goal, { input }), attachments };
  const idle = new RankedQueue<Scope>();
  idle.add(root);
  const { outputs = [], signals = [] } = start.inheritance ?? {};
  return {
    id: start.runId,
    start,
    startedAt: at,
    inherited: {
      results: new Map(start.inheritance?.results),
      outputs: new Map(outputs.map(([id, basis, output]) => [id, { basis, output }])),
      resolutions: new Map(start.inheritance?.resolutions),
    },
    ledger: new Ledger(start.inheritance?.writes),
    signals: new Signals(signals),
    redaction: new Redaction(start.redaction),
    invented: new InventedValues(
      [goal, input, constraints, outputs, signals],
      start.parent?.untraced,
    ),
    updatedAt: at,
    limits: { assignments: 0, tokens: 0, timeMs: 0, waitMs: 0, maxParallel: 0 },
    status: 'running',
    lease: 1,
    isWithdrawn: false,
    waitedMs: 0,
    queuedMs: 0,
    backlogMs: 0,
    idleSince: at,
    tasks: new Map(),
    root,
    idle,
    toUndo: new RankedQueue(),
    undos: new Set(),
    listeners: new Map(),
    ready: new RankedQueue(),
    dispatched: new Set(),
    children: new Set(),
    unposted: new Set(),
    paused: new Set(),
    limited: new RankedQueue(),
    budgetLine: new RankedQueue(),
    deadlines: new RankedQueue(),
    assignments: 0,
    lentAssignments: 0,
    usage: NO_USAGE,
    usageByRole: new Map(),
    tallies: new Tallies(),
    reserved: { tokens: 0, cost: 0 },
    warnings: new Map(),
    files: new AcceptedFiles(),
    disputes: new Map(),
    questions: new Map(),
    questionsAsked: 0,
    questionsPassed: 0,
    answers: new Map(),
    answerIds: new Set(),
  };
}

export function taskOf(run: Run, id: string): Task {
  return required(run.tasks.get(id), `task ${id} of run ${run.id}`);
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
