// What a run waits for: budget, breakers and people.
import { questionId, type Question } from '@reeve/contracts';
import type { Run, Task } from './state';

export function isPaused({ paused }: Run, task: Task): boolean {
  return paused.budget.has(task) || paused.breaker.has(task);
}

/** The attempts that count against `maxParallel`. A paused one keeps its place. */
export function placesTaken({ dispatched, paused }: Run): number {
  return dispatched.size + paused.budget.size + paused.breaker.size;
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
