// Tasks that wait for a time or a signal.
import {
  Duration,
  formatInstant,
  formatMs,
  isFinal,
  LIMITS,
  parseInstant,
  preview,
  SignalName,
  toMs,
  type EventOf,
  type JsonObject,
  type RequestRefusal,
  type RunSignal,
  type TaskSpec,
  type Team,
  type WaitOutput,
  type WaitSpec,
} from '@reeve/contracts';
import type { Decision } from '../run/decision';
import { isOutputReusable } from '../run/rerun';
import type { Run } from '../run/state';
import type { Task } from '../run/task';
import { onceEach } from '../values/once-each';
import { suggest, type Problem } from '../values/problems';
import { expandText, TemplateError, templatesIn, withoutTemplates } from '../values/templates';
import { matchesWildcard } from '../values/wildcards';
import { failTask } from './failures';
import { allTasksIn } from './steps';

const LONGEST_MS = toMs(`${LIMITS.waitDays}d`);
const TOO_LONG = `A task may wait for ${LIMITS.waitDays} days.`;

function faultOfDuration(text: string): string | undefined {
  if (!Duration.safeParse(text).success) {
    return `"for" needs a duration with a unit, such as 10m, and got ${preview(text)}.`;
  }
  return toMs(text) > LONGEST_MS ? `${TOO_LONG} Shorten ${preview(text)}.` : undefined;
}

function faultOfTime(text: string): string | undefined {
  if (parseInstant(text) !== undefined) return undefined;
  return `"until" needs a time with its offset, such as 2030-01-31T09:00:00+01:00, and got ${preview(text)}.`;
}

export function* checkWait(wait: WaitSpec): Iterable<Problem> {
  if ((wait.for ?? wait.until ?? wait.signal) === undefined) {
    yield { path: [], message: 'Say what to wait for, with "for", "until" or "signal".' };
  }
  if (wait.for !== undefined && wait.until !== undefined) {
    yield { path: ['until'], message: 'A wait takes "for" or "until". Remove one.' };
  }
  for (const [key, faultOf] of [
    ['for', faultOfDuration],
    ['until', faultOfTime],
  ] as const) {
    const text = wait[key];
    const message = text !== undefined && templatesIn(text).length === 0 && faultOf(text);
    if (message) yield { path: [key], message };
  }
}

function endOf({ run, now }: Decision, wait: WaitSpec, readable: JsonObject): number {
  const written = wait.for ?? wait.until;
  if (written === undefined) return now + Math.min(run.limits.waitMs, LONGEST_MS);

  const text = expandText(written, readable);
  const fault = (wait.for === undefined ? faultOfTime : faultOfDuration)(text);
  if (fault) throw new TemplateError(fault);
  const until = parseInstant(text) ?? now + toMs(text);
  if (until - now <= LONGEST_MS) return until;
  throw new TemplateError(`${TOO_LONG} ${formatInstant(until)} is further away.`);
}

export function startWait(
  decision: Decision,
  task: Task,
  wait: WaitSpec,
  readable: JsonObject,
): void {
  const { run, now } = decision;
  const until = endOf(decision, wait, readable);
  const signal = wait.signal && expandText(wait.signal, readable);
  if (signal !== undefined && !SignalName.safeParse(signal).success) {
    throw new TemplateError(
      `A signal has a name of 1 to 200 visible characters, and this gives ${preview(signal)}.`,
    );
  }
  // Under the same id, another item may wait for another signal or time.
  const earlier = run.inherited.outputs.get(task.id)?.output as WaitOutput | undefined;
  const isSame =
    signal === undefined ? wait.until === undefined || until <= now : earlier?.signal === signal;
  if (isSame && isOutputReusable(run, task)) {
    return decision.emit({ type: 'task_reused', taskId: task.id });
  }

  decision.emit({ type: 'wait_started', taskId: task.id, until, signal });
  const early = signal === undefined ? undefined : run.signals.first(signal);
  if (early || until <= now || run.start.goal.dryRun) endWait(decision, task, early);
}

/** Without a signal, its time has run out. */
export function endWait(decision: Decision, task: Task, signal?: RunSignal): void {
  const { id: taskId, spec, wait } = task;
  const { limits, start } = decision.run;
  // Whoever names no time has not planned for going on without the signal.
  if (!signal && (spec.wait?.for ?? spec.wait?.until) === undefined && !start.goal.dryRun) {
    const name = preview(wait?.on === 'time' ? wait.signal : undefined);
    const reason = `The signal ${name} did not come within budget.wait (${formatMs(limits.waitMs)}). To go on without it, give the wait a "for".`;
    return failTask(decision, task, reason);
  }
  const output: WaitOutput = { signal: signal?.name ?? null, value: signal?.value ?? null };
  decision.emit({ type: 'task_ended', taskId, state: 'succeeded', output });
}

/** With `*` for each template. */
const signalsIn = onceEach((tasks: TaskSpec[]) => [
  ...new Set(
    allTasksIn(tasks).flatMap(({ wait }) =>
      wait?.signal ? withoutTemplates(wait.signal, '*') : [],
    ),
  ),
]);

/** Nothing, if one of the tasks of this `owner` could wait for it. */
export function faultOfSignalName(
  tasks: TaskSpec[],
  name: string,
  owner: string,
): string | undefined {
  const known = signalsIn(tasks);
  if (known.some((pattern) => matchesWildcard(pattern, name))) return undefined;
  const remedy = known.length > 0 ? suggest(name, known) : 'Give a task "wait: { signal }".';
  return `No task of ${owner} waits for ${preview(name)}. ${remedy}`;
}

/** Why a signal cannot be taken. Clients ask this too. One that is only resent is no fault. */
export function refusalOfSignal(
  team: Team,
  run: Run,
  signal: RunSignal,
): RequestRefusal | undefined {
  const { name, signalId } = signal;
  const recognised = run.signals.recognise(signal);
  if (recognised === 'resent') return undefined;
  if (recognised === 'conflict') {
    const message = `The signal ${preview(name)} has already come under the id ${preview(signalId)}, with another value. Use another id.`;
    return { kind: 'conflict', message };
  }
  if (isFinal(run.status)) {
    return { kind: 'conflict', message: `Run ${run.id} has already ended: ${run.status}.` };
  }
  if (run.signals.count >= LIMITS.signalsPerRun) {
    return { kind: 'conflict', message: `A run may have ${LIMITS.signalsPerRun} signals.` };
  }
  const message = faultOfSignalName(run.start.goal.tasks ?? team.tasks, name, `run ${run.id}`);
  return message === undefined ? undefined : { kind: 'invalid', message };
}

/** It ends the earliest wait for it that has time left, or else is kept for the next. */
export function applySignal(decision: Decision, signal: EventOf<'signal'>): void {
  const { run, now } = decision;
  decision.emit(signal);
  const listeners = run.listeners.get(signal.name);
  for (let task = listeners?.first?.item; task; task = listeners?.first?.item) {
    const isInTime = task.wait?.on === 'time' && now < task.wait.until;
    endWait(decision, task, isInTime ? signal : undefined);
    if (isInTime) return;
  }
}
