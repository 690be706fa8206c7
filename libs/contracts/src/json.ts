// Reads and writes JSON with every digit of its numbers. The console uses it too.
//
// The work is left to the native functions: lossless-json's parser takes 600 MB for a text of 16 MB.
// A long number passes through them, and through any SDK that calls them, as a marked text.
import { isLongNumber, LongDecimal, numberOf, type LongNumber } from './numbers';

/** A double keeps any number of up to 15 digits that has no exponent. This may also match in a text. */
const MAY_BE_LONG = /(?:^|[:,[])\s*-?\d(?:[\d.]{15}|[\d.]{0,14}[eE])/;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** Random, so that no text from outside passes for a number. */
const MARK = `${crypto.getRandomValues(new Uint32Array(4)).join('-')}:`;
const MARKED = new RegExp(`"${MARK}([\\d.eE+-]+)"`, 'g');

type Holder = Record<string, unknown>;
type Replacer = (this: Holder, key: string, value: unknown) => unknown;

/** Makes JSON safe for `JSON.parse`. Pass what that gives to `unmarkValue`. */
export function markJson(json: string): string {
  if (!MAY_BE_LONG.test(json)) return json;

  let marked = '';
  let copied = 0;
  let isInText = false;
  for (const { 0: token, index } of json.matchAll(ESCAPE_QUOTE_OR_NUMBER)) {
    if (token === '"') {
      isInText = !isInText;
    } else if (!isInText && MAY_BE_LONG.test(token) && isLongNumber(numberOf(token))) {
      marked += `${json.slice(copied, index)}"${MARK}${token}"`;
      copied = index + token.length;
    }
  }
  return marked + json.slice(copied);
}

/** Changes the value in place, and at any depth. */
export function unmarkValue<T>(value: T): T {
  const root = { value };
  const holders: Holder[] = [root];
  for (let holder = holders.pop(); holder; holder = holders.pop()) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const child = holder[key];
      if (typeof child === 'string' && child.startsWith(MARK)) {
        holder[key] = numberOf(child.slice(MARK.length));
      } else if (typeof child === 'object' && child && !ArrayBuffer.isView(child)) {
        holders.push(child as Holder);
      }
    }
  }
  return root.value;
}

/** Makes a value safe for `JSON.stringify` and `structuredClone`. `unmarkJson` undoes it in the JSON. */
export function markValue<T>(value: T): T {
  const json = stringifyJson(value) ?? '';
  const marked = markJson(json);
  return marked.length === json.length ? value : (JSON.parse(marked) as T);
}

export function unmarkJson(json: string): string {
  return json.replace(MARKED, '$1');
}

/** `JSON.parse`, but a number that a double would change is a bigint or a `LongDecimal`. */
export function parseJson(json: string): unknown {
  // First as it is, so that an error speaks of the text that was given.
  const value: unknown = JSON.parse(json);
  const marked = markJson(json);
  return marked.length === json.length ? value : unmarkValue(JSON.parse(marked));
}

/** The map or list that a text spells, if it does. */
export function jsonIn(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}

/** What `stringify` gives, with each long number as `spell` writes it. */
export function withEveryDigit<Json extends string | undefined>(
  stringify: (replacer?: Replacer) => Json,
  spell: (number: LongNumber) => string,
): Json {
  // Some programs give bigints a `toJSON`, which makes texts of them.
  if (!('toJSON' in BigInt.prototype)) {
    try {
      const before = LongDecimal.timesRounded;
      const json = stringify();
      if (LongDecimal.timesRounded === before) return json;
    } catch (error) {
      // It has met a bigint. Any other such fault comes again below.
      if (!(error instanceof TypeError)) throw error;
    }
  }
  const marked = stringify(function (key, value) {
    const number = [this[key], value].find(isLongNumber);
    return number === undefined ? value : MARK + spell(number);
  });
  return (marked && unmarkJson(marked)) as Json;
}

/** `JSON.stringify`, but a bigint or a `LongDecimal` is a number with every digit. */
export function stringifyJson(value: unknown, indent?: number): string {
  return withEveryDigit((replacer) => JSON.stringify(value, replacer, indent), String);
}
