import {
  answerRollCalls,
  callRoll,
  restoredAtOf,
  SUPERVISORS,
  Versions,
  type Bus,
} from '@reeve/bus';
import { channelsOf, UsageError } from '@reeve/contracts';
import { checkBackup, messagesOf, type Header } from './file';
import { Loader } from './loader';
import { resumeRuns, type Resumed } from './resume';
import { resumeSchedules } from './schedules';
import { endOf, holds, isAmong, messagesOn, shelvesOf, shelvesToSave, type Shelf } from './shelves';
import { findMark, setMark } from './unfinished';

export interface RestoreReport extends Resumed {
  /** When the backup was begun. */
  at: number;
}

/** Puts a backup on a bus that holds no work of its team. One that is cut short can be run again. */
export async function restore(bus: Bus, path: string): Promise<RestoreReport> {
  let saved: Shelf[] | undefined;
  const header = await checkBackup(path, bus.team, ({ subject }, { roles }) =>
    (saved ??= shelvesToSave(bus, roles)).some((shelf) => holds(shelf, subject)),
  );
  await requireNoServices(bus, header);

  // So that a second restore finds this one.
  const stopAnswering = answerRollCalls(bus, SUPERVISORS, () => ({
    teamVersion: '',
    busy: 0,
    concurrency: 0,
  }));
  try {
    const mark = await clear(bus, header);
    const loader = new Loader(bus, header.roles);
    await loader.load(messagesOf(path));

    // A role may have joined the team while the backup was taken.
    const { versions, roles } = await teamOn(bus, header);
    await bus.declare(roles);
    await resumeSchedules(bus, versions);
    const resumed = await resumeRuns(bus, versions, roles, loader.runIds);
    await bus.versions.remove(mark);
    return { at: header.at, ...resumed };
  } finally {
    stopAnswering();
  }
}

async function requireNoServices(bus: Bus, { roles }: Header): Promise<void> {
  const rolls = await Promise.all([SUPERVISORS, ...roles].map((role) => callRoll(bus, role)));
  const [live] = rolls.flat();
  if (!live) return;
  throw new UsageError(
    `Team ${bus.team} is running on this bus, as process ${live.pid} on ${live.host}. Stop its supervisors and workers, then restore.`,
  );
}

async function teamOn(bus: Bus, header: Header): Promise<{ versions: Versions; roles: string[] }> {
  const versions = new Versions(bus);
  await versions.refresh();
  return { versions, roles: [...new Set([...header.roles, ...versions.roles])] };
}

/** Removes what an idle supervisor or an unfinished restore has left, and gives the `seq` of the mark. */
async function clear(bus: Bus, header: Header): Promise<number> {
  await bus.declare([]);
  const shelves = shelvesOf(bus, (await teamOn(bus, header)).roles);
  await requireNoWork(bus, shelves);
  await bus.declare(header.roles);

  const ends = await Promise.all(shelves.map((shelf) => endOf(bus, shelf)));
  const mark = await setMark(bus);
  for (const [index, { place, filter }] of shelves.entries()) {
    await bus.wire.purge(place.stream, filter, ends[index] ?? 0);
  }
  return mark;
}

async function requireNoWork(bus: Bus, shelves: Shelf[]): Promise<void> {
  const { versions, goals } = channelsOf(bus.team);
  // All else is then that restore's own, but a goal can come at any time.
  const isUnfinished = (await findMark(bus)) !== undefined;
  const guarded = shelves.filter((shelf) =>
    isUnfinished ? isAmong(shelf, [goals]) : !isAmong(shelf, [versions]),
  );
  for (const shelf of guarded) {
    for await (const message of messagesOn(bus, shelf)) {
      if (isUnfinished && restoredAtOf(message) !== undefined) continue;
      throw new UsageError(
        `This bus holds work of team ${bus.team}, in ${shelf.place.stream}, and a restore overwrites none. Restore to a NATS with an empty store, or delete the team's streams first. For the local stack, move the folder .reeve/${bus.team} away, or set another REEVE_HOME.`,
      );
    }
  }
}
