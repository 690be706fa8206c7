// The checks that look at the assignment's copy of the workspace.
import { messageOf, preview, type CheckSpec } from '@reeve/contracts';
import type { Session } from '../session';
import { runCommand } from './command';
import { ConfinedFiles, FileFault } from './confined-files';

/** With the command's name, it fits in a rejection, which is cut at its end. */
const FEEDBACK_CHARACTERS = 1500;

async function problemsOfCommand(session: Session, command: string): Promise<string[]> {
  const { exitCode, output, timedOut } = await runCommand(session, command, session.signal);
  if (exitCode === 0) return [];

  const ending = timedOut ? 'ran out of time' : `exited with ${exitCode}`;
  const tail = output.trimEnd().slice(-FEEDBACK_CHARACTERS);
  const shown = tail === '' ? 'It wrote nothing.' : `Its output ends:\n${tail}`;
  return [`The command ${preview(command)} ${ending}. ${shown}`];
}

async function requireJson(copy: ConfinedFiles, path: string): Promise<void> {
  // Unlike `toString`, this drops a byte order mark.
  const text = new TextDecoder().decode(await copy.read(path));
  try {
    JSON.parse(text);
  } catch (error) {
    throw new FileFault(path, `is not valid JSON: ${messageOf(error)}.`);
  }
}

export async function problemsOfCopy(
  session: Session,
  check: Exclude<CheckSpec, string>,
): Promise<string[]> {
  if ('command' in check) return problemsOfCommand(session, check.command);

  const copy = await ConfinedFiles.of(session);
  try {
    if ('fileExists' in check) await copy.requireExisting(check.fileExists);
    else await requireJson(copy, check.jsonValid);
    return [];
  } catch (error) {
    if (error instanceof FileFault) return [error.message];
    throw error;
  }
}
