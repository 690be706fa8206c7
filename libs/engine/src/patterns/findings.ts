// What the coordinator and the caller are told of the work. A prompt gets only so much of any value.
import {
  COORDINATOR,
  own,
  preview,
  shorten,
  takesObjectives,
  type Finding,
  type Specialist,
  type Step,
  type Team,
} from '@reeve/contracts';
import { mayWrite, readingToolsOf, toolsOfRole } from '../grants';
import { roleNameOf, type Scope, type Task } from '../run/task';
import { settledOutputOf } from '../tasks/disagreements';
import { onceEach } from '../values/once-each';
import { asText, excerptOf } from '../values/text';

const REASON_LENGTH = 500;

/** The roles that can be given a task in words. A prompt may be private, so it never stands in for a description. */
export const specialistsOf = onceEach((team: Team): Specialist[] => {
  return Object.entries(team.roles)
    .filter(([name, role]) => name !== COORDINATOR && takesObjectives(role))
    .map(([name, role]) => {
      const tools = toolsOfRole(team, role);
      return {
        name,
        description: role.description ?? '',
        reads: toolsOfRole(
          team,
          role,
          tools.flatMap((tool) => readingToolsOf(team, tool)),
        ),
        writes: tools.filter((tool) => mayWrite(team, tool)),
      };
    });
});

/** `decider` may also name a handler, or a person. */
export function decidesByModel(team: Team, decider: string | undefined): true | undefined {
  const role = decider === undefined ? undefined : own(team.roles, decider);
  return role && (role.handler === undefined || role.model !== undefined) ? true : undefined;
}

export function findingOf(task: Task): Finding {
  const { spec, state, reason = '' } = task;
  return {
    id: spec.id,
    role: roleNameOf(task),
    objective: shorten(spec.objective ?? '', REASON_LENGTH),
    state,
    result:
      state === 'succeeded' ? excerptOf(settledOutputOf(task)) : shorten(reason, REASON_LENGTH),
  };
}

/** The accepted outputs as one text, each under its task's id if there are several. */
export function assembledAnswerOf(tasks: Task[]): string {
  return tasks
    .filter(({ state }) => state === 'succeeded')
    .map((task) => {
      const text = asText(settledOutputOf(task));
      return tasks.length > 1 ? `${task.spec.id}: ${text}` : text;
    })
    .join('\n\n');
}

/** Adds what went wrong and what was disputed, so that no answer can smooth it over. */
export function withCaveats(
  answer: string,
  scope: Scope,
  tasks: Task[],
  unstarted: Step[] = [],
): string {
  const ids = new Set(tasks.map(({ id }) => id));
  const undone = tasks
    .filter(({ state }) => state !== 'succeeded')
    .map(
      ({ spec, state, reason = '' }) =>
        `Not done: ${spec.id} (${state}). ${shorten(reason, REASON_LENGTH)}`,
    );
  const left = unstarted.map(({ id }) => `Not done: ${id} (never started).`);
  const disputed = [...scope.disputes]
    .filter(({ positions }) => positions.some(({ task }) => ids.has(task)))
    .map(({ field, positions, moved, resolution }) => {
      const opinions = positions.map(({ task, value }) => `${task} says ${preview(value)}`);
      const verdict = resolution ? `${preview(resolution.value)} stands` : 'It is not settled';
      const ending = moved.size > 0 ? 'Rework has changed that since' : verdict;
      return `Disputed: on "${field}", ${opinions.join(', ')}. ${ending}.`;
    });
  return [answer, [...undone, ...left, ...disputed].join('\n')].filter(Boolean).join('\n\n');
}
