import { commandOf, formatMs, preview, required, type EventOf, type Fault } from '@reeve/contracts';
import { askAboutChangedResult } from '../gate/changed-result';
import { rejectionOf } from '../gate/gate';
import { sendToJudge } from '../gate/judging';
import { skipsCommands } from '../grants';
import type { WorkerReport } from '../journal';
import { tracedFurther } from '../provenance/handed-receipts';
import type { Decision } from '../run/decision';
import { taskOf, type Run } from '../run/state';
import type { Attempt, Objection, Task } from '../run/task';
import { cancelTask } from '../run/stopping';
import { heldTo } from './approvers';
import { settlementsBefore } from './disagreements';
import { afterRejection, failTask, tryFallback } from './failures';
import { endVerification } from './verification';
import { fileMergeOf } from '../workspace/merging';

const CHOICES = { approval: ['approve', 'deny'], unknown_outcome: ['done', 'retry', 'fail'] };

/** Reports come at least once, and may outlive the attempt that they are about. */
export function awaitsReport(run: Run, report: WorkerReport): boolean {
  const task = run.tasks.get(report.taskId);
  const assignment = task && run.dispatched.has(task) ? task.attempt?.assignment : undefined;
  if (assignment?.number !== report.number) return false;
  return report.type === 'worker_result' || report.dispatch === assignment.dispatch;
}

export function applyReport(decision: Decision, report: WorkerReport): void {
  const task = taskOf(decision.run, report.taskId);
  const attempt = required(task.attempt, 'the attempt that reports');
  if (attempt.withdrawn) {
    decision.emit(withoutFindings(report));
    return cancelTask(decision, task, attempt.withdrawn);
  }

  decision.emit(report);
  if (report.type === 'worker_suspended') meetNeed(decision, task, report);
  else if (attempt.assignment.verifies) endVerification(decision, task);
  else passGate(decision, task, attempt, report);
}

/** Of a late result, only what it spent and wrote still matters. */
function withoutFindings(report: WorkerReport): WorkerReport {
  if (report.type === 'worker_suspended') return report;
  return {
    ...report,
    result: { ...report.result, output: undefined },
    receipts: [],
    changes: undefined,
  };
}

function passGate(
  decision: Decision,
  task: Task,
  { assignment }: Attempt,
  report: EventOf<'worker_result'>,
): void {
  const rejection = rejectionOf(decision.team, task, assignment, report);
  const isUnchecked = skipsCommands(decision.team, assignment) && assignment.checks.some(commandOf);
  if (!rejection && isUnchecked) {
    const message = 'A dry run runs no command check, unless command.run is "repeatable".';
    decision.emit({ type: 'warning', taskId: task.id, code: 'check_not_run', message });
  }
  if (!rejection && sendToJudge(decision, task, assignment, report)) return;
  leaveGate(decision, task, rejection, report.fault);
}

/** A result that has passed, and was judged if need be, may still be for a person to accept. */
export function leaveGate(
  decision: Decision,
  task: Task,
  rejection: Objection | undefined,
  fault?: Fault,
): void {
  if (!rejection && askAboutChangedResult(decision, task)) return;
  giveVerdict(decision, task, rejection, fault);
}

/** A result with no `rejection` is accepted once its files fit in with those accepted before. */
export function giveVerdict(
  decision: Decision,
  task: Task,
  rejection: Objection | undefined,
  fault?: Fault,
): void {
  const verdict = rejection ?? fileMergeOf(decision, task);
  if (verdict === 'wait') return;

  const isRejected = 'code' in verdict;
  decision.emit({
    type: 'merge_decision',
    taskId: task.id,
    attempt: task.attempts,
    accepted: !isRejected,
    ...verdict,
  });
  if (isRejected) afterRejection(decision, task, verdict, fault);
}

function boundRemoteWait(decision: Decision, task: Task, reason: string): void {
  const { waitMs } = decision.run.limits;
  if (decision.now < required(task.remoteWaitsSince, 'the start of the wait') + waitMs) return;
  failTask(decision, task, `${reason} Nobody gave it within budget.wait (${formatMs(waitMs)}).`);
}

function meetNeed(decision: Decision, task: Task, { need }: EventOf<'worker_suspended'>): void {
  const { stopping, limits } = decision.run;
  if (stopping && !task.spec.undoes) {
    return cancelTask(decision, task, stopping.reason ?? stopping.stopReason);
  }

  // Without a fallback it stays paused, like an attempt that needs budget, for `schedule` to resume.
  if (need.kind === 'breaker') tryFallback(decision, task);
  if (need.kind === 'remote') return boundRemoteWait(decision, task, need.reason);
  if (need.kind === 'limit' && (task.limitedMs ?? 0) > limits.waitMs && !task.spec.undoes) {
    const bound = `That is longer than budget.wait (${formatMs(limits.waitMs)}).`;
    failTask(decision, task, `${need.reason} ${bound}`);
  }
  if (!('call' in need)) return;

  const { kind, call, reason, subject, approvers } = need;
  const text = `Task ${task.id} calls ${call.tool} with ${preview(call.args, 300)}. ${reason}`;
  const sources = need.sources?.map((source) => tracedFurther(decision.run, task, source));
  const question = { kind, task: task.id, text, choices: CHOICES[kind], call, sources };
  const settled = settlementsBefore(task);
  decision.ask(heldTo(decision.run, { ...question, settled }, approvers), subject);
}
