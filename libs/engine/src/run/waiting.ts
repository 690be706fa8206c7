// What a task waits for, and the indexes that follow from that.
import { questionId, type Question } from '@reeve/contracts';
import { RankedQueue } from './ranked-queue';
import type { OpenQuestion, Run } from './state';
import type { Task, Wait } from './task';

/** A child's team tells of its end, so asking only makes up for a lost word. A remote agent must be asked. */
const PAUSES = {
  child: { leastMs: 600_000, share: 1, mostMs: Infinity },
  remote: { leastMs: 2000, share: 0.25, mostMs: 900_000 },
};

/** The pause before another team is asked again is a share of the time waited so far. */
export function nextLookAt(
  at: keyof typeof PAUSES,
  { since, until }: { since: number; until: number },
  now: number,
): number {
  const { leastMs, share, mostMs } = PAUSES[at];
  return Math.min(until, now + Math.min(mostMs, Math.max(leastMs, (now - since) * share)));
}

/** Takes a task out of the ready queue, or ends its wait. */
export function leaveQueues(run: Run, task: Task): void {
  run.ready.delete(task);
  run.paused.delete(task);
  run.limited.delete(task);
  run.budgetLine.delete(task);
  run.deadlines.delete(task);
  run.children.delete(task);
  run.unposted.delete(task);
  if (task.wait?.on === 'person') closeQuestion(run, task.wait.questionId);
  if (task.wait?.on === 'time') listenersOf(run, task.wait.signal)?.delete(task);
  task.wait = undefined;
}

/** Undoing comes first. An item begins its graph only when those that have begun need no place. */
function rankOf({ spec, origin }: Task): number {
  if (spec.undoes) return -1;
  return origin && spec.graph ? spec.priority + 0.5 : spec.priority;
}

function listenersOf({ listeners }: Run, signal?: string): RankedQueue<Task> | undefined {
  if (signal === undefined) return undefined;
  if (!listeners.has(signal)) listeners.set(signal, new RankedQueue());
  return listeners.get(signal);
}

export function makeReady(run: Run, task: Task): void {
  if (task.wait) leaveQueues(run, task);
  task.state = 'pending';
  task.reason = undefined;
  run.ready.add(task, rankOf(task));
}

export function makeBusy(run: Run, task: Task): void {
  leaveQueues(run, task);
  task.state = 'in_progress';
  task.reason = undefined;
}

export function makeWait(run: Run, task: Task, wait: Wait, reason: string): void {
  leaveQueues(run, task);
  task.state = 'waiting';
  task.reason = reason;
  task.wait = wait;
  if (wait.on === 'permit' && wait.permit === 'limit') return run.limited.add(task, wait.until);
  if ('until' in wait) run.deadlines.add(task, wait.until);
  if (wait.on === 'time') listenersOf(run, wait.signal)?.add(task);
  if (wait.on !== 'permit') return;
  run.paused.add(task);
  if (wait.permit === 'budget') run.budgetLine.add(task);
}

export function openQuestion(run: Run, open: OpenQuestion): void {
  run.questions.set(open.question.id, open);
  run.questionsAsked += 1;
  run.deadlines.add(open, open.question.expiresAt);
}

export function closeQuestion(run: Run, id: string): void {
  const open = run.questions.get(id);
  if (open) run.deadlines.delete(open);
  run.questions.delete(id);
}

/** The attempts that count against `maxParallel`. A paused one keeps its place. */
export function placesTaken({ dispatched, paused }: Run): number {
  return dispatched.size + paused.size;
}

/** Work that waits under a limit counts only against new items, which would all meet that limit too. */
export function hasPlaceFor(run: Run, { origin, attempts }: Task): boolean {
  const limited = origin && attempts === 0 ? run.limited.size : 0;
  return placesTaken(run) + limited < run.limits.maxParallel;
}

/** The first task to go on after a limit, and when. Nothing while there is no place for it. */
export function nextLimited(run: Run): { item: Task; rank: number } | undefined {
  const { first } = run.limited;
  return first && hasPlaceFor(run, first.item) ? first : undefined;
}

/** What ends or goes on next by itself, and when. */
export function nextDue(run: Run): { item: Task | OpenQuestion; rank: number } | undefined {
  const [first, limited] = [run.deadlines.first, nextLimited(run)];
  return limited && limited.rank < (first?.rank ?? Infinity) ? limited : first;
}

/**
 * It changes `run`, to count on from the last one found next time: a map's own first entry lies
 * behind all those deleted.
 */
export function oldestQuestionOf(run: Run): Question | undefined {
  while (run.questionsPassed < run.questionsAsked) {
    const open = run.questions.get(questionId(run.id, run.questionsPassed + 1));
    if (open) return open.question;
    run.questionsPassed += 1;
  }
  return undefined;
}
