import { canonical, required, type EventOf } from '@reeve/contracts';
import { namesReadBy } from '../tasks/reads';
import { mergesFiles } from '../tasks/steps';
import { isHeardBefore, voicesBefore } from '../tasks/write-order';
import { valueAt } from '../values/paths';
import { beginUndo, endUndo, hasOpenParts } from './evolve-undo';
import { newTask } from './new-task';
import { toolsRedoneByParts } from './redone-work';
import { taskOf, type Run } from './state';
import { hasEnded, newScope, refusalsOf, type Dispute, type Scope, type Task } from './task';
import { settleVetoes } from './vetoes';
import { closeQuestion, leaveQueues, makeBusy, makeReady, makeWait } from './waiting';

/** A task counts in its own scope and in each around it, so none of them goes on without it. */
function countUnfinished(run: Run, task: Task, change: 1 | -1): void {
  for (let scope: Scope | undefined = task.scope; scope; scope = scope.holder?.scope) {
    scope.unfinished += change;
    const isOver = scope.holder !== undefined && hasEnded(scope.holder);
    if (scope.unfinished === 0 && !isOver) run.idle.add(scope);
    else run.idle.delete(scope);
    if (scope.unfinished === 0 && scope.holder?.isUndoing) run.toUndo.add(scope.holder);
  }
}

function enter(run: Run, task: Task): void {
  run.tasks.set(task.id, task);
  run.ledger.noteReuse(task.id, false);
  countUnfinished(run, task, 1);
  if (task.awaiting === 0) makeReady(run, task);
}

/** A writer takes nothing over from a compared task that it does not depend on. */
function onlyWaitsFor(waiter: Task, other: Task): boolean {
  return isHeardBefore(other, waiter) && waiter.dependencies.every(({ task }) => task !== other);
}

function link(task: Task): void {
  task.dependencies = task.spec.dependsOn.map(({ id, required: isRequired }) => ({
    task: required(task.scope.tasks.get(id), `dependency ${id} of task ${task.id}`),
    isRequired,
  }));
  for (const { task: dependency } of task.dependencies) {
    dependency.openDependents += 1;
    if (hasEnded(dependency)) {
      inherit(
        task,
        dependency,
        [...dependency.disputes].filter(({ resolution }) => resolution),
      );
    } else {
      dependency.dependents.push(task);
      task.awaiting += 1;
    }
  }
  for (const voice of voicesBefore(task)) {
    if (hasEnded(voice) || !onlyWaitsFor(task, voice)) continue;
    voice.dependents.push(task);
    task.awaiting += 1;
  }
}

export function addTasks(run: Run, event: EventOf<'tasks_added'>): void {
  const { within, key, tasks: steps, undoOf, summaryOf } = event;
  const scope =
    within === undefined
      ? run.root
      : required(taskOf(run, within).inner, `the pattern of ${within}`);
  const prefix = within === undefined ? '' : `${within}/`;
  const tasks = steps.map((step) => newTask(run, scope, prefix + step.id, step));
  scope.steps.set(key, tasks);
  for (const task of tasks) scope.tasks.set(task.spec.id, task);
  for (const task of tasks) {
    link(task);
    enter(run, task);
    if (task.spec.undoes) beginUndo(run, task, task.spec.undoes);
    if (mergesFiles(task.spec)) run.fileMerge = task;
    if (task.spec.serves === undefined) continue;
    (mergesFiles(task.spec) ? awaitFileMerge : awaitVerdict)(
      run,
      taskOf(run, task.spec.serves),
      task,
    );
  }
  if (summaryOf !== undefined) taskOf(run, summaryOf).summary = tasks[0];
  if (undoOf === undefined) return;

  const [undone, last] = [taskOf(run, undoOf), tasks.at(-1)];
  run.toUndo.delete(undone);
  undone.isUndoing = false;
  if (last) last.completesUndoOf = undone;
  else release(run, undone);
}

function awaitVerdict(run: Run, task: Task, judge: Task): void {
  makeWait(run, task, { on: 'task' }, 'Waiting for its criteria to be judged.');
  task.atGate = { for: 'judge', step: judge };
  task.awaiting = 1;
  judge.dependents.push(task);
}

/** Without a `step` of its own, it waits for the one that is under way. */
export function awaitFileMerge(run: Run, task: Task, step?: Task): void {
  makeWait(run, task, { on: 'task' }, 'Waiting for its files to be merged.');
  task.atGate = { for: 'fileMerge', step };
  task.awaiting = 1;
  required(run.fileMerge, 'the step that merges').dependents.push(task);
}

export function awaitSummary(run: Run, { taskId, of }: EventOf<'summary_awaited'>): void {
  const task = taskOf(run, taskId);
  makeWait(run, task, { on: 'task' }, `Waiting for a summary of ${of}.`);
  task.awaiting = 1;
  required(taskOf(run, of).summary, 'the summary').dependents.push(task);
}

export function startPattern(
  run: Run,
  { taskId, goal, context }: EventOf<'pattern_started'>,
): void {
  const holder = taskOf(run, taskId);
  makeBusy(run, holder);
  holder.redoneByParts = toolsRedoneByParts(run, holder);
  holder.inner = newScope(goal, context, holder);
  run.idle.add(holder.inner);
}

export function expandTask(run: Run, parent: Task, items: unknown[]): void {
  parent.redoneByParts = toolsRedoneByParts(run, parent, items);
  parent.children = items.map((item, index) =>
    newTask(run, parent.scope, `${parent.id}[${index}]`, parent.spec, { parent, item }),
  );
  parent.awaiting = items.length;
  if (items.length > 0) makeBusy(run, parent);

  const names = namesReadBy(parent.spec);
  const read = parent.dependencies.filter(({ task }) => names.has(task.spec.id));
  for (const child of parent.children) {
    child.dependencies = read;
    enter(run, child);
  }
}

export function endTask(run: Run, ending: Omit<EventOf<'task_ended'>, 'type'>): void {
  const task = taskOf(run, ending.taskId);
  closeAttempt(run, task);
  voidQuestions(run, task);
  task.state = ending.state;
  task.reason = ending.reason;
  task.isTolerated = ending.tolerated;
  task.output =
    task.children && ending.state !== 'cancelled' ? gather(task.children) : ending.output;
  if (task.inner) {
    run.idle.delete(task.inner);
    task.isFresh ||= [...task.inner.tasks.values()].some(({ isFresh }) => isFresh);
    task.seen |= task.inner.seen;
    // An item keeps its variables, or the next item would read them.
    for (const [name, value] of task.origin ? [] : task.inner.variables) {
      task.scope.variables.set(name, value);
    }
  }
  settleVetoes(task, ending.unjudged);
  for (const id of ending.heldBackBy ?? []) taskOf(run, id).hasHeldBack = true;
  if (task.isRework) notePositions(task);
  task.scope.seen |= task.seen;
  if (task.spec.undoes) endUndo(run, task, task.spec.undoes);

  task.isUndoing = ending.undoing;
  if (!task.isUndoing) release(run, task);
  else if (!hasOpenParts(task)) run.toUndo.add(task);
  if (task.completesUndoOf) release(run, task.completesUndoOf);
}

function notePositions({ id, output, scope }: Task): void {
  for (const { field, heard, moved } of scope.disputes) {
    if (!heard.has(id)) continue;
    if (canonical(valueAt(output, field)) === canonical(heard.get(id))) moved.delete(id);
    else moved.add(id);
  }
}

/** Whether a task may yet read a value that this decided. Handing on all would grow along a chain. */
function stillMatters(run: Run, { resolution, positions }: Dispute): boolean {
  return resolution !== null && positions.some(({ task }) => taskOf(run, task).openDependents > 0);
}

function inherit(waiter: Task, ended: Task, settled: Dispute[]): void {
  waiter.isFresh ||= ended.isFresh;
  waiter.seen |= ended.seen;
  for (const dispute of settled) waiter.disputes.add(dispute);
}

/** Tells its scope, and those that wait for a task, that it has ended. */
function release(run: Run, task: Task): void {
  countUnfinished(run, task, -1);
  if (!task.origin) {
    for (const dependency of task.dependencies) dependency.task.openDependents -= 1;
  }

  const settled = [...task.disputes].filter((dispute) => stillMatters(run, dispute));
  for (const waiter of task.origin ? [task.origin.parent] : task.dependents) {
    waiter.awaiting -= 1;
    if (hasEnded(waiter)) {
      if (task.origin && waiter.isUndoing && waiter.awaiting === 0) run.toUndo.add(waiter);
      continue;
    }
    if (!onlyWaitsFor(waiter, task)) inherit(waiter, task, settled);
    if (waiter.awaiting === 0) makeReady(run, waiter);
  }
}

/** Folds the open attempt, if any, into its task, and unqueues that. It must not be with a worker. */
export function closeAttempt(run: Run, task: Task): void {
  for (const [tool, count] of task.attempt?.account.callsMade ?? []) {
    task.callsMade.set(tool, (task.callsMade.get(tool) ?? 0) + count);
  }
  const steps = task.attempt?.account.steps;
  if (steps) task.steps = [...(task.steps ?? []), ...steps];
  task.refusals = refusalsOf(task);
  task.attempt = undefined;
  task.remoteWaitsSince = undefined;
  leaveQueues(run, task);
}

/** A question is void once nothing waits for its answer. */
function voidQuestions(run: Run, task: Task): void {
  for (const dispute of task.disputes) {
    const wasLast = dispute.blocked.delete(task) && dispute.blocked.size === 0;
    if (wasLast && dispute.questionId) closeQuestion(run, dispute.questionId);
  }
}

export function setbacksAmong(children: Task[]): Task[] {
  return children.filter(({ state }) => ['failed', 'denied', 'cancelled'].includes(state));
}

function gather(children: Task[]): object {
  return {
    results: children.filter(({ state }) => state === 'succeeded').map(({ output }) => output),
    failures: setbacksAmong(children).map(({ id, origin, state, reason }) => ({
      task: id,
      item: origin?.item,
      state,
      reason,
    })),
  };
}
