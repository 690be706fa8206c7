// Reeve and its peers take turns at one workload.
import { UsageError } from '@reeve/contracts';
import { postgresFolder } from '../../test/support/postgres';
import type { BenchmarkReport, Options, Row, Target } from '../lib/benchmark';
import { cpuColumns, throughputColumns } from '../lib/load';
import { OFFLINE, requireOffline } from '../lib/offline';
import { interleave } from '../lib/rounds';
import { startScript } from '../lib/script';
import { medianOf } from '../lib/statistics';
import type { Trial } from './measure';
import { peerPackages } from './peer-packages';

/** Reeve's figure with fsync, divided by a peer's. */
type Ratio = { of: keyof typeof FIGURES; against: string } & (
  { atLeast: number } | { atMost: number }
);

interface Contest<Its extends Trial> {
  /** In the order of the tables. */
  systems: string[];
  /** The script that measures one system. It gets a `TrialInput` with `input`. */
  trial: URL;
  input?: object;
  moreColumns: (trials: Its[]) => Row;
  ratios: Ratio[];
}

const FIGURES = { goalsPerSecond: 'Goals/s', p50Ms: 'Median latency' };

function chosen(systems: string[], wanted: string[] | undefined): string[] {
  const unknown = wanted?.find((name) => !systems.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(`There is no system "${unknown}". Choose from: ${systems.join(', ')}.`);
  }
  return systems.filter((name) => wanted?.includes(name) ?? name.endsWith('-fsync'));
}

function isPeer(name: string): boolean {
  return !name.startsWith('reeve');
}

function needsPostgres(name: string): boolean {
  return /^(dbos|langgraph)/.test(name) && name !== 'langgraph-memory';
}

/** Restate's server asks GitHub for the latest release at every start, and no setting stops that. */
function runsOffline(name: string): boolean {
  return name.startsWith('restate');
}

/** Those whose systems both ran. */
function targetsOf(ratios: Ratio[], trials: Record<string, Trial[]>): Target[] {
  return ratios.flatMap(({ of, against, ...bound }) => {
    const [ours, theirs] = [trials['reeve-fsync'], trials[against]];
    if (!ours || !theirs) return [];
    const read = (trial: Trial) => trial[of];
    const measured = medianOf(ours, read) / medianOf(theirs, read);
    return { name: `${FIGURES[of]} against ${against}`, measured, unit: 'times', ...bound };
  });
}

function columnsOf(trials: Trial[]): Row {
  return {
    ...throughputColumns(trials),
    'p50 ms': medianOf(trials, (trial) => trial.p50Ms),
    'p99 ms': medianOf(trials, (trial) => trial.p99Ms),
    samples: Math.round(medianOf(trials, (trial) => trial.latencySamples)),
  };
}

export async function runContest<Its extends Trial>(
  contest: Contest<Its>,
  { rounds, seconds, systems: wanted }: Options,
): Promise<BenchmarkReport> {
  const systems = chosen(contest.systems, wanted);

  // What is missing is named before any time is spent.
  const packages = systems.some(isPeer) ? peerPackages() : [];
  if (systems.some(needsPostgres)) postgresFolder();
  systems.filter(runsOffline).forEach(requireOffline);

  const trials = await interleave(systems, rounds, async (name) => {
    const input = { name, seconds, ...contest.input };
    const script = await startScript<Its>(contest.trial, input, runsOffline(name) ? OFFLINE : []);
    await script.ended;
    return script.message;
  });
  const bySystem = Object.entries(trials);
  const servers = bySystem.flatMap(([, [first]]) => first!.versions);
  return {
    tables: [
      bySystem.map(([system, its]) => ({ system, ...columnsOf(its), ...contest.moreColumns(its) })),
      bySystem.map(([system, its]) => ({ 'CPU ms/goal': system, ...cpuColumns(its) })),
    ],
    targets: targetsOf(contest.ratios, trials),
    versions: [...packages, ...new Set(servers)],
    trials,
  };
}
