// JetStream in memory, as far as Reeve uses it. test/bus-conformance.test.ts holds it to the real one.
import { MissingStreamError } from '@reeve/bus';
import { LEASE_MS } from '../../libs/bus/src/jetstream/streams';
import { firstPlaceWhere } from './sorted';

class Stream {
  messages = [];
  lastSeq = 0;
  /** Saves a search for each new log. */
  #subjects = new Set();

  store(subject, packet, storedAt) {
    const message = { ...packet, subject, seq: ++this.lastSeq, storedAt };
    this.messages.push(message);
    this.#subjects.add(subject);
    return message;
  }

  next(subject, seq) {
    if (this.#isUnused(subject)) return undefined;
    const { messages } = this;
    let place = firstPlaceWhere(messages, (message) => message.seq > seq);
    while (place < messages.length && !isUnder(subject, messages[place])) place++;
    return messages[place];
  }

  last(subject) {
    if (this.#isUnused(subject)) return undefined;
    return this.messages.findLast((message) => isUnder(subject, message));
  }

  extent() {
    return { first: this.messages[0]?.seq ?? this.lastSeq + 1, last: this.lastSeq };
  }

  remove(seq) {
    this.messages = this.messages.filter((message) => message.seq !== seq);
  }

  purge(subject, seq) {
    this.messages = this.messages.filter(
      (message) => message.seq > seq || !isUnder(subject, message),
    );
  }

  #isUnused(subject) {
    return !subject.endsWith('>') && !this.#subjects.has(subject);
  }
}

function isUnder(pattern, { subject }) {
  return pattern.endsWith('>') ? subject.startsWith(pattern.slice(0, -1)) : subject === pattern;
}

class WorkQueue extends Stream {
  /** Each is `{ canTake(), take(leased), renews(seq) }`. */
  consumers = [];
  /** By `seq`: `{ deliveries, isOut, stopTimer }`. */
  #leases = new Map();
  #seqsById = new Map();

  /** It was in memory, and nobody has declared it since the server restarted. */
  isMissing = false;

  constructor(
    private readonly time,
    private readonly isInMemory,
  ) {
    super();
  }

  enqueue(subject, packet, id) {
    if (id !== undefined && this.#seqsById.has(id)) return this.#seqsById.get(id);
    const { seq } = this.store(subject, packet, this.time.now());
    this.#leases.set(seq, { deliveries: 0, isOut: false });
    this.#seqsById.set(id, seq);
    this.deliver();
    return seq;
  }

  depth() {
    if (this.isMissing) return undefined;
    const running = this.messages.filter(({ seq }) => this.#leases.get(seq).deliveries > 0).length;
    return { queued: this.messages.length - running, running };
  }

  deliver() {
    for (const message of this.messages) {
      const lease = this.#leases.get(message.seq);
      const consumer = !lease.isOut && this.consumers.find((candidate) => candidate.canTake());
      if (!consumer) continue;

      this.consumers.push(...this.consumers.splice(this.consumers.indexOf(consumer), 1));
      lease.isOut = true;
      consumer.take({ ...message, delivery: ++lease.deliveries });
      this.#expireAfter(message.seq, LEASE_MS, true);
    }
  }

  /** Like the real server, it takes the word of anyone who ever held the message. */
  settle(seq, settlement) {
    if (!this.#leases.has(seq) || settlement === 'abandon') return;
    if (settlement !== 'done') return this.#expireAfter(seq, settlement.retryInMs, false);

    this.#leases.get(seq).stopTimer();
    this.#leases.delete(seq);
    this.remove(seq);
  }

  /** Leases were renewed in vain while the server was away, and what it had not synced is gone. */
  restart() {
    for (const [seq, { isOut }] of this.#leases) if (isOut) this.#expireAfter(seq, 0, false);
    if (!this.isInMemory) return;
    for (const { stopTimer } of this.#leases.values()) stopTimer?.();
    this.#leases.clear();
    this.messages = [];
    this.isMissing = true;
  }

  #expireAfter(seq, delayMs, isRenewable) {
    const lease = this.#leases.get(seq);
    lease.stopTimer?.();
    lease.stopTimer = this.time.after(delayMs, () => {
      if (isRenewable && this.consumers.some((consumer) => consumer.renews(seq))) {
        return this.#expireAfter(seq, LEASE_MS, true);
      }
      lease.isOut = false;
      this.deliver();
    });
  }
}

export class MemoryServer {
  streams = new Map();
  /** A single server keeps derived queues there. A cluster keeps them on its disks. */
  hasMemoryQueues = true;
  onRestart = new Set();
  #watchers = new Map();

  constructor(readonly time) {}

  declareLog({ stream }) {
    if (!this.streams.has(stream)) this.streams.set(stream, new Stream());
  }

  declareQueue({ stream, isDerived }) {
    const queue =
      this.streams.get(stream) ?? new WorkQueue(this.time, isDerived && this.hasMemoryQueues);
    queue.isMissing = false;
    this.streams.set(stream, queue);
  }

  /** Each stream on file has synced all that it acknowledged, as with `sync_interval: always`. */
  restart() {
    for (const queue of this.queues) queue.restart();
    for (const reconnect of this.onRestart) reconnect();
  }

  stream(name) {
    const stream = this.streams.get(name);
    if (!stream || stream.isMissing) throw new MissingStreamError(`There is no stream ${name}.`);
    return stream;
  }

  get queues() {
    return [...this.streams.values()].filter((stream) => stream instanceof WorkQueue);
  }

  append(log, key, expected, packet) {
    const stream = this.stream(log.stream);
    const subject = `${log.subject}.${key}`;
    const previous = stream.last(subject)?.seq ?? 0;
    if (previous !== expected) return undefined;

    if (log.latestOnly) stream.remove(previous);
    const { seq } = stream.store(subject, packet, this.time.now());
    this.announce(`${log.announceOn}.${key}`, { ...packet, seq, previous });
    return seq;
  }

  announce(subject, hint) {
    for (const watched of [subject, subject.replace(/[^.]+$/, '*')]) {
      for (const watcher of this.#watchers.get(watched) ?? []) watcher(hint);
    }
  }

  /** All that is stored, oldest first, for reading a failure. */
  dump() {
    return [...this.streams.values()]
      .flatMap(({ messages }) => messages)
      .sort((a, b) => a.storedAt - b.storedAt)
      .map(({ storedAt, subject, data }) => `${storedAt} ${subject} ${Buffer.from(data)}`)
      .join('\n');
  }

  watch(subject, watcher) {
    const watchers = this.#watchers.get(subject) ?? new Set();
    this.#watchers.set(subject, watchers.add(watcher));
    return () => watchers.delete(watcher);
  }
}
