// The program that `bundle.ts` builds. `run.ts` has its options.
import { inspect, parseArgs } from 'node:util';
import { simulateSeeds, wayOf } from './simulate';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '1000' },
    from: { type: 'string', default: '0' },
    only: { type: 'string' },
  },
});
const [first, count] = [Number(values.from), Number(values.seeds)];
if (!Number.isInteger(first) || !(count >= 1)) {
  throw new Error('--from and --seeds take whole numbers.');
}

const seeds = Array.from({ length: count }, (_, index) => first + index).filter(
  (seed) => values.only === undefined || wayOf(seed) === values.only,
);
if (seeds.length === 0) throw new Error(`None of these seeds runs "${values.only}".`);

try {
  const totals = await simulateSeeds(seeds, (stored) => console.error(stored));
  console.table(Object.fromEntries(Object.entries(totals).sort()));
  console.log(`${seeds.length} seeds from ${first} kept every promise.`);
} catch (error) {
  // Node's own report of an uncaught error is lost if the logs above have filled the pipe.
  process.stderr.write(`${inspect(error)}\n`, () => process.exit(1));
}
