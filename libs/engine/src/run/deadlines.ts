import { formatMs, isFinal } from '@reeve/contracts';
import type { Decision } from './decision';
import type { Run } from './state';
import { beginStopping } from './stopping';
import { oldestQuestionOf } from './waiting';

function timeLimitOf(run: Run): number {
  return run.startedAt + run.queuedMs + run.waitedMs + run.limits.timeMs;
}

/** When the engine next needs a `deadline` input. */
export function nextDeadline(run: Run): number | undefined {
  if (isFinal(run.status) || run.status === 'queued' || run.isWithdrawn) return undefined;

  const expiry = oldestQuestionOf(run)?.expiresAt ?? Infinity;
  if (run.status === 'needs_human') return expiry;

  return Math.min(expiry, timeLimitOf(run), run.paused.breaker.first?.rank ?? Infinity);
}

export function enforceDeadlines(decision: Decision): void {
  const { run, now } = decision;
  const oldest = oldestQuestionOf(run);
  if (oldest && now >= oldest.expiresAt) {
    const reason = `Nobody answered ${oldest.id} within budget.wait (${formatMs(run.limits.waitMs)}).`;
    beginStopping(decision, { status: 'failed', stopReason: 'question_expired', reason });
  } else if (run.root.unfinished > 0 && now >= timeLimitOf(run)) {
    const reason = `The run took longer than budget.time (${formatMs(run.limits.timeMs)}).`;
    beginStopping(decision, { status: 'failed', stopReason: 'budget', reason });
  }
}
