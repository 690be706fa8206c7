// What a reviewer is shown of the finished work.
import { LIMITS, type Step, type TaskState } from '@reeve/contracts';
import { roleOf } from '../roles';
import type { Task } from '../run/task';
import { settledOutputOf } from '../tasks/disagreements';
import { stepOf } from '../tasks/steps';
import { asText, excerptOf } from '../values/text';
import type { Flow } from './flow';

interface ShownStep {
  id: string;
  role: string;
  objective?: string;
  state: TaskState;
  output: unknown;
  /** Where `output` is cut: the key of the whole in the assignment's `references`. */
  reference?: string;
}

function shownStepOf(task: Task, share: number): ShownStep {
  const { spec, state, reported } = task;
  const objective = reported?.assignment?.objective ?? spec.objective;
  const output = settledOutputOf(task);
  const isCut = asText(output).length > share;
  return {
    id: spec.id,
    role: spec.role,
    objective: objective && excerptOf(objective, share),
    state,
    output: isCut ? excerptOf(output, share) : output,
    reference: isCut ? task.id : undefined,
  };
}

export function reviewOf({ team, scope }: Flow, tasks: Task[], role: string, round: number): Step {
  // A handler has no window to flood, and a remote agent could not page through the rest.
  const isModel = roleOf(team, role).prompt !== undefined;
  const share = isModel ? Math.floor(LIMITS.reviewedCharacters / tasks.length) : Infinity;
  const steps = tasks.map((task) => shownStepOf(task, share));
  const cut = steps.flatMap(({ reference }) => reference ?? []);
  const objective = [
    `Review the finished steps against the goal: ${scope.goal}`,
    'Approve them, or name in findings each step at fault, by its id, with its problem.',
    ...(cut.length > 0
      ? ['Where a step has a reference, read_output gives its whole output.']
      : []),
  ];
  return stepOf({
    id: `@review.${round}`,
    role,
    objective: objective.join('\n'),
    inputs: { steps },
    history: [],
    duty: { kind: 'review', steps: steps.map(({ id }) => id), cut },
  });
}
