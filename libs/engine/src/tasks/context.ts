// What a task gets to see.
import type { JsonObject } from '@reeve/contracts';
import type { Dispute, Scope, Task } from '../run/task';
import { onceEach } from '../values/once-each';
import { expandObject, expandText } from '../values/templates';
import { disagreementOf, disputesMetBy, outputAsSettled } from './disagreements';
import { namesShownBy } from './reads';

function resultsOf(tasks: Task[], disputes: Iterable<Dispute>): JsonObject {
  return Object.fromEntries(
    tasks.map((task) => {
      const { spec, state, reason } = task;
      return [spec.id, state === 'succeeded' ? outputAsSettled(task, disputes) : { state, reason }];
    }),
  );
}

/** The declared tasks of a round that has run. */
export function tasksOfRound({ spec, inner }: Task): Task[] {
  return (spec.graph?.tasks ?? []).flatMap(({ id }) => inner?.tasks.get(id) ?? []);
}

export function resultsOfRound(round: Task): JsonObject {
  return resultsOf(tasksOfRound(round), round.inner?.disputes ?? []);
}

/** Templates within a graph read what those of its holder can. Only the `context` is given to its workers. */
export const readableIn: (scope: Scope) => JsonObject = onceEach(
  ({ holder, context, goal, attachments }: Scope) => {
    const around = holder?.spec.graph && readableBy(holder.origin?.parent ?? holder);
    return { ...(attachments && { attachments }), ...around, ...context, goal };
  },
);

/** What a task's templates and conditions can read. */
export function readableBy({ scope, dependencies, disputes, origin }: Task): JsonObject {
  const results = resultsOf(
    dependencies.map(({ task }) => task),
    disputes,
  );
  return { ...readableIn(scope), ...results, ...(origin && { item: origin.item }) };
}

/** A task's own text, with its templates filled in if the team wrote it. */
export function worded({ spec }: Task, text: string, readable: JsonObject): string {
  return spec.isLiteral ? text : expandText(text, readable);
}

export function objectiveOf(task: Task, readable: JsonObject): string {
  const { objective } = task.spec;
  return objective === undefined ? task.scope.goal : worded(task, objective, readable);
}

/** For a task that others do: those that it holds, or another team. */
export function goalOf(task: Task, readable: JsonObject): string {
  const { feedback } = task.spec;
  const objective = objectiveOf(task, readable);
  return feedback ? `${objective}\n\nA review rejected the last result: ${feedback}` : objective;
}

export function isGivenOnlyInputs({ spec, origin }: Task): boolean {
  return spec.kind === 'call' || origin !== undefined || spec.isolated === true;
}

/** The inputs of a task, and the dependencies that it gets to see and so may cite. */
export function contextOf(
  task: Task,
  readable: JsonObject,
): { inputs: JsonObject; seen: string[] } {
  const { spec, origin } = task;
  const { inputs: written } = spec;
  const declared = written && !spec.isLiteral ? expandObject(written, readable) : (written ?? {});
  const dependencies = task.dependencies.map((dependency) => dependency.task.spec.id);

  if (isGivenOnlyInputs(task)) {
    // A tool's arguments are exactly what its task declares; with none, the item is.
    const isCall = spec.kind === 'call' && spec.inputs !== undefined;
    return {
      inputs: origin && !isCall ? { item: origin.item, ...declared } : declared,
      seen: dependencies.filter((id) => namesShownBy(spec).has(id)),
    };
  }

  const given = [...Object.keys(task.scope.context), ...dependencies]
    .filter((name) => name !== 'goal')
    .map((name): [string, unknown] => [name, readable[name]]);
  const disagreements = disputesMetBy(task).map(disagreementOf);
  if (disagreements.length > 0) given.push(['disagreements', disagreements]);
  const own = Object.entries(declared);
  return {
    // A plan cannot pass its own words off as a dependency's accepted output.
    inputs: Object.fromEntries(spec.isPlanned ? [...own, ...given] : [...given, ...own]),
    seen: dependencies,
  };
}
