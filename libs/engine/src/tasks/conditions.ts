// A task's `when`, and a loop's `until`.
import { preview, type JsonObject, type Matcher } from '@reeve/contracts';
import type { Task } from '../run/task';
import { asksFor } from '../run/vetoes';
import { expandMatcher } from '../values/matchers';
import { segmentsOf, valueAt } from '../values/paths';
import { TemplateError, templatesIn } from '../values/templates';
import { ruleFaultOf, unmetRuleOf } from '../values/wrong-types';

/** Nobody knows whether the task should have run. It fails with this message. */
export class ConditionError extends TemplateError {}

function readsItem(when: Matcher): boolean {
  return [...Object.keys(when), ...templatesIn(when)].some(
    (path) => segmentsOf(path)[0] === 'item',
  );
}

/** A task reads as its output or as `{ state, reason }`, and a rule for one of them may meet the other. */
function meetsOtherShape(tasks: Task[], path: string): boolean {
  const [name, key] = segmentsOf(path);
  const task = tasks.find(({ spec }) => spec.id === name);
  if (!task) return false;
  return task.state !== 'succeeded' || key === 'state' || key === 'reason';
}

/** A success shows its output in place of a state, but a rule may still ask for its state by name. */
function isMetByName(
  tasks: Task[],
  entry: [string, Matcher[string]],
  readable: JsonObject,
): boolean {
  return tasks.some((task) => {
    if (task.state !== 'succeeded') return false;
    if (task.veto) return asksFor(entry, task, task.veto.state);
    return asksFor(entry, task, 'succeeded') && valueAt(readable, entry[0]) === undefined;
  });
}

function openRulesOf(matcher: Matcher, tasks: Task[], readable: JsonObject): Matcher {
  const open = Object.entries(matcher).filter((entry) => !isMetByName(tasks, entry, readable));
  try {
    return expandMatcher(Object.fromEntries(open), readable);
  } catch (error) {
    throw error instanceof TemplateError ? new ConditionError(error.message) : error;
  }
}

function unjudgeable(key: 'when' | 'until', fault: string): ConditionError {
  return new ConditionError(
    `Its condition cannot be judged: ${fault}. Give that type, or change "${key}".`,
  );
}

/** Throws if no round could meet `until`. The rules that read one of `laterNames` must wait for a round. */
export function checkUntil(until: Matcher, readable: JsonObject, laterNames: string[]): void {
  const known = Object.entries(until).filter(([, rule]) =>
    templatesIn(rule).every((path) => !laterNames.includes(segmentsOf(path)[0] ?? '')),
  );
  for (const entry of Object.entries(openRulesOf(Object.fromEntries(known), [], readable))) {
    const fault = ruleFaultOf(...entry);
    if (fault) throw unjudgeable('until', fault);
  }
}

/** What keeps a condition on these tasks from holding, if anything does. */
export function mismatchIn(
  key: 'when' | 'until',
  matcher: Matcher,
  tasks: Task[],
  readable: JsonObject,
): string | undefined {
  const rules = openRulesOf(matcher, tasks, readable);
  const unmet = unmetRuleOf(rules, readable, (path) => meetsOtherShape(tasks, path));
  if (!unmet) return undefined;
  if (unmet.typeFault) throw unjudgeable(key, unmet.typeFault);
  const found = valueAt(readable, unmet.path);
  return `${unmet.path} is ${found === undefined ? 'missing' : preview(found)}`;
}

/** Why the task is to be skipped, if it is. */
export function falseConditionOf(task: Task, readable: JsonObject): string | undefined {
  const { when, forEach } = task.spec;
  if (!when) return undefined;
  // A condition on the item is for each item to meet; any other, for the task as a whole.
  const isPerItem = forEach !== undefined && readsItem(when);
  if (isPerItem !== (task.origin !== undefined)) return undefined;

  const mismatch = mismatchIn(
    'when',
    when,
    task.dependencies.map(({ task }) => task),
    readable,
  );
  return mismatch && `Its condition is false: ${mismatch}.`;
}
