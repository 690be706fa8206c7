import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import { Text } from './text';

function shown(text, props = {}) {
  return renderToStaticMarkup(createElement(Text, props, text)).replace(/<[^>]+>/g, '');
}

const JOINED = [
  '👩\u200d💻',
  '👩🏽\u200d💻',
  '❤\ufe0f\u200d🔥',
  'می\u200cخواهم',
  'क्\u200dष',
  'അവന്\u200d',
];

test.each(['001b', '202e', '200b', '200c', '200d', '200e', '200f', '061c', '2060', 'feff'])(
  'U+%s inside a word is spelled out',
  (hex) => {
    const hidden = String.fromCodePoint(parseInt(hex, 16));
    expect(shown(`pay${hidden}pal`)).toBe(`pay\\u${hex}pal`);
  },
);

test('a tag character is spelled out whole', () => {
  expect(shown('ok\u{e0041}')).toBe('ok\\u{e0041}');
});

test.each([...JOINED, 'a\tb\r\nc\n'])('the prose %j stays as it is', (text) => {
  expect(shown(text)).toBe(text);
});

test('a run of joiners cannot hide behind an emoji', () => {
  expect(shown('👩\u200d\u200c\u200d')).toBe('👩\u200d\\u200c\\u200d');
});

test.each(JOINED)('exact text spells out the joiner in %j', (text) => {
  expect(shown(text, { exact: true })).toMatch(/\\u200[cd]/);
});

test('exact text spells out variation selectors and fillers', () => {
  expect(shown('a\ufe01\u{e0101}\u3164', { exact: true })).toBe('a\\ufe01\\u{e0101}\\u3164');
});
