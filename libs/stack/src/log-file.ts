import { LIMITS } from '@reeve/contracts';
import { closeSync, fstatSync, openSync, renameSync, writeSync } from 'node:fs';

export const LOG_FILE = 'stack.log';

/** Appends lines to a file. A full one becomes `<path>.1`, so that two at most are ever kept. */
export class LogFile {
  private descriptor: number;
  private bytes: number;

  constructor(
    private readonly path: string,
    private readonly maxBytes = LIMITS.stackLogBytes,
  ) {
    this.descriptor = openSync(path, 'a', 0o600);
    this.bytes = fstatSync(this.descriptor).size;
  }

  write(line: string): void {
    try {
      if (this.bytes >= this.maxBytes) this.rotate();
      this.bytes += writeSync(this.descriptor, `${line}\n`);
    } catch {
      // A log that cannot be written is no reason to end the runs.
    }
  }

  private rotate(): void {
    const full = this.descriptor;
    renameSync(this.path, `${this.path}.1`);
    this.descriptor = openSync(this.path, 'a', 0o600);
    this.bytes = 0;
    closeSync(full);
  }
}
