// With `judge: true`, a result that has passed the rest of the gate waits for the coordinator's verdict.
import {
  COORDINATOR,
  LIMITS,
  shorten,
  Verdict,
  type Assignment,
  type EventOf,
} from '@reeve/contracts';
import { roleOf } from '../roles';
import type { Decision } from '../run/decision';
import type { Objection, Task } from '../run/task';
import { stepOf } from '../tasks/steps';
import { excerptOf } from '../values/text';

/** Whether the result must wait. */
export function sendToJudge(
  decision: Decision,
  task: Task,
  assignment: Assignment,
  report: EventOf<'worker_result'>,
): boolean {
  const { objective, acceptanceCriteria: criteria, workerRole, attempt } = assignment;
  const isWanted = task.spec.judge === true || roleOf(decision.team, workerRole).judge === true;
  if (!isWanted || criteria.length === 0) return false;

  const cited = report.receipts.filter(({ ref }) => report.result.evidenceRefs.includes(ref));
  const duty = {
    kind: 'judge' as const,
    criteria,
    output: excerptOf(report.result.output, LIMITS.judgedCharacters),
    evidence: excerptOf(cited.map(({ tool, args, value }) => ({ tool, args, value }))),
  };
  const id = `@judge.${task.id}.${attempt}`;
  const step = stepOf({
    id,
    role: COORDINATOR,
    objective,
    duty,
    serves: task.id,
    isolated: true,
    onFailure: 'continue',
    priority: 0,
  });
  decision.emit({ type: 'tasks_added', within: task.scope.holder?.id, key: id, tasks: [step] });
  return true;
}

/** A result that could not be judged has not passed. */
export function refusalByJudge({ state, output, reason }: Task): Objection | undefined {
  if (state !== 'succeeded') {
    return {
      code: 'criteria',
      message: shorten(`The criteria could not be judged: ${reason}`, LIMITS.messageCharacters),
    };
  }
  const { met, problems } = Verdict.parse(output);
  if (met) return undefined;
  return {
    code: 'criteria',
    message: shorten(problems?.join(' ') || 'The criteria are not met.', LIMITS.messageCharacters),
  };
}
