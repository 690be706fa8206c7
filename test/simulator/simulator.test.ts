import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { afterAll, afterEach, expect, test } from 'vitest';
import { cleanEnvironment } from '../support/reeve';
import { simulatorBundle } from './bundle';
import { PLANTED_FAULTS } from './planted-faults';

/** The seed that last caught each fault. The search starts there, so a stale one only costs time. */
const SEEDS_FILE = 'test/simulator/catching-seeds.json';
const catchingSeeds = JSON.parse(readFileSync(SEEDS_FILE, 'utf8'));

/** The source that holds the fault, by its path. */
const altered = new Map();
const filter = new RegExp(PLANTED_FAULTS.map(({ file }) => `${file}$`).join('|'));
const bundle = await simulatorBundle([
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
afterAll(bundle.remove);

function plant({ file, right, wrong }) {
  const source = readFileSync(file, 'utf8');
  expect(source.split(right), `${file} must hold this once: ${right}`).toHaveLength(2);
  altered.set(resolve(file), source.replace(right, wrong));
}

function simulate(...options) {
  const settings = { env: cleanEnvironment(), maxBuffer: Infinity };
  return new Promise((done) => {
    execFile(process.execPath, [bundle.file, ...options], settings, (error, stdout, stderr) =>
      done({ passed: !error, stdout, failure: /^Error: (Seed .*)/m.exec(stderr)?.[1] }),
    );
  });
}

test('300 histories keep every promise', { timeout: 600_000 }, async () => {
  await bundle.build();
  const { passed, stdout, failure } = await simulate('--seeds', '300');
  expect(failure).toBeUndefined();
  expect(passed).toBe(true);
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
      'review_rejected',
      'denied',
    ],
  ]) {
    expect(stdout).toMatch(new RegExp(`${met}\\s+│ [1-9]`));
  }
});

test.for(PLANTED_FAULTS)('it catches $fault', { timeout: 600_000 }, async (planted) => {
  // The search ends at the first failure. A way may be that of only one seed in sixty.
  const options = planted.only ? ['--seeds', '20000', '--only', planted.only] : ['--seeds', '2000'];
  plant(planted);
  await bundle.build();
  const failures = [];
  let seed = (catchingSeeds[planted.fault] ?? 0) - 1;
  // A fault may break other promises too, and any change to Reeve can make a seed meet those first.
  while (failures.length < 5) {
    const { failure } = await simulate(...options, '--from', seed + 1);
    failures.push(failure);
    if (!failure) break;
    seed = Number(/\d+/.exec(failure)[0]);
    if (planted.caught.test(failure)) break;
  }
  expect(failures).toContainEqual(expect.stringMatching(planted.caught));

  if (process.env.SAVE_SEEDS) {
    catchingSeeds[planted.fault] = seed;
    writeFileSync(SEEDS_FILE, `${JSON.stringify(catchingSeeds, null, 2)}\n`);
  }
});
