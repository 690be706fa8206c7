// The team of one format's folder, on a bus of its own.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FORMAT_VERSION } from '@reeve/contracts';
import { startModel } from 'reeve/testing';
import { parse } from 'yaml';
import { apiOf } from '../support/api';
import { deploy } from '../support/deployment';
import { startNatsProcess } from '../support/nats';

export const TOKEN = 'archive-token';
export const CURRENT = `format-${FORMAT_VERSION}`;
export const FORMATS = readdirSync(import.meta.dirname).filter((name) => /^format-\d+$/.test(name));

export const pathIn = (format, ...names) => join(import.meta.dirname, format, ...names);
export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** No service runs yet. With `isRecording`, work stalls where the team's module says so. */
export async function openArchive(format, { isRecording = false, cold = false } = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'reeve-archive-'));
  const model = await startModel((await import(pathIn(format, 'script.ts'))).script);
  // A small record then needs chunks.
  const nats = await startNatsProcess(isRecording ? 'max_payload: 16KB' : '');
  const team = parse(readFileSync(pathIn(format, 'team.yaml'), 'utf8'));
  const deployment = await deploy({
    team: { ...team, modules: team.modules.map((module) => pathIn(format, module)) },
    nats,
    coordinator: true,
    cold,
    start: false,
    env: {
      MODEL_URL: model.url,
      REEVE_API_TOKEN: TOKEN,
      LEDGER: join(scratch, 'ledger'),
      STALLS: isRecording ? join(scratch, 'stalls') : '',
    },
  });

  function linesOf(name) {
    const file = join(scratch, name);
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  }

  return {
    ...deployment,
    scratch,
    paid: () => linesOf('ledger').map(Number),
    stalls: () => linesOf('stalls'),
    /** What a command prints with `--json`. */
    async command(...args) {
      const { stdout, stderr } = await deployment.reeve([...args, '--json']);
      if (stdout === '') throw new Error(`reeve ${args.join(' ')}: ${stderr}`);
      return JSON.parse(stdout);
    },
    async rpc(method, params) {
      const api = apiOf(deployment.services('supervisor')[0], TOKEN);
      return (await api.post('/tasks', { jsonrpc: '2.0', id: 1, method, params })).body;
    },
    async stop() {
      await deployment.stop();
      await Promise.all([nats.stop(), model.stop()]);
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}
