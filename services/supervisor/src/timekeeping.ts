// For a clock that a test advances. The bus holds a timer back by its own clock, which does not jump.
import type { TeamPace, Timekeeper } from '@reeve/contracts';
import { takeTimer } from './runs/commands';
import type { Context } from './runs/context';
import type { Scheduler } from './schedules/scheduler';

const UNLEASED = { delivery: 1, async outlast() {}, freeSlot() {} };

/** Gives when the first of the others is due. */
async function takeDueTimers(context: Context): Promise<number> {
  const { timers, clock } = context.bus;
  let dueAt = Infinity;
  for await (const timer of timers.peek()) {
    if (timer.body.at > clock.now()) {
      dueAt = Math.min(dueAt, timer.body.at);
    } else if ((await takeTimer(context, { ...timer, ...UNLEASED })) === 'done') {
      await timers.remove(timer.message);
    }
  }
  return dueAt;
}

export function timekeeperOf(context: Context, scheduler: Scheduler): Timekeeper {
  const { goals, wakes, backlog, commands, timers } = context.bus;
  // A run that is being driven has its lease in one of these.
  const work = [goals, wakes, backlog, commands];

  async function catchUp(): Promise<TeamPace> {
    const dueAt = Math.min(await scheduler.catchUp(), await takeDueTimers(context));
    const depths = await Promise.all(work.map((queue) => queue.depth()));
    const ends = await Promise.all([...work, timers].map((queue) => queue.end()));
    return {
      isBusy: depths.some((depth) => depth && depth.queued + depth.running > 0),
      messages: ends.reduce((sum, end) => sum + end),
      dueAt,
    };
  }

  async function resetTimers(): Promise<void> {
    for await (const { body, message } of timers.peek()) {
      await timers.publish(body.runId, body);
      await timers.remove(message);
    }
  }

  return { catchUp, resetTimers };
}
