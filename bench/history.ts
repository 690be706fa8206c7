// What stored runs cost: memory while they pile up, then throughput and listings beside an empty store.
import type { Client } from '@reeve/client';
import { sleep } from '@reeve/contracts';
import type { NatsServer } from '../test/support/nats';
import type { Options, BenchmarkReport, Row } from './lib/benchmark';
import { closedLoop, medianRate, type Throughput, throughputColumns, timed } from './lib/load';
import { mapValues } from './lib/map-values';
import { residentMegabytesOf } from './lib/processes';
import { itemsUpTo, type Reeve, startBus, startReeve } from './lib/reeve';
import { interleave } from './lib/rounds';
import { medianOf } from './lib/statistics';
import {
  checkedFanOut,
  DIAMOND_WIDTH,
  diamondThroughput,
  GOALS_IN_FLIGHT,
  stoppingAfter,
} from './lib/system';
import { SHIPPING_TEAM } from './team/teams';

const ONE_WAITS_IN = 10;
const MEMORY_READINGS = 10;
const LISTINGS = ['runs', 'inbox'];

interface Trial extends Throughput {
  listingMs: Record<string, number>;
}

interface Reading {
  runs: number;
  /** By process. */
  megabytes: Record<string, number>;
}

/** Every stored run is a real one, so this takes as long as running them. */
async function fill(reeve: Reeve, runs: number): Promise<Reading[]> {
  let submitted = 0;
  function runGoal(): Promise<unknown> {
    if (++submitted % ONE_WAITS_IN !== 0) return checkedFanOut(reeve, DIAMOND_WIDTH);
    return reeve.caller.runUntilAsked({ input: { items: itemsUpTo(DIAMOND_WIDTH), ship: true } });
  }

  const readings: Reading[] = [];
  for (let step = 1; step <= MEMORY_READINGS; step++) {
    const isOver = () => submitted >= (runs * step) / MEMORY_READINGS;
    await closedLoop(GOALS_IN_FLIGHT, isOver, runGoal);
    readings.push({ runs: submitted, megabytes: mapValues(reeve.processes, residentMegabytesOf) });
    console.error(`${submitted} runs are stored.`);
  }
  return readings;
}

/** A supervisor that has just started reads its search index, which the `search` benchmark times. */
async function untilIndexed({ deployment: { client } }: Reeve): Promise<void> {
  const { bus } = client as Client;
  let isIndexed = false;
  const stopListening = bus.findings.listen('bench', () => (isIndexed = true));
  while (!isIndexed) {
    bus.lookups.send('runs', { replyTo: 'bench', asked: { of: 'runs', filter: {} } });
    await sleep(bus.clock, 200);
  }
  stopListening();
}

async function measure(reeve: Reeve, seconds: number): Promise<Trial> {
  await untilIndexed(reeve);
  const underLoad = await diamondThroughput(reeve, seconds);

  const listingMs: Record<string, number> = {};
  for (const command of LISTINGS) {
    const { result, ms } = await timed(() => reeve.deployment.reeve([command, '--json']));
    if (result.code !== 0) throw new Error(`reeve ${command} failed: ${result.stderr}`);
    listingMs[command] = ms;
  }
  return { ...underLoad, listingMs };
}

function rowOf(store: string, trials: Trial[]): Row {
  const listings = LISTINGS.map((command) => [
    `reeve ${command}, ms`,
    medianOf(trials, (trial) => trial.listingMs[command]!),
  ]);
  return { store, ...throughputColumns(trials), ...Object.fromEntries(listings) };
}

/** From the second half's start, when the heaps have long reached their working size. */
function growthOf(readings: Reading[], name: string): number {
  const middle = readings[MEMORY_READINGS / 2 - 1]!;
  return readings.at(-1)!.megabytes[name]! / middle.megabytes[name]!;
}

async function measureOn(bus: NatsServer, options: Options): Promise<BenchmarkReport> {
  const { rounds, seconds, size: runs = 100_000 } = options;
  const team = SHIPPING_TEAM;
  const readings = await stoppingAfter(startReeve({ team, bus }), (reeve) => fill(reeve, runs));

  const trials = await interleave(['empty', 'full'], rounds, (store) => {
    const starting = startReeve({ team, bus: store === 'full' ? bus : undefined });
    return stoppingAfter(starting, (reeve) => measure(reeve, seconds));
  });

  const growths = ['supervisor', 'worker'].map((name) => ({
    name: `Memory of the ${name} at the end, against halfway`,
    measured: growthOf(readings, name),
    atMost: 1.1,
    unit: 'times',
  }));
  return {
    tables: [
      readings.map(({ runs, megabytes }) => ({ 'MB after this many runs': runs, ...megabytes })),
      Object.entries(trials).map(([store, its]) => rowOf(store, its)),
    ],
    targets: [
      {
        name: 'Goals/s against an empty store',
        measured: medianRate(trials.full) / medianRate(trials.empty),
        atLeast: 0.9,
        unit: 'times',
      },
      ...growths,
    ],
    trials,
  };
}

export function history(options: Options): Promise<BenchmarkReport> {
  return stoppingAfter(startBus(), (bus) => measureOn(bus, options));
}
