import { Bell, type Bus, type Cursor } from '@reeve/bus';
import type { LoggedEvent, RunRecord } from '@reeve/contracts';
import { applyRecord, type Run } from '@reeve/engine';

type Followed = Pick<Cursor<unknown>, 'catchUp' | 'poll' | 'watch'>;

/** A client's view of one run, built from its log by the engine's own rules. */
export class RunReader {
  run?: Run;
  readonly #cursor: Cursor<RunRecord>;

  constructor(bus: Bus, runId: string, onEvents?: (events: LoggedEvent[], run: Run) => void) {
    this.#cursor = bus.runs.cursor(runId, ({ seq, record }) => {
      this.run = applyRecord(this.run, record);
      onEvents?.(
        record.events.map((event) => ({ ...event, seq, at: record.at })),
        this.run,
      );
    });
  }

  get revision(): number {
    return this.#cursor.seq;
  }

  catchUp(): Promise<void> {
    return this.#cursor.catchUp();
  }

  /** Follows the log until `isReached`, which is also asked whenever one of `others` has news. */
  async until(
    isReached: (run: Run) => boolean,
    signal?: AbortSignal,
    others: Followed[] = [],
  ): Promise<Run> {
    const bell = new Bell();
    const cursors = [this.#cursor, ...others];
    const stops = cursors.map((cursor) => cursor.watch(bell.ring));
    signal?.addEventListener('abort', bell.ring);
    try {
      for (const cursor of cursors) await cursor.catchUp();
      while (!this.run || !isReached(this.run)) {
        signal?.throwIfAborted();
        await bell.wait();
        for (const cursor of cursors) await cursor.poll();
      }
      return this.run;
    } finally {
      signal?.removeEventListener('abort', bell.ring);
      for (const stop of stops) stop();
    }
  }
}
