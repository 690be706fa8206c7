// The services that Restate's server drives. It tells its parent their address.
import { once } from 'node:events';
import { createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import {
  type Context,
  createEndpointHandler,
  RestatePromise,
  service,
} from '@restatedev/restate-sdk';
import { scriptInput } from '../lib/script';
import { doPart, joinParts } from '../team/tasks.mjs';
import { agentLoop, modelAt, runTool } from './agent-loop';

// The SDK needs this, and Node 20 lacks it.
if (!('withResolvers' in Promise)) {
  Object.assign(Promise, {
    withResolvers() {
      let settlers = {};
      const promise = new Promise((resolve, reject) => (settlers = { resolve, reject }));
      return { promise, ...settlers };
    },
  });
}

const tasks = service({
  name: 'tasks',
  handlers: {
    part: (_: Context, index: number) => doPart(index),
    join: (_: Context, parts: object[]) => joinParts(parts),
  },
});

const goals = service({
  name: 'goals',
  handlers: {
    /** Each task is a stored step of one invocation. */
    async steps(context: Context, width: number) {
      const runPart = (_: unknown, index: number) => context.run('part', () => doPart(index));
      const parts = await RestatePromise.all(Array.from({ length: width }, runPart));
      return context.run('join', () => joinParts(parts));
    },
    /** Each task is a call to another service, which is the nearest to Reeve. */
    async calls(context: Context, width: number) {
      const client = context.serviceClient(tasks);
      const callPart = (_: unknown, index: number) => client.part(index);
      return client.join(await RestatePromise.all(Array.from({ length: width }, callPart)));
    },
  },
});

function agentOn(modelUrl: string) {
  const askModel = modelAt(modelUrl);
  const settle = (context: Context, ticket: string) =>
    agentLoop(ticket, {
      askModel: (messages) => context.run('model', () => askModel(messages)),
      runTools: (calls, messages) =>
        RestatePromise.all(calls.map((call) => context.run('tool', () => runTool(call, messages)))),
    });
  return service({ name: 'agent', handlers: { settle } });
}

const { modelUrl } = scriptInput<{ modelUrl?: string }>();
const services = [tasks, goals, ...(modelUrl ? [agentOn(modelUrl)] : [])];
const server = createServer(createEndpointHandler({ services }));
await once(server.listen(0, '127.0.0.1'), 'listening');
process.send!(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
