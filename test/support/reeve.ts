import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { obtainNatsServer } from '@reeve/stack';

export const REEVE = fileURLToPath(new URL('../../dist/reeve.js', import.meta.url));
const PRELOAD = fileURLToPath(new URL('code-cache/preload.cjs', import.meta.url));
/** Benchmarks start the command as users do. So does a test that gives NODE_OPTIONS of its own. */
export const QUICK_START = process.env.VITEST && {
  NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(PRELOAD)}`,
};

// The commands then find it, and need nothing beyond loopback.
await obtainNatsServer({ environment: process.env, say: console.error });

/**
 * The settings of whoever runs the tests must not point them at a real bus, model or collector.
 * Reading their certificate authorities would add a tenth to each start.
 */
export function cleanEnvironment(env = {}) {
  const isSetting = (name) =>
    /^(NATS_|OPENAI_|OTEL_|TRACEPARENT|NODE_EXTRA_CA|REEVE_(?!NATS_SERVER|NATS_SYNC|CACHE))/.test(
      name,
    );
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !isSetting(name))),
    ...QUICK_START,
    ...env,
  };
}

/** Starts the built command. `output` grows as it runs, and `ended` adds the exit code. */
export function spawnReeve(
  args,
  { env, ipc = false, stdin = 'ignore', stdout = 'pipe', ...options } = {},
) {
  const child = spawn(process.execPath, [REEVE, ...args], {
    ...options,
    env: cleanEnvironment(env),
    stdio: [stdin, stdout, 'pipe', ...(ipc ? ['ipc'] : [])],
  });
  const output = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const ended = once(child, 'close').then(([code]) => ({
    code,
    ...output,
    json: () => JSON.parse(output.stdout),
  }));
  const kill = (signal) => child.kill(signal);
  return { child, output, ended, kill, dismiss: () => (kill('SIGKILL'), ended) };
}

/** Runs the built command to its end: `{ code, stdout, stderr, json() }`. */
export function reeve(args, options = {}) {
  return spawnReeve(args, options).ended;
}
