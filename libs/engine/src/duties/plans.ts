import {
  describeIssues,
  parseAnySize,
  Plan,
  textOf,
  type DutyOf,
  type PlannedTask,
  type Team,
  type Translation,
  type WorkStep,
} from '@reeve/contracts';
import { roleOf } from '../roles';
import { checkEach, checkGraph } from '../tasks/check-graph';
import { checkTools } from '../tasks/check-tools';
import { stepOf } from '../tasks/steps';
import { checkAmong, describeProblems, under, type Problem } from '../values/problems';
import { tasksOfOutline } from './outline';

type Strategy = DutyOf<'plan'>['strategy'];

function dependenciesOf(
  task: PlannedTask,
  before: PlannedTask | undefined,
  strategy: Strategy,
): string[] {
  if (strategy === 'parallel') return [];
  const previous = strategy === 'sequential' && before ? [before.id] : [];
  return [...new Set([...(task.dependsOn ?? []), ...previous])];
}

export function stepsOfPlan(tasks: PlannedTask[], strategy: Strategy): WorkStep[] {
  return tasks.map((task, index) =>
    stepOf({
      id: task.id,
      role: task.role,
      objective: task.objective,
      dependsOn: dependenciesOf(task, tasks[index - 1], strategy).map((id) => ({
        id,
        required: true,
      })),
      // A model that fills every field means "none named" by an empty list.
      tools: task.tools?.length ? task.tools : undefined,
      inputs: task.inputs ?? undefined,
      acceptanceCriteria: task.acceptanceCriteria ?? undefined,
      isPlanned: true,
      isChosen: true,
      redoes: [],
    }),
  );
}

function problemsOf(team: Team, duty: DutyOf<'plan'>, steps: WorkStep[]): Problem[] {
  const offered = duty.roles.map(({ name }) => name);
  const strangers = steps.flatMap(({ role }, index) =>
    checkAmong([index, 'role'], 'role', role, offered),
  );
  return strangers.length > 0
    ? [...strangers, ...checkGraph(steps)]
    : checkEach(steps, (step) => checkTools(team, step, roleOf(team, step.role)));
}

/** The plan in an output, whether it came as a call or as text; or why there is none. */
export function planIn(
  { roles }: DutyOf<'plan'>,
  output: unknown,
  { plan: outline }: Translation = {},
): Plan | string {
  if (typeof outline === 'string') return outline;
  if (!outline && textOf(output) !== undefined) {
    return 'Text is not a plan. Call submit_plan with tasks, or with an answer.';
  }

  const names = roles.map(({ name }) => name);
  const plan = outline ? { tasks: tasksOfOutline(outline, names) } : output;
  const { data, error } = parseAnySize(Plan, plan);
  return data ?? `The plan is not valid: ${describeIssues(error)}.`;
}

/** Why a plan cannot run, in words for the model that made it. */
export function faultOfPlan(
  team: Team,
  duty: DutyOf<'plan'>,
  output: unknown,
  translation?: Translation,
): string | undefined {
  const plan = planIn(duty, output, translation);
  if (typeof plan === 'string') return plan;

  const tasks = plan.tasks ?? [];
  const hasTasks = tasks.length > 0;
  const hasAnswer = Boolean(plan.answer?.trim());
  if (hasTasks === hasAnswer) return 'Give either tasks or an answer.';

  return describeProblems(
    under(['tasks'], problemsOf(team, duty, stepsOfPlan(tasks, duty.strategy))),
  );
}
