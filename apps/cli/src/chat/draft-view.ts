import { wrap } from '../terminal/columns';
import type { Draft } from '../follow/drafts';
import { clipped, dim, type Line, styled } from '../terminal/line';
import { sanitise } from '../terminal/sanitise';

const GUTTER = '┊ ';
/** A heading, and at least one row of text. */
const FEWEST_ROWS = 2;

function draftView({ role, text }: Draft, rows: number, columns: number): Line[] {
  const width = Math.max(columns - GUTTER.length, 1);
  const ending = sanitise(text.slice(-rows * width).replace(/\r?\n/g, '\n')).replaceAll('\t', '  ');
  const wrapped = wrap(ending, width).split('\n');
  return [
    clipped(dim(`${GUTTER}${role} · `), styled('yellow', 'unchecked')),
    ...wrapped.slice(1 - rows).map((row) => clipped(dim(GUTTER + row))),
  ];
}

/** The latest rows of as many drafts as there is room for. */
export function draftsView(drafts: Draft[], rows: number, columns: number): Line[] {
  const shown = drafts.slice(0, Math.max(Math.floor(rows / FEWEST_ROWS), 0));
  return shown.flatMap((draft) => draftView(draft, Math.floor(rows / shown.length), columns));
}
