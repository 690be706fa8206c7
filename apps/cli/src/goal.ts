import { describeIssues, Goal, parseAnySize, type Team, UsageError } from '@reeve/contracts';
import { refusalOfGoal } from '@reeve/engine';

/** Finds what is wrong with a goal before it is submitted. */
export function checkedGoal(request: unknown, team: Team | undefined): Goal {
  const parsed = parseAnySize(Goal, request);
  if (!parsed.success) throw new UsageError(`Cannot submit this. ${describeIssues(parsed.error)}.`);

  const refusal = team && refusalOfGoal(team, parsed.data);
  if (refusal) throw new UsageError(refusal);
  return parsed.data;
}
