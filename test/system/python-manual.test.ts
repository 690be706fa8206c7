// The Python samples of the manual, under `reeve up`.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { findSample } from '../docs/pages';
import { cleanEnvironment, reeve, spawnReeve } from '../support/reeve';
import { eventually } from '../scenarios/stage';
import { virtualEnvironment } from './tools';

const cwd = mkdtempSync(join(tmpdir(), 'reeve-python-manual-'));
const sample = (page, piece) => findSample(`docs/${page}.md`, piece).text;
let up;
let stack;

/** With the package as pip has installed it. */
async function python(...args) {
  const env = cleanEnvironment({ PYTHONPATH: 'installed', REEVE_API_TOKEN: stack.apiToken });
  return (await promisify(execFile)(join(cwd, '.venv/bin/python'), args, { cwd, env })).stdout;
}

beforeAll(async () => {
  const team = parse(sample('how-to/python', 'name: desk'));
  const programs = parse(sample('reference/programs', 'name: desk'));
  team.modules.push('./bank.py');
  team.roles = { ...team.roles, ...programs.roles, bank: { tools: ['bank.pay'] } };
  const isAsked = { when: { 'input.more': true } };
  const payment = { iban: 'DE02', amount: '48.50' };
  team.tasks.push(
    { ...programs.tasks[0], ...isAsked },
    { id: 'wire', role: 'bank', tool: 'bank.pay', inputs: payment, ...isAsked },
    { id: 'shipped', wait: { signal: 'shipped/1' }, ...isAsked },
  );
  const files = {
    'team.yaml': JSON.stringify({ ...team, output: 'settle' }),
    'desk.py': sample('how-to/python', 'def is_paid'),
    'bank.py': sample('how-to/python', 'class Payment'),
    'agent.py': sample('reference/programs', 'json.load(sys.stdin)'),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  symlinkSync(virtualEnvironment(), join(cwd, '.venv'));

  up = spawnReeve(['up', '--json'], { cwd });
  stack = await eventually(() => {
    expect(up.output.stdout, up.output.stderr).not.toBe('');
    return JSON.parse(up.output.stdout);
  });
  cpSync('sdks/python', join(cwd, 'package'), { recursive: true });
  await python('-m', 'pip', 'install', '--quiet', '--target', 'installed', './package');
});

afterAll(async () => {
  up?.child.kill('SIGINT');
  await up?.ended;
  rmSync(cwd, { recursive: true });
});

test('the client submits, follows and answers', async () => {
  const script = sample('how-to/python', 'client.submit').replace(
    'http://127.0.0.1:8080',
    stack.supervisorUrl,
  );
  expect(await python('-c', script)).toBe('succeeded 640\n');
});

test('the client signals, and is told why a request is refused', async () => {
  const script = `
import json, os, reeve
client = reeve.Client("${stack.supervisorUrl}", os.environ["REEVE_API_TOKEN"])
run = client.submit("Count these words", input={"amount": 5, "more": True})
seen = [run.wait()["status"]]
run.signal("shipped/1", 2**70)
seen += [list(run.events())[-1]["type"], {task["id"]: repr(task["output"]) for task in run.wait()["tasks"]}]
try:
    client.run("none").wait()
except reeve.ApiError as error:
    seen += [error.status]
print(json.dumps(seen))`;
  const outputs = {
    count: "{'words': 3}",
    wire: "{'iban': 'DE02', 'amount': 48.5}",
    shipped: expect.stringContaining(String(2n ** 70n)),
  };
  expect(JSON.parse(await python('-c', script))).toMatchObject(['waiting', 'stop', outputs, 404]);
});

test('check and doctor know a program', async () => {
  expect((await reeve(['check'], { cwd })).stdout).toMatch(/clerk +command python agent\.py/);
  expect((await reeve(['doctor', '--json'], { cwd })).stdout).toContain(
    'Its program python is there.',
  );
});
