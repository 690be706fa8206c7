// A team as it runs in production: a real bus, and a process for each service. It does not import
// Vitest, so that the chaos run can use it too.
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addressFrom, userNameOf, usersConfig, usersOf } from '@reeve/bus';
import { Client } from '@reeve/client';
import { startNats, startNatsProcess } from './nats';
import { reeve } from './reeve';
import { canBeWarm, startReeve, warmReeve } from './warm';

/** Lets a test's module tell the test what really happened, and wait for it. */
const MODULE_PRELUDE = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
const note = (what, fields = {}) =>
  appendFileSync(new URL('notes.jsonl', import.meta.url), JSON.stringify({ what, pid: process.pid, ...fields }) + '\\n');
const isOpen = (gate) => existsSync(new URL(gate + '.gate', import.meta.url));
const until = async (gate, signal) => { while (!isOpen(gate)) await sleep(10, undefined, { signal }); };
`;

/** With NATS_URL, these only talk to the bus. */
const CLIENT_COMMANDS = [
  ...['run', 'answer', 'signal', 'cancel', 'rerun', 'purge', 'runs', 'show', 'events', 'explain'],
  ...['transcript', 'replay', 'trace', 'inbox', 'roles', 'schedules', 'breakers'],
];

function canRunWarm([command], { cwd, env, ...rest }) {
  const isPlain = Object.keys(rest).length === 0 && canBeWarm(env) && env.NATS_URL;
  return isPlain && CLIENT_COMMANDS.includes(command);
}

const PASSWORD = 'test-password';

/** Each process has only its own permissions. A test that gives no credentials sees everything. */
function accessConfig(users) {
  const observer = { name: 'observer', publish: ['>'], subscribe: ['>'] };
  const list = usersConfig([...users, observer], () => `"${PASSWORD}"`);
  return `authorization {\n${list}\n}\nno_auth_user: observer`;
}

/**
 * Writes a team and starts it.
 * - `team`: the team file as an object. `name` defaults to `test`.
 * - `module`: JavaScript that exports tools, handlers and checks. It can call `note(what, fields)`,
 *   `isOpen(gate)` and `await until(gate, signal)`; the test has `notes(what)` and `open(gate)`.
 * - `model`: a scripted model, which becomes `models.default`.
 * - `coordinator: true` also runs that built-in role.
 * - `nats`: a server or cluster to use, in place of a new one.
 * - `natsProcess: true` gives `nats` its `kill` and `restart`, which a container lacks.
 * - `cold: true` gives each service a process that has served no other test, as counters need.
 *   So does a team with `modules`, which other tests may have loaded.
 * - `start: false` leaves starting the services to the test.
 */
export async function deploy({
  team,
  module,
  model,
  env = {},
  coordinator = false,
  nats: given,
  natsProcess = false,
  cold = Boolean(team.modules),
  start = true,
}) {
  const folder = mkdtempSync(join(tmpdir(), 'reeve-test-'));
  const name = team.name ?? 'test';
  const roles = [...Object.keys(team.roles), ...(coordinator ? ['coordinator'] : [])];
  const users = given ? [] : usersOf(name, roles);
  const config = accessConfig(users);
  const nats = given ?? (await (natsProcess ? startNatsProcess(config) : startNats({ config })));
  const environment = { NATS_URL: nats.url, ...env };
  const services = new Set();
  const client = await Client.connect(addressFrom({ ...environment, ...loginOf('client') }), name);

  function loginOf(principal) {
    const user = userNameOf(name, principal);
    return users.some(({ name }) => name === user)
      ? { NATS_USER: user, NATS_PASSWORD: PASSWORD }
      : {};
  }

  /** Writes a team file, and gives its path. */
  function writeTeam(definition, fileName = 'team.json') {
    const file = join(folder, fileName);
    const models = model && { default: { model: 'scripted', baseUrl: model.url } };
    const modules = module && ['./module.mjs'];
    writeFileSync(file, JSON.stringify({ name, models, modules, ...definition }, null, 2));
    return file;
  }

  if (module) writeFileSync(join(folder, 'module.mjs'), MODULE_PRELUDE + module);
  const file = writeTeam(team);

  /** Resolves once the service is ready: `{ role, pid, port, output, ended, kill(signal) }`. */
  async function startService(role, args, options = {}) {
    const login = loginOf(args[0] === 'supervisor' ? 'supervisor' : { role });
    const env = { ...environment, ...login, ...options.env };
    const { child, output, ended, kill, dismiss } = startReeve(
      [...args, '--team', options.file ?? file, '--port', '0', ...(options.args ?? [])],
      { env, cold, ipc: true, stdout: options.stdout },
    );
    const service = {
      role,
      pid: child.pid,
      output,
      ended,
      /** Waits for the process to end, unless the signal only freezes or thaws it. */
      async kill(signal = 'SIGKILL') {
        kill(signal);
        if (signal !== 'SIGSTOP' && signal !== 'SIGCONT') await ended;
      },
      /** Ends it in whichever way is cheapest. A test of draining sends SIGTERM. */
      stop: dismiss,
    };
    services.add(service);
    void ended.then(() => services.delete(service));

    const ready = await Promise.race([once(child, 'message').then(([message]) => message), ended]);
    if (!ready.ready) throw new Error(`${role} did not start: ${output.stderr}${output.stdout}`);
    return Object.assign(service, { port: ready.port });
  }

  const deployment = {
    name,
    folder,
    file,
    nats,
    environment,
    client,
    writeTeam,
    loginOf,
    /** Each takes `{ file?, args?, env?, stdout? }`. */
    startSupervisor: (options?) => startService('supervisor', ['supervisor'], options),
    startWorker: (role, options?) => startService(role, ['worker', '--role', role], options),
    startAll: (options?) =>
      Promise.all([
        deployment.startSupervisor(options),
        ...roles.map((role) => deployment.startWorker(role, options)),
      ]),
    /** The live services, or those of one role. A supervisor's role is `supervisor`. */
    services: (role?) => [...services].filter((service) => !role || service.role === role),
    killAll: (role?) => Promise.all(deployment.services(role).map((service) => service.kill())),

    /** Submits a goal, and gives its outcome once it has ended or waits for a person. */
    async run(goal = {}, options?) {
      return client.follow(await client.submit({ goal: 'Do the work', ...goal }, options));
    },
    async answer(question, choice, fields = {}) {
      return client.follow(await client.answer({ questionId: question.id, choice, ...fields }));
    },
    reeve(args, options = {}) {
      const settings = {
        ...options,
        env: { ...environment, ...loginOf('client'), ...options.env },
      };
      return (canRunWarm(args, settings) ? warmReeve : reeve)([...args, '--team', file], settings);
    },

    notes(what?) {
      const path = join(folder, 'notes.jsonl');
      const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
      return lines.map((line) => JSON.parse(line)).filter((note) => !what || note.what === what);
    },
    open: (gate) => writeFileSync(join(folder, `${gate}.gate`), ''),

    async stop() {
      await Promise.all(deployment.services().map((service) => service.stop()));
      await client.close();
      if (!given) await nats.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };

  try {
    if (start) await deployment.startAll();
  } catch (error) {
    await deployment.stop();
    throw error;
  }
  return deployment;
}

export function taskOf(outcome, id) {
  return outcome.tasks.find((task) => task.id === id);
}
