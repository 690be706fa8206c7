import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { connect } from 'nats';
import { obtainNatsServer, OLDEST_SUPPORTED_VERSION } from '@reeve/stack';
import { dockerHost, startNatsContainer } from './nats-container';

export interface NatsServer {
  readonly url: string;
  /** Of the current process; it changes with `restart`. */
  readonly pid: number;
  /** Sends a signal, SIGKILL by default. After SIGKILL or SIGTERM it resolves once the server ended. */
  kill(signal?: NodeJS.Signals): Promise<void>;
  /** Kills the server if it still runs, and starts it again on the same port and storage. */
  restart(config?: string): Promise<void>;
  /** Ends the server and removes its storage. */
  stop(): Promise<void>;
}

export interface NatsCluster {
  /** Every node's, separated by commas. */
  url: string;
  nodes: NatsServer[];
  stop(): Promise<void>;
}

interface NatsOptions {
  /** Lines of nats.conf. They name a file as `..._file: "PATH"`. */
  config?: string;
  /** At most 2.11, which the container has. */
  minimumVersion?: string;
}

const LEADER_WITHIN_MS = 60_000;

const programs: Record<string, Promise<string>> = {};
const running = new Set<ChildProcess>();
process.once('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/**
 * A real NATS with JetStream: in a container if a Docker engine answers, and else a process. Both
 * give only what a container has, so that a test that needs more fails on every machine.
 */
export async function startNats({ config = '', minimumVersion }: NatsOptions = {}) {
  if (await dockerHost()) return startNatsContainer(config);
  const server = await startNatsProcess(config, minimumVersion);
  return { url: server.url, stop: () => server.stop() };
}

/** The local nats-server, for a test that signals it, restarts it, or has it listen on more ports. */
export async function startNatsProcess(config = '', minimumVersion?: string): Promise<NatsServer> {
  return startServer(await obtain(minimumVersion), config);
}

interface ClusterOptions {
  /** Where the nodes listen for each other. */
  ports?: number[];
  /** The URLs that a node dials, in place of those ports. */
  routesOf?: (node: number) => string[];
  /** More keys of each node's `cluster` block. */
  settings?: string;
  /** More lines of each node's configuration. */
  config?: string;
}

/** Three nodes that can hold replicated streams. */
export async function startCluster({
  ports,
  routesOf,
  settings = '',
  config = '',
}: ClusterOptions = {}): Promise<NatsCluster> {
  const program = await obtain('2.11');
  const routePorts = ports ?? (await freePorts(3));
  const direct = routePorts.map((port) => `nats://127.0.0.1:${port}`);
  const nodes: NatsServer[] = [];
  const stop = async () => void (await Promise.all(nodes.map((node) => node.stop())));

  try {
    for (const [index, port] of routePorts.entries()) {
      const routes = JSON.stringify(routesOf?.(index) ?? direct);
      const cluster = `cluster { name: test, listen: "127.0.0.1:${port}", routes: ${routes}\n${settings} }`;
      nodes.push(await startServer(program, `server_name: node${index}\n${cluster}\n${config}`));
    }
    await Promise.all(nodes.map((node) => untilLeaderAnswers(node.url)));
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: nodes.map((node) => node.url).join(','), nodes, stop };
}

function obtain(minimumVersion = OLDEST_SUPPORTED_VERSION): Promise<string> {
  const options = { environment: process.env, say: console.error, minimumVersion };
  return (programs[minimumVersion] ??= obtainNatsServer(options));
}

async function startServer(program: string, config: string): Promise<NatsServer> {
  const directory = await mkdtemp(join(tmpdir(), 'reeve-nats-'));
  const configFile = join(directory, 'nats.conf');
  await writeFile(configFile, `${config}\n`);

  const args = ['-c', configFile, '-js', '-sd', directory, '-a', '127.0.0.1'];
  const removeStorage = () => rm(directory, { recursive: true, force: true });
  let current = await launch(program, [...args, '-p', '-1']).catch(async (error) => {
    await removeStorage();
    throw error;
  });

  async function kill(signal: NodeJS.Signals = 'SIGKILL') {
    current.child.kill(signal);
    if (signal === 'SIGKILL' || signal === 'SIGTERM') await current.ended;
  }

  return {
    url: `nats://127.0.0.1:${current.port}`,
    get pid() {
      return current.child.pid!;
    },
    kill,
    async restart(newConfig = config) {
      await kill();
      await writeFile(configFile, `${newConfig}\n`);
      current = await launch(program, [...args, '-p', current.port]);
    },
    async stop() {
      await kill();
      await removeStorage();
    },
  };
}

async function launch(program: string, args: string[]) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  running.add(child);
  const ended = once(child, 'close').finally(() => running.delete(child));

  const port = await new Promise<string>((resolve, reject) => {
    let listening = '';
    let lastLine = '';
    createInterface(child.stderr).on('line', (line) => {
      lastLine = line;
      listening = /client connections on \S+:(\d+)/.exec(line)?.[1] ?? listening;
      if (line.endsWith('Server is ready')) resolve(listening);
    });
    ended.then(() => reject(new Error(`nats-server did not start: ${lastLine}`)), reject);
  });
  return { child, port, ended };
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Only the meta leader answers for the list of streams. */
async function untilLeaderAnswers(url: string): Promise<void> {
  const connection = await connect({ servers: url });
  const answers = () =>
    connection.request('$JS.API.STREAM.NAMES', '', { timeout: 250 }).then(
      (reply) => !reply.json<{ error?: object }>().error,
      () => false,
    );
  try {
    const deadline = Date.now() + LEADER_WITHIN_MS;
    while (!(await answers())) {
      if (Date.now() > deadline) throw new Error(`The cluster at ${url} elected no leader.`);
      await delay(50);
    }
  } finally {
    await connection.close();
  }
}
