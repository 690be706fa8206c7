// Most commands take far longer to load than to run, so these share processes that stay loaded.
import { type ChildProcess, fork } from 'node:child_process';
import { cleanEnvironment, REEVE, spawnReeve } from './reeve';

const END_OF_OUTPUT = '<the command has ended>';
const SERVICES = ['supervisor', 'worker'];
/** A service that takes longer to drain is killed. */
const DRAIN_MS = 500;

/** Node, or a library, reads these once in a process. */
const READ_ONCE = /^(NODE_|OTEL_|TMPDIR|TZ)|_proxy$/i;

/** By kind, so that a process has loaded what it needs. */
const idle = new Map<string, Set<ChildProcess>>();

/** Benchmarks start each command as users do. */
export function canBeWarm(env): boolean {
  return Boolean(process.env.VITEST) && !Object.keys(env).some((name) => READ_ONCE.test(name));
}

function processFrom(pool: Set<ChildProcess>, kind: string): ChildProcess {
  // The last to be used has compiled the most.
  const used = [...pool].at(-1);
  if (used && pool.delete(used)) return used;

  const child = fork(new URL('warm-process.mjs', import.meta.url), [kind, REEVE, END_OF_OUTPUT], {
    env: cleanEnvironment(),
    execArgv: [],
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  child.once('exit', () => pool.delete(child));
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8');
  for (const handle of [child, child.channel, child.stdout, child.stderr]) handle.unref();
  return child;
}

/** Adds what the command writes to `output`, and resolves when it has written all. */
function collect(child: ChildProcess, name: string, output): Promise<void> {
  return new Promise((resolve) => {
    child[name].removeAllListeners('data').on('data', (text) => {
      const tail = output[name].slice(-END_OF_OUTPUT.length) + text;
      output[name] += text;
      if (!tail.endsWith(END_OF_OUTPUT)) return;
      output[name] = output[name].slice(0, -END_OF_OUTPUT.length);
      resolve();
    });
  });
}

/**
 * Like `spawnReeve`, with `input` as all of stdin. A team's module is loaded once, so the test
 * must not rewrite it. A service can be signalled like any other, and `dismiss` frees its process.
 */
export function spawnWarm(args, { cwd = process.cwd(), env = {}, input = '' } = {}) {
  const isService = SERVICES.includes(args[0]);
  const kind = isService ? args[0] : 'command';
  const pool = idle.get(kind) ?? new Set();
  idle.set(kind, pool);
  const child = processFrom(pool, kind);
  const output = { stdout: '', stderr: '' };
  let hasEnded = false;
  let wasKilled = false;

  async function untilEnded() {
    const written = Promise.all(['stdout', 'stderr'].map((name) => collect(child, name, output)));
    const { code, isClean } = await new Promise((resolve) => {
      child.removeAllListeners('close').once('close', (code) => resolve({ code }));
      child.removeAllListeners('message').on('message', (message) => {
        if ('code' in message) void written.then(() => resolve(message));
      });
    });
    hasEnded = true;
    if (isClean && !wasKilled) pool.add(child);
    else child.kill('SIGKILL');
    return { code, ...output, json: () => JSON.parse(output.stdout) };
  }

  const ended = untilEnded();
  const settings = { cwd, env: cleanEnvironment(env), umask: process.umask(), isKept: !isService };
  child.send({ args: args.map(String), input, ...settings });

  function kill(signal) {
    // By then its process may serve another command.
    if (hasEnded) return;
    wasKilled ||= signal === 'SIGKILL';
    child.kill(signal);
  }

  async function dismiss() {
    if (hasEnded) return;
    const timer = setTimeout(kill, DRAIN_MS, 'SIGKILL');
    // It may have just died, and is then as good as dismissed.
    child.send('dismiss', () => {});
    await ended;
    clearTimeout(timer);
  }

  return { child, output, ended, kill, dismiss };
}

/** Warm, unless the test asks for `cold` or gives what only a new process can take. */
export function startReeve(args, { cold = false, ...options }) {
  const isWarm = !cold && !options.stdout && canBeWarm(options.env);
  return (isWarm ? spawnWarm : spawnReeve)(args, options);
}

/** Like `reeve`, in a process that stays loaded. */
export function warmReeve(args, options = {}) {
  return spawnWarm(args, options).ended;
}
