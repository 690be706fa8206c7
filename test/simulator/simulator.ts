import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { context, type Plugin } from 'esbuild';

/**
 * The simulator as a bundle, which runs faster than loose modules and can hold a planted fault.
 * Each `build` writes it anew, and parses only what has changed.
 */
export async function startSimulator(plugins: Plugin[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'reeve-simulator-'));
  const entry = pathToFileURL(join(folder, 'simulator.mjs'));
  const bundler = await context({
    entryPoints: { simulator: 'test/simulator/simulate.ts' },
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    // What Reeve loads on use then stays unloaded.
    splitting: true,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    plugins,
  });
  // The sandbox starts its thread from a file beside the bundle.
  for (const path of ['libs/runtime/src/sandbox/sandbox-thread.js', 'node_modules']) {
    symlinkSync(resolve(path), join(folder, basename(path)));
  }
  const thread = new Worker(resolve('test/simulator/simulator-thread.mjs'));
  const crashed = once(thread, 'error').then(([error]) => ({ error }));
  let builds = 0;
  return {
    build: () => (builds++, bundler.rebuild()),
    /** Takes and gives what `simulateSeeds` does, on the latest build. */
    play(seeds) {
      thread.postMessage({ url: `${entry}?${builds}`, seeds });
      return Promise.race([crashed, new Promise((resolve) => thread.once('message', resolve))]);
    },
    async stop() {
      await thread.terminate();
      await bundler.dispose();
      rmSync(folder, { recursive: true });
    },
  };
}
