export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export function medianOf<Trial>(trials: Trial[], read: (trial: Trial) => number): number {
  return median(trials.map(read));
}

/** By nearest rank, so the 99th of fewer than 100 values is the largest. */
export function percentile(values: number[], percent: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.ceil((percent * sorted.length) / 100) - 1]!;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
