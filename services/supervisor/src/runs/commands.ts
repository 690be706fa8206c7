import type { Delivery, Settlement } from '@reeve/bus';
import { isFinal, type Command, type Timer } from '@reeve/contracts';
import { takeAnswer } from './answers';
import { readAgainLater, sourceOf, type Context, type Source } from './context';
import { rerun } from './rerun';
import { RunLog } from './run-log';
import { takeSignal } from './signals';
import { Thread } from './thread';

/** A timer comes round at least this often, so that those of ended runs do not pile up. */
const LONGEST_NAP_MS = 3_600_000;

export async function takeCommand(
  context: Context,
  delivery: Delivery<Command>,
): Promise<Settlement> {
  const command = delivery.body;
  if (command.type === 'thread_turn') return takeTurn(context, command, delivery);
  if (command.type === 'signal') {
    return context.commands.withLog(context, command.runId, (log) =>
      takeSignal(context, log, command, delivery),
    );
  }

  const source = sourceOf(delivery);
  if (command.type === 'rerun') {
    await rerun(context, command, source);
  } else if (command.type === 'answer') {
    await applyToRun(context, command.runId, source, (log) =>
      takeAnswer(context, log, command, source),
    );
  } else {
    const { runId, ...input } = command;
    await applyToRun(context, runId, source, (log) => log.submitUntilTaken(input, source));
  }
  return 'done';
}

export async function takeTimer(context: Context, delivery: Delivery<Timer>): Promise<Settlement> {
  const { runId, at } = delivery.body;
  const leftMs = at - context.bus.clock.now();
  if (leftMs <= 0) {
    const source = sourceOf(delivery);
    await applyToRun(context, runId, source, async (log) => {
      // A driver keeps its run's deadlines itself.
      if (log.run.status !== 'running') await log.submitUntilTaken({ type: 'deadline' }, source);
    });
    return 'done';
  }

  const summary = delivery.delivery > 1 ? await context.bus.summaries.last(runId) : undefined;
  if (summary && isFinal(summary.record.status)) return 'done';
  return { retryInMs: Math.min(leftMs, LONGEST_NAP_MS) };
}

/** Any replica may do this. The run's driver, if it has one, reads the record and acts on it. */
export function applyToRun(
  context: Context,
  runId: string,
  source: Source,
  submit: (log: RunLog) => Promise<void>,
): Promise<void> {
  return context.commands.withLog(context, runId, async (log) => {
    if (!log.exists) return context.logger.warn({ runId }, 'Dropped a command for an unknown run');

    await submit(log);
    await log.wakeIfOwed(source);
  });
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
  if (log.run.status === 'queued' && !log.run.recall) {
    const recall = await thread.recallFor(runId);
    if (!recall) return readAgainLater(delivery);
    await log.submitUntilTaken({ type: 'thread_turn', recall }, source);
  }
  await context.permits.request(log.run);
  await log.wakeIfOwed(source);
  return 'done';
}
