// Compiles and runs a format's program, in a project that has `reeve` installed.
import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cleanEnvironment } from '../support/reeve';
import { pathIn } from './archive';

const TSC = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const MODULE_OF = { nodenext: 'nodenext', bundler: 'preserve' };

/** Gives the compiler's complaints. Checking the declarations themselves takes most of its time. */
export async function compileConsumers(formats, project, resolution, checksDeclarations = false) {
  const files = formats.map((format) => join(format, 'consumer.mts'));
  for (const file of files) cpSync(pathIn(file), join(project, file));
  const options = ['--strict', '--target', 'es2023', '--lib', 'es2023'];
  options.push(checksDeclarations ? '--skipDefaultLibCheck' : '--skipLibCheck');
  const modules = ['--module', MODULE_OF[resolution], '--moduleResolution', resolution];
  const args = [TSC, ...options, ...modules, ...files];
  return promisify(execFile)(process.execPath, args, {
    cwd: project,
    env: cleanEnvironment(),
  }).then(
    () => '',
    (error) => error.stdout || error.message,
  );
}

/** Gives what the compiled program prints. */
export async function runConsumer(format, project, node = process.execPath) {
  const options = { cwd: join(project, format), env: cleanEnvironment() };
  const { stdout } = await promisify(execFile)(node, ['consumer.mjs'], options);
  return JSON.parse(stdout);
}
