// npm run simulate -- [--seeds COUNT] [--from SEED] [--only PATTERN]
import { spawnSync } from 'node:child_process';
import { simulatorBundle } from './bundle';

const { file, build, remove } = await simulatorBundle();
await build();
const { status } = spawnSync(process.execPath, [file, ...process.argv.slice(2)], {
  stdio: 'inherit',
});
await remove();
process.exitCode = status ?? 1;
