// What the steps that undo writes do to the ledger.
import {
  mayStand,
  preview,
  required,
  WriteFinding,
  type Answer,
  type StepOf,
  type WorkerResult,
} from '@reeve/contracts';
import { taskOf, type Run } from './state';
import type { Task } from './task';

type Target = NonNullable<StepOf<'call'>['undoes']>;

/** The subject of the question whether a write that is to be undone ever took effect. */
export function subjectBeforeUndo({ key }: Pick<Target, 'key'>): string {
  return `undo:${key}`;
}

/** Whether any of its items, or of the tasks that it holds, is under way or being undone. */
export function hasOpenParts({ inner, children, awaiting }: Task): boolean {
  return (children ? awaiting : (inner?.unfinished ?? 0)) > 0;
}

export function beginUndo(run: Run, step: Task, { task, key }: Target): void {
  run.undos.add(step);
  run.ledger.amend(task, key, {});
}

export function settleDoubtBeforeUndo(
  { ledger }: Run,
  step: Task,
  { choice, value = null }: Pick<Answer, 'choice' | 'value'>,
): void {
  const { task, key } = required(step.spec.undoes, 'the write to undo');
  ledger.amend(task, key, choice === 'done' ? { state: 'done', value } : { state: 'declined' });
}

/** An attempt that failed has found nothing. It was no try at the undo. */
export function recordFinding(run: Run, step: Task, { output }: WorkerResult): void {
  const finding = WriteFinding.safeParse(output).data ?? { kind: 'unsure' };
  step.finding = finding;
  step.attemptsInRole -= 1;
  if (finding.kind !== 'unsure') {
    settleDoubtBeforeUndo(run, step, { ...finding, choice: finding.kind });
  }
}

export function endUndo(run: Run, step: Task, { task, key }: Target): void {
  const { ledger, undos, warnings } = run;
  const isUndone = step.state === 'succeeded';
  undos.delete(step);
  if (isUndone || ledger.standingWritesOf(step.id).length > 0) {
    ledger.amend(
      task,
      key,
      isUndone ? { state: 'undone' } : { state: 'unknown', mayBeUndone: true },
    );
    taskOf(run, task).wasUndone = true;
  }
  const write = required(ledger.find(task, key), 'the write to undo');
  if (!mayStand(write)) return;

  const message = `${write.tool} with ${preview(write.args)} was not undone. ${step.reason}`;
  warnings.set(step.id, { task, code: 'not_undone', message });
}
