import { z } from 'zod';
import { Quorum } from './approvals';
import { Spend, StepValue } from './assignment';
import { ToolCall } from './call';
import { RefusalKind, Tracing, ValueSource } from './provenance';
import { Redacted } from './redaction';
import { Fault, StoredResult, Usage } from './result';
import { StoredRequest } from './transcript';
import { MediaPart, Turn } from './turn';
import { Change, FileEntry } from './workspace';
import { Write } from './writes';

/** What an attempt cannot go on without. */
export const Need = z.discriminatedUnion('kind', [
  z.object({
    kind: z.enum(['approval', 'unknown_outcome']),
    subject: z.string(),
    call: ToolCall,
    reason: z.string(),
    sources: z.array(ValueSource).optional(),
    /** The groups that must agree before the call may run. */
    approvers: z.array(Quorum).optional(),
  }),
  z.object({ kind: z.literal('budget'), wanted: Spend, least: Spend }),
  /** Its remote agent is a team that waits for its own people. */
  z.object({ kind: z.literal('remote'), reason: z.string() }),
  z.object({ kind: z.literal('breaker'), reason: z.string(), until: z.number() }),
  z.object({
    kind: z.literal('limit'),
    /** Such as `model default`. */
    limit: z.string(),
    reason: z.string(),
    until: z.number(),
    /** What was read before it may no longer hold afterwards. */
    isLong: z.boolean().optional(),
    /** It is the first to find a day's cost spent. */
    isNews: z.boolean().optional(),
  }),
]);
export type Need = z.infer<typeof Need>;

/** `id` is the call's tool, arguments and occurrence, so that a restarted role finds it again. */
const CallRecord = ToolCall.extend({
  id: z.string(),
  isForCheck: z.boolean().optional(),
  receivedAs: Write.shape.receivedAs,
});

/**
 * A model call's `id` is what was asked and its occurrence, as a tool call's is. A dialogue asks for
 * its next turn, in words that may differ on a replay: a read may have been made again. Format 1
 * stored no id, and no call but these.
 */
export function dialogueTurnId(occurrence: number): string {
  return `dialogue.${occurrence}`;
}

const ModelRecord = z.object({ id: z.string().optional() });

const Ended = CallRecord.extend({
  /** The idempotency key, for a tool that writes. */
  key: z.string().optional(),
  /** The tool writes, and needs no key since doing so again is harmless. */
  isRepeatable: z.boolean().optional(),
  /** What changed in the copy of the workspace, since the last call that changed it. */
  files: z.array(FileEntry).optional(),
});

/** How a dialogue is shortened to fit a model's window, from here on. It counts messages, from the brief at 0. */
export const Fitting = z.object({
  type: z.literal('fitting'),
  /** It stands for the messages between the brief and `keptFrom`. */
  summary: z.string().optional(),
  keptFrom: z.int(),
  /** The results before this message are references. */
  wholeFrom: z.int(),
  /** What is shown of each result in that message, and of each attachment of the brief. */
  latestCharacters: z.int().optional(),
  briefCharacters: z.int().optional(),
  /** The most that `read_output` gives at once. */
  pageCharacters: z.int().optional(),
});
export type Fitting = z.infer<typeof Fitting>;

const Claim = z.object({
  type: z.literal('claim'),
  dispatch: z.int(),
  message: z.int(),
  delivery: z.int(),
  at: z.number(),
});

/** A worker says that it holds an attempt, ahead of storing its claim. */
export const Holding = z.object({ journal: z.string(), claim: Claim });
export type Holding = z.infer<typeof Holding>;

/** What happened in one attempt. Workers write it; the supervisor only ever ends it. */
export const JournalRecord = z.discriminatedUnion('type', [
  Claim,
  z.object({
    type: z.literal('release'),
    /** How the process that did the work died. It counts as a crash. */
    crash: z.string().optional(),
  }),
  StepValue.extend({ type: z.literal('step') }),
  ModelRecord.extend({
    type: z.literal('model_call'),
    /** Its name in the team file. */
    model: z.string().optional(),
    /** Digests of the times and ids in a guest's request, in their order. Its `id` leaves them out. */
    marks: z.array(z.string()).optional(),
    reserved: Usage,
    /** Absent in format 1. */
    sent: StoredRequest.optional(),
  }),
  ModelRecord.extend({
    type: z.literal('model_reply'),
    usage: Usage,
    turn: Turn.optional() /** Why there is no turn. */,
    error: z.string().optional(),
  }),
  Fitting,
  CallRecord.extend({
    type: z.literal('denial'),
    reason: z.string(),
    byPerson: z.boolean(),
    refusal: RefusalKind.optional(),
    /** The values in `reason` that are to be hidden. They may be from no receipt of this attempt. */
    redacted: z.array(Redacted).optional(),
  }),
  CallRecord.extend({ type: z.literal('intent'), key: z.string(), tries: z.int() }),
  Ended.extend({
    type: z.literal('receipt'),
    ref: z.string(),
    value: z.unknown(),
    /** The images and PDFs that this very call returned. Its `value` could name any. */
    media: z.array(MediaPart).optional(),
    reused: z.boolean().optional(),
    simulated: z.boolean().optional(),
    leftFiles: Write.shape.leftFiles,
  }),
  Ended.extend({
    type: z.literal('tool_error'),
    error: z.string(),
    /** The tool gave its answer, so another attempt is useless, and nothing is broken. */
    isFinal: z.boolean().optional(),
    /** No try of this call did anything. */
    didNothing: z.boolean().optional(),
  }),
  /** What became known of a write whose caller is still waiting. */
  z.object({ type: z.literal('finding'), write: Write }),
  z.object({ type: z.literal('suspension'), dispatch: z.int(), need: Need }),
  z.object({
    type: z.literal('result'),
    result: StoredResult,
    /** What the role's and the task's `checks` found. */
    problems: z.array(z.string()),
    fault: Fault.optional(),
    tracing: Tracing.optional(),
    /** All that the attempt changed in its copy of the workspace. */
    changes: z.array(Change).optional(),
  }),
]);
export type JournalRecord = z.infer<typeof JournalRecord>;
export type JournalRecordOf<T extends JournalRecord['type']> = Extract<JournalRecord, { type: T }>;
export type CallEnding = JournalRecordOf<'receipt' | 'tool_error' | 'denial'>;
