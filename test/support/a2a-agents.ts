// Agents on the official A2A servers of both versions, on loopback, each below a path of its own.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { AgentCard, Message, Task } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import * as legacy from 'a2a-sdk-0.3/server';
import * as legacyExpress from 'a2a-sdk-0.3/server/express';
import express from 'express';

const MODES = ['text/plain', 'application/json'];
const CARD = {
  name: 'peer',
  description: 'An agent for tests.',
  version: '1',
  capabilities: {},
  defaultInputModes: MODES,
  defaultOutputModes: MODES,
  skills: [],
};

/**
 * Serves `/current` (JSON-RPC 1.0), `/rest` (HTTP+JSON 1.0) and `/legacy` (JSON-RPC 0.3).
 * A test names its case in the first line of the message, and sets:
 * - `scripts[case](message)`: gives `{ state?, text?, parts?, metadata? }`, or `{ message }` for no task.
 *   `scripts.other` gets the messages of no case.
 * - `hazards[case](request, response)`: sees that case's requests first, and returns true to keep one.
 */
export async function startAgents() {
  const app = express();
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  const agents = {
    url,
    scripts: {},
    hazards: {},
    /** Replaces fields of the cards at `/current` and `/rest`. */
    cardChanges: {},
    requests: [],
    /** `{ name, id, message }`, for each message that reached an agent's own code. */
    started: [],
    cancelled: [],
    startedFor: (name) => agents.started.filter((task) => task.name === name),
    sendsOf: (name) => agents.requests.filter((sent) => sent.name === name && sent.message),
    stop: () => server.close().closeAllConnections(),
  };
  const nameOf = (message) => message?.parts[0].text.split('\n')[0];

  app.use(express.json(), async (request, response, next) => {
    const params = request.body?.params ?? request.body;
    const message = params?.message;
    const name = nameOf(message) ?? agents.started.find(({ id }) => id === params?.id)?.name;
    const { headers, body } = request;
    agents.requests.push({
      name,
      message,
      metadata: params?.metadata,
      method: body?.method,
      headers,
    });
    if (!(await agents.hazards[name]?.(request, response))) next();
  });

  const contexts = new Map();
  function updateOf(id, state, text?) {
    const message = text && { messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] };
    const { status } = Task.fromJSON({ status: { state: `TASK_STATE_${state}`, message } });
    return AgentEvent.statusUpdate({ taskId: id, contextId: contexts.get(id), status });
  }

  const executor = {
    async execute({ userMessage, taskId: id, contextId }, bus) {
      const message = Message.toJSON(userMessage);
      const name = nameOf(message);
      agents.started.push({ name, id, message });
      contexts.set(id, contextId);

      const scripted = (agents.scripts[name] ?? agents.scripts.other)(message);
      if (scripted.message) {
        const reply = { messageId: randomUUID(), role: 'ROLE_AGENT', ...scripted.message };
        return bus.publish(AgentEvent.message(Message.fromJSON(reply)));
      }

      const status = { state: 'TASK_STATE_WORKING' };
      const task = Task.fromJSON({ id, contextId, status, metadata: scripted.metadata });
      bus.publish(AgentEvent.task(task));
      const { state = 'COMPLETED', text, parts } = await scripted;
      if (parts) {
        const [artifact] = Task.fromJSON({ artifacts: [{ artifactId: 'a', parts }] }).artifacts;
        bus.publish(AgentEvent.artifactUpdate({ taskId: id, contextId, artifact }));
      }
      bus.publish(updateOf(id, state, text));
    },
    async cancelTask(id, bus) {
      agents.cancelled.push(id);
      bus.publish(updateOf(id, 'CANCELED'));
    },
  };

  for (const [path, protocolBinding, handlerOf] of [
    ['current', 'JSONRPC', jsonRpcHandler],
    ['rest', 'HTTP+JSON', restHandler],
  ]) {
    const supportedInterfaces = [
      { url: `${url}/${path}`, protocolBinding, protocolVersion: '1.0' },
    ];
    const card = { ...CARD, supportedInterfaces };
    const requestHandler = new DefaultRequestHandler(
      AgentCard.fromJSON(card),
      new InMemoryTaskStore(),
      executor,
    );
    app.get(`/${path}/.well-known/agent-card.json`, (_request, response) => {
      response.json({ ...card, ...agents.cardChanges });
    });
    app.use(`/${path}`, handlerOf({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  }

  const echo = {
    async execute({ userMessage, taskId: id, contextId }, bus) {
      bus.publish({ kind: 'task', id, contextId, status: { state: 'working' } });
      const artifact = { artifactId: 'a', parts: userMessage.parts };
      bus.publish({ kind: 'artifact-update', taskId: id, contextId, artifact });
      const status = { state: 'completed' };
      bus.publish({ kind: 'status-update', taskId: id, contextId, status, final: true });
    },
  };
  const requestHandler = new legacy.DefaultRequestHandler(
    { ...CARD, defaultInputModes: ['text'], url: `${url}/legacy`, protocolVersion: '0.3.0' },
    new legacy.InMemoryTaskStore(),
    echo,
  );
  const { noAuthentication: userBuilder } = legacyExpress.UserBuilder;
  app.use(
    '/legacy/.well-known/agent-card.json',
    legacyExpress.agentCardHandler({ agentCardProvider: requestHandler }),
  );
  app.use('/legacy', legacyExpress.jsonRpcHandler({ requestHandler, userBuilder }));

  return agents;
}
