// A plan that came as an outline, in place of a call to submit_plan.
import {
  shorten,
  TaskId,
  type Outline,
  type PlannedTask,
  type Specialist,
  type Team,
} from '@reeve/contracts';
import { matchesWildcard } from '../values/wildcards';

const LOSSES_LENGTH = 1000;

/** Gives a role's name, and then `<role>-2` and so on. */
function idGiver(): (role: string) => string {
  const ids = new Set<string>();
  const visits = new Map<string, number>();
  return (role) => {
    for (;;) {
      const visit = (visits.get(role) ?? 0) + 1;
      visits.set(role, visit);
      const id = visit === 1 ? role : `${role}-${visit}`;
      if (ids.has(id) || (visit === 1 && !TaskId.safeParse(id).success)) continue;
      ids.add(id);
      return id;
    }
  };
}

/** Each step waits for the whole stage before it. A role may be named in any case. */
export function tasksOfOutline(outline: Outline, roles: string[]): PlannedTask[] {
  const idFor = idGiver();
  let before: string[] = [];
  return outline.flatMap((stage) => {
    const tasks = stage.map(({ role: written, objective, tools }) => {
      const role = roles.includes(written)
        ? written
        : (roles.find((known) => known.toLowerCase() === written.toLowerCase()) ?? written);
      const grants = tools?.map((name) => ({ name }));
      return { id: idFor(role), role, objective, dependsOn: before, tools: grants };
    });
    before = tasks.map(({ id }) => id);
    return tasks;
  });
}

/** A step without a "TOOLS:" line may change files too, since those tools reach only the run's own copy. */
export function withWorkspaceTools(
  team: Team,
  roles: Specialist[],
  task: PlannedTask,
): PlannedTask {
  const writes = roles.find(({ name }) => name === task.role)?.writes ?? [];
  const editing = writes.filter(
    (tool) => tool.startsWith('workspace.') && team.builtInTools.includes(tool),
  );
  if (task.tools || editing.length === 0) return task;
  return { ...task, tools: ['*', ...editing].map((name) => ({ name })) };
}

/** A planned step gets any other writing tool only by its name, which this form makes it easy to leave out. */
export function warningOfOutline(tasks: PlannedTask[], roles: Specialist[]): string {
  const losses = tasks.flatMap(({ id, role, tools }) => {
    const writes = roles.find(({ name }) => name === role)?.writes ?? [];
    const lost = writes.filter((tool) => !tools?.some(({ name }) => matchesWildcard(tool, name)));
    return lost.length > 0 ? `${id} (${lost.join(', ')})` : [];
  });
  const cause = 'The coordinator did not call submit_plan, so the plan was read from its text.';
  if (losses.length === 0) return cause;
  return `${cause} These steps lack writing tools that no "TOOLS:" line names: ${shorten(losses.join('; '), LOSSES_LENGTH)}.`;
}
