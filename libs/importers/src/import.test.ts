import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { fixture, folderWith, imported, importedFrom } from './test/importing';

const withAgents = (...agents) => importedFrom({ 'agents.json': { agents } });

test.each([
  ['cuga/config/library.yaml', 'CUGA'],
  ['cuga', 'CUGA'],
  ['tsuka/teams', 'TSUKA'],
  ['teff/team.yaml', 'teff'],
  ['aipartnerupflow', 'aipartnerupflow'],
])('%s is told to be from %s', async (path, system) => {
  expect((await imported(fixture(path))).system).toBe(system);
});

test('a byte-order mark and CRLF change nothing', async () => {
  const text = readFileSync(fixture('cuga/config/library.yaml'), 'utf8');
  const plain = await importedFrom({ 'library.yaml': text });
  const saved = await importedFrom({ 'library.yaml': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
  expect(saved.text).toBe(plain.text);
});

test('a key that nobody foresaw is named, in the warnings and in the file', async () => {
  const { warned, text } = await withAgents(
    { name: 'a', mood: { level: 3 }, nothing: null, model: { model_name: 'm', top_k: 0 } },
    { name: 'b', 'x\nname: injected': true },
  );
  expect(warned).toEqual(['agents[0].mood', 'agents[0].model.top_k', expect.any(String)]);
  expect(text).toMatch(/^# .*agents\[0\]\.mood \(a\), agents\[0\]\.model\.top_k \(a\)/m);
  expect(text).not.toMatch(/^name: injected/m);
});

test.each([
  '${HOME} $${HOME} ${ ${{a}} $$',
  'first:\n  - "indented"\n\n\n# no comment\n---\nlast',
  `A long line, ${'with  two spaces, '.repeat(12)}and a \u001B[31m control character`,
])('the prompt %j arrives as it was written', async (prompt) => {
  const { loaded } = await withAgents({ name: 'a', special_instructions: prompt });
  expect(loaded.team.roles.a.prompt).toBe(prompt);
});

test('names become valid and distinct, and each change is told', async () => {
  const names = ['Café crew', 'cafe_crew', 'coordinator', '日本', 'x'.repeat(100), 'constructor'];
  const { written, warned } = await withAgents(...names.map((name) => ({ name })));
  expect(Object.keys(written.roles)).toEqual([
    'Cafe-crew',
    'cafe_crew-2',
    'coordinator-2',
    'role',
    'x'.repeat(58),
    'constructor',
  ]);
  expect(warned).toHaveLength(5);
});

describe('no secret is copied', () => {
  test('from agents', async () => {
    const { text, warnings, written } = await withAgents(
      { name: 'a', model: { provider: 'groq', model_name: 'm', api_key: 'hush' } },
      { name: 'b', a2a_protocol: { endpoint: 'https://u:hush@b.test/', auth: { token: 'hush' } } },
      {
        name: 'c',
        mcp_servers: [
          { name: 'web', url: 'https://c.test/mcp?api_key=hush&v=2' },
          {
            name: 'cli',
            command: 'serve',
            args: ['--token', 'hush', '--api-key=hush', '--port', 80],
            env: { CLI_KEY: 'hush' },
          },
        ],
      },
    );
    expect(text + JSON.stringify(warnings)).not.toContain('hush');
    expect(written.mcp).toEqual({
      web: { url: 'https://c.test/mcp?v=2' },
      cli: { command: 'serve', args: ['--port', '80'], passEnv: ['CLI_KEY'] },
    });
  });

  test.each([
    [['--header=Authorization: Bearer hush', 'go'], ['go'], [0]],
    [['--db=postgres://u:hush@db/x'], ['--db=postgres://db/x'], [0]],
    [['--env=DB=postgres://u:hush@db/x'], ['--env=DB=postgres://db/x'], [0]],
    [['-v', '--env=API_KEY=hush', 'go'], ['-v', 'go'], [1]],
    [
      ['--header', 'X-Api-Key: hush', '--port', '80'],
      ['--port', '80'],
      [0, 1],
    ],
    [
      ['-i', '-e', 'API_KEY=hush', 'TOKEN=hush', 'image'],
      ['-i', 'image'],
      [1, 2, 3],
    ],
    [
      ['--key', 'hush', '--pat=hush', '--no-auth', 'go'],
      ['--no-auth', 'go'],
      [0, 1, 2],
    ],
    [['--', 'API_KEY=hush', '--env=API_KEY', 'A=b'], ['--', '--env=API_KEY', 'A=b'], [1]],
  ])('from the arguments %j', async (args, kept, places) => {
    const server = { name: 'cli', command: 'serve', args };
    const { text, written, warned } = await withAgents({ name: 'a', mcp_servers: [server] });
    expect(text).not.toContain('hush');
    expect(written.mcp.cli.args).toEqual(kept);
    expect(warned).toEqual(places.map((place) => `agents[0].mcp_servers[0].args[${place}]`));
  });

  test('from JSON in an argument, and an empty list of tools grants none', async () => {
    const server = {
      name: 'cli',
      command: 'serve',
      args: ['{"apiKey":"hush","v":2}'],
      include: [],
    };
    const { written } = await withAgents({ name: 'a', mcp_servers: [server] });
    expect(written.mcp.cli.args).toEqual(['{"v":2}']);
    expect(written.roles.a.tools ?? []).toEqual([]);
  });

  test.each([
    ['id=a&client_secret=hush', 'id=a'],
    ['{"id": "a", "password": "hush"}', '{"id":"a"}'],
    ['[{"api_key": "hush"}]', '[{}]'],
    ['{"id": "a"}', '{"id": "a"}'],
  ])('from a request with the body %s', async (data, body) => {
    const headers = {
      'X-Auth': 'hush',
      'Ocp-Apim-Subscription-Key': 'hush',
      'Idempotency-Key': '7',
    };
    const inputs = {
      url: 'https://a.test/',
      method: 'POST',
      params: { key: 'hush' },
      headers,
      data,
    };
    const { written } = await importedFrom({
      'tasks.json': [{ name: 'a', schemas: { method: 'rest_executor' }, inputs }],
    });
    expect(written.tasks[0].inputs).toEqual({
      url: 'https://a.test/',
      method: 'POST',
      headers: { 'Idempotency-Key': '7' },
      body,
    });
  });

  test("from a task's inputs", async () => {
    const inputs = { db: 'postgres://u:hush@db.test/a', api_key: 'hush', max_tokens: 9, '<<': {} };
    const { loaded, warned } = await importedFrom({ 'tasks.json': [{ name: 'a', inputs }] });
    expect(loaded.team.tasks[0].inputs).toEqual({
      db: 'postgres://db.test/a',
      max_tokens: 9,
      '<<': {},
    });
    expect(warned).toEqual(expect.arrayContaining(['[0].inputs.db', '[0].inputs.api_key']));
  });
});

test.each([
  ['an empty file', { 'a.yaml': '' }, /a\.yaml: The file is empty/],
  ['broken YAML', { 'a.yaml': 'agents: [a\nb: 1' }, /a\.yaml:2:\d+: /],
  ['broken TOML', { 'a.toml': '[supervisor\n' }, /a\.toml:1:\d+: /],
  ['UTF-16', { 'a.yaml': Buffer.from('agents: []', 'utf16le') }, /Save it as UTF-8/],
  ['another format', { 'a.json': { kind: 'Pod' } }, /in no format that Reeve imports/],
  ['a team of Reeve', { 'a.json': { roles: {}, tasks: [{ id: 'a' }] } }, /in no format/],
  ['no agents', { 'a.yaml': 'agents: []' }, /agents: There are no agents/],
  [
    'a nameless agent',
    { 'a.yaml': 'agents:\n- type: internal' },
    /:2:3: agents\[0\]\.name: .*missing/,
  ],
  ['a list for a name', { 'a.yaml': 'agents: [{ name: [a] }]' }, /name: Give text/],
  ['a cycle', { 'a.json': [{ name: 'a', dependencies: ['a'] }] }, /a -> a/],
])('%s is refused with its cause', async (_, files, cause) => {
  await expect(importedFrom(files)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(cause),
  });
});

test('a folder must hold exactly one team', async () => {
  await expect(imported(folderWith())).rejects.toThrow('holds nothing to import');
  await expect(imported(fixture('teff'))).rejects.toThrow(
    /Name one of its files: approval\.yaml, graph\.yaml, /,
  );
});

test.each([
  [{ agents: [{ name: 'payer', require_approval: true }] }, 'agents[0].require_approval (payer)'],
  [{ agents: [{ name: 'payer', enabled: false }] }, 'agents[0].enabled (payer)'],
  [{ members: ['a'], safety: { forbiddenTools: ['rm'] } }, 'safety.forbiddenTools'],
  [
    { steps: [{ agent: { id: 'pay', tool_approval: 'interactive' } }] },
    'steps[0].agent.tool_approval (pay)',
  ],
  [[{ name: 'pay', params: { needs_approval: true } }], '[0].params.needs_approval (pay)'],
  [{ agents: [{ name: 'payer', require_approval: false, mood: 'denying' }] }, undefined],
])('a safeguard that is left over in %j keeps the team from loading', async (source, place) => {
  const { unresolved } = await importedFrom({ 'a.json': source });
  expect(unresolved).toEqual(place && [`a.json: ${place}`]);
});

test("a server's list of tools is not widened to all of them", async () => {
  const server = { name: 'crm', url: 'http://127.0.0.1:1/mcp', include: ['find'] };
  const { written } = await withAgents({ name: 'a', mcp_servers: [server] });
  expect(written.roles.a.tools).toEqual(['crm.find']);
});
