// Python modules in a real interpreter, with the team on the bus in memory.
import { execFile, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseJson } from '@reeve/contracts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { refusalOf, write } from '../../libs/team/test/folder';
import { inMemory } from '../support/in-memory';
import { isRunning } from '../support/is-running';
import { startNats } from '../support/nats';
import { virtualEnvironment } from './tools';

const DESK = join(import.meta.dirname, 'python/desk.py');
const DIST = join(import.meta.dirname, '../../dist');
const PNG = Buffer.from(
  '89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489',
  'hex',
);
const WORK = { goal: 'Work', tasks: [{ id: 'work', role: 'clerk' }] };

/** Makes a team's folder the working directory. */
function enterFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'reeve python é '));
  cpSync(DESK, join(folder, 'desk.py'));
  symlinkSync(virtualEnvironment(), join(folder, '.venv'));
  writeFileSync(join(folder, 'notes'), '');
  const before = process.cwd();
  process.chdir(folder);
  const log = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => {
    log.mockRestore();
    vi.unstubAllEnvs();
    process.chdir(before);
    rmSync(folder, { recursive: true });
  });
  return {
    notes: () => readFileSync(join(folder, 'notes'), 'utf8').split('\n').slice(0, -1),
    log: () => log.mock.calls.map(([text]) => text).join(''),
  };
}

async function desk(context, role, settings = {}, script?) {
  const seen = enterFolder();
  const base = { tools: ['pay', 'wire', 'bank.*', 'scan', 'flaky'], attempts: 1 };
  const definition = {
    modules: ['./desk.py'],
    roles: { clerk: { ...base, ...role }, caller: { ...base, handler: 'call_once' } },
    ...settings,
  };
  const team = await inMemory(context, definition, script);
  const call = (tool, args = {}, goal = {}) =>
    team.run({ tasks: [{ id: 'call', role: 'caller' }], input: { tool, args }, ...goal });
  const tasks = settings.tasks ? undefined : WORK.tasks;
  return { ...team, ...seen, call, run: (goal = {}) => team.run({ tasks, ...goal }) };
}

const reasonOf = (outcome) => JSON.stringify(outcome.tasks[0]);

test('an approval stops a handler that catches Exception, and its step is replayed', async (context) => {
  const role = { handler: 'settle', checks: ['cites_payment'] };
  const team = await desk(context, role, { tools: { pay: { approval: true } } });

  const waiting = await team.run({ input: { amount: 48.5 } });
  expect(waiting.questions).toHaveLength(1);
  expect(await team.answer(waiting, 'approve')).toMatchObject({
    status: 'succeeded',
    output: { paid: 48.5, stamp: expect.stringMatching(/^[\da-f-]{36}$/) },
  });
  expect(team.notes()).toEqual(['stamp', 'pay 48.5']);
});

test('an approval stops a plain handler too', async (context) => {
  const team = await desk(context, { handler: 'insist' }, { tools: { pay: { approval: true } } });
  const waiting = await team.run();
  await expect.poll(team.notes).toEqual(['left']);
  expect((await team.answer(waiting, 'approve')).output).toEqual({ paid: 5 });
});

test('a cancel stops a plain handler that never calls', async (context) => {
  const { client, notes } = await desk(context, { handler: 'spin' });
  const runId = await client.submit(WORK);
  await expect.poll(notes).toEqual(['began']);
  await client.cancel(runId);
  await expect.poll(notes).toEqual(['began', 'left']);
});

test('an interpreter whose loop stays blocked is replaced', async (context) => {
  const { client, notes, run } = await desk(context, { handler: 'block_the_loop' });
  const runId = await client.submit(WORK);
  await expect.poll(notes).toHaveLength(2);
  await client.cancel(runId);
  await expect.poll(() => isRunning(Number(notes()[1].slice(4)))).toBe(false);
  expect((await run()).output).toBe('free');
});

test('checks of calls and of results run, and a handler can catch a refusal', async (context) => {
  const role = { handler: 'settle', checks: ['cites_payment'] };
  const team = await desk(context, role, { tools: { pay: { checks: ['within_limit'] } } });

  expect(reasonOf(await team.run({ input: { amount: 101 } }))).toContain('Nothing was paid.');
  expect(reasonOf(await team.call('pay', { amount: 101 }))).toContain('The limit is 100.');
  expect(team.notes()).toEqual(['stamp', 'caught']);
});

test('a tool gets the types that it asks for, and a bad argument never reaches it', async (context) => {
  const team = await desk(context, { handler: 'settle' });
  const transfer = parseJson(
    '{"account":12345678901234567890,"amount":0.12345678901234567891,"due":"2027-01-31"}',
  );

  const { output } = await team.call('bank.transfer', transfer);
  expect(output).toMatchObject({
    got: { account: 12345678901234567890n, due: '2027-01-31' },
    types: ['int', 'Decimal', 'date'],
  });
  expect(String(output.got.amount)).toBe('0.12345678901234567891');

  for (const [tool, args, problem] of [
    ['bank.transfer', { ...transfer, amount: -1 }, 'must be above 0'],
    ['pay', { amount: '5' }, 'amount must be number'],
    ['pay', { amount: 12345678901234567891n }, 'more digits than a float holds'],
  ]) {
    const outcome = await team.call(tool, args);
    expect(outcome).toMatchObject({ status: 'failed', questions: [] });
    expect(outcome.tasks[0].writes ?? []).toEqual([]);
    expect(reasonOf(outcome)).toContain(problem);
  }
  expect(team.notes()).toEqual(['transfer']);
});

test('Declined, verify, simulate, files and a value that JSON cannot hold', async (context) => {
  const { call, notes } = await desk(context, { handler: 'settle' });

  const declined = await call('pay', { amount: 2000 });
  expect(declined).toMatchObject({ status: 'failed', questions: [] });
  expect(reasonOf(declined)).toContain('pay failed: The account has no funds.');
  expect((await call('wire', { amount: 1 })).output).toEqual({ hasKey: true });
  expect((await call('pay', { amount: 7 }, { dryRun: true })).output).toEqual({ wouldPay: 7 });
  expect((await call('scan')).output.pages).toMatchObject([{ name: 'page.png', bytes: 33 }]);
  expect((await call('pay', { amount: 0 })).output.valueNotStored).toContain('number nan at paid');
  expect(notes()).toEqual(['wire', 'pay 0.0']);
});

test('a crash of the interpreter spends no attempt, and repeats no write', async (context) => {
  const team = await desk(context, { handler: 'settle_and_crash' });
  expect((await team.run()).output).toEqual({ paid: 5, attempt: 1 });
  expect(team.notes()).toEqual(['pay 5.0', 'pass', 'pass']);
});

test('a read under way in a crash is made again', async (context) => {
  const team = await desk(context, { handler: 'call_once' });
  expect(await team.call('flaky')).toMatchObject({ output: 1 });
});

test('a write under way in a crash is unknown', async (context) => {
  const team = await desk(context, { handler: 'settle' });
  const { questions } = await team.run({ input: { amount: 13 } });
  expect(questions).toMatchObject([{ kind: 'unknown_outcome' }]);
  expect(team.notes()).toEqual(['stamp', 'pay 13.0']);
});

test('plain and async handlers of two roles run side by side in one interpreter', async (context) => {
  const roles = { plain: { handler: 'meet' }, waiting: { handler: 'meet_async' } };
  const tasks = ['plain', 'plain', 'waiting', 'waiting'].map((role, index) => ({
    id: `meet-${index}`,
    role,
    objective: 'Meet',
  }));
  const { status, output } = await (await desk(context, {}, { roles, tasks })).run();
  expect(status).toBe('succeeded');
  expect(new Set(Object.values(output)).size).toBe(1);
});

test('an error names the file and the line, and the log has its traceback', async (context) => {
  const team = await desk(context, { handler: 'slip' });
  const line = readFileSync(DESK, 'utf8')
    .split('\n')
    .findIndex((text) => text.endsWith('# slips'));

  expect(reasonOf(await team.run())).toContain(`KeyError: 'missing' (at desk.py:${line + 1})`);
  await expect.poll(team.log).toContain('[python] Traceback (most recent call last):');
});

test('a slip never passes for work that was done, and its error has the remedy', async (context) => {
  const team = await desk(context, { handler: 'careless' }, { breaker: { failures: 1000 } });
  for (const [goal, words] of [
    ['drops', /call\(\) \(at desk.py:\d+\) was never run. Put "await"/],
    ['reads', /no attribute 'value'.*Put "await"/],
    ['detaches', /did not wait for its call of scan/],
    ['bypasses', /pay is a tool that writes.*context.call/],
    ['blocks', /would block the event loop/],
    ['lacks', /'BANK_URL'.*python.passEnv/],
  ]) {
    expect((await team.run({ goal })).reason).toMatch(words);
  }
  expect(await team.run({ goal: 'gathers' })).toMatchObject({ status: 'succeeded' });

  for (const [tool, words] of [
    ['bank.forget', /send\(\) .* was never run/],
    ['bank.defer', /coroutine at sent. Put "await"/],
    ['bank.lazy', /generator. Its code has not run/],
  ]) {
    expect((await team.call(tool)).questions).toMatchObject([
      { kind: 'unknown_outcome', text: expect.stringMatching(words) },
    ]);
  }
  expect(team.notes()).toEqual([]);
});

test('a crash quotes nothing that another run has printed', async (context) => {
  const team = await desk(context, { handler: 'slip' });
  await team.run();
  const crashed = await team.call('pay', { amount: 13 });
  expect(crashed.status).toBe('needs_human');
  expect(JSON.stringify(crashed)).not.toContain('KeyError');
});

test('the endpoints are only in the context, and only named secrets in the environment', async (context) => {
  vi.stubEnv('BANK_TOKEN', 'bank-token-0815abc');
  vi.stubEnv('NATS_PASSWORD', 'bus-password-4711');
  vi.stubEnv('OTHER_TOKEN', 'other-token-4711');
  const settings = { secrets: ['BANK_TOKEN', 'NATS_PASSWORD'], python: { env: { ZONE: 'north' } } };
  const role = { handler: 'look_around', model: 'default', tools: ['pay'] };
  const team = await desk(context, role, settings, []);

  const { output } = await team.run({ attachments: [{ name: 'page.png', data: PNG }] });
  expect(output).toMatchObject({ isSame: true, hasWorkspace: true });
  expect(output.urls.map((url) => new URL(url).hostname)).toEqual(['127.0.0.1', '127.0.0.1']);
  expect(output.tools[0]).toMatchObject({ description: 'Pays.', input: { required: ['amount'] } });
  const named = output.names.filter((name) => /TOKEN|NATS|OPENAI|REEVE|ZONE/.test(name));
  expect(named).toEqual(['BANK_TOKEN', 'ZONE']);
  await expect.poll(team.log).toBe('[python] token [BANK_TOKEN]\n');
});

test('a module that cannot be used is refused with its line', async () => {
  const files = {
    'syntax.py': 'x = 1\ndef broken(:\n',
    'imports.py': '\n\nimport no_such_package\n',
    'empty.py': '',
    'names.py': 'from reeve import tool\n@tool(name="a b")\ndef one(): ...\n',
    'star.py': 'from reeve import tool\n@tool\ndef two(*args): ...\n',
  };
  const yaml = `name: desk\nmodules: [${Object.keys(files)}]\nroles: { clerk: { tools: [one] } }`;
  expect(await refusalOf(write({ 'team.yaml': yaml, ...files }))).toEqual(
    [
      '(at syntax.py:2)',
      "No module named 'no_such_package' (at imports.py:3)",
      'defines no tools, handlers or checks',
      'has a bad tool "a b"',
      "it cannot have 'args'",
    ].map((problem) => expect.stringContaining(problem)),
  );
});

test('no interpreter outlives a command, or a process that is killed', async () => {
  const { notes } = enterFolder();
  writeFileSync('team.yaml', '{ name: desk, modules: [desk.py], roles: { a: { handler: slip } } }');
  const check = await promisify(execFile)('node', [join(DIST, 'reeve.js'), 'check', '--json']);
  expect(JSON.parse(check.stdout).tools).toContain('bank.transfer');

  const program = 'import os, time\nopen("pid", "w").write(str(os.getpid()))\ntime.sleep(600)';
  const team = {
    name: 'desk',
    modules: ['desk.py'],
    roles: { a: { handler: 'block_the_loop' }, b: { command: ['python', '-c', program] } },
    tasks: ['a', 'b'].map((role) => ({ id: role, role, objective: 'Wait' })),
  };
  const nats = await startNats();
  onTestFinished(() => nats.stop());
  const script = `
    const { start } = await import(${JSON.stringify(join(DIST, 'sdk.js'))});
    await (await start(${JSON.stringify(team)})).invoke('Wait');`;
  const env = { ...process.env, NATS_URL: nats.url };
  const worker = spawn('node', ['--input-type=module', '-e', script], { env, stdio: 'inherit' });
  onTestFinished(() => void worker.kill('SIGKILL'));
  const hasBegun = () =>
    notes().length === 2 && existsSync('pid') && readFileSync('pid').length > 0;
  await expect.poll(hasBegun).toBe(true);

  const pids = [notes()[1].slice(4), readFileSync('pid', 'utf8')].map(Number);
  expect(pids.filter(isRunning)).toEqual(pids);
  worker.kill('SIGKILL');
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});
