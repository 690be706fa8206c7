import { z } from 'zod';
import { canonical, isObject } from './values';

/** In a longer value only the first fault is sought. */
const SEARCHED_CHARACTERS = 200_000;
/** The same for a map with more keys. */
const SEARCHED_KEYS = 1000;

/**
 * A list in which `parseAnySize` stops at the first faulty item. In a `z.array` it stops only at one
 * of the wrong type, and a million that fail a check or have an unknown key fill the memory.
 */
export function listOf<T extends z.ZodType>(item: T): z.ZodArray<T> {
  const stop = (_: unknown, payload: z.core.ParsePayload): void => {
    payload.aborted = true;
  };
  return z.array(item.superRefine(stop, { when: ({ issues }) => issues.length > 0 }));
}

/** Zod never stops among the keys of a map, so a large one is first cut to its first faulty entry. */
export function mapOf<T extends z.ZodType>(
  name: z.ZodString,
  item: T,
): z.ZodPreprocess<z.ZodRecord<z.ZodString, T>, Record<string, z.input<T>>> {
  function cut(map: Record<string, z.input<T>>): unknown {
    // Zod passes over this key, so a map that was cut to it would pass as empty.
    const keys = isObject(map) ? Object.keys(map).filter((key) => key !== '__proto__') : [];
    if (keys.length <= SEARCHED_KEYS) return map;
    const faulty = keys.find((key) => !z.validate(name, key) || !z.validate(item, map[key]));
    return faulty === undefined ? map : { [faulty]: map[faulty] };
  }
  return z.preprocess(cut, z.record(name, item));
}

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
    // A plain `z.array` or `z.record` may still gather that many.
    if (!(error instanceof RangeError)) throw error;
    const refusal = z.never('It has too many faults to list. Try a small part of it first');
    return refusal.safeParse(value, options);
  }
}
