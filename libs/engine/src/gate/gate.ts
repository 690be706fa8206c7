import {
  Confidence,
  LIMITS,
  preview,
  shorten,
  type Assignment,
  type EventOf,
  type Receipt,
  type RejectionCode,
  type Team,
} from '@reeve/contracts';
import { faultOfDuty } from '../duties/duties';
import { denialOf } from '../grants';
import type { Objection, Task } from '../run/task';
import { standingDenialOf } from '../run/vetoes';
import { groundingOf } from '../tasks/demands';
import { violationOf } from '../values/json-schema';
import { matchesTool } from '../values/wildcards';
import { ungroundedClaimOf } from './grounding';
import { rulesOf, type Rules } from './rules';

interface Submission extends Pick<EventOf<'worker_result'>, 'result' | 'receipts' | 'problems'> {
  team: Team;
  task: Task;
  assignment: Assignment;
  rules: Rules;
  cited: Receipt[];
}

type Test = (submission: Submission) => string | undefined;

/** In the order in which they apply. Each returns what is wrong, in words that help a retry. */
const TESTS: [RejectionCode, Test][] = [
  ['schema', breachOfSchema],
  [
    'schema',
    ({ team, assignment: { duty }, result }) =>
      duty && faultOfDuty(team, duty, result.output, result.translation),
  ],
  ['policy', breachOfGrant],
  ['no_evidence', lackOfEvidence],
  ['unknown_evidence', inventedEvidence],
  ['uncited_tool', uncitedTool],
  [
    'ungrounded',
    ({ task, result, rules, cited }) =>
      ungroundedClaimOf(result.output, rules.grounded, cited, groundingOf(task)),
  ],
  ['low_confidence', lackOfConfidence],
  ['criteria', ({ problems }) => (problems.length > 0 ? problems.join(' ') : undefined)],
];

/** The merge gate: why a result may not be merged, if there is a reason. */
export function rejectionOf(
  team: Team,
  task: Task,
  assignment: Assignment,
  { result, receipts, problems }: EventOf<'worker_result'>,
): Objection | undefined {
  const { status, errors, evidenceRefs } = result;
  if (status !== 'succeeded') {
    const message = errors.join(' ') || `${assignment.workerRole} gave no reason.`;
    return { code: status, message: shorten(message, LIMITS.messageCharacters) };
  }

  const refs = new Set(evidenceRefs);
  const cited = receipts.filter(({ ref }) => refs.has(ref));
  const rules = rulesOf(team, task.spec, assignment.workerRole);
  const submission = { result, receipts, problems, team, task, assignment, cited, rules };
  for (const [code, test] of TESTS) {
    const message = test(submission);
    if (message !== undefined) return { code, message: shorten(message, LIMITS.messageCharacters) };
  }
  return undefined;
}

function breachOfSchema({ result, rules }: Submission): string | undefined {
  if (result.output === undefined) return 'The result has no output.';
  const violation = rules.schema && violationOf(rules.schema, result.output);
  return violation && `The output does not fit ${rules.schemaName}: ${violation}.`;
}

/** `call()` lets no such call through, so this catches a worker that is broken or not ours. */
export function breachOfGrant({
  team,
  receipts,
  assignment,
}: Pick<Submission, 'team' | 'receipts' | 'assignment'>): string | undefined {
  for (const receipt of receipts.filter(({ isForCheck }) => !isForCheck)) {
    const denial = denialOf(team, assignment, receipt);
    if (denial) return `${receipt.ref} lies outside the grant. ${denial}`;
  }
  return undefined;
}

function lackOfEvidence({ result }: Submission): string | undefined {
  if (result.evidenceRefs.length > 0) return undefined;
  return 'The result cites nothing. List the refs that it rests on in evidenceRefs.';
}

function inventedEvidence({ result, cited, assignment }: Submission): string | undefined {
  const known = new Set([...cited.map(({ ref }) => ref), ...assignment.scopedContextRefs]);
  const invented = result.evidenceRefs.find((ref) => !known.has(ref));
  if (invented === undefined) return undefined;
  return `${preview(invented)} is neither a receipt of this attempt nor context that it was given.`;
}

function uncitedTool({ task, cited, rules, assignment }: Submission): string | undefined {
  const missing = rules.mustCite.find(
    (tool) => !cited.some((receipt) => matchesTool([tool], receipt.tool)),
  );
  if (missing) return `The result must cite a receipt of ${missing}.`;

  // A role that a person has denied may say so in text, and the outcome shows the denial.
  const isExcused = !rules.schema && standingDenialOf(task) !== undefined;
  const owesReceipt = rules.needsAnyReceipt && assignment.allowedTools.length > 0 && !isExcused;
  return owesReceipt && cited.length === 0
    ? 'The result must cite the receipt of a tool call that succeeded. Make one, or report that you could not do the task. A role that needs none takes "mustCite: []".'
    : undefined;
}

function lackOfConfidence({ result, rules }: Submission): string | undefined {
  const levels = Confidence.options;
  if (levels.indexOf(result.confidence) >= levels.indexOf(rules.minConfidence)) return undefined;
  return `Its confidence is ${result.confidence}, and this role needs ${rules.minConfidence}.`;
}
