// Reeve as built: a nats-server, a supervisor and a worker, each in a process of its own.
import { obtainNatsServer } from '@reeve/stack';
import { deploy } from '../../test/support/deployment';
import {
  type NatsCluster,
  type NatsServer,
  startCluster,
  startNatsProcess,
} from '../../test/support/nats';
import { type Caller, connectCaller, outputOf } from './caller';
import type { Processes } from './processes';
import type { System } from './system';

/** Servers before 2.10 have no `sync_interval`. The tests already keep one of this version or later. */
const OLDEST_SERVER = '2.11';
const FSYNC = 'jetstream { sync_interval: always }';

export interface ReeveOptions {
  team: object;
  /** The source of a module, or a scripted model, as `deploy` takes them. */
  module?: string;
  model?: { url: string };
  env?: Record<string, string>;
  fsync?: boolean;
  /** Three servers, on which Reeve keeps three replicas of each stream. */
  replicated?: boolean;
  /** A bus that outlives these services, in place of an empty one. */
  bus?: NatsServer;
}

export interface Reeve extends System {
  caller: Caller;
  deployment: Awaited<ReturnType<typeof deploy>>;
}

export function natsServerProgram(): Promise<string> {
  const environment = process.env;
  return obtainNatsServer({ environment, say: console.error, minimumVersion: OLDEST_SERVER });
}

export function startBus(fsync = false): Promise<NatsServer> {
  return startNatsProcess(fsync ? FSYNC : '', OLDEST_SERVER);
}

function processesOf(nats: NatsServer | NatsCluster): Processes {
  if (!('nodes' in nats)) return { 'nats-server': nats.pid };
  return Object.fromEntries(nats.nodes.map(({ pid }, index) => [`nats-server ${index + 1}`, pid]));
}

export function itemsUpTo(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

export async function startReeve({
  bus,
  fsync,
  replicated,
  ...options
}: ReeveOptions): Promise<Reeve> {
  const nats =
    bus ?? (await (replicated ? startCluster({ config: fsync ? FSYNC : '' }) : startBus(fsync)));
  const deployment = await deploy({ ...options, nats, start: false });
  // The services write their logs as usual. Reading them would be charged to the caller.
  const [supervisor, worker] = await deployment.startAll({ stdout: 'ignore' });
  const caller = await connectCaller(nats.url, deployment.name);

  return {
    caller,
    deployment,
    processes: { supervisor: supervisor.pid, worker: worker.pid, ...processesOf(nats) },
    async fanOut(width) {
      return outputOf(await caller.run({ input: { items: itemsUpTo(width) } }));
    },
    async stop() {
      await caller.close();
      // So that they export their last spans, and leave no lease on a bus that is used again.
      await Promise.all(deployment.services().map((service) => service.kill('SIGTERM')));
      await deployment.stop();
      if (!bus) await nats.stop();
    },
  };
}
