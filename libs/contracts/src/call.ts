import { z } from 'zod';
import { JsonObject } from './values';

export const ToolCall = z.object({ tool: z.string(), args: JsonObject });
export type ToolCall = z.infer<typeof ToolCall>;

/** The runtime's word that a tool was called, and what it returned. */
export const Receipt = ToolCall.extend({
  ref: z.string(),
  value: z.unknown().optional(),
  /** The tool did not run again: this is what an earlier attempt or a person said it returned. */
  reused: z.boolean().optional(),
  /** The tool did not run, because the run is a dry run. */
  simulated: z.boolean().optional(),
});
export type Receipt = z.infer<typeof Receipt>;

/** What a remote role's receipts are of. They are no tools, and no grant names them. */
export const REMOTE_CALLS = { send: 'a2a.send', get: 'a2a.get' };

/** One intended change to the world, under its idempotency key, across every attempt at a task. */
export const Write = ToolCall.extend({
  key: z.string(),
  /** How often it was begun. */
  tries: z.int(),
  state: z.enum(['unknown', 'done', 'failed']),
  value: z.unknown().optional(),
  error: z.string().optional(),
  /** Each of its tries is known to have done nothing. */
  turnedAway: z.boolean().optional(),
});
export type Write = z.infer<typeof Write>;

/** The tools of those writes that a later call could repeat. */
export function toolsOfWrites(writes: Iterable<Write>): string[] {
  return [...writes].filter(({ turnedAway }) => !turnedAway).map(({ tool }) => tool);
}

/** What a person decided about one call. `subject` binds it to the exact tool and arguments. */
export const Ruling = z.object({
  subject: z.string(),
  choice: z.string(),
  note: z.string().optional(),
  value: z.unknown().optional(),
});
export type Ruling = z.infer<typeof Ruling>;
