// All that the engine knows of each duty, in one table.
import {
  BlockResult,
  describeIssues,
  MergedFiles,
  Move,
  parseAnySize,
  Review,
  textOf,
  Verdict,
  type Duty,
  type DutyOf,
  type Step,
  type Team,
  type Translation,
} from '@reeve/contracts';
import type { z } from 'zod';
import { noSuch } from '../values/problems';
import { faultOfPlan } from './plans';
import { proposalIn, verdictIn } from './proposals';

function misfit(schema: z.ZodType, output: unknown, remedy: string): string | undefined {
  const { error } = parseAnySize(schema, output);
  return error && `The reply is not valid: ${describeIssues(error)}. ${remedy}`.trim();
}

function faultOfReview({ steps }: DutyOf<'review'>, output: unknown): string | undefined {
  const review = parseAnySize(Review, output).data;
  if (!review) return misfit(Review, output, 'Give { approved, findings: [{ task, problem }] }.');
  if (review.approved) return undefined;
  if (review.findings.length === 0) return 'Name in findings the steps at fault.';

  const stranger = review.findings.find(({ task }) => !steps.includes(task))?.task;
  return stranger === undefined ? undefined : noSuch('step', stranger, steps);
}

function faultOfRoute(
  { routes, finish, mustChoose }: DutyOf<'route'>,
  output: unknown,
): string | undefined {
  const vocabulary = [...routes.map(({ name }) => name), finish];
  const proposal = proposalIn(output, vocabulary);
  const verdict = verdictIn(output, vocabulary) ?? proposal;
  if (verdict !== proposal) {
    return `The reply names both ${verdict} and ${proposal}. Reply with only one word.`;
  }
  if (!mustChoose || proposal !== undefined) return undefined;
  return `The reply names no route. Reply with one of: ${vocabulary.join(', ')}.`;
}

function faultOfFileMerge(
  { overlaps }: DutyOf<'merge_files'>,
  output: unknown,
): string | undefined {
  const merged = parseAnySize(MergedFiles, output).data;
  const isWhole = overlaps.every(({ path }, index) => merged?.[index]?.path === path);
  return isWhole && merged?.length === overlaps.length
    ? undefined
    : 'The reply does not list the files that were to be merged.';
}

function faultOfText(_duty: Duty, output: unknown): string | undefined {
  return textOf(output)?.trim() ? undefined : 'The reply is empty. Answer in text.';
}

interface DutyRules<D> {
  /** `role`: the role does it as it does any task. The runtime has code of its own for the others. */
  doneBy: 'role' | 'model' | 'code';
  /** Why an output is not what was asked for. */
  faultOf?: (duty: D, output: unknown, team: Team, translation?: Translation) => string | undefined;
  /** Whether it decides, comments on or merges the work of others, outside its role's own rules. */
  isAside?: (duty: D) => boolean;
  /** The tasks whose outputs it sees only in part. */
  cut?: (duty: D) => string[];
}

const DUTIES: { [Kind in Duty['kind']]: DutyRules<DutyOf<Kind>> } = {
  plan: {
    doneBy: 'model',
    faultOf: (duty, output, team, translation) => faultOfPlan(team, duty, output, translation),
  },
  handoff: { doneBy: 'model', faultOf: faultOfText },
  synthesize: { doneBy: 'model', faultOf: faultOfText },
  condense: { doneBy: 'model', faultOf: faultOfText },
  summarize: { doneBy: 'model', faultOf: faultOfText },
  judge: {
    doneBy: 'model',
    faultOf: (_, output) => misfit(Verdict, output, 'Call submit_verdict.'),
  },
  route: { doneBy: 'model', faultOf: faultOfRoute, isAside: () => true },
  converse: { doneBy: 'model', faultOf: (_, output) => misfit(Move, output, '') },
  block: { doneBy: 'code', faultOf: (_, output) => misfit(BlockResult, output, '') },
  merge_files: { doneBy: 'code', faultOf: faultOfFileMerge, isAside: () => true },
  review: { doneBy: 'role', faultOf: faultOfReview, cut: ({ cut }) => cut },
  // A signal that cannot be read costs a warning, and not the work that came with it.
  turn: {
    doneBy: 'role',
    isAside: ({ isAside }) => isAside === true,
    cut: ({ transcript }) => transcript.flatMap(({ reference }) => reference ?? []),
  },
};

function rulesOf(duty: Duty): DutyRules<Duty> {
  return DUTIES[duty.kind] as DutyRules<Duty>;
}

export function faultOfDuty(
  team: Team,
  duty: Duty,
  output: unknown,
  translation?: Translation,
): string | undefined {
  return rulesOf(duty).faultOf?.(duty, output, team, translation);
}

/** Whether a step is outside its role's own work. */
export function isAside({ duty, undoes }: Step): boolean {
  return (duty && rulesOf(duty).isAside?.(duty)) ?? undoes !== undefined;
}

export function doerOf(duty: Duty | undefined): DutyRules<Duty>['doneBy'] {
  return duty ? rulesOf(duty).doneBy : 'role';
}

export function tasksCutIn(duty: Duty | undefined): string[] {
  return (duty && rulesOf(duty).cut?.(duty)) ?? [];
}
