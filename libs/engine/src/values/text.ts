import { isObject, stringifyJson, textOf } from '@reeve/contracts';

/** A report fits whole. Anything longer is data, of which the start is enough to tell what it is. */
const WHOLE_UP_TO = 16_000;
const START_OF_LONGER = 2000;

/** A longer text reaches a later turn or planned step condensed. */
export const LONGEST_RELAYED = 1500;

/** A free-text output as its text, and any other as it is. */
export function unwrapped(output: unknown): unknown {
  const isOnlyText = isObject(output) && Object.keys(output).length === 1;
  return (isOnlyText ? textOf(output) : undefined) ?? output;
}

export function asText(output: unknown): string {
  const value = unwrapped(output);
  return typeof value === 'string' ? value : (stringifyJson(value) ?? '');
}

/** An output as text that cannot flood a prompt. */
export function excerptOf(output: unknown, wholeUpTo = WHOLE_UP_TO): string {
  const text = asText(output);
  if (text.length <= wholeUpTo) return text;
  const shown = Math.min(wholeUpTo, START_OF_LONGER);
  return `${text.slice(0, shown)}… (the first ${shown} of ${text.length} characters)`;
}
