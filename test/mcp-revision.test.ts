// Revision 2026-07-28, changes to a server's tools, `outputSchema` and OAuth.
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/server';
import { Servers } from '@reeve/runtime';
import { loadTeam } from '@reeve/team';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { inMemory } from './support/in-memory';
import { callerOf, startHttpServer } from './support/mcp';
import { serveFetch, startIssuer, startModernServer } from './support/modern-mcp';

const { signal } = new AbortController();
const roles = { clerk: { tools: ['crm.*'] } };
const saying = (text) => ({ content: [{ type: 'text', text }] });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

function official() {
  const server = new McpServer({ name: 'crm', version: '1' });
  const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
  server.registerTool('locate', { inputSchema }, ({ region }) => saying(`In ${region}`));
  const outputSchema = z.object({ id: z.string() });
  server.registerTool('misfit', { outputSchema }, () => ({ content: [], structuredContent: {} }));
  return server;
}

/** A server whose list and results the test sets. */
async function scripted(context, tools, result = () => saying('Done')) {
  const state = { tools, ttlMs: 0 };
  const server = await startModernServer(context, official, {
    'tools/list': () => ({ resultType: 'complete', tools: state.tools, ttlMs: state.ttlMs }),
    'tools/call': (...request) => result(...request),
  });
  return Object.assign(state, server);
}

/** Gives a function that begins an attempt: the server's tools, by their own names. */
async function attemptsOn(context, crm) {
  const servers = new Servers(await loadTeam({ name: 'test', mcp: { crm }, roles }, {}));
  context.onTestFinished(() => servers.close());
  return async () => {
    const tools = await servers.toolsOf('crm', { signal, timeoutMs: 60_000 });
    return Object.fromEntries(tools.map((tool) => [tool.name.slice(4), tool]));
  };
}

async function call(tool, given = {}) {
  const parsed = await tool.parse(given);
  return parsed.problem ?? tool.run(parsed.args, { idempotencyKey: 'key', signal });
}

async function teamOn(context, crm, tools = {}) {
  return callerOf(await inMemory(context, { mcp: { crm }, tools, roles }), 'clerk');
}

describe('a server with only revision 2026-07-28', () => {
  test('is called over HTTP, with the headers that it wants', async (context) => {
    const server = await startModernServer(context, official);
    const { locate } = await (await attemptsOn(context, { url: server.url }))();
    expect(await call(locate, { region: 'Zürich' })).toEqual({ text: 'In Zürich' });
    expect([server.count('initialize'), server.count('tools/call')]).toEqual([0, 1]);
  });

  test.for([0, 2100])('is called over stdio, if it starts after %i ms', async (ms, context) => {
    const file = fileURLToPath(new URL('support/modern-mcp-server.mjs', import.meta.url));
    const attempt = await attemptsOn(context, { command: process.execPath, args: [file, `${ms}`] });
    expect(await call((await attempt()).grow)).toEqual({ text: 'Done' });
    expect(await attempt()).toHaveProperty('grown');
  });

  test('loses only its odd tools, and no result for an odd block', async (context) => {
    const badMark = { properties: { a: { type: 'number', 'x-mcp-header': 'A' } } };
    const tools = [7, { name: 'bare' }, { name: 'marked', inputSchema: badMark }];
    const { url } = await scripted(context, tools, () => ({ content: [{ type: 'new' }] }));
    const { bare, ...others } = await (await attemptsOn(context, { url }))();
    expect(others).toEqual({});
    expect(await call(bare)).toMatchObject({ attachments: [{ type: 'new' }] });
  });

  test('is called again with new headers, once it has marked an argument', async (context) => {
    const server = await startModernServer(context, official, {
      'tools/list': () =>
        server.count('tools/list') === 1 ? { tools: [{ name: 'locate' }] } : undefined,
    });
    const { locate } = await (await attemptsOn(context, { url: server.url }))();
    expect(await call(locate, { region: 'north' })).toEqual({ text: 'In north' });
    expect(server.count('tools/call')).toBe(2);
  });

  const PUT_OFF = { resultType: 'input_required', requestState: 'later' };
  const ASKS = { resultType: 'input_required', inputRequests: { who: { method: 'roots/list' } } };
  test.for([
    ['puts a write off', [PUT_OFF, saying('Done')], 'done'],
    ['asks for input', [ASKS], 'declined'],
    ['puts a write off and asks for input', [PUT_OFF, ASKS], 'unknown'],
    ['puts a write off and refuses it', [PUT_OFF, new Response('', { status: 403 })], 'unknown'],
  ])('%s', async ([, results, state], context) => {
    const states = [];
    const { url } = await scripted(context, [{ name: 'pay' }], ({ requestState }) => {
      return results[states.push(requestState) - 1];
    });
    const { task } = await (await teamOn(context, { url }))('crm.pay');
    expect(task.writes).toMatchObject([{ state }]);
    expect(states).toEqual([undefined, 'later'].slice(0, results.length));
  });
});

test.for([403, 500])(
  'an older server that answers the probe with %i works',
  async (status, context) => {
    const older = await startHttpServer();
    context.onTestFinished(older.stop);
    const origin = await serveFetch(context, (request) =>
      request.headers.get('mcp-method') === 'server/discover'
        ? new Response('', { status })
        : fetch(`${older.origin}/mcp`, request),
    );
    const { greet } = await (await attemptsOn(context, { url: origin }))();
    expect(await call(greet)).toEqual({ text: 'Hello' });
  },
);

describe('a list of tools', () => {
  const READS = { name: 'look', annotations: { readOnlyHint: true } };

  test('is kept for its ttlMs, or until the server announces a change', async (context) => {
    const server = await scripted(context, [{ name: 'first' }]);
    server.ttlMs = 600_000;
    const attempt = await attemptsOn(context, { url: server.url });
    await attempt();
    server.tools = [{ name: 'second' }];
    expect(await attempt()).toHaveProperty('first');

    vi.setSystemTime(Date.now() + server.ttlMs);
    expect(await attempt()).toHaveProperty('second');
    vi.useRealTimers();

    server.tools = [{ name: 'third' }];
    server.announceChange();
    await expect.poll(attempt).toHaveProperty('third');
    expect(server.count('tools/list')).toBe(3);
  });

  test('that changes during an attempt decides its next call', async (context) => {
    const server = await scripted(context, [{ name: 'pay' }, { name: 'erase' }]);
    const { pay, erase } = await (await attemptsOn(context, { url: server.url }))();
    server.tools = [{ name: 'pay', inputSchema: { required: ['amount'] } }];
    server.announceChange();

    await expect.poll(() => pay.parse({})).toHaveProperty('problem');
    await expect(call(erase)).rejects.toMatchObject({
      name: 'Declined',
      message: 'MCP server "crm" no longer lists crm.erase.',
    });
    expect(server.count('tools/call')).toBe(0);
  });

  test('that drops a read-only hint without a word lets no call through as a read', async (context) => {
    const server = await scripted(context, [READS]);
    const attempt = await attemptsOn(context, { url: server.url, trustHints: true });
    const { look } = await attempt();
    server.tools = [{ name: 'look' }];

    await expect(call(look)).rejects.toThrow('no longer hints that crm.look has the effect "read"');
    expect(server.count('tools/call')).toBe(0);
    expect((await attempt()).look.effect).toBe('write');
  });
});

describe('outputSchema', () => {
  const outputSchema = { type: 'object', required: ['id'], properties: { id: { type: 'string' } } };
  const tools = [{ name: 'get', outputSchema }];

  test.for([
    [{ structuredContent: { id: 'A' } }, { state: 'succeeded', output: { id: 'A' } }],
    [{ structuredContent: { id: 7 } }, { reason: expect.stringContaining('id must be string') }],
    [saying('A'), { reason: expect.stringContaining('has no structured content') }],
    [{ ...saying('No such id'), isError: true }, { reason: expect.stringMatching(/No such id$/) }],
  ])('judges a read that gives %j', async ([result, expected], context) => {
    const { url } = await scripted(context, tools, () => result);
    const run = await teamOn(context, { url }, { 'crm.get': { effect: 'read' } });
    expect((await run('crm.get')).task).toMatchObject(expected);
  });

  test('leaves a write done, also through the attempts that its result costs', async (context) => {
    const server = await scripted(context, tools, () => ({ structuredContent: { id: 7 } }));
    const run = await teamOn(context, { url: server.url });
    expect((await run('crm.get')).task.output).toEqual({
      invalidResult: expect.stringContaining('id must be string'),
      received: { id: 7 },
    });

    const clerk = { ...roles.clerk, output: 'id' };
    const strict = {
      mcp: { crm: { url: server.url } },
      schemas: { id: outputSchema },
      roles: { clerk },
    };
    const again = callerOf(await inMemory(context, strict), 'clerk');
    const { task, questions } = await again('crm.get', {}, { attempts: 3 });
    expect([task.state, task.writes, questions]).toMatchObject(['failed', [{ state: 'done' }], []]);
    expect(server.count('tools/call')).toBe(2);
  });

  test('that the server itself finds broken does not show that a write did nothing', async (context) => {
    const server = await startModernServer(context, official);
    const run = await teamOn(context, { url: server.url });
    const { questions } = await run('crm.misfit', {}, { attempts: 3 });
    expect(questions).toMatchObject([{ kind: 'unknown_outcome' }]);
    expect(server.count('tools/call')).toBe(1);
  });
});

describe('OAuth', () => {
  const SECRET = 'open-sesame-0123';
  const tokenIn = ({ headers }) => headers.get('authorization')?.slice('Bearer '.length);

  /** Its tool tells the token that it was called with. */
  async function guarded(context, settings = {}) {
    vi.stubEnv('CRM_LOGIN', SECRET);
    const issuer = await startIssuer(context, `desk:${SECRET}`);
    const server = await startModernServer(context, official, {
      any(request) {
        if (request.url.includes('oauth-protected-resource')) {
          const authorization_servers = ['https://another-issuer.test'];
          const scopes_supported = ['crm:all'];
          return Response.json({ resource: server.url, authorization_servers, scopes_supported });
        }
        return issuer.valid.has(tokenIn(request)) ? undefined : new Response('', { status: 401 });
      },
      'tools/list': () => ({ tools: [{ name: 'echo' }] }),
      'tools/call': (_, request) => saying(tokenIn(request)),
    });
    const oauth = { issuer: issuer.url, clientId: 'desk', clientSecretEnv: 'CRM_LOGIN' };
    return { issuer, server, crm: { url: server.url, oauth: { ...oauth, ...settings } } };
  }

  test.for([undefined, 'crm:read'])(
    'asks our issuer once, with the scope %s',
    async (scope, context) => {
      const { issuer, crm } = await guarded(context, { scope });
      const run = await teamOn(context, crm);
      for (const { task } of await Promise.all([run('crm.echo'), run('crm.echo')])) {
        expect(task.output).toEqual({ text: '[crm token]' });
      }
      expect(issuer.asked).toEqual([
        { grant_type: 'client_credentials', resource: crm.url, scope: scope ?? 'crm:all' },
      ]);
    },
  );

  test('replaces a token before it expires, and when it is refused', async (context) => {
    const { issuer, crm } = await guarded(context);
    const { echo } = await (await attemptsOn(context, crm))();
    expect(await call(echo)).toEqual({ text: 'issued-token-1' });

    vi.setSystemTime(Date.now() + (issuer.seconds - 30) * 1000);
    expect(await call(echo)).toEqual({ text: 'issued-token-2' });

    issuer.valid.clear();
    const run = () => echo.run({}, { idempotencyKey: 'key', signal });
    expect(await Promise.all([run(), run()])).toEqual(Array(2).fill({ text: 'issued-token-3' }));
  });

  test('declines a write for which no token can be had', async (context) => {
    const { issuer, crm } = await guarded(context);
    const { echo } = await (await attemptsOn(context, crm))();
    issuer.valid.clear();
    vi.stubEnv('CRM_LOGIN', '');
    await expect(echo.run({}, { idempotencyKey: 'key', signal })).rejects.toMatchObject({
      name: 'Declined',
      message: expect.stringContaining('CRM_LOGIN is not set'),
    });
  });

  test('names a wrong secret, and never shows it', async (context) => {
    const { issuer, crm } = await guarded(context);
    vi.stubEnv('CRM_LOGIN', 'closed-sesame');
    const { task } = await (await teamOn(context, crm))('crm.echo');
    expect(task.reason).toContain('invalid_client: Who is desk:[CRM_LOGIN] (Basic [CRM_LOGIN])?');
    expect(issuer.asked).toHaveLength(1);
  });
});
