import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { deploy } from './support/deployment';
import { callerOf, reference, scripted } from './support/mcp';
import { isRunning } from './support/is-running';
import { warmReeve } from './support/warm';
import { calling, reporting, startModel, toolCall } from 'reeve/testing';

const TOKEN = 'desk-0123456789';

const team = {
  mcp: {
    desk: scripted('none', { passEnv: ['DESK_TOKEN'], env: { REGION: 'north' } }),
    trusted: scripted('trusted', { trustHints: true }),
    broken: scripted('broken', { passEnv: ['DESK_TOKEN'] }),
    silent: scripted('silent'),
    mute: scripted('mute'),
    touchy: scripted('touchy'),
    endless: scripted('endless'),
    absent: { command: 'no-such-mcp-server' },
    idle: scripted('idle'),
    crm: scripted('none'),
    files: reference('filesystem', '.'),
    everything: reference('everything', 'stdio'),
  },
  tools: {
    'desk.pay': { approval: { amount: { exclusiveMinimum: 100 } } },
    'crm.pays': { approval: true },
    'desk.ignore': { effect: 'read' },
    'desk.freeze': { effect: 'read' },
    'desk.flood': { effect: 'read' },
    'desk.swarm': { effect: 'read' },
    'files.read*': { effect: 'read' },
  },
  roles: {
    clerk: {
      tools: [
        'desk',
        'trusted',
        'broken',
        'silent',
        'mute',
        'touchy',
        'endless',
        'absent',
        'everything',
        'crm',
      ].map((server) => `${server}.*`),
    },
    reader: {
      prompt: 'Read.',
      tools: ['files.read*', 'files.write_file'],
      forbiddenTools: ['files.read_media*'],
      mustCite: ['files.read_text_file'],
      grounded: { quote: { tool: 'files.read*', quote: true } },
    },
  },
  breaker: { failures: 1000 },
};

let deployment;
let model;
let call;

beforeAll(async () => {
  model = await startModel();
  deployment = await deploy({ team, model, env: { DESK_TOKEN: TOKEN, OPENAI_API_KEY: 'sk-1' } });
  call = callerOf(deployment, 'clerk');
});
afterAll(() => Promise.all([deployment?.stop(), model?.stop()]));

const callsOf = (tool) => deployment.notes('call').filter(({ name }) => name === tool);
const pidOfDesk = async () => (await call('desk.whoami')).task.output.pid;

test('starts a server only when a task needs it, and then keeps it', async () => {
  expect(
    (await warmReeve(['check', '--team', deployment.file], { env: deployment.environment })).code,
  ).toBe(0);
  expect(deployment.notes('start')).toEqual([]);

  const pids = await Promise.all([pidOfDesk(), pidOfDesk()]);
  expect(deployment.notes('start').map(({ pid }) => [pid, pid])).toEqual([pids]);
});

test('a misspelt approval rule lets no call through unasked', async () => {
  const before = callsOf('pay').length;
  const { task } = await call('crm.pay', { amount: 5 });
  expect(task).toMatchObject({ state: 'failed', attempts: 1 });
  expect(task.reason).toMatch(/"crm.pays" matches no tool .* Did you mean "crm.pay"/);
  expect(callsOf('pay')).toHaveLength(before);
});

describe('a call', () => {
  test.each([
    ['structured', { total: 80 }],
    [
      'picture',
      { text: 'A dot', attachments: [expect.objectContaining({ blob: expect.any(String) })] },
    ],
    ['odd_name', { text: 'reached' }],
  ])('of %s gives its value', async (tool, output) => {
    expect((await call(`desk.${tool}`)).task).toMatchObject({ state: 'succeeded', output });
  });

  test('with isError fails with its text, whatever else it holds', async () => {
    const { task } = await call('desk.refuse');
    expect(task).toMatchObject({ state: 'failed' });
    expect(task.reason).toContain('No such order\n{"code":7}');
  });

  test('is checked against the schema, and waits for approval', async () => {
    expect((await call('desk.pay', { amount: 'ten' })).task.reason).toMatch(
      /amount must be number/,
    );
    const { questions } = await call('desk.pay', { amount: 500 });
    expect(questions).toMatchObject([{ kind: 'approval' }]);
    expect(callsOf('pay')).toEqual([]);

    expect((await deployment.answer(questions[0], 'approve')).status).toBe('succeeded');
    expect(callsOf('pay')).toMatchObject([{ args: { amount: 500 } }]);
  });

  test('is a write whatever the hint, unless the server is trusted', async () => {
    expect((await call('desk.whoami')).task.writes).toMatchObject([{ tool: 'desk.whoami' }]);
    const { task } = await call('trusted.whoami');
    expect([task.state, task.writes]).toEqual(['succeeded', undefined]);
  });

  test('is not held to a format, nor to a pattern that takes too long', async () => {
    expect((await call('desk.book', { at: '2026-03-01T09:00:00' })).status).toBe('succeeded');
    expect((await call('desk.book', { room: 'b' })).task.reason).toContain('must match pattern');
    expect((await call('desk.book', { room: `${'a'.repeat(60)}b` })).status).toBe('succeeded');
  });

  test.each(['desk', 'silent'])(
    'of a tool that %s lacks says so, until it is added',
    async (name) => {
      expect((await call(`${name}.grown`)).task.reason).toMatch(/has no tool ".*grown". Did you/);
      await call(`${name}.grow`);
      expect((await call(`${name}.grown`)).task.output).toEqual({ text: 'New' });
    },
  );
});

test("a server runs in the team's folder, and sees only what is named", async () => {
  const { output } = (await call('desk.environment')).task;
  expect(output).toMatchObject({
    folder: realpathSync(deployment.folder),
    REGION: 'north',
    DESK_TOKEN: '[DESK_TOKEN]',
  });
  expect(Object.keys(output).filter((name) => /NATS|OPENAI|REEVE/.test(name))).toEqual([]);
});

describe('a server that', () => {
  test.each([
    ['broken.pay', '"broken" exited with 2: No database for [DESK_TOKEN].'],
    ['absent.pay', /"absent" exited with 127: .*no-such-mcp-server.*not found/],
    ['endless.pay', '"endless" lists more than 2000 tools'],
    ['desk.flood', '"desk" sent more than 16 MiB'],
    ['desk.swarm', /"desk" sent an answer that has \d+ items, above the limit/],
  ])('misbehaves fails the task of %s with the reason', async (tool, reason) => {
    expect((await call(tool)).task.reason).toMatch(reason);
    expect((await call('desk.structured')).status).toBe('succeeded');
  });

  test('exits when asked for a newer revision is started again, and is not asked', async () => {
    expect((await call('touchy.structured')).status).toBe('succeeded');
  });

  test('never starts times out its own task, and is ended', async () => {
    const [mute, other] = await Promise.all([
      call('mute.pay', {}, { timeout: '3s' }),
      call('desk.structured'),
    ]);
    expect(mute.task.reason).toContain('MCP server "mute" had not answered');
    expect(other.status).toBe('succeeded');

    const { pid } = deployment.notes('start').find(({ quirk }) => quirk === 'mute');
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test('leaves one call unanswered is told to cancel it, and is kept', async () => {
    const before = await pidOfDesk();
    const { task } = await call('desk.ignore', {}, { timeout: '1s' });
    expect(task.reason).toContain('MCP server "desk" had not answered');
    expect(await pidOfDesk()).toBe(before);
    expect(deployment.notes('cancelled')).toHaveLength(1);
  });

  test('freezes is replaced', async () => {
    const before = await pidOfDesk();
    await call('desk.freeze', {}, { timeout: '1s' });
    expect(await pidOfDesk()).not.toBe(before);
    await expect.poll(() => isRunning(before)).toBe(false);
  });

  test('died while idle is started again, and nobody is asked', async () => {
    const before = await pidOfDesk();
    process.kill(before, 'SIGKILL');
    expect((await call('desk.pay', { amount: 1 })).status).toBe('succeeded');
  });

  test('dies during a write leaves it unknown, until a person says to retry', async () => {
    const { questions, task } = await call('desk.crash', { once: 'write' }, { attempts: 3 });
    expect(questions).toMatchObject([
      { kind: 'unknown_outcome', text: expect.stringContaining('exited with 3') },
    ]);
    expect(task.writes).toMatchObject([{ state: 'unknown' }]);
    expect(callsOf('crash')).toHaveLength(1);

    const { tasks } = await deployment.answer(questions[0], 'retry');
    expect(tasks[0].output).toEqual({ text: 'Survived' });
    expect(callsOf('crash')).toHaveLength(2);
  });
});

describe('the reference servers', () => {
  test('everything adds, and gives structured content', async () => {
    const sum = await call('everything.get-sum', { a: 2, b: 3 });
    expect(sum.task.output.text).toContain('5');
    const weather = await call('everything.get-structured-content', { location: 'Chicago' });
    expect(weather.task.output).toMatchObject({ temperature: expect.any(Number) });
  });

  test('a tool that runs only as an MCP task is left out', async () => {
    const { task } = await call('everything.simulate-research-query', { topic: 'Refunds' });
    expect(task.reason).toContain('has no tool "everything.simulate-research-query"');
  });

  test('filesystem offers a model what its task allows, and grounds its answer', async () => {
    writeFileSync(join(deployment.folder, 'policy.txt'), 'Refunds take five days.');
    model.script = ({ turn, refs }) =>
      turn === 0
        ? calling(
            toolCall('files_read_text_file', { path: 'policy.txt' }),
            toolCall('files_write_file', { path: 'policy.txt', content: '' }),
            toolCall('files_read_media_file', { path: 'policy.txt' }),
          )
        : reporting({ quote: 'five days' }, refs);

    const tasks = [{ id: 'read', role: 'reader', tools: ['*_text_file', '*_media_file'] }];
    expect((await deployment.run({ tasks })).status).toBe('succeeded');
    const { offered, replies } = model.requests.at(-1);
    expect(offered).toEqual(['files_read_text_file', 'report_result']);
    expect(replies).toMatchObject([
      { value: { content: 'Refunds take five days.' } },
      { error: 'files.write_file is not granted to this task.' },
      { error: 'files.read_media_file is forbidden.' },
    ]);
  });
});

test('doctor checks each server that is in use, and the names of its tools', async () => {
  const { desk, broken, idle } = team.mcp;
  const roles = { clerk: { tools: ['desk.pay', 'desk.whoamj', 'broken.*'] } };
  const file = deployment.writeTeam({ mcp: { desk, broken, idle }, roles }, 'doctor.json');
  const result = await warmReeve(['doctor', '--json', '--team', file], {
    env: { DESK_TOKEN: TOKEN },
  });

  const findings = result.json().filter(({ check }) => check.startsWith('mcp '));
  expect(findings.map(({ check, status, message }) => `${check} ${status}: ${message}`)).toEqual([
    expect.stringMatching(/^mcp broken failed: .*No database for \[DESK_TOKEN\]/),
    'mcp desk ok: It answers, and lists 14 tools.',
    expect.stringMatching(/^mcp desk failed: Role clerk names "desk.whoamj".*"desk.whoami"/),
    expect.stringMatching(/^mcp idle warning: No role uses it/),
  ]);
  expect(result.code).not.toBe(0);
});

test('no server outlives its worker, even one that is killed', async () => {
  expect(isRunning(await pidOfDesk())).toBe(true);
  await deployment.killAll('clerk');

  const started = deployment.notes('start');
  await expect.poll(() => started.filter(({ pid }) => isRunning(pid))).toEqual([]);
  expect(started.map(({ quirk }) => quirk)).not.toContain('idle');
});
