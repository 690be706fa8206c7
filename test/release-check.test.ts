import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  APACHE,
  commit,
  MIT,
  scratchRepository,
} from '../examples/release-check/test/scratch-repository';
import { taskOf } from './support/deployment';
import { startUp } from './support/example';
import { inMemory } from './support/in-memory';
import { cleanEnvironment } from './support/reeve';
import { warmReeve } from './support/warm';
import { calling, reporting, startModel, toolCall } from 'reeve/testing';

const TEAM = resolve('examples/release-check/team.yaml');

const CLEAN = {
  'package.json': { name: 'app', version: '1.2.0', license: 'MIT OR Apache-2.0' },
  'package-lock.json': {
    version: '1.2.0',
    packages: { 'node_modules/a': { version: '1.0.0', license: 'ISC' } },
  },
  'CHANGELOG.md': '## Unreleased\n\n## v1.2.0\n',
  'LICENSE-APACHE': APACHE,
  'LICENSE-MIT': MIT,
  'README.md': 'See the [changes](CHANGELOG.md).\n',
};

describe('without a model', () => {
  let home;
  beforeAll(async () => {
    home = mkdtempSync(join(tmpdir(), 'reeve-home-'));
    const up = await startUp({ env: { REEVE_HOME: home, REEVE_TEAM: TEAM } });
    return async () => {
      await up.stop();
      rmSync(home, { recursive: true, force: true });
    };
  });

  async function check(path?) {
    const input = path ? ['--input', JSON.stringify({ path })] : [];
    const args = ['run', 'Check', '--team', TEAM, ...input, '--json'];
    const { code, json } = await warmReeve(args, { env: { REEVE_HOME: home } });
    return { code, ...json() };
  }

  it('finds that the sources of a clean repository agree, and cites them', async () => {
    const root = scratchRepository(CLEAN);
    const outcome = await check(root);

    expect(outcome).toMatchObject({ code: 0, status: 'succeeded', disagreements: [] });
    expect(outcome.output).toMatchObject({
      version: {
        value: '1.2.0',
        findings: [
          { file: 'package.json', line: 3, quote: '"version": "1.2.0",' },
          { file: 'package-lock.json', line: 2 },
          { file: 'CHANGELOG.md', line: 3 },
        ],
      },
      license: { summary: 'Apache-2.0, MIT (2 sources agree)' },
      dependencies: { findings: [{ subject: 'a@1.0.0', value: 'ISC', line: 6 }] },
      links: { findings: [] },
      modelUsed: false,
    });
    expect(taskOf(outcome, 'lockfile').evidence).toMatchObject([
      { tool: 'repo.lockfile', args: { repository: root } },
    ]);
    expect(outcome.answer).toContain('No model was used');
  });

  it('prefers the manifest where sources differ, and shows the disagreement', async () => {
    const manifest = { name: 'app', version: '2.0.0', license: 'ISC' };
    const outcome = await check(scratchRepository({ ...CLEAN, 'package.json': manifest }));

    expect(outcome.code).toBe(0);
    expect(outcome.disagreements).toMatchObject([
      { field: 'version', resolution: { value: '2.0.0', by: 'prefer' } },
      { field: 'license', resolution: { value: 'ISC', by: 'prefer' } },
    ]);
    expect(outcome.answer).toContain(
      'Version: 2.0.0, but SOURCES DISAGREE: manifest says 2.0.0; lockfile says 1.2.0; changelog says 1.2.0',
    );
    expect(outcome.answer).toContain('licenseText says Apache-2.0, MIT');
  });

  it('asks a person when sources differ and the manifest has no voice', async () => {
    const files = { ...CLEAN, 'package.json': {}, 'CHANGELOG.md': '## 1.3.0' };
    expect(await check(scratchRepository(files))).toMatchObject({
      code: 3,
      questions: [{ kind: 'disagreement', choices: ['1.2.0', '1.3.0'] }],
    });
  });

  it('reports broken links, and what it could not establish, with no manifest or git', async () => {
    const { answer } = await check(scratchRepository({ 'docs/a.md': '# A\n![x](x.png)' }));
    expect(answer).toContain('Relative links: 1 broken\n  docs/a.md:2  x.png');
    expect(answer).toContain('Version: not established');
  });

  it('still reports when one source cannot be read', async () => {
    const outcome = await check(scratchRepository({ ...CLEAN, 'package-lock.json': '{' }));
    expect(taskOf(outcome, 'lockfile').state).toBe('failed');
    expect(outcome.answer).toContain('Version: 1.2.0 (2 sources agree)');
    expect(outcome.answer).toContain('package-lock.json cannot be parsed');
  });

  it('fails once, and clearly, on a path that does not exist', async () => {
    const path = join(scratchRepository({}), 'absent');
    const outcome = await check(path);
    expect(outcome.code).toBe(1);
    expect(outcome.reason).toContain(`There is no directory at ${path}.`);
    expect(outcome.tasks.filter(({ attempts }) => attempts > 0)).toHaveLength(1);
  });

  it('checks the working directory when it is given no input', async () => {
    expect((await check()).output.repository).toBe(process.cwd());
  });

  it('takes the path of `npm start` from where it was typed', async () => {
    const root = scratchRepository(CLEAN);
    const args = ['tools/start.mjs', basename(root), '--json'];
    const env = cleanEnvironment({ REEVE_HOME: home, INIT_CWD: dirname(root) });
    const { stdout } = await promisify(execFile)(process.execPath, args, { env });
    expect(JSON.parse(stdout).output.repository).toBe(root);
  });

  it('refuses a mistyped path of `npm start` in one line', async () => {
    const path = join(scratchRepository({}), 'absent');
    const started = promisify(execFile)(process.execPath, ['tools/start.mjs', path]);
    await expect(started).rejects.toMatchObject({
      code: 2,
      stderr: `There is no directory at ${path}. Give the path of a repository.\n`,
    });
  });
});

describe('with a model', () => {
  async function check(path, script) {
    const model = await startModel(script);
    onTestFinished(model.stop);
    // The scout's handler reads it from the process.
    vi.stubEnv('REEVE_MODEL', 'scripted');
    const env = { REEVE_MODEL: 'scripted', OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'unused' };
    const team = await inMemory({ onTestFinished }, TEAM, undefined, env);
    return team.run({ goal: 'Check', input: { path } });
  }

  /** A repository with one commit, of which the model will claim this quote. */
  function quoting(quote) {
    const root = scratchRepository(CLEAN);
    const hash = commit(root, 'Add a dark theme');
    const script = ({ turn, refs }) =>
      turn === 0
        ? calling(toolCall('repo_log', { repository: root }))
        : reporting({ changes: [{ summary: 'Easier at night.', commit: hash, quote }] }, refs);
    return { root, hash, script };
  }

  it('includes release notes whose quotes are in the log', async () => {
    const { root, hash, script } = quoting('dark theme');
    const { output, answer } = await check(root, script);
    expect(output.modelUsed).toBe(true);
    expect(answer).toContain(`Easier at night. (${hash}: "dark theme")`);
  });

  it('rejects an invented quote, and reports without the notes', async () => {
    const { root, script } = quoting('Make it twice as fast');
    const outcome = await check(root, script);
    expect(taskOf(outcome, 'releaseNotes').rejections).toMatchObject([
      { code: 'ungrounded' },
      { code: 'ungrounded' },
    ]);
    expect(outcome).toMatchObject({
      status: 'succeeded',
      output: { modelUsed: false, releaseNotes: [] },
    });
    expect(outcome.answer).toContain('gave no release notes that could be used');
  });

  it("denies the model another repository's log", async () => {
    const { script } = quoting('dark theme');
    const root = scratchRepository(CLEAN);
    commit(root, 'Start');
    const outcome = await check(root, script);
    expect(taskOf(outcome, 'releaseNotes').deniedTools).toContain('repo.log');
    expect(outcome.output.releaseNotes).toEqual([]);
  });
});
