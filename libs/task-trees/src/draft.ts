// From a tree as a caller wrote it to the tasks that are stored, and the goal that runs them.
import {
  LIMITS,
  preview,
  RequestError,
  shorten,
  type Goal,
  type JsonObject,
  type StoredTask,
  type Team,
} from '@reeve/contracts';
import { refusalOfGoal, type Problem } from '@reeve/engine';
import { z } from 'zod';
import { convertTaskTree } from './convert';
import { NO_WEBHOOKS } from './params';

export type DraftTask = Omit<StoredTask, 'id'> & { id?: string };

export interface Draft {
  tasks: DraftTask[];
  /** What was left out or changed. */
  warnings: string[];
}

function linesOf(problems: Problem[]): string[] {
  return problems
    .slice(0, LIMITS.problemsShown)
    .map(({ path, message }) =>
      path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message,
    );
}

function refuseAny(problems: Problem[]): void {
  if (problems.length === 0) return;
  throw new RequestError('invalid', shorten(linesOf(problems).join(' '), 2000));
}

export function isRoot({ spec }: DraftTask): boolean {
  return spec.parent === undefined;
}

/** Throws unless the team would take it. */
export function goalOf(team: Team, tasks: DraftTask[]): Goal {
  const goal = {
    goal: `Run the task tree ${preview(tasks.find(isRoot)?.written.name)}`,
    tasks: tasks.map(({ spec }) => spec),
  };
  const refusal = refusalOfGoal(team, goal);
  if (refusal !== undefined) throw new RequestError('invalid', refusal);
  return goal;
}

export function draftOf(team: Team, tree: unknown): Draft {
  const converted = convertTaskTree(tree);
  refuseAny(converted.problems);

  const problems: Problem[] = [];
  const tasks = converted.tasks.map(({ spec, reference, executor, path }): DraftTask => {
    const source = path.reduce((outer, key) => outer[key] as JsonObject, tree as JsonObject);
    const { id, name, user_id = null, inputs = null, params = null, schemas = null } = source;
    if (source.webhook_config) {
      problems.push({ path: [...path, 'webhook_config'], message: `${NO_WEBHOOKS}.` });
    }
    if (source.status === 'completed' || source.status === 'cancelled') {
      const message = `This task is ${source.status}, and would run. Leave it out, or remove its status.`;
      problems.push({ path: [...path, 'status'], message });
    }
    if (executor === undefined) {
      problems.push({
        path,
        message: "It names no executor. Give one of the team's roles as schemas.method.",
      });
    }
    return {
      id: id === undefined || id === null ? undefined : reference,
      spec: { ...spec, role: executor },
      written: { name, user_id, inputs, params, schemas },
    };
  });
  const roots = tasks.filter(isRoot).length;
  if (roots > 1) {
    problems.push({ path: [], message: `This has ${roots} roots. Give all but one a parent_id.` });
  }
  refuseAny(problems);

  goalOf(team, tasks);
  return { tasks, warnings: linesOf(converted.warnings) };
}
