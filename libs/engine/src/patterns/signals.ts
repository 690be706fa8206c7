import { preview, SIGNAL_TOOLS, type SignalKind } from '@reeve/contracts';
import { roleNameOf, type Task } from '../run/task';
import type { Flow } from './flow';

export interface Reading {
  kind: SignalKind;
  /** All that it may say. */
  words: string[];
  /** What a turn counts as when nothing can be read. It never ends the work. */
  otherwise: string;
}

/** A turn's signal: from its result, else from a marker in its text, else the default. */
export function signalOf(flow: Flow, task: Task, { kind, words, otherwise }: Reading): string {
  const role = roleNameOf(task);
  const tool = SIGNAL_TOOLS[kind];
  if (task.state !== 'succeeded') {
    flow.warn(
      task,
      'default_signal',
      `The turn of ${role} has no result, so it counts as "${otherwise}".`,
    );
    return otherwise;
  }

  const known = (said?: string | null): string | undefined =>
    words.find((word) => word.toLowerCase() === said?.toLowerCase());
  const result = task.reported?.result;
  const translation = result ? result.translation : task.providedTranslation;
  const given = result?.signal?.[kind];
  const meant = known(translation?.signal?.[kind] ?? given);
  if (meant !== undefined) return meant;

  const lapse = given
    ? `${role} gave ${tool} the unreadable ${kind} ${preview(given)}`
    : `${role} did not call ${tool}`;
  const marked = known(translation?.marker?.[kind]);
  if (marked !== undefined) {
    flow.warn(task, 'text_marker', `${lapse}, so "${marked}" was read from its text.`);
    return marked;
  }
  flow.warn(
    task,
    'default_signal',
    `${lapse}, and its text has no readable marker, so it counts as "${otherwise}".`,
  );
  return otherwise;
}
