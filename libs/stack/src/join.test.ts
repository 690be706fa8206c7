import { build } from 'esbuild';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { connect } from 'nats';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import type { JoinOptions, Stack } from './join';
import { obtainNatsServer, OLDEST_SUPPORTED_VERSION } from './nats-server/obtain';
import { processes, watchStack } from './test/processes';

/** Most looks start a `ps`. */
const SOON = { timeout: 30_000, interval: 150 };

let root: string;
let natsServer: string;
let joinStack: (options: JoinOptions) => Promise<Stack>;
let folder: string;
let teamFile: string;
let joined: Stack[];
let said: string[];

beforeAll(async () => {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'reeve-stack-')));
  fs.writeFileSync(join(root, 'package.json'), '{ "type": "module" }');
  await build({
    entryPoints: {
      stack: join(import.meta.dirname, 'index.ts'),
      keeper: join(import.meta.dirname, 'keeper-main.ts'),
      reeve: join(import.meta.dirname, 'test/stand-in-service.ts'),
    },
    outdir: root,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner: {
      js: "import { createRequire as from_ } from 'node:module'; const require = from_(import.meta.url);",
    },
  });
  natsServer = await obtainNatsServer({ environment: process.env, say() {} });
  ({ joinStack } = await import(join(root, 'stack.js')));
});

beforeEach(() => {
  folder = fs.mkdtempSync(join(root, 'team-'));
  teamFile = join(folder, 'team.yaml');
  fs.writeFileSync(teamFile, '');
  joined = [];
  said = [];
  vi.stubEnv('REEVE_HOME', undefined);
  // A search would try to start a program in each directory of PATH.
  vi.stubEnv('REEVE_NATS_SERVER', natsServer);
  // Reading certificates would slow the start of each service.
  vi.stubEnv('NODE_EXTRA_CA_CERTS', undefined);
});

afterEach(async () => {
  await Promise.all(joined.map((stack) => stack.leave()));
  vi.unstubAllEnvs();
});

afterAll(() => fs.rmSync(root, { recursive: true }));

const TWO_ROLES = { reader: {}, constructor: {} };

function services({
  version = 'v1',
  models = {},
  roles = { reader: {} },
  ...rest
}: Record<string, unknown> = {}) {
  const loaded = { version, models, team: { roles } };
  return { loaded, ...rest } as unknown as JoinOptions['services'];
}

const GOALS = 'reeve_desk_goals';

async function enter(options: Partial<JoinOptions> = {}) {
  const say = (line: string) => said.push(line);
  const defaults = { teamFile, teamName: 'desk', services: services(), say };
  const stack = await joinStack({ ...defaults, ...options });
  joined.push(stack);
  return stack;
}

async function onBus<T>(
  stack: Stack,
  use: (bus: Awaited<ReturnType<typeof connect>>) => T,
  login = {},
) {
  const bus = await connect({
    servers: stack.url,
    user: stack.user,
    pass: stack.password,
    ...login,
  });
  try {
    return await use(bus);
  } finally {
    await bus.close();
  }
}

/** Only the supervisor's user may. Its password is in the server's configuration. */
function createStream(stack: Stack) {
  const config = fs.readFileSync(join(dirname(stack.logFile), 'nats.conf'), 'utf8');
  const [, user, pass] = /user: "(desk.supervisor)"\s+password: "(.+)"/.exec(config)!;
  const login = { user, pass, inboxPrefix: `_REEVE_INBOX.${user}` };
  const request = JSON.stringify({ name: GOALS });
  return onBus(stack, (bus) => bus.request(`$JS.API.STREAM.CREATE.${GOALS}`, request), login);
}

async function hasStream(stack: Stack) {
  const reply = await onBus(stack, (bus) => bus.request(`$JS.API.STREAM.INFO.${GOALS}`));
  return reply.json().error === undefined;
}

const leftOver = () => processes().filter(({ command }) => command.includes(folder));

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Has the stack run a script in place of nats-server. `$server` is a real one. */
async function wrapServer(script: string, minimumVersion?: string) {
  vi.stubEnv('REEVE_NATS_SERVER', undefined);
  const server = await obtainNatsServer({ environment: process.env, say() {}, minimumVersion });
  const wrapper = join(folder, 'wrapper');
  fs.writeFileSync(wrapper, `#!/bin/sh\nserver='${server}'\n${script}\n`, { mode: 0o755 });
  vi.stubEnv('REEVE_NATS_SERVER', wrapper);
}

describe('the store', () => {
  test('is synced at every record by default, even if an older server made it', async () => {
    const posingAsNew = '[ $# = 1 ] && echo "nats-server: v2.10.0" || exec "$server" "$@"';
    await wrapServer(posingAsNew, OLDEST_SUPPORTED_VERSION);
    const before = await enter({ services: undefined });
    await createStream(before);
    await before.leave();

    const port = await freePort();
    await wrapServer(`exec "$server" "$@" --http_port ${port}`);
    vi.stubEnv('REEVE_NATS_SYNC', undefined);
    expect(await hasStream(await enter({ services: undefined }))).toBe(true);
    const monitored = await fetch(`http://127.0.0.1:${port}/jsz`);
    expect(await monitored.json()).toMatchObject({ config: { sync_always: true } });
  });

  test('is never given to a server that cannot sync it', async () => {
    await wrapServer('echo "nats-server: v2.9.10"');
    await expect(enter()).rejects.toThrow(/version 2.9.10. Give the path of nats-server 2.10 or/);
  });
});

describe('one command', () => {
  test('gets a bus and every service, and leaving ends them, the bus last', async () => {
    fs.writeFileSync(teamFile, 'litters');
    const stack = await enter({ services: services({ roles: TWO_ROLES }) });
    const running = watchStack(folder);
    expect(running.pids(`supervisor --team ${teamFile} --port 0 --activate`)).toHaveLength(1);
    expect(running.pids('reeve.js worker')).toHaveLength(2);
    expect(running.pids('sleep 600')).toHaveLength(2);

    await stack.leave();
    expect(leftOver()).toEqual([]);
    await expect.poll(running.all, SOON).toEqual([]);
    expect(fs.readFileSync(stack.logFile, 'utf8').match(/bus still up/g)).toHaveLength(3);
  });

  test('keeps the data and the password private, and the same for the next command', async () => {
    const first = await enter();
    const commands = watchStack(folder).all();
    await createStream(first);
    await expect(connect({ servers: first.url })).rejects.toThrow(/Authorization/);
    await first.leave();

    const directory = join(folder, '.reeve', 'desk');
    expect(fs.statSync(directory).mode & 0o777).toBe(0o700);
    expect(fs.readFileSync(join(directory, '.gitignore'), 'utf8')).toBe('*\n');
    expect(JSON.stringify(commands)).not.toContain(first.password);
    expect(fs.readFileSync(first.logFile, 'utf8')).not.toContain(first.password);

    const second = await enter({ services: undefined });
    expect(second).toMatchObject({ user: first.user, password: first.password });
    expect(await hasStream(second)).toBe(true);
  });

  test('works in a long REEVE_HOME with spaces, quotes and other scripts', async () => {
    const home = join(folder, `it's "私の" $HOME ${'long '.repeat(30)}home`);
    vi.stubEnv('REEVE_HOME', home);
    const [first, second] = [await enter(), await enter()];
    await createStream(first);
    expect(second.url).toBe(first.url);
    expect(fs.readdirSync(join(home, 'desk'))).toContain('jetstream');
  });

  test('is told when its data cannot be kept', async () => {
    vi.stubEnv('REEVE_HOME', join(teamFile, 'home'));
    await expect(enter()).rejects.toThrow(/^Cannot run the local stack in .* Set REEVE_HOME/);
  });

  test.each([
    ['misconfigured', /^MODEL_KEY is not set\. Set it\.$/],
    ['crashes', /^Cannot start worker \w+ \(code 1\): Error: The disk is on fire$/],
  ])('hears why a worker that is %s cannot start, and leaves nothing', async (how, message) => {
    fs.writeFileSync(teamFile, how);
    await expect(enter({ services: services({ roles: TWO_ROLES }) })).rejects.toMatchObject({
      name: 'UsageError',
      message: expect.stringMatching(message),
    });
    expect(leftOver()).toEqual([]);
  });

  test('leaves nothing if it is killed while the services start', async () => {
    fs.writeFileSync(teamFile, 'never ready');
    const options = JSON.stringify({
      teamFile,
      teamName: 'desk',
      services: services({ roles: TWO_ROLES }),
    });
    const script = `import('./stack.js').then((stack) => stack.joinStack({ ...${options}, say() {} }))`;
    const command = spawn(process.execPath, ['-e', script], { cwd: root, stdio: 'ignore' });
    const running = await vi.waitFor(() => watchStack(folder), SOON);
    await expect.poll(() => running.pids('reeve.js worker'), SOON).toHaveLength(2);

    command.kill('SIGKILL');
    await expect.poll(running.all, SOON).toEqual([]);
  });
});

describe('several commands', () => {
  test('share one stack when they start together, until the last has left', async () => {
    const [last, ...others] = await Promise.all([enter(), enter(), enter(), enter(), enter()]);
    const running = watchStack(folder);
    const workers = running.pids('reeve.js worker');
    expect(workers).toHaveLength(1);
    expect(others.map(({ url }) => url)).toEqual(others.map(() => last.url));

    await Promise.all(others.map((stack) => stack.leave()));
    expect(running.pids('reeve.js worker')).toEqual(workers);
    await last.leave();
    expect(leftOver()).toEqual([]);
  });

  test('one that arrives during a shutdown gets the next stack', async () => {
    fs.writeFileSync(teamFile, 'lingers');
    const first = await enter();
    const old = watchStack(folder);
    const leaving = first.leave();
    await expect.poll(() => fs.existsSync(`${teamFile}.draining`), SOON).toBe(true);

    const arriving = enter();
    fs.writeFileSync(`${teamFile}.release`, '');
    await Promise.all([leaving, arriving]);
    expect(watchStack(folder).keeper).not.toBe(old.keeper);
  });

  test('services run only while one needs them, with its environment and directory', async () => {
    await enter({ services: undefined });
    const running = watchStack(folder);
    expect(running.pids('reeve.js')).toEqual([]);

    vi.stubEnv('GREETING', 'hello\u2028there');
    vi.stubEnv('NATS_CREDS', 'of-another-bus.creds');
    const logs: unknown[] = [];
    const up = await enter({ onLog: (line) => logs.push(line) });
    const expected = { role: 'reader', cwd: process.cwd(), GREETING: 'hello\u2028there' };
    await expect.poll(() => logs, SOON).toContain(JSON.stringify(expected));

    await up.leave();
    expect(running.pids('reeve.js')).toEqual([]);
    await enter({ services: services({ version: 'v2' }) });
    expect(running.pids('reeve.js')).toHaveLength(2);
  });

  test('a later one gets its scale and its port', async () => {
    await enter();
    const port = await freePort();
    const up = await enter({ services: services({ scale: { reader: 3 }, port }) });
    expect(up.supervisorPort).toBe(port);
    expect(watchStack(folder).pids('--role reader')).toHaveLength(3);
  });

  test('a later one starts no worker for a role that `reeve up` has scaled to 0', async () => {
    await enter({
      services: services({ roles: TWO_ROLES, scale: { reader: 0 } }),
      onLog: () => {},
    });
    await enter({ services: services({ roles: TWO_ROLES }) });
    expect(watchStack(folder).pids('--role reader')).toEqual([]);
    expect(watchStack(folder).pids('--role constructor')).toHaveLength(1);
  });

  test('another version or file of the team is refused, and the first goes on', async () => {
    await enter();
    await expect(enter({ services: services({ version: 'v2' }) })).rejects.toThrow(
      /another version .* Restart `reeve up`/,
    );
    await expect(enter({ teamFile: join(folder, 'other.yaml') })).rejects.toThrow(
      `already running from ${teamFile}`,
    );
    expect(watchStack(folder).pids('reeve.js')).toHaveLength(2);
  });

  test('mustExist needs `reeve up`, not just another command', async () => {
    await expect(enter({ mustExist: true })).rejects.toThrow('Start `reeve up` first');
    expect(fs.readdirSync(folder)).toEqual(['team.yaml']);

    await enter();
    await expect(enter({ mustExist: true })).rejects.toThrow('Start `reeve up` first');

    const up = await enter({ onLog: () => {} });
    expect((await enter({ mustExist: true })).url).toBe(up.url);
  });
});

describe('when a process dies', () => {
  test('the supervisor and the bus come back on their ports', async () => {
    const stack = await enter();
    await createStream(stack);
    const running = watchStack(folder);

    process.kill(running.pids('reeve.js supervisor')[0]!, 'SIGKILL');
    await expect.poll(() => running.pids(`--port ${stack.supervisorPort} `), SOON).toHaveLength(1);
    expect(said).toContain('supervisor exited (SIGKILL), restarting');

    process.kill(running.pids('--config')[0]!, 'SIGKILL');
    await expect.poll(() => said, SOON).toContain('nats-server exited (SIGKILL), restarting');
    await expect.poll(() => hasStream(stack), SOON).toBe(true);
  });

  test('a worker that can no longer start is reported as the loss of the stack', async () => {
    const stack = await enter();
    fs.writeFileSync(teamFile, 'misconfigured');
    process.kill(watchStack(folder).pids('--role reader')[0]!, 'SIGKILL');
    expect((await stack.lost).message).toBe(
      'Cannot start worker reader (code 2): MODEL_KEY is not set. Set it.',
    );
  });

  test('the keeper takes even a frozen worker with it, and its successors agree on one', async () => {
    const stack = await enter();
    await createStream(stack);
    const old = watchStack(folder);
    process.kill(old.pids('--role reader')[0]!, 'SIGSTOP');
    process.kill(old.keeper, 'SIGKILL');
    expect((await stack.lost).message).toMatch(/^The local stack was stopped/);

    const [first, second, third] = await Promise.all([enter(), enter(), enter()]);
    expect(old.all()).toEqual([]);
    expect([second.url, third.url]).toEqual([first.url, first.url]);
    expect(await hasStream(first)).toBe(true);
    const names = fs.readdirSync(join(folder, '.reeve', 'desk'));
    expect(names.filter((name) => /^(claim|keeper)-/.test(name))).toHaveLength(2);
  });

  test('a server that outlives both keeper and watchdog still holds the lock', async () => {
    const stack = await enter({ services: undefined });
    const old = watchStack(folder);
    const [server] = old.pids('--config');
    process.kill(old.pids('reeve-watchdog')[0]!, 'SIGKILL');
    process.kill(old.keeper, 'SIGKILL');
    await stack.lost;

    const rival = spawn(process.execPath, [join(root, 'keeper.js'), 'unused'], {
      cwd: join(folder, '.reeve', 'desk'),
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    await once(rival, 'message');
    const names = fs.readdirSync(join(folder, '.reeve', 'desk'));
    process.kill(server!, 'SIGKILL');
    expect(names.filter((name) => name.startsWith('claim-'))).toEqual(['claim-1']);

    await enter({ services: undefined });
    expect(watchStack(folder).keeper).not.toBe(old.keeper);
  });
});

test("workers get the models' keys, and the supervisor does not", async () => {
  vi.stubEnv('GREETING', 'sk-secret');
  const models = { default: { model: 'any', apiKeyEnv: 'GREETING' } };
  const { logFile } = await enter({ services: services({ models }) });

  await vi.waitFor(() => {
    const log = fs.readFileSync(logFile, 'utf8');
    expect(log).toMatch(/"role":"reader".*"GREETING":"sk-secret"/);
    expect(log).toMatch(/\{"cwd".*"GREETING":"withheld"/);
  }, SOON);
});
