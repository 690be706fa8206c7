// Most commands take far longer to load than to run, so these share processes that stay loaded.
import { type ChildProcess, fork } from 'node:child_process';
import { cleanEnvironment, REEVE } from './reeve';

const idle = new Set<ChildProcess>();

function startProcess(): ChildProcess {
  const child = fork(new URL('warm-process.mjs', import.meta.url), [REEVE], {
    env: cleanEnvironment(),
    execArgv: [],
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  child.once('exit', () => idle.delete(child)).unref();
  child.channel?.unref();
  return child;
}

/**
 * Like `reeve`, for a command that reads no stdin, starts no services and needs no options of Node's.
 * A team's module is loaded once, so the test must not rewrite it.
 */
export async function warmReeve(args, { cwd = process.cwd(), env = {} } = {}) {
  const [child = startProcess()] = idle;
  idle.delete(child);
  const { isClean, ...result } = await new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`reeve ${args.join(' ')} crashed.`));
    child.once('exit', fail).once('message', (reply) => (child.off('exit', fail), resolve(reply)));
    child.send({ args: args.map(String), cwd, env: cleanEnvironment(env), umask: process.umask() });
  });
  if (isClean) idle.add(child);
  else child.kill('SIGKILL');
  return { ...result, json: () => JSON.parse(result.stdout) };
}
