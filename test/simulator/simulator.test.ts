import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterAll, afterEach, expect, test } from 'vitest';
import { PLANTED_FAULTS } from './planted-faults';
import { startSimulator } from './simulator';

/** The seed that last caught each fault. The search starts there, so a stale one only costs time. */
const SEEDS_FILE = 'test/simulator/catching-seeds.json';
const catchingSeeds = JSON.parse(readFileSync(SEEDS_FILE, 'utf8'));

/** The source that holds the fault, by its path. */
const altered = new Map();
const filter = new RegExp(PLANTED_FAULTS.map(({ file }) => `${file}$`).join('|'));
const simulator = await startSimulator([
  {
    name: 'plant a fault',
    setup(bundler) {
      bundler.onLoad({ filter }, ({ path }) =>
        altered.has(path) ? { contents: altered.get(path), loader: 'ts' } : null,
      );
    },
  },
]);
afterEach(() => altered.clear());
afterAll(simulator.stop);

function plant({ file, right, wrong }) {
  const source = readFileSync(file, 'utf8');
  expect(source.split(right), `${file} must hold this once: ${right}`).toHaveLength(2);
  altered.set(resolve(file), source.replace(right, wrong));
}

test('300 histories keep every promise', { timeout: 600_000 }, async () => {
  await simulator.build();
  const { totals, error } = await simulator.play({ from: 0, count: 300 });
  expect(error).toBeUndefined();
  const faults = ['crash', 'freeze', 'drain', 'powerLoss', 'lost: hint', 'lost: acknowledgement'];
  const mishaps = ['declines', 'throws before', 'throws after', 'lands after throwing', 'is slow'];
  const patterns = [
    ...['tasks', 'plan', 'route', 'converse with tools', 'converse with code'],
    ...['debate', 'round-robin', 'orchestrated', 'pipeline', 'hybrid', 'process'],
  ];
  for (const met of [
    ...faults,
    ...mishaps.map((mishap) => `bank ${mishap}`),
    ...patterns.map((pattern) => `succeeded: ${pattern}`),
    ...[
      'bank: verified',
      'reversals',
      'asked: unknown_outcome',
      'runs on a thread',
      'scheduled runs',
      'child runs',
      'skipped: overlap',
      'stopped: review_rejected',
      'stopped: denied',
    ],
  ]) {
    expect(totals[met], met).toBeGreaterThan(0);
  }
});

test.for(PLANTED_FAULTS)('it catches $fault', { timeout: 600_000 }, async (planted) => {
  // The search ends at the first failure. A way may be that of only one seed in sixty.
  const search = { count: planted.only ? 20_000 : 2000, only: planted.only };
  plant(planted);
  await simulator.build();
  const failures = [];
  let seed = (catchingSeeds[planted.fault] ?? 0) - 1;
  // A fault may break other promises too, and any change to Reeve can make a seed meet those first.
  while (failures.length < 5) {
    const result = await simulator.play({ ...search, from: seed + 1 });
    const [failure] = result.error?.message.split('\n') ?? [];
    failures.push(failure);
    if (!failure) break;
    seed = result.seed;
    if (planted.caught.test(failure)) break;
  }
  expect(failures).toContainEqual(expect.stringMatching(planted.caught));

  if (process.env.SAVE_SEEDS) {
    catchingSeeds[planted.fault] = seed;
    writeFileSync(SEEDS_FILE, `${JSON.stringify(catchingSeeds, null, 2)}\n`);
  }
});
