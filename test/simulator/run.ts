// npm run simulate -- [--seeds COUNT] [--from SEED] [--only PATTERN]
import { spawnSync } from 'node:child_process';
import { bundleSimulator } from './bundle';

const { file, remove } = await bundleSimulator();
const { status } = spawnSync(process.execPath, [file, ...process.argv.slice(2)], {
  stdio: 'inherit',
});
remove();
process.exitCode = status ?? 1;
