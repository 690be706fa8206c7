// Tools from an OpenAPI document, against a server on loopback that also serves the document.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { loadTeam } from '@reeve/team';
import { calling, saying, toolCall } from 'reeve/testing';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { planOf } from '@reeve/deployment';
import { checkApis } from '../apps/cli/src/doctor/apis';
import { createWorkspace } from './support/deploy-files';
import { inMemory } from './support/in-memory';

const TOKEN = 'k3y4711abcdef0815xyz';
vi.stubEnv('CRM_AUTH', `Bearer ${TOKEN}`);
afterAll(() => vi.unstubAllEnvs());

const schema = { properties: { order: { type: 'string' }, amount: { type: 'number' } } };
const DOCUMENT = {
  openapi: '3.1.0',
  servers: [{ url: '/v1' }],
  paths: {
    '/orders/{id}': { get: { operationId: 'order' } },
    '/refunds': {
      post: { operationId: 'refund', requestBody: { content: { 'application/json': { schema } } } },
    },
    '/refunds/{id}': { delete: { operationId: 'reverse' } },
  },
};
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** By an order's id. */
const ANSWERS = {
  gone: (response) => response.writeHead(404).end('No such order'),
  busy: (response) => response.writeHead(429).end(),
  broken: (response) => response.writeHead(503).end(),
  dropped: (response) => response.destroy(),
  moved: (response) => response.writeHead(307, { location: 'http://127.0.0.1:1/' }).end(),
  renamed: (response) => response.writeHead(301, { location: '/v1/refunds/' }).end(),
  expired: (response) => response.writeHead(302, { location: '/login' }).end(),
  huge: (response) => response.end(JSON.stringify('x'.repeat(2 << 20))),
  echo: (response, { authorization }) => response.end(authorization),
  scan: (response) =>
    response.writeHead(200, { 'content-type': 'image/png' }).end(Buffer.from(PNG, 'base64')),
};

async function crm({ onTestFinished }, document = DOCUMENT) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    if (url === '/openapi.json') return response.end(JSON.stringify(document));
    const body = await text(request);
    requests.push({ line: `${method} ${url}`, headers, body });
    const answer = ANSWERS[body ? JSON.parse(body).order : url.split('/').at(-1)];
    if (answer) return answer(response, headers);
    if (method === 'DELETE') return response.writeHead(204).end();
    response.end(method === 'GET' ? '{"total":48.5}' : '{"id":9007199254740993}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => (server.close(), server.closeAllConnections()));
  const spec = `http://127.0.0.1:${server.address().port}/openapi.json`;
  const openapi = { crm: { spec, headersEnv: { Authorization: 'CRM_AUTH' } } };
  return { server, requests, openapi, lines: () => requests.map(({ line }) => line) };
}

const step = (tool, inputs, more = {}) => ({
  id: tool,
  role: 'clerk',
  tool: `crm.${tool}`,
  inputs,
  attempts: 1,
  ...more,
});
const refund = (order = 'A-1') => step('refund', { order, amount: 48.5 });

async function desk(context, team = {}, script?) {
  const api = await crm(context);
  const roles = { clerk: { tools: ['crm.order', 'crm.refund'] } };
  return { ...api, ...(await inMemory(context, { openapi: api.openapi, roles, ...team }, script)) };
}

describe.concurrent('an operation', () => {
  test('that reads gives the answer itself, and fails on a bad one', async (context) => {
    const { run } = await desk(context);
    const read = async (id) => (await run({ tasks: [step('order', { id })] })).tasks[0];
    expect((await read('A-1')).output).toEqual({ total: 48.5 });
    expect((await read('echo')).output).toEqual({ text: 'Bearer [CRM_AUTH]' });
    expect((await read('scan')).output).toMatchObject({ file: { mediaType: 'image/png' } });
    expect((await read('gone')).reason).toContain('status 404. No such order');
    expect((await read('huge')).reason).toContain('larger than 1 MiB');
    expect((await read('moved')).reason).toContain('redirect, which was not followed');
  });

  test.for([
    ['gone', 'failed', 'declined'],
    ['busy', 'failed', 'declined'],
    ['broken', 'needs_human', 'unknown'],
    ['dropped', 'needs_human', 'unknown'],
    ['renamed', 'needs_human', 'unknown'],
    ['expired', 'needs_human', 'unknown'],
  ])('that writes to %s is sent once', async ([order, status, state], context) => {
    const { run, lines } = await desk(context);
    const outcome = await run({ tasks: [{ ...refund(order), attempts: 2 }] });
    expect(outcome).toMatchObject({ status, tasks: [{ writes: [{ state }] }] });
    expect(lines()).toEqual(['POST /v1/refunds']);
  });

  test.for([
    ['busy', 2],
    ['gone', 1],
  ])('that reads %s is sent %i times', async ([id, times], context) => {
    const { run, lines } = await desk(context);
    await run({ tasks: [step('order', { id }, { attempts: 2 })] });
    expect(lines()).toHaveLength(times);
  });

  test('that is idempotent is repeated under one key', async (context) => {
    const { run, requests } = await desk(context, {
      tools: { 'crm.refund': { effect: 'idempotent', timeout: '20s' } },
    });
    await run({ tasks: [{ ...refund('broken'), attempts: 2 }] });
    const keys = requests.map(({ headers }) => headers['idempotency-key']);
    expect(keys).toEqual([expect.stringMatching(/^\w+$/), keys[0]]);
  });

  test('is approved first, and undone by another', async (context) => {
    const undo = { tool: 'crm.reverse', inputs: { id: '{{value.id}}' } };
    const { run, answer, lines } = await desk(context, {
      tools: { 'crm.refund': { approval: true, undo } },
    });
    const tasks = [refund(), step('order', { id: 'gone' }, { dependsOn: ['refund'] })];
    const waiting = await run({ tasks });
    expect(lines()).toEqual([]);
    expect((await answer(waiting, 'approve')).status).toBe('failed');
    expect(lines().at(-1)).toBe('DELETE /v1/refunds/9007199254740993');
  });

  test('only reads in a dry run', async (context) => {
    const { run, lines } = await desk(context);
    const outcome = await run({ tasks: [refund(), step('order', { id: 'A-1' })], dryRun: true });
    expect([outcome.status, lines()]).toEqual(['succeeded', ['GET /v1/orders/A-1']]);
  });

  test('refuses a model an amount that no read gave', async (context) => {
    const pay = (amount) => calling(toolCall('crm_refund', { order: 'A-1', amount }));
    const turns = [calling(toolCall('crm_order', { id: 'A-1' })), pay(485), pay(48.5)];
    const team = {
      tools: { 'crm.refund': { grounded: { amount: { tool: 'crm.order', path: 'total' } } } },
      roles: { clerk: { prompt: 'Refund A-1.', tools: ['crm.*'] } },
      tasks: [{ id: 'settle', role: 'clerk' }],
    };
    const { run, requests } = await desk(
      context,
      team,
      ({ turn }) => turns[turn] ?? saying('Done'),
    );
    expect((await run()).status).toBe('succeeded');
    expect(requests.map(({ body }) => body)).toEqual(['', '{"order":"A-1","amount":48.5}']);
  });
});

test('a fetched document cannot name another host', async (context) => {
  const { openapi } = await crm(context, { ...DOCUMENT, servers: [{ url: 'https://other.test' }] });
  const team = { name: 'desk', openapi, roles: { clerk: { tools: ['crm.*'] } } };
  await expect(loadTeam(team, {})).rejects.toThrow('If that is right, give it as "baseUrl"');
});

test('a deployment gives the header only to granted roles, and doctor sends none', async (context) => {
  const { openapi, requests, server } = await crm(context);
  const workspace = createWorkspace();
  context.onTestFinished(() => workspace.remove());
  const roles = { clerk: { tools: ['crm.order'] }, other: { tools: ['*'] } };
  writeFileSync(workspace.path('own.mjs'), "export const tools = [{ name: 'own', run() {} }];");
  const team = { name: 'desk', modules: ['./own.mjs'], openapi, roles };
  writeFileSync(workspace.path('team.json'), JSON.stringify(team));
  const loaded = await loadTeam(workspace.path('team.json'), {});

  const { supervisor, workers } = await planOf(loaded, {}, {});
  const holders = [supervisor, ...workers].filter(({ secrets }) => 'CRM_AUTH' in secrets);
  expect(holders.map(({ role }) => role)).toEqual(['clerk']);

  const message = expect.stringContaining('Roles have 1 of its 3 operations');
  expect(await checkApis(loaded)).toMatchObject([{ check: 'openapi crm', message }]);
  expect(requests.map(({ line, headers }) => [line, headers.authorization])).toEqual([
    ['HEAD /v1', undefined],
  ]);
  server.close();
  server.closeAllConnections();
  expect((await checkApis(loaded))[0].message).toContain('does not answer');
});
