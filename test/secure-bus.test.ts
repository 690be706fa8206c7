import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nkeys } from 'nats';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from './support/certificates';
import { freePorts, startNats, startNatsProcess } from './support/nats';
import { dockerHost } from './support/nats-container';
import { createOperator } from './support/operator';
import { spawnWarm, warmReeve } from './support/warm';

const natsHost = await dockerHost();
const folder = mkdtempSync(join(tmpdir(), 'reeve-secure-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

write(
  'module.mjs',
  `export const tools = [{ name: 'text.echo', description: 'Echoes', effect: 'read', input: { type: 'object' }, run: (args) => args }];`,
);
const REEVE_TEAM = write(
  'team.json',
  JSON.stringify({
    name: 'secure',
    modules: ['./module.mjs'],
    roles: { echo: { description: 'Echoes.', tools: ['text.echo'] } },
    tasks: [{ id: 'echo', role: 'echo', tool: 'text.echo', inputs: { said: '{{goal}}' } }],
    output: 'echo',
  }),
);

/** Runs a supervisor, a worker and a client, all with these settings. */
async function expectGoalToComplete(settings) {
  const env = { REEVE_TEAM, ...settings };
  for (const command of [['supervisor'], ['worker', '--role', 'echo']]) {
    const { output, dismiss } = spawnWarm([...command, '--port', '0'], { env });
    onTestFinished(dismiss);
    await expect.poll(() => output.stdout + output.stderr).toMatch('"Ready"');
  }

  const run = await warmReeve(['run', 'Hello', '--json'], { env });
  expect(run.json()).toMatchObject({ status: 'succeeded', output: { said: 'Hello' } });
}

async function refusalWith(settings) {
  const { code, stdout, stderr } = await warmReeve(['runs'], { env: { REEVE_TEAM, ...settings } });
  expect(code).toBe(2);
  return (stdout + stderr).replace(/\s+/g, ' ');
}

describe('mutual TLS', () => {
  const authority = createAuthority('Test authority');
  const otherAuthority = createAuthority('Other authority');
  const server = authority.issue('server', natsHost);
  const client = authority.issue('client');
  const stranger = otherAuthority.issue('stranger');
  const files = {
    NATS_CA: write('ca.pem', authority.cert),
    NATS_CERT: write('client.pem', client.cert),
    NATS_KEY: write('client.key', client.key),
  };
  const strangerFiles = {
    NATS_CERT: write('stranger.pem', stranger.cert),
    NATS_KEY: write('stranger.key', stranger.key),
  };
  const configFor = ({ name, cert, key }, more = '') => `tls {
    cert_file: "${write(`${name}.pem`, cert)}", key_file: "${write(`${name}.key`, key)}"
    ca_file: "${files.NATS_CA}", verify: true, ${more || 'timeout: 30'}
  }`;
  let nats;

  beforeAll(async () => {
    nats = await startNats({ config: configFor(server) });
  });
  afterAll(() => nats?.stop());

  test('carries a goal', async () => {
    await expectGoalToComplete({ ...files, NATS_URL: nats.url.replace('nats:', 'tls:') });
  });

  async function expectExplained(_, change, expected) {
    const message = await refusalWith({ ...files, NATS_URL: nats.url, ...change });
    expect(message).toContain(expected);
    expect(message).not.toContain(client.key.split('\n')[1]);
  }

  test.each([
    ['no authority', { NATS_CA: '' }, 'Set NATS_CA'],
    ['another authority', { NATS_CA: write('other.pem', otherAuthority.cert) }, 'Set NATS_CA'],
    ['a missing file', { NATS_CA: join(folder, 'absent') }, 'NATS_CA: there is no such file'],
    ['a key for an authority', { NATS_CA: files.NATS_KEY }, 'without a certificate'],
    ['a certificate without its key', { NATS_KEY: '' }, 'Set both'],
    ['the wrong key', { NATS_KEY: strangerFiles.NATS_KEY }, 'not a certificate and its key'],
    ['a key in place of its path', { NATS_KEY: client.key }, 'Cannot read NATS_KEY'],
  ])('explains %s', expectExplained);

  // Each is tried for some seconds.
  test.concurrent.each([
    ['no client certificate', { NATS_CERT: '', NATS_KEY: '' }, 'Set NATS_CERT and NATS_KEY'],
    ["a stranger's certificate", strangerFiles, 'Set NATS_CERT and NATS_KEY'],
  ])('explains %s', expectExplained);

  test("refuses a server with another host's certificate", async () => {
    const other = await startNats({ config: configFor(authority.issue('localhost', '127.0.0.2')) });
    onTestFinished(other.stop);
    expect(await refusalWith({ ...files, NATS_URL: other.url })).toContain(
      'a host name that is in',
    );
  });

  describe('with the handshake first', () => {
    let first;
    beforeAll(async () => {
      const config = configFor(server, 'handshake_first: true');
      first = await startNats({ config, minimumVersion: '2.11' });
    });
    afterAll(() => first?.stop());

    test('carries a goal, without being told so', async () => {
      await expectGoalToComplete({ ...files, NATS_URL: first.url });
    });

    test('connects at once when told, and explains what is wrong', async () => {
      const told = { ...files, NATS_TLS_FIRST: 'true' };
      const env = { REEVE_TEAM, ...told, NATS_URL: first.url };
      expect(await warmReeve(['runs'], { env })).toMatchObject({ code: 0 });
      expect(await refusalWith({ ...told, NATS_URL: nats.url })).toContain('Unset NATS_TLS_FIRST');
      expect(await refusalWith({ NATS_URL: first.url })).toContain('Set NATS_CA');
    });
  });

  test('never falls back to plain text', async () => {
    const plain = await startNats();
    onTestFinished(plain.stop);
    expect(await refusalWith({ ...files, NATS_URL: plain.url })).toContain('offers no TLS');
    expect(await refusalWith({ NATS_URL: plain.url.replace('nats:', 'tls:') })).toContain('no TLS');
  });
});

describe('a .creds file', () => {
  const { config, creds, seed } = createOperator();
  let nats;

  beforeAll(async () => {
    nats = await startNats({ config });
  });
  afterAll(() => nats?.stop());

  test('carries a goal', async () => {
    await expectGoalToComplete({ NATS_URL: nats.url, NATS_CREDS: write('user.creds', creds) });
  });

  test.each([
    ["another operator's user", write('other.creds', createOperator().creds), 'Set or correct'],
    ['a bare seed', write('seed.creds', seed), 'Set or correct'],
    ['a file cut short', write('cut.creds', creds.slice(0, 200)), "without a user's seed"],
    ['the text in place of its path', creds, 'Cannot read NATS_CREDS'],
  ])('explains %s', async (_, NATS_CREDS, expected) => {
    const message = await refusalWith({ NATS_URL: nats.url, NATS_CREDS });
    expect(message).toContain(expected);
    expect(message).not.toContain(seed);
  });
});

describe('an NKey', () => {
  const user = nkeys.createUser();
  const seedOf = (pair) => `${Buffer.from(pair.getSeed())}\n`;
  let nats;

  beforeAll(async () => {
    nats = await startNats({
      config: `authorization { users: [{ nkey: ${user.getPublicKey()} }] }`,
    });
  });
  afterAll(() => nats?.stop());

  test('carries a goal', async () => {
    await expectGoalToComplete({ NATS_URL: nats.url, NATS_NKEY: write('user.nk', seedOf(user)) });
  });

  test.each([
    ["another user's seed", write('other.nk', seedOf(nkeys.createUser())), 'Set or correct'],
    ['the public key', write('public.nk', user.getPublicKey()), "without a user's seed"],
    ['the seed in place of its path', seedOf(user).trim(), 'Cannot read NATS_NKEY'],
  ])('explains %s', async (_, NATS_NKEY, expected) => {
    const message = await refusalWith({ NATS_URL: nats.url, NATS_NKEY });
    expect(message).toContain(expected);
    expect(message).not.toContain(seedOf(user).trim());
  });
});

test('a WebSocket address is refused as such, though the server listens there', async () => {
  const [port] = await freePorts(1);
  const nats = await startNatsProcess(`websocket { listen: "127.0.0.1:${port}", no_tls: true }`);
  onTestFinished(nats.stop);
  expect(await refusalWith({ NATS_URL: `ws://127.0.0.1:${port}` })).toContain('over WebSocket');
});

test('a wrong password is explained, and never repeated', async () => {
  const nats = await startNats({ config: 'authorization { user: reeve, password: right }' });
  onTestFinished(nats.stop);

  for (const settings of [
    { NATS_URL: nats.url, NATS_USER: 'reeve', NATS_PASSWORD: 'mistyped' },
    { NATS_URL: nats.url.replace('//', '//reeve:mistyped@') },
  ]) {
    const message = await refusalWith(settings);
    expect(message).toContain('Set or correct NATS_USER and NATS_PASSWORD');
    expect(message).not.toContain('mistyped');
  }
});
