// npm run simulate -- [--seeds COUNT] [--from SEED] [--only PATTERN]
import { parseArgs } from 'node:util';
import { startSimulator } from './simulator';

const { values } = parseArgs({
  options: {
    seeds: { type: 'string', default: '1000' },
    from: { type: 'string', default: '0' },
    only: { type: 'string' },
  },
});
const [from, count] = [Number(values.from), Number(values.seeds)];
if (!Number.isInteger(from) || !(count >= 1)) {
  throw new Error('--from and --seeds take whole numbers.');
}

const simulator = await startSimulator();
await simulator.build();
const { totals, error, stored = '' } = await simulator.play({ from, count, only: values.only });
await simulator.stop();

if (error) {
  console.error(stored, error);
  process.exitCode = 1;
} else {
  const { seeds, ...met } = totals;
  console.table(Object.fromEntries(Object.entries(met).sort()));
  console.log(`${seeds} seeds from ${from} kept every promise.`);
}
