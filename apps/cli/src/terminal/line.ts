import { columnsOf } from './columns';
import { revealInvisibles, sanitise } from './sanitise';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Text and its style travel apart, so that no escape sequence exists before the text is clean. */
export type Span = string | { text: string; style: Style };

export interface Line {
  /** Stays in the margin. A body of several rows hangs beside it. */
  lead: Span[];
  body: Span[];
  /** What becomes of a body that is wider than the terminal. Whatever people copy is `verbatim`. */
  fit: 'wrap' | 'clip' | 'verbatim';
}

const GAP = '  ';

export function styled(style: Style, text: string): Span {
  return { text, style };
}

export function dim(text: string): Span {
  return styled('dim', text);
}

export function wrapped(...body: Span[]): Line {
  return { lead: [], body, fit: 'wrap' };
}

export function clipped(...body: Span[]): Line {
  return { lead: [], body, fit: 'clip' };
}

export function verbatim(...body: Span[]): Line {
  return { lead: [], body, fit: 'verbatim' };
}

export const BLANK = verbatim();

export function textOf(span: Span): string {
  return typeof span === 'string' ? span : span.text;
}

export function widthOf(spans: Span[]): number {
  return columnsOf(sanitise(spans.map(textOf).join('')));
}

export function indented(lines: Line[], columns = 2): Line[] {
  return lines.map((line) => ({ ...line, lead: [' '.repeat(columns), ...line.lead] }));
}

/** For text in which every character counts. */
export function exact(line: Line): Line {
  const body = line.body.map((span) => {
    const text = revealInvisibles(textOf(span));
    return typeof span === 'string' ? text : styled(span.style, text);
  });
  return { ...line, body };
}

/** Puts `lead` before the first line, and the others beneath it. */
export function beside(lead: Span[], [first, ...others]: Line[]): Line[] {
  if (!first) return [];
  return [{ ...first, lead: [...lead, ...first.lead] }, ...indented(others, widthOf(lead))];
}

/** Pads each row's cells into columns. */
export function aligned(rows: Span[][]): Span[][] {
  const cellWidths = rows.map((cells) => cells.map((cell) => widthOf([cell])));
  const columnWidths: number[] = [];
  for (const widths of cellWidths) {
    widths.forEach((width, column) => {
      columnWidths[column] = Math.max(columnWidths[column] ?? 0, width);
    });
  }

  return rows.map((cells, row) =>
    cells.flatMap((cell, column) => {
      const padding = (columnWidths[column] ?? 0) - (cellWidths[row]?.[column] ?? 0);
      return [cell, ' '.repeat(padding) + GAP];
    }),
  );
}

/** One line for each row. The last cell takes the room that the others leave. */
export function table(rows: Span[][]): Line[] {
  return aligned(rows.map((cells) => cells.slice(0, -1))).map((lead, row) => ({
    ...clipped(rows[row]?.at(-1) ?? ''),
    lead,
  }));
}

export type Field = [label: Span, lines: Line[]];

/** Labels in one column and their lines in another. A field without lines is left out. */
export function fields(entries: Field[]): Line[] {
  const filled = entries.filter(([, lines]) => lines.length > 0);
  const leads = aligned(filled.map(([label]) => [label]));
  return filled.flatMap(([, lines], row) => beside(leads[row] ?? [], lines));
}

/** Joins the blocks that are not empty, with a blank line between them. */
export function paragraphs(blocks: Line[][]): Line[] {
  return blocks.flatMap((block) => (block.length > 0 ? [BLANK, ...block] : [])).slice(1);
}

export function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? [verbatim(styled('bold', title)), ...indented(lines)] : [];
}
