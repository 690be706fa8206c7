// A team with the real supervisor, workers and client, in this process and on the bus in memory.
import { Bus } from '@reeve/bus';
import { Client } from '@reeve/client';
import { systemClock } from '@reeve/contracts';
import { loadTeam, readTeamName } from '@reeve/team';
import { startModel } from 'reeve/testing';
import { Host } from '../simulator/host';
import { MemoryServer } from '../simulator/memory-server';
import { CALM, MemoryWire } from '../simulator/memory-wire';
import { serviceOn } from './in-process';

/** The server's leases and a killed host's timers would otherwise keep the process alive. */
export function stoppableClock() {
  const timers = new Set<() => void>();
  let isStopped = false;
  return {
    now: systemClock.now,
    after(delayMs, callback) {
      if (isStopped) return () => {};
      const clear = systemClock.after(delayMs, () => (timers.delete(clear), callback()));
      timers.add(clear);
      return () => (timers.delete(clear), clear());
    },
    stop() {
      isStopped = true;
      for (const clear of timers) clear();
    },
  };
}

/**
 * `definition` may hold its code inline. With a `script`, the default model follows that.
 * `definition` may also be the path of a team's file. `environment` is that file's and the services'.
 */
export function inMemory(test, definition, script?, environment = {}) {
  const clock = stoppableClock();
  return teamOn({ clock, server: new MemoryServer(clock) }, test, definition, script, environment);
}

async function teamOn(site, { onTestFinished }, definition, script?, environment = {}) {
  const { clock, server } = site;
  const model = script && (await startModel(script));
  const models = model && { default: { model: 'scripted', baseUrl: model.url } };
  const host = new Host('team', clock);
  const isFile = typeof definition === 'string';
  const name = isFile ? await readTeamName(definition, environment) : (definition.name ?? 'test');
  const connect = () => new Bus(new MemoryWire(server, host, CALM), name, host);
  const bus = connect();
  const services = [];
  const teams = [];
  const logs = [];
  onTestFinished(async () => {
    host.kill();
    clock.stop();
    for (const loaded of teams) loaded.close();
    await Promise.all([model?.stop(), ...services.map((service) => service.close())]);
  });

  /** Gives the way to stop these services. */
  async function serve(written) {
    const loaded = await (isFile
      ? loadTeam(written, environment)
      : loadTeam({ name, models, ...written }, {}));
    teams.push(loaded);
    const own = [
      serviceOn(bus, loaded, 'supervisor', { environment, activate: true }),
      ...Object.keys(loaded.team.roles).map((role) =>
        serviceOn(connect(), loaded, role, { environment, logs }),
      ),
    ];
    services.push(...own);
    for (const service of own) await service.start();
    return () => Promise.all(own.map((service) => service.stop()));
  }
  let stop = await serve(definition);

  const client = new Client(connect());
  return {
    bus,
    client,
    model,
    server,
    /** What the workers have logged as errors. */
    workerErrors: () => logs.filter(({ level }) => level === 'error'),
    /** Another team on the same bus. */
    beside: (...settings) => teamOn(site, { onTestFinished }, ...settings),
    /** Replaces the services with those of another definition. */
    async update(written) {
      await stop();
      stop = await serve(written);
    },
    run: async (goal = {}, options?) =>
      client.follow(await client.submit({ goal: 'Settle the claim', ...goal }, options)),
    rerun: async ({ runId }, options?) => client.follow(await client.rerun(runId, options)),
    /** Answers the oldest open question of an outcome. */
    answer: async ({ questions }, choice, fields = {}) =>
      client.follow(await client.answer({ questionId: questions[0].id, choice, ...fields })),
  };
}
