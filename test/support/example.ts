import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { eventually } from '../scenarios/stage';
import { startReeve } from './warm';

/** Resolves once `reeve up` is ready. `stack` is what it printed. */
export async function startUp(options) {
  const up = startReeve(['up', '--json'], options);
  const stack = await eventually(() => {
    expect(up.output.stdout, up.output.stderr).not.toBe('');
    return JSON.parse(up.output.stdout);
  });

  return { stack, stop: () => (up.kill('SIGINT'), up.ended) };
}

/** What the writing tools of the example in `folder` have appended to a file. */
export function recordedIn(folder, file) {
  const path = join(folder, '.reeve', file);
  const lines = existsSync(path) ? readFileSync(path, 'utf8').trimEnd().split('\n') : [];
  return lines.map((line) => JSON.parse(line));
}

/** A copy of an example under `reeve up`, as a user would run it. */
export async function openExample(name, teamFile, settings = {}) {
  const cwd = mkdtempSync(join(tmpdir(), `reeve-${name}-`));
  const options = { cwd, env: { REEVE_TEAM: teamFile, ...settings } };
  await startReeve(['init', '--example', name], options).ended;
  const { stack, stop } = await startUp(options);

  const command = async (...args) => (await startReeve([...args, '--json'], options).ended).json();
  return {
    stack,
    command,
    answer: ({ questions }, choice) => command('answer', questions[0].id, choice),
    recorded: (file) => recordedIn(cwd, file),
    async close() {
      await stop();
      rmSync(cwd, { recursive: true });
    },
  };
}
