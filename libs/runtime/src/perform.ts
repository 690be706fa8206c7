import {
  asStored,
  describeIssues,
  LIMITS,
  messageOf,
  parseAnySize,
  Reply,
  shorten,
  TooLargeError,
  type JournalRecordOf,
  type WorkerResult,
  type Logger,
} from '@reeve/contracts';
import { failureOf, performerOf } from '@reeve/engine';
import { Calls } from './call';
import { AttemptFailure, CallError, teamChanged } from './errors';
import type { Gateway } from './guest/gateway';
import type { Complete, Models } from './model/models';
import { PERFORMERS } from './performers';
import { problemsOfResult } from './result-checks';
import { tracingOf } from './rules/values';
import type { Session } from './session';
import { Toolbox } from './toolbox';

/** What a worker's attempts share. */
export interface Outside {
  models: Models;
  gateway: Gateway;
  logger: Logger;
}

/** Runs the role and its checks. Whatever they do, the answer is a result record. */
export async function perform(
  session: Session,
  { models, gateway, logger }: Outside,
): Promise<JournalRecordOf<'result'>> {
  try {
    const calls = new Calls(session, await Toolbox.open(session));
    requireUnchangedTeam(session);
    const complete: Complete = (request) => models.turn(session, request);
    const performer = PERFORMERS[performerOf(session.role, session.assignment)];
    const result = resultOf(
      session,
      await performer(session, { calls, complete, gateway, logger }),
    );
    const tracing = tracingOf(session, result);
    if (result.status !== 'succeeded') return { type: 'result', result, problems: [], tracing };

    // Before the checks, so that what a test run leaves behind is no change.
    const changes = await session.files.changes();
    return {
      type: 'result',
      result,
      problems: await problemsOfResult(session, result),
      tracing,
      changes,
    };
  } catch (error) {
    const message = shorten(messageOf(error) + placeOf(error), LIMITS.messageCharacters);
    const failure = failureOf(session.assignment, 'failed', message, faultOf(session, error));
    // It quotes a model, and the next attempt must not take those words for a source.
    const tracing = failure.fault === 'slips' ? tracingOf(session, failure.result) : undefined;
    return { ...failure, tracing };
  }
}

/** The message of a slip in code says nothing of where it is. Folders stay out of the run's log. */
function placeOf(error: unknown): string {
  if (!(error instanceof TypeError || error instanceof ReferenceError)) return '';
  const [, place] = /^ +at .*\/([^/\n]+\.[cm]?[jt]s:\d+):\d+\)?$/m.exec(error.stack ?? '') ?? [];
  return place === undefined ? '' : ` (at ${place})`;
}

function faultOf({ assignment }: Session, error: unknown): AttemptFailure['fault'] {
  if (error instanceof AttemptFailure) return error.fault;
  if (error instanceof TooLargeError) return 'hopeless';
  if (error instanceof CallError && error.kind === 'declined') return 'hopeless';
  // A `tool:` task would make the very same call again.
  const isRefusedCall = error instanceof CallError && error.kind !== 'failed';
  return isRefusedCall && assignment.tool !== undefined ? 'hopeless' : 'crash';
}

/** A tool that only a pattern matched may come and go; one that the role or task names may not. */
function requireUnchangedTeam({ assignment, role, tools }: Session): void {
  const isNamed = (tool: string): boolean =>
    role.tools.includes(tool) || (assignment.grants ?? []).some(({ name }) => name === tool);
  const gone = assignment.allowedTools.find(
    (tool) => !tool.includes('*') && !tools.has(tool) && isNamed(tool),
  );
  if (gone) throw teamChanged(`tool ${gone}`);
}

function resultOf({ assignment, journal }: Session, said: unknown): WorkerResult {
  const { data: reply, error } = parseAnySize(Reply, asStored('The result', said));
  if (!reply) {
    throw new Error(
      `The handler must return { output, evidenceRefs?, confidence? }: ${describeIssues(error)}.`,
    );
  }

  const receipts = journal.receipts.flatMap(({ ref, isForCheck }) => (isForCheck ? [] : ref));
  return {
    status: 'succeeded',
    evidenceRefs: receipts.length > 0 ? receipts : assignment.scopedContextRefs,
    confidence: 'medium',
    errors: [],
    ...reply,
    taskId: assignment.taskId,
    workerRole: assignment.workerRole,
    traceId: assignment.parentTraceId,
  };
}
