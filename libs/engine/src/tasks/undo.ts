// Taking back the writes of work that failed or was cancelled. docs/concepts/processes.md has the rules.
import {
  isInDoubt,
  preview,
  required,
  shorten,
  type JsonObject,
  type Step,
  type Team,
  type Write,
} from '@reeve/contracts';
import { toolSetting } from '../grants';
import type { Decision } from '../run/decision';
import { hasOpenParts, subjectBeforeUndo } from '../run/evolve-undo';
import type { LedgerEntry } from '../run/ledger';
import { taskOf, type Run } from '../run/state';
import { outwardFrom, type Task } from '../run/task';
import { onceEach } from '../values/once-each';
import { MissingValueError, type TemplateError } from '../values/templates';
import { OWN_STEP } from './steps';

const undosOf = onceEach(({ tools }: Team) => Object.values(tools).filter(({ undo }) => undo));

function mayUndo({ team, run }: Decision): boolean {
  return undosOf(team).length > 0 && !run.start.goal.dryRun;
}

/** An item is all or nothing, so it also decides for the items within it. */
function outermostItemOf(task: Task, within?: Task): Task | undefined {
  const around = [...outwardFrom(task)];
  const failed = within ? around.slice(0, around.indexOf(within) + 1) : around;
  return failed.findLast(({ origin }) => origin);
}

/** The writes to take back within a task, or else in the whole run, the latest first. */
function writesToUndo(decision: Decision, within?: Task): LedgerEntry[] {
  if (!mayUndo(decision)) return [];
  const { team, run } = decision;
  return run.ledger.madeWithin(within?.id).filter(({ task, write }) => {
    const writer = taskOf(run, task);
    const isKept = outermostItemOf(writer, within)?.state === 'succeeded';
    return !isKept && toolSetting(team, write.tool, 'undo') && !wasGivenUp(writer, write);
  });
}

/** A person was asked whether it took effect, and could not say. */
function wasGivenUp({ rulings }: Task, write: Write): boolean {
  return (
    isInDoubt(write) &&
    rulings.some(({ subject, choice }) => choice === 'fail' && subject.includes(write.key))
  );
}

/** For a task that ends without success. What is still under way within it may yet report a write. */
export function mustUndo(decision: Decision, task: Task): boolean {
  if (!mayUndo(decision)) return false;
  if (hasOpenParts(task)) return true;
  return (task.inner ?? task.origin) !== undefined && writesToUndo(decision, task).length > 0;
}

function stepsToUndo(decision: Decision, within?: Task): Step[] {
  const holder = within?.scope.holder;
  const steps: Step[] = [];
  for (const { task, write, place, maker } of writesToUndo(decision, within)) {
    const { tool, inputs } = required(toolSetting(decision.team, write.tool, 'undo'), 'the undo');
    const before = steps.at(-1);
    steps.push({
      kind: 'call',
      ...OWN_STEP,
      id: `${task.slice(holder ? holder.id.length + 1 : 0)}/@undo.${place}`,
      role: required(maker, 'the role that wrote'),
      objective: `Undo ${write.tool}`,
      tool,
      inputs: inputs ?? write.args,
      isLiteral: inputs === undefined,
      undoes: { task, key: write.key },
      dependsOn: before ? [{ id: before.id, required: false }] : [],
      onFailure: 'continue',
    });
  }
  return steps;
}

/** Its steps stand beside the task, in the scope around it, which goes on once they have ended. */
export function undoTask(decision: Decision, task: Task): void {
  const { id, scope } = task;
  const tasks = stepsToUndo(decision, task);
  decision.emit({
    type: 'tasks_added',
    within: scope.holder?.id,
    key: `@undo.${id}`,
    tasks,
    undoOf: id,
  });
}

export function hasWritesToUndo(decision: Decision): boolean {
  return writesToUndo(decision).length > 0;
}

export function undoRun(decision: Decision): void {
  decision.emit({ type: 'tasks_added', key: '@undo', tasks: stepsToUndo(decision) });
}

export function writeUndoneBy({ ledger }: Run, { spec }: Task): Write {
  const { task, key } = required(spec.undoes, 'the write to undo');
  return required(ledger.find(task, key), 'the write to undo');
}

function describeWrite(run: Run, step: Task): string {
  const { tool, args } = writeUndoneBy(run, step);
  return `Task ${step.spec.undoes?.task} called ${tool} with ${preview(args, 300)}`;
}

/** What the templates of an undo read. Nothing, if a person must first say whether the write took effect. */
export function readableByUndo(decision: Decision, step: Task): JsonObject | undefined {
  const write = writeUndoneBy(decision.run, step);
  const { tool, args, value } = write;
  if (!isInDoubt(write)) return { args, value };

  const { finding } = step;
  const note = finding?.kind === 'unsure' && finding.note ? ` ${finding.note}` : '';
  const text = `${describeWrite(decision.run, step)}, which is now to be undone.${note} Did it take effect? If so, answer "done" with the value that it gave. If not, answer "skip".`;
  const call = { tool, args };
  decision.ask(
    { kind: 'unknown_outcome', task: step.id, text, choices: ['done', 'skip'], call },
    subjectBeforeUndo(write),
  );
  return undefined;
}

/** The write will never have another value, so a retry could not help. */
export function askAboutImpossibleUndo(decision: Decision, step: Task, error: TemplateError): void {
  const { value = null } = writeUndoneBy(decision.run, step);
  const cause =
    error instanceof MissingValueError
      ? `the undo reads {{${error.path}}}, which that write lacks. Its value is ${preview(value, 300)}.`
      : error.message;
  const text = [
    `${describeWrite(decision.run, step)}, and ${step.spec.tool} cannot be called: ${cause}`,
    'Undo it yourself and answer "done", or answer "skip" to leave the write in place.',
  ].join('\n');
  decision.ask({ kind: 'escalation', task: step.id, text, choices: ['done', 'skip'] });
}

export function askAboutFailedUndo(decision: Decision, step: Task, reason: string): void {
  const text = [
    `${describeWrite(decision.run, step)}, and ${step.spec.tool} failed to undo that. ${shorten(reason, 1000)}`,
    'Retry it, answer "done" if you have undone it yourself, or "skip" to leave the write in place.',
  ].join('\n');
  decision.ask({ kind: 'escalation', task: step.id, text, choices: ['retry', 'done', 'skip'] });
}
