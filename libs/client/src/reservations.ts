import type { Bus } from '@reeve/bus';
import {
  fingerprint,
  RequestError,
  type Command,
  type EventOf,
  type Goal,
  type Reservation,
} from '@reeve/contracts';
import type { ReadGoal } from '@reeve/engine';

/** On a queued goal: the `seq` of the reservation that its sender has already held it against. */
export const RESERVATION_HEADER = 'Reeve-Reservation';

/** A run of format 1 has no stored reservation, and so no `seq`. */
export interface Held {
  seq?: number;
  record: Reservation;
  restoredAt?: number;
}

/** An empty list or budget, and `dryRun: false`, ask for nothing. */
function unlessEmpty<T>(value: T): T | undefined {
  return value && typeof value === 'object' && Object.keys(value).length > 0 ? value : undefined;
}

/** Who sends a goal, how urgently, and how it is watched, are no part of what it asks for. */
export function reservationOfGoal({ goal, refusal }: ReadGoal): Reservation {
  const { id: _id, caller: _caller, stream: _stream, priority: _priority, input, ...asked } = goal;
  const request: Partial<Goal> = {
    ...asked,
    constraints: unlessEmpty(asked.constraints),
    cancelled: unlessEmpty(asked.cancelled),
    attachments: unlessEmpty(asked.attachments),
    budget: unlessEmpty(asked.budget),
    dryRun: asked.dryRun || undefined,
  };
  return { request: fingerprint([request, refusal]), input: fingerprint({ input }) };
}

export function reservationOfRerun({
  runId,
  from,
}: Pick<Extract<Command, { type: 'rerun' }>, 'runId' | 'from'>): Reservation {
  return { request: fingerprint({ rerun: runId, from: [...new Set(from)].sort() }) };
}

/** The first event of a run, without reading the rest. */
export async function startOfRun(bus: Bus, runId: string): Promise<EventOf<'goal'> | undefined> {
  const start = (await bus.runs.first(runId))?.record.events[0];
  return start?.type === 'goal' ? start : undefined;
}

/** Nothing if the id is free. */
export async function findReservation(bus: Bus, runId: string): Promise<Held | undefined> {
  const stored = await bus.reservations.last(runId);
  if (stored) return stored;
  const start = await startOfRun(bus, runId);
  if (!start) return undefined;

  // Format 1 noted neither a delivery nor a token, whose name was the default `caller`.
  const { goal } = start;
  const record = { ...reservationOfGoal({ goal }), isDelivery: true, submitter: goal.caller };
  // The run may also be one that has started between the two reads.
  return (await bus.reservations.last(runId)) ?? { record };
}

export function idInUse(runId: string): RequestError {
  return new RequestError(
    'conflict',
    `The id ${runId} is in use for a different goal, so this one was not started. Give it another id.`,
  );
}

/** Throws unless `wanted` may join what holds the id. */
export function requireSame(runId: string, held: Reservation, wanted: Reservation): void {
  if (held.isSpent) {
    throw new RequestError(
      'conflict',
      `Run ${runId} has been erased by retention. It or a rerun of it may have made writes, so nothing runs under its id again. Use another id, or free this one with "reeve purge ${runId}".`,
    );
  }
  const isRedelivery = held.isDelivery && wanted.isDelivery;
  if (held.request !== wanted.request || (held.input !== wanted.input && !isRedelivery)) {
    throw idInUse(runId);
  }
}

/** Gives what holds the id, which is `wanted` if it was free. Of several that race, one wins. */
export async function reserve(
  bus: Bus,
  runId: string,
  wanted: Reservation,
  isLikelyFree = true,
): Promise<Held> {
  // An id that is taken makes the append lose, unless a run of format 1 has it.
  let isFree = isLikelyFree && (await bus.runs.startOf(runId)) === undefined;
  for (;;) {
    const seq = isFree ? await bus.reservations.append(runId, 0, wanted) : undefined;
    if (seq !== undefined) return { seq, record: wanted };
    const held = await findReservation(bus, runId);
    if (held) return held;
    isFree = true;
  }
}
