// JetStream's leader gives one message for each request. Its batched reads may come from a replica that lags,
// or need a consumer. So a long log is read in stretches, side by side.
import type { Stored } from './wire';

/** A stretch is sized for this many messages, by how close together the latest ones lay. */
const USUAL_STRETCH = 8;
const LONGEST_STRETCH = 3 * USUAL_STRETCH;
const MOST_STRETCHES = 256;
const STRETCHES_BEGUN_AT_ONCE = 32;
const MOST_BYTES_AHEAD = 8 * 1024 * 1024;
const GROWTH = 4;

type Next<T> = (after: number) => Promise<T | undefined>;

interface Stretch<T> {
  messages: T[];
  /** Nothing in it is left to read, now or later. */
  isWhole: boolean;
}

/** The messages after `after` and up to `end`, but no more than `most`. */
export async function readStretch<T extends Stored>(
  next: Next<T>,
  after: number,
  end: number,
  most = LONGEST_STRETCH,
): Promise<Stretch<T>> {
  const messages: T[] = [];
  for (let seq = after; seq < end;) {
    const message = messages.length < most ? await next(seq) : undefined;
    if (!message) return { messages, isWhole: false };
    if (message.seq <= end) messages.push(message);
    ({ seq } = message);
  }
  return { messages, isWhole: true };
}

/** The messages that follow `after` without a gap. A stretch that is not whole ends them. */
async function readStretches<T extends Stored>(
  next: Next<T>,
  after: number,
  count: number,
  length: number,
): Promise<Stretch<T>> {
  let bytes = 0;
  let latest: Promise<unknown> | undefined;
  async function withinBytes(seq: number): Promise<T | undefined> {
    const asked = bytes < MOST_BYTES_AHEAD ? next(seq) : undefined;
    latest = asked;
    const message = await asked;
    bytes += message?.data.length ?? 0;
    return message;
  }

  const begun: Promise<Stretch<T>>[] = [];
  for (let start = after; begun.length < count; start += length) {
    begun.push(readStretch(withinBytes, start, start + length));
    // Across a gap, every stretch is sent the same message, which may be large.
    if (begun.length % STRETCHES_BEGUN_AT_ONCE === 0) {
      await Promise.race([latest, Promise.all(begun)]);
    }
  }
  const stretches = await Promise.all(begun);
  const broken = stretches.findIndex(({ isWhole }) => !isWhole);
  const kept = broken < 0 ? stretches : stretches.slice(0, broken + 1);
  return { messages: kept.flatMap(({ messages }) => messages), isWhole: broken < 0 };
}

/**
 * Gives what calling `next` again and again would give, in batches. It reads ahead by a few times
 * what its reader has taken. Only a read that runs alone can show the end: one that replaces a record moves it there.
 */
export async function* readAhead<T extends Stored>(
  next: Next<T>,
  after: number,
): AsyncGenerator<T[]> {
  let sample: T[] = [];
  for (let width = GROWTH; ;) {
    const message = await next(after);
    if (!message) return;
    after = message.seq;
    yield [message];
    if (sample.push(message) < USUAL_STRETCH) continue;

    const spacing = (after - (sample[0] ?? message).seq) / (sample.length - 1);
    const largest = Math.max(...sample.map(({ data }) => data.length), 1);
    const count = Math.min(width, Math.ceil(MOST_BYTES_AHEAD / (largest * USUAL_STRETCH)));
    const { messages, isWhole } = await readStretches(
      next,
      after,
      count,
      Math.ceil(spacing * USUAL_STRETCH),
    );
    // A purge between two reads may have taken the start of these, and left a log with a hole.
    sample = [];
    if (messages.length > 0 && (await next(after))?.seq !== messages[0]?.seq) continue;
    yield messages;
    after = messages.at(-1)?.seq ?? after;
    sample = messages;
    width = isWhole
      ? Math.min(width * GROWTH, MOST_STRETCHES)
      : Math.max(Math.ceil(messages.length / USUAL_STRETCH), 2);
  }
}
