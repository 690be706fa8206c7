// No container engine is needed: buildah builds the Dockerfile, and runs the result in a chroot.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  statfsSync,
  writeFileSync,
} from 'node:fs';
import { freemem, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startNats } from '../support/nats';
import { baseFileSystem } from './base-image';
import { toolPath } from './tools';

const REPOSITORY = join(import.meta.dirname, '../..');
const BUILD_WITHIN_MS = 600_000;

const MEMORY_FOLDER = '/dev/shm';
const ROOM_FOR_LAYERS = 6 * 1024 ** 3;

/** Writing the layers to a disk would take most of the time. */
function scratchFolder() {
  const { bavail, bsize } = statfsSync(MEMORY_FOLDER);
  const mayExecute = !/ \/dev\/shm .*noexec/.test(readFileSync('/proc/mounts', 'utf8'));
  const fits = Math.min(bavail * bsize, freemem()) >= ROOM_FOR_LAYERS;
  return mkdtempSync(join(fits && mayExecute ? MEMORY_FOLDER : tmpdir(), 'reeve-image-'));
}

const scratch = scratchFolder();
const OVERLAY = ['--storage-driver=overlay', '--storage-opt=overlay.skip_mount_home=true'];
let storage;
let npmOptions;
let nats;

async function output(program, args) {
  const { stdout } = await promisify(execFile)(program, args, { cwd: REPOSITORY });
  return stdout.trim();
}

const buildah = (...args) => output(toolPath('buildah'), [...storage, ...args]);

/** Where overlays cannot be mounted, each layer is a full copy. */
async function chooseStorage() {
  const foldersOf = (name) => [`--root=${scratch}/${name}`, `--runroot=${scratch}/${name}-run`];
  storage = [...OVERLAY, ...foldersOf('overlay')];
  await buildah('info').catch(() => (storage = ['--storage-driver=vfs', ...foldersOf('vfs')]));
}

function build(tag, ...args) {
  return buildah(
    'bud',
    '--isolation=chroot',
    '--pull-never',
    `--tag=${tag}`,
    ...npmOptions,
    ...args,
  );
}

/** Lends the builds this machine's npm cache and registry, and its certificate authorities. */
async function lendNpm() {
  const setting = (name) => output('npm', ['config', 'get', name]);
  const lines = [
    'prefer-offline=true',
    'audit=false',
    'cache=/mnt/cache',
    `registry=${await setting('registry')}`,
  ];
  const volumes = [`${await setting('cache')}:/mnt/cache`];
  const authorities = process.env.NODE_EXTRA_CA_CERTS;
  if (authorities) {
    lines.push('cafile=/mnt/ca.pem');
    writeFileSync(join(scratch, 'pip.conf'), '[global]\ncert = /mnt/ca.pem');
    volumes.push(`${authorities}:/mnt/ca.pem:ro`, `${scratch}/pip.conf:/etc/pip.conf:ro`);
  }
  writeFileSync(join(scratch, 'npmrc'), lines.join('\n'));
  volumes.push(`${scratch}/npmrc:/root/.npmrc:ro`);
  return volumes.map((volume) => `--volume=${volume}`);
}

async function makeBase() {
  const container = await buildah('from', 'scratch');
  await output('cp', ['-a', `${await baseFileSystem()}/.`, await buildah('mount', container)]);
  await buildah('config', '--env=PATH=/opt/node/bin:/usr/local/bin:/usr/bin:/bin', container);
  await buildah('commit', '--rm', container, 'base');
}

/** `start` runs the image's entry point. buildah applies its user, folder and variables. */
async function containerOf(image) {
  const name = await buildah('from', '--pull-never', image);
  const { config } = JSON.parse(await buildah('inspect', '--type=image', image)).OCIv1;

  function start(args, env = {}) {
    const variables = Object.entries(env).map(([key, value]) => `--env=${key}=${value}`);
    const command = ['run', '--isolation=chroot', ...variables, name, '--', ...config.Entrypoint];
    const child = spawn(toolPath('buildah'), [...storage, ...command, ...args], {
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const seen = { stdout: '', stderr: '' };
    child.stdout.on('data', (text) => (seen.stdout += text));
    child.stderr.on('data', (text) => (seen.stderr += text));
    const ended = once(child, 'close').then(([code]) => ({ code, ...seen }));
    onTestFinished(async () => {
      child.kill();
      await ended;
    });
    return { seen, ended };
  }

  return { config, start, root: await buildah('mount', name) };
}

/** The Dockerfile's last stages, on top of the `runtime` stage that is built already. */
function buildWithTeam(tag, ...args) {
  const runtime = '--build-context=runtime=container-image://localhost/reeve';
  return build(tag, '--build-arg=BASE=base', runtime, ...args, '.');
}

async function pidWhenReady({ seen }) {
  await expect.poll(() => seen.stdout + seen.stderr).toMatch('"Ready"');
  return JSON.parse(seen.stdout.split('\n')[0]).pid;
}

beforeAll(async () => {
  npmOptions = await lendNpm();
  await chooseStorage();
  await makeBase();
  await build('reeve', '--build-arg=BASE=base', '--target=runtime', '.');
  await buildWithTeam('refund-desk');
  nats = await startNats();
}, BUILD_WITHIN_MS);

afterAll(async () => {
  await nats?.stop();
  await buildah('rm', '--all');
  await output('rm', ['-rf', scratch]);
}, BUILD_WITHIN_MS);

test('the image completes a goal as user 1000, writes only in /tmp, and drains on SIGTERM', async () => {
  const { config, start, root } = await containerOf('refund-desk');
  expect(config).toMatchObject({ User: '1000:1000', Entrypoint: ['reeve'], WorkingDir: '/team' });
  expect(config.Env).toContain('REEVE_TEAM=/team/team.yaml');
  expect(existsSync(join(root, 'opt/reeve/node_modules/jiti'))).toBe(true);
  expect(existsSync(join(root, 'opt/reeve/node_modules/vitest'))).toBe(false);
  expect(existsSync(join(root, 'usr/bin/python3'))).toBe(false);

  const env = { NATS_URL: nats.url, REEVE_TEAM: 'team.handlers.yaml' };
  const roles = ['investigator', 'reviewer', 'cashier', 'drafter'];
  const commands = [['supervisor'], ...roles.map((role) => ['worker', '--role', role])];
  const services = commands.map((command) => start([...command, '--port', '0'], env));
  const pids = await Promise.all(services.map(pidWhenReady));
  for (const pid of pids) {
    expect(readFileSync(`/proc/${pid}/status`, 'utf8')).toMatch(/Uid:\s1000\s/);
  }

  const run = await start(['run', 'Settle', '--input', '{"orderId":"A-1001"}', '--json'], env)
    .ended;
  expect(JSON.parse(run.stdout)).toMatchObject({ status: 'succeeded', output: { refunded: 48.5 } });

  for (const pid of pids) process.kill(pid, 'SIGTERM');
  for (const { ended } of services) {
    expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining('"Draining"') });
  }

  const written = (await output('find', [root, '-uid', '1000', '-printf', '/%P\n'])).split('\n');
  expect(written).toContain('/tmp/reeve/ledger.jsonl');
  expect(written.filter((path) => !path.startsWith('/tmp/'))).toEqual([]);
});

test(
  'TEAM brings another folder, with its dependencies',
  async () => {
    await buildWithTeam('release-check', '--build-arg=TEAM=examples/release-check');
    const { start, root } = await containerOf('release-check');

    const check = await start(['check', '--json']).ended;
    expect(check).toMatchObject({ code: 0, stderr: '' });
    expect(JSON.parse(check.stdout)).toMatchObject({ team: 'release-check' });
    expect(existsSync(join(root, 'team/node_modules/markdown-it'))).toBe(true);
    expect(existsSync(join(root, 'team/team.handlers.yaml'))).toBe(false);
  },
  BUILD_WITHIN_MS,
);

test(
  'the Dockerfile in the manual builds a team from another repository',
  async () => {
    const manual = readFileSync(join(REPOSITORY, 'docs/operating/image.md'), 'utf8');
    const files = {
      Dockerfile: /```dockerfile\n(.*?)```/s.exec(manual)[1],
      'package.json': JSON.stringify({ dependencies: { ms: '2' } }),
      'team.yaml': JSON.stringify({
        name: 'own',
        modules: ['./tools.mjs', './desk.py'],
        roles: {
          clock: { tools: ['parse', 'spell'] },
          agent: { command: ['python', 'agent.py'], cwd: 'agent' },
        },
        tasks: [{ id: 'work', role: 'agent' }],
      }),
      'requirements.txt': 'idna',
      'desk.py': 'import idna, reeve\n@reeve.tool\ndef spell(host: str): return idna.decode(host)',
      'agent/requirements.txt': 'six',
      'agent/agent.py': `import json, six, sys
print(json.dumps({"id": json.load(sys.stdin)["id"], "result": {"output": six.__file__}}))`,
      'tools.mjs': `
        import ms from 'ms';
        import { defineTool, z } from 'reeve';
        const input = z.object({ text: z.string() });
        export const tools = [
          defineTool({ name: 'parse', description: 'Parses', input, run: ({ text }) => ms(text) }),
        ];`,
    };
    const folder = join(scratch, 'own');
    mkdirSync(join(folder, 'agent'), { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    await build('own', folder);

    const { config, start } = await containerOf('own');
    const check = await start(['check', '--json']).ended;
    expect(check).toMatchObject({ code: 0, stderr: '' });
    expect(JSON.parse(check.stdout)).toMatchObject({ team: 'own', tools: ['parse', 'spell'] });
    expect(config.User).toBe('1000:1000');

    const env = { NATS_URL: nats.url };
    const services = [['supervisor'], ['worker', '--role', 'agent']].map((command) =>
      start([...command, '--port', '0'], env),
    );
    const pids = await Promise.all(services.map(pidWhenReady));
    const run = await start(['run', 'Work', '--json'], env).ended;
    expect(JSON.parse(run.stdout).output).toContain('/team/agent/.venv/');
    for (const pid of pids) process.kill(pid, 'SIGTERM');
  },
  BUILD_WITHIN_MS,
);
