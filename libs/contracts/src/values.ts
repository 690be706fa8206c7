import { createHash } from 'node:crypto';
import stableStringify from 'safe-stable-stringify';
import { z } from 'zod';

export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = z.infer<typeof JsonObject>;

export const Count = z.int().positive();

/** Lets a bare string stand for an object with that one key. */
export function orShorthand<T extends z.ZodType>(key: string, schema: T): z.ZodPreprocess<T> {
  return z
    .preprocess((value) => (typeof value === 'string' ? { [key]: value } : value), schema)
    .meta({ shorthand: key });
}

/** Lets a bare item stand for a list of one. */
export function orSingle<T extends z.ZodArray>(schema: T): z.ZodPreprocess<T> {
  return z
    .preprocess((value): unknown => (Array.isArray(value) ? value : [value]), schema)
    .meta({ takesSingle: true });
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Looks up a name that came from outside, so that `constructor` is as unknown as any other. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** For what the log or the team check has shown to exist. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`Broken invariant: ${what} is missing.`);
  return value;
}

/** JSON that is equal for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  return stableStringify(value) ?? 'null';
}

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex').slice(0, 32);
}

/** A value as one short line, for messages. */
export function preview(value: unknown, length = 120): string {
  return shorten(JSON.stringify(value) ?? 'nothing', length);
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** A zod error as one line. */
export function describeIssues(error: z.ZodError): string {
  const lines = error.issues.slice(0, 5).map(({ path, message }) => {
    return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message;
  });
  return lines.join('; ');
}
