import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TooLargeError } from './errors';
import { LIMITS } from './limits';
import { asStored } from './stored-values';

const nested = (levels, inner) => Array.from({ length: levels }).reduce((value) => [value], inner);

test.each([
  ['bytes', LIMITS.valueBytes, (bytes) => 'x'.repeat(bytes - 2), /above the limit of 32 MiB/],
  ['items', LIMITS.valueItems, (items) => Array(items).fill(0), /2500001 items/],
  ['keys', LIMITS.valueKeys, (keys) => ({ ...Array(keys).fill(0) }), /over 250000 keys/],
  ['levels', LIMITS.valueDepth, (levels) => nested(levels, 0), /deeper than 128/],
])('a value may have as many %s as the limit, and no more', (_, limit, make, words) => {
  expect(() => asStored('It', make(limit))).not.toThrow();
  expect(() => asStored('It', make(limit + 1))).toThrow(words);
});

test('one that is too deep for the stack is refused all the same', () => {
  expect(() => asStored('It', nested(100_000, 0))).toThrow(TooLargeError);
});

test('brackets, quotes and backslashes in text are not nesting, and hide none', () => {
  const text = fc.string({ unit: fc.constantFrom(...'[]{}",\\') });
  const property = fc.property(text, text, (key, before) => {
    const withDepth = (depth) => ({ [key]: [before, nested(depth - 2, before)] });
    expect(() => asStored('It', withDepth(LIMITS.valueDepth))).not.toThrow();
    expect(() => asStored('It', withDepth(LIMITS.valueDepth + 1))).toThrow(/deeper/);
  });
  fc.assert(property, { seed: 1 });
});
