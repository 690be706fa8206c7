import { defaultExclude, defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
// For this process, which compiles every file that the tests load.
import './test/support/v8-flags.cjs';

// Nx sets this, and it would colour the output that tests compare.
delete process.env.FORCE_COLOR;

const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;
const alias = Object.entries(paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: resolve(file),
}));

/** These need the programs that .ci/install-tools provides. */
const SYSTEM_TESTS = 'test/system/**/*.test.ts';

/** Until it has timed them, Vitest starts the largest files first. These are small, and take long. */
const LONG_TESTS =
  /\/(simulator|chaos|records|surface|tutorial|boundaries|stored-values|yaml-size|image)\.test\.ts$/;

class LongTestsFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => LONG_TESTS.test(moduleId);
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

function project(test) {
  // Most tests start real processes; these bounds only catch a hang.
  const timeouts = {
    testTimeout: 90_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
  };
  const env = { REEVE_NATS_SYNC: 'off', ...test.env };
  const execArgv = ['--max-semi-space-size=64', '--require', resolve('test/support/v8-flags.cjs')];
  return { resolve: { alias }, test: { ...timeouts, execArgv, ...test, env } };
}

export default defineConfig({
  test: {
    // Many tests wait for a lease or a timer, which would leave a core idle.
    // A project that inherited this would ignore --maxWorkers.
    maxWorkers: availableParallelism() + 3,
    globalSetup: 'test/support/code-cache/prepare.ts',
    sequence: { sequencer: LongTestsFirst },
    projects: [
      project({
        name: 'node',
        include: ['{libs,services,apps,examples,test}/**/*.test.ts'],
        exclude: [...defaultExclude, SYSTEM_TESTS],
        // Loading Reeve's modules anew would take each file a second.
        isolate: false,
        // For nats-server and esbuild: Go's idle threads spin, and it collects a small heap often.
        env: { GOMAXPROCS: '1', GOGC: '400' },
        setupFiles: 'test/support/after-each-file.ts',
      }),
      project({ name: 'system', include: [SYSTEM_TESTS] }),
    ],
  },
});
