import {
  READ_OUTPUT,
  type Assignment,
  type Duty,
  type JsonObject,
  type Team,
} from '@reeve/contracts';
import { tasksCutIn } from '../duties/duties';
import { performerOf } from '../performers';
import { roleOf } from '../roles';
import type { Decision } from '../run/decision';
import { taskOf, type Run } from '../run/state';
import { hasEnded, roleNameOf, type Task } from '../run/task';
import { asText, LONGEST_RELAYED, unwrapped } from '../values/text';
import { settledOutputOf } from './disagreements';
import { condensedBy, summaryStepOf } from './summaries';

/** The whole of each output that a turn or a review sees only in part. */
export function referencesOf(run: Run, duty?: Duty): Record<string, string> | undefined {
  const ids = tasksCutIn(duty);
  if (ids.length === 0) return undefined;
  return Object.fromEntries(ids.map((id) => [id, asText(settledOutputOf(taskOf(run, id)))]));
}

/** Up to the end of a sentence, or else of a word: half a number or a name would read as another. */
function startOf(text: string): string {
  const start = text.slice(0, LONGEST_RELAYED + 1);
  const sentence = Math.max(start.lastIndexOf('\n'), start.lastIndexOf('. ') + 1);
  const ends = [sentence, start.lastIndexOf(' ')];
  return start.slice(0, ends.find((end) => end > LONGEST_RELAYED / 2) ?? LONGEST_RELAYED);
}

/** The dependencies that a planned step's model gets condensed. Data stays whole, since a part of it is no use. */
function longTextsFor(team: Team, task: Task, inputs: JsonObject): [Task, string][] {
  const { spec, dependencies } = task;
  if (!spec.isPlanned || performerOf(roleOf(team, roleNameOf(task)), spec) !== 'model') return [];
  return dependencies.flatMap(({ task: source }): [Task, string][] => {
    const whole = unwrapped(inputs[source.spec.id]);
    return typeof whole === 'string' && whole.length > LONGEST_RELAYED ? [[source, whole]] : [];
  });
}

/** Asks for the summaries that a step lacks, and says whether it must wait. Its fellows share them. */
export function awaitsSummary(decision: Decision, task: Task, readable: JsonObject): boolean {
  const { team } = decision;
  const long = longTextsFor(team, task, readable);
  for (const [source, whole] of long) {
    const step = source.summary ? undefined : summaryStepOf(team, source, whole);
    if (!step) continue;
    const within = task.scope.holder?.id;
    decision.emit({
      type: 'tasks_added',
      within,
      key: step.id,
      tasks: [step],
      summaryOf: source.id,
    });
  }

  const [source] = long.find(([{ summary }]) => summary && !hasEnded(summary)) ?? [];
  if (source) decision.emit({ type: 'summary_awaited', taskId: task.id, of: source.id });
  return source !== undefined;
}

/** Nothing, if the task gets all its inputs whole. */
export function withLongTextsCondensed(
  team: Team,
  task: Task,
  inputs: JsonObject,
): Pick<Assignment, 'inputs' | 'references'> | undefined {
  const long = longTextsFor(team, task, inputs);
  if (long.length === 0) return undefined;

  const shown = long.map(([{ spec, summary }, whole]): [string, JsonObject] => {
    const { text, summarisedCharacters: read } = condensedBy(summary, whole) ?? {};
    const part = read === undefined ? '' : ` the first ${read} of`;
    const what = text === undefined ? 'only the start of' : `a summary of${part}`;
    const condensed = `This is ${what} ${whole.length} characters. ${READ_OUTPUT} has the whole as "${spec.id}".`;
    return [spec.id, { text: text ?? startOf(whole), condensed }];
  });
  return {
    inputs: { ...inputs, ...Object.fromEntries(shown) },
    references: Object.fromEntries(long.map(([{ spec }, whole]) => [spec.id, whole])),
  };
}
