// The criteria and checks of an attempt. The team wrote its role's, so their templates are always filled in.
import type { Assignment, CheckSpec, JsonObject, Step, Team } from '@reeve/contracts';
import type { GroundingOptions } from '../gate/grounding';
import { rulesOf, type Rules } from '../gate/rules';
import { isAside } from '../duties/duties';
import { roleOf } from '../roles';
import { roleNameOf, type Task } from '../run/task';
import { segmentsOf } from '../values/paths';
import type { Problem } from '../values/problems';
import { expand, expandText, templatesIn } from '../values/templates';
import { readableBy, worded } from './context';
import { allTasksIn } from './steps';

type PathCheck = Exclude<CheckSpec, string | { command: string }>;

function criteriaOfRole(team: Team, spec: Step, roleName: string): string[] {
  return isAside(spec) ? [] : roleOf(team, roleName).acceptanceCriteria;
}

/** Only these hold templates. A command stays as written, or a goal could put words in a shell. */
function isPathCheck(check: CheckSpec): check is PathCheck {
  return typeof check === 'object' && !('command' in check);
}

function withPathFilled(check: CheckSpec, fill: (text: string) => string): CheckSpec {
  if (!isPathCheck(check)) return check;
  return 'fileExists' in check
    ? { fileExists: fill(check.fileExists) }
    : { jsonValid: fill(check.jsonValid) };
}

/** What the templates in these checks read. */
export function templatesInChecks(checks: CheckSpec[] = []): string[] {
  return templatesIn(checks.filter(isPathCheck));
}

/** What the `args` of these rules read, apart from the output that they are about. */
function templatesInPins(grounded: Rules['grounded']): string[] {
  const paths = templatesIn(Object.values(grounded).map(({ args }) => args));
  return paths.filter((path) => segmentsOf(path)[0] !== 'output');
}

/** An item keeps only the dependencies that its task's other keys read. */
function allReadableBy({ origin }: Task, readable: JsonObject): JsonObject {
  return origin ? { ...readableBy(origin.parent), ...readable } : readable;
}

/** How the gate reads the grounding rules of a task's role. */
export function groundingOf(task: Task): GroundingOptions {
  let readable: JsonObject | undefined;
  return {
    noun: 'cited receipt',
    scopeOf: (output) => ({ output, ...(readable ??= allReadableBy(task, readableBy(task))) }),
  };
}

/** What the role's own criteria, checks and grounding rules read, when it serves this task. */
export function templatesOfRole(team: Team, spec: Step): string[] {
  const { checks, grounded } = rulesOf(team, { ...spec, checks: undefined }, spec.role);
  return [
    ...templatesIn(criteriaOfRole(team, spec, spec.role)),
    ...templatesInChecks(checks),
    ...templatesInPins(grounded),
  ];
}

/** A role that no declared task names is given work by a pattern, whose dependencies it cannot know. */
export function checkRoleReads(team: Team, name: string): Problem[] {
  if (allTasksIn(team.tasks).some(({ role }) => role === name)) return [];

  const { acceptanceCriteria, checks, grounded } = roleOf(team, name);
  return [
    ...templatesIn(acceptanceCriteria),
    ...templatesInChecks(checks),
    ...templatesInPins(grounded),
  ]
    .filter((path) => !['goal', 'input'].includes(segmentsOf(path)[0] ?? ''))
    .map((path) => ({
      path: [],
      message: `"${path}" cannot be read in role ${name}, which no declared task names. Read only goal or input, or write \\{{ to keep the braces.`,
    }));
}

export function demandsOf(
  team: Team,
  task: Task,
  readable: JsonObject,
): Pick<Assignment, 'acceptanceCriteria' | 'checks'> {
  const { spec } = task;
  const roleName = roleNameOf(task);
  const { checks, grounded } = rulesOf(team, spec, roleName);

  function fill(text: string): string {
    return expandText(
      text,
      templatesIn(text).length > 0 ? allReadableBy(task, readable) : readable,
    );
  }

  // No result could meet a pin that has no value, so the task fails before any work is spent.
  for (const path of templatesInPins(grounded)) {
    expand(`{{${path}}}`, allReadableBy(task, readable));
  }

  return {
    acceptanceCriteria: [
      ...criteriaOfRole(team, spec, roleName).map(fill),
      ...(spec.acceptanceCriteria ?? []).map((sentence) => worded(task, sentence, readable)),
    ],
    checks: checks.map((check) => withPathFilled(check, fill)),
  };
}
