import type {
  Account,
  Assignment,
  LoggedQuestion,
  Outcome,
  Question,
  Receipt,
  RejectionCode,
  RunLink,
  TaskState,
  Team,
  WaitOutput,
  WorkerResult,
} from '@reeve/contracts';
import { claimsOf, type OutputClaim } from '../gate/grounding';
import { rulesOf } from '../gate/rules';
import { childLinkOf, outcomeOf } from '../run/outcome';
import { roleNameOf } from '../run/task';
import { withAnswer } from '../tasks/approvers';
import { groundingOf } from '../tasks/demands';
import { pastRunOf, type PastAttempt } from './past-run';
import type { Decided } from './replay';

export interface ExplainedAttempt
  extends
    Pick<Assignment, 'attempt' | 'objective' | 'allowedTools' | 'forbiddenTools' | 'grants'>,
    Partial<Pick<WorkerResult, 'output' | 'confidence' | 'evidenceRefs'>> {
  role: string;
  context: string[];
  /** `open`: there is no verdict, so far or because the task ended some other way. */
  verdict: 'accepted' | 'rejected' | 'withdrawn' | 'open';
  rejection?: { code: RejectionCode; message: string };
  withdrawn?: string;
  claims: OutputClaim[];
  receipts: (Receipt & { cited: boolean })[];
  denials: Account['denials'];
}

export interface ExplainedTask {
  id: string;
  role: string;
  state: TaskState;
  reason?: string;
  reusedFrom?: string;
  child?: RunLink;
  /** How its wait ended. */
  waited?: WaitOutput;
  /** The task whose write it takes back. */
  undoes?: string;
  attempts: ExplainedAttempt[];
}

export interface ExplainedQuestion extends Omit<Question, 'runId'> {
  answer: {
    choice: string;
    by?: string;
    isVerified?: boolean;
    note?: string;
    value?: unknown;
  } | null;
}

export interface Explanation extends Pick<
  Outcome,
  | 'runId'
  | 'parent'
  | 'goal'
  | 'owner'
  | 'teamVersion'
  | 'status'
  | 'stopReason'
  | 'reason'
  | 'disagreements'
> {
  tasks: ExplainedTask[];
  questions: ExplainedQuestion[];
}

function verdictOf({ verdict, withdrawn }: PastAttempt): ExplainedAttempt['verdict'] {
  if (verdict) return verdict.accepted ? 'accepted' : 'rejected';
  return withdrawn === undefined ? 'open' : 'withdrawn';
}

function explainAttempt(team: Team, logged: PastAttempt): ExplainedAttempt {
  const { assignment, task, account, report, verdict, withdrawn } = logged;
  const { attempt, workerRole, objective, allowedTools, forbiddenTools, grants } = assignment;
  const { output, confidence, evidenceRefs } = report?.result ?? {};
  const refs = new Set(evidenceRefs);
  const receipts = (report?.receipts ?? []).map((receipt) => ({
    ...receipt,
    cited: refs.has(receipt.ref),
  }));
  const cited = receipts.filter((receipt) => receipt.cited);
  return {
    attempt,
    role: workerRole,
    objective,
    allowedTools,
    forbiddenTools,
    grants,
    context: assignment.scopedContextRefs,
    verdict: verdictOf(logged),
    rejection: verdict?.code && { code: verdict.code, message: verdict.message ?? '' },
    withdrawn,
    output,
    confidence,
    evidenceRefs,
    claims: claimsOf(
      output,
      rulesOf(team, task.spec, workerRole).grounded,
      cited,
      groundingOf(task),
    ),
    receipts,
    denials: account?.denials ?? [],
  };
}

function explainQuestion({ question, partialAnswers, answer }: LoggedQuestion): ExplainedQuestion {
  const answers = answer ? [...partialAnswers, answer] : partialAnswers;
  const { runId, ...asked } = answers.reduce(withAnswer, question);
  if (!answer) return { ...asked, answer: null };
  const { choice, by, isVerified, note, value } = answer;
  return { ...asked, answer: { choice, by, isVerified, note, value } };
}

/** Why each result of a run passed or failed. `team` is the version that the run was decided by. */
export function explain(team: Team, records: Decided[]): Explanation {
  const { run, attempts, questions } = pastRunOf(records);
  const tasks = new Map<string, ExplainedTask>();
  for (const task of run.tasks.values()) {
    const { id, state, reason, reused, spec } = task;
    if (spec.kind === 'join') continue;
    const role = roleNameOf(task);
    const isWait = spec.kind === 'wait' && !task.children;
    const waited = isWait ? (task.output as WaitOutput | undefined) : undefined;
    const links = {
      reusedFrom: reused?.runId,
      child: childLinkOf(task),
      undoes: spec.undoes?.task,
    };
    tasks.set(id, { id, role, state, reason, waited, ...links, attempts: [] });
  }
  for (const attempt of attempts) {
    tasks.get(attempt.assignment.taskId)?.attempts.push(explainAttempt(team, attempt));
  }

  const outcome = outcomeOf(run, run.updatedAt);
  const { runId, goal, owner, teamVersion, status, stopReason, reason, disagreements } = outcome;
  return {
    runId,
    parent: outcome.parent,
    goal,
    owner,
    teamVersion,
    status,
    stopReason,
    reason,
    tasks: [...tasks.values()],
    disagreements,
    questions: questions.map(explainQuestion),
  };
}
