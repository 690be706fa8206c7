// What an adapter read in a reply that is not in Reeve's own terms. The engine reads no such reply itself.
import { z } from 'zod';

const Word = z.string().optional();

/** For each kind of signal, Reeve's own word, or a member's name in any case. */
const Words = z.object({ status: Word, agent: Word, vote: Word });

/** A plan as stages. A stage's steps run side by side, after those of the stage before. */
export const Outline = z.array(
  z.array(
    z.object({ role: z.string(), objective: z.string(), tools: z.array(z.string()).optional() }),
  ),
);
export type Outline = z.infer<typeof Outline>;

export const Translation = z.object({
  /** What the result's `signal` means, where it is worded otherwise. */
  signal: Words.optional(),
  /** What the last marker in the output's text says. */
  marker: Words.optional(),
  /** The plan in the output's text, or what is wrong with it. */
  plan: z.union([Outline, z.string()]).optional(),
});
export type Translation = z.infer<typeof Translation>;
