// What may be stored as one value.
import { TooLargeError, UsageError } from './errors';
import { parseJson, stringifyJson } from './json';
import { formatBytes, LIMITS } from './limits';
import { isContainer, preview } from './values';

/** An empty list or map counts as holding one item. */
function shapeOf(json: string): { items: number; deepest: number; mostKeys: number } {
  let items = 0;
  let depth = 0;
  let deepest = 0;
  let mostKeys = 0;
  const keysByDepth: number[] = [];
  let isInText = false;
  for (let at = 0; at < json.length && deepest <= LIMITS.valueDepth; at++) {
    const character = json[at];
    if (character === '"') {
      isInText = !isInText;
    } else if (isInText) {
      if (character === '\\') at++;
    } else if (character === ',') {
      items++;
    } else if (character === '[' || character === '{') {
      items++;
      deepest = Math.max(deepest, ++depth);
      keysByDepth[depth] = 0;
    } else if (character === ':') {
      const keys = (keysByDepth[depth] ?? 0) + 1;
      keysByDepth[depth] = keys;
      mostKeys = Math.max(mostKeys, keys);
    } else if (character === ']' || character === '}') {
      depth = Math.max(depth - 1, 0);
    }
  }
  return { items, deepest, mostKeys };
}

/**
 * Throws unless this JSON may be stored. `what` starts the message. It takes the text, because
 * parsing a few megabytes of brackets would already take seconds and most of the memory.
 */
export function requireWithinLimits(what: string, json: string): void {
  const remedy = 'Keep it elsewhere and pass its address.';
  const bytes = Buffer.byteLength(json);
  if (bytes > LIMITS.valueBytes) {
    const limit = formatBytes(LIMITS.valueBytes);
    throw new TooLargeError(
      `${what} is ${formatBytes(bytes)}, above the limit of ${limit}. ${remedy}`,
    );
  }

  const { items, deepest, mostKeys } = shapeOf(json);
  if (deepest > LIMITS.valueDepth) {
    throw new TooLargeError(`${what} nests deeper than ${LIMITS.valueDepth} levels. Flatten it.`);
  }
  if (mostKeys > LIMITS.valueKeys) {
    throw new TooLargeError(`${what} has a map of over ${LIMITS.valueKeys} keys. Use a list.`);
  }
  if (items > LIMITS.valueItems) {
    throw new TooLargeError(
      `${what} has ${items} items, above the limit of ${LIMITS.valueItems}. ${remedy}`,
    );
  }
}

/** `parseJson` for a text from outside. */
export function parseWithinLimits(what: string, json: string): unknown {
  requireWithinLimits(what, json);
  return parseJson(json);
}

function jsonOf(what: string, value: unknown): string {
  try {
    return stringifyJson(value) ?? 'null';
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new TooLargeError(`${what} is too large or too deep to be written as JSON. Pass less.`);
  }
}

interface Loss {
  what: string;
  remedy: string;
  path: string[];
}

const loss = (what: string, remedy: string): Loss => ({ what, remedy, path: [] });

/** The first part that JSON would store as `null` or `{}` without a word. */
function lossIn(value: unknown): Loss | undefined {
  if (typeof value === 'number' && !Number.isFinite(value)) {
    return loss(String(value), 'Check the arithmetic, or give null.');
  }
  if (!isContainer(value)) return undefined;
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    return loss('an invalid Date', 'Check what it was made from, or give null.');
  }
  if ('toJSON' in value && typeof value.toJSON === 'function') return undefined;
  if (value instanceof Promise) return loss('a promise', 'Put "await" before it.');
  if (value instanceof Map && value.size > 0) return loss('a Map', 'Use Object.fromEntries(map).');
  if (value instanceof Set && value.size > 0) return loss('a Set', 'Use [...set].');

  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const found = lossIn((value as Record<string, unknown>)[key]);
    if (found) return { ...found, path: [String(key), ...found.path] };
  }
  return undefined;
}

/** The value as it will read back from storage, so that a first run and a resumed one agree. */
export function asStored(what: string, value: unknown): unknown {
  const json = jsonOf(what, value);
  requireWithinLimits(what, json);
  // Most values show neither trace of a loss, and need no walk.
  const lost = json.includes('null') || json.includes('{}') ? lossIn(value) : undefined;
  if (!lost) return parseJson(json);
  const place = lost.path.length > 0 ? ` at ${preview(lost.path.join('.'))}` : '';
  throw new UsageError(`${what} cannot be stored, because of ${lost.what}${place}. ${lost.remedy}`);
}
