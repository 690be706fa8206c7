// Node 20 keeps no compiled code between starts, and V8 can keep it only for scripts. So this makes
// scripts of the built command's modules, for `preload.cjs` to run.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import nodeModule from 'node:module';
import { join } from 'node:path';
import { transform } from 'esbuild';

const SCRIPTS = 'node_modules/.cache/reeve-scripts';
const SOURCE_OF_SCRIPTS = join(SCRIPTS, 'entry.txt');
const STATIC_IMPORT = /\bimport\s*(\{[^}]*\}\s*from\s*|\w+\s+from\s*)?["'][^"']+["'];/g;

/** A script cannot await at its top level. */
function withoutTopLevelAwait(source: string): string {
  const [imports, rest] = [source.match(STATIC_IMPORT)!, source.replace(STATIC_IMPORT, '')];
  return `${imports.join('')}(async () => {${rest.replace(/^#!.*/, '')}})()`;
}

async function scriptOf(name: string): Promise<string> {
  const source = readFileSync(join('dist', name), 'utf8');
  const { code } = await transform(name === 'reeve.js' ? withoutTopLevelAwait(source) : source, {
    format: 'cjs',
    define: { 'import.meta': 'importMeta' },
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    lineLimit: 160,
  });
  return `'use strict';${code}`;
}

const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

export async function setup(): Promise<void> {
  const entry = textOf('dist/reeve.js');
  if ('enableCompileCache' in nodeModule || !entry || entry === textOf(SOURCE_OF_SCRIPTS)) return;

  rmSync(SCRIPTS, { recursive: true, force: true });
  mkdirSync(SCRIPTS, { recursive: true });
  const names = readdirSync('dist').filter((name) => /^(reeve|chunks-.*)\.js$/.test(name));
  await Promise.all(
    names.map(async (name) => writeFileSync(join(SCRIPTS, name), await scriptOf(name))),
  );
  writeFileSync(SOURCE_OF_SCRIPTS, entry);
}
