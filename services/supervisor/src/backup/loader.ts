import { RESTORED_HEADER, toBytes, type Bus, type Packet } from '@reeve/bus';
import { channelsOf, required } from '@reeve/contracts';
import { readGoal, runIdOf } from '@reeve/engine';
import type { Message } from './file';
import { holds, isAmong, shelvesToSave, type Shelf } from './shelves';

/** More would not arrive before the first request is taken for lost. */
const BYTES_AT_ONCE = 2 * 1024 * 1024;
const MESSAGES_AT_ONCE = 64;
/** They speak of the first storing, and the wire sets its own. */
const STALE_HEADER = /^(Nats-|Reeve-Nonce$|Reeve-Reservation$|Reeve-Schedule$)/i;

export interface RunIds {
  /** In the order of their start. */
  logged: Set<string>;
  /** In the order of their last change. */
  summarized: Set<string>;
  /** With a journal or an outcome. */
  mentioned: Set<string>;
}

/** Stores the messages of a backup. Each gets a new `seq`, and says that it was restored. */
export class Loader {
  readonly runIds: RunIds = { logged: new Set(), summarized: new Set(), mentioned: new Set() };
  readonly #shelves: Shelf[];
  readonly #restoredAt: string;

  constructor(
    private readonly bus: Bus,
    private readonly roles: string[],
  ) {
    this.#shelves = shelvesToSave(bus, roles);
    this.#restoredAt = String(Math.round(bus.clock.now()));
  }

  async load(messages: AsyncIterable<Message>): Promise<void> {
    let shelf: Shelf | undefined;
    const batch: Message[] = [];
    for await (const message of messages) {
      const bytes = batch.reduce((sum, { data }) => sum + data.length, 0);
      const isFull = batch.length === MESSAGES_AT_ONCE || bytes >= BYTES_AT_ONCE;
      if (shelf && (isFull || !holds(shelf, message.subject))) {
        await this.#store(shelf, batch.splice(0));
      }
      if (batch.length === 0) shelf = this.#shelfOf(message);
      batch.push(message);
    }
    if (shelf) await this.#store(shelf, batch);
  }

  #shelfOf({ subject }: Message): Shelf {
    return required(
      this.#shelves.find((shelf) => holds(shelf, subject)),
      `the place of ${subject}`,
    );
  }

  async #store(shelf: Shelf, batch: Message[]): Promise<void> {
    const { goals, journals } = channelsOf(this.bus.team);
    if (shelf.isQueue) {
      return this.#enqueue(shelf, isAmong(shelf, [goals]) ? batch.map(named) : batch);
    }

    this.#noteRuns(shelf, batch, isAmong(shelf, this.roles.map(journals)));
    await this.#append(shelf, batch);
  }

  async #enqueue({ place }: Shelf, batch: Message[]): Promise<void> {
    await Promise.all(
      batch.map((message) =>
        this.bus.wire.enqueue(place, this.#packetOf(message), `${this.#restoredAt}.${message.seq}`),
      ),
    );
  }

  /** Each log's records go in one after another, and the logs side by side. */
  async #append({ place }: Shelf, batch: Message[]): Promise<void> {
    const { wire } = this.bus;
    const bySubject = new Map<string, Message[]>();
    for (const message of batch) {
      bySubject.set(message.subject, [...(bySubject.get(message.subject) ?? []), message]);
    }
    const lasts = await Promise.all(
      [...bySubject.keys()].map((one) => wire.last(place.stream, one)),
    );

    const appending = [...bySubject].map(async ([subject, messages], index) => {
      const key = subject.slice(place.subject.length + 1);
      let seq = lasts[index]?.seq ?? 0;
      for (const message of messages) {
        const stored = await wire.append(place, key, seq, this.#packetOf(message));
        seq = required(stored, `sole use of ${subject}`);
      }
    });
    await Promise.all(appending);
  }

  #noteRuns(shelf: Shelf, batch: Message[], isJournal: boolean): void {
    const { runs, summaries, outcomes } = channelsOf(this.bus.team);
    const { logged, summarized, mentioned } = this.runIds;
    const ids = batch.map(({ subject }) => subject.slice(shelf.place.subject.length + 1));
    for (const [runId = ''] of ids.map((key) => key.split('.'))) {
      if (isJournal || isAmong(shelf, [outcomes])) mentioned.add(runId);
      if (isAmong(shelf, [runs])) logged.add(runId);
      if (!isAmong(shelf, [summaries])) continue;
      summarized.delete(runId);
      summarized.add(runId);
    }
  }

  #packetOf({ data, headers }: Message): Packet {
    const kept = Object.entries(headers).filter(([name]) => !STALE_HEADER.test(name));
    return { data, headers: { ...Object.fromEntries(kept), [RESTORED_HEADER]: this.#restoredAt } };
  }
}

/** A goal without an id is named by its place in the queue, so it takes that name along. */
function named(message: Message): Message {
  const { goal, refusal } = readGoal(message.data);
  if (refusal !== undefined || goal.id !== undefined) return message;
  const id = runIdOf(goal, { storedAt: message.storedAt, message: message.seq });
  return { ...message, data: toBytes({ ...goal, id }) };
}
