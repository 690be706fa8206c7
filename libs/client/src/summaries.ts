// The summaries that are not stored as a listing needs them.
import type { Bus, Versions } from '@reeve/bus';
import {
  isFinal,
  Redaction,
  Secrets,
  type EventOf,
  type RunSummary,
  type Team,
} from '@reeve/contracts';
import { goalInSummary, labelsOf, spendingOf } from '@reeve/engine';
import type { QueuedGoal } from './queued-goals';
import { successorOf } from './reruns';
import { findReservation, startOfRun } from './reservations';

export interface Store {
  bus: Bus;
  versions: Versions;
  /** Only a supervisor knows them. */
  secrets?: Secrets;
}

export interface FoundRun extends RunSummary {
  /** Its labels were worked out without the secrets, so only a whole one finds it, and none is shown. */
  mayHoldSecrets?: boolean;
}

const NO_SECRETS = new Secrets();

export function shown({ mayHoldSecrets, ...run }: FoundRun): RunSummary {
  return mayHoldSecrets ? { ...run, labels: undefined } : run;
}

function describe(
  team: Pick<Team, 'labels'>,
  start: Pick<EventOf<'goal'>, 'goal' | 'redaction'>,
  secrets = NO_SECRETS,
): Pick<FoundRun, 'goal' | 'searchText' | 'labels' | 'mayHoldSecrets' | 'caller' | 'dryRun'> {
  const { goal, input, caller, dryRun } = start.goal;
  const redaction = new Redaction(start.redaction);
  redaction.learn({ goal, input });
  return {
    ...goalInSummary(goal, (text) => redaction.hideText(secrets.mask(text))),
    labels: labelsOf(team, start, secrets),
    mayHoldSecrets: secrets === NO_SECRETS,
    caller,
    dryRun,
  };
}

/** Until a supervisor has run, nobody knows which fields are redacted, so none is a label. */
export function summaryOfQueued({ versions, secrets }: Store, queued: QueuedGoal): FoundRun {
  const { runId, goal, storedAt } = queued;
  const team = versions.active?.team;
  const redaction = team?.redact && { key: runId, fields: team.redact, values: [] };
  return {
    runId,
    ...describe(team ?? { labels: {} }, { goal, redaction }, secrets),
    thread: goal.thread,
    status: 'queued',
    stopReason: null,
    traceId: '',
    startedAt: storedAt,
    updatedAt: storedAt,
    openQuestions: [],
    revision: 0,
  };
}

/** The summary of a queued goal, or of format 1, names no submitter. The id's reservation does. */
export async function withSubmitter(bus: Bus, run: FoundRun): Promise<FoundRun> {
  const submitter = run.submitter ?? (await findReservation(bus, run.runId))?.record.submitter;
  return { ...run, submitter };
}

/** Adds to a summary of format 1 what the run's start and its outcome say. */
export async function completed({ bus, secrets }: Store, run: RunSummary): Promise<FoundRun> {
  if (run.labels) return run;
  const [start, outcome, known] = await Promise.all([
    startOfRun(bus, run.runId),
    bus.outcomes.last(run.runId),
    withSubmitter(bus, run),
  ]);
  const byRole = Object.entries(outcome?.record.usage?.byRole ?? {});
  return {
    ...known,
    ...(start && describe({}, start, secrets)),
    rerunOf: start?.inheritance?.rerunOf,
    spending: run.spending ?? byRole.flatMap(([role, usage]) => spendingOf(role, undefined, usage)),
  };
}

/** A rerun comes after a run's last summary, so that cannot name it. */
export async function withRerun(bus: Bus, run: RunSummary): Promise<RunSummary> {
  const { rerunId } = isFinal(run.status) ? await successorOf(bus, run.runId) : {};
  if (rerunId === undefined) return run;
  const rerunStatus = (await bus.summaries.last(rerunId))?.record.status;
  return { ...run, rerunAs: rerunId, rerunStatus };
}
