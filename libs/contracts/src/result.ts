import { z } from 'zod';
import { Confidence } from './role-spec';
import { Signal } from './signals';
import { Translation } from './translation';
import { JsonObject } from './values';

export const Usage = z.object({
  inputTokens: z.number().nonnegative(),
  outputTokens: z.number().nonnegative(),
  /** Of the input, what the server read from its cache, and what it wrote to it. */
  cachedInputTokens: z.number().nonnegative().optional(),
  cacheWriteTokens: z.number().nonnegative().optional(),
  cost: z.number().nonnegative().optional(),
  /** The tokens that `cost` leaves out, because they had no price. Absent if `cost` is. */
  unpricedTokens: z.number().nonnegative().optional(),
  /** Time spent in the model calls that gave a reply. */
  modelMs: z.number().nonnegative().optional(),
  /** The largest single prompt, as a server counted it. */
  peakInputTokens: z.number().nonnegative().optional(),
  /** The largest single prompt, as it was estimated before the call. */
  peakEstimatedTokens: z.number().nonnegative().optional(),
  /** Calls that no server counted, so that the totals hold an estimate for them. */
  estimatedCalls: z.number().nonnegative().optional(),
  /** Calls whose cached input had no price of its own, so that `cost` is an upper bound. */
  callsPricedHigh: z.number().nonnegative().optional(),
  /** Calls that were made without the role's `reasoningEffort`, since the server refused it. */
  callsWithoutEffort: z.number().nonnegative().optional(),
});
export type Usage = z.infer<typeof Usage>;

export const ResultStatus = z.enum(['succeeded', 'refused', 'needs_human', 'failed', 'timed_out']);

export const WorkerResult = z.object({
  taskId: z.string(),
  workerRole: z.string(),
  status: ResultStatus,
  output: z.unknown().optional(),
  evidenceRefs: z.array(z.string()),
  confidence: Confidence,
  errors: z.array(z.string()),
  traceId: z.string(),
  signal: Signal.optional(),
  variables: JsonObject.optional(),
  usage: Usage.optional(),
});
export type WorkerResult = z.infer<typeof WorkerResult>;

export const StoredResult = WorkerResult.extend({ translation: Translation.optional() });
export type StoredResult = z.infer<typeof StoredResult>;

/** What a handler or a model says. The runtime fills in the rest. */
export const Reply = WorkerResult.partial().strict();
export type Reply = z.infer<typeof Reply>;

export const RejectionCode = z.enum([
  ...ResultStatus.exclude(['succeeded']).options,
  'schema',
  'policy',
  'no_evidence',
  'unknown_evidence',
  'uncited_tool',
  'ungrounded',
  'low_confidence',
  'criteria',
  'conflict',
]);
export type RejectionCode = z.infer<typeof RejectionCode>;

export const Rejection = z.object({ attempt: z.int(), code: RejectionCode, message: z.string() });
export type Rejection = z.infer<typeof Rejection>;

/**
 * Why the runtime, rather than the role, ended an attempt.
 * `crash`: the role's code threw. `poison`: it keeps killing its process. `provider`: the model's
 * server failed. `slips`: the model kept replying in the wrong form. `hopeless`: another attempt
 * would meet the same end.
 */
export const Fault = z.enum(['crash', 'poison', 'provider', 'slips', 'hopeless']);
export type Fault = z.infer<typeof Fault>;
