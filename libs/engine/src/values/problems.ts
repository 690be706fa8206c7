import { preview, shorten } from '@reeve/contracts';
import { closest, distance } from 'fastest-levenshtein';

/** A fault in a team file or a goal. The message gives the cause and the remedy. */
export interface Problem {
  path: (string | number)[];
  message: string;
}

export function under(prefix: Problem['path'], problems: Problem[]): Problem[] {
  return problems.map(({ path, message }) => ({ path: [...prefix, ...path], message }));
}

export function describeProblems(problems: Problem[]): string | undefined {
  const lines = problems.map(({ path, message }) => `${path.join('.')}: ${message}`);
  return lines.length > 0 ? lines.join(' ') : undefined;
}

/** The remedy for a name that is not among `known`. */
export function suggest(
  name: string,
  known: readonly string[],
  ifNone = 'None is defined.',
): string {
  if (known.length === 0) return ifNone;

  const typed = name.slice(0, 256);
  const twin = known.find((other) => other !== name && other.normalize() === typed.normalize());
  if (twin) return `It looks like "${twin}", but stores its accents in another way. Copy that one.`;

  const nearest = closest(typed, known);
  const isTypo = distance(typed, nearest) <= Math.max(2, nearest.length / 3);
  return isTypo ? `Did you mean "${nearest}"?` : `Choose from: ${shorten(known.join(', '), 300)}.`;
}

export function noSuch(
  kind: string,
  name: string,
  known: readonly string[],
  ifNone?: string,
): string {
  return `There is no ${kind} ${preview(name)}. ${suggest(name, known, ifNone)}`;
}

/** A name that is left out is no problem. */
export function checkAmong(
  path: Problem['path'],
  kind: string,
  name: string | undefined,
  known: readonly string[],
  ifNone?: string,
): Problem[] {
  if (name === undefined || known.includes(name)) return [];
  return [{ path, message: noSuch(kind, name, known, ifNone) }];
}
