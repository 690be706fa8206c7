// Like `stage`, but in this process and on the bus in memory. Each service can be killed by itself.
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Bus } from '@reeve/bus';
import { Client } from '@reeve/client';
import { loadTeam } from '@reeve/team';
import { onlookerOf } from '../scenarios/onlooker';
import { Host } from '../simulator/host';
import { MemoryServer } from '../simulator/memory-server';
import { CALM, MemoryWire } from '../simulator/memory-wire';
import { stoppableClock } from './in-memory';
import { serviceOn } from './in-process';

/** What a module may call, as in a deployment, and the test's side of that. */
function notesAndGates() {
  const notes = [];
  const opened = new Set();
  const gates = new EventEmitter().setMaxListeners(0);
  return {
    prelude: {
      note: (what, fields = {}) => void notes.push(structuredClone({ what, ...fields })),
      isOpen: (gate) => opened.has(gate),
      async until(gate, signal) {
        if (!opened.has(gate)) await once(gates, gate, { signal });
      },
    },
    notes: (what?) => notes.filter((note) => !what || note.what === what),
    open: (gate) => void (opened.add(gate), gates.emit(gate)),
  };
}

/**
 * Takes the `team`, `module`, `model`, `env` and `start` of `deploy`. The coordinator always runs.
 * A killed service reaches the bus no more, but a handler of its goes on until it calls a tool.
 */
export async function stageInMemory({ team, module, model, env = {}, start = true }) {
  const folder = mkdtempSync(join(tmpdir(), 'reeve-test-'));
  const clock = stoppableClock();
  const server = new MemoryServer(clock);
  const { prelude, notes, open } = notesAndGates();
  globalThis[folder] = prelude;
  let filesWritten = 0;
  const versions = [];
  const services = new Set();
  const deliveries = [];

  class WatchedWire extends MemoryWire {
    consume(queue, slots, handle) {
      return super.consume(queue, slots, (leased) => {
        deliveries.push({ stream: queue.stream, delivery: leased.delivery });
        return handle(leased);
      });
    }
  }
  const connect = (host) => new Bus(new WatchedWire(server, host, CALM), 'test', host);
  const client = new Client(connect(new Host('client', clock)));

  /** Writes a team file with its own module, and gives its path. */
  function writeTeam(definition, code = module) {
    const [file, moduleFile] = ['json', 'mjs'].map((type) => `team-${filesWritten}.${type}`);
    filesWritten++;
    const head = `const { note, isOpen, until } = globalThis[${JSON.stringify(folder)}] ?? {};\n`;
    if (code) writeFileSync(join(folder, moduleFile), head + code);
    const models = model && { default: { model: 'scripted', baseUrl: model.url } };
    const modules = code && [`./${moduleFile}`];
    const written = { name: 'test', models, modules, ...definition };
    writeFileSync(join(folder, file), JSON.stringify(written));
    return join(folder, file);
  }

  /** Gives a version of the team, for services to start with. */
  async function load(definition, code?) {
    versions.push(await loadTeam(writeTeam(definition, code), env));
    return versions.at(-1);
  }
  const first = await load(team);

  async function startService(role, version = first) {
    const host = new Host(role, clock);
    const logs = [];
    const { start, stop, close } = serviceOn(connect(host), version, role, {
      logs,
      environment: env,
    });
    const end = () => (services.delete(service), host.kill());
    const service = {
      role,
      logs,
      kill: () => (end(), close()),
      /** Drains it, as SIGTERM does. */
      stop: () => stop().then(end),
    };
    services.add(service);
    await start();
    return service;
  }

  function stored(stream, subject?) {
    return server
      .stream(`reeve_test_${stream}`)
      .messages.filter((message) => !subject || message.subject === `reeve.test.${subject}`)
      .map(({ data }) => JSON.parse(Buffer.from(data).toString()));
  }

  const staged = {
    client,
    server,
    folder,
    file: first.file,
    writeTeam,
    load,
    startSupervisor: (version?) => startService('supervisor', version),
    startWorker: startService,
    services: (role?) => [...services].filter((service) => !role || service.role === role),
    killAll: (role?) => Promise.all(staged.services(role).map((service) => service.kill())),

    run: async (goal = {}) => client.follow(await client.submit({ goal: 'Do the work', ...goal })),
    answer: async (question, choice, fields = {}) =>
      client.follow(await client.answer({ questionId: question.id, choice, ...fields })),
    ...onlookerOf({ client, notes }),
    notes,
    open,

    journal: async (role, runId, number = 1) =>
      stored(`journal_${role}`, `journal.${role}.${runId}.${number}`).flat(),
    storedOutcomes: async (runId?) => stored('outcomes', runId && `stored.outcomes.${runId}`),
    backlog: async (queue) => server.stream(`reeve_test_${queue}`).messages.length,
    /** How many of a queue's messages were delivered more than once. */
    redelivered: (queue) =>
      deliveries.filter(
        ({ stream, delivery }) => stream === `reeve_test_${queue}` && delivery === 2,
      ).length,

    async stop() {
      clock.stop();
      await staged.killAll();
      for (const version of versions) version.close();
      delete globalThis[folder];
      rmSync(folder, { recursive: true, force: true });
    },
  };

  if (start) {
    await staged.startSupervisor();
    await Promise.all(Object.keys(first.team.roles).map((role) => staged.startWorker(role)));
  }
  return staged;
}

/** A stage in memory that ends with its test. */
export async function stageInMemoryFor({ onTestFinished }, options) {
  const team = await stageInMemory(options);
  onTestFinished(team.stop);
  return team;
}
