import { MalformedMessageError, type Bus, type Entry } from '@reeve/bus';
import { StatusIndex } from '@reeve/client';
import { journalKey, type RunSummary } from '@reeve/contracts';
import { readGoal, runIdOf } from '@reeve/engine';
import { Thread } from '../runs/thread';

/** A replica that was ending an attempt may have published it a little after the run's end. */
const LATE_PUBLISH_MS = 60_000;

/**
 * Erases an ended run. Every step may be repeated, by several replicas at once, and the summary goes
 * last, so that a purge that was cut short is found again.
 */
export async function purgeRun(
  bus: Bus,
  { seq, record: summary }: Entry<RunSummary>,
): Promise<void> {
  const { runId, revision } = summary;
  const { opener, keysByRole } = await tracesOf(bus, runId);
  const journals = await Promise.all(
    [...keysByRole].map(async ([role, keys]) => {
      return { role, keys, erase: await bus.journals(role).eraser() };
    }),
  );
  // The log comes last: while it is there, the id is taken.
  const stores = [
    bus.outcomes,
    bus.questions,
    bus.successors,
    bus.blackboards,
    bus.blobs,
    bus.runs,
  ];
  const erasers = await Promise.all(stores.map((store) => store.eraser()));

  // Checked after the erasers were made, so they cannot reach a new run that has taken the id.
  if (await bus.runs.stillHolds(runId, revision)) {
    if (opener !== undefined) await dropGoal(bus, runId, opener);
    for (const { role, keys, erase } of journals) {
      await dropQueuedWork(bus, role, summary);
      for (const key of keys) await erase(key);
    }
    if (summary.thread !== undefined) await new Thread(bus, summary.thread).eraseAfter(runId);
    for (const erase of erasers) await erase(runId);
  }
  await new StatusIndex(bus).forget(summary);
  await bus.summaries.remove(seq);
}

/** A goal leaves its queue only after its run is stored, so the queue is looked at first. */
export async function purgeRefusedGoal(bus: Bus, runId: string): Promise<void> {
  const erase = await bus.blobs.eraser();
  for await (const { body } of bus.goals.peek()) {
    if (readGoal(body).goal.id === runId) return;
  }
  if ((await bus.runs.startOf(runId)) === undefined) await erase(runId);
}

interface Traces {
  /** The message of its first record. */
  opener?: number;
  /** Of its journals. */
  keysByRole: Map<string, string[]>;
}

/** What a run has left outside its own logs. */
async function tracesOf(bus: Bus, runId: string): Promise<Traces> {
  const traces: Traces = { keysByRole: new Map() };
  try {
    for await (const { record } of bus.runs.entries(runId)) {
      traces.opener ??= record.source.message;
      for (const event of record.events) {
        if (event.type !== 'assignment') continue;
        const { workerRole } = event.assignment;
        const keys = traces.keysByRole.get(workerRole) ?? [];
        keys.push(journalKey(event.assignment));
        traces.keysByRole.set(workerRole, keys);
      }
    }
  } catch (error) {
    // An earlier try got as far as the blobs, and so had erased the journals.
    if (!(error instanceof MalformedMessageError)) throw error;
  }
  return traces;
}

/** A supervisor may die between a run's end and acknowledging its goal, which would then run again. */
async function dropGoal(bus: Bus, runId: string, message: number): Promise<void> {
  const queued = await bus.goals.find(message);
  if (queued && runIdOf(readGoal(queued.body).goal, queued) === runId) {
    await bus.goals.remove(message);
  }
}

/** Only its sealed journal keeps a worker from doing a cancelled assignment that is still queued. */
async function dropQueuedWork(bus: Bus, role: string, ended: RunSummary): Promise<void> {
  const queue = bus.work(role);
  for await (const { body, message, storedAt } of queue.peek()) {
    if (storedAt > ended.updatedAt + LATE_PUBLISH_MS) return;
    if (body.runId === ended.runId && body.parentTraceId === ended.traceId) {
      await queue.remove(message);
    }
  }
}
