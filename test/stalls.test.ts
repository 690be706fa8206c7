// Each of these once stalled work behind a green probe.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { Bus, JetStreamWire, Versions } from '@reeve/bus';
import { Client } from '@reeve/client';
import { systemClock } from '@reeve/contracts';
import { loadTeam } from '@reeve/team';
import { connect } from 'nats';
import { describe, expect, test } from 'vitest';
import { eventually, stageFor } from './scenarios/stage';
import { serviceOn } from './support/in-process';
import { startNatsProcess } from './support/nats';

const TASKS = [{ id: 'work', role: 'clerk' }];
const echo = ({ goal }) => ({ output: goal });

/** A real server, and services in this process. `said` gives their log messages. */
async function onNats({ onTestFinished }, config = '') {
  const nats = await startNatsProcess(config);
  const connection = await connect({ servers: nats.url });
  const logs = [];
  const stops = [];
  onTestFinished(async () => {
    for (const stop of stops.toReversed()) await stop();
    await connection.close();
    await nats.stop();
  });

  async function open(principal) {
    const options = { team: 'test', principal, patienceMs: Infinity };
    const wire = await JetStreamWire.connect({ url: nats.url }, options);
    stops.push(() => wire.close());
    return new Bus(wire, 'test', systemClock);
  }

  async function serve(role, clerk = {}, rest = {}) {
    const roles = { clerk: { handler: echo, ...clerk } };
    const loaded = await loadTeam({ name: 'test', roles, tasks: TASKS, ...rest }, {});
    const bus = await open(role === 'supervisor' ? role : { role });
    const { start, stop } = serviceOn(bus, loaded, role, { logs });
    stops.push(stop);
    await start();
    return { bus, stop, version: loaded.version };
  }

  const client = new Client(await open('client'));
  return {
    client,
    said: () => logs.map(({ msg }) => msg),
    open,
    manager: await connection.jetstreamManager(),
    startSupervisor: (...team) => serve('supervisor', ...team),
    startWorker: (...team) => serve('clerk', ...team),
    run: async (goal) => client.follow(await client.submit({ goal })),
  };
}

describe.concurrent('mended unaided', () => {
  test.for(['work_clerk', 'goals'])('the consumer of %s is deleted', async (queue, context) => {
    const team = await onNats(context);
    await Promise.all([team.startSupervisor(), team.startWorker()]);
    await team.manager.consumers.delete(`reeve_test_${queue}`, `reeve_test_${queue}`);

    expect(await team.run('After')).toMatchObject({ status: 'succeeded', output: 'After' });
    expect(team.said()).toContain('A queue or its consumer was gone, and is made again');
  });

  test('the store is emptied slowly, and the supervisor looks in between', async (context) => {
    const team = await onNats(context);
    await Promise.all([team.startSupervisor(), team.startWorker()]);
    await team.run('Before');
    const names = () => team.manager.streams.names().next();
    const streams = await names();
    const late = ['reeve_test_journal_clerk', 'reeve_test_summaries'];

    for (const some of [streams.filter((name) => !late.includes(name)), late]) {
      await Promise.all(some.map((name) => team.manager.streams.delete(name)));
      await expect.poll(names).toEqual(streams);
    }
    expect(await team.run('After')).toMatchObject({ status: 'succeeded', output: 'After' });
  });

  test('the server allows only small pulls', async (context) => {
    const team = await onNats(context, 'jetstream { limits { max_request_batch: 3 } }');
    await Promise.all([team.startSupervisor(), team.startWorker()]);

    const outcomes = await Promise.all(Array.from({ length: 10 }, (_, n) => team.run(`${n}`)));
    expect(outcomes.map(({ status }) => status)).toEqual(Array(10).fill('succeeded'));
  });

  test('the store is emptied under a supervisor, and the next version comes', async (context) => {
    const team = await onNats(context);
    const [survivor] = await Promise.all([team.startSupervisor(), team.startWorker()]);
    await team.run('Before');
    async function empty() {
      const names = await team.manager.streams.names().next();
      await Promise.all(names.map((name) => team.manager.streams.delete(name)));
      return names;
    }

    // The new version takes the very `seq` that the old one had.
    await empty();
    const next = await team.startSupervisor({}, { owner: 'next' });
    await next.stop();
    await team.startWorker({}, { owner: 'next' });
    await eventually(() => expect(team.said().join()).toContain('was emptied'));
    expect(next.version).not.toBe(survivor.version);
    expect(await team.run('After')).toMatchObject({ status: 'succeeded', owner: 'next' });

    // With no new supervisor, the survivor brings streams and version back.
    const streams = await empty();
    const bus = await team.open('client');
    await eventually(async () => {
      expect(await team.manager.streams.names().next()).toEqual(streams);
      const versions = new Versions(bus);
      await versions.refresh();
      expect(versions.active?.version).toBe(next.version);
    });
    expect(await team.run('Again')).toMatchObject({ status: 'succeeded', owner: 'next' });
  });
});

describe.concurrent('the depth of a queue', () => {
  test('leaves out cancelled work', async (context) => {
    const team = await onNats(context);
    await team.startSupervisor();
    const ids = await Promise.all(['a', 'b', 'c'].map((goal) => team.client.submit({ goal })));
    await eventually(async () => expect(await team.client.roles()).toMatchObject([{ queued: 3 }]));

    for (const runId of ids.slice(0, 2)) {
      await team.client.cancel(runId);
      await team.client.follow(runId);
    }
    expect(await team.client.roles()).toMatchObject([{ queued: 1, running: 0 }]);
  });

  test('counts the work behind an open breaker, until that is cancelled', async (context) => {
    const team = await onNats(context);
    const handler = () => Promise.reject(new Error('down'));
    const definition = [{ handler, attempts: 1 }, { breaker: { failures: 1, cooldown: '1h' } }];
    await Promise.all([team.startSupervisor(...definition), team.startWorker(...definition)]);
    await team.run('Opens it');

    const ids = await Promise.all(['a', 'b', 'c'].map((goal) => team.client.submit({ goal })));
    const counts = (queued) => async () =>
      expect(await team.client.roles()).toMatchObject([{ queued, held: queued, running: 0 }]);
    await eventually(counts(3));
    await team.client.cancel(ids[0]);
    await eventually(counts(2));
  });
});

describe.concurrent('named', () => {
  const team = { roles: { clerk: { handler: 'work' } }, tasks: TASKS };
  const module = 'export const handlers = { work: () => ({ output: 1 }) };';
  const get = async ({ port }, path) => (await fetch(`http://127.0.0.1:${port}/${path}`)).text();

  /** Readiness, the log and the gauge all name the stall. */
  async function untilNamed(service, cause, words) {
    await eventually(async () => expect(await get(service, 'readyz')).toMatch(words));
    expect(await get(service, 'metrics')).toMatch(new RegExp(`reeve_stalled.*"${cause}".* 1`));
    expect(service.output.stdout).toMatch(new RegExp(`"stall":"${cause}".*Work is stalled`));
  }

  const untilReady = (service) =>
    eventually(async () => expect(await get(service, 'readyz')).toContain('"ready"'));

  async function findings(stage) {
    const { code, json } = await stage.reeve(['doctor', '--json']);
    expect(code).toBe(2);
    return json()
      .map(({ status, check, message }) => `${status} ${check}: ${message}`)
      .join('\n');
  }

  test('a pull that the server keeps refusing', async (context) => {
    const { manager, startSupervisor, startWorker } = await onNats(context);
    const [, { bus }] = await Promise.all([startSupervisor(), startWorker()]);
    const stream = 'reeve_test_work_clerk';
    await manager.consumers.update(stream, stream, { max_expires: 1e8 });
    await eventually(() =>
      expect(bus.wire.stalls.current).toEqual([
        { cause: 'queue_refused', message: expect.stringContaining('MaxRequestExpires') },
      ]),
    );

    await manager.consumers.update(stream, stream, { max_expires: 0 });
    await eventually(() => expect(bus.wire.stalls.current).toEqual([]));
  });

  test('a deleted journal, which an empty one must not replace', async (context) => {
    const { client, manager, startSupervisor, startWorker } = await onNats(context);
    const paid = [];
    const clerk = {
      tools: [{ name: 'pay', run: () => paid.push(1) }],
      async handler(_, { call, signal }) {
        await call('pay');
        await once(signal, 'abort');
      },
    };
    const [{ bus }] = await Promise.all([startSupervisor(clerk), startWorker(clerk)]);
    await client.submit({ goal: 'Pay' });
    await expect.poll(() => paid).toHaveLength(1);

    const journal = 'reeve_test_journal_clerk';
    await manager.streams.delete(journal);
    // Mending a queue must not bring the journal back either.
    await manager.consumers.delete('reeve_test_goals', 'reeve_test_goals');
    await eventually(() => manager.consumers.info('reeve_test_goals', 'reeve_test_goals'));
    expect(bus.wire.stalls.current).toEqual([
      { cause: 'log_gone', message: expect.stringContaining(journal) },
    ]);
    expect(await manager.streams.names().next()).not.toContain(journal);
  });

  // A limit on the size of the server's files fails its writes as a full disk does, and needs no root.
  test.runIf(process.platform === 'linux')('a disk that has filled', async (context) => {
    const nats = await startNatsProcess('', '2.14');
    context.onTestFinished(nats.stop);
    const stage = await stageFor(context, { team, module, nats });
    const [supervisor] = stage.services('supervisor');
    const limit = (bytes) => execFileSync('prlimit', [`--pid=${nats.pid}`, `--fsize=${bytes}:`]);

    // The first record of its run is larger than the goal.
    const input = 'x'.repeat(50_000);
    await stage.run({ input });
    limit(100_000);
    await stage.submit('accepted', { input: input.slice(5000) });
    await untilNamed(supervisor, 'disk_failed', /cannot write to its disk.*restart NATS/);
    limit('unlimited');
    expect(await findings(stage)).toMatch(/failed supervisor: NATS cannot write to its disk/);

    await nats.restart();
    await stage.untilOutcome('accepted', { status: 'succeeded' });
    await untilReady(supervisor);
  });

  test('a rollback without --activate', async (context) => {
    const stage = await stageFor(context, { team, module });
    const [worker] = stage.services('clerk');
    const later = await stage.startSupervisor({
      file: stage.writeTeam({ ...team, owner: 'later' }, 'later.json'),
    });
    await later.kill();

    await stage.submit('waits');
    await untilNamed(worker, 'outdated_worker', /--activate/);
    const said = await findings(stage);
    expect(said).toMatch(
      /failed role clerk: Every worker has a superseded.*1 assignment.*--activate/,
    );
    expect(said).toMatch(/warning supervisor: .*no supervisor has.*--activate/);

    await stage.startSupervisor({ args: ['--activate'] });
    await stage.untilOutcome('waits', { status: 'succeeded' });
    await untilReady(worker);
  });
});
