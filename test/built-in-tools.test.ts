import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, NO_BREAKER, ofType, stage } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { inMemory } from './support/in-memory';
import { isRunning } from './support/is-running';
import * as scripted from 'reeve/testing';

/** Makes the calls that its input lists, and reports each value or error. */
const MODULE = `
export const tools = [{ name: 'clock.now', effect: 'read', run: () => 0 }];
export const handlers = {
  async abandon({ inputs, runId }, { call }) {
    call(...inputs.calls[0]).catch(() => {});
    await until(runId);
    throw new Error('Gave up.');
  },
  async play({ inputs, attempt, feedback }, { call, tools }) {
    if (feedback) note('feedback', feedback);
    const results = [];
    for (const [tool, args] of (attempt > 1 && inputs.retry) || inputs.calls) {
      results.push(await call(tool, args).then(({ value }) => value, ({ message }) => message));
    }
    return { output: { results, tools: tools.map(({ name }) => name) } };
  },
};`;

const TOKEN = 'tok-5f2a9c1e77b04d';
const run = (command) => ['command.run', { command }];
const saying = (words) => expect.stringContaining(words);
const taskFor = (role, calls, fields = {}) => ({ id: 'work', role, inputs: { calls }, ...fields });

async function resultsOf(team, role, calls, id?) {
  const outcome = await team.run({ id, tasks: [taskFor(role, calls)] });
  expect(outcome.status, JSON.stringify(outcome.tasks)).toBe('succeeded');
  return outcome.output.results;
}

/** Echoes each request. `/to?url=` redirects, `/endless` never stops, and `/silent` never starts. */
async function startSite() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const { pathname, searchParams } = new URL(request.url, 'http://site');
    const seen = { method, pathname, headers, body: await text(request) };
    requests.push(seen);
    if (pathname === '/to') {
      response.writeHead(302, { location: searchParams.get('url') ?? '/to' }).end();
    } else if (pathname === '/endless') {
      const pour = () => response.write('x'.repeat(100_000));
      response.on('drain', pour);
      pour();
    } else if (pathname !== '/silent') {
      response.setHeader('x-token', headers.authorization?.split(' ')[1] ?? '');
      response.end(JSON.stringify(seen));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  return {
    host,
    url: `http://${host}`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}

let team, site, mirror, unlisted;
const work = (...calls) => resultsOf(team, 'builder', calls);

beforeAll(async () => {
  [site, mirror, unlisted] = await Promise.all([startSite(), startSite(), startSite()]);
  team = await stage({
    module: MODULE,
    env: { API_AUTH: `Bearer ${TOKEN}`, REGISTRY_TOKEN: 'registry-0123456789', OTHER: 'private' },
    team: {
      breaker: NO_BREAKER,
      tools: {
        'command.run': { passEnv: ['REGISTRY_TOKEN'], repeatable: true },
        'http.request': {
          hosts: [site.host, mirror.host],
          headersEnv: { Authorization: 'API_AUTH' },
        },
      },
      roles: {
        builder: {
          handler: 'play',
          tools: ['workspace.*', 'command.run', 'http.request', 'post_note', 'memory.*'],
        },
        quitter: { handler: 'abandon', tools: ['command.run'], attempts: 1 },
        reader: { handler: 'play', tools: ['*', 'read_notes', 'memory.recall'] },
        tested: {
          handler: 'play',
          tools: ['workspace.write'],
          checks: [{ command: 'seq 5000; cat verdict >&2; grep -q good verdict' }],
        },
      },
    },
  });
});

afterAll(async () => {
  await team?.stop();
  for (const server of [site, mirror, unlisted]) server.stop();
});

describe('grants', () => {
  test('a bare * grants no built-in tool', async () => {
    const outcome = await team.run({ tasks: [taskFor('reader', [run('true')])] });

    expect(outcome.output.tools).toEqual(['clock.now', 'memory.recall', 'read_notes']);
    expect(taskOf(outcome, 'work').deniedTools).toEqual(['command.run']);
  });

  test('a grant for one folder holds', async () => {
    const write = (path) => ['workspace.write', { path, content: '' }];
    const tools = [{ name: 'workspace.write', args: { path: { pattern: '^docs/' } } }];
    const calls = [write('docs/a'), write('b'), write('docs/../b')];
    const { output } = await team.run({ tasks: [taskFor('builder', calls, { tools })] });

    expect(output.results).toEqual([
      { path: 'docs/a', bytes: 0 },
      saying('only with path matching'),
      saying('without ".."'),
    ]);
  });

  test('a link in that folder leads nowhere else', async () => {
    const args = { path: { pattern: '^docs/' } };
    const tools = [
      { name: 'workspace.write', args },
      { name: 'workspace.delete', args },
      'command.run',
    ];
    const calls = [
      run('mkdir docs src && echo kept > src/a && ln -s ../src docs/src'),
      ['workspace.write', { path: 'docs/src/a', content: '' }],
      ['workspace.delete', { path: 'docs/src/a' }],
      ['workspace.delete', { path: 'docs/src' }],
      run('cat src/a'),
    ];
    const { output } = await team.run({ tasks: [taskFor('builder', calls, { tools })] });

    expect(output.results.slice(1)).toMatchObject([
      saying('goes through a link'),
      saying('goes through a link'),
      { path: 'docs/src' },
      { output: 'kept\n' },
    ]);
  });
});

describe('workspace tools', () => {
  test('write, edit, read, list, search and delete, with no intent', async () => {
    const results = await resultsOf(
      team,
      'builder',
      [
        ['workspace.write', { path: 'src/größe.txt', content: 'one\ntwo\ntwo\n' }],
        ['workspace.edit', { path: 'src/größe.txt', oldText: 'two', newText: '2' }],
        ['workspace.edit', { path: 'src/größe.txt', oldText: 'three', newText: '3' }],
        ['workspace.edit', { path: 'src/größe.txt', oldText: 'two', newText: '$&', all: true }],
        ['workspace.read', { path: 'src/größe.txt' }],
        ['workspace.list', {}],
        ['workspace.search', { query: 'ONE', ignoreCase: true }],
        ['workspace.delete', { path: 'src' }],
        ['workspace.read', { path: 'src/größe.txt' }],
        ['workspace.delete', { path: './' }],
      ],
      'files',
    );

    expect(results).toEqual([
      { path: 'src/größe.txt', bytes: 12 },
      saying('holds oldText 2 times'),
      saying('does not hold oldText'),
      { path: 'src/größe.txt', replaced: 2 },
      { content: 'one\n$&\n$&\n' },
      { paths: ['src/', 'src/größe.txt'], truncated: false },
      { matches: [{ path: 'src/größe.txt', line: 1, text: 'one' }], truncated: false },
      { path: 'src' },
      saying('"src/größe.txt" does not exist'),
      saying('is the whole workspace'),
    ]);
    expect(ofType(await team.journal('builder', 'files'), 'intent')).toEqual([]);
  });

  test('refuse an edit that would make a file too large', async () => {
    const edit = { path: 'a', oldText: 'a', newText: 'b'.repeat(100_000), all: true };
    const [, refusal] = await work(
      ['workspace.write', { path: 'a', content: 'a'.repeat(10_000) }],
      ['workspace.edit', edit],
    );

    expect(refusal).toContain('"a" would be larger than 16 MiB');
  });

  test('keep CRLF and the executable bit, and leave binary files alone', async () => {
    const [, , after, ...binary] = await work(
      run(String.raw`printf 'a\r\nb\r\n' > dos; chmod +x dos; printf 'needle\0\377' > blob`),
      ['workspace.edit', { path: 'dos', oldText: 'a\nb', newText: 'a\nx\nb' }],
      run('test -x dos && cat dos'),
      ['workspace.read', { path: 'blob' }],
      ['workspace.edit', { path: 'blob', oldText: 'needle', newText: '' }],
      ['workspace.search', { query: 'needle' }],
    );

    expect(after.output).toBe('a\r\nx\r\nb\r\n');
    expect(binary).toEqual([
      { binary: true, bytes: 8 },
      saying('is not UTF-8 text'),
      { matches: [], truncated: false },
    ]);
  });

  test('bound what they read and give back', async () => {
    const [, first, second, search, list, huge, pipe] = await work(
      run(
        'seq 9000 > long; mkdir many; (cd many; touch $(seq 1001)); truncate -s 17M huge; mkfifo pipe',
      ),
      ['workspace.read', { path: 'long' }],
      ['workspace.read', { path: 'long', offset: 30_000 }],
      ['workspace.search', { query: '1' }],
      ['workspace.list', { path: 'many' }],
      ['workspace.read', { path: 'huge' }],
      ['workspace.read', { path: 'pipe' }],
    );

    expect([first.nextOffset, second.nextOffset]).toEqual([30_000, undefined]);
    expect(first.content + second.content).toBe(
      Array.from({ length: 9000 }, (_, index) => `${index + 1}\n`).join(''),
    );
    expect([search.matches.length, search.truncated]).toEqual([200, true]);
    expect([list.paths.length, list.truncated]).toEqual([1000, true]);
    expect([huge, pipe]).toEqual([saying('larger than 16 MiB'), saying('is not a file')]);
  });

  test('no path or link leads out of the copy', async () => {
    const outside = join(team.folder, 'outside');
    mkdirSync(outside);
    writeFileSync(join(outside, 'kept'), 'needle');
    const refused = ['../kept', join(outside, 'kept'), 'folder/kept', 'folder/new/file'].flatMap(
      (path) => [
        ['workspace.read', { path }],
        ['workspace.write', { path, content: 'changed' }],
        ['workspace.delete', { path }],
      ],
    );
    refused.push(
      ['workspace.edit', { path: 'file', oldText: 'needle', newText: '' }],
      ['workspace.write', { path: 'dangling', content: 'changed' }],
      ['workspace.list', { path: 'folder' }],
    );

    const [, inside, search, ...rest] = await work(
      run(
        `ln -s ${outside} folder; ln -s ${outside}/kept file; ln -s ${outside}/new dangling; echo hi > real; ln -s real alias`,
      ),
      ['workspace.read', { path: 'alias' }],
      ['workspace.search', { query: 'needle' }],
      ...refused,
      ['workspace.delete', { path: 'folder/' }],
    );

    expect(inside).toEqual({ content: 'hi\n' });
    expect(search.matches).toEqual([]);
    expect(rest).toEqual([
      ...refused.map(() =>
        expect.stringMatching(/not a path in the workspace|goes through a link/),
      ),
      { path: 'folder/' },
    ]);
    expect(readFileSync(join(outside, 'kept'), 'utf8')).toBe('needle');
    expect(existsSync(join(outside, 'new'))).toBe(false);
  });
});

describe('command.run', () => {
  test('gives the exit code and the end of both outputs', async () => {
    const [failed, flood] = await work(run('echo out; echo err >&2; exit 3'), run('seq 1000000'));

    expect(failed).toEqual({
      exitCode: 3,
      output: 'out\nerr\n',
      truncated: false,
      timedOut: false,
    });
    expect(flood.truncated).toBe(true);
    expect(flood.output.length).toBeLessThanOrEqual(30_000);
    expect(flood.output).toMatch(/999999\n1000000\n$/);
  });

  test('sees only PATH, HOME and passEnv, whose values are masked', async () => {
    const [{ output }] = await work(run('env'));
    const setByTheShell = ['PWD', 'OLDPWD', 'SHLVL', '_'];
    const names = output.match(/^\w+(?==)/gm).filter((name) => !setByTheShell.includes(name));

    expect(names.sort()).toEqual(['HOME', 'PATH', 'REGISTRY_TOKEN']);
    expect(output).toContain('REGISTRY_TOKEN=[REGISTRY_TOKEN]');
  });

  test('leaves nothing running when it ends', async () => {
    const [{ output }] = await work(run('sleep 300 & echo $!'));
    expect(output).toMatch(/^\d+\n$/);
    await eventually(() => expect(isRunning(output.trim())).toBe(false));
  });

  /** Starts a command that waits for a child, once only, and gives both of their ids. */
  async function startWaiting(id, child, fields = {}) {
    const file = join(team.folder, `${id}.pids`);
    const command = `test -e ${file} || { ${child} & echo $$ $! > ${file}; wait; }`;
    await team.submit(id, { tasks: [taskFor('builder', [run(command)], fields)] });
    return eventually(() =>
      readFileSync(file, 'utf8')
        .match(/^(\d+) (\d+)\n/)
        .slice(1),
    );
  }
  const untilEnded = (pids) => eventually(() => expect(pids.filter(isRunning)).toEqual([]));

  test('a cancel ends the tree, even a child in a session of its own', async () => {
    const pids = await startWaiting('cancelled', 'setsid sleep 300', { timeout: '5m' });
    expect(pids.filter(isRunning)).toEqual(pids);

    await team.reeve(['cancel', 'cancelled']);
    await untilEnded(pids);
  });

  test('a command that its handler leaves running ends with the attempt', async () => {
    const pids = await startWaiting('left', 'sleep 300', { role: 'quitter' });
    expect(pids.filter(isRunning)).toEqual(pids);

    team.open('left');
    await team.untilOutcome('left', { status: 'failed' });
    await untilEnded(pids);
  });

  test("the worker's death ends the tree, and a repeatable command runs again without a question", async () => {
    const pids = await startWaiting('killed', 'sleep 300', { timeout: '5m' });
    await team.killAll('builder');
    await untilEnded(pids);

    await team.startWorker('builder');
    await team.untilOutcome('killed', { status: 'succeeded' });
  });
});

describe('checks', () => {
  const verdict = (content) => [['workspace.write', { path: 'verdict', content }]];

  test("a failing command's last output is the feedback for the next attempt", async () => {
    const inputs = { calls: verdict('bad news'), retry: verdict('good') };
    const outcome = await team.run({ tasks: [{ id: 'work', role: 'tested', inputs }] });

    expect(taskOf(outcome, 'work')).toMatchObject({ state: 'succeeded', attempts: 2 });
    expect(team.notes('feedback').at(-1)).toMatchObject({
      code: 'criteria',
      message: expect.stringMatching(/exited with 1\..*5000\nbad news$/s),
    });
  });

  test('a worker runs no command that its own team file lacks', async () => {
    const written = JSON.parse(readFileSync(team.file, 'utf8'));
    written.roles.tested.checks = [];
    await team.services('tested')[0].stop();
    await team.startWorker('tested', { file: team.writeTeam(written, 'unchecked.json') });

    const outcome = await team.run({ tasks: [taskFor('tested', verdict('good'))] });
    expect(taskOf(outcome, 'work').rejections[0].message).toContain('team_changed: command');
  });

  test('fileExists and jsonValid look at the copy', async () => {
    const checks = [{ fileExists: 'README' }, { jsonValid: 'a.json' }];
    const inputs = {
      calls: [run('echo { > a.json')],
      retry: [run('echo {} > a.json; touch README')],
    };
    const outcome = await team.run({ tasks: [{ id: 'work', role: 'builder', inputs, checks }] });

    expect(outcome.status).toBe('succeeded');
    expect(taskOf(outcome, 'work').rejections[0].message).toMatch(
      /"README" does not exist.*"a.json" is not valid JSON/,
    );
  });

  test.each([
    { checks: [{ command: 'true' }] },
    { tool: 'command.run', inputs: { command: 'true' } },
  ])("a goal's task cannot name a command: %j", async (fields) => {
    const outcome = await team.run({ tasks: [taskFor('builder', [], fields)] });
    expect(outcome).toMatchObject({ status: 'failed', tasks: [] });
    expect(JSON.stringify(outcome)).toContain('cannot name a command');
  });
});

describe('http.request', () => {
  const get = (url) => ['http.request', { url }];
  const via = (url) => get(`${site.url}/to?url=${encodeURIComponent(url)}`);

  test('sends the secret, stores an intent, and keeps the secret out of the journal', async () => {
    const post = ['http.request', { url: `${site.url}/orders`, method: 'POST', body: 'two' }];
    const [reply] = await resultsOf(team, 'builder', [post], 'posted');

    expect(site.requests.at(-1)).toMatchObject({
      method: 'POST',
      body: 'two',
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    expect(reply).toMatchObject({ status: 200, body: saying('Bearer [API_AUTH]') });
    const journal = await team.journal('builder', 'posted');
    expect(ofType(journal, 'intent')).toHaveLength(1);
    expect(JSON.stringify(journal)).not.toContain(TOKEN);
  });

  test('reaches only its hosts, and no secret follows a redirect to another', async () => {
    const [same, other, ...refused] = await work(
      via('/same'),
      via(`${mirror.url}/other`),
      get(unlisted.url),
      via(unlisted.url),
      get(`${site.url}/to`),
      get('orders'),
    );

    expect(JSON.parse(same.body).headers.authorization).toBe('Bearer [API_AUTH]');
    expect(other).toMatchObject({ status: 200, url: `${mirror.url}/other` });
    expect(mirror.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
    expect(refused).toEqual([
      saying('is not among'),
      expect.stringMatching(/redirect, which was not followed.*is not among/),
      saying('after 5 others'),
      saying('Give an http or https URL'),
    ]);
    expect(unlisted.requests).toEqual([]);
  });

  test('cuts an endless body', async () => {
    const [{ body, truncated }] = await work(get(`${site.url}/endless`));
    expect(truncated).toBe(true);
    expect(body.length).toBeLessThanOrEqual(1024 * 1024);
  });
});

test("the team file's settings: effect, timeouts and approval", async (context) => {
  const file = team.writeTeam(
    {
      tools: {
        'http.request': { effect: 'read', hosts: [site.host], timeout: '2s' },
        'command.run': { timeout: '500ms', repeatable: true },
        'workspace.delete': { approval: true },
      },
      roles: { clerk: { handler: 'play', tools: ['http.request', 'command.run', 'workspace.*'] } },
    },
    'strict.json',
  );
  const strict = await inMemory(context, file, undefined, { PATH: process.env.PATH });

  const results = await resultsOf(strict, 'clerk', [
    ['http.request', { url: site.url, method: 'HEAD' }],
    ['http.request', { url: site.url, method: 'DELETE' }],
    ['http.request', { url: `${site.url}/silent` }],
    run('sleep 300'),
  ]);
  expect(results).toMatchObject([
    { status: 200 },
    saying('Use GET or HEAD'),
    saying('within 2s'),
    { timedOut: true },
  ]);

  const deleting = [['workspace.delete', { path: 'a' }]];
  const { questions } = await strict.run({ tasks: [taskFor('clerk', deleting)] });
  expect(questions).toMatchObject([{ kind: 'approval', call: { tool: 'workspace.delete' } }]);
});

describe('the blackboard and memory', () => {
  const post = (key, value) => ['post_note', { key, value }];
  const save = (key, value) => ['memory.save', { key, value }];

  test('notes cross processes, belong to one run, and are purged with it', async () => {
    const posters = ['a', 'b', 'c'].map((id) =>
      taskFor('builder', [post(`api/${id}`, id), post('other', id)], { id }),
    );
    const reading = [['read_notes', { prefix: 'api/' }]];
    const last = taskFor('reader', reading, { dependsOn: ['a', 'b', 'c'] });
    const { output } = await team.run({ id: 'notes', tasks: [...posters, last] });

    expect(output.results[0].notes.toSorted((x, y) => x.key.localeCompare(y.key))).toEqual(
      ['a', 'b', 'c'].map((id) => ({ key: `api/${id}`, value: id, role: 'builder', task: id })),
    );
    expect(await resultsOf(team, 'reader', reading)).toEqual([{ notes: [] }]);

    expect((await team.reeve(['purge', 'notes'])).code).toBe(0);
    expect(await resultsOf(team, 'reader', reading, 'notes')).toEqual([{ notes: [] }]);
  });

  test('a note that is posted again is there once', async () => {
    const inputs = { calls: [post('k', 'v')], retry: [post('k', 'v'), run('touch done')] };
    const first = { id: 'first', role: 'builder', inputs, checks: [{ fileExists: 'done' }] };
    const last = taskFor('reader', [['read_notes', {}]], { dependsOn: ['first'] });
    const outcome = await team.run({ tasks: [first, last] });

    expect(taskOf(outcome, 'first').attempts).toBe(2);
    expect(outcome.output.results[0].notes).toHaveLength(1);
  });

  test('a full blackboard refuses a note', async () => {
    const results = await work(
      ...Array.from({ length: 66 }, (_, n) => post(`${n}`, 'x'.repeat(8000))),
    );
    expect(results.slice(-2)).toEqual([{ key: '64' }, saying('more than 0.5 MiB')]);
  });

  test('memory outlasts the run that saved it', async () => {
    const saves = [save('style', 'Tabs'), save('style', 'Two spaces'), save('old', 'spaces')];
    await resultsOf(team, 'builder', [...saves, save('old', ''), save('db', 'Postgres')], 'team');
    expect((await team.reeve(['purge', 'team'])).code).toBe(0);

    const recall = (query) => ['memory.recall', { query }];
    expect(await resultsOf(team, 'reader', [recall('SPACES two'), recall('')])).toMatchObject([
      { memories: [{ key: 'style', value: 'Two spaces' }] },
      { memories: [{ key: 'db' }, { key: 'style' }], total: 2 },
    ]);
  });
});

test('read_output pages through a condensed output, and reaches nothing else', async (context) => {
  const speech = `${'a'.repeat(29_999)}🙂 and so I end`;
  const reading = (args) => scripted.calling(scripted.toolCall('read_output', args));
  function script({ system, brief, turn, replies }) {
    if (system.startsWith('Speak')) return scripted.saying(speech);
    if (!system.startsWith('Listen')) return scripted.saying('In short, a long speech.');
    const task = /the whole as "(.+?)"/.exec(brief)[1];
    if (turn === 0) return reading({ task });
    if (turn === 1) return reading({ task, offset: replies[0].value.nextOffset });
    return turn === 2 ? reading({ task: 'constructor' }) : scripted.saying('I agree.');
  }
  const debate = {
    roles: { speaker: { prompt: 'Speak.' }, listener: { prompt: 'Listen.' } },
    pattern: { type: 'debate', members: ['speaker', 'listener'], maxRounds: 1 },
  };
  const { run, model } = await inMemory(context, debate, script);

  expect((await run()).status).toBe('succeeded');
  const { offered, replies } = model.requests.findLast(({ system }) => system.startsWith('Listen'));
  expect([model.requests[0].offered, offered]).toEqual([[], ['read_output']]);
  expect(replies).toMatchObject([
    { value: { content: 'a'.repeat(29_999) } },
    { value: { content: '🙂 and so I end' } },
    { error: saying('no condensed output of "constructor"') },
  ]);
});
