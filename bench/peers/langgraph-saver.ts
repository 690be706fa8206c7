// What LangGraph's graphs share.
import { randomUUID } from 'node:crypto';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { Pool } from 'pg';
import { POOL_SIZE, startPostgres } from '../../test/support/postgres';
import type { Running } from '../lib/system';

// A developer's own LangSmith settings would slow it down, and send every goal away.
for (const name of Object.keys(process.env)) {
  if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];
}

/** With `sync`, a checkpoint is stored before each step goes on. */
export function inNewThread() {
  return { configurable: { thread_id: randomUUID() }, durability: 'sync' as const };
}

export async function startSaver(fsync: boolean): Promise<Running & { saver: PostgresSaver }> {
  const postgres = await startPostgres(fsync);
  const saver = new PostgresSaver(new Pool({ connectionString: postgres.url, max: POOL_SIZE }));
  await saver.setup();
  return {
    saver,
    processes: { postgres: postgres.pid },
    versions: [postgres.version],
    async stop() {
      await saver.end();
      await postgres.stop();
    },
  };
}
