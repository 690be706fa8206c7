import type { Conclusion, EventOf } from '@reeve/contracts';
import { giveUpOnChild, withdrawChild } from '../children/follow';
import { endWithoutSuccess } from '../tasks/failures';
import { hasWritesToUndo, undoRun } from '../tasks/undo';
import type { Decision } from './decision';
import { taskOf, type Run } from './state';
import { hasEnded, type Task } from './task';

/** Ends a task now, or else as soon as its journal is sealed or its child run has ended. */
export function cancelTask(decision: Decision, task: Task, reason: string): void {
  if (hasEnded(task)) return;
  if (task.child) return withdrawChild(decision, task, 'cancelled', reason);
  if (decision.run.dispatched.has(task)) {
    if (task.attempt?.withdrawn) return;
    decision.emit({ type: 'assignment_withdrawn', taskId: task.id, reason });
    return;
  }
  // A task that was paused keeps the cause in sight.
  const cause = task.wait?.on === 'permit' ? ` ${task.reason}` : '';
  endWithoutSuccess(decision, task, { state: 'cancelled', reason: reason + cause });
}

/** Cancels what is under way within a task. Undoing goes on. */
export function cancelParts(decision: Decision, task: Task, reason: string): void {
  const parts = [
    ...(task.children ?? []),
    ...(task.inner?.tasks.values() ?? []),
    ...(task.atGate?.step ? [task.atGate.step] : []),
  ];
  for (const part of parts.filter(({ spec }) => !spec.undoes)) {
    cancelTask(decision, part, reason);
    cancelParts(decision, part, reason);
  }
}

/** Whether it needs nothing more to be started. Cancelling an item that is all but done would undo it. */
function canFinish(run: Run, task: Task): boolean {
  if (run.dispatched.has(task)) return true;
  if (!task.spec.graph || !task.inner) return false;
  return [...task.inner.tasks.values()].every((part) =>
    hasEnded(part) ? part.state !== 'cancelled' : canFinish(run, part),
  );
}

/** Starts nothing more but undoing. With `letFinish`, work in progress may still bring its results. */
export function beginStopping(decision: Decision, ending: Conclusion, letFinish = false): void {
  const { run } = decision;
  if (run.isWithdrawn || (run.stopping && letFinish)) return;

  decision.emit({ type: 'stopping', ...ending, letFinish });
  for (const task of run.tasks.values()) {
    if (task.spec.undoes || (letFinish && (task.children ?? canFinish(run, task)))) continue;
    cancelTask(decision, task, ending.reason ?? ending.stopReason);
  }
}

export function stopForBudget(decision: Decision, reason: string): void {
  beginStopping(decision, { status: 'failed', stopReason: 'budget', reason }, true);
}

/** Ends a run whose tasks have all ended, unless it has writes to undo first. */
export function conclude(decision: Decision, conclusion: Conclusion): void {
  if (conclusion.status !== 'succeeded' && hasWritesToUndo(decision)) {
    beginStopping(decision, conclusion);
  } else {
    decision.emit({ type: 'stop', ...conclusion });
  }
}

/** For a stopping run in which nothing is under way. */
export function finishStopping(decision: Decision, conclusion: Conclusion): void {
  const { run } = decision;
  const { status, stopReason, reason, outputFrom, answer, said } = conclusion;
  for (const task of run.tasks.values()) cancelTask(decision, task, reason ?? stopReason);
  if (run.toUndo.size > 0) return;
  if (hasWritesToUndo(decision)) return undoRun(decision);
  decision.emit({ type: 'stop', status, stopReason, reason, outputFrom, answer, said });
}

export function applyCancel(decision: Decision, cancel: EventOf<'cancel'>): void {
  decision.emit(cancel);
  const reason = cancel.by ? `Cancelled by ${cancel.by}.` : 'Cancelled.';
  if (cancel.taskId === undefined) {
    return beginStopping(decision, { status: 'cancelled', stopReason: 'cancelled', reason });
  }
  const task = taskOf(decision.run, cancel.taskId);
  cancelTask(decision, task, reason);
  cancelParts(decision, task, reason);
}

/** A run that is aborted while it undoes, or waits for a child run to stop, must end all the same. */
export function applyAbort(decision: Decision, abort: EventOf<'abort'>): void {
  const { stopReason, reason } = abort;
  const { isWithdrawn, undos, children } = decision.run;
  decision.emit(abort);
  for (const undo of isWithdrawn ? undos : []) cancelTask(decision, undo, reason);
  for (const task of isWithdrawn ? children : []) giveUpOnChild(decision, task, reason);
  beginStopping(decision, { status: 'failed', stopReason, reason });
}
