import type { Stop } from '@reeve/contracts';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { prepareDirectory, unusableDirectory } from './directory';
import { obtainNatsServer } from './nats-server/obtain';
import type { LaunchReport } from './protocol';

const KEEPER = join(import.meta.dirname, 'keeper.js');

/**
 * Starts a keeper, and resolves once it or a rival has locked the directory. Until the caller lets
 * go of it, or dies, it stays even with no command connected.
 */
export async function launchKeeper(
  directory: string,
  team: string,
  say: (line: string) => void,
): Promise<Stop> {
  prepareDirectory(directory);
  const natsServer = await obtainNatsServer({ environment: process.env, say });

  // Node's options may name files relative to the command's directory, and reading certificates
  // would slow the start of a process that needs none. The services still get both.
  const { NODE_OPTIONS, NODE_EXTRA_CA_CERTS, ...env } = process.env;
  // Detached, so that Ctrl-C reaches only the command, and the stack can outlive it for another.
  const keeper = spawn(process.execPath, [KEEPER, natsServer, team], {
    cwd: directory,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });

  const { failure } = await new Promise<LaunchReport>((resolve) => {
    keeper.once('message', resolve);
    keeper.once('error', (error) => resolve({ failure: error.message }));
    keeper.once('disconnect', () => resolve({ failure: 'its keeper ended at once' }));
  });
  if (failure) throw unusableDirectory(directory, failure);

  keeper.unref();
  return () => {
    if (keeper.connected) keeper.disconnect();
  };
}
