// What a rerun would do again, worked out before it starts.
import type { RerunPlan, Team } from '@reeve/contracts';
import { groupBy } from '../values/group-by';
import { isListed, itemOf } from './outcome';
import { inheritanceOf } from './rerun';
import type { Run } from './state';
import { outerOf, outwardFrom, type Task } from './task';

type Cause = RerunPlan['redone'][number]['cause'];

/** Those that run anew since `sources` do: what depends on one, with all its parts, and so on. */
function followersOf(tasks: Task[], sources: Task[]): Set<Task> {
  const parts = groupBy(tasks, (task) => outerOf(task)?.id ?? []);
  const dependents = groupBy(tasks, ({ dependencies }) => dependencies.map(({ task }) => task.id));

  const followers = new Set<Task>();
  const changed = new Set(sources);
  function follow(task: Task): void {
    if (followers.has(task)) return;
    followers.add(task);
    changed.add(task);
    parts.get(task.id)?.forEach(follow);
  }
  for (const task of changed) {
    dependents.get(task.id)?.forEach(follow);
    const outer = outerOf(task);
    if (outer) changed.add(outer);
  }
  return followers;
}

/** `team` is the run's own version. Under another, a changed role may lose more results. */
export function redoneByRerun(
  team: Team,
  run: Run,
  from: string[],
): Pick<RerunPlan, 'redone' | 'reused'> {
  const { results, outputs = [] } = inheritanceOf(team, run, from);
  const kept = new Set([...results, ...outputs].map(([id]) => id));
  const named = new Set(from);
  const tasks = [...run.tasks.values()].filter(({ spec }) => !spec.undoes);
  const works = tasks.filter((task) => isListed(task) && !task.children && !task.inner);

  function causeOf(task: Task): Cause | undefined {
    if ([...outwardFrom(task)].some(({ id }) => named.has(id))) return 'named';
    if (task.wasUndone) return 'undone';
    // It is skipped again, unless something before it changes.
    if (task.state === 'skipped' && task.attempts === 0) return undefined;
    if (task.state !== 'succeeded') return 'unfinished';
    return kept.has(task.id) && !task.isRework ? undefined : 'not_reusable';
  }

  const followers = followersOf(tasks, works.filter(causeOf));
  const plan: Pick<RerunPlan, 'redone' | 'reused'> = { redone: [], reused: 0 };
  for (const task of works) {
    const cause = causeOf(task) ?? (followers.has(task) ? 'follows' : undefined);
    const written = run.ledger.writesOf(task.id).filter(({ state }) => state === 'done');
    if (cause) plan.redone.push({ id: task.id, item: itemOf(task), cause, writes: written.length });
    else if (kept.has(task.id)) plan.reused += 1;
  }
  return plan;
}
