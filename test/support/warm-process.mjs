// Runs the built command again and again, for `warm.ts`. Its modules are loaded only once.
import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { useScripts } from './code-cache/preload.cjs';

// The first argument names the code cache.
const [entry, endOfOutput] = process.argv.slice(3);
const STREAMS = [process.stdout, process.stderr];
const HEARD_BY_COMMANDS = ['error', 'SIGINT', 'SIGTERM', 'disconnect', 'unhandledRejection'];
const exit = process.exit.bind(process);
let count = 0;
const startCommand = useScripts() ?? (() => import(`${pathToFileURL(entry)}?${count++}`));
/** A service that ends by itself, or by a test's signal, really exits. */
let staysOn = false;

const isAtWork = (resource) => resource !== 'PipeWrap' && resource !== 'Immediate';

function forgetListeners() {
  for (const event of HEARD_BY_COMMANDS) {
    for (const listener of process.listeners(event)) {
      if (listener !== leave) process.off(event, listener);
    }
  }
  for (const stream of STREAMS) stream.removeAllListeners('error');
}

function leave() {
  exit();
}

async function run({ args, cwd, env, umask, input, isKept }) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.umask(umask);
  process.argv = [process.execPath, entry, ...args];
  process.exitCode = 0;
  const stdin = Readable.from([input], { objectMode: false });
  Object.defineProperty(process, 'stdin', { value: stdin, configurable: true });
  staysOn = isKept;

  await new Promise((resolve) => {
    process.exit = (...code) => (staysOn ? resolve() : exit(...code));
    startCommand();
  });

  forgetListeners();
  // A socket closes at the end of a turn.
  await nextTurn();
  await nextTurn();
  // An exit would have ended what the command left running. That must not disturb the next one.
  const isClean = !process.getActiveResourcesInfo().some(isAtWork);
  for (const stream of STREAMS) stream.write(endOfOutput);
  process.send({ code: process.exitCode ?? 0, isClean });
}

process.on('disconnect', leave);
process.on('message', (message) => {
  if (message !== 'dismiss') return run(message);
  staysOn = true;
  process.emit('SIGTERM');
});
