// A team with the real services and client, on the bus in memory and a clock that jumps.
import { Bus, ServiceRunner } from '@reeve/bus';
import { Client } from '@reeve/client';
import { Worker } from '@reeve/runtime';
import { Supervisor } from '@reeve/supervisor/core';
import { loadTeam } from '@reeve/team';
import { Host, NO_GATEWAY } from '../simulator/host';
import { MemoryServer } from '../simulator/memory-server';
import { CALM, MemoryWire } from '../simulator/memory-wire';
import { VirtualTime } from '../simulator/virtual-time';

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const LONGEST_STORY_MS = 3_600_000;

/**
 * Plays `story(team)` to its end, and gives what that returns. A supervisor is running by then, and
 * the story starts the workers.
 */
export async function inVirtualTime(definition, story, { startAt, usesTasks, ...settings } = {}) {
  const time = new VirtualTime(startAt, usesTasks);
  const server = new MemoryServer(time);
  const host = new Host('team', time);
  const models = { default: { model: 'scripted', baseUrl: 'http://127.0.0.1:1' } };
  const loaded = await loadTeam({ name: 'test', models, ...definition }, {});
  const connect = (weather = CALM, on = host) =>
    new Bus(new MemoryWire(server, on, weather), 'test', on);
  const client = new Client(connect());

  async function start(service) {
    const runner = new ServiceRunner(service, host, SILENT);
    await runner.start();
    return runner;
  }

  const supervisors = [];
  const supervisor = {
    /** `without` names a queue that it does not serve. `delayMs` is as for a worker. `changes` make a new version. */
    async start({ without, delayMs, changes } = {}) {
      const own = changes
        ? await loadTeam({ name: 'test', models, ...definition, ...changes }, {})
        : loaded;
      const bus = connect(delayMs ? { ...CALM, delayMs: () => delayMs } : CALM);
      const service = new Supervisor(bus, SILENT, { ...own, activate: true, ...settings });
      delete service.subscriptions[without];
      supervisors.push(await start(service));
    },
    stop: () => Promise.all(supervisors.splice(0).map((runner) => runner.stop())),
  };

  const team = {
    client,
    server,
    supervisor,
    now: () => time.now(),
    sleep: (ms) => host.sleep(ms),
    /** `complete` stands for the provider. `delayMs` is the way to the bus, and again the way back. */
    async startWorker(role, { complete, delayMs = 1 } = {}) {
      const own = new Host(role, time);
      const bus = connect({ ...CALM, delayMs: () => delayMs }, own);
      const worker = new Worker(bus, loaded, role, SILENT, async () => ({ complete }), NO_GATEWAY);
      const runner = await start(worker);
      return { stop: () => runner.stop(), kill: () => own.kill(), freeze: (ms) => own.freeze(ms) };
    },
    run: async (goal = {}) => client.follow(await client.submit({ goal: 'Work', ...goal })),
  };

  let isOver = false;
  const told = supervisor
    .start()
    .then(() => story(team))
    .finally(() => (isOver = true));
  told.catch(() => undefined);
  if (!(await time.runUntil(() => isOver, LONGEST_STORY_MS))) throw new Error('It never ended.');
  return told;
}
