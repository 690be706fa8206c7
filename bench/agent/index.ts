// Reeve beside its peers, on an agent: five turns of an instant model, four reads and a checked write.
import { runContest } from '../contest';
import type { Options, BenchmarkReport } from '../lib/benchmark';
import { medianOf } from '../lib/statistics';
import { AGENTS } from './systems';
import type { AgentTrial } from './trial';

export function agent(options: Options): Promise<BenchmarkReport> {
  return runContest<AgentTrial>(
    {
      systems: Object.keys(AGENTS),
      trial: new URL('trial.ts', import.meta.url),
      moreColumns: (trials) => ({
        "the model's own CPU ms/goal": medianOf(trials, (trial) => trial.modelCpuMsPerGoal),
      }),
      ratios: ['langgraph-fsync', 'dbos-steps-fsync'].flatMap((against) => [
        { of: 'goalsPerSecond', against, atLeast: 1 },
        { of: 'p50Ms', against, atMost: 1 },
      ]),
    },
    options,
  );
}
