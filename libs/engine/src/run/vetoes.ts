// A task that was denied, or whose condition could not be judged, keeps what depends on it from writing.
import { isObject, type Answer, type EventOf, type Matcher, type Question } from '@reeve/contracts';
import { segmentsOf } from '../values/paths';
import type { Task, Veto } from './task';

/** Handing on all would grow along a chain. Past so many, no `when` lifts them. */
const MOST_VETOES = 32;

export function describeAnswer({
  by,
  choice,
  note,
}: Pick<Answer, 'by' | 'choice' | 'note'>): string {
  return `${by ?? 'A person'} answered "${choice}"${note ? `: ${note}` : '.'}`;
}

export function noteAnswer(task: Task, { kind, call }: Question, answer: Answer): void {
  if (kind === 'approval' && answer.choice === 'deny') {
    task.denials.set(call?.tool ?? '', describeAnswer(answer));
  }
  // A call that asks nobody, such as one below a threshold, does not make up for a denial.
  if (kind === 'approval' && answer.choice === 'approve') task.denials.delete(call?.tool ?? '');
  // A person has taken the task in hand since.
  if (kind === 'escalation' && ['retry', 'provide'].includes(answer.choice)) task.denials.clear();
}

/** Whoever denies a repeat has nothing against the call that was made. */
export function noteCalls(task: Task, { account }: EventOf<'worker_result'>): void {
  for (const denied of task.denials.keys()) {
    const denials = account.denials.filter(({ tool, byPerson }) => tool === denied && byPerson);
    if (denials.length > 0 && denials.every(({ wasMade }) => wasMade)) task.denials.delete(denied);
  }
}

/** Who denied a call that the task has not made up for, and why. */
export function standingDenialOf({ denials }: Task): string | undefined {
  return [...denials.values()].at(-1);
}

function vetoOf(task: Task, isUnjudged = false): Veto | undefined {
  const { id, state, reason, children = [], inner } = task;
  if (isUnjudged) return { state: 'failed', reason: `Task ${id} failed: ${reason}` };
  const denial = standingDenialOf(task);
  if (denial) return { state: 'denied', reason: `Task ${id} was denied: ${denial}` };

  // The items that `maxFailures` covers are listed under `failures`, for what follows to leave out.
  const items = children.filter((item) => state !== 'succeeded' || item.state === 'succeeded');
  return [...items, ...(inner?.tasks.values() ?? [])].find(({ veto }) => veto)?.veto;
}

function lists(rule: unknown, state: string): boolean {
  if (!isObject(rule)) return rule === state;
  const choices = [rule.const, rule.enum, rule.anyOf, rule.oneOf].flat();
  return choices.some((choice) => lists(choice, state));
}

/** Whether an entry of a `when` asks for this state of that task, in so many words. */
export function asksFor(
  [path, rule]: [string, Matcher[string]],
  task: Task,
  state: string,
): boolean {
  return segmentsOf(path).join('.') === `${task.spec.id}.state` && lists(rule, state);
}

export function namesVetoOf({ spec }: Task, other: Task): boolean {
  const { veto } = other;
  if (!veto) return false;
  return Object.entries(spec.when ?? {}).some((entry) => asksFor(entry, other, veto.state));
}

function vetoersBefore({ dependencies }: Task): Task[] {
  const vetoers = dependencies.flatMap(({ task }) => [
    ...(task.veto ? [task] : []),
    ...task.vetoers,
  ]);
  return [...new Set(vetoers)].slice(0, MOST_VETOES + 1);
}

/** The tasks that keep this one from writing, if its condition holds. */
export function vetoersOf(task: Task): Task[] {
  const vetoers = vetoersBefore(task);
  if (vetoers.length > MOST_VETOES) return vetoers;
  return vetoers.filter((other) => !namesVetoOf(task, other));
}

/** For a task that has just ended. One that did not run lifts nothing, whatever its `when` names. */
export function settleVetoes(task: Task, isUnjudged?: boolean): void {
  task.veto = vetoOf(task, isUnjudged);
  // A `tool` task ends at the answer, so no worker reports its denial.
  if (task.state === 'denied') for (const tool of task.denials.keys()) task.deniedTools.add(tool);
  if (task.origin) return;
  task.vetoers = mayHaveRun(task) ? vetoersOf(task) : vetoersBefore(task);
}

function mayHaveRun({ state }: Task): boolean {
  return state !== 'skipped' && state !== 'cancelled';
}

/** Whether a denial left work undone, with no task of the team's to deal with that. */
export function isUnhandledDenial(task: Task): boolean {
  if (task.state !== 'denied' && !(task.veto?.state === 'denied' && task.hasHeldBack)) return false;
  return !task.dependents.some((next) => mayHaveRun(next) && namesVetoOf(next, task));
}
