import { createHash } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { create } from 'tar';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { obtainNatsServer } from './obtain';
import { versionOf } from './version';

/** Later than any server that this machine may have in /usr/sbin. */
const MINIMUM = '9.9';

let folder: string;
let cache: string;
let release: Server;
let releaseFiles: Map<string, Uint8Array | string>;
let said: string[];

beforeEach(async () => {
  folder = fs.mkdtempSync(join(tmpdir(), 'reeve obtain-'));
  cache = join(folder, 'cache');
  said = [];
  releaseFiles = new Map();
  release = createServer((request, response) => {
    const file = releaseFiles.get(request.url!.slice(1));
    response.writeHead(file ? 200 : 404).end(file);
  }).listen(0, '127.0.0.1');
  await once(release, 'listening');
  runOn('darwin', 'arm64');
});

afterEach(() => {
  vi.restoreAllMocks();
  release.close();
  fs.rmSync(folder, { recursive: true });
});

function runOn(platform: NodeJS.Platform, arch: NodeJS.Architecture) {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  vi.spyOn(process, 'arch', 'get').mockReturnValue(arch);
}

/** With an empty PATH there is no apt-get, so only the release is left. */
function obtain(environment: Record<string, string> = {}) {
  const { port } = release.address() as AddressInfo;
  return obtainNatsServer({
    environment: {
      PATH: join(folder, 'empty'),
      REEVE_CACHE: cache,
      REEVE_NATS_RELEASE_URL: `http://127.0.0.1:${port}/`,
      ...environment,
    },
    say: (line) => said.push(line),
    minimumVersion: MINIMUM,
  });
}

function writeServer(path: string, version: string) {
  const program = join(folder, path);
  fs.mkdirSync(dirname(program), { recursive: true });
  fs.writeFileSync(program, `#!/bin/sh\necho "nats-server: v${version}"\n`, { mode: 0o755 });
  return program;
}

function publish(file: string, archive: Uint8Array) {
  const digest = createHash('sha256').update(archive).digest('hex');
  releaseFiles.set(file, archive);
  releaseFiles.set('SHA256SUMS', `${'0'.repeat(64)}  other.tar.gz\n${digest}  ${file}\n`);
}

function publishTar(platform: string) {
  const name = `nats-server-v2.14.5-${platform}`;
  const file = join(folder, 'archive.tar.gz');
  writeServer(`${name}/nats-server`, '9.10.0');
  create({ file, cwd: folder, gzip: true, sync: true }, [name]);
  publish(`${name}.tar.gz`, fs.readFileSync(file));
  return `${name}.tar.gz`;
}

test('prefers the named server, then the first on PATH that is new enough', async () => {
  const named = writeServer('named/server', '9.9.0');
  const old = writeServer('old/nats-server', '9.8.20');
  const installed = writeServer('new/nats-server', '9.10.0');
  const PATH = `${dirname(old)}:${dirname(installed)}`;

  expect(await obtain({ PATH, REEVE_NATS_SERVER: named })).toBe(named);
  expect(await obtain({ PATH })).toBe(installed);
  expect(said).toEqual([]);
});

test('refuses a named server that is missing or too old, rather than use another', async () => {
  publishTar('darwin-arm64');
  await expect(obtain({ REEVE_NATS_SERVER: join(folder, 'missing') })).rejects.toThrow(
    /^REEVE_NATS_SERVER names .*missing, which is not a nats-server that runs here/,
  );
  await expect(obtain({ REEVE_NATS_SERVER: writeServer('old', '2.9.10') })).rejects.toThrow(
    'which is version 2.9.10. Give the path of nats-server 9.9 or later',
  );
});

test('fetches the release into the XDG cache once, and says so', async () => {
  publishTar('darwin-arm64');
  const environment = { REEVE_CACHE: '', XDG_CACHE_HOME: cache };
  const program = await obtain(environment);
  expect(dirname(program)).toBe(join(cache, 'reeve'));
  expect(await versionOf(program)).toBe('9.10.0');

  expect(await obtain(environment)).toBe(program);
  expect(said).toEqual([expect.stringMatching(/^Fetching nats-server from its makers' release/)]);
});

test('fetches nothing on Windows, where the local stack cannot run', async () => {
  runOn('win32', 'x64');
  await expect(obtain()).rejects.toThrow('needs Linux, macOS or WSL');
  expect(said).toEqual([]);
});

test('fetches at the same time leave one whole program, and a damaged one is replaced', async () => {
  publishTar('darwin-arm64');
  const [program, ...others] = await Promise.all([obtain(), obtain(), obtain()]);
  expect(others).toEqual([program, program]);
  expect(fs.readdirSync(cache)).toHaveLength(1);

  fs.writeFileSync(program, '');
  expect(await versionOf(await obtain())).toBe('9.10.0');
});

test('keeps nothing of an archive that differs from its published digest', async () => {
  releaseFiles.set(publishTar('darwin-arm64'), 'altered');
  await expect(obtain()).rejects.toThrow('does not have the expected SHA-256 digest');
  expect(fs.readdirSync(cache)).toEqual([]);
});

test('a copy of the release cannot vouch for itself where the digest is pinned', async () => {
  runOn('linux', 'x64');
  publishTar('linux-amd64');
  await expect(obtain()).rejects.toThrow('does not have the expected SHA-256 digest');
});

test('fails with one line that names the cause and the remedy', async () => {
  await expect(obtain()).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(/^Could not fetch .*HTTP 404.* set REEVE_NATS_SERVER .*\.$/),
  });
  await expect(obtain({ REEVE_CACHE: join(writeServer('file', '1'), 'cache') })).rejects.toThrow(
    'Set REEVE_CACHE to a folder that you can write to',
  );
});
