// One workflow in the caller's process, with a stored step for each part and for the join.
import { DBOS } from '@dbos-inc/dbos-sdk';
import type { System } from '../lib/system';
import { doPart, joinParts } from '../team/tasks.mjs';
import { startInCaller } from './dbos';

async function runSteps(width: number): Promise<{ joined: number }> {
  const runPart = (_: unknown, index: number) =>
    DBOS.runStep(() => doPart(index), { name: 'part' });
  const parts = await Promise.all(Array.from({ length: width }, runPart));
  return DBOS.runStep(() => joinParts(parts), { name: 'join' });
}

const goalWorkflow = DBOS.registerWorkflow(runSteps, { name: 'goal' });

export async function start(fsync: boolean): Promise<System> {
  return { ...(await startInCaller(fsync)), fanOut: (width) => goalWorkflow(width) };
}
