// Runs the built command again and again, for `warm.ts`. Its modules are loaded only once.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const [, , entry] = process.argv;
const STREAMS = ['stdout', 'stderr'];
let count = 0;

const isAtWork = (resource) => resource !== 'PipeWrap' && resource !== 'Immediate';

process.on('disconnect', process.exit.bind(process));
process.exit = () => {};

process.on('message', async ({ args, cwd, env, umask }) => {
  const output = { stdout: '', stderr: '' };
  for (const name of STREAMS) {
    process[name].removeAllListeners('error').write = (text, done) => {
      output[name] += text;
      if (typeof done === 'function') done();
      return true;
    };
  }
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.umask(umask);
  process.argv = [process.execPath, entry, ...args];
  process.exitCode = 0;
  process.removeAllListeners('SIGINT');

  await import(`${pathToFileURL(entry)}?${count++}`);

  // A socket closes at the end of a turn.
  await nextTurn();
  await nextTurn();
  // An exit would have ended what the command left running. That must not disturb the next one.
  const isClean = !process.getActiveResourcesInfo().some(isAtWork);
  process.send({ code: process.exitCode ?? 0, ...output, isClean });
});
