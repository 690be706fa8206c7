import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const RUNNER = new URL('../../tools/run-script.mjs', import.meta.url);
const LONGEST_MS = 10 * 60_000;

export interface Script<Message> {
  child: ChildProcess;
  /** The first that it sent. */
  message: Message;
  ended: Promise<unknown>;
}

/** Starts a TypeScript file in a new process, where `scriptInput()` gives `input`. `wrapper` goes before the command. */
export async function startScript<Message>(
  file: URL,
  input: unknown,
  wrapper: string[] = [],
): Promise<Script<Message>> {
  const path = fileURLToPath(file);
  // DBOS makes pg warn at every start.
  const [execPath, ...execArgv] = [...wrapper, process.execPath, '--no-deprecation'];
  const child = fork(RUNNER, [path, JSON.stringify(input)], {
    execPath,
    execArgv,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    timeout: LONGEST_MS,
  });
  const ended = once(child, 'close');
  const message = await new Promise<Message>((resolve, reject) => {
    child.once('message', resolve);
    ended.then(
      ([code, signal]) => reject(new Error(`${path} ended with ${signal ?? code}.`)),
      reject,
    );
  });
  return { child, message, ended };
}

/** Also ties the script's life to its parent's. */
export function scriptInput<Input>(): Input {
  process.once('disconnect', () => process.exit());
  exitOnSignals();
  return JSON.parse(process.argv[2]!) as Input;
}

/** A signal alone would skip the `exit` listeners, which end the servers. */
export function exitOnSignals(): void {
  process.once('SIGINT', () => process.exit(130));
  process.once('SIGTERM', () => process.exit(143));
}
