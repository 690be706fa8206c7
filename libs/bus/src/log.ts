import type { Clock, LogSpec, Stop } from '@reeve/contracts';
import { parse, type Codec } from './codec';
import { Cursor } from './cursor';
import { eraserOf, type Eraser } from './eraser';
import { formatOf, restoredAtOf } from './format';
import { readAhead, readStretch } from './read-ahead';
import type { Hint, Packet, Stored, Wire } from './wire';

export const EVERY_KEY = '>';
const SHORTEST_STRETCH = 32;
const MOST_IN_A_STRETCH = 128;

export interface LogEntry<T> {
  seq: number;
  record: T;
  /** The size of the record as JSON. */
  bytes: number;
  /** Set if the record comes from a backup. */
  restoredAt?: number;
}

/** A family of conditional logs, one for each key. A key's first token is its run, if it has one. */
export class Log<T> {
  constructor(
    private readonly wire: Wire,
    private readonly codec: Codec,
    private readonly clock: Clock,
    private readonly spec: LogSpec<T>,
  ) {}

  /** Gives the record's `seq`, or `undefined` if another writer came first. Then nothing was stored. */
  async append(key: string, expected: number, record: T): Promise<number | undefined> {
    const [owner = key] = key.split('.');
    return this.wire.append(this.spec, key, expected, await this.codec.encode(owner, record));
  }

  /** The first record after `seq`. The key may be `EVERY_KEY`. */
  async next(key: string, seq: number): Promise<LogEntry<T> | undefined> {
    const stored = await this.#nextOf(key)(seq);
    return stored && this.decode(stored);
  }

  async last(key: string): Promise<LogEntry<T> | undefined> {
    const stored = await this.wire.last(this.spec.stream, `${this.spec.subject}.${key}`);
    return stored && this.decode(stored);
  }

  async *entries(key: string, after = 0): AsyncGenerator<LogEntry<T>> {
    for await (const batch of this.#batches(key, after)) {
      // One at a time, since each may stand for a large blob.
      for (const stored of batch) yield await this.decode(stored);
    }
  }

  /** The records of every key, in order, at least up to the present end. */
  async *batchesAfter(after: number): AsyncGenerator<LogEntry<T>[]> {
    const end = await this.end();
    if (after >= end) return;
    for await (const batch of this.#batches(EVERY_KEY, after)) {
      yield await Promise.all(batch.map((stored) => this.decode(stored)));
      if (batch.some(({ seq }) => seq >= end)) return;
    }
  }

  /**
   * The latest first. A log reads only forwards, so this looks at ever earlier stretches. Replaced
   * records leave gaps, so a stretch grows while it finds little, and shrinks when it finds too much.
   */
  async *entriesBefore(key: string, before = Infinity): AsyncGenerator<LogEntry<T>> {
    let end = Math.min(before - 1, await this.end());
    let length = SHORTEST_STRETCH;
    while (end > 0) {
      const start = Math.max(0, end - length);
      const { messages } = await readStretch(this.#nextOf(key), start, end, MOST_IN_A_STRETCH + 1);
      if (messages.length > MOST_IN_A_STRETCH) {
        length = Math.ceil((end - start) / 4);
        continue;
      }
      for (const stored of messages.toReversed()) yield await this.decode(stored);
      end = start;
      if (messages.length < SHORTEST_STRETCH) length *= 2;
    }
  }

  /** No record of any key has a later `seq`. */
  async end(): Promise<number> {
    return (await this.wire.extentOf(this.spec.stream)).last;
  }

  /**
   * Appends what `change` makes of the last record, again if another writer came first, and gives
   * the last record as it then stands. `change` returns `undefined` to leave it. A caller that
   * believes it knows the last record passes `guess`, with `null` for none, and saves a read.
   */
  async update(
    key: string,
    change: (last: T | undefined) => T | undefined,
    guess?: LogEntry<T> | null,
  ): Promise<LogEntry<T> | undefined> {
    let last = guess === undefined ? await this.last(key) : (guess ?? undefined);
    for (;;) {
      const record = change(last?.record);
      if (record === undefined) return last;
      const seq = await this.append(key, last?.seq ?? 0, record);
      if (seq !== undefined) return { seq, record, bytes: 0 };
      last = await this.last(key);
    }
  }

  remove(seq: number): Promise<void> {
    return this.wire.remove(this.spec.stream, seq);
  }

  /** Where a key's log starts, without reading it. */
  async startOf(key: string): Promise<number | undefined> {
    return (await this.wire.next(this.spec.stream, `${this.spec.subject}.${key}`, 0))?.seq;
  }

  /** False once the record at `seq` has been purged, even if a new log has taken its key. */
  async stillHolds(key: string, seq: number): Promise<boolean> {
    const start = await this.startOf(key);
    return start !== undefined && start <= seq;
  }

  eraser(): Promise<Eraser> {
    return eraserOf(this.wire, this.spec);
  }

  /** A place at the start of one log. `apply` is given each record that others append. */
  cursor(key: string, apply: (entry: LogEntry<T>) => void): Cursor<T> {
    return new Cursor(this, this.clock, key, apply);
  }

  watch(key: string, onHint: (hint?: Hint) => void): Stop {
    return this.wire.watch(`${this.spec.announceOn}.${key}`, onHint);
  }

  async decode(packet: Packet & { seq: number }): Promise<LogEntry<T>> {
    const body = await this.codec.bodyOf(packet);
    const { schema, migrate } = this.spec;
    const record = parse(schema, body, migrate && ((json) => migrate(json, formatOf(packet))));
    return { seq: packet.seq, record, bytes: body.length, restoredAt: restoredAtOf(packet) };
  }

  #batches(key: string, after: number): AsyncGenerator<Stored[]> {
    return readAhead(this.#nextOf(key), after);
  }

  #nextOf(key: string): (after: number) => Promise<Stored | undefined> {
    const { stream, subject } = this.spec;
    return (after) => this.wire.next(stream, `${subject}.${key}`, after);
  }
}
