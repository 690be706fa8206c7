import {
  COORDINATOR,
  LIMITS,
  own,
  toMs,
  type Role,
  type TaskSpec,
  type Team,
} from '@reeve/contracts';
import { checkGraphsOfRoute, checkPattern, lackOfCoordinator } from '../patterns/check-pattern';
import { checkMatcher } from '../values/matchers';
import { segmentsOf } from '../values/paths';
import { checkAmong, suggest, under, type Problem } from '../values/problems';
import { templatesIn } from '../values/templates';
import { checkEach } from './check-graph';
import { checkTools } from './check-tools';
import { templatesInChecks, templatesOfRole } from './demands';
import { declaredStepOf } from './steps';
import { checkWait } from './waits';

type TaskCheck = (team: Team, task: TaskSpec) => Iterable<Problem>;

/** They concern one worker's attempts, and only a task with a role makes any. */
const KEYS_OF_ATTEMPTS = [
  'role',
  'tool',
  'tools',
  'checks',
  'acceptanceCriteria',
  'judge',
  'timeout',
  'attempts',
] as const;

/** What every round of a loop is given. */
export const NAMES_OF_ROUND = ['round', 'previous'];

/** Everything that can be known to be wrong before a task runs. Paths start at the task's index. */
export function checkTasks(team: Team, tasks: TaskSpec[], further: TaskCheck[] = []): Problem[] {
  function checkLevel(level: TaskSpec[], around: string[], depth: number): Problem[] {
    // A neighbour's id must mean that neighbour, and never something further out.
    const ids = new Set(level.map(({ id }) => id));
    const names = around.filter((name) => !ids.has(name));
    return checkEach(level, function* (task) {
      const roots = [...names, ...task.dependsOn.map(({ id }) => id)];
      yield* checkWorker(team, task);
      yield* checkReads(team, task, roots);
      for (const check of [checkOptions, ...further]) yield* check(team, task);
      if (!task.tasks) return;
      if (depth < LIMITS.taskDepth) {
        yield* under(['tasks'], checkLevel(task.tasks, namesWithin(task, roots), depth + 1));
      } else {
        yield { path: ['tasks'], message: `Tasks may lie ${LIMITS.taskDepth} deep. Flatten them.` };
      }
    });
  }
  const names = ['goal', 'input', 'attachments'];
  if (tasks !== team.tasks || team.pattern?.type !== 'route') return checkLevel(tasks, names, 1);
  return [
    ...checkGraphsOfRoute(team, team.pattern),
    ...checkLevel(tasks, [...names, 'sections'], 1),
  ];
}

function namesWithin({ forEach, inputs = {}, repeat }: TaskSpec, roots: string[]): string[] {
  const item = forEach === undefined ? [] : ['item'];
  return [...roots, ...item, ...Object.keys(inputs), ...(repeat ? NAMES_OF_ROUND : [])];
}

export function roleOfTask(team: Team, { role = COORDINATOR }: TaskSpec): Role | undefined {
  return role === COORDINATOR ? undefined : own(team.roles, role);
}

function isUnserved({ pattern, tasks, wait, team }: TaskSpec): boolean {
  return (pattern ?? tasks ?? wait ?? team) !== undefined;
}

/** What a task with no worker does, and the keys that do not go with that. */
function kindOf({ team, wait, tasks }: TaskSpec): [does: string, keys: (keyof TaskSpec)[]] {
  if (team !== undefined) {
    const keys = KEYS_OF_ATTEMPTS.filter((key) => key !== 'timeout');
    return [
      'goes to another team',
      [...keys, 'pattern', 'tasks', 'wait', 'forbiddenTools', 'attachments'],
    ];
  }
  if (wait) return ['waits', [...KEYS_OF_ATTEMPTS, 'pattern', 'tasks', 'inputs', 'attachments']];
  return [`holds ${tasks ? 'tasks' : 'a pattern'}`, [...KEYS_OF_ATTEMPTS]];
}

function* checkWorker(team: Team, task: TaskSpec): Iterable<Problem> {
  const role = roleOfTask(team, task);
  if (isUnserved(task)) {
    yield* checkUnserved(team, task);
  } else if (role) {
    yield* checkTools(team, task, role);
    if (task.judge) yield* under(['judge'], lackOfCoordinator(team, '"judge"', 'model'));
  } else if (task.role === undefined) {
    yield {
      path: [],
      message: `Task ${task.id} has nobody to do it. Give it a "role", "tasks", a "pattern", a "wait" or a "team".`,
    };
  } else {
    const known = Object.keys(team.roles).filter((name) => name !== COORDINATOR);
    yield* checkAmong(['role'], 'role', task.role, known);
  }
}

/** For a task that no worker serves. */
function* checkUnserved(team: Team, task: TaskSpec): Iterable<Problem> {
  const { pattern, tasks, wait } = task;
  const [does, keys] = kindOf(task);
  for (const key of keys.filter((name) => task[name] !== undefined)) {
    yield {
      path: [key],
      message: `A task that ${does} cannot have "${key}". Remove one of the two.`,
    };
  }
  if (task.onFailure === 'escalate') {
    const message = `A task that ${does} cannot escalate as a whole. Set this on a role.`;
    yield { path: ['onFailure'], message };
  }
  if (wait) yield* under(['wait'], [...checkWait(wait)]);
  if (!pattern) return;

  if (pattern.type === 'tasks' && !tasks) {
    yield { path: ['pattern'], message: 'The pattern "tasks" needs some. Give this task "tasks".' };
  }
  if (pattern.type !== 'tasks' && tasks) {
    const message = `The pattern "${pattern.type}" makes its own tasks. Remove "tasks" or "pattern".`;
    yield { path: ['pattern'], message };
  }
  if (pattern.maxParallel !== undefined) {
    yield {
      path: ['pattern', 'maxParallel'],
      message: "maxParallel counts for a whole run. Set it on the team's pattern instead.",
    };
  }
  yield* under(['pattern'], checkPattern(team, pattern));
}

/** Templates and conditions may read only what the task will be given. */
function* checkReads(team: Team, task: TaskSpec, names: string[]): Iterable<Problem> {
  const { when = {}, tasks = [], repeat: { until = {} } = {} } = task;
  const outside = new Set(names);
  const inside = new Set([...namesWithin(task, names), ...tasks.map(({ id }) => id)]);
  const reads = {
    forEach: templatesIn(task.forEach),
    objective: templatesIn(task.objective),
    inputs: templatesIn(task.inputs),
    attachments: templatesIn(task.attachments),
    tools: templatesIn(task.tools),
    acceptanceCriteria: templatesIn(task.acceptanceCriteria),
    checks: templatesInChecks(task.checks),
    role:
      roleOfTask(team, task) && !isUnserved(task)
        ? templatesOfRole(team, declaredStepOf(task))
        : [],
    when: [...Object.keys(when), ...templatesIn(when)],
    wait: templatesIn(task.wait),
    repeat: [...Object.keys(until), ...templatesIn(until)],
  };
  for (const [key, paths] of Object.entries(reads)) {
    const roots = key === 'repeat' ? inside : outside;
    for (const path of paths) {
      const [root = ''] = segmentsOf(path);
      const isItem = root === 'item' && task.forEach !== undefined && key !== 'forEach';
      if (roots.has(root) || isItem) continue;
      const remedy =
        root === 'item'
          ? 'Only a forEach task has one.'
          : `Add it to dependsOn, or mend the name. ${suggest(root, [...roots])}`;
      const place = key === 'role' ? ` in role ${task.role}` : '';
      yield {
        path: [key],
        message: `"${path}"${place} reads "${root}", which task ${task.id} is not given. ${remedy}`,
      };
    }
  }
  yield* under(['when'], checkMatcher(when, true));
  yield* under(['repeat', 'until'], checkMatcher(until, true));
}

function* checkOptions(team: Team, task: TaskSpec): Iterable<Problem> {
  if (typeof task.forEach === 'string' && templatesIn(task.forEach).length === 0) {
    yield {
      path: ['forEach'],
      message: 'forEach needs a list, or a template such as "{{input.items}}".',
    };
  }
  if (task.maxFailures !== undefined && task.forEach === undefined) {
    yield {
      path: ['maxFailures'],
      message: 'maxFailures counts the items of a forEach. Add one, or remove it.',
    };
  }
  if (task.budget && task.team === undefined) {
    yield { path: ['budget'], message: 'A task\'s "budget" is for a child run. Give it a "team".' };
  }
  if (task.team !== undefined && task.timeout && toMs(task.timeout) > toMs(`${LIMITS.waitDays}d`)) {
    yield {
      path: ['timeout'],
      message: `A task may wait for ${LIMITS.waitDays} days. Shorten it.`,
    };
  }
  for (const key of ['repeat', 'output'] as const) {
    if (task[key] === undefined || task.tasks) continue;
    yield {
      path: [key],
      message: `"${key}" is about the tasks that a task holds. Give it "tasks".`,
    };
  }
  const held = task.tasks?.map(({ id }) => id);
  if (held) yield* checkAmong(['output'], 'task', task.output, held);
  for (const name of task.repeat ? NAMES_OF_ROUND : []) {
    const index = held?.indexOf(name) ?? -1;
    const message = `Each round is given "${name}", so no task of a loop can have that id. Rename it.`;
    if (index >= 0) yield { path: ['tasks', index, 'id'], message };
  }
  for (const [index, name] of (task.checks ?? []).entries()) {
    if (typeof name !== 'string') continue;
    yield* checkAmong(['checks', index], 'check', name, team.checkNames);
  }

  const rule = task.merge?.onDisagreement;
  if (typeof rule === 'object' && 'prefer' in rule) {
    const path = ['merge', 'onDisagreement', 'prefer'];
    yield* checkAmong(path, 'role', rule.prefer, Object.keys(team.roles));
  }
}
