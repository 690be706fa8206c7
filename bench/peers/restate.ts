// The caller posts each goal to Restate's server, which drives the services of a worker process.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { request } from 'undici';
import { after } from '../lib/load';
import { startScript } from '../lib/script';
import type { Agent, Running, System } from '../lib/system';
import { startRestateServer } from './restate-server';

const READY_WITHIN_SECONDS = 60;

interface Restate extends Running {
  invoke: <Output>(handler: string, input: unknown) => Promise<Output>;
}

/** Restate's own client uses `fetch`, which would cost the caller more. */
async function post<Reply>(url: string, value: unknown, headers = {}): Promise<Reply> {
  const { statusCode, body } = await request(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(value),
  });
  if (statusCode >= 300) throw new Error(`${url} answered ${statusCode}: ${await body.text()}`);
  return (await body.json()) as Reply;
}

async function untilAccepted(send: () => Promise<unknown>): Promise<unknown> {
  const isLate = after(READY_WITHIN_SECONDS);
  for (;;) {
    try {
      return await send();
    } catch (error) {
      if (isLate()) throw error;
      await sleep(100);
    }
  }
}

async function startRestate(fsync: boolean, modelUrl?: string): Promise<Restate> {
  const server = await startRestateServer(fsync);
  // By default the SDK logs the start and the end of each invocation.
  process.env.RESTATE_LOGGING = 'ERROR';
  const workerFile = new URL('restate-worker.ts', import.meta.url);
  const worker = await startScript<string>(workerFile, { modelUrl });

  // The key lets a caller send a goal again, as the id of Reeve's goal does.
  const invoke: Restate['invoke'] = (handler, input) =>
    post(`${server.ingressUrl}/${handler}`, input, { 'idempotency-key': randomUUID() });

  await untilAccepted(() => post(`${server.adminUrl}/deployments`, { uri: worker.message }));
  await untilAccepted(() => invoke('tasks/part', 0));
  return {
    invoke,
    processes: { worker: worker.child.pid!, 'restate-server': server.pid },
    async stop() {
      await server.stop();
      worker.child.kill();
      await worker.ended;
    },
  };
}

export async function start(handler: 'steps' | 'calls', fsync: boolean): Promise<System> {
  const { invoke, ...running } = await startRestate(fsync);
  return { ...running, fanOut: (width) => invoke(`goals/${handler}`, width) };
}

export async function startAgent(modelUrl: string): Promise<Agent> {
  const { invoke, ...running } = await startRestate(true, modelUrl);
  return { ...running, settle: (ticket) => invoke('agent/settle', ticket) };
}
