// `plan`: one call to the coordinator makes a graph, which then runs like a declared one.
import {
  Plan,
  type DutyOf,
  type Ending,
  type Finding,
  type PatternOf,
  type WorkStep,
} from '@reeve/contracts';
import { warningOfOutline, withWorkspaceTools } from '../duties/outline';
import { planIn, stepsOfPlan } from '../duties/plans';
import type { Task } from '../run/task';
import { asText } from '../values/text';
import { assembledAnswerOf, findingOf, specialistsOf, withCaveats } from './findings';
import { COMPLETED, endingAt, type Conclusion, type Flow, type Steps } from './flow';
import { lastOf, settleGraph } from './graph';
import { historyOf } from './thread';

type Options = PatternOf<'plan'>;

export function* plan(flow: Flow, options: Options): Steps<Conclusion> {
  const strategy = options.handoff ? 'sequential' : options.strategy;
  const roles = specialistsOf(flow.team).filter(({ name }) => name !== options.review);
  const history = historyOf(flow.team, flow.run);
  const duty = { kind: 'plan', strategy, roles } as const;
  const planning = yield* flow.coordinate('@plan', duty, { history });
  if (planning.state !== 'succeeded') return endingAt(planning, 'invalid_plan');

  const translation = planning.reported?.result.translation;
  const { tasks: written, answer } = Plan.parse(planIn(duty, planning.output, translation));
  if (!written?.length) return { ...COMPLETED, answer: answer ?? '' };
  const isText = translation?.plan !== undefined;
  const planned = written.map((task) =>
    isText ? withWorkspaceTools(flow.team, roles, task) : task,
  );
  if (isText) flow.warn(planning, 'text_marker', warningOfOutline(planned, roles));

  const steps = stepsOfPlan(planned, strategy).map((step) => ({ ...step, judge: options.judge }));
  const denial = options.approval && (yield* approve(flow, '@approval', 'the plan', steps));
  if (denial) return denial;

  const { tasks, ending } = options.handoff
    ? yield* runWithHandoffs(flow, steps, options)
    : yield* settleGraph(flow, yield* flow.all('tasks', flow.compared(steps)), options);
  const unstarted = steps.slice(tasks.length);
  return {
    ...ending,
    outputFrom: lastOf(tasks).map(({ id }) => id),
    answer: withCaveats(yield* answerOf(flow, tasks, options), flow.scope, tasks, unstarted),
  };
}

/** The question shows the steps exactly as they will run. */
function approve(
  flow: Flow,
  id: string,
  what: string,
  steps: WorkStep[],
): Steps<Ending | undefined> {
  const tasks = steps.map(
    ({ id, role, objective, dependsOn, tools, inputs, acceptanceCriteria }) => ({
      id,
      role,
      objective,
      dependsOn: dependsOn.map((dependency) => dependency.id),
      tools,
      inputs,
      acceptanceCriteria,
    }),
  );
  const outline = steps.map((step) => `${step.id} (${step.role})`).join(', ');
  return flow.approval(id, {
    text: `Approve ${what}: ${outline}?`,
    call: { tool: 'submit_plan', args: { tasks } },
  });
}

/** Before each later step, the coordinator rewrites its objective from the results so far. */
function* runWithHandoffs(
  flow: Flow,
  steps: WorkStep[],
  options: Options,
): Steps<{ tasks: Task[]; ending: Ending }> {
  const tasks: Task[] = [];
  let earlier: Finding[] = [];
  for (let step of steps) {
    // After a failure the rest is only skipped, and that needs no model.
    if (tasks.at(-1)?.state === 'succeeded') {
      const { id, role, objective: planned = '' } = step;
      const key = `@handoff.${id}`;
      const findings = flow.hasPassed(key)
        ? []
        : [...earlier, ...tasks.slice(earlier.length).map(findingOf)];
      const handoff = yield* flow.coordinate(key, {
        kind: 'handoff',
        role,
        objective: planned,
        findings,
      });
      if (handoff.state !== 'succeeded') {
        return { tasks, ending: endingAt(handoff, 'invalid_plan') };
      }

      // The stored ones, so that all handoffs share them in memory.
      earlier = (handoff.spec.duty as DutyOf<'handoff'>).findings;
      step = { ...step, objective: asText(handoff.output).trim() };
      if (options.approval && step.objective !== planned) {
        const denial = yield* approve(flow, `@approval.${id}`, 'the rewritten step', [step]);
        if (denial) return { tasks, ending: denial };
      }
    }
    tasks.push(...(yield* flow.all(`task.${step.id}`, [step])));
  }
  return yield* settleGraph(flow, tasks, options);
}

/** A synthesis that fails costs only its wording: the accepted outputs are still the answer. */
function* answerOf(flow: Flow, tasks: Task[], { synthesize }: Options): Steps<string> {
  const { team, run } = flow;
  if (synthesize && tasks.some(({ state }) => state === 'succeeded')) {
    const findings = tasks.map((task) => findingOf(task));
    const history = historyOf(team, run);
    const written = yield* flow.coordinate(
      '@answer',
      { kind: 'synthesize', findings },
      { history },
    );
    if (written.state === 'succeeded') return asText(written.output);
  }
  return assembledAnswerOf(tasks);
}
