// nats-server in a container, by Testcontainers.
import { execFile } from 'node:child_process';

const IMAGE = 'nats:2.11';
const CLIENT_PORT = 4222;
const CONFIG_FILE = '/etc/nats/test.conf';
/** Such as `cert_file: "/tmp/server.pem"`. */
const NAMED_FILE = /_file: "([^"]+)"/g;

let engineProbe: Promise<string | undefined> | undefined;

/** Where the ports of containers are published. Nothing if no Docker engine answers. */
export function dockerHost(): Promise<string | undefined> {
  return (engineProbe ??= findEngine());
}

async function findEngine(): Promise<string | undefined> {
  // This fails unless the engine replies too, and spares a machine without one a slow import.
  const error = await new Promise((resolve) => {
    execFile('docker', ['version'], { timeout: 5000 }, resolve);
  });
  if (error) return undefined;

  const { getContainerRuntimeClient } = await import('testcontainers');
  const { host } = (await getContainerRuntimeClient()).info.containerRuntime;
  return host === 'localhost' ? '127.0.0.1' : host;
}

/** Not `NatsContainer`, which always demands a password. The files that `config` names keep their paths. */
export async function startNatsContainer(config: string) {
  const { GenericContainer, Wait } = await import('testcontainers');
  const files = [...config.matchAll(NAMED_FILE)].map(([, path = '']) => path);
  const container = await new GenericContainer(IMAGE)
    .withCopyContentToContainer([{ content: `${config}\n`, target: CONFIG_FILE }])
    .withCopyFilesToContainer(files.map((path) => ({ source: path, target: path })))
    .withCommand(['-c', CONFIG_FILE, '-js'])
    .withExposedPorts(CLIENT_PORT)
    .withWaitStrategy(Wait.forLogMessage('Server is ready'))
    .start();
  return {
    url: `nats://${await dockerHost()}:${container.getMappedPort(CLIENT_PORT)}`,
    stop: async () => void (await container.stop()),
  };
}
