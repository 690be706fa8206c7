// A private Restate server on free loopback ports.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts } from '../../test/support/nats';

const HOST = '127.0.0.1';

export interface RestateServer {
  adminUrl: string;
  ingressUrl: string;
  pid: number;
  stop: () => Promise<void>;
}

/** The package's own command is a wrapper, which would not pass a signal on. */
function program(): string {
  const name = `@restatedev/restate-server-${process.platform}-${process.arch}`;
  return createRequire(import.meta.url).resolve(`${name}/bin/restate-server`);
}

/** It may not answer yet. */
export async function startRestateServer(fsync: boolean): Promise<RestateServer> {
  const folder = mkdtempSync(join(tmpdir(), 'restate-'));
  const [nodePort, adminPort, ingressPort] = await freePorts(3);
  const settings = {
    'base-dir': folder,
    'disable-telemetry': true,
    // Its check for a newer release fails, since a trial reaches only loopback.
    'log-filter': 'error,octocrab=off',
    'listen-mode': 'tcp',
    'bind-ip': HOST,
    'bind-port': nodePort,
    'advertised-host': HOST,
    'admin.bind-address': `${HOST}:${adminPort}`,
    'ingress.bind-address': `${HOST}:${ingressPort}`,
    // The default of 24 is meant for many cores.
    'default-num-partitions': 1,
    // Every commit goes through the log server. All other state is rebuilt from its log.
    'log-server.rocksdb-disable-wal-fsync': !fsync,
  };
  const file = join(folder, 'restate.toml');
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  writeFileSync(file, lines.join('\n'));

  // A developer's own RESTATE_ variables would override the file.
  const server = spawn(program(), ['--config-file', file, '--no-logo'], {
    env: {},
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const ended = once(server, 'close');
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);

  return {
    adminUrl: `http://${HOST}:${adminPort}`,
    ingressUrl: `http://${HOST}:${ingressPort}`,
    pid: server.pid!,
    async stop() {
      kill();
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
