import { required, RunHistory, type LoggedAttempt, type LoggedQuestion } from '@reeve/contracts';
import { applyRecord } from '../run/evolve';
import { taskOf, type Run } from '../run/state';
import type { Task } from '../run/task';
import type { Decided } from './replay';

/** With its task as it was then. Rework puts another in its place. */
export type PastAttempt = LoggedAttempt & { task: Task };

/** A run's state beside its history. */
export interface PastRun {
  run: Run;
  attempts: PastAttempt[];
  questions: LoggedQuestion[];
}

export function pastRunOf(records: Decided[]): PastRun {
  const history = new RunHistory();
  const tasks: Task[] = [];
  let run: Run | undefined;
  for (const { at, events } of records) {
    for (const event of events) {
      run = applyRecord(run, { at, events: [event] });
      history.add(event, at);
      if (event.type === 'assignment') tasks.push(taskOf(run, event.taskId));
    }
  }
  return {
    run: required(run, "a run's first record"),
    attempts: history.attempts.map((attempt, index) => {
      return { ...attempt, task: required(tasks[index], "an attempt's task") };
    }),
    questions: [...history.questions.values()],
  };
}
