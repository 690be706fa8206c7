import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { processes, watchStack } from '../libs/stack/src/test/processes';
import { eventually } from './scenarios/stage';
import { deploy } from './support/deployment';
import { reeve, spawnReeve } from './support/reeve';
import { calling, saying, startModel, toolCall } from 'reeve/testing';
import { reeveInTerminal } from './support/terminal';
import { warmReeve } from './support/warm';

const ESCAPE = '\u001b';

let root;
beforeAll(() => {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'reeve-cli-')));
});
afterAll(() => fs.rmSync(root, { recursive: true }));

function folderWith(files = {}) {
  const folder = fs.mkdtempSync(join(root, 'my team '));
  for (const [name, content] of Object.entries(files)) {
    fs.writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function starter() {
  const folder = folderWith();
  expect((await warmReeve(['init'], { cwd: folder })).code).toBe(0);
  return folder;
}

function background(args, options) {
  const command = spawnReeve(args, options);
  onTestFinished(() => void command.child.kill('SIGKILL'));
  return command;
}

const leftIn = (folder) => processes().filter(({ command }) => command.includes(folder));

function expectRefusal({ code, stdout, stderr }, message) {
  expect(stderr).toMatch(message);
  expect({ code, stdout, lines: stderr.trimEnd().split('\n').length }).toEqual({
    code: 2,
    stdout: '',
    lines: 1,
  });
}

test.each([
  ['run', 'Vote'],
  ['deploy', 'compose', '--out', 'out'],
])('%s warns of a misspelt field, which would skip its task unnoticed', async (...command) => {
  const cwd = folderWith({
    'vote.mjs': "export const handlers = { vote: () => ({ output: { choice: 'go' } }) };",
    'team.yaml': `{ name: typo, modules: [./vote.mjs], schemas: { vote: { properties: { choice: {} } } },
      roles: { voter: { handler: vote, output: vote } },
      tasks: [{ id: a, role: voter }, { id: b, role: voter, dependsOn: [a], when: { a.choise: go } }] }`,
  });
  const { code, stderr } = await warmReeve([...command, '--json'], { cwd });
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/mean "choice"/) });
});

describe('before anything starts', () => {
  let cwd;
  beforeAll(async () => {
    cwd = await starter();
    const files = {
      'utf16.json': Buffer.from('\ufeff{}', 'utf16le'),
      'keyed.yaml': `{ name: keyed, models: { default: { model: m, apiKeyEnv: DESK_KEY } },
        roles: { writer: { prompt: Write. } }, tasks: [{ id: write, role: writer }] }`,
      'open.yaml':
        '{ name: open, roles: { writer: { handler: describeGoal } }, modules: [./starter.mjs] }',
      'tasks.yaml': '- { id: write, role: writter }',
      'huge.json': '',
    };
    for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(cwd, name), content);
    fs.truncateSync(join(cwd, 'huge.json'), 2 ** 30);
  });

  test("--version is the package's", async () => {
    const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
    expect(await reeve(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  test.each([
    [['run'], /missing required argument 'goal'/],
    [['run', ' '], /The goal is empty/],
    [['run', 'go', '--id', 'a.b'], /id: Use 1 to 128/],
    [['run', 'go', '--input', '{a'], /--input is not JSON/],
    [['run', 'go', '--input', '@absent.json'], /absent\.json: There is no such file/],
    [['run', 'go', '--input', '@utf16.json'], /utf16\.json: .*not UTF-8.*UTF-16/],
    [['run', 'go', '--input', '@huge.json'], /above the limit of 32 MiB/],
    [['run', 'go', '--team', 'keyed.yaml'], /DESK_KEY is not set/],
    [['run', 'go', '--team', 'open.yaml'], /declares no tasks/],
    [['run', 'go', '--team', 'open.yaml', '--tasks', 'tasks.yaml'], /tasks\.yaml:1.*writter/],
    [['run', 'go', '--detach'], /Start `reeve up` first/],
    [['runs', '--limit', '0'], /whole number above 0/],
    [['up', '--scale', 'raeder=2'], /unknown role "raeder"\. Choose from: reader/],
    [['up', '--port', '70000'], /port up to 65535/],
    [['worker', '--role', 'reader'], /Set NATS_URL/],
    [['init', 'new', '--example', '..'], /no example "\.\."\. Choose from: .*starter/],
    [['check', `--${ESCAPE}[2J`], /unknown option '--\\u001b\[2J'/],
  ])('%j is refused in one line', async (args, message) => {
    expectRefusal(await warmReeve(args, { cwd }), message);
    expect(fs.existsSync(join(cwd, '.reeve'))).toBe(false);
  });

  test('a folder without a team points to init', async () => {
    expectRefusal(await warmReeve(['runs'], { cwd: folderWith() }), /reeve init/);
  });

  test('check describes the team of REEVE_TEAM, and warns of a missing key', async () => {
    const result = await warmReeve(['check', '--json'], { cwd, env: { REEVE_TEAM: 'keyed.yaml' } });
    expect(result.code).toBe(0);
    expect(result.json()).toMatchObject({
      team: 'keyed',
      roles: ['writer'],
      warnings: [expect.stringContaining('DESK_KEY')],
    });
  });

  test('a module that logs and keeps a timer neither spoils the JSON nor hangs', async () => {
    const cwd = await starter();
    fs.appendFileSync(join(cwd, 'starter.mjs'), 'console.log("hi"); setInterval(() => {}, 1000);');
    const result = await reeve(['check', '--json'], { cwd });
    expect([result.json().team, result.stderr]).toEqual(['starter', 'hi\n']);
  });
});

describe('init', () => {
  test('writes nothing if one of its files exists', async () => {
    const folder = folderWith({ 'team.yaml': 'mine' });
    expectRefusal(await warmReeve(['init', folder]), /team\.yaml already exists/);
    expect(fs.readdirSync(folder)).toEqual(['team.yaml']);
    expect(fs.readFileSync(join(folder, 'team.yaml'), 'utf8')).toBe('mine');
  });

  test('copies an example without its tests, and says to install its libraries', async () => {
    const cwd = join(folderWith(), 'new', 'team');
    const init = await warmReeve(['init', cwd, '--example', 'release-check']);
    expect(init).toMatchObject({ code: 0, stdout: expect.stringContaining('npm install') });
    expect(fs.readdirSync(cwd)).toContain('package.json');
    expect(fs.readdirSync(cwd)).not.toContain('test');
  });

  test('copies an example with its lock file', async () => {
    const cwd = folderWith();
    expect((await warmReeve(['init', cwd, '--example', 'own-agents'])).code).toBe(0);
    expect(fs.readdirSync(cwd)).toContain('package-lock.json');
    expect(fs.readdirSync(cwd)).not.toContain('node_modules');
  });
});

describe('on the local stack', () => {
  test('the starter works on its goal, leaves no process, and keeps the run', async () => {
    const cwd = await starter();
    const run = await reeve(['run', '¿Cuántas palabras hay aquí?', '--id', 'first'], { cwd });
    expect(run.code).toBe(0);
    expect(run.stdout).toContain('Words in the goal: 4. The longest: palabras.\n\n✓ succeeded');
    expect(run.stdout.match(/Words in the goal/g)).toHaveLength(1);
    expect(run.stdout).toMatch(/evidence +words\.count \{"text":"¿Cuántas/);
    expect(run.stderr).toContain('read accepted');
    expect(leftIn(cwd)).toEqual([]);

    const runs = await warmReeve(['runs', '--json'], { cwd });
    expect(runs.json()).toMatchObject([{ runId: 'first', status: 'succeeded' }]);
  });

  test("up serves other commands, with its own key, and the starter's comments hold", async () => {
    const model = await startModel(({ turn }) =>
      turn === 0 ? calling(toolCall('words_count', { text: 'a b' })) : saying('Two words.'),
    );
    onTestFinished(model.stop);
    const cwd = await starter();
    const edited = fs
      .readFileSync(join(cwd, 'team.yaml'), 'utf8')
      .replace(/# (models:| {2}default:|prompt:)/g, '$1')
      .replace(/ +handler: .*\n/, '');
    fs.writeFileSync(join(cwd, 'team.yaml'), edited);

    const up = background(['up', '--json', '--scale', 'reader=2'], {
      cwd,
      env: { REEVE_MODEL: 'scripted', OPENAI_BASE_URL: model.url },
    });
    const stack = await eventually(() => JSON.parse(up.output.stdout));
    expect(watchStack(cwd).pids('--role reader')).toHaveLength(2);
    expect((await fetch(`${stack.supervisorUrl}/readyz`)).status).toBe(200);

    // Alone, this environment would need OPENAI_API_KEY.
    const detached = await warmReeve(['run', 'a b', '--detach'], {
      cwd,
      env: { REEVE_MODEL: 'm' },
    });
    const shown = await warmReeve(['show', detached.stdout.trim(), '--wait', '--json'], {
      cwd: folderWith({ 'team.yaml': 'name: starter' }),
      env: { NATS_URL: stack.url, NATS_USER: stack.user, NATS_PASSWORD: stack.password },
    });
    expect(shown.json()).toMatchObject({ status: 'succeeded', answer: 'Two words.' });

    up.child.kill('SIGINT');
    expect((await up.ended).code).toBe(0);
    expect(leftIn(cwd)).toEqual([]);
  });

  test('Ctrl-C stops the stack but not the run, which show --wait picks up', async () => {
    const cwd = folderWith({
      'team.yaml': `{ name: slow, modules: [./slow.mjs], roles: { waiter: { handler: wait } },
        tasks: [{ id: wait, role: waiter }] }`,
      'slow.mjs': `export const handlers = {
        wait: () => (process.env.GO ? { output: { text: 'done' } } : new Promise(() => {})) };`,
    });
    const run = background(['run', 'go', '--id', 'slow'], { cwd });
    await expect.poll(() => run.output.stderr).toContain('wait assigned');
    run.child.kill('SIGINT');

    const { code, stderr } = await run.ended;
    expect(code).toBe(130);
    expect(stderr).toContain('reeve show slow --wait');
    expect(leftIn(cwd)).toEqual([]);

    const shown = await reeve(['show', 'slow', '--wait', '--json'], { cwd, env: { GO: '1' } });
    expect(shown.json()).toMatchObject({ status: 'succeeded', answer: 'done' });
  });
});

describe('as a client of NATS_URL', () => {
  const PAY = { id: 'pay', role: 'till', tool: 'pay', inputs: { to: 'shop', memo: '{{input}}' } };
  const step = (id, does, fields = {}) => ({ id, role: 'clerk', inputs: { does }, ...fields });

  let desk;
  beforeAll(async () => {
    desk = await deploy({
      team: {
        owner: 'front-desk',
        roles: {
          clerk: { handler: 'work', tools: ['pay'], attempts: 1 },
          till: { tools: ['pay'], attempts: 1 },
        },
        tools: { pay: { approval: true } },
      },
      module: `
        export const tools = [
          { name: 'pay', run: (args) => (note('paid', args), { paid: true }) },
          { name: 'erase', run: () => note('erased') },
        ];
        export const handlers = {
          async work({ runId, inputs: { does, input, item } }, { call, signal }) {
            note('worked', { runId });
            if (does === 'hang') await until('never', signal);
            if (does === 'ask') return { status: 'needs_human', errors: ['I cannot tell.'] };
            if (does === 'invent') {
              await call('erase').catch(() => {});
              return { output: {}, evidenceRefs: ['made-up'] };
            }
            if (item === 40) return { status: 'refused', errors: ['Not this one.'] };
            return { output: { text: input ?? 'done' } };
          },
        };`,
    });
  });
  afterAll(() => desk.stop());

  function runArgs(id, tasks, ...flags) {
    const file = join(folderWith({ 'tasks.json': JSON.stringify(tasks) }), 'tasks.json');
    return ['run', 'Do it', '--id', id, '--tasks', file, ...flags];
  }
  const run = (...parameters) => desk.reeve(runArgs(...parameters));

  test('run reads a saved input file and continues TRACEPARENT', async () => {
    const file = join(folderWith({ 'in.json': '\ufeff"señal"\r\n' }), 'in.json');
    const traceId = 'ab'.repeat(16);
    const result = await desk.reeve(
      runArgs('traced', [step('echo', 'echo')], '--input', `@${file}`, '--json'),
      { env: { TRACEPARENT: `00-${traceId}-${'cd'.repeat(8)}-01` } },
    );
    expect(result.json()).toMatchObject({ answer: 'señal', traceId, owner: 'front-desk' });
    expect(fs.existsSync(join(desk.folder, '.reeve'))).toBe(false);

    const types = (await desk.reeve(['events', 'traced', '--json'])).json().map(({ type }) => type);
    expect(types).toEqual(
      expect.arrayContaining(['assignment', 'worker_result', 'merge_decision', 'stop']),
    );
  });

  test('a failed run exits with 1 and shows the rejection and the denied tool', async () => {
    const { code, stdout, stderr } = await run('invented', [
      step('claim', 'invent'),
      step('after', 'echo', { dependsOn: ['claim'] }),
    ]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^✗ failed · task_failed\n +Task claim failed: .*made-up/m);
    expect(stdout).toMatch(/denied +erase/);
    expect(stdout).toMatch(/rejected +attempt 1, unknown_evidence/);
    expect(stdout.match(/made-up" is neither/g)).toHaveLength(1);
    expect(stderr.match(/made-up/g)).toHaveLength(1);
    expect(stderr).not.toContain('skipped');
    expect(stdout).toContain('… and 1 more (1 skipped)');
    expect(stdout).toMatch(/owner +front-desk/);
    expect((await desk.reeve(['show', 'invented'])).code).toBe(0);
  });

  test('a question exits with 3, is in the inbox, and takes one answer', async () => {
    const asked = await run('asks', [PAY], '--input', '"rent"');
    expect(asked.code).toBe(3);
    expect(asked.stdout).toContain(`reeve answer asks.q1 approve --team ${desk.file}`);
    expect((await desk.reeve(['inbox', '--json'])).json()).toContainEqual(
      expect.objectContaining({
        id: 'asks.q1',
        call: { tool: 'pay', args: { to: 'shop', memo: 'rent' } },
      }),
    );
    expectRefusal(await desk.reeve(['answer', 'asks.q1', 'yes']), /Choose from: approve, deny/);

    const answered = await desk.reeve(['answer', 'asks.q1', 'approve'], { env: { USER: 'ops' } });
    expect(answered.code).toBe(0);
    expect(answered.stdout).toMatch(/write +done pay \{"to":"shop","memo":"rent"\}/);
    expect(answered.stderr).toMatch(/^following run asks\n[^\n]*approve/);
    expectRefusal(await desk.reeve(['answer', 'asks.q1', 'deny']), /already.*ops/);
  });

  test('answer provides a value', async () => {
    await run('provided', [step('judge', 'ask')]);
    const args = ['answer', 'provided.q1', 'provide', '--value', '{"text":"mine"}', '--json'];
    expect((await desk.reeve(args)).json()).toMatchObject({ status: 'succeeded', answer: 'mine' });
  });

  test('cancel ends a run, whose follower exits with 4', async () => {
    const following = run('hangs', [step('hang', 'hang')]);
    await expect.poll(() => desk.notes('worked').at(-1)?.runId).toBe('hangs');

    const cancelled = await desk.reeve(['cancel', 'hangs', '--json']);
    expect([cancelled.code, cancelled.json().status]).toEqual([0, 'cancelled']);
    expect((await following).code).toBe(4);
  });

  test('rerun reuses what comes before --from', async () => {
    await run('again', [step('one', 'echo'), step('two', 'echo', { dependsOn: ['one'] })]);
    const outcome = (await desk.reeve(['rerun', 'again', '--from', 'two', '--json'])).json();
    expect(outcome).toMatchObject({ status: 'succeeded', rerunOf: 'again' });
    expect(outcome.tasks.map(({ reusedFrom }) => reusedFrom)).toEqual(['again', undefined]);

    const both = await desk.reeve(['rerun', 'again', '--from', 'one', '--from', 'two', '--json']);
    expect(both.json().tasks.map(({ attempts }) => attempts)).toEqual([1, 1]);
  });

  test('a large run stays short, and shows the item that failed', async () => {
    const forEach = [...Array(150).keys()];
    const { stdout, stderr } = await run('large', [
      { id: 'each', role: 'clerk', forEach, maxFailures: 1 },
    ]);
    expect(stdout).toMatch(/✗ each\[40\]/);
    expect(stdout).toContain('… and 149 more (149 succeeded)');
    expect((stdout + stderr).split('\n').length).toBeLessThan(70);
  });

  test('control characters stay text in every view, and keep their value in JSON', async () => {
    const text = `a${ESCAPE}]0;title\u0007\u009b2J\r\u202eb`;
    const tasks = [{ ...PAY, dependsOn: ['echo'] }, step('echo', 'echo')];
    await desk.run({ id: 'hostile', goal: text, input: text, tasks });

    const views = [['show', 'hostile'], ['events', 'hostile'], ['runs'], ['inbox'], ['show', text]];
    const json = await desk.reeve(['show', 'hostile', '--json']);
    for (const { stdout, stderr } of [
      json,
      ...(await Promise.all(views.map((v) => desk.reeve(v)))),
    ]) {
      expect(stdout + stderr).toContain('\\u009b2J');
      expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
    }
    expect(json.json().goal).toBe(text);
  });

  test('runs and breakers list, and a closed pipe is no error', async () => {
    await desk.run({ tasks: [step('echo', 'echo')] });
    const { runId } = await desk.run({ tasks: [step('echo', 'echo')] });
    expect((await desk.reeve(['runs', '--limit', '1', '--json'])).json()).toMatchObject([
      { runId },
    ]);
    expect((await desk.reeve(['breakers'])).stdout).toMatch(/role +clerk +closed/);

    const { child, ended } = spawnReeve(['runs', '--team', desk.file], {
      env: { NATS_URL: desk.nats.url },
    });
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });

  test('up and an unknown run are refused', async () => {
    expectRefusal(await desk.reeve(['up']), /NATS_URL is set/);
    expectRefusal(await desk.reeve(['show', 'nobody']), /no run "nobody"/);
  });

  // The `script` of other systems takes other arguments.
  describe.runIf(process.platform === 'linux')('in a terminal', () => {
    function inTerminal(args, env = {}) {
      return reeveInTerminal([...args, '--team', desk.file], { NATS_URL: desk.nats.url, ...env });
    }

    test('questions are asked one at a time, with the whole call', async () => {
      const memo = `${'long '.repeat(200)}ending`;
      const tasks = [PAY, step('judge', 'ask', { dependsOn: ['pay'] })];
      const terminal = inTerminal(runArgs('asked', tasks, '--input', JSON.stringify(memo)));
      await terminal.typeAfter('Your choice:', 'maybe\r');
      await terminal.typeAfter('Your choice:', '1\r');
      await terminal.typeAfter('4  provide', 'provide\r');
      await terminal.typeAfter('as JSON:', '{"text": "typed"}\r');

      const { code, screen } = await terminal.ended;
      expect(code).toBe(0);
      expect(screen).toContain(`"memo": "${memo}"`);
      expect(screen).toContain('That is none of the choices.');
      expect(screen).toMatch(/Answer\s+typed/);
      expect(desk.notes('paid').filter((note) => note.memo === memo)).toHaveLength(1);
    });

    test.each([
      ['Enter', '\r', 3],
      ['Ctrl-D', '\u0004', 3],
      ['Ctrl-C', '\u0003', 130],
    ])('%s leaves a question open', async (id, key, code) => {
      const terminal = inTerminal(runArgs(id, [PAY], '--input', '1'));
      await terminal.typeAfter('Your choice:', key);
      expect((await terminal.ended).code).toBe(code);
      expect((await desk.client.outcome(id)).status).toBe('needs_human');
    });

    test('progress shows each task, without colour under NO_COLOR', async () => {
      const tasks = [step('quick', 'echo'), step('slow', 'hang', { dependsOn: ['quick'] })];
      const terminal = inTerminal(runArgs('live', tasks), {
        NO_COLOR: '1',
        FORCE_COLOR: undefined,
      });
      await terminal.typeAfter('slow   clerk  in progress', '\u0003');

      const { code, written, screen } = await terminal.ended;
      expect(code).toBe(130);
      expect(screen).toContain('✓ quick  clerk  succeeded');
      expect(written).not.toMatch(new RegExp(`${ESCAPE}\\[\\d+m`));
      expect((await desk.client.outcome('live')).status).toBe('running');
    });
  });
});
