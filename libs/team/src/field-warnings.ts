// A misspelt field fails quietly: `agree` compares nothing, and `when` skips its task. An output may
// hold more than its schema lists, so these are no errors.
import { own, preview, type TaskSpec, type Team } from '@reeve/contracts';
import { segmentsOf, templatesIn } from '@reeve/engine';
import { fieldFault } from './checks/field-fault';

/** What stands for the output of a dependency that did not succeed. */
const FAILURE_FIELDS = ['state', 'reason'];

/** Silent unless one schema alone says what the task gives. */
function outputFault(team: Team, task: TaskSpec, steps: string[]): string | undefined {
  if (task.role === undefined || task.tool !== undefined || task.forEach !== undefined) {
    return undefined;
  }
  const role = own(team.roles, task.role);
  if (role?.output === undefined || role.fallback !== undefined) return undefined;

  const fault = fieldFault(own(team.schemas, role.output), steps, 'Pick an item, as in [0].');
  return fault && `the schema of task ${preview(task.id)} ${fault}`;
}

function agreeWarnings(team: Team, place: string, fields: string[], tasks: TaskSpec[]): string[] {
  return fields.flatMap((field) => {
    const faults = tasks.flatMap((task) => outputFault(team, task, segmentsOf(field)) ?? []);
    const [fault] = faults;
    if (fault === undefined || tasks.length - faults.length >= 2) return [];
    return `${place} has nothing to compare at ${preview(field)}: ${fault}`;
  });
}

function readWarnings(team: Team, task: TaskSpec, dependencies: TaskSpec[]): string[] {
  const { when = {}, objective, inputs, forEach, tools, acceptanceCriteria } = task;
  const templates = templatesIn([when, objective, inputs, forEach, tools, acceptanceCriteria]);

  return [...new Set([...Object.keys(when), ...templates])].flatMap((path) => {
    const [id, ...steps] = segmentsOf(path);
    const source = dependencies.find((dependency) => dependency.id === id);
    if (!source || FAILURE_FIELDS.includes(steps[0] ?? '')) return [];

    const fault = outputFault(team, source, steps);
    return fault ? `Task ${preview(task.id)} reads ${preview(path)}, but ${fault}` : [];
  });
}

/** The paths into tasks' outputs that their schemas do not have. */
export function fieldWarnings(team: Team): string[] {
  const tasksById = new Map(team.tasks.map((task) => [task.id, task]));
  const ofTasks = team.tasks.flatMap((task) => {
    const dependencies = task.dependsOn.flatMap(({ id }) => tasksById.get(id) ?? []);
    const place = `The merge of task ${preview(task.id)}`;
    return [
      ...agreeWarnings(team, place, task.merge?.agree ?? [], dependencies),
      ...readWarnings(team, task, dependencies),
    ];
  });
  return [
    ...agreeWarnings(team, "The team's merge", team.merge?.agree ?? [], team.tasks),
    ...ofTasks,
  ];
}
