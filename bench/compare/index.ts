// Reeve beside its peers, on tasks that do nothing: throughput, latency and a wide fan-out.
import { runContest } from '../contest';
import type { Options, BenchmarkReport } from '../lib/benchmark';
import { figure } from '../lib/markdown';
import { medianOf } from '../lib/statistics';
import { SYSTEMS } from './systems';
import type { FanOutTrial } from './trial';

export function compare(options: Options): Promise<BenchmarkReport> {
  const { size: fanOutWidth = 1000 } = options;
  return runContest<FanOutTrial>(
    {
      systems: Object.keys(SYSTEMS),
      trial: new URL('trial.ts', import.meta.url),
      input: { fanOutWidth },
      moreColumns: (trials) => ({
        [`fan-out of ${figure(fanOutWidth)}, ms`]: medianOf(trials, (trial) => trial.fanOutMs),
      }),
      ratios: [
        { of: 'goalsPerSecond', against: 'restate-calls-fsync', atLeast: 1.5 },
        { of: 'goalsPerSecond', against: 'dbos-steps-fsync', atLeast: 2 },
        { of: 'goalsPerSecond', against: 'restate-steps-fsync', atLeast: 0.6 },
        { of: 'p50Ms', against: 'langgraph-fsync', atMost: 1 },
      ],
    },
    options,
  );
}
