import type { JsonObject } from '@reeve/contracts';
import { startChild } from '../children/order';
import { refusalByJudge } from '../gate/judging';
import { allowanceFor, awaitsChildren, exhaustionOf, shortfallOf, topUp } from '../run/budget';
import type { Decision } from '../run/decision';
import { isReusable } from '../run/rerun';
import type { Task } from '../run/task';
import { stopForBudget } from '../run/stopping';
import { namesVetoOf, vetoersOf } from '../run/vetoes';
import { hasPlaceFor, nextLimited } from '../run/waiting';
import { TemplateError } from '../values/templates';
import { assignmentOf } from './assignment';
import { ConditionError, falseConditionOf } from './conditions';
import { readableBy } from './context';
import { couldWrite } from './could-write';
import { agreeBeforeWrite, agreeOnDependencies } from './disagreements';
import { failTask, isTolerated } from './failures';
import { awaitsSummary } from './references';
import { giveVerdict, leaveGate } from './reports';
import { fanOut, joinItems, openScope } from './scopes';
import { askAboutImpossibleUndo, readableByUndo } from './undo';
import { startVerification } from './verification';
import { startWait } from './waits';

/** Resumes what can go on, then starts ready tasks by priority while there is room. */
export function schedule(decision: Decision): void {
  const { run } = decision;
  for (;;) {
    if (!run.stopping && resumeNext(decision)) continue;

    const limited = nextLimited(run);
    const task = limited && limited.rank <= decision.now ? limited.item : run.ready.first?.item;
    if (!task || !hasPlaceFor(run, task)) return;
    if ((run.stopping && !task.spec.undoes) || awaitsChildren(run, task)) return;
    try {
      step(decision, task);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      if (task.spec.undoes) askAboutImpossibleUndo(decision, task, error);
      else failTask(decision, task, error.message, error instanceof ConditionError || undefined);
    }
  }
}

/** Serves the first attempt that waits for budget. False if there is none, or it must wait on. */
function resumeNext(decision: Decision): boolean {
  const { run } = decision;
  // Those behind the first wait with it, so small requests cannot keep a large one waiting.
  const task = run.budgetLine.first?.item;
  const need = task?.attempt?.need;
  if (!task || need?.kind !== 'budget') return false;

  const allowance = topUp(run, task, need);
  if (allowance === 'wait') return false;
  if (allowance === 'exhausted') stopForBudget(decision, shortfallOf(run, need.least));
  else decision.emit({ type: 'assignment_resumed', taskId: task.id, allowance });
  return true;
}

export function resume(decision: Decision, task: Task): void {
  const allowance = task.attempt?.assignment.allowance && allowanceFor(decision.run, task);
  decision.emit({ type: 'assignment_resumed', taskId: task.id, allowance });
}

/** Takes a ready task out of the queue, one way or another. */
function step(decision: Decision, task: Task): void {
  if (task.attempt) return resume(decision, task);
  if (task.atGate?.for === 'fileMerge') return giveVerdict(decision, task, undefined);
  if (task.atGate?.step) return leaveGate(decision, task, refusalByJudge(task.atGate.step));
  if (task.children) return joinItems(decision, task, task.children);
  if (task.spec.undoes) {
    if (startVerification(decision, task)) return;
    const write = readableByUndo(decision, task);
    return write && assign(decision, task, write);
  }

  // A forEach's items share their parent's dependencies, which it has looked at for them.
  if (!task.origin) {
    const unmet = unmetDependencyOf(task);
    if (unmet) return skip(decision, task, unmet);
    if (!agreeOnDependencies(decision, task) || !agreeBeforeWrite(decision, task)) return;
  }

  const readable = readableBy(task);

  const falsehood = falseConditionOf(task, readable);
  if (falsehood) return skip(decision, task, falsehood);
  if (!task.origin && holdBack(decision, task)) return;
  if (task.spec.forEach !== undefined && !task.origin) return fanOut(decision, task, readable);
  if (!awaitsSummary(decision, task, readable)) start(decision, task, readable);
}

function start(decision: Decision, task: Task, readable: JsonObject): void {
  const { id: taskId, spec } = task;
  switch (spec.kind) {
    case 'work':
    case 'call':
      return assign(decision, task, readable);
    case 'ask':
      return decision.ask({ ...spec.ask, task: taskId });
    case 'join':
      return decision.emit({ type: 'task_ended', taskId, state: 'succeeded' });
    case 'scope':
      return openScope(decision, task, readable);
    case 'wait':
      return startWait(decision, task, spec.wait, readable);
    case 'child':
      return startChild(decision, task, spec, readable);
  }
}

function skip(decision: Decision, task: Task, reason: string): void {
  decision.emit({ type: 'task_ended', taskId: task.id, state: 'skipped', reason });
}

/** Skips a task that could write, if something before it forbids that. */
function holdBack(decision: Decision, task: Task): boolean {
  const vetoers = vetoersOf(task);
  const veto = vetoers[0]?.veto;
  if (!veto || !couldWrite(decision.team, task.spec)) return false;

  decision.emit({
    type: 'task_ended',
    taskId: task.id,
    state: 'skipped',
    reason: `It could write, and its "when" does not name the state ${veto.state}. ${veto.reason}`,
    heldBackBy: vetoers.filter((other) => !isTolerated(decision.team, other)).map(({ id }) => id),
  });
  return true;
}

function unmetDependencyOf(waiter: Task): string | undefined {
  const unmet = waiter.dependencies.find(
    ({ task, isRequired }) =>
      isRequired && task.state !== 'succeeded' && !namesVetoOf(waiter, task),
  )?.task;
  if (!unmet) return undefined;
  return `It requires ${unmet.id}, which ${unmet.state === 'failed' ? 'failed' : `was ${unmet.state}`}.`;
}

function assign(decision: Decision, task: Task, readable: JsonObject): void {
  const { team, run } = decision;
  const assignment = assignmentOf(team, run, task, readable);
  if (isReusable(team, run, task, assignment)) {
    decision.emit({ type: 'task_reused', taskId: task.id });
    if (task.reused?.changes) giveVerdict(decision, task, undefined);
    return;
  }

  const exhaustion = !task.spec.undoes && exhaustionOf(run);
  if (exhaustion) return stopForBudget(decision, exhaustion);
  decision.emit({ type: 'assignment', taskId: task.id, assignment });
}
