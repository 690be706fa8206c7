import { InTurn } from '@reeve/bus';
import { isFinal } from '@reeve/contracts';
import type { Context } from './context';
import { RunLog } from './run-log';

interface Line {
  length: number;
  log?: RunLog;
}

/**
 * The commands for one run take turns, and hand its log on. If they raced, each would read the whole
 * log again for every one that won.
 */
export class CommandLines {
  readonly #turns = new InTurn();
  readonly #lines = new Map<string, Line>();

  /** `use` gets the log, read to its end. */
  async withLog<T>(context: Context, runId: string, use: (log: RunLog) => Promise<T>): Promise<T> {
    const line = this.#lines.get(runId) ?? { length: 0 };
    this.#lines.set(runId, line);
    line.length += 1;
    try {
      return await this.#turns.run(runId, async () => {
        const log = line.log ?? new RunLog(context, runId);
        // A failure may leave the run half changed.
        line.log = undefined;
        await log.catchUp();
        const result = await use(log);
        // One that has ended may be purged, and its id used again.
        if (log.exists && !isFinal(log.run.status)) line.log = log;
        return result;
      });
    } finally {
      if (--line.length === 0) this.#lines.delete(runId);
    }
  }
}
