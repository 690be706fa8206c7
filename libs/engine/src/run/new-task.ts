import type { Step } from '@reeve/contracts';
import { NOTHING_SEEN } from '../workspace/accepted-files';
import type { Run } from './state';
import { outerOf, type Scope, type Task } from './task';

/** Rework is a new task under the old id, which takes over all that the old one did to the world. */
export function newTask(
  run: Run,
  scope: Scope,
  id: string,
  spec: Step,
  origin?: Task['origin'],
): Task {
  const before = run.tasks.get(id);
  const outer = outerOf({ origin, scope });
  const rejections = [...(before?.rejections ?? [])];
  if (before && spec.feedback !== undefined) {
    rejections.push({ attempt: before.attempts, code: 'criteria', message: spec.feedback });
  }
  const isAwaited = spec.serves !== undefined || spec.duty?.kind === 'summarize';
  return {
    id,
    spec,
    scope,
    dependencies: [],
    // A judge, a file merge or a summary passes what it has seen to the task that waits for it, so it starts with nothing.
    seen: isAwaited ? NOTHING_SEEN : (origin?.parent ?? scope).seen,
    isRework: before !== undefined,
    origin,
    dependents: [],
    openDependents: 0,
    awaiting: 0,
    state: 'pending',
    roles: [spec.role],
    attempts: before?.attempts ?? 0,
    attemptsInRole: 0,
    rejections,
    deniedTools: new Set(before?.deniedTools),
    refusals: before?.refusals,
    denials: new Map(before?.denials),
    vetoers: [],
    callsMade: new Map(before?.callsMade),
    steps: before?.steps,
    rulings: [...(before?.rulings ?? [])],
    disputes: new Set(origin?.parent.disputes),
    isFresh: before !== undefined || (outer?.isFresh ?? false),
  };
}
