import { stripVTControlCharacters } from 'node:util';
import { afterEach, expect, test, vi } from 'vitest';
import { beside, clipped, styled, table, verbatim, wrapped, type Line } from './line';
import { render } from './output';
import { sanitise } from './sanitise';
import { PassThrough } from 'node:stream';
import { WriteStream } from 'node:tty';

const pipe = new PassThrough() as unknown as NodeJS.WriteStream;

function terminal(columns: number) {
  const { getColorDepth } = WriteStream.prototype;
  const traits = { isTTY: true, columns, getColorDepth };
  return Object.assign(new PassThrough(), traits) as unknown as NodeJS.WriteStream;
}

function rows(lines: Line[], stream = pipe) {
  return lines.flatMap((line) => stripVTControlCharacters(render(line, stream)).split('\n'));
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['a title sequence', '\u001b]0;title\u0007', '\\u001b]0;title\\u0007'],
  ['an 8-bit sequence', '\u009b2J', '\\u009b2J'],
  ['a carriage return', 'paid\rfree', 'paid\\u000dfree'],
  ['a reversed direction', '\u202e001', '\\u202e001'],
  ['what cannot be seen', 'a\u200db\ufeff\u{e0041}', 'a\\u200db\\ufeff\\udb40\\udc41'],
  ['other scripts', 'مرحبا 你好 👩‍👩‍👧', 'مرحبا 你好 👩‍👩‍👧'],
])('%s stays text, in the margin and in the body', (_, text, shown) => {
  const line = { ...verbatim(styled('bold', text)), lead: [text] };
  expect(render(line, pipe)).toBe(shown + shown);
});

test('sanitised JSON keeps its value', () => {
  const value = { text: '\u007f\u009b\u202e\\\u0085\u{e0041}' };
  const json = sanitise(JSON.stringify(value));
  expect(json).toMatch(/^[ -~]+$/);
  expect(JSON.parse(json)).toEqual(value);
});

test('text of several lines cannot leave its margin', () => {
  const lines = beside(['error  '], [wrapped('one\r\n✓ succeeded'), clipped('two\nthree')]);
  expect(rows(lines)).toEqual(['error  one', '       ✓ succeeded', '       two three']);
});

test('a terminal wraps or clips, and never breaks what people copy', () => {
  const text = 'alpha beta gamma delta epsilon';
  expect(rows([wrapped(text), clipped(text), verbatim(text)], terminal(24))).toEqual([
    'alpha beta gamma delta',
    'epsilon',
    'alpha beta gamma delta …',
    text,
  ]);
});

test('a table that is too wide for the terminal keeps to one row a line', () => {
  const cells = [['run-one', 'needs a person', 'Settle it']];
  expect(rows(table(cells), terminal(16))).toEqual(['run-one  needs …']);
});

test('columns line up for wide characters', () => {
  const cells = [
    ['注文', 'one'],
    ['order', 'two'],
  ];
  expect(rows(table(cells))).toEqual(['注文   one', 'order  two']);
});

test('colour needs a terminal, and NO_COLOR turns it off', () => {
  for (const name of ['FORCE_COLOR', 'NO_COLOR', 'CI']) vi.stubEnv(name, undefined);
  vi.stubEnv('TERM', 'xterm');
  const line = verbatim(styled('red', 'failed'));
  expect(render(line, terminal(80))).toBe('\u001b[31mfailed\u001b[39m');
  expect(render(line, pipe)).toBe('failed');

  vi.stubEnv('NO_COLOR', '1');
  expect(render(line, terminal(80))).toBe('failed');
});
