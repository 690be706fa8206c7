// Stands in for a container runtime. Each container is a process with a loopback address of its own,
// and with its host names and paths replaced by real ones. Nothing else about it changes.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import { obtainNatsServer } from '@reeve/stack';
import { REFUND_DESK } from '../support/deploy-files';
import { REEVE, reeve } from '../support/reeve';

export async function createContainers(workspace) {
  const natsServer = await obtainNatsServer({
    environment: process.env,
    say: console.error,
    minimumVersion: '2.11',
  });
  const programs = { 'nats-server': [natsServer], reeve: [process.execPath, REEVE] };
  const teamFolder = workspace.path(dirname(REFUND_DESK));
  const network = `127.${randomInt(1, 255)}.${randomInt(1, 255)}`;
  const addresses = new Map();
  const running = [];

  function addHost(host) {
    if (!addresses.has(host)) addresses.set(host, `${network}.${addresses.size + 1}`);
  }

  /** Replaces each host that has a port. One that nothing has would not resolve in a deployment either. */
  function resolve(text) {
    return text.replace(/(?<=^|\/\/|@)[a-z][\w.-]*(?=:\d)/g, (host) => {
      if (!addresses.has(host)) throw new Error(`No container has the name ${host}.`);
      return addresses.get(host);
    });
  }

  /** `files` maps a path in the container to its text, and `volumes` lists its writable folders. */
  function start(host, { command, env, files = {}, volumes }) {
    addHost(host);
    const root = mkdtempSync(workspace.path('container-'));
    const paths = new Map([
      ['/team', teamFolder],
      ...[...volumes, ...Object.keys(files)].map((path, index) => [path, join(root, `${index}`)]),
    ]);
    const mounted = new RegExp(`(?<=^|")(${[...paths.keys()].join('|')})(?=$|/|")`, 'g');
    const localise = (text) =>
      resolve(text)
        .replaceAll('0.0.0.0', addresses.get(host))
        .replace(mounted, (path) => paths.get(path));

    for (const [path, text] of Object.entries(files)) {
      writeFileSync(paths.get(path), localise(text));
    }
    const [program, ...args] = [...programs[command[0]], ...command.slice(1).map(localise)];
    const child = spawn(program, args, {
      cwd: teamFolder,
      env: Object.fromEntries(Object.entries(env).map(([name, text]) => [name, localise(text)])),
    });
    const container = { child, log: '', ended: once(child, 'close') };
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => (container.log += text));
    }
    running.push(container);

    return {
      host,
      async kill() {
        child.kill('SIGKILL');
        await container.ended;
      },
      async untilAnswers(port, path) {
        async function probe() {
          const url = `http://${addresses.get(host)}:${port}${path}`;
          const reply = await fetch(url).catch(() => undefined);
          if (!reply?.ok) throw new Error(`${host} fails ${path}:\n${container.log.slice(-2000)}`);
        }
        await vi.waitFor(probe, { timeout: 60_000, interval: 200 });
      },
    };
  }

  return {
    addHost,
    resolve,
    start,
    /** Runs a command as refund-desk's client. */
    asClient(url, secrets, args) {
      const env = {
        NATS_URL: resolve(url),
        NATS_USER: 'refund-desk-handlers.client',
        NATS_PASSWORD: secrets.NATS_PASSWORD_CLIENT,
      };
      return reeve([...args, '--json', '--team', workspace.path(REFUND_DESK)], { env });
    },
    logs: () => running.map(({ log }) => log).join(''),
    async stop() {
      for (const { child } of running) child.kill('SIGKILL');
      await Promise.all(running.map(({ ended }) => ended));
    },
  };
}
