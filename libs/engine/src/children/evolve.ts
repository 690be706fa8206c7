// What the events of a child run do to its parent.
import { CHILD_RUN_TOOL, required, type ChildEnd, type EventOf } from '@reeve/contracts';
import { taskOf, type Run } from '../run/state';
import { itemsOf, type Child, type Task } from '../run/task';
import { makeWait, nextLookAt } from '../run/waiting';
import { addUsage, minus, NO_USAGE, roundCost } from '../usage';
import { callOf, endOf, stateAfter } from './ledger';

export function childOf({ id, child }: Task): Child {
  return required(child, `the child run of task ${id}`);
}

function reserve(run: Run, { order }: Child, sign: 1 | -1): void {
  const { assignments = 0, tokens = 0, cost = 0 } = order.goal.budget ?? {};
  run.lentAssignments += sign * assignments;
  run.reserved = {
    tokens: run.reserved.tokens + sign * tokens,
    cost: roundCost(run.reserved.cost + sign * cost),
  };
}

/** The run cannot rest until the child's team has been told. */
function awaitChild(run: Run, task: Task, now: number): void {
  const { order, wish } = childOf(task);
  const reason = `Waiting for run ${order.parent.childId} of team ${order.team}${wish === 'cancel' ? ' to stop' : ''}.`;
  makeWait(run, task, { on: 'run', until: nextLookAt('child', childOf(task), now) }, reason);
  run.children.add(task);
  run.unposted.add(task);
}

export function openChild(run: Run, event: EventOf<'child_started'>, at: number): void {
  const { taskId, key, order } = event;
  const task = taskOf(run, taskId);
  const tries = order.parent.earlier.length + 1;
  const write = { ...callOf(order.team, order.goal), key, tries, state: 'begun' as const };
  run.ledger.record(taskId, write, { item: itemsOf(task) });
  task.child = { order, wish: 'start', since: at, until: order.until };
  task.childRun = { key, runId: order.parent.childId };
  task.isFresh = true;
  // Starting it counts as one, so that no tree of runs outgrows the budget at its root.
  run.lentAssignments += 1;
  reserve(run, task.child, 1);
  awaitChild(run, task, at);
}

export function promptChild(run: Run, event: EventOf<'child_prompted'>, at: number): void {
  const { taskId, withdrawn } = event;
  const task = taskOf(run, taskId);
  const child = childOf(task);
  if (withdrawn) Object.assign(child, { withdrawn, since: at, until: withdrawn.until });
  if (child.withdrawn) child.wish = 'cancel';
  else if (!run.unposted.has(task)) child.wish = 'news';
  awaitChild(run, task, at);
}

function takeOver(run: Run, task: Task, end: ChildEnd): void {
  const { output, tracing, redacted, hasWritten } = end;
  task.hasWritten = hasWritten;
  run.invented.accept({ output }, tracing);
  run.redaction.add(redacted);
}

export function closeChild(run: Run, { taskId, end }: EventOf<'child_ended'>): void {
  const task = taskOf(run, taskId);
  const child = childOf(task);
  const { key } = required(task.childRun, 'the child run');
  const payer = `team:${child.order.team}`;
  reserve(run, child, -1);
  run.lentAssignments += end.assignments;
  run.usage = addUsage(run.usage, end.usage);
  run.usageByRole.set(payer, addUsage(run.usageByRole.get(payer) ?? NO_USAGE, end.usage));
  run.ledger.amend(taskId, key, { state: stateAfter(end), value: end });

  task.child = undefined;
  task.childRun = { key, runId: end.runId };
  if (end.stopReason === 'denied') task.denials.set(CHILD_RUN_TOOL, end.reason ?? end.stopReason);
  takeOver(run, task, end);
}

export function reuseChild(run: Run, { taskId, key }: EventOf<'child_reused'>): void {
  const task = taskOf(run, taskId);
  const end = required(endOf(run.ledger.find(taskId, key)), 'the child run to reuse');
  task.childRun = { key, runId: end.runId };
  run.ledger.noteReuse(taskId, true);
  takeOver(run, task, end);
}

/** For a task that ends with no word from its child, which may yet spend all that it was given. */
export function abandonChild(run: Run, task: Task): void {
  const { tokens = 0, cost, assignments = 0 } = childOf(task).order.goal.budget ?? {};
  reserve(run, childOf(task), -1);
  run.lentAssignments += assignments;
  run.limits = { ...run.limits, ...minus(run.limits, { tokens, cost }) };
  task.child = undefined;
}
