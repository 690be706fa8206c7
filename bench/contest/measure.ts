// A trial's side of a contest. It has a process to itself, since most peers run inside their caller.
import { after, msOneAtATime, throughput, type Throughput } from '../lib/load';
import { median, percentile } from '../lib/statistics';
import { GOALS_IN_FLIGHT, type Running } from '../lib/system';

export interface TrialInput {
  name: string;
  seconds: number;
}

export interface Trial extends Throughput {
  p50Ms: number;
  p99Ms: number;
  latencySamples: number;
  versions: string[];
}

/** Under load, and then one goal at a time. */
export async function measure(
  { processes, versions = [] }: Omit<Running, 'stop'>,
  seconds: number,
  runGoal: () => Promise<unknown>,
): Promise<Trial> {
  const underLoad = await throughput({ inFlight: GOALS_IN_FLIGHT, seconds }, processes, runGoal);
  const latencies = await msOneAtATime(after(seconds / 2), runGoal);
  return {
    ...underLoad,
    p50Ms: median(latencies),
    p99Ms: percentile(latencies, 99),
    latencySamples: latencies.length,
    versions,
  };
}

export function endWith(trial: Trial): void {
  process.send!(trial, () => process.exit());
}
