import { createHash } from 'node:crypto';
import stableStringify from 'safe-stable-stringify';
import { z } from 'zod';
import { withEveryDigit, stringifyJson } from './json';
import { isLongNumber, isNumber, digitsOf, type AnyNumber, type LongNumber } from './numbers';

export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = z.infer<typeof JsonObject>;

/** A number of any length. */
export const JsonNumber = z.custom<AnyNumber>(
  (value) => isLongNumber(value) || Number.isFinite(value),
  'Give a number',
);
JsonNumber._zod.toJSONSchema = () => ({ type: 'number' });

/** For a setting whose last digits do not matter. Some programs write 0.1 as 0.10000000000000001. */
export function rounded(schema: z.ZodNumber): z.ZodPreprocess<z.ZodNumber, number> {
  return z.preprocess((value: number) => (isLongNumber(value) ? Number(value) : value), schema);
}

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

/** A list or a map. */
export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !isLongNumber(value);
}

export function isObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

/** A copy of a JSON value, with each number as `change` gives it. */
export function mapNumbers(value: unknown, change: (number: AnyNumber) => unknown): unknown {
  if (isNumber(value)) return change(value);
  if (Array.isArray(value)) return value.map((item) => mapNumbers(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, mapNumbers(child, change)]),
  );
}

/** For JSON values, in place of `structuredClone`, which rounds a `LongDecimal`. */
export function copyOf<T>(value: T): T {
  return mapNumbers(value, (number) => number) as T;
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

function oneSpellingOf(number: LongNumber): string {
  if (typeof number === 'bigint') return String(number);
  const { sign, digits, scale } = digitsOf(number);
  return Number.isSafeInteger(scale) ? `${sign}${digits}e${scale}` : number.digits;
}

/** JSON that is equal for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  return withEveryDigit((replacer) => stableStringify(value, replacer), oneSpellingOf) ?? 'null';
}

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex').slice(0, 32);
}

/** A value as one short line, for messages. */
export function preview(value: unknown, length = 120): string {
  return shorten(stringifyJson(value) ?? 'nothing', length);
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** One word to a POSIX shell, whatever it holds. */
export function shellQuoted(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A zod error as one line. */
export function describeIssues(error: z.ZodError): string {
  const lines = error.issues.slice(0, 5).map(({ path, message }) => {
    // Both may quote keys, and those may be many or long.
    const fault = shorten(message, 250);
    return path.length > 0 ? `${shorten(z.core.toDotPath(path), 120)}: ${fault}` : fault;
  });
  return lines.join('; ');
}

/** A JSON value with each text and key as `change` gives it. What is unchanged is not copied. */
export function mapTexts<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) {
    const items = value.map((item: unknown) => mapTexts(item, change));
    return items.every((item, index) => item === value[index]) ? value : (items as T);
  }
  if (!isObject(value)) return value;
  const entries = Object.keys(value).map(
    (key) => [change(key), mapTexts(value[key], change)] as const,
  );
  const isSame = entries.every(([key, child]) => Object.hasOwn(value, key) && value[key] === child);
  return isSame ? value : (Object.fromEntries(entries) as T);
}

/** The text of an output that is one, or has one. */
export function textOf(output: unknown): string | undefined {
  const text = isObject(output) ? output.text : output;
  return typeof text === 'string' ? text : undefined;
}
