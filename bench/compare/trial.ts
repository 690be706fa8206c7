// One system's trial. It has this process to itself, since most peers run inside their caller.
import { after, closedLoop, type Throughput } from '../lib/load';
import { scriptInput } from '../lib/script';
import { median, percentile } from '../lib/statistics';
import {
  checkedFanOut,
  DIAMOND_WIDTH,
  diamondThroughput,
  stoppingAfter,
  type System,
} from '../lib/system';
import { SYSTEMS } from './systems';

export interface TrialInput {
  name: string;
  seconds: number;
  fanOutWidth: number;
}

export interface Trial extends Throughput {
  p50Ms: number;
  p99Ms: number;
  latencySamples: number;
  fanOutMs: number;
  versions: string[];
}

const { name, seconds, fanOutWidth } = scriptInput<TrialInput>();

async function msOneAtATime(system: System, width: number, duration: number): Promise<number[]> {
  const samples = await closedLoop(1, after(duration), () => checkedFanOut(system, width));
  return samples.map(({ ms }) => ms);
}

async function measure(system: System): Promise<Trial> {
  const underLoad = await diamondThroughput(system, seconds);
  const latencies = await msOneAtATime(system, DIAMOND_WIDTH, seconds / 2);

  // A narrower one first, to warm the code that only wide goals reach.
  await checkedFanOut(system, Math.ceil(fanOutWidth / 5));
  const fanOuts = await msOneAtATime(system, fanOutWidth, seconds / 2);

  return {
    ...underLoad,
    p50Ms: median(latencies),
    p99Ms: percentile(latencies, 99),
    latencySamples: latencies.length,
    fanOutMs: median(fanOuts),
    versions: system.versions ?? [],
  };
}

const trial = await stoppingAfter(SYSTEMS[name]!(), measure);
process.send!(trial, () => process.exit());
