import { z } from 'zod';
import { Attachment } from './attachments';
import { Ruling } from './call';
import { CheckSpec } from './check-spec';
import { Duty } from './duties';
import { RedactionState } from './redaction';
import { Rejection } from './result';
import { Grant } from './task';
import { Message } from './threads';
import { JsonObject } from './values';
import { WorkspaceView } from './workspace';
import { Write } from './writes';

/** An amount of budget. `cost` is absent where nothing limits or prices it. */
export const Spend = z.object({ tokens: z.number(), cost: z.number().optional() });
export type Spend = z.infer<typeof Spend>;

/** The most that an attempt may have spent in all. `last` says that asking again is useless. */
export const Allowance = Spend.extend({ last: z.boolean().optional() });
export type Allowance = z.infer<typeof Allowance>;

/** What a handler's `step` gave. `id` is its name and its occurrence. */
export const StepValue = z.object({
  id: z.string(),
  value: z.unknown().optional(),
  /** The figures in it that a model produced, and that have no source. */
  untraced: z.array(z.string()).optional(),
});
export type StepValue = z.infer<typeof StepValue>;

export const Assignment = z.object({
  runId: z.string(),
  taskId: z.string(),
  attempt: z.int(),
  /** Counts the run's assignments, and names this one's journal. */
  number: z.int(),
  /** Goes up each time that a suspended attempt is sent out again. */
  dispatch: z.int(),
  teamVersion: z.string(),
  parentTraceId: z.string(),
  parentSpanId: z.string(),
  sampled: z.boolean(),
  workerRole: z.string(),
  goal: z.string(),
  constraints: z.array(z.string()),
  objective: z.string(),
  inputs: JsonObject,
  /** The images and PDFs that it is given. Absent if there are none. */
  attachments: z.array(Attachment).optional(),
  scopedContextRefs: z.array(z.string()),
  /** The values in it that a model produced, and that have no source. */
  untraced: z.array(z.string()).optional(),
  /** Blobs with the receipts that its dependencies cited. They are added as it is sent. */
  handedReceipts: z.array(z.string()).optional(),
  /** The one call of a `tool:` task. */
  tool: z.string().optional(),
  /** That call takes a write back, so its role may make it with no grant of its own. */
  isUndo: z.boolean().optional(),
  /** In place of that call, the tool's `verify` is asked about this write. The output is a `WriteFinding`. */
  verifies: Write.optional(),
  /** A handler that a pattern names, to run in place of the role's own work. */
  handler: z.string().optional(),
  duty: Duty.optional(),
  /** The earlier conversation that this task is given: the thread's, or its role's own. */
  history: z.array(Message).optional(),
  /**
   * The whole text of each earlier output that this task sees only condensed, by task id. The bus
   * moves a large assignment by reference. Filling it is all that it takes to offer `read_output`.
   */
  references: z.record(z.string(), z.string()).optional(),
  /** Absent where its copy would be empty. */
  workspace: WorkspaceView.optional(),
  /** Names, and patterns for the tools of an MCP server, which only a worker can list. */
  allowedTools: z.array(z.string()),
  forbiddenTools: z.array(z.string()),
  /** The task's own narrowing of its role's tools. */
  grants: z.array(Grant).optional(),
  /** A model made this task, so it has a writing tool only if `grants` names it. */
  isPlanned: z.boolean().optional(),
  /** A conversing coordinator handed it out, so a model may return `variables` to it. */
  isDelegated: z.boolean().optional(),
  timeoutMs: z.number(),
  expectedOutput: z.object({ schema: z.string().nullable(), requiredFields: z.array(z.string()) }),
  acceptanceCriteria: z.array(z.string()),
  checks: z.array(CheckSpec),
  /** Why the last attempt was rejected. */
  feedback: Rejection.optional(),
  allowance: Allowance.optional(),
  /** Of the run's redacted values, those that occur in this assignment. */
  redaction: RedactionState.optional(),
  stream: z.boolean().optional(),
  dryRun: z.boolean().optional(),
  /** When its run was restored from a backup. It is added as the assignment is sent. */
  restoredAt: z.number().optional(),
  /** When it was sent, if the sender knew that nobody had sent it before. */
  firstSentAt: z.number().optional(),
  /** The message that its journal's claim names, if the queue has lost that. */
  replaces: z.int().optional(),
  /** What earlier attempts did, in this run or in those that it reruns. */
  handover: z.object({
    /** Where idempotency keys come from. */
    firstRunId: z.string(),
    writes: z.array(Write),
    callsMade: z.array(z.tuple([z.string(), z.int()])),
    rulings: z.array(Ruling),
    steps: z.array(StepValue).optional(),
    /** Writing tools that other tasks used, in work that this one may be doing over. */
    mayRepeat: z.array(z.string()).optional(),
    /** A model handed this task out, and may have handed out the same work before. */
    isChosen: z.boolean().optional(),
  }),
});
export type Assignment = z.infer<typeof Assignment>;

const OVERDUE_GRACE_MS = 5000;

/** A worker reports its own timeout. This long after its claim, it is not going to. */
export function overdueAfterMs({ timeoutMs }: Assignment): number {
  return timeoutMs + OVERDUE_GRACE_MS;
}
