import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadTeam } from '@reeve/team';
import { calling, reporting, startModel, toolCall } from 'reeve/testing';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { releaseSource } from '../libs/stack/src/nats-server/release';
import { startAgents } from './support/a2a-agents';
import { createAuthority } from './support/certificates';
import { deploy } from './support/deployment';
import { inMemory } from './support/in-memory';
import { callerOf, startHttpServer } from './support/mcp';
import { startProxy } from './support/proxy';

const LOGIN = 'me:open@sesame';
const IN_URL = 'me:open%40sesame';
const portOf = (url) => Number(new URL(url).port);
const ports = {};
const served = [];
const servers = [];
let proxy;
let folder;

function respond(request, response) {
  const { pathname, searchParams } = new URL(request.url, 'http://site');
  served.push(`${request.method} ${request.headers.host}${pathname}`);
  const location = searchParams.get('to');
  request.resume();
  response.writeHead(location ? 302 : 200, location ? { location } : {});
  response.end(request.headers['proxy-authorization'] ?? '{}');
}

async function serve(host, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  servers.push(server);
  ports[host] = server.address().port;
}

function stubEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'reeve-proxies-'));
  await serve('site.test', createServer(respond));
  for (const host of ['secure.test', 'traces.test']) {
    await serve(host, createSecureServer(createAuthorityFor(host), respond));
  }
  proxy = await startProxy(ports, LOGIN);
});
beforeEach(() => {
  proxy.seen.length = served.length = 0;
  stubEnv(proxy.envFor(IN_URL));
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => {
  proxy.stop();
  for (const server of servers) server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

/** Each host has an authority of its own, in `HOST.pem`. */
function createAuthorityFor(host) {
  const authority = createAuthority(`Authority of ${host}`);
  writeFileSync(join(folder, `${host}.pem`), authority.cert);
  return authority.issue(host, host);
}

const httpTeam = (...hosts) => ({
  tools: { 'http.request': { hosts } },
  roles: { clerk: { tools: ['http.request'] } },
});

async function requesterOf(context, ...hosts) {
  const call = callerOf(await inMemory(context, httpTeam(...hosts)), 'clerk');
  return (url, method = 'GET') => call('http.request', { url, method });
}

test('the http tool takes the proxy, except to loopback, and also after a redirect', async (context) => {
  const local = `127.0.0.1:${ports['site.test']}`;
  const request = await requesterOf(context, 'site.test', local);
  const { task } = await request(`http://${local}/first?to=http://site.test/second`);

  expect(task.output).toMatchObject({ status: 200, body: '{}' });
  expect(served).toEqual([`GET ${local}/first`, 'GET site.test/second']);
  expect(proxy.seen).toEqual(['GET site.test']);
});

test('the proxy is not asked for a host that the tool may not reach', async (context) => {
  const request = await requesterOf(context, 'site.test');
  for (const url of ['https://secure.test', 'http://site.test/?to=https://secure.test']) {
    expect(JSON.stringify((await request(url)).task)).toContain('is not among the tool');
  }
  expect(proxy.seen).toEqual(['GET site.test']);
});

test.for([
  ['a wrong password', 'me:wrong', 'https://secure.test', /status 407 through .* https_proxy/],
  ['a wrong password, with no tunnel', 'me:wrong', 'http://site.test', /Proxy Authentication/],
  ['a host that the proxy bars', IN_URL, 'https://barred.test', /status 403 through/],
  ['a proxy that hangs up', IN_URL, 'https://hang-up.test', /through http:\/\/127/],
  ['a certificate that is not trusted', IN_URL, 'https://secure.test', /UNABLE_TO_VERIFY/],
])('a write is declined for %s', async ([, login, url, reason], context) => {
  stubEnv(proxy.envFor(login));
  const request = await requesterOf(context, new URL(url).host);
  const { task, questions } = await request(url, 'POST');

  expect(task.writes).toMatchObject([{ state: 'declined' }]);
  expect(JSON.stringify(task)).toMatch(reason);
  expect([questions, served]).toEqual([[], []]);
});

test.for(['http', 'https'])(
  'an %s write is declined if the proxy is down',
  async (scheme, context) => {
    const down = await startProxy({}, LOGIN);
    down.stop();
    stubEnv(down.envFor(IN_URL));
    const request = await requesterOf(context, 'site.test');
    const { task } = await request(`${scheme}://site.test`, 'POST');

    expect(task.writes).toMatchObject([{ state: 'declined' }]);
    expect(JSON.stringify(task)).toMatch(
      /ECONNREFUSED through http:\/\/127.0.0.1:\d+, the proxy in/,
    );
  },
);

test('a model, an MCP server and a remote agent are reached through the proxy', async (context) => {
  const [model, crm, agents] = await Promise.all([
    startModel(({ turn, refs }) =>
      turn === 0 ? calling(toolCall('crm_greet')) : reporting({}, refs),
    ),
    startHttpServer(),
    startAgents(),
  ]);
  context.onTestFinished(() => Promise.all([model, crm, agents].map((one) => one.stop())));
  ports['model.test'] = portOf(model.url);
  ports['crm.test'] = portOf(crm.origin);
  ports['agent.test'] = portOf(agents.url);
  const url = 'http://agent.test/current';
  agents.scripts.other = () => ({ parts: [{ text: 'Done' }] });
  agents.cardChanges = {
    supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  };

  const team = await inMemory(context, {
    models: { default: { model: 'scripted', baseUrl: 'http://model.test/v1' } },
    mcp: { crm: { url: 'http://crm.test/mcp' } },
    roles: { writer: { prompt: 'Write.', tools: ['crm.greet'] }, peer: { a2a: url } },
  });
  const { tasks } = await team.run({
    tasks: [
      { id: 'write', role: 'writer' },
      { id: 'ask', role: 'peer' },
    ],
  });
  expect(tasks).toMatchObject(Array(2).fill({ state: 'succeeded' }));
  expect(proxy.seen).toEqual(
    expect.arrayContaining(['POST model.test', 'POST crm.test', 'POST agent.test']),
  );
});

test('nats-server is downloaded through the proxy', async () => {
  const source = releaseSource({ REEVE_NATS_RELEASE_URL: 'http://site.test' });
  await expect(source.fetchInto(folder)).rejects.toThrow(/SHA-?256/);
  expect(proxy.seen).toEqual(['GET site.test']);
});

test('the password is a secret, as it is written and as it is sent', async () => {
  vi.unstubAllEnvs();
  const environment = { https_proxy: `${IN_URL}@proxy.test:3128` };
  const { secrets } = await loadTeam({ name: 'test', ...httpTeam('site.test') }, environment);
  expect(secrets.mask([IN_URL, LOGIN, `Basic ${btoa(LOGIN)}`])).toEqual([
    'me:[https_proxy]',
    'me:[https_proxy]',
    'Basic [https_proxy]',
  ]);
});

test('the built services tunnel a call, a notice and their spans, and doctor its check', async (context) => {
  const team = httpTeam('secure.test');
  const deployment = await deploy({
    team: { ...team, notify: { urlEnv: 'CHAT' } },
    env: {
      ...proxy.envFor(IN_URL),
      CHAT: 'https://secure.test/chat',
      NODE_EXTRA_CA_CERTS: join(folder, 'secure.test.pem'),
      OTEL_EXPORTER_OTLP_ENDPOINT: 'https://traces.test',
      OTEL_EXPORTER_OTLP_CERTIFICATE: join(folder, 'traces.test.pem'),
      OTEL_BSP_SCHEDULE_DELAY: '20',
    },
  });
  context.onTestFinished(() => deployment.stop());
  const call = callerOf(deployment, 'clerk');
  expect((await call('http.request', { url: 'https://secure.test/page' })).status).toBe(
    'succeeded',
  );
  expect((await call('http.request', { url: 'https://barred.test' })).status).toBe('failed');

  const models = { default: { model: 'm', baseUrl: 'https://secure.test/v1' } };
  deployment.writeTeam({ ...team, models, roles: { writer: { prompt: 'Write.' } } });
  await deployment.reeve(['doctor']);

  const expected = [
    'POST secure.test/chat',
    'POST traces.test/v1/traces',
    'GET secure.test/v1/models',
  ];
  await expect.poll(() => served).toEqual(expect.arrayContaining(expected));
});
