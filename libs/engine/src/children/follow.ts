// A task whose child run is under way: it waits, withdraws the child, or takes its end.
import {
  formatMs,
  LIMITS,
  toMs,
  type ChildEnd,
  type ChildOrder,
  type EventOf,
} from '@reeve/contracts';
import type { Decision } from '../run/decision';
import { taskOf, type Run } from '../run/state';
import type { Task } from '../run/task';
import { denyTask, endWithoutSuccess, failTask } from '../tasks/failures';
import { childOf } from './evolve';

function nameOf({ team, parent }: ChildOrder): string {
  return `Run ${parent.childId} of team ${team}`;
}

/** The task ends once its child has, which first undoes its own writes. */
export function withdrawChild(
  decision: Decision,
  task: Task,
  state: 'cancelled' | 'failed',
  reason: string,
): void {
  if (childOf(task).withdrawn) return;
  const until = decision.now + toMs(`${LIMITS.undoDays}d`);
  decision.emit({ type: 'child_prompted', taskId: task.id, withdrawn: { state, reason, until } });
}

export function giveUpOnChild(decision: Decision, task: Task, cause: string): void {
  const { order, withdrawn = { state: 'failed' as const, reason: '' } } = childOf(task);
  const reason = `${withdrawn.reason} ${nameOf(order)} may still be under way. ${cause}`.trim();
  endWithoutSuccess(decision, task, { state: withdrawn.state, reason });
}

/** At a deadline of the task. Until its bound, that only asks the child's team again. */
export function lookAtChild(decision: Decision, task: Task): void {
  const { order, since, until, withdrawn } = childOf(task);
  if (decision.now < until) return decision.emit({ type: 'child_prompted', taskId: task.id });

  const waited = formatMs(until - since);
  if (withdrawn) return giveUpOnChild(decision, task, `It has not stopped within ${waited}.`);
  const reason = `${nameOf(order)} did not end within ${waited}. Check that the team is running, or raise the task's "timeout".`;
  withdrawChild(decision, task, 'failed', reason);
}

export function awaitsPosting(run: Run, { taskId, wish }: EventOf<'child_posted'>): boolean {
  const task = run.tasks.get(taskId);
  return task !== undefined && run.unposted.has(task) && task.child?.wish === wish;
}

export function awaitsEnd(run: Run, { taskId, end }: EventOf<'child_ended'>): boolean {
  return run.tasks.get(taskId)?.child?.order.parent.childId === end.childId;
}

function describeEnd(order: ChildOrder, { runId, status, stopReason, reason }: ChildEnd): string {
  if (runId === undefined) return `Team ${order.team} did not take the order. ${reason}`;
  const ending = { succeeded: 'succeeded', failed: 'failed', cancelled: 'was cancelled' }[status];
  const share =
    stopReason === 'budget' ? ` The task's "budget" says how much of this run's it gets.` : '';
  return `Run ${runId} of team ${order.team} ${ending}${reason ? `: ${reason}` : '.'}${share}`;
}

export function applyChildEnd(decision: Decision, event: EventOf<'child_ended'>): void {
  const { taskId, end } = event;
  const task = taskOf(decision.run, taskId);
  const { order, withdrawn } = childOf(task);
  decision.emit(event);

  const hasSucceeded = end.status === 'succeeded';
  // A result that comes just after the bound is still a result.
  if (hasSucceeded && withdrawn?.state !== 'cancelled') {
    return decision.emit({ type: 'task_ended', taskId, state: 'succeeded', output: end.output });
  }
  const reason = describeEnd(order, end);
  if (withdrawn) {
    const { state, reason: cause } = withdrawn;
    const isNews = end.status !== 'cancelled';
    return endWithoutSuccess(decision, task, {
      state,
      reason: isNews ? `${cause} ${reason}` : cause,
    });
  }
  (end.stopReason === 'denied' ? denyTask : failTask)(decision, task, reason);
}
