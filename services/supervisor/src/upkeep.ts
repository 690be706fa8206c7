import { MissingStreamError } from '@reeve/bus';
import { messageOf, type Stop } from '@reeve/contracts';
import type { Context } from './runs/context';

const EVERY_MS = 5000;
/** Asking after every stream and its disk takes many requests. */
const ROUNDS_PER_FULL_CHECK = 6;

/** Makes again what the bus has lost under a running supervisor, and names what only an operator can mend. */
export class Upkeep {
  #rounds = 0;
  #endDiskStall?: Stop;
  #stopTimer?: Stop;
  #isStopped = false;

  constructor(private readonly context: Context) {}

  start(): Stop {
    this.#schedule();
    return () => {
      this.#isStopped = true;
      this.#stopTimer?.();
    };
  }

  #schedule(): void {
    const { bus, logger } = this.context;
    if (this.#isStopped) return;
    this.#stopTimer = bus.clock.after(EVERY_MS, () => {
      void this.#round()
        .catch((error: unknown) => {
          if (!this.#isStopped) logger.warn({ cause: messageOf(error) }, 'Could not check the bus');
        })
        .finally(() => this.#schedule());
    });
  }

  async #round(): Promise<void> {
    const { bus, versions, queues, logger } = this.context;
    const roles = Object.keys(versions.active?.team.roles ?? {});
    const isDue = this.#rounds++ % ROUNDS_PER_FULL_CHECK === 0;
    try {
      await this.#mendQueues(roles);
      await queues.check();
      await versions.refresh();
      await versions.reinstate();
      if (isDue || bus.wire.stalls.current.length > 0) await this.#checkStreams(roles);
    } catch (error) {
      if (!(error instanceof MissingStreamError)) throw error;
      logger.error({ cause: error.message }, 'A log was gone, and is made again, empty');
      await this.#declare(roles);
    }
  }

  /** Whoever removed a stream may still be removing others, so the next round asks after them all. */
  #declare(roles: string[]): Promise<void> {
    this.#rounds = 0;
    return this.context.bus.declare(roles);
  }

  async #mendQueues(roles: string[]): Promise<void> {
    const { bus, logger } = this.context;
    const { queues } = bus.places(roles);
    const depths = await Promise.all(queues.map((queue) => bus.wire.depthOf(queue)));
    const gone = queues.filter((_, index) => !depths[index]).map(({ stream }) => stream);
    if (gone.length === 0) return;

    logger.warn({ queues: gone }, 'A queue or its consumer was gone, and is made again');
    await this.#declare(roles);
  }

  /** A stream whose disk has failed it stays mute, also when no write of ours waits for it. */
  async #checkStreams(roles: string[]): Promise<void> {
    const { bus } = this.context;
    const { logs, queues } = bus.places(roles);
    const streams = [...new Set([...logs, ...queues].map(({ stream }) => stream))];
    const faults = await Promise.all(streams.map((stream) => bus.wire.diskFaultOf(stream)));
    const fault = faults.find((one) => one !== undefined);
    if (fault === undefined) {
      this.#endDiskStall?.();
      this.#endDiskStall = undefined;
      return;
    }
    this.#endDiskStall ??= bus.wire.stalls.begin(
      'disk_failed',
      `NATS cannot write to its disk (${fault}). Make room there, then restart NATS.`,
    );
  }
}
