// What the processes of DBOS share.
import { DBOS } from '@dbos-inc/dbos-sdk';
import { POOL_SIZE, startPostgres } from '../../test/support/postgres';
import type { Running } from '../lib/system';
import { doPart, joinParts } from '../team/tasks.mjs';

export const QUEUE = 'parts';

// DBOS stores a workflow's result, so a step inside these would store it twice.
export const partWorkflow = DBOS.registerWorkflow(doPart, { name: 'part' });
export const joinWorkflow = DBOS.registerWorkflow(joinParts, { name: 'join' });

export async function launch(url: string, executorID: 'caller' | 'worker'): Promise<void> {
  DBOS.setConfig({
    name: 'bench',
    applicationVersion: '1',
    executorID,
    listenQueues: executorID === 'worker' ? [QUEUE] : [],
    systemDatabaseUrl: url,
    systemDatabasePoolSize: POOL_SIZE,
    logLevel: 'error',
    enableOTLP: false,
  });
  await DBOS.launch();
}

/** For workflows that run wholly in the caller's process. */
export async function startInCaller(fsync: boolean): Promise<Running> {
  const postgres = await startPostgres(fsync);
  await launch(postgres.url, 'caller');
  return {
    processes: { postgres: postgres.pid },
    versions: [postgres.version],
    async stop() {
      await DBOS.shutdown();
      await postgres.stop();
    },
  };
}
