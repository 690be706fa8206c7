// Whether small goals stay quick while a large run of the same team and role is under way, with fsync.
import type { Options, BenchmarkReport } from './lib/benchmark';
import { after, closedLoop, msOneAtATime, timed } from './lib/load';
import { mapValues } from './lib/map-values';
import { figure } from './lib/markdown';
import { startReeve } from './lib/reeve';
import { interleave } from './lib/rounds';
import { median, medianOf } from './lib/statistics';
import {
  checkedFanOut,
  DIAMOND_WIDTH,
  GOALS_IN_FLIGHT,
  stoppingAfter,
  type System,
} from './lib/system';
import { FAN_TEAM } from './team/teams';

function columnsOf(latencies: number[]) {
  return {
    'p50 ms': median(latencies),
    'longest ms': Math.max(...latencies),
    samples: latencies.length,
  };
}

async function measureOn(
  reeve: System,
  { rounds, seconds, size: width = 5000 }: Options,
): Promise<BenchmarkReport> {
  const runSmall = () => checkedFanOut(reeve, DIAMOND_WIDTH);

  async function runTrial() {
    let hasEnded = false;
    const [large, latencies] = await Promise.all([
      timed(() => checkedFanOut(reeve, width)).finally(() => (hasEnded = true)),
      msOneAtATime(() => hasEnded, runSmall),
    ]);
    return { ...columnsOf(latencies), 'the large run, ms': large.ms };
  }

  // Cold code would slow the goals alone, and so flatter the ratio. So would tidying after a large run.
  await closedLoop(GOALS_IN_FLIGHT, after(seconds / 2), runSmall);
  await msOneAtATime(after(seconds / 5), runSmall);
  const alone = columnsOf(await msOneAtATime(after(seconds / 5), runSmall));
  const { beside: trials } = await interleave(['beside'], rounds, runTrial);

  const crowded = mapValues(trials[0]!, (_, column) => medianOf(trials, (trial) => trial[column]));
  const rows = [
    { 'small goals': 'alone', ...alone },
    { 'small goals': `beside a run of ${figure(width)} tasks`, ...crowded },
  ];
  const measured = crowded['p50 ms'] / alone['p50 ms'];
  return {
    tables: [rows],
    targets: [{ name: 'Median latency beside a large run', measured, atMost: 5, unit: 'times' }],
    trials: { alone, beside: trials },
  };
}

export function beside(options: Options): Promise<BenchmarkReport> {
  const starting = startReeve({ team: FAN_TEAM, fsync: true });
  return stoppingAfter(starting, (reeve) => measureOn(reeve, options));
}
