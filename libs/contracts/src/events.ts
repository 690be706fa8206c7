import { z } from 'zod';
import { Allowance, Assignment, StepValue } from './assignment';
import { Receipt } from './call';
import { ChildEnd, ChildOrder, ChildWish, Parent } from './child-runs';
import { Goal } from './goal';
import { Need } from './journal';
import { Evidence, Position, Question, Resolution, ScheduleInstant, Warning } from './outcome';
import { Admission } from './permits';
import { RefusalKind, Tracing } from './provenance';
import { Redacted, RedactionState } from './redaction';
import { Fault, Rejection, StoredResult, Usage } from './result';
import { Translation } from './translation';
import { Labels } from './search';
import { Step } from './step';
import { Message, Recall } from './threads';
import { JsonObject } from './values';
import { RunSignal } from './waits';
import { Change, FileEntry } from './workspace';
import { Write } from './writes';

function event<const T extends string, S extends z.ZodRawShape>(
  type: T,
  shape: S,
): z.ZodObject<{ type: z.ZodLiteral<T> } & S> {
  return z.object({ type: z.literal(type), ...shape });
}

export const TraceContext = z.object({
  traceId: z.string(),
  spanId: z.string(),
  sampled: z.boolean(),
});
export type TraceContext = z.infer<typeof TraceContext>;

/** A result that passed the gate, as a rerun may take it over. */
export const Accepted = z.object({
  runId: z.string(),
  /** Everything that the result was made from. It is reused only where that is unchanged. */
  basis: z.string(),
  result: StoredResult,
  evidence: z.array(Evidence),
  /** The same with their values, if the team has rules on calls. */
  receipts: z.array(Receipt).optional(),
  tracing: Tracing.optional(),
  changes: z.array(Change).optional(),
  hasWritten: z.boolean().optional(),
});
export type Accepted = z.infer<typeof Accepted>;

/** What a rerun takes over from the run before it. */
export const Inheritance = z.object({
  rerunOf: z.string(),
  /** Who asked for this rerun and for those before it, as far as is known. */
  rerunBy: z.array(z.string()).optional(),
  firstRunId: z.string(),
  firstStartedAt: z.number(),
  results: z.array(z.tuple([z.string(), Accepted])),
  /** The ledger, in order: a task, writes of it, and a fingerprint of its `forEach` item. */
  writes: z.array(z.tuple([z.string(), z.array(Write), z.string().optional()])),
  /** Of the tasks that no worker served: what each was made from, and its output. */
  outputs: z.array(z.tuple([z.string(), z.string(), z.unknown()])).optional(),
  /** Those that no wait has taken. */
  signals: z.array(RunSignal).optional(),
  resolutions: z.array(z.tuple([z.string(), Resolution])),
  redaction: RedactionState.optional(),
});
export type Inheritance = z.infer<typeof Inheritance>;

/** What an attempt has used and done so far, taken from its journal. */
export const Account = z.object({
  usage: Usage,
  /** The part of it that went through the team's models. */
  usageByModel: z.array(z.tuple([z.string(), Usage])).optional(),
  writes: z.array(Write),
  /** Whether it may have changed anything, be it only a note or a file. */
  hasWritten: z.boolean().optional(),
  callsMade: z.array(z.tuple([z.string(), z.int()])),
  steps: z.array(StepValue).optional(),
  denials: z.array(
    z.object({
      tool: z.string(),
      reason: z.string(),
      byPerson: z.boolean(),
      /** Set where the call was granted, and the rules on a call refused it. */
      refusal: z.object({ kind: RefusalKind, args: JsonObject }).optional(),
      /** This very call has a receipt, so only its repeat was denied. */
      wasMade: z.boolean().optional(),
    }),
  ),
  /** The redacted values that it passes on. */
  redacted: z.array(Redacted).optional(),
});
export type Account = z.infer<typeof Account>;

const ofTask = { taskId: z.string() };
const ofAttempt = { ...ofTask, number: z.int(), account: Account };

export const Answer = z.object({
  questionId: z.string(),
  choice: z.string(),
  note: z.string().optional(),
  value: z.unknown().optional(),
  by: z.string().optional(),
  /** Lets the sender tell whether the answer that won was its own. */
  answerId: z.string(),
});
export type Answer = z.infer<typeof Answer>;

/** What the engine is told. Each is logged ahead of what was decided from it, for replay. */
const INPUTS = [
  event('goal', {
    runId: z.string(),
    team: z.string(),
    owner: z.string(),
    teamVersion: z.string(),
    /** The run's own span, and its parent if the caller sent one. */
    trace: TraceContext.extend({ callerSpanId: z.string().optional() }),
    /** When the bus stored the goal. A rerun comes as a command, and has none. */
    queuedAt: z.number().optional(),
    /** Set if its goal, or the run that it reruns, was restored from a backup. */
    restoredAt: z.number().optional(),
    goal: Goal,
    labels: Labels.optional(),
    /** The name of the token that the goal came with. A rerun keeps it. */
    submitter: z.string().optional(),
    schedule: ScheduleInstant.optional(),
    parent: Parent.optional(),
    /** Why the goal cannot be run; the run then fails at once. */
    refusal: z.string().optional(),
    inheritance: Inheritance.optional(),
    /** Set if it stays queued until it is admitted. */
    admission: Admission.optional(),
    /** If the team has `redact`. A rerun has the key of the run before it. */
    redaction: RedactionState.optional(),
  }),
  event('worker_result', {
    ...ofAttempt,
    result: StoredResult,
    /** Only cited receipts carry their values. */
    receipts: z.array(Receipt),
    problems: z.array(z.string()),
    fault: Fault.optional(),
    tracing: Tracing.optional(),
    changes: z.array(Change).optional(),
  }),
  event('worker_suspended', { ...ofAttempt, dispatch: z.int(), need: Need }),
  event('answer', {
    ...Answer.shape,
    /** A supervisor found `by` to be the name of the token that it came with. */
    isVerified: z.boolean().optional(),
    /** The question stays open, for more approvers. */
    isPartial: z.boolean().optional(),
    /** Of the output that it provides. */
    translation: Translation.optional(),
  }),
  event('cancel', { taskId: z.string().optional(), by: z.string().optional() }),
  event('signal', RunSignal.shape),
  /** The bus has stored the order for the child's team. */
  event('child_posted', { ...ofTask, wish: ChildWish }),
  event('child_ended', { ...ofTask, end: ChildEnd }),
  /** The runs before it on its thread have ended. */
  event('thread_turn', { recall: Recall }),
  /** It has its permits, and a supervisor has room for it. */
  event('admitted', {}),
  /** Until then, all its assignments waited for workers that were busy. */
  event('queue_time', { until: z.number() }),
  event('deadline', {}),
  /** It was running when a backup was taken, and has just been restored from that. */
  event('restored', {}),
  event('abort', { stopReason: z.string(), reason: z.string() }),
] as const;

const EndState = z.enum(['succeeded', 'failed', 'denied', 'skipped', 'cancelled']);

const Ending = z.object({
  status: z.enum(['succeeded', 'failed', 'cancelled']),
  stopReason: z.string(),
  reason: z.string().optional(),
});
export type Ending = z.infer<typeof Ending>;

/** How a pattern ends. */
const Conclusion = Ending.extend({
  /** The tasks whose outputs are the pattern's. */
  outputFrom: z.array(z.string()).optional(),
  /** Default: the text of those outputs. */
  answer: z.string().optional(),
  /** What joins the thread. Default: the answer. */
  said: z.array(Message).optional(),
});
export type Conclusion = z.infer<typeof Conclusion>;

/** What the engine decides. */
const DECISIONS = [
  event('limits', {
    assignments: z.int(),
    tokens: z.int(),
    cost: z.number().optional(),
    timeMs: z.number(),
    waitMs: z.number(),
    maxParallel: z.int(),
  }),
  /** It waits for its turn on its thread or for admission, and holds no lease meanwhile. */
  event('queued', {}),
  /** `within` is the task that holds the pattern, and `key` the point in it that they belong to. */
  event('tasks_added', {
    within: z.string().optional(),
    key: z.string(),
    tasks: z.array(Step),
    /** They undo the writes of this task. What follows it starts once they have ended. */
    undoOf: z.string().optional(),
    /** The task whose output the step sums up. */
    summaryOf: z.string().optional(),
  }),
  event('pattern_started', { ...ofTask, goal: z.string(), context: JsonObject }),
  event('task_expanded', { ...ofTask, items: z.array(z.unknown()) }),
  event('wait_started', { ...ofTask, until: z.number(), signal: z.string().optional() }),
  /** `key` is that of its write in the ledger. */
  event('child_started', { ...ofTask, key: z.string(), order: ChildOrder }),
  event('child_reused', { ...ofTask, key: z.string() }),
  /** The child's team is asked for news, or with `withdrawn` to cancel it. */
  event('child_prompted', {
    ...ofTask,
    withdrawn: z
      .object({ state: z.enum(['cancelled', 'failed']), reason: z.string(), until: z.number() })
      .optional(),
  }),
  event('task_reused', ofTask),
  event('task_disputed', { ...ofTask, disagreement: z.string() }),
  event('task_retried', { ...ofTask, role: z.string(), afresh: z.boolean() }),
  event('task_ended', {
    ...ofTask,
    state: EndState,
    reason: z.string().optional(),
    /** Of a task that rests on no worker's result. */
    output: z.unknown().optional(),
    /** Whether the failure leaves the run able to succeed. */
    tolerated: z.boolean().optional(),
    /** Its writes are to be undone, once nothing within it is under way. */
    undoing: z.boolean().optional(),
    /** Its `when` could be judged neither true nor false. */
    unjudged: z.boolean().optional(),
    /** It was skipped so that it would not write after these, which the run cannot do without. */
    heldBackBy: z.array(z.string()).optional(),
  }),
  event('assignment', { ...ofTask, assignment: Assignment }),
  event('assignment_resumed', { ...ofTask, allowance: Allowance.optional() }),
  event('assignment_withdrawn', { ...ofTask, reason: z.string() }),
  event('merge_decision', {
    ...ofTask,
    attempt: z.int(),
    accepted: z.boolean(),
    ...Rejection.pick({ code: true, message: true }).partial().shape,
    /** What becomes of the paths that other work changed too. With `isRuled`, a person chose. */
    merged: z.array(FileEntry.extend({ isRuled: z.boolean() })).optional(),
  }),
  event('warning', { ...ofTask, ...Warning.omit({ task: true }).shape }),
  /** Its files are to be merged, and those of another task are being merged now. */
  event('file_merge_queued', ofTask),
  /** It starts once the long output `of` a task that it depends on has been summed up. */
  event('summary_awaited', { ...ofTask, of: z.string() }),
  event('disagreement', { id: z.string(), field: z.string(), positions: z.array(Position) }),
  event('disagreement_resolved', { id: z.string(), resolution: Resolution }),
  event('question', {
    question: Question,
    /** The disagreement or the exact call that it is about. */
    subject: z.string().optional(),
  }),
  /** Nothing new starts; the run ends so once its open attempts have, and its writes are undone. */
  event('stopping', { ...Conclusion.shape, letFinish: z.boolean() }),
  /** The run has ended, or can only wait. Either way its lease is released. */
  event('stop', {
    ...Conclusion.shape,
    status: z.enum([...Ending.shape.status.options, 'needs_human', 'waiting']),
  }),
  /** The wait is over, and the run has a new lease. */
  event('resumed', {}),
] as const;

export const RunEvent = z.discriminatedUnion('type', [...INPUTS, ...DECISIONS]);
export type RunEvent = z.infer<typeof RunEvent>;
export type RunInput = z.infer<(typeof INPUTS)[number]>;
export type EventOf<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;
export type WorkerReport = EventOf<'worker_result' | 'worker_suspended'>;

const INPUT_TYPES = new Set<string>(INPUTS.map(({ shape }) => shape.type.value));

export function isInput(event: RunEvent): event is RunInput {
  return INPUT_TYPES.has(event.type);
}

/** One append to a run's log. */
export const RunRecord = z.object({
  at: z.number(),
  events: z.array(RunEvent),
  /** The queued message on whose behalf it was written. */
  source: z.object({ queue: z.string(), message: z.int(), delivery: z.int() }),
});
export type RunRecord = z.infer<typeof RunRecord>;
