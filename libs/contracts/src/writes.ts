import { z } from 'zod';
import { ToolCall } from './call';
import { fingerprint } from './values';

/**
 * `begun`: its intent is stored, and it may still be under way. `unknown`: its try has ended, and
 * nobody knows what that did. `declined`: nothing happened. `failed` is format 1's `unknown`.
 */
export const WriteState = z.enum(['begun', 'done', 'declined', 'unknown', 'undone', 'failed']);
export type WriteState = z.infer<typeof WriteState>;

/** One intended change to the world, under its idempotency key, across every attempt at a task. */
export const Write = ToolCall.extend({
  key: z.string(),
  /** How often it was begun. */
  tries: z.int(),
  state: WriteState,
  value: z.unknown().optional(),
  /** What its last try ended with. */
  error: z.string().optional(),
  /** An undo of it was begun, and nobody knows what that did. It is never reused. */
  mayBeUndone: z.boolean().optional(),
  /** For a command: a fingerprint of the files as it left them. Its value holds only for those. */
  leftFiles: z.string().optional(),
  /** The signature of the call as its tool received it, if its schema changed the arguments. */
  receivedAs: z.string().optional(),
});
export type Write = z.infer<typeof Write>;

/** What a tool's `verify` made of a write in doubt. `note` is for the person who is asked instead. */
export const WriteFinding = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('done'), value: z.unknown() }),
  z.object({ kind: z.literal('not_done') }),
  z.object({ kind: z.literal('unsure'), note: z.string().optional() }),
]);
export type WriteFinding = z.infer<typeof WriteFinding>;

export function mayStand({ state }: Pick<Write, 'state'>): boolean {
  return state !== 'declined' && state !== 'undone';
}

/** Under its key, a provider might answer with a write that was taken back. */
export function hasSpentKey(write: Write | undefined): boolean {
  return write?.state === 'undone' || write?.mayBeUndone === true;
}

export function isInDoubt(write: Pick<Write, 'state'>): boolean {
  return mayStand(write) && write.state !== 'done';
}

/** Equal for calls to one tool with equal arguments. */
export function signatureOf({ tool, args }: ToolCall): string {
  return fingerprint([tool, args]);
}

/** Up to two of the writes of one run that share a signature, and that may stand. */
export const EqualWrites = z.array(
  z.object({
    task: z.string(),
    key: z.string().optional(),
    /** The delivery that last came to it. Only that one may withdraw it. */
    holder: z.string().optional(),
  }),
);
export type EqualWrites = z.infer<typeof EqualWrites>;

export function roundId(round: number): string {
  return `round.${round}`;
}

/** Where a run's `EqualWrites` are stored. A later round of a loop is meant to write again, so it has its own. */
export function equalWritesKey(runId: string, taskId: string, signature: string): string {
  const [round] = /^.*\/round\.(?!1\/)\d+\//.exec(taskId) ?? [];
  return `${runId}.${round === undefined ? signature : fingerprint([round, signature])}`;
}
