import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startModel } from 'reeve/testing';
import { expect, vi } from 'vitest';
import { eventually } from '../scenarios/stage';
import { inMemory } from './in-memory';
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

/** The folder of a new copy of an example. */
async function copyOf(name) {
  const cwd = mkdtempSync(join(tmpdir(), `reeve-${name}-`));
  await startReeve(['init', '--example', name], { cwd, env: {} }).ended;
  return cwd;
}

/** A copy of an example on the bus in memory, whose model follows `script`. */
export async function exampleInMemory(test, name, teamFile, script) {
  const [folder, model] = await Promise.all([copyOf(name), startModel(script)]);
  test.onTestFinished(() => (rmSync(folder, { recursive: true }), model.stop()));
  // Its tools would otherwise keep their records there.
  vi.stubEnv('REEVE_HOME', undefined);
  const environment = { REEVE_MODEL: 'scripted', OPENAI_BASE_URL: model.url };
  const team = await inMemory(test, join(folder, teamFile), undefined, environment);
  return { ...team, recorded: (file) => recordedIn(folder, file) };
}

/** A copy of an example under `reeve up`, as a user would run it. */
export async function openExample(name, teamFile, settings = {}) {
  const cwd = await copyOf(name);
  const options = { cwd, env: { REEVE_TEAM: teamFile, ...settings } };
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
