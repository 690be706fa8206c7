import { formatMs, isFinal, LIMITS } from '@reeve/contracts';
import { lookAtChild } from '../children/follow';
import { failTask } from '../tasks/failures';
import { resume } from '../tasks/schedule';
import { endWait } from '../tasks/waits';
import type { Decision } from './decision';
import { taskOf, type OpenQuestion, type Run } from './state';
import { outwardFrom, type Task } from './task';
import { beginStopping, cancelParts, cancelTask } from './stopping';
import { nextDue } from './waiting';

function timeLimitOf(run: Run, queueTimeMs = 0): number {
  const backlogMs = Math.min(run.backlogMs + queueTimeMs, run.limits.waitMs);
  return run.startedAt + run.queuedMs + run.waitedMs + backlogMs + run.limits.timeMs;
}

/** When the engine next needs a `deadline` input, once it has been told of so much more `queue_time`. */
export function nextDeadline(run: Run, queueTimeMs = 0): number | undefined {
  if (isFinal(run.status) || run.status === 'queued') return undefined;

  const first = nextDue(run)?.rank;
  const isTimed = run.status === 'running' && !run.isWithdrawn;
  return isTimed ? Math.min(first ?? Infinity, timeLimitOf(run, queueTimeMs)) : first;
}

/** `isTimed` says that the inputs are the driver's. Nobody else knows how long the run's assignments have been queued. */
export function enforceDeadlines(decision: Decision, isTimed: boolean): void {
  const { run, now } = decision;
  const permitted: Task[] = [];
  for (let due = run.deadlines.first; due && due.rank <= now; due = run.deadlines.first) {
    const { item } = due;
    run.deadlines.delete(item);
    if ('question' in item) expire(decision, item);
    else if (item.wait?.on === 'time') endWait(decision, item);
    else if (item.child) lookAtChild(decision, item);
    else if (item.wait) permitted.push(item);
    else cancelTask(decision, item, `No worker made the call within ${LIMITS.undoDays} days.`);
  }
  if (isTimed && run.root.unfinished > 0 && now >= timeLimitOf(run)) {
    const reason = `The run took longer than budget.time (${formatMs(run.limits.timeMs)}).`;
    beginStopping(decision, { status: 'failed', stopReason: 'budget', reason });
  }
  for (const task of permitted) if (task.wait) resume(decision, task);
}

/** A question that nobody answers fails its undo or its item, and otherwise the run. */
function expire(decision: Decision, { question, subject = '' }: OpenQuestion): void {
  const { run } = decision;
  const reason = `Nobody answered ${question.id} within budget.wait (${formatMs(run.limits.waitMs)}).`;
  const [asker] = run.disputes.get(subject)?.blocked ?? [taskOf(run, question.task ?? '')];
  const failed = [...outwardFrom(asker)].find(({ spec, origin }) => spec.undoes ?? origin);
  if (!failed) {
    return beginStopping(decision, { status: 'failed', stopReason: 'question_expired', reason });
  }
  failTask(decision, failed, reason);
  cancelParts(decision, failed, reason);
}
