// A graph of tasks, declared or planned: the agreement of its last tasks, its review and its rework.
import { Review, type Ending, type PatternOf, type Step } from '@reeve/contracts';
import type { Task } from '../run/task';
import { mergePolicyOf } from '../tasks/write-order';
import { declaredStepsOf, OWN_STEP } from '../tasks/steps';
import {
  COMPLETED,
  culpritAmong,
  endingAt,
  idsOf,
  type Conclusion,
  type Flow,
  type Steps,
} from './flow';
import { reviewOf } from './review';

type Reviewing = Pick<PatternOf<'tasks'>, 'review' | 'reworkRounds'>;

/** The graph of a task, of the goal or of the team. */
export function* declaredGraph(flow: Flow, options: Reviewing): Steps<Conclusion> {
  const { team, run, scope } = flow;
  const { goal, inheritance } = run.start;
  const graph = scope.holder?.spec.graph ?? {
    tasks: goal.tasks ?? team.tasks,
    output: team.output,
  };
  const cancelled = (inheritance ?? scope.holder) ? [] : goal.cancelled;
  const firstTasks = yield* flow.all(
    'tasks',
    flow.compared(declaredStepsOf(graph.tasks)),
    cancelled,
  );
  const { tasks, ending } = yield* settleGraph(flow, firstTasks, options);
  if (graph.output === undefined) return { outputFrom: idsOf(lastOf(tasks)), ...ending };
  return { outputFrom: [scope.tasks.get(graph.output)?.id ?? graph.output], ...ending };
}

/** The tasks that no other depends on. */
export function lastOf(tasks: Task[]): Task[] {
  const needed = new Set(tasks.flatMap(({ spec }) => spec.dependsOn.map(({ id }) => id)));
  return tasks.filter(({ spec }) => !needed.has(spec.id));
}

/** Takes a graph that has run to its ending, and gives its tasks as any rework left them. */
export function* settleGraph(
  flow: Flow,
  firstTasks: Task[],
  { review: reviewer, reworkRounds }: Reviewing,
): Steps<{ tasks: Task[]; ending: Ending }> {
  const reviews: Task[] = [];
  for (let tasks = firstTasks, round = 1; ; round++) {
    const culprit = yield* agree(flow, tasks, round);
    if (culprit) return { tasks, ending: endingAt(culprit) };
    if (reviewer === undefined) return { tasks, ending: COMPLETED };

    const redoes = idsOf(reviews);
    const review = yield* flow.one({ ...reviewOf(flow, tasks, reviewer, round), redoes });
    reviews.push(review);
    if (review.state !== 'succeeded') return { tasks, ending: endingAt(review, 'invalid_review') };
    const { approved, findings } = Review.parse(review.output);
    if (approved) return { tasks, ending: COMPLETED };

    if (round > reworkRounds) {
      const problems = findings.map(({ task, problem }) => `${task}: ${problem}`).join(' ');
      const reason = `Role ${reviewer} rejects the work after ${reworkRounds} rework round(s). ${problems}`;
      return { tasks, ending: { status: 'failed', stopReason: 'review_rejected', reason } };
    }
    const redone = yield* flow.all(`rework.${round}`, reworkOf(tasks, findings));
    const latest = new Map([...tasks, ...redone].map((task) => [task.id, task]));
    tasks = [...latest.values()];
  }
}

/** Waits until the last tasks agree. Gives the task that keeps the graph from succeeding, if any. */
function* agree(flow: Flow, tasks: Task[], round: number): Steps<Task | undefined> {
  const policy = mergePolicyOf(flow.team, flow.scope);
  const last = policy ? lastOf(tasks) : [];
  const disputes = policy && last.length > 1 ? flow.compare(policy, last) : [];
  // A graph that has failed anyway shows its disagreements, and troubles nobody with them.
  const culprit = culpritAmong(tasks);
  if (culprit || disputes.every(({ resolution }) => resolution !== null)) return culprit;

  const dependsOn = last.map(({ spec }) => ({ id: spec.id, required: false }));
  const join = yield* flow.one({
    kind: 'join',
    ...OWN_STEP,
    id: `@join.${round}`,
    role: 'join',
    dependsOn,
  });
  return culpritAmong([join]);
}

/** The steps at fault with what was found, and all that depend on them. A cancel still holds. */
function reworkOf(tasks: Task[], findings: Review['findings']): Step[] {
  const dependents = new Map(tasks.map(({ spec }) => [spec.id, [] as string[]]));
  for (const { spec } of tasks) {
    for (const { id } of spec.dependsOn) dependents.get(id)?.push(spec.id);
  }
  const stale = new Set(findings.map(({ task }) => task));
  for (const id of stale) for (const dependent of dependents.get(id) ?? []) stale.add(dependent);

  return tasks
    .filter(({ spec, state }) => stale.has(spec.id) && state !== 'cancelled')
    .map(({ spec }) => {
      const problems = findings
        .filter(({ task }) => task === spec.id)
        .map(({ problem }) => problem);
      return { ...spec, feedback: problems.length > 0 ? problems.join(' ') : undefined };
    });
}
