// A simulated team whose goals all come from schedules, and the promises that those make.
import assert from 'node:assert/strict';
import { Versions } from '@reeve/bus';
import { Client } from '@reeve/client';
import { channelsOf, fingerprint, Team, TeamFile } from '@reeve/contracts';

const PERIOD_MS = { watch: 5000, sweep: 10_000 };
const SHIFT_MS = 90_000;
/** From the time that an activation states until it is stored. */
const ACTIVATION_MS = 10;
/** Longer than a freeze and a restart, after which some supervisor has seen the time. */
const LONGEST_ABSENCE_MS = 45_000;

function teamOf(watch, sweep) {
  const { models, modules, mcp, skills, traits, coordinator, ...settings } = TeamFile.parse({
    name: 'night',
    roles: { guard: { handler: 'guard', timeout: '60s', concurrency: 8 } },
    tasks: [{ id: 'round', role: 'guard' }],
    schedules: {
      watch: { cron: watch, goal: 'Look around', overlap: 'allow', catchUp: '3s' },
      sweep: { cron: sweep, goal: 'Sweep up' },
    },
    // Runs are erased while their schedules go on.
    retention: '45s',
  });
  const names = ['builtInTools', 'toolNames', 'writingTools', 'serverNames', 'handlerNames'];
  const empty = [...names, 'checkNames', 'modelNames'].map((name) => [name, []]);
  return Team.parse({ ...settings, owner: 'night', ...Object.fromEntries(empty) });
}

const team = teamOf('*/5 * * * * *', '*/10 * * * * *');

export const NIGHT_SHIFT = {
  team,
  version: fingerprint(team),
  /** One that is never activated, so that the last version does not outdate them. */
  workerVersion: 'any',
  models: {},
  handlersOf: (_, host, random) => ({
    async guard() {
      await host.sleep(random.pick([0, 0, 3000, 15_000]));
      return { output: {} };
    },
  }),
};

/** Every run that there has been, noted as it is stored, since retention will erase it. */
export function witnessRuns({ server, time }, bus) {
  const runs = [];
  server.watch(`${channelsOf(team.name).runs.announceOn}.*`, (hint) => {
    const storedAt = time.now();
    const { events } = JSON.parse(Buffer.from(hint.data).toString());
    const [start] = events;
    if (start.type === 'goal') runs.push({ ...start.schedule, runId: start.runId, storedAt });
  });
  server.watch(`${channelsOf(team.name).outcomes.announceOn}.*`, async (hint) => {
    const endedAt = time.now();
    const { runId } = (await bus.outcomes.decode(hint)).record;
    runs.findLast((run) => run.runId === runId).endedAt ??= endedAt;
  });
  return runs;
}

/** Lets the schedules run, then moves their instants out of reach. Gives the times of both versions. */
export async function workShift(bus) {
  await bus.clock.sleep(SHIFT_MS);
  // Freezes and crashes in a row can keep every supervisor away for long. One that has stopped ends no shift.
  const isBehind = async (name) =>
    ((await bus.schedules.last(name))?.record.upTo ?? 0) < bus.clock.now() - LONGEST_ABSENCE_MS;
  while ((await isBehind('watch')) || (await isBehind('sweep'))) await bus.clock.sleep(SHIFT_MS);
  const versions = new Versions(bus);
  const resting = teamOf('0 0 1 6 *', '0 0 1 6 *');
  await versions.activate(fingerprint(resting), resting, false);
  return versions.history.map(({ at }) => at);
}

/** Gives the reason of each schedule's last skip. */
export async function checkSchedules(bus, runs, [from, to]) {
  const skips = [];
  for (const { name, skipped, lastSkip } of await new Client(bus).schedules()) {
    const period = PERIOD_MS[name];
    const own = runs.filter((run) => run.name === name);
    const instants = new Set(own.map(({ at }) => at));
    assert.equal(instants.size, own.length, 'schedule: an instant got two runs');

    for (const [index, { at, storedAt, endedAt }] of own.entries()) {
      assert.ok(
        at % period === 0 && at > from && at <= to + ACTIVATION_MS,
        'schedule: a run has no instant',
      );
      assert.ok(storedAt >= at, 'schedule: a run started early');
      assert.ok(endedAt, 'promise 1: a run never ended');
      const overlaps = name === 'sweep' && own[index + 1]?.storedAt < endedAt;
      assert.ok(!overlaps, 'schedule: a run started while the last one was open');
    }

    const { upTo } = (await bus.schedules.last(name)).record;
    assert.ok(upTo > to - period - LONGEST_ABSENCE_MS, 'schedule: it has stopped');
    assert.equal(
      own.length + skipped,
      Math.floor(upTo / period) - Math.floor(from / period),
      'schedule: not every instant has either one run or one skip',
    );
    if (lastSkip) skips.push(lastSkip.reason);
  }
  return skips;
}
