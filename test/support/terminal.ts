// Runs the command under util-linux's `script`, which gives it a terminal of 80 by 24.
import { shellQuoted } from '@reeve/contracts';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished } from 'vitest';
import { cleanEnvironment, REEVE } from './reeve';

const ERASE_ROW = '\u001b[2K';

/** `screen` is all the text that was ever written, and `written` has its escape sequences too. */
export function reeveInTerminal(args, env = {}) {
  const words = [process.execPath, REEVE, ...args];
  const command = `stty columns 80 rows 24; exec ${words.map(shellQuoted).join(' ')}`;
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: cleanEnvironment({ TERM: 'xterm', SHELL: '/bin/sh', ...env }),
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let written = '';
  let read = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => (written += text));
  const screen = () => stripVTControlCharacters(written);

  /** Looks only at what came after the text that was last waited for. */
  async function until(text) {
    await expect.poll(() => screen().slice(read)).toContain(text);
    read = screen().indexOf(text, read) + text.length;
  }

  return {
    until,
    async typeAfter(prompt, keys) {
      await until(prompt);
      child.stdin.write(keys);
    },
    ended: once(child, 'close').then(([code]) => ({
      code,
      written,
      screen: screen(),
      left: leftOnScreen(written),
    })),
  };
}

/** The text that no redraw has erased. */
function leftOnScreen(written) {
  const rows = [''];
  let row = 0;
  for (const piece of written.split(/(?=\p{Cc})/u)) {
    const [, count, direction] = /^\p{Cc}\[(\d*)([ABE])/u.exec(piece) ?? [];
    if (direction) row += (direction === 'A' ? -1 : 1) * Number(count || 1);
    if (piece.startsWith('\n')) row++;
    if (piece.startsWith(ERASE_ROW)) rows[row] = '';
    rows[row] = (rows[row] ?? '') + stripVTControlCharacters(piece).replace(/[\r\n]/, '');
  }
  return rows.join('\n');
}
