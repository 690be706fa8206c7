import { toBytes, type Bus, type Cursor, type Delivery, type Settlement } from '@reeve/bus';
import {
  journalKey,
  Redaction,
  type Assignment,
  type JournalRecord,
  type JournalRecordOf,
  type Stop,
} from '@reeve/contracts';
import { Journal, learnFromJournal } from '@reeve/engine';

/** Well within a lease: an append that was answered this quickly shows that the claim still holds. */
const FRESH_MS = 1000;
/** Still within a lease, and longer than any answer from a bus that is far away but usable. */
const CONFIRMED_MS = 2200;
/** More than this does not wait for company, so that a message stays small. */
const MOST_UNSTORED_BYTES = 128 * 1024;

/** Somebody else has written to the journal: a later delivery, or the supervisor sealing it. */
export class FencedError extends Error {
  override message = 'This attempt was taken over or ended elsewhere.';
}

/** A claim that was just made, and the journal's last one before it. */
export interface Taken {
  claim: JournalRecordOf<'claim'>;
  previous?: JournalRecordOf<'claim'>;
  /** Whether the previous holder never let go. */
  wasHeld: boolean;
}

/** One delivery's hold on an attempt's journal. Any record that it did not write ends the hold. */
export class JournalClaim {
  readonly journal = new Journal();
  /** Knows the values of every record, also of a read that was made again since. */
  readonly redaction: Redaction;
  readonly #cursor: Cursor<JournalRecord[]>;
  /** Parallel calls share the journal, and their records go in one at a time. */
  #turn: Promise<unknown> = Promise.resolve();
  #isFenced = false;
  /** What `journal` holds already, and the bus does not. */
  #unstored?: { records: JournalRecord[]; bytes: number; stopTimer: Stop };
  /** Hears that such records could not be stored. */
  onLoss?: (error: unknown) => void;

  constructor(
    private readonly bus: Bus,
    private readonly delivery: Delivery<Assignment>,
  ) {
    const assignment = delivery.body;
    this.redaction = new Redaction(assignment.redaction);
    this.redaction.learn(assignment.inputs);
    this.#cursor = bus
      .journals(assignment.workerRole)
      .cursor(journalKey(assignment), ({ record }) => {
        this.#apply(record);
        this.#isFenced = true;
      });
  }

  /** How many holders have vanished without a word, the one before us included. */
  get crashes(): number {
    return this.journal.crashes + (this.journal.isHeld ? 1 : 0);
  }

  /** Whether the journal is almost surely empty: nobody has had this assignment, or the time to withdraw it. */
  #isFresh(fencedAt: number): boolean {
    const { body, delivery } = this.delivery;
    const now = this.bus.clock.now();
    const ageMs = now - (body.firstSentAt ?? -Infinity);
    return delivery === 1 && Math.abs(ageMs) <= FRESH_MS && now - fencedAt > FRESH_MS;
  }

  async read(): Promise<void> {
    await this.#cursor.catchUp();
  }

  /** What to do with the message, if the journal shows that its work is not ours. */
  verdict(): Settlement | undefined {
    const { body, message, delivery } = this.delivery;
    if (this.journal.isOver(body.dispatch)) return 'done';

    const { claim } = this.journal;
    if (claim?.dispatch !== body.dispatch) return undefined;
    // A claim binds a dispatch to one message. Any other is a copy, unless the queue has lost that one.
    if (claim.message !== message) return claim.message === body.replaces ? undefined : 'done';
    return claim.delivery > delivery ? 'abandon' : undefined;
  }

  /**
   * Gives nothing if the journal had moved on; it is then read to its end. `fencedAt` is when this
   * worker last lost an attempt: what ended that one, such as a cancel, may have ended this one too.
   */
  async take(fencedAt: number): Promise<Taken | undefined> {
    const { body, message, delivery } = this.delivery;
    const { claim: previous, isHeld: wasHeld } = this.journal;
    const at = this.bus.clock.now();
    const claim = { type: 'claim', dispatch: body.dispatch, message, delivery, at } as const;
    this.#isFenced = false;
    try {
      if (this.#isFresh(fencedAt)) this.#claimUnstored(claim);
      else await this.append(claim);
      return { claim, previous, wasHeld };
    } catch (error) {
      if (error instanceof FencedError) return undefined;
      throw error;
    }
  }

  /** Resolves once this record is stored, and every one before it. */
  append(record: JournalRecord): Promise<void> {
    return this.#inTurn(() => this.#store(record));
  }

  /**
   * For a record of what is harmless to do again. It is stored with the next one, or as soon as the
   * role waits for anything.
   */
  appendSoon(record: JournalRecord): Promise<void> {
    return this.#inTurn(async () => {
      const bytes = toBytes(record).length + (this.#unstored?.bytes ?? 0);
      if (this.#isFenced || bytes > MOST_UNSTORED_BYTES) return this.#store(record);
      this.#putOff(record, bytes);
    });
  }

  /** Resolves once every record so far is stored, which shows that the claim is ours. */
  flush(): Promise<void> {
    return this.#inTurn(() => this.#store());
  }

  /** The supervisor hears of it all the same, since code that blocks would never get to store it. */
  #claimUnstored(claim: JournalRecordOf<'claim'>): void {
    const { body } = this.delivery;
    this.#putOff(claim, 0);
    this.bus.holdings.send(body.workerRole, { journal: journalKey(body), claim });
  }

  #putOff(record: JournalRecord, bytes: number): void {
    this.#apply(record);
    this.#unstored ??= {
      records: [],
      bytes,
      stopTimer: this.bus.clock.after(0, () => void this.flush().catch(this.#lose)),
    };
    this.#unstored.records.push(record);
    this.#unstored.bytes = bytes;
  }

  readonly #lose = (error: unknown): void => this.onLoss?.(error);

  async #store(record?: JournalRecord): Promise<void> {
    const records = [...(this.#unstored?.records ?? []), ...(record ? [record] : [])];
    if (records.length === 0) return;

    this.#unstored?.stopTimer();
    const sentAt = this.bus.clock.now();
    if (this.#isFenced || !(await this.#cursor.append(records))) {
      await this.read();
      throw new FencedError();
    }
    this.#unstored = undefined;
    if (record) this.#apply(record);
    if (record?.type === 'intent') await this.#confirmSince(sentAt);
  }

  #apply(record: JournalRecord): void {
    this.journal.apply(record);
    learnFromJournal(this.redaction, record);
  }

  /** A process that froze while it waited to hear that its intent was stored must not begin the write. */
  async #confirmSince(sentAt: number): Promise<void> {
    const { clock } = this.bus;
    if (clock.now() - sentAt <= FRESH_MS) return;
    let askedAt: number;
    do {
      askedAt = clock.now();
      await this.read();
      if (this.#isFenced) throw new FencedError();
    } while (clock.now() - askedAt > CONFIRMED_MS);
  }

  /** Notices being fenced without having to write, so that a cancelled call stops at once. */
  watch(onFenced: (error: FencedError) => void): Stop {
    const look = (read: () => Promise<void>): void => {
      // A look that fails is made up for by the next one, or by the next append.
      const looked = this.#inTurn(read).catch(() => undefined);
      void looked.then(() => this.#isFenced && onFenced(new FencedError()));
    };
    const stop = this.#cursor.watch(() => look(() => this.#cursor.poll()));
    look(() => this.read());
    return stop;
  }

  #inTurn(action: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(action);
    this.#turn = done.catch(() => undefined);
    return done;
  }
}
