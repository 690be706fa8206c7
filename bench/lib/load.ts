import type { Row } from './benchmark';
import { mapValues } from './map-values';
import { range } from './markdown';
import { cpuMsOf, type Processes } from './processes';
import { medianOf, sum } from './statistics';

export interface Timed<Result> {
  result: Result;
  ms: number;
}

export interface Throughput {
  goalsPerSecond: number;
  /** By process. */
  cpuMsPerGoal: Record<string, number>;
}

export async function timed<Result>(work: () => Promise<Result>): Promise<Timed<Result>> {
  const startedAt = performance.now();
  const result = await work();
  return { result, ms: performance.now() - startedAt };
}

/** Gives a test of whether that many seconds have passed. */
export function after(seconds: number): () => boolean {
  const end = performance.now() + seconds * 1000;
  return () => performance.now() >= end;
}

/** Keeps `inFlight` goals going until `isOver()`, then lets the last ones end. */
export async function closedLoop<Result>(
  inFlight: number,
  isOver: () => boolean,
  runGoal: () => Promise<Result>,
): Promise<Timed<Result>[]> {
  const samples: Timed<Result>[] = [];
  async function lane(): Promise<void> {
    while (!isOver()) samples.push(await timed(runGoal));
  }
  await Promise.all(Array.from({ length: inFlight }, lane));
  return samples;
}

export async function msOneAtATime(
  isOver: () => boolean,
  runGoal: () => Promise<unknown>,
): Promise<number[]> {
  return (await closedLoop(1, isOver, runGoal)).map(({ ms }) => ms);
}

/**
 * Warms up for `seconds`, and then measures for as long. The measurement starts and ends with no goal
 * in flight, so that it holds the whole cost of the goals that it counts, and of no others.
 */
export async function throughput(
  { inFlight, seconds }: { inFlight: number; seconds: number },
  processes: Processes,
  runGoal: () => Promise<unknown>,
): Promise<Throughput> {
  const load = () => closedLoop(inFlight, after(seconds), runGoal);
  await load();

  const before = cpuMsOf(processes);
  const { result: goals, ms } = await timed(load);
  const perGoal = (cpuMs: number, name: string) => (cpuMs - before[name]!) / goals.length;
  return {
    goalsPerSecond: (goals.length * 1000) / ms,
    cpuMsPerGoal: mapValues(cpuMsOf(processes), perGoal),
  };
}

export function medianRate(trials: Throughput[]): number {
  return medianOf(trials, (trial) => trial.goalsPerSecond);
}

export function throughputColumns(trials: Throughput[]): Row {
  return {
    'goals/s': medianRate(trials),
    range: range(trials.map((trial) => trial.goalsPerSecond)),
    'CPU ms/goal': medianOf(trials, (trial) => sum(Object.values(trial.cpuMsPerGoal))),
  };
}

export function cpuColumns(trials: Throughput[]): Row {
  return mapValues(trials[0]!.cpuMsPerGoal, (_, name) =>
    medianOf(trials, (trial) => trial.cpuMsPerGoal[name]!),
  );
}
