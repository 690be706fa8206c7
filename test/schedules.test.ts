// The rules are tested in the engine, and crashes in the simulator. Here are the parts together.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Bus, ServiceRunner } from '@reeve/bus';
import { Client } from '@reeve/client';
import { Worker } from '@reeve/runtime';
import { Supervisor } from '@reeve/supervisor/core';
import { loadTeam } from '@reeve/team';
import { register } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { Host } from './simulator/host';
import { MemoryServer } from './simulator/memory-server';
import { CALM, MemoryWire } from './simulator/memory-wire';
import { VirtualTime } from './simulator/virtual-time';
import { reeve, spawnReeve } from './support/reeve';

const MINUTE = 60_000;
const EVERY_TEN = { cron: '*/10 * * * *', goal: 'Sweep', input: { days: 30 } };
const idAt = (minute) => `sweep-19700101T00${minute}00Z`;

/** A team in virtual time, which starts at 00:16:40 on 1 January 1970. */
async function stage(settings = {}, handler = () => ({ output: 'swept' })) {
  const time = new VirtualTime();
  const server = new MemoryServer(time);
  const warnings = [];
  const logger = {
    debug() {},
    info() {},
    warn: (fields, message) => warnings.push({ ...fields, message }),
    error: (fields, message) => expect.fail(`${message}: ${fields.cause}`),
  };
  const busOf = (host) => new Bus(new MemoryWire(server, host, CALM), 'night', host);
  const bus = busOf(new Host('people', time));
  const loadWith = (schedules) => {
    const [roles, tasks] = [{ clerk: { handler } }, [{ id: 'sweep', role: 'clerk' }]];
    return loadTeam({ name: 'night', roles, tasks, schedules, ...settings }, {});
  };

  async function settle(promise) {
    let isSettled = false;
    const settled = promise.finally(() => (isSettled = true));
    settled.catch(() => {});
    await time.runUntil(() => isSettled, 60 * MINUTE);
    return settled;
  }

  function start(create) {
    const host = new Host('service', time);
    void new ServiceRunner(create(busOf(host)), host, logger).start();
    return host;
  }

  const loaded = await loadWith();
  start((own) => new Worker(own, { ...loaded, version: 'any' }, 'clerk', logger, undefined));
  const client = new Client(bus);
  return {
    bus,
    client,
    warnings,
    settle,
    async supervise(schedules) {
      const version = await loadWith(schedules);
      return start((own) => new Supervisor(own, logger, { ...version, activate: false }));
    },
    until: (minute) => settle(bus.clock.sleep(minute * MINUTE - time.now())),
    runIds: async () => (await settle(client.runs(100))).map(({ runId }) => runId).sort(),
    status: async () => (await settle(client.schedules()))[0],
  };
}

test('three supervisors start one run for each instant, whose outcome names the schedule', async () => {
  const { supervise, until, runIds, status, client, settle, warnings } = await stage();
  for (let count = 0; count < 3; count++) await supervise({ sweep: EVERY_TEN });
  await until(31);

  expect(await runIds()).toEqual([idAt(20), idAt(30)]);
  const at = 30 * MINUTE;
  expect(await settle(client.outcome(idAt(30)))).toMatchObject({ schedule: { name: 'sweep', at } });
  expect((await settle(client.events(idAt(30))))[0].goal.input).toEqual({ days: 30 });
  expect(await status()).toMatchObject({
    next: 40 * MINUTE,
    lastRun: { runId: idAt(30), at, status: 'succeeded' },
    skipped: 0,
  });
  expect(warnings).toEqual([]);
});

test('a run that waits for a person holds the next instant back, and so does its rerun', async () => {
  const { supervise, until, runIds, status, client, settle, warnings } = await stage({}, () => ({
    status: 'needs_human',
    output: 'Which ledger?',
  }));
  register.resetMetrics();
  await supervise({ sweep: EVERY_TEN });
  await until(31);
  const lastSkip = { at: 30 * MINUTE, count: 1, reason: 'overlap', runId: idAt(20) };
  expect(await status()).toMatchObject({
    lastRun: { status: 'needs_human' },
    skipped: 1,
    lastSkip,
  });
  expect(warnings.at(-1)).toMatchObject({ schedule: 'sweep', instant: '1970-01-01T00:30:00.000Z' });
  expect(await register.metrics()).toContain('{schedule="sweep",result="overlap"} 1');

  await settle(client.cancel(idAt(20)));
  await until(32);
  await settle(client.rerun(idAt(20), { as: 'again' }));
  await until(41);
  expect(await status()).toMatchObject({ skipped: 2, lastSkip: { runId: 'again' } });

  await settle(client.cancel('again'));
  await until(51);
  expect(await runIds()).toEqual(['again', idAt(20), idAt(50)]);
});

test('after downtime the latest instant runs, and the others are listed as missed', async () => {
  const { supervise, until, runIds, status } = await stage();
  const first = await supervise({ sweep: EVERY_TEN });
  await until(17);
  first.kill();
  await until(45);
  expect(await status()).toMatchObject({ next: 20 * MINUTE, lastRun: null });

  await supervise({ sweep: EVERY_TEN });
  await until(46);
  expect(await runIds()).toEqual([idAt(40)]);
  expect(await status()).toMatchObject({
    skipped: 2,
    lastSkip: { at: 30 * MINUTE, reason: 'missed' },
  });
});

test('a supervisor of a superseded version keeps the schedules of the active one', async () => {
  const { supervise, until, runIds } = await stage();
  await supervise({ sweep: EVERY_TEN });
  await until(26);
  const newer = await supervise({ sweep: { ...EVERY_TEN, cron: '25,35 * * * *' } });
  await until(27);
  newer.kill();
  await until(45);
  expect(await runIds()).toEqual([idAt(20), idAt(35)]);
});

test('an erased run does not come again, even when a late copy of its goal arrives', async () => {
  const { supervise, until, runIds, status, bus, settle } = await stage({ retention: '1m' });
  const first = await supervise({ sweep: EVERY_TEN });
  await until(25);
  first.kill();
  await supervise({ sweep: EVERY_TEN });
  const { reservation } = (await settle(bus.schedules.last('sweep'))).record.lastRun;
  const headers = { 'Reeve-Schedule': 'sweep', 'Reeve-Reservation': String(reservation) };
  await settle(bus.goals.publish(idAt(20), { goal: 'Sweep', id: idAt(20) }, { headers }));
  await until(25.5);

  expect(await runIds()).toEqual([]);
  expect((await status()).lastRun).toMatchObject({ runId: idAt(20), status: null });
});

test("a goal that takes an instant's id neither stops the schedule nor passes for it", async () => {
  const { supervise, until, runIds, client, settle } = await stage();
  await supervise({ sweep: EVERY_TEN });
  await until(17);
  await settle(client.submit({ id: idAt(20), goal: 'Sweep', input: { days: 30 } }));
  await until(21);

  expect(await runIds()).toEqual([idAt(20), `${idAt(20)}-2`]);
  expect((await settle(client.outcome(idAt(20)))).schedule).toBeUndefined();
});

test('the local stack, whose users have the permissions of a deployment, keeps and lists a schedule', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'reeve-schedules-'));
  writeFileSync(
    join(cwd, 'night.mjs'),
    'export const handlers = { sweep: () => ({ output: 1 }) };',
  );
  const team = {
    name: 'night',
    modules: ['./night.mjs'],
    roles: { clerk: { handler: 'sweep' } },
    tasks: [{ id: 'sweep', role: 'clerk' }],
    schedules: { sweep: { cron: '*/2 * * * * *', timeZone: 'Asia/Tokyo', goal: 'Sweep up' } },
  };
  writeFileSync(join(cwd, 'team.yaml'), JSON.stringify(team));
  const token = 'a-token-that-is-long-enough-0123456789';
  const options = { cwd, env: { REEVE_HOME: join(cwd, 'home'), REEVE_API_TOKEN: `ops:${token}` } };
  const { child, output, ended } = spawnReeve(['up', '--port', '0'], options);
  onTestFinished(async () => {
    child.kill('SIGINT');
    await ended;
    rmSync(cwd, { recursive: true, force: true });
  });

  async function overHttp() {
    const [origin] = /http:\/\/127\.0\.0\.1:\d+/.exec(output.stdout + output.stderr);
    const headers = { authorization: `Bearer ${token}` };
    return (await fetch(`${origin}/v1/schedules`, { headers })).json();
  }
  await expect.poll(overHttp).toMatchObject([{ name: 'sweep', lastRun: { status: 'succeeded' } }]);

  const [{ lastRun }] = (await reeve(['schedules', '--json'], options)).json();
  expect((await reeve(['show', lastRun.runId, '--wait'], options)).stdout).toMatch(
    /schedule +sweep, for/,
  );
  expect((await reeve(['schedules'], options)).stdout).toMatch(
    /Asia\/Tokyo[^]*next +\d{4}-\d\d-\d\d \d/,
  );
});
