import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { firstPlaceWhere } from './sorted';

/** A clock that jumps from one timer to the next. It stands still while a thread runs. */
export class VirtualTime {
  #now;
  /** The next one last. Timers that are due together run in the order in which they were set. */
  #timers = [];
  /** The ends of the threads that run. A code block has one, in the real sandbox and in real time. */
  #threads = [];

  #pause;

  /** Node reports an unhandled rejection only between tasks, which `usesTasks` makes of the timers. */
  constructor(startAt = 1_000_000, usesTasks = false) {
    this.#now = startAt;
    this.#pause = usesTasks ? setImmediate : process.nextTick;
  }

  now() {
    return this.#now;
  }

  after(delayMs, callback) {
    const timer = { at: this.#now + Math.max(0, delayMs), callback };
    const place = firstPlaceWhere(this.#timers, ({ at }) => at <= timer.at);
    this.#timers.splice(place, 0, timer);
    return () => (timer.callback = undefined);
  }

  /** Runs until `isDone`, and says whether that came within the limit. */
  async runUntil(isDone, limitMs) {
    const noteThread = ({ worker }) => {
      this.#threads.push(new Promise((resolve) => worker.once('exit', resolve)));
    };
    subscribe('worker_threads', noteThread);
    try {
      return await this.#run(isDone, this.#now + limitMs);
    } finally {
      unsubscribe('worker_threads', noteThread);
    }
  }

  async #run(isDone, end) {
    for (;;) {
      // A tick that is queued from a promise runs once every promise that can go on has done so.
      await new Promise((resolve) => queueMicrotask(() => this.#pause(resolve)));
      if (this.#threads.length > 0) {
        await this.#threads.shift();
        continue;
      }
      if (isDone()) return true;

      let timer = this.#timers.pop();
      while (timer && !timer.callback) timer = this.#timers.pop();
      if (!timer || timer.at > end) return false;
      this.#now = timer.at;
      timer.callback();
    }
  }
}
