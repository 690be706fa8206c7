// The coordinator sums up a long output for the turns and planned steps that follow it.
import { COORDINATOR, own, shorten, type Remark, type Team, type WorkStep } from '@reeve/contracts';
import type { Task } from '../run/task';
import { asText, LONGEST_RELAYED } from '../values/text';
import { stepOf } from './steps';

/** Of an output, the coordinator reads so many characters to summarise it. */
const LONGEST_SUMMARISED = 24_000;

export type Condensed = Pick<Remark, 'text' | 'characters' | 'summarisedCharacters'>;

/** Nothing, if the coordinator has no model. */
export function summaryStepOf(team: Team, { spec }: Task, whole: string): WorkStep | undefined {
  if (own(team.roles, COORDINATOR)?.prompt === undefined) return undefined;
  const text = shorten(whole, LONGEST_SUMMARISED);
  return stepOf({
    id: `@summary.${spec.id}`,
    role: COORDINATOR,
    duty: { kind: 'summarize', text, characters: LONGEST_RELAYED },
    redoes: [],
    onFailure: 'continue',
    isolated: true,
  });
}

/** A summary that cannot be had costs only its wording: the caller cuts the output instead. */
export function condensedBy(summary: Task | undefined, whole: string): Condensed | undefined {
  if (summary?.state !== 'succeeded') return undefined;
  const text = shorten(asText(summary.output), LONGEST_RELAYED);
  if (whole.length <= LONGEST_SUMMARISED) return { text };
  return { text, characters: whole.length, summarisedCharacters: LONGEST_SUMMARISED };
}
