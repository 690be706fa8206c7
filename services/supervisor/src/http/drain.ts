import { setMaxListeners } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';

/** A reader that has not taken the end of its response by then is cut off. */
const LAST_WRITES_MS = 1000;

/** Ends long responses when the process is told to stop, so that their readers move to another replica. */
@Injectable()
export class Drain implements OnModuleDestroy {
  readonly #draining = new AbortController();
  readonly #closings = new Set<Promise<unknown>>();

  constructor() {
    setMaxListeners(0, this.#draining.signal);
  }

  /** Aborts when the reader has gone, or this replica drains. */
  signalFor(response: ServerResponse): AbortSignal {
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const { signal } = this.#draining;
    signal.addEventListener('abort', end, { signal: ending.signal });
    if (signal.aborted || response.destroyed) {
      end();
    } else {
      const closing = new Promise((resolve) => response.once('close', resolve)).then(() => {
        this.#closings.delete(closing);
        end();
      });
      this.#closings.add(closing);
    }
    return ending.signal;
  }

  async onModuleDestroy(): Promise<void> {
    this.#draining.abort();
    const tooLate = sleep(LAST_WRITES_MS, undefined, { ref: false });
    await Promise.race([Promise.all(this.#closings), tooLate]);
  }
}
