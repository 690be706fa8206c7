// Reeve as its users get it: installed by npm, away from the checkout.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { saying, startModel } from 'reeve/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CURRENT, pathIn, readJson } from '../compatibility/archive';
import { compileConsumers, runConsumer } from '../compatibility/consumer';
import { cleanEnvironment } from '../support/reeve';
import { node24 } from './tools';

const REPOSITORY = join(import.meta.dirname, '../..');
const INSTALL_WITHIN_MS = 600_000;

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'reeve-package-')));
const source = join(scratch, 'source');
const prefix = join(scratch, 'global');
let packed;

/** That Node comes first on PATH, and nothing of the checkout is on it. */
function environmentOf(node, settings = {}) {
  const folders = process.env.PATH.split(delimiter).filter(
    (path) => !path.includes('node_modules'),
  );
  const PATH = [dirname(node), ...folders].join(delimiter);
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const forNpm = {
    NODE_EXTRA_CA_CERTS,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  return cleanEnvironment({ PATH, NODE_PATH: '', NODE_OPTIONS: '', ...forNpm, ...settings });
}

async function output(program, args, cwd, env = environmentOf(process.execPath)) {
  return (await promisify(execFile)(program, args, { cwd, env })).stdout;
}

/** A repository of the working tree, so that what is not committed yet is tested too. */
async function commitSource() {
  const listed = await output('git', ['ls-files', '-z', '-co', '--exclude-standard'], REPOSITORY);
  for (const file of listed.split('\0').slice(0, -1)) {
    if (fs.existsSync(join(REPOSITORY, file))) {
      fs.cpSync(join(REPOSITORY, file), join(source, file));
    }
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  await output('git', ['init'], source);
  await output('git', ['add', '.'], source);
  await output('git', [...author, 'commit', '--no-gpg-sign', '-qm', 'Source'], source);
}

async function installIn(name, spec, node) {
  const project = join(scratch, name);
  fs.mkdirSync(project);
  fs.writeFileSync(join(project, 'package.json'), '{}');
  await output('npm', ['install', spec], project, environmentOf(node));
}

async function installTarball() {
  fs.symlinkSync(join(REPOSITORY, 'node_modules'), join(source, 'node_modules'));
  // What trying the examples leaves in a checkout.
  for (const file of ['.env', '.reeve/ledger.jsonl', 'node_modules/library/index.js']) {
    fs.cpSync(join(source, 'LICENSE'), join(source, 'examples/starter', file));
  }
  [packed] = JSON.parse(await output('npm', ['pack', '--json'], source));
  const tarball = join(source, packed.filename);
  await installIn('tarball', tarball, process.execPath);
  await output('npm', ['install', '--global', '--prefix', prefix, tarball], scratch);
}

beforeAll(async () => {
  await commitSource();
  await Promise.all([installTarball(), installIn('git', `git+file://${source}`, node24())]);
}, INSTALL_WITHIN_MS);

afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

test('the tarball holds the build, the examples and the licences, and nothing else', () => {
  const paths = packed.files.map(({ path }) => path);
  const tops = new Set(paths.map((path) => path.split('/')[0]));
  expect([...tops].sort().join(' ')).toBe(
    'CHANGELOG.md Dockerfile LICENSE README.md dist examples package.json sdks team.schema.json',
  );
  expect(paths).toContain('sdks/python/src/reeve/_host.py');
  expect(paths.filter((path) => /\/(\.|test\/|node_modules\/)|\.test\.ts$/.test(path))).toEqual([]);

  const dist = join(prefix, 'lib/node_modules/reeve/dist');
  const notices = fs.readFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
  for (const name of ['nats', '@nestjs/core', 'react']) expect(notices).toContain(`\n${name} `);
});

describe.concurrent.each([
  { name: 'tarball', node: process.execPath, resolution: 'bundler', bin: 'global/bin' },
  { name: 'git', node: node24(), resolution: 'nodenext', bin: 'git/node_modules/.bin' },
])('installed from the $name, on $node', ({ name, node, resolution, bin }) => {
  const program = join(scratch, bin, 'reeve');

  /** No `node_modules` is above the team's folder. */
  async function example(which) {
    const folder = join(scratch, `${name} teams`, which);
    await output(program, ['init', folder, '--example', which], scratch, environmentOf(node));
    async function reeve(args, settings?) {
      const env = environmentOf(node, settings);
      return JSON.parse(await output(program, [...args, '--json'], folder, env));
    }
    return { folder, reeve };
  }

  test('a new team runs, serves its console and can be deployed', async ({ onTestFinished }) => {
    const { folder, reeve } = await example('starter');
    const stdio = ['ignore', 'pipe', 'ignore'];
    const up = spawn(program, ['up', '--json'], { cwd: folder, env: environmentOf(node), stdio });
    const ended = once(up, 'close');
    onTestFinished(async () => void (up.kill('SIGINT') && (await ended)));
    const [printed] = await once(up.stdout, 'data');

    expect(await reeve(['run', 'Count these words'])).toMatchObject({ status: 'succeeded' });

    const page = JSON.parse(printed).consoleUrl;
    const html = await (await fetch(page)).text();
    const assets = [...html.matchAll(/(?:src|href)="(.+?)"/g)].map(([, at]) => new URL(at, page));
    const statuses = await Promise.all(assets.map(async (url) => (await fetch(url)).status));
    expect(statuses).toEqual([200, 200, 200]);

    expect((await reeve(['deploy', 'k8s', '--out', 'k8s'])).files).toContain('supervisor.yaml');
  });

  test(
    "an example's TypeScript modules load, with the libraries that they import",
    async () => {
      const { folder, reeve } = await example('release-check');
      await output('npm', ['install'], folder, environmentOf(node));
      expect(await reeve(['check'])).toMatchObject({ team: 'release-check' });
    },
    INSTALL_WITHIN_MS,
  );

  test('a block of code runs in the sandbox', async ({ onTestFinished }) => {
    const replies = ['```js\nconst product = 6 * 7;\n```', 'Done.'];
    const model = await startModel(() => saying(replies.shift()));
    onTestFinished(() => model.stop());
    const team = {
      name: 'sandbox',
      models: { default: { model: 'scripted', baseUrl: model.url } },
      roles: { helper: { prompt: 'Help.' } },
      pattern: 'converse',
    };
    const file = join(scratch, `${name}.json`);
    fs.writeFileSync(file, JSON.stringify(team));

    const env = environmentOf(node, { REEVE_TEAM: file, REEVE_HOME: `${file}.home` });
    const outcome = JSON.parse(await output(program, ['run', 'Multiply', '--json'], scratch, env));
    expect(outcome).toMatchObject({ status: 'succeeded', variables: { product: 42 } });
  });

  test(`a strict program compiles under ${resolution}, and runs`, async () => {
    const project = join(scratch, name);
    expect(await compileConsumers([CURRENT], project, resolution, resolution === 'nodenext')).toBe(
      '',
    );
    expect(await runConsumer(CURRENT, project, node)).toEqual(
      readJson(pathIn(CURRENT, 'consumer.out.json')),
    );
  });
});
