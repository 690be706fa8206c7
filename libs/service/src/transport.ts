import { setTimeout as sleep } from 'node:timers/promises';
import { applyDecorators, UseFilters, type RpcExceptionFilter } from '@nestjs/common';
import {
  EventPattern,
  Server,
  type CustomTransportStrategy,
  type MessageHandler,
} from '@nestjs/microservices';
import type { Consumer, Queue, Settlement } from '@reeve/bus';
import type { Logger } from '@reeve/contracts';
import { isObservable, lastValueFrom, throwError } from 'rxjs';

const QUEUE_POLL_MS = 10;
const SLOWEST_QUEUE_POLL_MS = 1000;

export interface Subscription {
  queue: Pick<Queue<unknown>, 'depth' | 'serve'>;
  /** The most messages that this process holds at once. */
  slots: number;
}

/** Nest's own filter would replace the error with "Internal server error". */
const passOn: RpcExceptionFilter = { catch: (error: unknown) => throwError(() => error) };

/** Makes a method serve a leased queue. It is given a `Delivery`, and returns its `Settlement`. */
export function OnQueue(name: string): MethodDecorator {
  return applyDecorators(EventPattern(name) as MethodDecorator, UseFilters(passOn));
}

/** Nest's transport for leased queues. Its built-in NATS one has no persistence. */
export class JetStreamTransport extends Server implements CustomTransportStrategy {
  readonly #consumers: Consumer[] = [];
  #state: 'starting' | 'serving' | 'closed' = 'starting';

  constructor(
    private readonly subscriptions: Record<string, Subscription>,
    private readonly log: Logger,
  ) {
    super();
  }

  get isServing(): boolean {
    return this.#state === 'serving';
  }

  /** Asks the bus, so it does not settle while that is away. */
  async findsItsQueues(): Promise<boolean> {
    const depths = Object.values(this.subscriptions).map(({ queue }) => queue.depth());
    return (await Promise.all(depths)).every((depth) => depth !== undefined);
  }

  async listen(callback: (error?: unknown) => void): Promise<void> {
    try {
      await Promise.all(
        [...this.messageHandlers].map(([name, handler]) => this.#serve(name, handler)),
      );
      if (this.#state === 'starting') this.#state = 'serving';
      callback();
    } catch (error) {
      callback(error);
    }
  }

  /** Stops pulling, and waits until each message in hand is settled. */
  async close(): Promise<void> {
    this.#state = 'closed';
    await Promise.all(this.#consumers.map((consumer) => consumer.stop()));
  }

  on(): never {
    throw new Error('This transport emits no events.');
  }

  unwrap(): never {
    throw new Error('Inject the Bus to reach the connection.');
  }

  async #serve(name: string, handler: MessageHandler): Promise<void> {
    const subscription = this.subscriptions[name];
    if (!subscription) throw new Error(`No queue is subscribed as "${name}".`);

    const { queue, slots } = subscription;
    for (let polls = 1; this.#state === 'starting' && !(await queue.depth()); polls++) {
      if (polls === 1) {
        this.log.info({ queue: name }, 'Waiting for a supervisor to create the queue');
      }
      await sleep(Math.min(polls * QUEUE_POLL_MS, SLOWEST_QUEUE_POLL_MS));
    }
    if (this.#state !== 'starting') return;

    // Not through `handleEvent`, which resolves even when the handler has thrown.
    const consumer = queue.serve(slots, this.log, async (delivery) => {
      const result: unknown = await handler(delivery);
      return (isObservable(result) ? await lastValueFrom(result) : result) as Settlement;
    });
    this.#consumers.push(consumer);
  }
}
