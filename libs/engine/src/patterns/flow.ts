import {
  COORDINATOR,
  HUMAN,
  required,
  type Conclusion,
  type Duty,
  type Ending,
  type MergePolicy,
  type Step,
  type StepOf,
  type Team,
  type Warning,
  type WorkStep,
} from '@reeve/contracts';
import type { Decision } from '../run/decision';
import type { RunFacts } from '../run/state';
import type { Scope, Task, Veto, Dispute } from '../run/task';
import { cancelTask } from '../run/stopping';
import { describeAnswer, isUnhandledDenial } from '../run/vetoes';
import { couldWrite } from '../tasks/could-write';
import { disputesAmong } from '../tasks/disagreements';
import { OWN_STEP, stepOf } from '../tasks/steps';
import { mergePolicyOf, withComparisons } from '../tasks/write-order';

/**
 * A pattern is a generator that reads as straight-line code. It yields when it must wait, and is never
 * resumed: once its tasks have ended it starts again from the top, and finds each earlier step done.
 * So its path may depend only on tasks that have ended, and it keeps no state outside the log.
 */
export type Steps<T> = Generator<void, T, void>;

export type { Conclusion };

export const COMPLETED: Ending = { status: 'succeeded', stopReason: 'completed' };

export function idsOf(tasks: Iterable<Task>): string[] {
  return [...tasks].map(({ id }) => id);
}

export interface Ruled {
  choice: string;
  note?: string;
  by?: string;
}

/** All that a pattern can do. Retries, the gate, budgets and recovery come with every task. */
export class Flow {
  readonly team: Team;
  readonly run: RunFacts;

  constructor(
    private readonly decision: Decision,
    readonly scope: Scope,
  ) {
    this.team = decision.team;
    this.run = decision.run;
  }

  /** Whether the pattern has been at this point before. What it would say there is then stored. */
  hasPassed(key: string): boolean {
    return this.scope.steps.has(key);
  }

  /** Gives the tasks once all have ended. `key` names this point in the pattern. */
  *all(key: string, steps: Step[], cancelled: string[] = []): Steps<Task[]> {
    if (steps.length === 0) return [];
    if (!this.hasPassed(key)) {
      this.decision.emit({ type: 'tasks_added', within: this.scope.holder?.id, key, tasks: steps });
      for (const id of cancelled) {
        const task = required(this.scope.tasks.get(id), `task ${id}`);
        cancelTask(this.decision, task, 'Cancelled before the run started.');
      }
      yield;
    }
    return required(this.scope.steps.get(key), `step ${key}`);
  }

  *one(step: Step): Steps<Task> {
    const [task] = yield* this.all(step.id, [step]);
    return required(task, `task ${step.id}`);
  }

  coordinate(id: string, duty: Duty | undefined, fields: Partial<WorkStep> = {}): Steps<Task> {
    return this.one(stepOf({ id, role: COORDINATOR, duty, redoes: [], ...fields }));
  }

  /** The steps of a graph, each with its place in what the scope's `merge` compares. */
  compared(steps: Step[]): Step[] {
    return mergePolicyOf(this.team, this.scope) ? withComparisons(this.team, steps) : steps;
  }

  /** Records where these tasks disagree. */
  compare(policy: MergePolicy, tasks: Task[]): Dispute[] {
    return disputesAmong(this.decision, policy, tasks);
  }

  /** Logged once, however often the pattern passes this point. */
  warn({ id: taskId }: Task, code: Warning['code'], message: string): void {
    if (this.decision.run.warnings.get(taskId)?.message === message) return;
    this.decision.emit({ type: 'warning', taskId, code, message });
  }

  ask(id: string, ask: StepOf<'ask'>['ask']): Steps<Task> {
    return this.one({ kind: 'ask', ...OWN_STEP, id, role: HUMAN, ask });
  }

  /** Gives how the pattern should end, unless a person approves. */
  *approval(
    id: string,
    question: Pick<StepOf<'ask'>['ask'], 'text' | 'call'>,
  ): Steps<Ending | undefined> {
    const gate = yield* this.ask(id, {
      kind: 'approval',
      choices: ['approve', 'deny'],
      ...question,
    });
    if (gate.state !== 'succeeded') return endingAt(gate);

    const ruled = gate.output as Ruled;
    return ruled.choice === 'approve' ? undefined : deniedFor({ reason: describeAnswer(ruled) });
  }

  /** How a fixed line of roles ends, if this one could write after a denial among the `earlier`. */
  haltBefore(work: Pick<Step, 'role' | 'graph'>, earlier: Task[]): Ending | undefined {
    const latest = new Map(earlier.map((task) => [task.spec.role, task]));
    const veto = [...latest.values()].find((task) => task.veto)?.veto;
    return veto && couldWrite(this.team, work) ? deniedFor(veto) : undefined;
  }
}

function deniedFor({ reason }: Pick<Veto, 'reason'>): Ending {
  return { status: 'cancelled', stopReason: 'denied', reason };
}

/** How a pattern ends at a task that did not succeed. `ifInvalid` is for one that never gave a usable reply. */
export function endingAt(task: Task, ifInvalid = 'task_failed'): Ending {
  if (task.state === 'cancelled') {
    return {
      status: 'cancelled',
      stopReason: 'task_cancelled',
      reason: `Task ${task.id} was cancelled.`,
    };
  }
  if (task.veto && task.state !== 'failed') return deniedFor(task.veto);

  const isInvalid = task.rejections.at(-1)?.code === 'schema' || task.reported?.fault === 'slips';
  const stopReason = isInvalid ? ifInvalid : 'task_failed';
  const verb = task.state === 'skipped' ? 'was skipped' : 'failed';
  return { status: 'failed', stopReason, reason: `Task ${task.id} ${verb}: ${task.reason}` };
}

/** The task that keeps these from succeeding. A failure outranks a denial, and that a cancellation. */
export function culpritAmong(tasks: Task[]): Task | undefined {
  const setbacks = tasks.filter(({ isTolerated }) => !isTolerated);
  return (
    setbacks.find(({ state }) => state === 'failed') ??
    setbacks.find(isUnhandledDenial) ??
    setbacks.find(({ state }) => state === 'cancelled')
  );
}
