import { LIMITS, UsageError } from '@reeve/contracts';
import type { Problem } from '@reeve/engine';

export type Path = Problem['path'];

/** Says where a path lies, as the start of a message: `team.yaml:4:7`. */
export type Locate = (path: Path) => string;

/** What a file holds, before any check. */
export interface Source {
  value: unknown;
  locate: Locate;
}

/** One error with a line for each problem. */
export function refusal<T extends { message: string }>(
  problems: T[],
  placeOf: (problem: T) => string,
): UsageError {
  const lines = problems
    .slice(0, LIMITS.problemsShown)
    .map((problem) => ({ place: placeOf(problem), message: problem.message }))
    .sort((a, b) => a.place.localeCompare(b.place, 'en', { numeric: true }))
    .map(({ place, message }) => `${place}: ${message}`.replace(/\p{Cc}+/gu, ' '));

  const hidden = problems.length - LIMITS.problemsShown;
  if (hidden > 0) lines.push(`And ${hidden} more. Mend these first.`);
  // A fault under an anchor is found once for each alias.
  return new UsageError([...new Set(lines)].join('\n'));
}

export function refuseAny(problems: Problem[], locate: Locate): void {
  if (problems.length > 0) throw refusal(problems, ({ path }) => locate(path));
}
