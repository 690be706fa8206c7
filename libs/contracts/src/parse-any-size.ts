import { z } from 'zod';
import { canonical } from './values';

/** In a longer value only the first fault is sought. */
const SEARCHED_CHARACTERS = 200_000;

/**
 * `safeParse` for a value from outside. By itself zod gathers every fault, and some 100,000 of them
 * overflow the stack.
 */
export function parseAnySize<T>(
  schema: z.ZodType<T>,
  value: unknown,
  options: z.core.ParseContext<z.core.$ZodIssue> = {},
): z.ZodSafeParseResult<T> {
  try {
    const hasty = { ...options, abortEarly: true };
    const first = schema.safeParse(value, hasty);
    if (first.success || canonical(value).length > SEARCHED_CHARACTERS) return first;
    return schema.safeParse(value, options);
  } catch (error) {
    // It stops early only at a value of the wrong type.
    if (!(error instanceof RangeError)) throw error;
    const refusal = z.never('It has too many faults to list. Try a small part of it first');
    return refusal.safeParse(value, options);
  }
}
