// Which attachments a task is given.
import { Attachment, excessOf, preview, uniquelyNamed, type JsonObject } from '@reeve/contracts';
import type { Scope, Task } from '../run/task';
import { suggest } from '../values/problems';
import { expand, TemplateError, templatesIn } from '../values/templates';
import { matchesWildcard } from '../values/wildcards';
import { isGivenOnlyInputs, readableBy } from './context';

function attachmentsOfGoal(scope: Scope): Attachment[] {
  return scope.holder ? attachmentsOfGoal(scope.holder.scope) : (scope.attachments ?? []);
}

function named(name: string, among: Attachment[]): Attachment {
  const found = among.find((attachment) => attachment.name === name);
  if (found) return found;
  const names = among.map((attachment) => attachment.name);
  const remedy = suggest(name, names, 'Attach one, or use a pattern such as "*.pdf".');
  throw new TemplateError(`The goal has no attachment ${preview(name)}. ${remedy}`);
}

/** A template may give a name, an attachment, a list of those, or null for none. */
function given(value: unknown, among: Attachment[]): Attachment[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => given(item, among));
  if (typeof value === 'string') return [named(value, among)];
  const { data } = Attachment.safeParse(value);
  if (data) return [data];
  throw new TemplateError(
    `"attachments" got ${preview(value)}, which is no attachment. Name one of the goal's, or a file that a tool returned.`,
  );
}

export function attachmentsOf(task: Task, readable?: JsonObject): Attachment[] {
  const { spec, scope } = task;
  const among = attachmentsOfGoal(scope);
  if (!spec.attachments) {
    if (isGivenOnlyInputs(task)) return [];
    return scope.holder ? attachmentsOf(scope.holder) : among;
  }

  const chosen = spec.attachments.flatMap((entry) => {
    if (templatesIn(entry).length > 0) {
      return given(expand(entry, readable ?? readableBy(task)), among);
    }
    return entry.includes('*')
      ? among.filter(({ name }) => matchesWildcard(entry, name))
      : [named(entry, among)];
  });
  const distinct = [...new Map(chosen.map((one) => [`${one.blob} ${one.name}`, one])).values()];
  const excess = excessOf(distinct);
  if (excess) throw new TemplateError(excess);
  return uniquelyNamed(distinct);
}
