import { messageOf, type Logger, type QueueDepth, type QueueSpec } from '@reeve/contracts';
import { MalformedMessageError, parse, type Codec } from './codec';
import {
  MissingStreamError,
  type Consumer,
  type Extent,
  type Leased,
  type Packet,
  type Settlement,
  type Stored,
  type Wire,
} from './wire';

const FIRST_RETRY_MS = 500;
const SLOWEST_RETRY_MS = 10_000;

/** A queued message. `message` and `storedAt` stay the same when it is delivered again. */
export interface Queued<T> {
  body: T;
  queue: string;
  message: number;
  storedAt: number;
  headers: Packet['headers'];
}

export interface Delivery<T> extends Queued<T>, Pick<Leased, 'delivery' | 'outlast' | 'freeSlot'> {}

export interface Loan {
  message: number;
  reclaim(): Promise<void>;
}

export type DeliveryHandler<T> = (delivery: Delivery<T>) => Promise<Settlement>;

/** A leased queue: each message stays until a holder is done with it. */
export class Queue<T> {
  constructor(
    private readonly wire: Wire,
    private readonly codec: Codec,
    private readonly spec: QueueSpec<T>,
  ) {}

  /** Gives its `message` once the bus has stored it. `owner` is the run that it belongs to. */
  async publish(
    owner: string,
    body: T extends Uint8Array ? unknown : T,
    options: { id?: string; headers?: Packet['headers'] } = {},
  ): Promise<number> {
    const packet = await this.codec.encode(owner, body, options.headers);
    return this.wire.enqueue(this.spec, packet, options.id);
  }

  /**
   * Publishes what is stored elsewhere too. A large body would outlast its message as a blob, so the
   * sender reclaims it once it has been served. `owner` must be this message's alone.
   */
  async lend(owner: string, body: T): Promise<Loan> {
    const packet = await this.codec.encode(owner, body);
    const message = await this.#remaking(() => this.wire.enqueue(this.spec, packet));
    const erase = this.codec.eraserOf(packet, owner);
    const reclaim = async (): Promise<void> => {
      if (!erase) return;
      await this.remove(message);
      await erase();
    };
    return { message, reclaim };
  }

  /** Nothing until a supervisor has created the queue. */
  depth(): Promise<QueueDepth | undefined> {
    return this.wire.depthOf(this.spec);
  }

  extent(): Promise<Extent> {
    return this.#remaking(() => this.wire.extentOf(this.spec.stream));
  }

  /** The last `message` that it has stored, whether or not that is still there. */
  async end(): Promise<number> {
    return (await this.extent()).last;
  }

  find(message: number): Promise<Queued<T> | undefined> {
    return this.next(message - 1, message);
  }

  /** The oldest message that is there after this one, unless it is past `last`. */
  async next(after: number, last = Infinity): Promise<Queued<T> | undefined> {
    const { stream, subject } = this.spec;
    const stored = await this.#remaking(() => this.wire.next(stream, subject, after));
    return stored && stored.seq <= last ? this.#open(stored) : undefined;
  }

  remove(message: number): Promise<void> {
    return this.#remaking(() => this.wire.remove(this.spec.stream, message));
  }

  isRenewed(message: number): Promise<boolean> {
    return this.wire.isRenewed(this.spec, message);
  }

  /** Looks at the messages that are there now, oldest first. Following later ones might never end. */
  async *peek(after = 0): AsyncGenerator<Queued<T>> {
    const end = await this.end();
    let queued = await this.next(after, end);
    while (queued) {
      yield queued;
      queued = await this.next(queued.message, end);
    }
  }

  /** A handler that throws gets its message again later, so no fault of ours loses one. */
  serve(slots: number, logger: Logger, handle: DeliveryHandler<T>): Consumer {
    return this.wire.consume(this.spec, slots, async (leased: Leased) => {
      const fields = { queue: this.spec.subject, message: leased.seq };
      let queued: Queued<T> | undefined;
      try {
        queued = await this.#open(leased);
        const { delivery, outlast, freeSlot } = leased;
        return await handle({ delivery, outlast, freeSlot, ...queued });
      } catch (error) {
        if (!queued && error instanceof MalformedMessageError) {
          logger.warn({ ...fields, cause: error.message }, 'Dropped a message that cannot be read');
          return 'done';
        }
        logger.error(
          { ...fields, cause: messageOf(error) },
          'A message failed, and will be retried',
        );
        return { retryInMs: Math.min(FIRST_RETRY_MS * leased.delivery, SLOWEST_RETRY_MS) };
      }
    });
  }

  /** A derived queue may be gone whenever the server has restarted. */
  async #remaking<Reply>(request: () => Promise<Reply>): Promise<Reply> {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        if (!(error instanceof MissingStreamError && this.spec.isDerived)) throw error;
        await this.wire.declareQueue(this.spec);
      }
    }
  }

  async #open(stored: Stored): Promise<Queued<T>> {
    const { schema, subject } = this.spec;
    const { seq, storedAt, headers } = stored;
    const body = schema ? parse(schema, await this.codec.bodyOf(stored)) : await this.#raw(stored);
    return { body, queue: subject, message: seq, storedAt, headers };
  }

  /** Its receiver answers every message, whatever its format, and even with a broken reference. */
  async #raw(stored: Stored): Promise<T> {
    try {
      return (await this.codec.bytesOf(stored)) as T;
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error;
      return stored.data as T;
    }
  }
}
