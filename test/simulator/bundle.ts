import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { context, type Plugin } from 'esbuild';

/**
 * The simulator as a bundle, which runs faster than loose modules and can hold a planted fault.
 * Each `build` writes it anew, and parses only what has changed.
 */
export async function simulatorBundle(plugins: Plugin[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'reeve-simulator-'));
  const file = join(folder, 'simulator.mjs');
  const bundler = await context({
    entryPoints: { simulator: 'test/simulator/main.ts' },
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
  return {
    file,
    build: () => bundler.rebuild(),
    async remove() {
      await bundler.dispose();
      rmSync(folder, { recursive: true });
    },
  };
}
