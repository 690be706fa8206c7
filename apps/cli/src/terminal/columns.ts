// Fitting text to columns. Setting up the Unicode tables for that takes a tenth of a short command,
// so `require` puts each library off until a terminal or an unusual character needs it.
/* eslint-disable @typescript-eslint/no-require-imports */
import type * as CliTruncate from 'cli-truncate';
import type * as LogUpdate from 'log-update';
import type * as StringWidth from 'string-width';
import type * as WrapAnsi from 'wrap-ansi';

/** Printable ASCII, and the marks that the views put in margins. */
const ONE_COLUMN_EACH = /^[ -~·•›→⊘▸✓✗–…]*$/;

export function columnsOf(text: string): number {
  if (ONE_COLUMN_EACH.test(text)) return text.length;
  return (require('string-width') as typeof StringWidth).default(text);
}

export function truncate(text: string, columns: number, options?: CliTruncate.Options): string {
  return (require('cli-truncate') as typeof CliTruncate).default(text, columns, options);
}

/** Breaks even a word that is too long. */
export function wrap(text: string, columns: number): string {
  return (require('wrap-ansi') as typeof WrapAnsi).default(text, columns, { hard: true });
}

/** The cursor stays, so that no way of dying can leave it hidden. */
export function redrawerOf(stream: NodeJS.WriteStream): typeof LogUpdate.default {
  return (require('log-update') as typeof LogUpdate).createLogUpdate(stream, { showCursor: true });
}
