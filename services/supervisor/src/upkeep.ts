import { MissingStreamError } from '@reeve/bus';
import { channelsOf, messageOf, type Stall, type Stop } from '@reeve/contracts';
import type { Context } from './runs/context';

const EVERY_MS = 5000;
/** Asking after every stream and its disk takes many requests. */
const ROUNDS_PER_FULL_CHECK = 6;

/** Makes again what the bus has lost under a running supervisor, and names what only an operator can mend. */
export class Upkeep {
  #rounds = 0;
  readonly #stalls = new Map<Stall['cause'], Stop>();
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
    const { bus, versions, logger } = this.context;
    const roles = Object.keys(versions.active?.team.roles ?? {});
    const { queues } = bus.places(roles);
    const depths = await Promise.all(queues.map((queue) => bus.wire.depthOf(queue)));
    const gone = queues.filter((_, index) => !depths[index]);

    const isDue = this.#rounds++ % ROUNDS_PER_FULL_CHECK === 0;
    if (isDue || gone.length > 0 || bus.wire.stalls.current.length > 0) {
      await this.#checkStreams(roles);
    }
    if (gone.length > 0) {
      const fields = { queues: gone.map(({ stream }) => stream) };
      logger.warn(fields, 'A queue or its consumer was gone, and is made again');
      // Whoever removed it may still be removing other streams.
      this.#rounds = 0;
      await Promise.all(gone.map((queue) => bus.wire.declareQueue(queue)));
    }
    await this.context.queues.check();
    await versions.refresh();
    await versions.reinstate();
  }

  /** A stream whose disk has failed it stays mute, also when no write of ours waits for it. */
  async #checkStreams(roles: string[]): Promise<void> {
    const { bus } = this.context;
    const { logs, queues } = bus.places(roles);
    const missing = new Set<string>();
    const faults = await Promise.all(
      [...logs, ...queues].map(({ stream }) =>
        bus.wire.diskFaultOf(stream).catch((error: unknown) => {
          if (!(error instanceof MissingStreamError)) throw error;
          return void missing.add(stream);
        }),
      ),
    );
    const fault = faults.find((one) => one !== undefined);
    this.#setStall(
      'disk_failed',
      fault && `NATS cannot write to its disk (${fault}). Make room there, then restart NATS.`,
    );

    let lost = logs.find(({ stream }) => missing.has(stream));
    if (lost && (await this.#isEmptied(missing))) {
      this.#rounds = 0;
      await Promise.all(logs.map((log) => bus.wire.declareLog(log)));
      lost = undefined;
    }
    this.#setStall(
      'log_gone',
      lost &&
        `Stream ${lost.stream} is gone, with its records. Restore a backup. Or restart the supervisors to go on without it, but work under way may then repeat a write.`,
    );
  }

  /** Only then may a log start empty. Beside the runs that wrote it, that would hide their writes. */
  async #isEmptied(missing: Set<string>): Promise<boolean> {
    const { bus } = this.context;
    const { runs, versions } = channelsOf(bus.team);
    if (missing.has(runs.stream)) return missing.has(versions.stream);
    return (await bus.wire.extentOf(runs.stream)).last === 0;
  }

  /** Without a message, it ends. */
  #setStall(cause: Stall['cause'], message: string | undefined): void {
    if (message === undefined) {
      this.#stalls.get(cause)?.();
      this.#stalls.delete(cause);
    } else if (!this.#stalls.has(cause)) {
      this.#stalls.set(cause, this.context.bus.wire.stalls.begin(cause, message));
    }
  }
}
