import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith } from '../libs/workspace/test/folders';
import { eventually, NO_BREAKER, stage, stageFor } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { warmReeve } from './support/warm';
import { calling, hanging, reporting, saying, startModel, toolCall } from 'reeve/testing';

const EXAMPLE = join(import.meta.dirname, '../examples/code-team');
const file = join(EXAMPLE, 'team.yaml');
const ROLES = ['coordinator', 'developer', 'writer', 'reviewer'];
let model;
let team;

/** Each process gets a temporary folder of its own, where its copies and its cache are. */
function startWorker(role) {
  const scratch = fs.mkdtempSync(join(team.folder, role));
  return team.startWorker(role, { file, env: { TMPDIR: scratch } });
}

beforeAll(async () => {
  model = await startModel();
  team = await stage({
    team: parse(fs.readFileSync(file, 'utf8')),
    env: { REEVE_MODEL: 'scripted', OPENAI_BASE_URL: model.url },
    coordinator: true,
    start: false,
  });
  await Promise.all([team.startSupervisor({ file }), ...ROLES.map(startWorker)]);
});
afterAll(() => Promise.all([team?.stop(), model.stop()]));

const isDeveloper = ({ system }) => system.includes('Read the code before');
const isWriter = ({ system }) => system.includes('Keep the documentation short');
const read = (path) => toolCall('workspace_read', { path });
const edit = (path, oldText, newText) => toolCall('workspace_edit', { path, oldText, newText });
const textIn = ({ replies }) => JSON.stringify(replies);

async function newRepository(name) {
  await warmReeve(['init', join(team.folder, name), '--example', 'code-team']);
  const directory = join(team.folder, name, 'project');
  const git = (...args) => execFileSync('git', args, { cwd: directory, encoding: 'utf8' });
  git('init', '--quiet');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Start');
  return { directory, git };
}

const NEW_TEST = `test('drops accents', () => {
  assert.equal(slug('Crème brûlée'), 'creme-brulee');
});

test('joins`;

test('a plan, parallel edits, failing tests, a killed worker, a review and --apply', async () => {
  const { directory, git } = await newRepository('accents');
  const tools = ['workspace.read', 'workspace.edit'];
  const tasks = [
    { id: 'code', role: 'developer', objective: 'Drop accents', tools },
    { id: 'docs', role: 'writer', objective: 'Document it', tools },
  ];
  let isKilled = false;
  let isDeveloperHalfway = false;

  function develop({ turn, brief }) {
    // The first try splits the accents off, and forgets to remove them.
    const hasSeenFailure = brief.includes('creme-brulee');
    const fix = `.normalize('NFD')${hasSeenFailure ? ".replace(/\\p{M}/gu, '')" : ''}`;
    if (turn === 0) return calling(edit('slug.test.mjs', "test('joins", NEW_TEST));
    if (turn === 1 && !isKilled) {
      isDeveloperHalfway = true;
      return hanging();
    }
    return turn === 1
      ? calling(edit('slug.mjs', '.toLowerCase()', `${fix}.toLowerCase()`))
      : saying('Done.');
  }

  function write({ turn, brief }) {
    if (turn > 0) return saying('Documented.');
    // Rework starts from the work that the reviewer saw.
    return brief.includes('Give an example')
      ? calling(edit('README.md', 'dropped.', 'dropped: `Crème` becomes `creme`.'))
      : calling(edit('README.md', 'Run the', 'Accents are dropped.\n\nRun the'));
  }

  function review(request) {
    if (request.turn === 0) return calling(read('slug.mjs'), read('README.md'));
    const findings = [
      ...(textIn(request).includes('p{M}') ? [] : [{ task: 'code', problem: 'Accents stay' }]),
      ...(textIn(request).includes('creme') ? [] : [{ task: 'docs', problem: 'Give an example' }]),
    ];
    return reporting({ approved: findings.length === 0, findings }, request.refs);
  }

  model.script = (request) => {
    if (request.offered.includes('submit_plan')) return calling(toolCall('submit_plan', { tasks }));
    if (isDeveloper(request)) return develop(request);
    return isWriter(request) ? write(request) : review(request);
  };

  const options = ['--id', 'accents', '--workspace', directory, '--apply'];
  const running = team.reeve(['run', 'Make slug drop accents', ...options]);
  // The writer finishes while the developer is still at work.
  await team.untilOutcome('accents', { changes: [{ path: 'README.md' }] });
  await eventually(() => expect(isDeveloperHalfway).toBe(true));
  expect(git('status', '--porcelain')).toBe('');
  await team.killAll('developer');
  isKilled = true;
  await startWorker('developer');

  const { code, stdout, stderr } = await running;
  expect(code, stdout + stderr).toBe(0);
  const outcome = await team.client.outcome('accents');
  expect(taskOf(outcome, 'code')).toMatchObject({
    attempts: 2,
    rejections: [{ attempt: 1, code: 'criteria', message: expect.stringContaining('node --test') }],
  });
  const verdicts = (await team.events('accents', 'worker_result'))
    .filter(({ result }) => result.workerRole === 'reviewer')
    .map(({ result }) => result.output);
  expect(verdicts).toEqual([
    { approved: false, findings: [{ task: 'docs', problem: 'Give an example' }] },
    { approved: true, findings: [] },
  ]);

  expect(git('status', '--porcelain')).toBe(' M README.md\n M slug.mjs\n M slug.test.mjs\n');
  expect(git('diff', 'README.md').match(/^\+Accents.*/gm)).toEqual([
    '+Accents are dropped: `Crème` becomes `creme`.',
  ]);
  const report = execFileSync(process.execPath, ['--test', '--test-reporter=tap'], {
    cwd: directory,
    encoding: 'utf8',
  });
  expect(report).toContain('# pass 3');
});

const STATIONS = `
import * as fs from 'node:fs';
export const handlers = {
  draft({ attempt, objective }, { workspace }) {
    const line = objective === 'Repeat' ? 'draft 1' : 'draft ' + attempt;
    fs.appendFileSync(workspace + '/log', line + '\\n');
    return { output: 'Edited the log.', signal: { status: 'continue' } };
  },
  sign(_assignment, { workspace }) {
    fs.appendFileSync(workspace + '/log', 'signed\\n');
    return { output: fs.readFileSync(workspace + '/log', 'utf8'), signal: { status: 'continue' } };
  },
};`;

test("turns see each other's files, and only the same edit twice is no progress", async (context) => {
  const roles = {
    drafter: { handler: 'draft', attempts: 3, checks: [{ command: 'grep -q "draft 3" log' }] },
    signer: { handler: 'sign' },
  };
  const line = await stageFor(context, { team: { roles, breaker: NO_BREAKER }, module: STATIONS });
  const directory = folderWith({ log: '' });
  const pattern = { type: 'pipeline', members: ['signer', 'drafter', 'signer'] };

  const varied = await line.run({ goal: 'Vary', pattern }, { directory });
  expect(varied).toMatchObject({ status: 'succeeded', output: 'signed\ndraft 3\nsigned\n' });
  const [first, second] = taskOf(varied, 'drafter').rejections;
  expect(second.message).toBe(first.message);

  const repeated = await line.run({ goal: 'Repeat', pattern }, { directory });
  expect(repeated.stopReason).toBe('no_progress');
  expect(taskOf(repeated, 'drafter').attempts).toBe(2);
});
