// A network namespace that has loopback and nothing else.
import { spawnSync } from 'node:child_process';
import { UsageError } from '@reeve/contracts';

/** What to put before a command. Each program gives way to the next, so the command keeps the process id. */
export const OFFLINE = [
  ...['unshare', '--map-root-user', '--net'],
  ...['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'],
];

export function requireOffline(system: string): void {
  const [program, ...args] = OFFLINE;
  const { status, error, stderr } = spawnSync(program!, [...args, 'true'], { encoding: 'utf8' });
  if (status === 0) return;
  throw new UsageError(
    `${system} runs in a network namespace, and none could be made: ${error?.message ?? stderr.trim()}. Install unshare and ip, and allow user namespaces. Or name the other systems in --systems.`,
  );
}
