import {
  headers as natsHeaders,
  type Msg,
  type MsgHdrs,
  type NatsConnection,
  type NatsError,
  type Subscription,
} from 'nats';
import type { Packet } from '../wire';

export type Listener = (error: NatsError | null, message: Msg) => void;

export interface Listening {
  stop(): void;
  /** Stops too, but first hears whatever the server has already sent. */
  drain(): Promise<void>;
}

export interface Sending {
  reply?: string;
  /** The library refused it, since it is larger than the server allows. */
  onRefusal?(error: unknown): void;
}

export function toPacket(text: string): Packet {
  return { data: Buffer.from(text), headers: {} };
}

export function fromHeaders(headers: MsgHdrs | undefined): Packet['headers'] {
  const fields: Packet['headers'] = {};
  for (const [name, [value = '']] of headers ?? []) fields[name] = value;
  return fields;
}

function toHeaders(fields: Packet['headers']): MsgHdrs | undefined {
  let headers: MsgHdrs | undefined;
  for (const [name, value] of Object.entries(fields)) {
    headers ??= natsHeaders();
    headers.append(name, value);
  }
  return headers;
}

/**
 * All that a process sends, in order. What one turn of the event loop produces leaves in one write:
 * the library would make a system call for nearly every message, and wake the server as often.
 */
export class Mailbox {
  #outgoing: (() => unknown)[] = [];

  constructor(private readonly connection: NatsConnection) {}

  get isClosed(): boolean {
    return this.connection.isClosed();
  }

  publish(subject: string, { data, headers }: Packet, sending: Sending = {}): void {
    this.#post(() => {
      try {
        const options = { reply: sending.reply, headers: toHeaders(headers) };
        this.connection.publish(subject, data, options);
      } catch (error) {
        sending.onRefusal?.(error);
      }
    });
  }

  subscribe(subject: string, listener: Listener): Listening {
    let subscription: Subscription | undefined;
    let isStopped = false;
    const callback: Listener = (error, message) => {
      if (!isStopped) listener(error, message);
    };
    this.#post(() => (subscription = this.connection.subscribe(subject, { callback })));
    return {
      stop: () => {
        isStopped = true;
        this.#post(() => subscription?.unsubscribe());
      },
      drain: async () => {
        this.sendNow();
        await subscription?.drain().catch(() => undefined);
      },
    };
  }

  sendNow(): void {
    const outgoing = this.#outgoing;
    this.#outgoing = [];
    if (this.isClosed) return;
    for (const send of outgoing) send();
  }

  #post(send: () => unknown): void {
    if (this.#outgoing.push(send) === 1) setImmediate(() => this.sendNow());
  }
}
