// A signal from the bus, on its way to the engine. It may come before its goal has become a run.
import type { Delivery, Settlement } from '@reeve/bus';
import { QueuedGoals } from '@reeve/client';
import { keyOutsideRuns, type Command } from '@reeve/contracts';
import { refusalOfSignal } from '@reeve/engine';
import { readAgainLater, sourceOf, type Context } from './context';
import type { RunLog } from './run-log';

/** Looking for a goal reads the queue, which is long if the goal is still there by then. */
const SEARCH_AGAIN_MS = 10_000;

export async function takeSignal(
  context: Context,
  log: RunLog,
  { runId, ...signal }: Extract<Command, { type: 'signal' }>,
  delivery: Delivery<Command>,
): Promise<Settlement> {
  const { bus, logger } = context;
  function refuse(reason: string): void {
    logger.warn({ runId }, 'Refused a signal');
    bus.refusals.send(keyOutsideRuns(runId), { runId, sequence: delivery.message, reason });
  }

  if (!log.exists) {
    const settlement = readAgainLater(delivery);
    if (settlement !== 'done') return settlement;
    if (await new QueuedGoals(bus).search(runId)) return { retryInMs: SEARCH_AGAIN_MS };
    // A goal leaves its queue only after its run is stored.
    await log.catchUp();
  }
  if (!log.exists) {
    refuse(`Team ${bus.team} has no run "${runId}".`);
    return 'done';
  }

  const source = sourceOf(delivery);
  await log.submitUntilTaken(signal, source);
  const refusal = refusalOfSignal(await log.team(), log.run, signal);
  if (refusal) refuse(refusal.message);
  await log.wakeIfOwed(source);
  return 'done';
}
