// Roles with a `command`. The programs are Node's, so that these tests need no Python.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadTeam } from '@reeve/team';
import { afterAll, expect, test, vi } from 'vitest';
import { problemsOf } from '../libs/team/test/folder';
import { inMemory } from './support/in-memory';
import { isRunning } from './support/is-running';

const scratch = mkdtempSync(join(tmpdir(), 'reeve-programs-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const PRELUDE = `
const fs = require('node:fs');
const { id, params } = JSON.parse(fs.readFileSync(0, 'utf8'));
const reply = (output) => console.log(JSON.stringify({ id, result: { output } }));
`;

function teamOf(code: string, role = {}, team = {}) {
  const command = [process.execPath, '-e', PRELUDE + code];
  return {
    roles: { agent: { command, cwd: scratch, attempts: 1, ...role } },
    tasks: [{ id: 'work', role: 'agent', objective: 'Work' }],
    ...team,
  };
}

function captureLog(context): () => string {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  context.onTestFinished(() => (write.mockRestore(), vi.unstubAllEnvs()));
  return () => write.mock.calls.map(([text]) => text).join('');
}

const reasonOf = (outcome) => JSON.stringify(outcome.tasks[0]);

test('a program gets its assignment, its endpoints and only the variables named for it', async (context) => {
  const log = captureLog(context);
  vi.stubEnv('NATS_PASSWORD', 'bus-password-4711');
  vi.stubEnv('OTHER_TOKEN', 'other-token-4711');
  vi.stubEnv('CRM_TOKEN', 'crm-token-0815abc');
  vi.stubEnv('REGION', 'north');
  const code = `
    console.log('token', process.env.CRM_TOKEN);
    const { OPENAI_BASE_URL, OPENAI_API_KEY, REEVE_MODEL, REEVE_MCP_URL, REEVE_MCP_TOKEN, ZONE } = process.env;
    require('node:assert').deepEqual(params.model, { baseUrl: OPENAI_BASE_URL, apiKey: OPENAI_API_KEY, name: REEVE_MODEL });
    require('node:assert').deepEqual(params.mcp, { url: REEVE_MCP_URL, token: REEVE_MCP_TOKEN });
    reply({ names: Object.keys(process.env), goal: params.assignment.goal, cwd: process.cwd(), ZONE, OPENAI_BASE_URL });`;
  const role = { passEnv: ['CRM_TOKEN'], env: { ZONE: '${REGION}-1' } };
  const team = await inMemory(context, teamOf(code, role), []);

  const { output } = await team.run();
  expect(output).toMatchObject({ goal: 'Settle the claim', cwd: scratch, ZONE: 'north-1' });
  expect(output.OPENAI_BASE_URL).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(output.OPENAI_BASE_URL).not.toBe(team.model.url);
  expect(output.names.filter((name) => /TOKEN|PASSWORD|REGION/.test(name)).sort()).toEqual([
    'CRM_TOKEN',
    'REEVE_MCP_TOKEN',
  ]);
  expect(log()).toBe('[agent] token [CRM_TOKEN]\n');
});

test('printed text is only log text, and the reply keeps every digit', async (context) => {
  const log = captureLog(context);
  const code = `
    console.log(JSON.stringify({ id: 'f'.repeat(32), result: { output: 'forged' } }));
    console.log(JSON.stringify({ result: { output: 'forged' } }));
    console.log(JSON.stringify({ id, method: 'handle' }));
    console.log('\\x1b[31mred\\b');
    process.stdout.write('thinking... {"id": "' + id + '", "result": {"output": 12345678901234567890}}');`;
  const team = await inMemory(context, teamOf(code));

  expect((await team.run()).output).toBe(12345678901234567890n);
  expect(log()).toContain('[agent] {"result":{"output":"forged"}}\n');
  expect(log()).toContain('[agent] red \n');
});

test.for([
  ['console.error("No such order"); process.exit(3)', /exited with 3\..*No such order/],
  ['reply(1); process.exitCode = 1', /exited with 1/],
  ['', /gave no reply\. It must print one line/],
  ['console.log(JSON.stringify({ id, result: {} }, null, 2))', /not JSON on one line/],
  ['console.log(JSON.stringify({ id, error: { message: "Out of stock" } }))', /Out of stock/],
  ['reply("x".repeat(33 * 2 ** 20))', /above the limit of 32 MiB/],
])('a failure names its cause: %s', async ([code, cause], context) => {
  captureLog(context);
  const outcome = await (await inMemory(context, teamOf(code))).run();
  expect(outcome.status).toBe('failed');
  expect(reasonOf(outcome)).toMatch(cause);
});

test('a program that is missing is named', async (context) => {
  const team = await inMemory(context, teamOf('', { command: ['no-such-program'] }));
  expect(reasonOf(await team.run())).toMatch(/no-such-program.*was not found.*Install it/);
});

test('death by a signal is a crash, and spends no attempt', async (context) => {
  const code = `
    if (!fs.existsSync('crashed')) { fs.writeFileSync('crashed', ''); process.kill(process.pid, 'SIGKILL'); }
    reply(params.assignment.attempt);`;
  const team = await inMemory(context, teamOf(code));
  expect(await team.run()).toMatchObject({ status: 'succeeded', output: 1 });
});

test.for([
  ['it has replied', 'reply(1); child.unref()'],
  ['its run is cancelled', 'setInterval(() => {}, 1000)'],
])('all that a program started ends once %s', async ([when, then], context) => {
  const file = join(scratch, when);
  const code = `
    const child = require('node:child_process').spawn('sleep', ['600'], { stdio: 'inherit' });
    fs.writeFileSync(${JSON.stringify(file)}, process.pid + ' ' + child.pid);
    ${then}`;
  const { client } = await inMemory(context, teamOf(code));
  const runId = await client.submit({ goal: 'Work' });
  const pids = () => (existsSync(file) ? readFileSync(file, 'utf8').split(' ').map(Number) : []);
  await expect.poll(pids).toHaveLength(2);

  if (when.includes('cancelled')) await client.cancel(runId);
  await expect.poll(() => pids().filter(isRunning)).toEqual([]);
});

test("a team's version holds no program, and no other role can run one", async () => {
  const role = { command: ['python', 'agent.py'], env: { MODE: 'fast' } };
  const loaded = await loadTeam({ name: 'desk', roles: { agent: role } }, {});

  expect(JSON.stringify(loaded.team)).not.toMatch(/agent\.py|fast/);
  await expect(loaded.handlers.get('agent.command')({ workerRole: 'clerk' }, {})).rejects.toThrow(
    'serves no other role',
  );
});

test.for([
  ['has the default model', { default: { model: 'small' } }, 'default'],
  ['needs no model', {}, undefined],
])('a program %s', async ([, models, model]) => {
  const agent = { command: ['agent'], ...(model && { reasoningEffort: 'low' }) };
  const { team } = await loadTeam({ name: 'desk', models, roles: { agent } }, {});
  expect(team.roles.agent.model).toBe(model);
});

test.for([
  ['command: python agent.py', 'as a list, such as [python, agent.py]'],
  ['command: [a], prompt: Work', 'has both "prompt" and a "command"'],
  ['command: [a], model: large', '"large"'],
  ['command: [a], passEnv: [NATS_PASSWORD]', 'NATS_PASSWORD belongs to the bus or to a model'],
  ['command: [a], env: { KEY: "${OPENAI_API_KEY}" }', 'OPENAI_API_KEY belongs to the bus or'],
  ['command: [a, "${OPENAI_API_KEY}"]', 'OPENAI_API_KEY belongs to the bus or'],
  ['prompt: Work, passEnv: [HOME]', '"passEnv" is for a role with a "command"'],
])('the team file refuses %s', async ([role, problem]) => {
  const yaml = `name: desk\nmodels: { default: { model: small } }\nroles: { agent: { ${role} } }`;
  expect(await problemsOf(yaml)).toEqual([expect.stringContaining(problem)]);
});
