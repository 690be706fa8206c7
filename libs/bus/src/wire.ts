import {
  RequestError,
  UsageError,
  type LogSpec,
  type QueueDepth,
  type QueueSpec,
  type Stop,
} from '@reeve/contracts';
import type { Stalls } from './stalls';

export type LogPlace = Omit<LogSpec<unknown>, 'schema'>;
export type QueuePlace = Omit<QueueSpec<unknown>, 'schema'>;

export interface Packet {
  data: Uint8Array;
  headers: Record<string, string>;
}

export interface Stored extends Packet {
  /** Its place in the stream, which grows with every record under any key. */
  seq: number;
  storedAt: number;
}

export interface Found extends Stored {
  subject: string;
}

/** A copy of a record, sent when it is stored. It may be lost. */
export interface Hint extends Packet {
  seq: number;
  /** The `seq` of the record before it under the same key, which reveals a gap. */
  previous: number;
}

export interface Leased extends Stored {
  /** 1 the first time that this message is delivered. */
  delivery: number;
  /**
   * Keeps the lease even if the event loop is blocked, for up to this long. Only while in hand. It
   * resolves once that holds, and all that this process has sent so far has left it.
   */
  outlast: (stallMs: number) => Promise<void>;
  /** Keeps the message in hand, and gives its slot to the next. */
  freeSlot: () => void;
}

/**
 * `done` removes the message for everyone, so it is only for work that a log shows to be over.
 * `abandon` says nothing, and leaves the message to whoever holds it now.
 */
export type Settlement = 'done' | 'abandon' | { retryInMs: number };

/** No message of a stream lies outside these `seq`s. `last` is the last that it has stored, there or not. */
export interface Extent {
  first: number;
  last: number;
}

export interface Consumer {
  /** Takes no more messages, and resolves once those in hand are settled. */
  stop(): Promise<void>;
}

/** The two primitives, as bytes. JetStream implements them, and so does the simulator. */
export interface Wire {
  /** The largest body that one message may have. */
  readonly maxBodyBytes: number;
  isConnected(): boolean;
  readonly stalls: Stalls;
  /** What its disk said, if the stream can no longer write. Throws if the stream is gone. */
  diskFaultOf(stream: string): Promise<string | undefined>;
  declareLog(log: LogPlace): Promise<void>;
  declareQueue(queue: QueuePlace): Promise<void>;
  /** Nothing if the queue has not been declared. */
  depthOf(queue: QueuePlace): Promise<QueueDepth | undefined>;

  /** Stores a record if `expected` is still the key's last, and gives its `seq`; else `undefined`. */
  append(log: LogPlace, key: string, expected: number, packet: Packet): Promise<number | undefined>;
  /** The first message on a subject after `seq`. The subject may end in `>`. */
  next(stream: string, subject: string, seq: number): Promise<Found | undefined>;
  last(stream: string, subject: string): Promise<Stored | undefined>;
  remove(stream: string, seq: number): Promise<void>;
  extentOf(stream: string): Promise<Extent>;
  /** Removes a subject's messages up to and including `seq`. The subject may end in `>`. */
  purge(stream: string, subject: string, seq: number): Promise<void>;
  /** Tells whoever watches the subject now, and stores nothing. */
  broadcast(subject: string, data: Uint8Array): void;
  /** Calls back with each hint or broadcast, and with none when some may have been missed. */
  watch(subject: string, onHint: (hint?: Hint) => void): Stop;

  /**
   * At least once, and gives its `seq`. Copies with one `id` are dropped for a short while, which
   * nothing may rely on.
   */
  enqueue(queue: QueuePlace, packet: Packet, id?: string): Promise<number>;
  /** Holds at most `slots` messages at a time, each until `handle` settles it. */
  consume(
    queue: QueuePlace,
    slots: number,
    handle: (message: Leased) => Promise<Settlement>,
  ): Consumer;
  /** Listens for a third of a lease. A holder goes on renewing a message that its queue has lost. */
  isRenewed(queue: QueuePlace, seq: number): Promise<boolean>;
  close(): Promise<void>;
}

/** No supervisor has created this stream yet. */
export class MissingStreamError extends RequestError {
  override name = 'MissingStreamError';

  constructor(message: string) {
    super('unavailable', message);
  }
}

export class BusFullError extends RequestError {
  override name = 'BusFullError';

  constructor(message: string) {
    super('unavailable', message);
  }
}

/** The server does not let this user make the request. */
export class ForbiddenError extends UsageError {}
