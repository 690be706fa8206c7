import { throughput, type Throughput } from './load';
import type { Processes } from './processes';

/** Three parallel parts and a join. */
export const DIAMOND_WIDTH = 3;
export const GOALS_IN_FLIGHT = 64;

/** A started orchestrator. */
export interface Running {
  /** All but the caller's. */
  processes: Processes;
  versions?: string[];
  stop: () => Promise<void>;
}

export interface System extends Running {
  /** Runs `width` parts and their join, and gives the join's output. */
  fanOut: (width: number) => Promise<{ joined: number }>;
}

export interface Agent extends Running {
  /** Has a model settle a ticket, and gives its answer. */
  settle: (ticket: string) => Promise<string>;
}

export async function checkedFanOut(system: System, width: number): Promise<void> {
  const { joined } = await system.fanOut(width);
  if (joined !== width) throw new Error(`A join was given ${joined} of its ${width} parts.`);
}

export function diamondThroughput(system: System, seconds: number): Promise<Throughput> {
  return throughput({ inFlight: GOALS_IN_FLIGHT, seconds }, system.processes, () =>
    checkedFanOut(system, DIAMOND_WIDTH),
  );
}

export async function stoppingAfter<Started extends { stop: () => unknown }, Result>(
  starting: Promise<Started>,
  use: (started: Started) => Promise<Result>,
): Promise<Result> {
  const started = await starting;
  try {
    return await use(started);
  } finally {
    await started.stop();
  }
}
