import { describe, expect, test } from 'vitest';
import { loadTeam, warningsOf } from '..';
import { refusalOf, write } from '../../test/folder';

const BASE = 'https://crm.test/v1';
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema) => ({ required: true, content: { 'application/json': { schema } } });
const text = { type: 'string' };
const parameter = (name, place, more = {}) => ({ name, in: place, schema: text, ...more });
const documentOf = (paths, schemas = {}, more = {}) => ({
  openapi: '3.0.3',
  servers: [{ url: BASE }],
  paths,
  components: { schemas, ...more },
});

function files(document, { api = {}, ...team } = {}) {
  const roles = { clerk: { tools: ['crm.*'], handler: 'review' } };
  const openapi = { crm: { spec: './crm.yaml', ...api } };
  return write({
    'team.json': JSON.stringify({ name: 'desk', modules: ['./desk.mjs'], openapi, roles, ...team }),
    'crm.yaml': typeof document === 'string' ? document : JSON.stringify(document),
    'other.json': JSON.stringify(text),
  });
}

async function loaded(document, team?, environment = {}) {
  const all = await loadTeam(files(document, team), environment);
  /** The request for these arguments, or why there is none. */
  async function requestOf(name, given) {
    const tool = all.tools.get(`crm.${name}`);
    const { args, problem } = await tool.parse(given);
    return problem ?? tool.operation.requestOf(args);
  }
  const names = all.apis.crm.tools.map(({ name }) => name.slice(4));
  return { ...all, names, requestOf, inputOf: (name) => all.tools.get(`crm.${name}`).input };
}

const posting = (schema, schemas?, parameters = []) =>
  documentOf(
    { '/notes': { post: { operationId: 'add', parameters, requestBody: json(schema) } } },
    schemas,
  );
const getting = (path, ...parameters) =>
  documentOf({ [path]: { get: { operationId: 'get', parameters } } });

test('an operation without an id of its own is named by its method and path', async () => {
  const { names, team } = await loaded(
    documentOf({
      '/contacts/{id}': { get: {}, delete: { operationId: 'same' }, trace: {}, 'x-note': null },
      '/deals': { get: { operationId: 'same' }, post: { operationId: 'deals/créer one*' } },
      '/a/b': { get: { operationId: '获取' } },
      '/a_b': { get: {}, put: { operationId: 7 } },
    }),
  );
  const digested = expect.stringMatching(/^get_a_b_\w{6}$/);
  const writing = ['delete_contacts_id', 'deals_creer_one'];
  expect(names).toEqual([
    'get_contacts_id',
    writing[0],
    'get_deals',
    writing[1],
    digested,
    digested,
    '7',
  ]);
  expect(new Set(names).size).toBe(7);
  expect(team.writingTools.filter((name) => name.startsWith('crm.'))).toEqual(
    [...writing, '7'].map((name) => `crm.${name}`).sort(),
  );
});

describe('arguments', () => {
  test.for([
    ['a/b?c#d', 'a%2Fb%3Fc%23d'],
    ['%2e%2e', '%252e%252e'],
    ['//evil.test', '%2F%2Fevil.test'],
    [9007199254740993n, '9007199254740993'],
  ])('%s stays one segment', async ([id, segment]) => {
    const { requestOf } = await loaded(getting('/contacts/{id}/notes'));
    expect((await requestOf('get', { id })).url).toBe(`${BASE}/contacts/${segment}/notes`);
  });

  test.for(['..', '.', '', '../admin', 'a\\..', '..;', null])('%j is no segment', async (id) => {
    const { requestOf } = await loaded(getting('/contacts/{id}'));
    expect(await requestOf('get', { id })).toContain('would name another path');
  });

  test('are written in the style of their parameter', async () => {
    const list = { schema: { type: 'array' } };
    const { requestOf } = await loaded(
      getting(
        '/find?v=2#Find',
        parameter('tag', 'query', list),
        parameter('$ids', 'query', { ...list, style: 'pipeDelimited' }),
        parameter('filter', 'query', { schema: {}, style: 'deepObject' }),
        parameter('tag', 'header'),
      ),
    );
    const args = { tag: ['a b', 'c&d'], ids: [1, 2], filter: { age: { gt: 3 } }, header_tag: 'x' };
    expect(await requestOf('get', args)).toMatchObject({
      url: `${BASE}/find?v=2&tag=a%20b&tag=c%26d&%24ids=1%7C2&filter%5Bage%5D%5Bgt%5D=3`,
      headers: { tag: 'x' },
    });
    expect(await requestOf('get', { header_tag: 'x\r\nHost: b' })).toContain('one line');
  });

  test('cannot set a credential, the host, the method or another parameter', async () => {
    const headers = ['Authorization', 'Host', 'X-Tenant', 'X-Key', 'X-HTTP-Method-Override'];
    const document = getting(
      '/find',
      ...headers.map((name) => parameter(name, 'header')),
      ...['key', 'account'].map((name) => parameter(name, 'query')),
      parameter('session', 'cookie'),
      parameter('more', 'query', { schema: { type: 'object' } }),
    );
    document.components.securitySchemes = { a: { type: 'apiKey', in: 'header', name: 'x-key' } };
    const api = { baseUrl: `${BASE}?key=k`, headersEnv: { 'x-tenant': 'TENANT' } };
    const { requestOf, inputOf } = await loaded(document, { api });

    expect(Object.keys(inputOf('get').properties)).toEqual(['account', 'more']);
    expect(await requestOf('get', { Authorization: 'x' })).toContain('additional properties');
    expect(await requestOf('get', { more: { key: 'x' } })).toBe('more may not hold "key".');
    expect(await requestOf('get', { more: { account: 'x' } })).toContain('may not hold');
    expect((await requestOf('get', { more: { a: 1 } })).url).toBe(`${BASE}/find?key=k&a=1`);
  });

  test("are the body's fields, unless one has a parameter's name", async () => {
    const note = { properties: { id: text, text } };
    const spread = await loaded(posting(note, {}, [parameter('draft', 'query')]));
    expect(await spread.requestOf('add', { draft: 'y', text: 'Hi' })).toMatchObject({
      url: `${BASE}/notes?draft=y`,
      body: '{"text":"Hi"}',
    });

    const whole = await loaded(posting(note, {}, [parameter('id', 'query')]));
    expect(await whole.requestOf('add', { id: 'a', body: { id: 'b' } })).toMatchObject({
      url: `${BASE}/notes?id=a`,
      body: '{"id":"b"}',
    });
  });
});

describe('a schema', () => {
  test('may hold itself, and is checked at every depth', async () => {
    const parent = { allOf: [ref('Node')], nullable: true };
    const Node = {
      properties: { size: { type: 'integer' }, parent, parts: { items: ref('Node') } },
    };
    const document = posting(ref('Node'), { Node });
    const { requestOf } = await loaded(document);
    const nested = (size) => ({ parent: null, parts: [{ parent: { size } }] });
    expect((await requestOf('add', nested(1))).body).toBe(JSON.stringify(nested(1)));
    expect(await requestOf('add', nested('x'))).toContain('parts.0.parent must match');

    const tools = { 'crm.add': { free: ['parts[].sise'] } };
    expect(await refusalOf(files(document, { tools }))).toEqual([
      expect.stringContaining('"size"'),
    ]);
  });

  test('has the fields of its bases, less those that only the server sets', async () => {
    const Pet = {
      required: ['id', 'name'],
      properties: { id: { ...text, readOnly: true }, name: { ...text, example: 'Tom 4711' } },
      oneOf: [ref('Cat')],
    };
    const lives = { type: 'integer', format: 'int32', minimum: 0, exclusiveMinimum: true };
    const Cat = { allOf: [ref('Pet'), { properties: { lives } }] };
    expect((await loaded(posting(ref('Cat'), { Pet, Cat }))).inputOf('add')).toEqual({
      type: 'object',
      properties: { name: text, lives: { type: 'integer', exclusiveMinimum: 0 } },
      required: ['name'],
      additionalProperties: false,
    });
  });

  test('that leads to a thousand others brings only the nearest', async () => {
    const chain = Array.from({ length: 1000 }, (_, n) => [
      `S${n}`,
      { properties: { a: ref(`S${(n + 1) % 1000}`), b: ref(`S${(n + 1) % 1000}`) } },
    ]);
    const { inputOf } = await loaded(posting(ref('S0'), Object.fromEntries(chain)));
    expect(Object.keys(inputOf('add').$defs)).toHaveLength(51);
  });
});

test('Swagger 2 in YAML gives its forms, lists and long numbers', async () => {
  const { requestOf } = await loaded(`\uFEFFswagger: 2.0
host: crm.test
basePath: /v1
parameters:
  note: &note { name: note, in: formData, type: string, required: true }
paths:
  /deals/{id}:
    put:
      parameters:
        - $ref: '#/parameters/note'
        - { name: tags, in: query, type: array, items: { type: string } }
    post: { parameters: [{ <<: *note, name: scan, type: file }] }
    patch: { parameters: [{ name: deal, in: body, schema: { $ref: '#/definitions/Deal' } }] }
    parameters: [{ name: id, in: path, type: integer, enum: [9007199254740993] }]
definitions:
  Deal: { properties: { on: { type: string, enum: [2024-01-01, 2] } } }`);
  const id = 9007199254740993n;
  expect(await requestOf('put_deals_id', { id, note: 'a=b', tags: ['x', 'y'] })).toMatchObject({
    url: `${BASE}/deals/${id}?tags=x%2Cy`,
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: 'note=a%3Db',
  });
  expect(await requestOf('put_deals_id', { id: id - 1n, note: '' })).toContain('allowed values');
  expect((await requestOf('patch_deals_id', { id, on: '2' })).body).toBe('{"on":"2"}');
  const { body } = await requestOf('post_deals_id', { id, scan: 'Signed' });
  expect(await body.get('scan').text()).toBe('Signed');
});

describe('a reference', () => {
  const withBody = ($ref) => {
    const document = posting({ properties: { a: { $ref } } }, { Loop: ref('Loop') });
    document.paths['/notes'].get = { responses: { 200: { $ref: './gone.json' } } };
    return document;
  };

  test.for([
    ['./other.json', 'no other file or address is read'],
    ['http://127.0.0.1:1/a.json#/A', 'no other file or address is read'],
    ['#/components/schemas/Gone', 'leads nowhere'],
    ['#/components/schemas/Loop', 'leads nowhere'],
  ])('to %s costs only the operation that needs it', async ([$ref, cause]) => {
    const all = await loaded(withBody($ref));
    expect(all.names).toEqual(['get_notes']);
    expect(warningsOf(all, {})).toEqual([expect.stringContaining(cause)]);

    const roles = { clerk: { tools: ['crm.add'] } };
    const [refusal] = await refusalOf(files(withBody($ref), { roles }));
    expect(refusal).toContain('crm.add is left out');
  });
});

test("the team's version has no endpoint, and a header's value is a secret", async () => {
  const CRM = 'Bearer k3y4711abcdef0815xyz';
  const at = (baseUrl) =>
    loaded(getting('/a'), { api: { baseUrl, headersEnv: { Authorization: 'CRM' } } }, { CRM });
  const [one, other] = [await at('https://one.test'), await at('https://other.test')];
  expect(one.version).toBe(other.version);
  expect(one.secrets.mask(CRM)).toBe('Bearer [CRM]');
  expect(warningsOf(one, {})).toEqual(['CRM is not set, so "crm" cannot be called. Set it.']);
});

const BOMB = [...'bcdefghijk'].map(
  (key, n) => `${key}: &${key} [${`*${'abcdefghij'[n]},`.repeat(9)}]`,
);

test.for([
  ['<!doctype html><p>Docs', {}, 'has no "openapi: 3.x"'],
  ['openapi: 3.1.0\npaths: [\n', {}, 'not valid YAML or JSON on line'],
  [`openapi: 3.1.0\na: &a [1]\n${BOMB.join('\n')}`, {}, 'repeat too much'],
  [documentOf({}), {}, 'no operations'],
  [{ ...getting('/a'), servers: [{ url: '/v1' }] }, {}, 'Add "baseUrl"'],
  [getting('/a'), { api: { spec: './gone.yaml' } }, 'no such file'],
  [getting('/a'), { api: { baseUrl: 'https://me:pw@crm.test' } }, 'use "headersEnv"'],
  [getting('/a'), { openapi: { orders: { spec: './crm.yaml' } } }, 'share their prefix'],
  [getting('/a'), { mcp: { crm: { command: 'crm' } } }, 'share their prefix'],
  [getting('/a'), { roles: { clerk: { tools: ['crm.gte'] } } }, '"crm.get"'],
  [getting('/a'), { roles: { clerk: { tools: ['c*'] } } }, 'does not grant them'],
])('a team is refused with its cause: %#', async ([document, team, cause]) => {
  expect(await refusalOf(files(document, team))).toEqual([expect.stringContaining(cause)]);
});

test.for([
  [BASE, undefined, `${BASE}/a`],
  ['https://crm.test/v2', undefined, 'https://crm.test/v2/a'],
  ['/v2', 'https://staging.test/v1?key=k', 'https://staging.test/v2/a?key=k'],
  [`${BASE}/files`, 'https://staging.test/crm', 'https://staging.test/crm/files/a'],
  ['https://files.test/up', 'https://files.test/up', 'https://files.test/up/a'],
])('an operation or a path with the server %s, under %s', async ([url, baseUrl, sent]) => {
  const servers = [{ url }];
  const get = { operationId: 'get' };
  for (const item of [
    { servers, get },
    { servers: [{ url: '/v0' }], get: { ...get, servers } },
  ]) {
    const { requestOf } = await loaded(documentOf({ '/a': item }), { api: { baseUrl } });
    expect((await requestOf('get', {})).url).toBe(sent);
  }
});

test.for([
  ['https://files.test', undefined],
  ['//files.test', undefined],
  ['https://crm.test/v2', 'https://staging.test/v1'],
])('an operation on %s gets no credentials that are for %s', async ([url, baseUrl]) => {
  const paths = { '/a': { get: {} }, '/b': { get: { servers: [{ url }] } } };
  const { names, apis } = await loaded(documentOf(paths), { api: { baseUrl } });
  expect(names).toEqual(['get_a']);
  expect(apis.crm.leftOut[0].message).toContain(`its server is "${url}"`);
});

test('an integer may be given as text, and is sent with every digit', async () => {
  const id = { type: 'integer', format: 'int64' };
  const { requestOf } = await loaded(posting({ properties: { id, ids: { items: id }, text } }));
  const long = '9007199254740993';
  expect((await requestOf('add', { id: long, ids: ['-7'], text: long })).body).toBe(
    `{"id":${long},"ids":[-7],"text":"${long}"}`,
  );
  expect(await requestOf('add', { id: '007' })).toContain('integer');
});
