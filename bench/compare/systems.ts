import type { System } from '../lib/system';

async function startFanTeam(fsync: boolean, replicated: boolean): Promise<System> {
  const { startReeve } = await import('../lib/reeve');
  const { FAN_TEAM } = await import('../team/teams');
  return startReeve({ team: FAN_TEAM, fsync, replicated });
}

/** Each is loaded on use: a trial holds only its own system, and Reeve's needs no peer installed. */
const STARTERS: Record<string, (fsync: boolean) => Promise<System>> = {
  reeve: (fsync) => startFanTeam(fsync, false),
  'reeve-replicated': (fsync) => startFanTeam(fsync, true),
  'restate-steps': async (fsync) => (await import('../peers/restate')).start('steps', fsync),
  'restate-calls': async (fsync) => (await import('../peers/restate')).start('calls', fsync),
  'dbos-steps': async (fsync) => (await import('../peers/dbos-steps')).start(fsync),
  'dbos-queues': async (fsync) => (await import('../peers/dbos-queues')).start(fsync),
  langgraph: async (fsync) => (await import('../peers/langgraph')).startOnPostgres(fsync),
};

const starters = Object.entries(STARTERS);

/** `NAME` survives the crash of a process. `NAME-fsync` also survives a loss of power. */
export const SYSTEMS: Record<string, () => Promise<System>> = {
  ...Object.fromEntries(starters.map(([name, start]) => [`${name}-fsync`, () => start(true)])),
  ...Object.fromEntries(starters.map(([name, start]) => [name, () => start(false)])),
  'langgraph-memory': async () => (await import('../peers/langgraph')).startInMemory(),
};
