// The real engine, supervisor, worker and client, over a bus in memory and a clock that jumps.
import assert from 'node:assert/strict';
import { Bus, ServiceRunner } from '@reeve/bus';
import { Client } from '@reeve/client';
import { Secrets } from '@reeve/contracts';
import { Worker } from '@reeve/runtime';
import { Supervisor } from '../../services/supervisor/src/supervisor';
import { Bank } from './bank';
import { BRANCH, checkChildren, goalOfHeadOffice, HEAD_OFFICE, serveBranch } from './branch';
import { decodeOnce } from './decode-once';
import { DESK } from './desk';
import { Host, NO_GATEWAY } from './host';
import { checkLimits, checkOutside, checkPerson } from './invariants';
import { MemoryServer } from './memory-server';
import { CALM, MemoryWire } from './memory-wire';
import { checkSchedules, NIGHT_SHIFT, witnessRuns, workShift } from './night-shift';
import { OFFICE, SLOWEST_WAY, THREAD } from './office';
import { Outside, providerOn, toolsOf } from './outside';
import { Person } from './person';
import { Random } from './random';
import { checkThread } from './thread-invariants';
import { VirtualTime } from './virtual-time';
import { Weather } from './weather';
import { WORKS } from './works';

decodeOnce();

const LONGEST_HISTORY_MS = 3_600_000;

/** The way of working of each seed, in a cycle. Those that have more to go wrong come more often. */
const QUICK_WAYS = [
  ...OFFICE.ways.filter((way) => way !== SLOWEST_WAY),
  ...['tasks', 'tasks', 'tasks', 'tasks', 'plan', 'converse with tools'],
  ...['process', 'process', 'process', 'process'],
];
const CYCLE = [
  ...QUICK_WAYS,
  SLOWEST_WAY,
  ...QUICK_WAYS,
  'schedules',
  ...QUICK_WAYS,
  'children',
  'children',
];

function wayOf(seed) {
  return CYCLE[seed % CYCLE.length];
}

class World {
  time = new VirtualTime();
  server = new MemoryServer(this.time);
  /** No fault that we inject gives a service cause to log an error. */
  errors = [];
  logger = {
    debug() {},
    info() {},
    warn() {},
    error: (fields, message) => this.errors.push(`${message}: ${fields.cause}`),
  };

  constructor(seed) {
    this.random = new Random(seed);
    this.way = wayOf(seed);
    this.cast =
      { tasks: DESK, process: WORKS, schedules: NIGHT_SHIFT, children: HEAD_OFFICE }[this.way] ??
      OFFICE;
    // A change to Reeve's messages then changes a seed's faults, but not its goals, people or bank.
    this.chaos = this.random.fork();
    this.weather = new Weather(this.chaos, this.server);
    const newBank = () => new Bank(this.random.fork(), this.time, this.weather);
    this.outside = new Outside(newBank(), newBank());
    // With room for one run, a second goal goes by the backlog.
    this.intakeBytes = this.random.pick([undefined, 1]);
    // Small messages send some records by reference.
    this.maxBodyBytes = this.random.pick([700_000, 700_000, 700_000, 4000]);
  }

  /** The same world, as another team on its bus lives in it. */
  beside(cast) {
    const { time, server, logger, random, chaos, weather, outside, maxBodyBytes } = this;
    const shared = { time, server, logger, random, chaos, weather, outside, maxBodyBytes };
    return Object.assign(new World(0), shared, { cast });
  }

  busOn(host, weather = this.weather) {
    const wire = new MemoryWire(this.server, host, weather, this.maxBodyBytes);
    return new Bus(wire, this.cast.team.name, host);
  }

  /** Keeps a service running, as an orchestrator would. */
  keep(name, create) {
    const host = new Host(name, this.time);
    const runner = new ServiceRunner(create(host, this.busOn(host)), host, this.logger);
    const started = runner.start();
    const crash = () => {
      if (host.isDead) return;
      host.kill();
      this.time.after(this.chaos.between(50, 5000), () => this.keep(name, create));
    };
    const drain = async () => {
      await started;
      await runner.stop();
      crash();
    };
    host.service = { crash, drain };
  }

  supervisor = (host, bus) => {
    const { team, version } = this.cast;
    return new Supervisor(bus, this.logger, {
      team,
      version,
      tools: new Map(),
      secrets: new Secrets(),
      activate: false,
      intakeBytes: this.intakeBytes,
    });
  };

  worker = (role) => (host, bus) => {
    const { outside, weather, logger } = this;
    const { team, version, workerVersion = version, models, handlersOf, think } = this.cast;
    const handlers = new Map(Object.entries(handlersOf(outside, host, this.chaos)));
    const tools = toolsOf(host, outside, weather);
    const loaded = {
      file: '',
      team,
      version: workerVersion,
      models,
      mcp: {},
      apis: {},
      remotes: {},
      secretNames: [],
      secrets: new Secrets(),
      fill: (text) => text,
      tools,
      handlers,
      checks: new Map(),
    };
    const connect = async () => providerOn(host, outside, weather, think);
    return new Worker(bus, loaded, role, logger, connect, NO_GATEWAY);
  };

  /** Drives time until the promise settles, and gives its value. */
  async settle(promise, failure) {
    let isSettled = false;
    const settled = promise.finally(() => (isSettled = true));
    settled.catch(() => {});
    const inTime = await this.time.runUntil(
      () => isSettled || this.errors.length > 0,
      LONGEST_HISTORY_MS,
    );
    assert.deepEqual(this.errors, [], 'a service logged an error');
    assert.ok(inTime, failure);
    return settled;
  }
}

/** Starts the services. Gives a bus that no fault touches. */
async function setUp(world) {
  const { random } = world;
  const { team } = world.cast;
  const inspector = world.busOn(new Host('people', world.time), CALM);
  await inspector.declare(Object.keys(team.roles));

  for (let count = random.between(1, 2); count > 0; count--) {
    world.keep('supervisor', world.supervisor);
  }
  for (const role of Object.keys(team.roles)) {
    for (let count = random.between(1, 2); count > 0; count--) {
      world.keep(role, world.worker(role));
    }
  }

  return inspector;
}

/** Thawed processes and late copies must get their chance to do harm. */
function untilQuiet(world, host) {
  const isQuiet = () => world.server.queues.every(({ messages }) => messages.length === 0);
  const quiet = async () => {
    do await host.sleep(31_000);
    while (!isQuiet());
  };
  return world.settle(quiet(), 'a message stayed in its queue for ever');
}

/** Plays a history in which only schedules start runs. It counts them itself, since retention erases them. */
async function playSchedules(world, add) {
  const inspector = await setUp(world);
  const runs = witnessRuns(world, inspector);
  const times = await world.settle(workShift(inspector), 'the shift never ended');
  await untilQuiet(world, inspector.clock);
  const check = checkSchedules(inspector, runs, times);
  const reasons = await world.settle(check, 'the inspection never ended');
  for (const reason of reasons) add(`skipped: ${reason}`);
  add('scheduled runs', runs.length);
  return [];
}

/** Plays a history of two teams, in which one does child runs for the other. */
async function playChildren(world, add) {
  const { random, outside } = world;
  const branch = await setUp(world.beside(BRANCH));
  const head = await setUp(world);
  const { clock } = head;
  const person = new Person(goalOfHeadOffice(random), world.busOn(clock), clock, random, outside);
  let isOver = false;
  const living = person.live().finally(() => (isOver = true));
  await world.settle(
    Promise.all([living, serveBranch(branch, world, () => isOver)]),
    'promise 1: a run never ended',
  );
  await untilQuiet(world, clock);
  const check = checkChildren(head, branch, person.runIds, outside);
  for (const { order } of await world.settle(check, 'the inspection never ended')) {
    add(order.parent.earlier.length > 0 ? 'child runs that went on' : 'child runs');
  }
  return [];
}

/** Plays one history, and throws if it breaks a promise. Gives its runs. */
async function play(world) {
  const { random, outside } = world;
  const inspector = await setUp(world);
  const desk = inspector.clock;

  const { goalsOf, Person: Caller = Person } = world.cast;
  const people = goalsOf(random, world.way).map(
    (goal) => new Caller(goal, world.busOn(desk), desk, random.fork(), outside),
  );
  await world.settle(
    Promise.all(people.map((person) => person.live())),
    'promise 1: a run never ended',
  );

  await untilQuiet(world, desk);

  async function inspect() {
    checkOutside(outside);
    assert.deepEqual(
      await new Client(inspector).inbox(10),
      [],
      'a closed question is in the inbox',
    );
    const runs = [];
    for (const person of people) runs.push(...(await checkPerson(inspector, person, world)));
    checkLimits(world.cast.team, runs);
    await checkThread(
      inspector,
      THREAD,
      runs.map(({ outcome }) => outcome),
    );
    return runs;
  }
  return world.settle(inspect(), 'the inspection never ended');
}

/** Gives `totals` of what the seeds held, or the `error` of the first that fails and what it `stored`. */
export async function simulateSeeds({ from, count, only }) {
  const seeds = Array.from({ length: count }, (_, index) => from + index).filter(
    (seed) => only === undefined || wayOf(seed) === only,
  );
  if (seeds.length === 0) throw new Error(`None of these seeds runs "${only}".`);

  // A worker loads the sandbox on first use, and the clock would not wait for that.
  await import('../../libs/runtime/src/sandbox/block');
  const totals = { seeds: seeds.length };
  const add = (name, amount = 1) => (totals[name] = (totals[name] ?? 0) + amount);
  for (const seed of seeds) {
    const world = new World(seed);
    const playWay = { schedules: playSchedules, children: playChildren }[world.way] ?? play;
    let runs;
    try {
      runs = await playWay(world, add);
    } catch (cause) {
      const error = new Error(`Seed ${seed}: ${cause.message}`, { cause });
      return { error, seed, stored: world.server.dump() };
    }
    const { blows, losses } = world.weather;
    const { bank } = world.outside;
    add('payments', bank.payments.length);
    add('reversals', world.outside.reversals.payments.length);
    add(`bank: ${bank.kind}`);
    for (const { mishap } of bank.tries) if (mishap) add(`bank ${mishap}`);
    for (const { outcome, questions } of runs) {
      add('runs');
      if (outcome.thread) add('runs on a thread');
      add(`${outcome.status === 'succeeded' ? 'succeeded' : 'did not succeed'}: ${world.way}`);
      add(`stopped: ${outcome.stopReason}`);
      for (const { kind } of questions) add(`asked: ${kind}`);
    }
    for (const [blow, times] of Object.entries(blows)) add(blow, times);
    for (const [what, times] of Object.entries(losses)) add(`lost: ${what}`, times);
  }
  return { totals };
}
