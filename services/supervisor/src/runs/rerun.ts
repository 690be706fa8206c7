import { BrokenBlobError } from '@reeve/bus';
import type { Command, Inheritance } from '@reeve/contracts';
import { inheritanceOf, refusalOfRerun, type Run } from '@reeve/engine';
import { carry, NoSnapshotError, Store } from '@reeve/workspace';
import type { Context, Source } from './context';
import { openRun, type Request } from './intake';
import { RunLog } from './run-log';

/**
 * A run has one successor at most, and rerunning it again goes on from the latest. Otherwise a second
 * rerun would not know of the first one's writes.
 */
export async function rerun(
  context: Context,
  command: Extract<Command, { type: 'rerun' }>,
  source: Source,
): Promise<void> {
  const { successors } = context.bus;
  const { as: runId, from } = command;

  async function open(request: Omit<Request, 'runId'>): Promise<void> {
    const log = new RunLog(context, runId);
    await openRun(context, log, { runId, ...request }, source);
    await log.wakeIfOwed(source);
  }

  function refuse(refusal: string): Promise<void> {
    return open({ goal: { goal: `Rerun ${command.runId}` }, refusal });
  }

  for (let latest = command.runId; ;) {
    const successor = (await successors.last(latest))?.record.runId;
    if (successor !== undefined && successor !== runId) {
      latest = successor;
      continue;
    }

    const log = new RunLog(context, latest);
    await log.catchUp();
    if (!log.exists) {
      return refuse(`Run ${latest} is unknown: it has been purged, or is only just starting.`);
    }
    const refusal = refusalOfRerun(log.run, from);
    if (refusal) return refuse(refusal.message);
    if (successor === undefined && (await successors.append(latest, 0, { runId })) === undefined) {
      continue;
    }

    const inheritance = inheritanceOf(await log.team(), log.run, from);
    const loss = await carryFiles(context, log.run, runId, inheritance);
    if (loss) return refuse(loss);
    return open({ goal: { ...log.run.start.goal, id: runId }, inheritance });
  }
}

/** Gives why the rerun cannot have the files that it needs. */
async function carryFiles(
  { bus }: Context,
  run: Run,
  rerunId: string,
  { results }: Inheritance,
): Promise<string | undefined> {
  const changes = results.flatMap(([, accepted]) => accepted.changes ?? []);
  const files = changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const [from, to] = [new Store(bus.blobs, run.id), new Store(bus.blobs, rerunId)];
  try {
    await carry(from, to, run.start.goal.workspace, files);
    return undefined;
  } catch (error) {
    if (!(error instanceof BrokenBlobError || error instanceof NoSnapshotError)) throw error;
    return `The files of run ${run.id} cannot be read. ${error.message}`;
  }
}
