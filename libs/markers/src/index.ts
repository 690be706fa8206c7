// Text markers such as `STATUS: completed`, and TSUKA's Italian ones, as Reeve's own signals and plans.
import {
  SignalKind,
  textOf,
  type Duty,
  type Translation,
  type WorkerResult,
} from '@reeve/contracts';
import { planIn } from './plan';
import { markerIn, meaningOf } from './signals';

type Said = Pick<WorkerResult, 'output' | 'signal'>;

export function translatePlan({ output }: Said): Translation | undefined {
  const plan = planIn(textOf(output) ?? '');
  return plan === undefined ? undefined : { plan };
}

/** Where nobody says which kind of signal is owed, each is looked for. */
export function translateSignals(
  { output, signal }: Said,
  kinds: SignalKind[] = SignalKind.options,
  members: string[] = [],
): Translation | undefined {
  const translation: Translation = {};
  for (const kind of kinds) {
    const given = signal?.[kind] ?? '';
    const meant = meaningOf(kind, given, members);
    if (meant !== undefined && meant !== given) (translation.signal ??= {})[kind] = meant;

    const marked = markerIn(kind, textOf(output) ?? '', members);
    if (marked !== undefined) (translation.marker ??= {})[kind] = marked;
  }
  return (translation.signal ?? translation.marker) ? translation : undefined;
}

/** Of the reply to a duty. Nothing, if it needs none. */
export function translate(duty: Duty | undefined, said: Said): Translation | undefined {
  if (duty?.kind === 'plan') return translatePlan(said);
  if (duty?.kind !== 'turn' || !duty.signal) return undefined;
  const members = duty.members.map(({ name }) => name);
  return translateSignals(said, [duty.signal], members);
}
