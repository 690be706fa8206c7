import {
  fingerprint,
  LIMITS,
  required,
  toMs,
  type Account,
  type Assignment,
  type EventOf,
} from '@reeve/contracts';
import { mergesFiles } from '../tasks/steps';
import { addUsage, minus, NO_USAGE, roundCost, spendOf } from '../usage';
import { closeAttempt } from './evolve-graph';
import { recordFinding } from './evolve-undo';
import { taskOf, type Run } from './state';
import { EMPTY_ACCOUNT, itemsOf, type Attempt, type Task } from './task';
import { noteCalls } from './vetoes';
import { makeBusy, makeReady, makeWait, nextLookAt } from './waiting';

/** Adds what an attempt may still spend to the run's reservations, or takes it out. */
function reserve(run: Run, { assignment, account }: Attempt, sign: 1 | -1): void {
  if (!assignment.allowance) return;
  const left = minus(assignment.allowance, spendOf(account.usage));
  run.reserved = {
    tokens: run.reserved.tokens + sign * left.tokens,
    cost: roundCost(run.reserved.cost + sign * (left.cost ?? 0)),
  };
}

function dispatch(run: Run, task: Task, attempt: Attempt): void {
  task.attempt = attempt;
  makeBusy(run, task);
  if (run.dispatched.size === 0) run.idleSince = run.updatedAt;
  run.dispatched.add(task);
  // No budget bounds an undo, and its run must still end.
  if (task.spec.undoes) run.deadlines.add(task, run.updatedAt + toMs(`${LIMITS.undoDays}d`));
  reserve(run, attempt, 1);
}

export function openAttempt(run: Run, assignment: Assignment): void {
  const task = taskOf(run, assignment.taskId);
  run.assignments += 1;
  task.attempts += 1;
  task.attemptsInRole += 1;
  // A merge gives what follows from its inputs, so what comes after it may still be reused.
  task.isFresh = !mergesFiles(task.spec);
  dispatch(run, task, { assignment, account: EMPTY_ACCOUNT });
}

export function resumeAttempt(
  run: Run,
  { taskId, allowance }: EventOf<'assignment_resumed'>,
): void {
  const task = taskOf(run, taskId);
  const { assignment, account } = required(task.attempt, 'the attempt to resume');
  const handover = { ...assignment.handover, rulings: [...task.rulings] };
  dispatch(run, task, {
    assignment: { ...assignment, dispatch: assignment.dispatch + 1, allowance, handover },
    account,
  });
}

/** An account covers its whole attempt, so only what is new in it is charged. */
function settle(run: Run, task: Task, account: Account): Attempt {
  const attempt = required(task.attempt, 'the attempt that reports');
  const role = attempt.assignment.workerRole;
  const added = addUsage(account.usage, attempt.account.usage, -1);
  reserve(run, attempt, -1);
  run.dispatched.delete(task);
  run.idleSince = run.updatedAt;
  run.usage = addUsage(run.usage, added);
  run.usageByRole.set(role, addUsage(run.usageByRole.get(role) ?? NO_USAGE, added));
  run.tallies.noteAccount(role, account, attempt.account);

  attempt.account = account;
  const item = account.writes.length > 0 ? itemsOf(task) : undefined;
  for (const write of account.writes) {
    if (task.spec.undoes) run.ledger.recordUndo(task.id, write);
    else run.ledger.record(task.id, write, { item, maker: role });
  }
  task.hasWritten ||= account.hasWritten;
  for (const { tool, refusal } of account.denials) if (!refusal) task.deniedTools.add(tool);
  return attempt;
}

export function recordResult(run: Run, event: EventOf<'worker_result'>): void {
  const { result, receipts } = event;
  const task = taskOf(run, event.taskId);
  const { assignment, withdrawn } = settle(run, task, event.account);
  closeAttempt(run, task);
  if (withdrawn) return;
  if (assignment.verifies) return recordFinding(run, task, result);

  noteCalls(task, event);
  if (result.status === 'succeeded') run.ledger.noteReport(task.id, task.attempts, result.output);
  const { fault, tracing, changes } = event;
  const refs = new Set(result.evidenceRefs);
  const cited = receipts.filter(({ ref }) => refs.has(ref));
  const evidence = cited.map(({ ref, tool, args }) => ({ ref, tool, args }));
  task.reported = { result, evidence, receipts: cited, tracing, assignment, fault, changes };
  run.invented.add(tracing?.untraced);
}

/** A crash or a timeout is no result, so it repeats nothing. */
export function recordProgress(task: Task, { code, message }: EventOf<'merge_decision'>): void {
  const { result, changes = [] } = required(task.reported, 'the judged result');
  const { status, workerRole, output } = result;
  const files = changes.map(({ path, after }) => [path, after?.kind, after?.hash]).sort();
  const isRejected = status === 'succeeded' && code !== undefined;
  const rejected = isRejected ? fingerprint([workerRole, output, files, code, message]) : undefined;
  task.isStuck = isRejected && rejected === task.lastRejected;
  task.lastRejected = rejected;
}

export function recordSuspension(run: Run, event: EventOf<'worker_suspended'>, at: number): void {
  const { need } = event;
  const task = taskOf(run, event.taskId);
  settle(run, task, event.account).need = need;
  if (need.kind === 'budget') {
    makeWait(run, task, { on: 'permit', permit: 'budget' }, 'Waiting for budget.');
  } else if (need.kind === 'breaker' || need.kind === 'limit') {
    const isLimit = need.kind === 'limit';
    if (isLimit) task.limitedMs = (task.limitedMs ?? 0) + Math.max(need.until - run.updatedAt, 0);
    makeWait(run, task, { on: 'permit', permit: need.kind, until: need.until }, need.reason);
  } else if (need.kind === 'remote') {
    const since = (task.remoteWaitsSince ??= at);
    const until = nextLookAt('remote', { since, until: since + run.limits.waitMs }, at);
    makeWait(run, task, { on: 'run', until }, need.reason);
  }
}

export function retryTask(run: Run, { taskId, role, afresh }: EventOf<'task_retried'>): void {
  const task = taskOf(run, taskId);
  // An attempt that a breaker turned away was no attempt.
  if (task.attempt) task.attempts -= 1;
  closeAttempt(run, task);

  if (afresh) {
    task.roles = [];
    task.rulings = task.rulings.filter(({ choice }) => choice !== 'deny');
  }
  if (task.roles.at(-1) !== role) {
    task.roles.push(role);
    task.attemptsInRole = 0;
  }
  makeReady(run, task);
}
