import { setImmediate as yieldToIo, setTimeout as sleep } from 'node:timers/promises';
import { createInbox, nanos, type Msg } from 'nats';
import { Bell } from '../bell';
import type { Consumer, Leased, Settlement } from '../wire';
import type { Leases } from './leases';
import { fromHeaders, toPacket, type Listening, type Mailbox } from './mailbox';
import { Portion } from './portion';
import type { PullRefusals } from './pull-refusals';
import { LEASE_MS } from './streams';

/** Shorter than a lease, so that a frozen process has no pull left to swallow its own redeliveries. */
const PULL_MS = LEASE_MS / 2;
/** A server that has not ended a pull by then has lost it. */
const LOST_PULL_MS = PULL_MS + 500;
const REFUSED_PULL_PAUSE_MS = 200;
const PULL_EXPIRED = 408;

type PullEnding = 'filled' | 'expired' | 'refused' | 'lost';

/** The latest delivery of a message in hand. */
interface Hold {
  lease: string;
  stallMs?: number;
}

/** The reply subject is `$JS.ACK.[<domain>.<account>.]<stream>.<consumer>.<delivery>.<seq>.<n>.<time>…`. */
function leasedOf({ reply = '', data, headers }: Msg): Omit<Leased, 'outlast' | 'freeSlot'> {
  const tokens = reply.split('.');
  const [delivery = 0, seq = 0, , nanoseconds = ''] = tokens.slice(tokens.length === 9 ? 4 : 6);
  const storedAt = Number(nanoseconds.slice(0, -6));
  return {
    delivery: Number(delivery),
    seq: Number(seq),
    storedAt,
    data,
    headers: fromHeaders(headers),
  };
}

/** Pulls only as many messages as it has free slots, and keeps the lease of each alive. */
export class PullConsumer implements Consumer {
  /** By `seq` and time, since an emptied store gives the same `seq` to another message. */
  readonly #held = new Map<string, Hold>();
  /** Those of them that take a slot. */
  readonly #inSlots = new Set<Hold>();
  readonly #portion = new Portion();
  readonly #slotFreed = new Bell();
  readonly #finished: Promise<void>;
  #inbox?: { subject: string; listening: Listening };
  #open?: { left: number; end(ending: PullEnding): void };
  #isStopping = false;

  constructor(
    private readonly mailbox: Mailbox,
    private readonly leases: Leases,
    private readonly refusals: PullRefusals,
    private readonly inboxPrefix: string,
    /** As `STREAM.CONSUMER`. */
    private readonly consumer: string,
    private readonly slots: number,
    private readonly handle: (message: Leased) => Promise<Settlement>,
  ) {
    this.#finished = this.#run();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.#slotFreed.ring();
    // Messages already on their way still arrive, and go back at once rather than when the lease ends.
    void this.#inbox?.listening.drain().then(() => this.#open?.end('lost'));
    await this.#finished;
  }

  async #run(): Promise<void> {
    while (!this.#isStopping && !this.mailbox.isClosed) {
      const free = this.slots - this.#inSlots.size;
      const batch = Math.min(free, this.#portion.size, this.refusals.largestBatch);
      if (free > 0) await this.#pull(batch);
      else await this.#slotFreed.wait();
      // Slots that come free together then share one pull.
      await yieldToIo();
    }
    while (this.#held.size > 0) await this.#slotFreed.wait();
  }

  /** One pull at a time is enough: while it is unfilled, the queue has nothing more to give. */
  async #pull(batch: number): Promise<void> {
    const { subject: reply, listening } = (this.#inbox ??= this.#listen());
    const ended = new Promise<PullEnding>((end) => (this.#open = { left: batch, end }));
    const timer = setTimeout(() => this.#open?.end('lost'), LOST_PULL_MS);
    const request = toPacket(JSON.stringify({ batch, expires: nanos(PULL_MS) }));
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${this.consumer}`;
    this.mailbox.publish(subject, request, { reply });

    const before = performance.eventLoopUtilization();
    const ending = await ended;
    this.#open = undefined;
    clearTimeout(timer);
    if (ending === 'filled' || ending === 'lost') {
      this.#portion.adjust(performance.eventLoopUtilization(before).active);
    }
    if (ending === 'filled' || ending === 'expired') return this.refusals.clear();

    // A server that still has the pull drops it with its inbox, and cannot overfill the slots.
    listening.stop();
    this.#inbox = undefined;
    if (ending === 'refused') await sleep(REFUSED_PULL_PAUSE_MS);
  }

  #listen(): { subject: string; listening: Listening } {
    const subject = createInbox(this.inboxPrefix);
    const listening = this.mailbox.subscribe(subject, (error, message) => {
      if (error) return this.#refuse(error.message);
      if (!message.reply) {
        const { code, description } = message.headers ?? {};
        if (code === PULL_EXPIRED) return this.#open?.end('expired');
        return this.#refuse(description || 'no consumer answers');
      }
      this.#take(message);
      if (this.#open && --this.#open.left === 0) this.#open.end('filled');
    });
    return { subject, listening };
  }

  #refuse(reason: string): void {
    this.refusals.note(reason);
    this.#open?.end('refused');
  }

  #take(message: Msg): void {
    const { reply: lease = '' } = message;
    const leased = leasedOf(message);
    const id = `${leased.seq} ${leased.storedAt}`;
    const inHand = this.#held.get(id);
    if (inHand) {
      // The lease ran out during a freeze and came back to us, so the work in hand simply goes on.
      this.leases.release(inHand.lease);
      inHand.lease = lease;
      return this.leases.hold(lease, inHand.stallMs);
    }
    if (this.#isStopping) return this.#reply(lease, '-NAK');

    const hold: Hold = { lease };
    this.#held.set(id, hold);
    this.#inSlots.add(hold);
    this.leases.hold(lease);
    const outlast = (stallMs: number): Promise<void> => {
      hold.stallMs = stallMs;
      this.leases.hold(hold.lease, stallMs);
      this.leases.reportSoon();
      return yieldToIo();
    };
    const freeSlot = (): void => {
      this.#inSlots.delete(hold);
      this.#slotFreed.ring();
    };
    void this.handle({ outlast, freeSlot, ...leased }).then((settlement) => {
      this.#held.delete(id);
      freeSlot();
      this.#settle(hold.lease, settlement);
    });
  }

  #settle(lease: string, settlement: Settlement): void {
    this.leases.release(lease);
    if (settlement === 'done') return this.#reply(lease, '+ACK');

    // The message stays queued, and a stand-in that went on renewing it would keep it from others.
    this.leases.reportSoon();
    if (settlement === 'abandon') return;
    const delay = nanos(Math.ceil(settlement.retryInMs));
    this.#reply(lease, delay > 0 ? `-NAK ${JSON.stringify({ delay })}` : '-NAK');
  }

  /** A reply that is lost costs only a redelivery, which every handler is ready for. */
  #reply(lease: string, text: string): void {
    this.mailbox.publish(lease, toPacket(text));
  }
}
