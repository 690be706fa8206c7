import {
  own,
  shorten,
  type EventOf,
  type Fault,
  type OnFailure,
  type Team,
} from '@reeve/contracts';
import { roleOf } from '../roles';
import type { Decision } from '../run/decision';
import { roleNameOf, type Objection, type Task } from '../run/task';
import { standingDenialOf } from '../run/vetoes';
import { askAboutFailedUndo, mustUndo } from './undo';

const ESCALATION_CHOICES = ['retry', 'skip', 'fail', 'provide'];

function onFailureOf(team: Team, { spec }: Task): OnFailure {
  const isServed = spec.kind === 'work' || spec.kind === 'call';
  return spec.onFailure ?? (isServed ? own(team.roles, spec.role)?.onFailure : undefined) ?? 'fail';
}

/** Whether the run can succeed without this task. An item answers to its parent's `maxFailures`. */
export function isTolerated(team: Team, task: Task): boolean {
  return task.origin !== undefined || onFailureOf(team, task) === 'continue';
}

export function endWithoutSuccess(
  decision: Decision,
  task: Task,
  ending: Pick<EventOf<'task_ended'>, 'state' | 'reason' | 'unjudged'>,
): void {
  const tolerated = isTolerated(decision.team, task);
  const undoing = mustUndo(decision, task) || undefined;
  decision.emit({ type: 'task_ended', taskId: task.id, tolerated, undoing, ...ending });
}

export function failTask(decision: Decision, task: Task, reason: string, unjudged?: true): void {
  endWithoutSuccess(decision, task, { state: 'failed', reason, unjudged });
}

export function denyTask(decision: Decision, task: Task, reason: string): void {
  endWithoutSuccess(decision, task, { state: 'denied', reason });
}

/** Hands the task to its role's fallback, unless that role has had it already. */
export function tryFallback(decision: Decision, task: Task): boolean {
  const { fallback } = roleOf(decision.team, roleNameOf(task));
  if (fallback === undefined || task.roles.includes(fallback) || task.spec.undoes) return false;
  decision.emit({ type: 'task_retried', taskId: task.id, role: fallback, afresh: false });
  return true;
}

function escalate(decision: Decision, task: Task, reason: string): void {
  const text = `Task ${task.id} needs a decision. ${shorten(reason, 1000)}`;
  decision.ask({ kind: 'escalation', task: task.id, text, choices: ESCALATION_CHOICES });
}

/** Another attempt, then the fallback role, then `onFailure`. */
export function afterRejection(
  decision: Decision,
  task: Task,
  { code, message }: Objection,
  fault: Fault | undefined,
): void {
  const { team, run } = decision;
  const reason = code === 'failed' ? message : `${code}: ${message}`;
  if (run.stopping && !task.spec.undoes) return failTask(decision, task, reason);
  if (code === 'needs_human') return escalate(decision, task, message);

  const roleName = roleNameOf(task);
  const role = roleOf(team, roleName);
  const denial = standingDenialOf(task);
  // Another attempt or another role would only ask again.
  const hasGivenUp = denial !== undefined && code === 'failed' && (fault ?? 'crash') === 'crash';
  const isFutile =
    hasGivenUp || code === 'refused' || fault === 'poison' || fault === 'hopeless' || task.isStuck;
  if (!isFutile && task.attemptsInRole < (task.spec.attempts ?? role.attempts)) {
    return decision.emit({ type: 'task_retried', taskId: task.id, role: roleName, afresh: false });
  }
  if (denial !== undefined) return denyTask(decision, task, denial);
  if (task.spec.undoes) return askAboutFailedUndo(decision, task, reason);
  if (tryFallback(decision, task)) return;

  const cycle =
    role.fallback && ` The fallbacks form a cycle: ${[...task.roles, role.fallback].join(' -> ')}.`;
  const giveUp = onFailureOf(team, task) === 'escalate' ? escalate : failTask;
  giveUp(decision, task, reason + (cycle ?? ''));
}
