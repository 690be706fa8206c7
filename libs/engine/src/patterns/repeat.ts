// `repeat`: a graph runs in rounds, each a task of its own, until a condition holds.
import { roundId, type Ending, type Matcher, type StepOf } from '@reeve/contracts';
import type { Task } from '../run/task';
import { NAMES_OF_ROUND } from '../tasks/check-tasks';
import { checkUntil, ConditionError, mismatchIn } from '../tasks/conditions';
import { readableIn, resultsOfRound, tasksOfRound } from '../tasks/context';
import { COMPLETED, endingAt, type Conclusion, type Flow, type Steps } from './flow';

type Loop = StepOf<'scope'>;

function stepOfRound({ pattern, graph, role, priority }: Loop, round: number): Loop {
  const dependsOn = round > 1 ? [{ id: roundId(round - 1), required: true }] : [];
  return { kind: 'scope', id: roundId(round), role, priority, dependsOn, pattern, graph, round };
}

/** Going over the earlier rounds after each one would cost their square. */
function latestRound({ scope }: Flow): number {
  let round = scope.steps.size;
  while (round > 1 && !scope.steps.has(roundId(round))) round -= 1;
  return Math.max(round, 1);
}

function endingFor(error: unknown): Ending {
  if (!(error instanceof ConditionError)) throw error;
  return { status: 'failed', stopReason: 'task_failed', reason: error.message };
}

/** How the loop ends after this round, unless there is to be another. */
function endingAfter(round: Task, isLast: boolean, until?: Matcher): Ending | undefined {
  if (round.state !== 'succeeded' || !round.inner) return endingAt(round);
  if (!until) return isLast ? COMPLETED : undefined;

  try {
    const readable = { ...readableIn(round.inner), ...resultsOfRound(round) };
    const mismatch = mismatchIn('until', until, tasksOfRound(round), readable);
    if (mismatch === undefined) return COMPLETED;
    const reason = `"until" did not hold after ${round.spec.round} round(s): ${mismatch}.`;
    return isLast ? { status: 'failed', stopReason: 'max_rounds', reason } : undefined;
  } catch (error) {
    return endingFor(error);
  }
}

/** A loop that could never succeed ends before a round of it writes. */
function endingBefore({ scope }: Flow, { graph }: Loop, until: Matcher): Ending | undefined {
  const ids = graph?.tasks.map(({ id }) => id) ?? [];
  try {
    checkUntil(until, readableIn(scope), [...ids, ...NAMES_OF_ROUND]);
    return undefined;
  } catch (error) {
    return endingFor(error);
  }
}

export function* repeat(
  flow: Flow,
  loop: Loop,
  { max, until }: NonNullable<Loop['repeat']>,
): Steps<Conclusion> {
  const refusal = until && !flow.hasPassed(roundId(1)) && endingBefore(flow, loop, until);
  if (refusal) return refusal;

  for (let number = latestRound(flow); ; number++) {
    const round = yield* flow.one(stepOfRound(loop, number));
    const ending = endingAfter(round, number >= max, until);
    if (ending) return { ...ending, outputFrom: [round.id] };
  }
}
