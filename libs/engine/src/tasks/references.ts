import type { Duty } from '@reeve/contracts';
import { settledOutputOf } from '../patterns/findings';
import { taskOf, type Run } from '../run/state';
import { asText } from '../values/text';

function tasksCutIn(duty: Duty | undefined): string[] {
  if (duty?.kind === 'review') return duty.cut;
  return duty?.kind === 'turn' ? duty.transcript.flatMap(({ reference }) => reference ?? []) : [];
}

/** The whole of each output that a turn or a review sees only in part. */
export function referencesOf(run: Run, duty?: Duty): Record<string, string> | undefined {
  const ids = tasksCutIn(duty);
  if (ids.length === 0) return undefined;
  return Object.fromEntries(ids.map((id) => [id, asText(settledOutputOf(run, taskOf(run, id)))]));
}
