import { toPacket, type Mailbox } from './mailbox';
import type { StandIn } from './stand-in';
import { LEASE_MS } from './streams';

const HEARTBEAT_MS = LEASE_MS / 4;
/** For a holder that names no limit of its own. */
const LONGEST_STALL_MS = 30_000;
const IN_PROGRESS = toPacket('+WPI');

/** The subjects that take the replies to a consumer's messages. The longer form has a domain and an account. */
export function leaseSubjects(stream: string, consumer: string, rest = '>'): string[] {
  return ['', '*.*.'].map((prefix) => `$JS.ACK.${prefix}${stream}.${consumer}.${rest}`);
}

/** Whether any of these subjects has a message within a third of a lease, which is longer than a heartbeat. */
export function overhear(mailbox: Mailbox, subjects: string[]): Promise<boolean> {
  return new Promise((resolve) => {
    const end = (isHeard: boolean): void => {
      clearTimeout(timer);
      for (const listening of listenings) listening.stop();
      resolve(isHeard);
    };
    // After a stall, timers run before the socket is read.
    const timer = setTimeout(() => setImmediate(end, false), LEASE_MS / 3);
    const listenings = subjects.map((subject) =>
      mailbox.subscribe(subject, (error) => error ?? end(true)),
    );
  });
}

/** Keeps alive the leases of one connection. Each is named by the subject that takes its replies. */
export class Leases {
  /** How long a stall of the event loop each one outlasts. */
  readonly #held = new Map<string, number>();
  #heartbeat?: NodeJS.Timeout;
  #beatAt = 0n;
  #isReportDue = false;
  /** What the stand-in has yet to hear. A lease without a limit is over. */
  #changes = new Map<string, number | undefined>();

  constructor(
    private readonly mailbox: Mailbox,
    private readonly standIn: StandIn,
  ) {}

  hold(lease: string, stallMs = LONGEST_STALL_MS): void {
    this.#held.set(lease, stallMs);
    this.#changes.set(lease, stallMs);
    if (this.#heartbeat) return;
    this.#beatAt = process.hrtime.bigint();
    this.#heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  release(lease: string): void {
    this.#held.delete(lease);
    this.#changes.set(lease, undefined);
  }

  /** Otherwise the stand-in hears of changes at the next heartbeat, which most leases never see. */
  reportSoon(): void {
    if (this.#isReportDue) return;
    this.#isReportDue = true;
    setImmediate(() => this.#report());
  }

  close(): void {
    clearInterval(this.#heartbeat);
    this.#held.clear();
    this.standIn.dismiss();
  }

  #beat(): void {
    for (const lease of this.#held.keys()) this.mailbox.publish(lease, IN_PROGRESS);
    this.#beatAt = process.hrtime.bigint();
    // Like the heartbeats, it leaves at the end of this turn of the event loop.
    this.reportSoon();
    if (this.#held.size > 0) return;
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
  }

  #report(): void {
    this.standIn.report({ beatAt: this.#beatAt, held: this.#held, changes: this.#changes });
    this.#changes = new Map();
    this.#isReportDue = false;
  }
}
