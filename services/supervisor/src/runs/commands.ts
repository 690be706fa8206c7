import { BrokenBlobError, type Delivery, type Settlement } from '@reeve/bus';
import { isFinal, type Command, type Inheritance, type Timer } from '@reeve/contracts';
import { inheritanceOf, refusalOfRerun, type LaterInput, type Run } from '@reeve/engine';
import { carry, NoSnapshotError, Store } from '@reeve/workspace';
import { readAgainLater, sourceOf, type Context, type Source } from './context';
import { openRun, type Request } from './intake';
import { RunLog } from './run-log';
import { Thread } from './thread';

/** A timer comes round at least this often, so that those of ended runs do not pile up. */
const LONGEST_NAP_MS = 3_600_000;

export async function takeCommand(
  context: Context,
  delivery: Delivery<Command>,
): Promise<Settlement> {
  const command = delivery.body;
  if (command.type === 'thread_turn') return takeTurn(context, command, delivery);

  if (command.type === 'rerun') {
    await rerun(context, command, sourceOf(delivery));
  } else {
    const { runId, ...input } = command;
    await applyToRun(context, runId, input, sourceOf(delivery));
  }
  return 'done';
}

export async function takeTimer(context: Context, delivery: Delivery<Timer>): Promise<Settlement> {
  const { runId, at } = delivery.body;
  const leftMs = at - context.bus.clock.now();
  if (leftMs <= 0) {
    await applyToRun(context, runId, { type: 'deadline' }, sourceOf(delivery));
    return 'done';
  }

  const summary = delivery.delivery > 1 ? await context.bus.summaries.last(runId) : undefined;
  if (summary && isFinal(summary.record.status)) return 'done';
  return { retryInMs: Math.min(leftMs, LONGEST_NAP_MS) };
}

/** Any replica may do this. The run's driver, if it has one, reads the record and acts on it. */
async function applyToRun(
  context: Context,
  runId: string,
  input: LaterInput,
  source: Source,
): Promise<void> {
  const log = new RunLog(context, runId);
  await log.catchUp();
  if (!log.exists) return context.logger.warn({ runId }, 'Dropped a command for an unknown run');

  await log.submitUntilTaken(input, source);
  await log.wakeIfOwed(source);
}

/** A run is called only when it is first in line, and it stays first until it ends. */
async function takeTurn(
  context: Context,
  { runId, thread: threadId }: Extract<Command, { type: 'thread_turn' }>,
  delivery: Delivery<Command>,
): Promise<Settlement> {
  const source = sourceOf(delivery);
  const thread = new Thread(context.bus, threadId);
  const log = new RunLog(context, runId);
  await log.catchUp();
  if (!log.exists) {
    const settlement = readAgainLater(delivery);
    if (settlement === 'done') await thread.drop(runId);
    return settlement;
  }

  // A slow replica can put a run in line after it has ended, and then nobody else takes it out.
  if (isFinal(log.run.status)) await thread.leave(await log.team(), log.run);
  if (log.run.status === 'queued') {
    const recall = await thread.recallFor(runId);
    if (!recall) return readAgainLater(delivery);
    await log.submitUntilTaken({ type: 'thread_turn', recall }, source);
  }
  await log.wakeIfOwed(source);
  return 'done';
}

/**
 * A run has one successor at most, and rerunning it again goes on from the latest. Otherwise a second
 * rerun would not know of the first one's writes.
 */
async function rerun(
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
