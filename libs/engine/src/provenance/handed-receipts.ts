// The receipts that a task's dependencies cited, for the rules on its calls and for its questions.
import type { Assignment, Receipt, Team, ValueSource } from '@reeve/contracts';
import type { Run } from '../run/state';
import type { Task } from '../run/task';
import { onceEach } from '../values/once-each';
import { overlap } from '../values/wildcards';
import { formsIn } from './figures';

/** The tool patterns that have `grounded` or `checks`. */
export const ruledToolsOf = onceEach(({ tools }: Team) =>
  Object.entries(tools).flatMap(([pattern, { grounded, checks }]) =>
    (grounded ?? checks) ? pattern : [],
  ),
);

export function hasCallRules(team: Team, { allowedTools }: Assignment): boolean {
  return ruledToolsOf(team).some((pattern) => allowedTools.some((tool) => overlap(pattern, tool)));
}

/** Its dependencies that succeeded, and those of the task that it is an item or a step of. */
export function handersOf(task: Task): Task[] {
  const { dependencies, scope, spec } = task.origin?.parent ?? task;
  if (spec.isolated) return [];
  const own = dependencies.map((dependency) => dependency.task);
  return [
    ...own.filter(({ state }) => state === 'succeeded'),
    ...(scope.holder ? handersOf(scope.holder) : []),
  ];
}

/** Of a task that has succeeded, with those of its items or steps. */
export const citedReceiptsOf: (task: Task) => Receipt[] = onceEach((task: Task) => {
  const parts = task.children ?? [...(task.inner?.tasks.values() ?? [])];
  const ofParts = parts.filter(({ state }) => state === 'succeeded').flatMap(citedReceiptsOf);
  return [...(task.reported?.receipts ?? []), ...ofParts];
});

const formsOfGoal = onceEach(({ start: { goal } }: Run) => formsIn([goal.goal, goal.input]));
const formsOfOutput = onceEach(({ output }: Task) => formsIn(output));
const receiptsByForm = onceEach((task: Task) => {
  const found = new Map<string, Receipt>();
  for (const receipt of citedReceiptsOf(task)) {
    const echo = formsIn(receipt.args);
    for (const form of formsIn(receipt.value)) if (!echo.has(form)) found.set(form, receipt);
  }
  return found;
});

/** A worker knows only that a value came with its assignment. The run knows from where. */
export function tracedFurther(run: Run, task: Task, source: ValueSource): ValueSource {
  if (source.from !== 'task') return source;
  const forms = [...formsIn(source.value)];
  const handers = handersOf(task);
  for (const hander of handers) {
    const receipt = forms.map((form) => receiptsByForm(hander).get(form)).find(Boolean);
    if (receipt) {
      return { ...source, from: 'receipt', task: hander.id, ref: receipt.ref, tool: receipt.tool };
    }
  }
  if (forms.some((form) => formsOfGoal(run).has(form))) return { ...source, from: 'goal' };
  const giver = handers.find((hander) => forms.some((form) => formsOfOutput(hander).has(form)));
  if (giver) return { ...source, task: giver.id };
  return task.spec.isLiteral ? source : { ...source, from: 'team' };
}
