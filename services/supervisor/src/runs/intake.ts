import { randomUUID } from 'node:crypto';
import { restoredAtOf, type Bus, type Delivery, type LogEntry } from '@reeve/bus';
import { requireSame, RESERVATION_HEADER, reservationOfGoal, reserve } from '@reeve/client';
import {
  messageOf,
  RequestError,
  required,
  shorten,
  TooLargeError,
  type EventOf,
  type Reservation,
  type Team,
} from '@reeve/contracts';
import { admissionOf, labelsOf, readGoal, refusalOfGoal, runIdOf, startRun } from '@reeve/engine';
import type { Context, Source } from './context';
import type { RunLog } from './run-log';
import { Thread } from './thread';
import { openTrace } from './observe/tracing';

/** On a goal that a supervisor has queued for a schedule. */
export const SCHEDULE_HEADER = 'Reeve-Schedule';

type Start = EventOf<'goal'>;
type Opening = ReturnType<typeof startRun>;

export type Request = Pick<
  Start,
  'runId' | 'goal' | 'refusal' | 'inheritance' | 'parent' | 'queuedAt' | 'restoredAt'
> & {
  traceparent?: string;
  /** The reservation that the request has been held against already. */
  reservation?: number;
  isScheduled?: boolean;
  /** The size of its goal, and whether this replica can drive one more run. */
  load?: { bytes: number; hasRoom: boolean };
};

/** Whatever was published as a goal becomes a run. One that cannot be run fails, and says why. */
export function requestOf(delivery: Delivery<Uint8Array>): Request {
  const { goal, refusal } = readGoal(delivery.body);
  const [, traceparent] =
    Object.entries(delivery.headers).find(([name]) => name.toLowerCase() === 'traceparent') ?? [];
  const runId = runIdOf(goal, delivery);
  const reservation = Number(delivery.headers[RESERVATION_HEADER]) || undefined;
  const isScheduled = SCHEDULE_HEADER in delivery.headers;
  return {
    runId,
    goal,
    refusal,
    traceparent,
    reservation,
    isScheduled,
    queuedAt: delivery.storedAt,
    restoredAt: restoredAtOf(delivery),
  };
}

/**
 * Stores a run's first record, unless the same goal has a run. Either way `log` then holds the run.
 * Throws a conflict if the id stands for something else.
 */
export async function openRun(
  context: Context,
  log: RunLog,
  request: Request,
  source: Source,
): Promise<void> {
  const opened = readOrStart(context, log, request, source);
  async function joinThread(): Promise<void> {
    await opened;
    const { thread } = log.run.start.goal;
    if (thread === undefined || log.run.status !== 'queued') return;
    await new Thread(context.bus, thread).join(request.runId, log.run.start.submitter);
  }

  const { thread } = request.goal;
  const joined = thread === undefined ? joinThread() : context.joining.run(thread, joinThread);
  await Promise.all([opened, joined]);
}

async function readOrStart(
  context: Context,
  log: RunLog,
  request: Request,
  source: Source,
): Promise<void> {
  // Storing may have to wait for room, and the purge that makes it may be of this very run.
  if (source.delivery > 1) await log.catchUp();
  // A run of format 1 that was refused has not kept enough of its goal to compare it.
  if (log.isLeasedBy(source)) return;

  const { bus, versions } = context;
  const wanted = reservationOfGoal(request);
  const {
    seq,
    record: held,
    restoredAt,
  } = request.isScheduled
    ? await reservationOfScheduled(bus, request)
    : await reserve(bus, request.runId, wanted, request.reservation === undefined);
  if (seq === undefined || seq !== request.reservation) requireSame(request.runId, held, wanted);
  if (log.exists) return;

  const { version, team } = required(versions.active, 'the active team version');
  const { runId, goal, inheritance, parent } = request;
  const redaction = redactionOf(team, request);
  const start: Start = {
    type: 'goal',
    runId,
    team: team.name,
    owner: team.owner,
    teamVersion: version,
    trace: openTrace(team.name, request.traceparent),
    queuedAt: request.queuedAt,
    // An id that was reserved before a backup may have been run after it.
    restoredAt: request.restoredAt ?? restoredAt,
    goal,
    labels: labelsOf(team, { goal, redaction }, context.secrets),
    submitter: seq === undefined ? undefined : held.submitter,
    schedule: held.schedule,
    parent,
    refusal: request.refusal,
    inheritance,
    redaction,
  };

  if (!(await storeStart(log, team, start, request, source, bus.clock.now()))) await log.catchUp();
}

/** What a parent hides from models, its child hides too. */
function redactionOf({ redact = [] }: Team, { inheritance, parent }: Request): Start['redaction'] {
  const fields = [...new Set([...redact, ...(parent?.redaction?.fields ?? [])])];
  if (fields.length === 0) return undefined;
  const key = inheritance?.redaction?.key ?? randomUUID();
  return { key, fields, values: parent?.redaction?.values ?? [] };
}

/** It never reserves anew, so that a late copy cannot start a run again that has been erased. */
async function reservationOfScheduled(bus: Bus, request: Request): Promise<LogEntry<Reservation>> {
  const held = await bus.reservations.last(request.runId);
  if (held && held.seq === request.reservation) return held;
  throw new RequestError(
    'conflict',
    `Scheduled run ${request.runId} has been erased, and does not start again.`,
  );
}

/** False if the id is taken. A start that can never be decided or stored becomes a run that says so. */
function storeStart(
  log: RunLog,
  team: Team,
  start: Start,
  { load = { bytes: 0, hasRoom: true } }: Request,
  source: Source,
  at: number,
): Promise<boolean> {
  function store({ run, events }: Opening): Promise<boolean> {
    return log.open(team, run, { at, events, source });
  }

  function refuse(error: unknown): Promise<boolean> {
    const goal = { goal: shorten(start.goal.goal, 1000) };
    const refusal = shorten(messageOf(error), 1000);
    return store(startRun(team, { ...start, goal, inheritance: undefined, refusal }, at));
  }

  let opening: Opening;
  try {
    const isRerun = start.inheritance !== undefined;
    const refusal = start.refusal ?? refusalOfGoal(team, start.goal, { isRerun });
    const admission =
      refusal === undefined ? admissionOf(team, start.goal, load.bytes, load.hasRoom) : undefined;
    opening = startRun(team, { admission, ...start, refusal }, at);
  } catch (error) {
    return refuse(error);
  }
  return store(opening).catch((error: unknown) => {
    if (!(error instanceof TooLargeError)) throw error;
    return refuse(error);
  });
}
