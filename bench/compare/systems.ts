import type { System } from '../lib/system';

/** Each is loaded on use: a trial holds only its own system, and Reeve's needs no peer installed. */
const STARTERS = {
  async reeve(fsync: boolean) {
    const { startReeve } = await import('../lib/reeve');
    const { FAN_TEAM } = await import('../team/teams');
    return startReeve({ team: FAN_TEAM, fsync });
  },
  langgraph: async (fsync: boolean) => (await import('../peers/langgraph')).startOnPostgres(fsync),
  'dbos-steps': async (fsync: boolean) => (await import('../peers/dbos-steps')).start(fsync),
  'dbos-queues': async (fsync: boolean) => (await import('../peers/dbos-queues')).start(fsync),
};

/** `NAME` survives the crash of a process. `NAME-fsync` also survives a loss of power. */
export const SYSTEMS: Record<string, () => Promise<System>> = {
  ...Object.fromEntries(
    Object.entries(STARTERS).flatMap(([name, start]) => [
      [name, () => start(false)],
      [`${name}-fsync`, () => start(true)],
    ]),
  ),
  'langgraph-memory': async () => (await import('../peers/langgraph')).startInMemory(),
};

export function isPeer(name: string): boolean {
  return !name.startsWith('reeve');
}

export function needsPostgres(name: string): boolean {
  return isPeer(name) && name !== 'langgraph-memory';
}
