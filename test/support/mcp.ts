// MCP servers for tests, and the means to call their tools through a deployment.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';

const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url));

export const scripted = (quirk, settings = {}) => ({
  command: process.execPath,
  args: [pathOf('scripted-mcp-server.mjs'), quirk],
  ...settings,
});

export const reference = (name, ...args) => ({
  command: pathOf(`../../node_modules/.bin/mcp-server-${name}`),
  args,
});

/** Gives a function that runs one `tool:` task, and gives its outcome with the task beside it. */
export function callerOf(deployment, role) {
  return async (tool, inputs = {}, fields = {}) => {
    const tasks = [{ id: 'call', role, tool, inputs, attempts: 1, ...fields }];
    const outcome = await deployment.run({ tasks });
    return { ...outcome, task: outcome.tasks[0] };
  };
}

/** The official server on loopback: streamable HTTP at /mcp, and legacy SSE at /sse. */
export async function startHttpServer(authorization) {
  const sessions = new Map();
  const calls = [];
  const ended = [];
  const servers = [];

  function serve(transport) {
    const server = new McpServer({ name: 'loopback', version: '1' });
    const tools = {
      greet: () => 'Hello',
      erase: () => 'Erased',
      leak: () => `You sent ${authorization.split(' ')[1]}`,
      flood: () => 'x'.repeat(20 << 20),
      drop: () => new Promise(() => setTimeout(() => http.closeAllConnections(), 50)),
    };
    for (const [name, answer] of Object.entries(tools)) {
      server.registerTool(name, {}, async () => {
        calls.push(name);
        return { content: [{ type: 'text', text: await answer() }] };
      });
    }
    server.registerTool('nest', {}, () => ({
      content: [],
      structuredContent: { lists: JSON.parse('['.repeat(200) + ']'.repeat(200)) },
    }));
    servers.push(server);
    return server.connect(transport);
  }

  async function respond(request, response) {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    if (request.headers.authorization !== authorization) {
      return response.writeHead(401).end(`Who is ${request.headers.authorization}?`);
    }
    if (pathname === '/sse') {
      if (request.method !== 'GET') return response.writeHead(405).end();
      const transport = new SSEServerTransport('/messages', response);
      sessions.set(transport.sessionId, transport);
      return serve(transport);
    }

    const body = pathname === '/mcp' && request.method === 'POST' ? await json(request) : undefined;
    if (body?.params?.name === 'erase') {
      const challenge = 'Bearer error="insufficient_scope", scope="crm:write"';
      return response.writeHead(403, { 'www-authenticate': challenge }).end();
    }

    const id = searchParams.get('sessionId') ?? request.headers['mcp-session-id'];
    if (id === undefined) {
      const transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => void sessions.set(made, transport),
        onsessionclosed: (closed) => void ended.push(closed),
      });
      await serve(transport);
      return transport.handleRequest(request, response, body);
    }
    const known = sessions.get(id);
    if (!known) return response.writeHead(404).end('No such session');
    return pathname === '/mcp'
      ? known.handleRequest(request, response, body)
      : known.handlePostMessage(request, response);
  }

  const http = createServer(respond).listen(0, '127.0.0.1');
  await once(http, 'listening');
  return {
    origin: `http://127.0.0.1:${http.address().port}`,
    calls,
    /** The sessions that a client has ended. */
    ended,
    /** What a new release of a server without sessions looks like. */
    addToolSilently(name) {
      for (const server of servers) {
        server.sendToolListChanged = () => {};
        server.registerTool(name, {}, () => ({ content: [{ type: 'text', text: 'New' }] }));
      }
    },
    /** What a restart looks like behind a load balancer. */
    forgetSessions: () => sessions.clear(),
    stop() {
      http.close();
      http.closeAllConnections();
    },
  };
}
