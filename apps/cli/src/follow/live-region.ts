import { redrawerOf } from '../terminal/columns';
import { clipped, dim, type Line, styled } from '../terminal/line';
import { render, say } from '../terminal/output';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

export function canRedraw(): boolean {
  return process.stderr.isTTY && process.env.TERM !== 'dumb';
}

/** How many of the `wanted` rows fit on the screen, beside a status line and the cursor. */
export function roomFor(wanted: number): number {
  return Math.min(wanted, (process.stderr.rows || Infinity) - 2);
}

/** Rows at the foot of the terminal that are redrawn in place, and leave nothing behind. */
export class LiveRegion {
  readonly #screen = redrawerOf(process.stderr);
  readonly #startedAt = performance.now();
  readonly #timer: NodeJS.Timeout;

  constructor(frame: () => Line[]) {
    this.#timer = setInterval(() => {
      const rows = frame().map((line) => render(line, process.stderr));
      this.#screen(rows.join('\n'));
    }, FRAME_MS);
  }

  /** A spinner, `summary`, the time so far and `aside`. */
  status(summary: string, aside: string): Line {
    const elapsedMs = performance.now() - this.#startedAt;
    const spinner = SPINNER.charAt(Math.floor(elapsedMs / FRAME_MS) % SPINNER.length);
    const seconds = Math.floor(elapsedMs / 1000);
    return clipped(styled('cyan', spinner), ` ${summary}`, dim(` · ${seconds}s · ${aside}`));
  }

  /** Lines that stay, above the region. */
  say(...lines: Line[]): void {
    this.#screen.clear();
    say(...lines);
  }

  end(): void {
    clearInterval(this.#timer);
    this.#screen.clear();
  }
}
