import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';

const ANSWER_WITHIN_MS = 20_000;

/** The version of the nats-server at this path, or nothing if no nats-server runs from there. */
export async function versionOf(program: string): Promise<string | undefined> {
  // Most paths that are tried hold nothing, and even a failed start copies this process.
  if (!existsSync(program)) return undefined;
  try {
    const { stdout } = await promisify(execFile)(program, ['--version'], {
      timeout: ANSWER_WITHIN_MS,
    });
    return /^nats-server: v(\d+\.\d+\.\d+)/.exec(stdout)?.[1];
  } catch {
    return undefined;
  }
}
