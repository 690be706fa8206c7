// What a pattern asks of a worker beyond an objective, and the form that each answer must have.
import { z } from 'zod';
import { Name, TaskId } from './names';
import { Remark, SignalKind } from './signals';
import { Grant } from './task';
import { Turn } from './turn';
import { JsonObject, orShorthand } from './values';
import { MergedFile, Overlap } from './workspace';

/** The built-in role that plans, routes, judges and converses. */
export const COORDINATOR = 'coordinator';

/** A role, as the coordinator is told of it. */
export const Specialist = z.object({
  name: z.string(),
  description: z.string(),
  reads: z.array(z.string()),
  writes: z.array(z.string()),
});
export type Specialist = z.infer<typeof Specialist>;

/** What became of one task. `result` is its output or its reason, cut to fit a prompt. */
export const Finding = z.object({
  id: z.string(),
  role: z.string(),
  objective: z.string(),
  state: z.string(),
  result: z.string(),
});
export type Finding = z.infer<typeof Finding>;

/** A turn, and what the model was told in return: one reply for each call, or else a reminder. */
export const Exchange = z.object({
  turn: Turn,
  replies: z.array(z.string()),
  reminder: z.string().optional(),
  /** The lines about variables that the model was shown just before this turn. */
  shown: z.record(z.string(), z.string()).optional(),
});
export type Exchange = z.infer<typeof Exchange>;

export const Delegation = z.object({
  role: z.string(),
  objective: z.string(),
  variables: JsonObject.optional(),
});
export type Delegation = z.infer<typeof Delegation>;

/** What a delegation gave: the role's text or typed output, or why there is none. */
export const Delegated = z.object({ value: z.unknown().optional(), error: z.string().optional() });
export type Delegated = z.infer<typeof Delegated>;

function duty<const K extends string, S extends z.ZodRawShape>(
  kind: K,
  shape: S,
): z.ZodObject<{ kind: z.ZodLiteral<K> } & S> {
  return z.object({ kind: z.literal(kind), ...shape });
}

export const Duty = z.discriminatedUnion('kind', [
  /** Answered with a `Plan`. */
  duty('plan', {
    strategy: z.enum(['auto', 'sequential', 'parallel']),
    roles: z.array(Specialist),
  }),
  /** Answered with `{ text }`: the next step's objective. */
  duty('handoff', { role: z.string(), objective: z.string(), findings: z.array(Finding) }),
  /** Answered with `{ text }`. */
  duty('synthesize', { findings: z.array(Finding) }),
  /** Answered with a `Verdict`. `evidence` is the cited receipts, as text. */
  duty('judge', { criteria: z.array(z.string()), output: z.string(), evidence: z.string() }),
  /** Answered with a `Review`, by one of the team's own roles. It sees the tasks in `cut` only in part. */
  duty('review', { steps: z.array(z.string()), cut: z.array(z.string()) }),
  /** Answered with `MergedFiles`, by a worker of the role that made the changes, and by no model. */
  duty('merge_files', { overlaps: z.array(Overlap) }),
  /** Answered with `{ text }`. With `mustChoose`, a text that names no route is sent back. */
  duty('route', {
    routes: z.array(z.object({ name: z.string(), description: z.string() })),
    finish: z.string(),
    sections: z.record(z.string(), z.string()),
    round: z.int(),
    maxRounds: z.int(),
    mustChoose: z.boolean(),
  }),
  /** Answered with `{ text }`: a summary of the assignment's `history`, in about so many tokens. */
  duty('condense', { tokens: z.int() }),
  /** Answered with `{ text }`: a summary of one long output, in at most so many characters. */
  duty('summarize', { text: z.string(), characters: z.int() }),
  /** Answered with the role's output, and with the `signal` of the result if one is named. */
  duty('turn', {
    signal: SignalKind.optional(),
    /** It is about the work and is not work, so it is free text, outside the role's own rules. */
    isAside: z.boolean().optional(),
    members: z.array(Specialist.pick({ name: true, description: true })),
    transcript: z.array(Remark),
    /** How many turns came before those in the transcript. */
    omitted: z.int(),
    /** The last turn's `next_hint`, or the orchestrator's reason. */
    hint: z.string().optional(),
    round: z.int(),
    maxRounds: z.int(),
  }),
  /** Answered with a `Move`. `variables` holds a short line about each. */
  duty('converse', {
    delegation: z.enum(['code', 'tools']),
    roles: z.array(Specialist),
    variables: z.record(z.string(), z.string()),
    exchanges: z.array(Exchange),
  }),
  /**
   * Answered with a `BlockResult`. The block runs from its top each time. Its first delegations get
   * `delegated`, in order, and `now` is its clock and its seed, so that it takes the same path.
   */
  duty('block', {
    code: z.string(),
    roles: z.array(z.string()),
    variables: JsonObject,
    delegated: z.array(Delegated),
    now: z.number(),
  }),
]);
export type Duty = z.infer<typeof Duty>;
export type DutyOf<K extends Duty['kind']> = Extract<Duty, { kind: K }>;

export const PlannedTask = z.strictObject({
  id: TaskId,
  role: Name,
  objective: z.string().trim().min(1),
  dependsOn: z.array(z.string()).nullish(),
  tools: z.array(orShorthand('name', Grant)).nullish(),
  inputs: JsonObject.nullish(),
  acceptanceCriteria: z.array(z.string()).nullish(),
});
export type PlannedTask = z.infer<typeof PlannedTask>;

/** The arguments of `submit_plan`. Models fill what they leave unused with null. */
export const Plan = z.strictObject({
  tasks: z.array(PlannedTask).nullish(),
  answer: z.string().nullish(),
});
export type Plan = z.infer<typeof Plan>;

export const Verdict = z.object({ met: z.boolean(), problems: z.array(z.string()).nullish() });
export type Verdict = z.infer<typeof Verdict>;

/** One for each overlap, in order. */
export const MergedFiles = z.array(MergedFile);

export const Review = z.object({
  approved: z.boolean(),
  findings: z.array(z.object({ task: z.string(), problem: z.string() })).default([]),
});
export type Review = z.infer<typeof Review>;

/** One turn of a conversing coordinator: a block to run, calls to answer, or else its final text. */
export const Move = z.object({
  turn: Turn,
  shown: Exchange.shape.shown,
  code: z.string().optional(),
  /** One for each of the turn's calls. A call that delegates nothing has its reply already. */
  calls: z.array(z.union([Delegation, z.object({ reply: z.string() })])).optional(),
});
export type Move = z.infer<typeof Move>;

/** With `delegations`, the block waits for them. Otherwise it is over, and has set its variables. */
export const BlockResult = z.object({
  printed: z.string(),
  error: z.string().optional(),
  delegations: z.array(Delegation),
});
export type BlockResult = z.infer<typeof BlockResult>;
