// The state of a run, as its log leaves it.
import {
  Redaction,
  required,
  type Accepted,
  type Answer,
  type Conclusion,
  type EventOf,
  type Question,
  type Recall,
  type Resolution,
  type RunStatus,
  type Spend,
  type Usage,
  type Warning,
} from '@reeve/contracts';
import { InventedValues } from '../provenance/invented-values';
import { NO_USAGE } from '../usage';
import { AcceptedFiles } from '../workspace/accepted-files';
import { Ledger } from './ledger';
import { RankedQueue } from './ranked-queue';
import { Signals } from './signals';
import { Tallies } from './tallies';
import { newScope, type Dispute, type Scope, type Task } from './task';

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
  fileMerge?: Task;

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
