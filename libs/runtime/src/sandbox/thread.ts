import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import { messageOf } from '@reeve/contracts';

/** After its time is up, a block that can be interrupted still has its variables read. */
const GRACE_MS = 2000;
/** QuickJS must meet its own stack limit first, and its frames are far larger on the real stack. */
const THREAD_STACK_MB = 64;

export interface Job {
  /** The source of `guest`, and its first argument. */
  guest: string;
  setup: string;
  script: string;
  limits: {
    ms: number;
    memoryBytes: number;
    stackBytes: number;
    printedCharacters: number;
    reportCharacters: number;
  };
}

/** `report` is empty if it was too large. With `crash`, QuickJS itself broke down. */
export type Ending = { ranLate: boolean; report?: string; crash?: string };
export type Notice = { hasStarted: true } | { printed: string } | Ending;

/** Its types come only with the DOM's. */
declare const WebAssembly: { Module: new (bytes: Uint8Array) => object };

let quickJs: object | undefined;

/** Each thread would otherwise compile QuickJS anew. A module is code alone, so blocks share no state. */
function compileQuickJs(): object {
  const library = createRequire(import.meta.url).resolve('quickjs-emscripten');
  const file = createRequire(library).resolve('@jitl/quickjs-wasmfile-release-sync/wasm');
  return new WebAssembly.Module(readFileSync(file));
}

/**
 * Some work, such as matching a regular expression, never looks at the clock. Only a thread can be
 * stopped in the middle of it, and meanwhile the worker goes on renewing its leases.
 */
export async function runOnThread(
  job: Job,
  signal: AbortSignal,
): Promise<Ending & { printed: string }> {
  signal.throwIfAborted();
  const thread = new Worker(new URL('./sandbox-thread.js', import.meta.url), {
    workerData: { job, wasmModule: (quickJs ??= compileQuickJs()) },
    env: {},
    execArgv: [],
    resourceLimits: { stackSizeMb: THREAD_STACK_MB },
  });
  const stop = (): void => void thread.terminate();
  signal.addEventListener('abort', stop);

  let printed = '';
  let timer: NodeJS.Timeout | undefined;
  try {
    const ending = await new Promise<Ending>((resolve, reject) => {
      thread.on('message', (notice: Notice) => {
        if ('printed' in notice) {
          printed += notice.printed;
        } else if ('hasStarted' in notice) {
          timer = setTimeout(() => resolve({ ranLate: true }), job.limits.ms + GRACE_MS);
        } else {
          resolve(notice);
        }
      });
      // Node may report an error ahead of earlier messages, but it delivers them all before the exit.
      let crash = 'it was stopped';
      thread.on('error', (error) => (crash = messageOf(error)));
      thread.on('exit', () => {
        if (timer && !signal.aborted) resolve({ ranLate: false, crash });
        else reject(new Error(`The sandbox did not run: ${crash}.`));
      });
    });
    return { ...ending, printed };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    await thread.terminate();
  }
}
