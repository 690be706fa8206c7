import type { Entry, Log } from '@reeve/bus';

const EVERY_KEY = '>';
const SHORTEST_STRETCH = 32;

/** Nothing if there are more than `most`. */
async function entriesBetween<T>(
  log: Log<T>,
  key: string,
  after: number,
  end: number,
  most: number,
): Promise<Entry<T>[] | undefined> {
  const stretch: Entry<T>[] = [];
  for await (const entry of log.entries(key, after)) {
    if (entry.seq > end) break;
    if (stretch.push(entry) > most) return undefined;
  }
  return stretch;
}

/**
 * A log reads only forwards, so this looks at ever earlier stretches from its end. Replaced
 * records leave gaps, so a stretch grows while it finds little, and shrinks when it finds too much.
 */
export async function* entriesBefore<T>(
  log: Log<T>,
  before: number,
  key = EVERY_KEY,
): AsyncGenerator<Entry<T>> {
  let end = Math.min(before - 1, (await log.last(EVERY_KEY))?.seq ?? 0);
  let length = SHORTEST_STRETCH;
  while (end > 0) {
    const start = Math.max(0, end - length);
    const stretch = await entriesBetween(log, key, start, end, SHORTEST_STRETCH * 4);
    if (!stretch) {
      length = Math.ceil((end - start) / 4);
      continue;
    }
    yield* stretch.toReversed();
    end = start;
    if (stretch.length < SHORTEST_STRETCH) length *= 2;
  }
}
