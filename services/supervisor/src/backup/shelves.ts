import { MissingStreamError, readAhead, type Bus, type Found, type LogPlace } from '@reeve/bus';
import { channelsOf } from '@reeve/contracts';

/** One queue, or one family of logs. */
export interface Shelf {
  place: LogPlace;
  isQueue: boolean;
  /** Matches the subject of each of its messages. */
  filter: string;
}

/** All that a team with these roles stores. */
export function shelvesOf(bus: Bus, roles: string[]): Shelf[] {
  const { logs, queues } = bus.places(roles);
  return [
    ...queues.map((place) => ({ place, isQueue: true, filter: place.subject })),
    ...logs.map((place) => ({ place, isQueue: false, filter: `${place.subject}.>` })),
  ];
}

export function isAmong({ place }: Shelf, places: Pick<LogPlace, 'subject'>[]): boolean {
  return places.some(({ subject }) => subject === place.subject);
}

export function holds({ place, isQueue }: Shelf, subject: string): boolean {
  return isQueue ? subject === place.subject : subject.startsWith(`${place.subject}.`);
}

/**
 * The shelves that a backup holds, in the order in which it reads them. The team works meanwhile, so
 * each is newer than the one before. Nothing that follows from a run's log may be ahead of that log,
 * and nothing that the log refers to may be behind it.
 */
export function shelvesToSave(bus: Bus, roles: string[]): Shelf[] {
  const channels = channelsOf(bus.team);
  const { summaries, runs, successors, blackboards, memory, versions, blobs } = channels;
  // These must fit the other streams as a restore leaves them. It derives them anew.
  const derived = [
    channels.wakes,
    channels.backlog,
    channels.statuses,
    ...roles.map(channels.work),
  ];

  function turnOf(shelf: Shelf): number {
    // A message that has left its queue has had its effect on a log.
    if (shelf.isQueue) return 0;
    // An ended run's summary vouches for all the rest of its announcement.
    if (isAmong(shelf, [summaries])) return 1;
    if (isAmong(shelf, [runs])) return 3;
    if (isAmong(shelf, [successors, blackboards, memory, versions])) return 4;
    return isAmong(shelf, [blobs]) ? 5 : 2;
  }

  return shelvesOf(bus, roles)
    .filter((shelf) => !isAmong(shelf, derived))
    .sort((a, b) => turnOf(a) - turnOf(b));
}

/** Permits are derived anew too, but lie on the shelves of threads. */
export function isPermit({ team }: Bus, subject: string): boolean {
  const { permitHolders, permitLines } = channelsOf(team);
  return [permitHolders, permitLines].some((log) => subject.startsWith(`${log.subject}.`));
}

/** The `seq` of the last message of its stream, which may not have been created. */
export async function endOf({ wire }: Bus, { place }: Shelf): Promise<number> {
  try {
    return (await wire.extentOf(place.stream)).last;
  } catch (error) {
    if (error instanceof MissingStreamError) return 0;
    throw error;
  }
}

/** A batch is read in no order, so a run that was purged meanwhile may lack any of its records. */
async function withoutPurged({ wire }: Bus, { place }: Shelf, batch: Found[]): Promise<Found[]> {
  const checks = [...new Map(batch.map(({ subject, seq }) => [subject, seq]))].map(
    async ([subject, seq]) =>
      (await wire.next(place.stream, subject, seq - 1))?.seq === seq ? [] : subject,
  );
  const purged = new Set((await Promise.all(checks)).flat());
  return batch.filter(({ subject }) => !purged.has(subject));
}

/** What is on a shelf now, oldest first. */
export async function* messagesOn(bus: Bus, shelf: Shelf): AsyncGenerator<Found> {
  const { place, filter } = shelf;
  const end = await endOf(bus, shelf);
  // There a new record takes the place of one that may not have been read yet, so the read follows on.
  const { runs, successors } = channelsOf(bus.team);
  const replaces = place.latestOnly || isAmong(shelf, [successors]);
  const last = replaces && end > 0 ? Infinity : end;

  if (last === 0) return;
  for await (const batch of readAhead((seq) => bus.wire.next(place.stream, filter, seq), 0)) {
    const saved = batch.filter(({ seq }) => seq <= last);
    yield* isAmong(shelf, [runs]) ? await withoutPurged(bus, shelf, saved) : saved;
    if (batch.some(({ seq }) => seq >= last)) return;
  }
}
