import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { calling, saying, startModel, toolCall } from 'reeve/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { deploy } from './support/deployment';
import { startNats } from './support/nats';
import { warmReeve } from './support/warm';

const KEY = 'sk-right-0123456789';
const module = `
  const tool = (name, effect) => ({ name, effect, description: name, input: { type: 'object' }, run: () => ({}) });
  export const tools = [tool('look', 'read'), tool('pay', 'write'), tool('spare', 'read'), tool('banned', 'read')];
`;
const team = {
  roles: { clerk: { tools: ['look'] }, cashier: { tools: ['pay'] } },
  forbiddenTools: ['banned'],
};

let deployment;

beforeAll(async () => {
  deployment = await deploy({ team, module, start: false });
});
afterAll(() => deployment?.stop());

async function doctor(env = {}, file = deployment.file) {
  const result = await warmReeve(['doctor', '--json', '--team', file], { env });
  const said = (check) =>
    result
      .json()
      .filter((finding) => finding.check === check)
      .map(({ status, message }) => `${status}: ${message}`)
      .join('\n');
  return { ...result, said };
}

describe('without a bus', () => {
  test('prints a line for each check, and a warning does not fail it', async () => {
    const { code, stdout } = await warmReeve(['doctor', '--team', deployment.file]);
    expect(stdout.trimEnd().split('\n')).toEqual([
      expect.stringMatching(/^✓ +team +.* is valid/),
      expect.stringMatching(/^✓ +bus +.*nats-server.*\(2\.\d+/),
      expect.stringMatching(/^✓ +tools +4 tools loaded. These write: pay\.$/),
      expect.stringMatching(/^! +tools +Granted to no role: spare\. Add/),
    ]);
    expect(code).toBe(0);
  });

  test('asks a model for one tool call', async () => {
    const model = await startModel(() => calling(toolCall('echo', { word: 'ready' })));
    onTestFinished(() => model.stop());
    const models = { default: { model: 'm', baseUrl: model.url } };
    const roles = { ...team.roles, writer: { prompt: 'Write.' } };
    const { said } = await doctor(
      {},
      deployment.writeTeam({ ...team, roles, models }, 'scripted.json'),
    );
    expect(said('model default')).toMatch(/^ok: .* made a tool call/);
    expect(model.requests).toMatchObject([{ offered: ['echo'] }]);
  });

  test('reports a missing module and a missing nats-server together', async () => {
    const file = deployment.writeTeam({ ...team, modules: ['./absent.mjs'] }, 'broken.json');
    const { code, said } = await doctor({ REEVE_NATS_SERVER: `${deployment.folder}/none` }, file);
    expect(said('team')).toMatch(/^failed: .*absent.mjs" was not found/);
    expect(said('bus')).toMatch(/^failed: REEVE_NATS_SERVER names/);
    expect(code).toBe(2);
  });
});

describe('with a bus', () => {
  test('follows a deployment from nothing to health', async () => {
    const env = { NATS_URL: deployment.nats.url };
    const empty = await doctor(env);
    expect(empty.said('bus')).toMatch(/^ok: NATS 2\.\d+/);
    expect(empty.said('streams')).toMatch(/^failed: .*reeve supervisor/);
    expect(empty.code).toBe(2);

    await deployment.startSupervisor();
    const tasks = [{ id: 'pay', role: 'cashier', tool: 'pay' }];
    const runId = await deployment.client.submit({ goal: 'Pay', tasks });
    await expect
      .poll(() => deployment.client.roles())
      .toContainEqual(expect.objectContaining({ queued: 1 }));
    const unstaffed = await doctor(env);
    expect(unstaffed.said('role cashier')).toMatch(/^failed: .*1 assignment.*--role cashier/);
    expect(unstaffed.said('role clerk')).toMatch(/^warning: No worker/);
    expect(unstaffed.code).toBe(2);

    await deployment.startWorker('cashier');
    await deployment.client.follow(runId);
    // With a client's permissions alone. On a busy machine, a worker may miss a roll call.
    const asClient = async () => (await doctor({ ...env, ...deployment.loginOf('client') })).json();
    await expect.poll(asClient).toMatchObject(
      [
        ['team', 'ok'],
        ['bus', 'ok'],
        ['streams', 'ok'],
        ['supervisor', 'ok'],
        ['role clerk', 'warning'],
        ['role cashier', 'ok'],
        ['tools', 'ok'],
        ['tools', 'warning'],
      ].map(([check, status]) => ({ check, status })),
    );

    await deployment.services('supervisor')[0].stop();
    await deployment.client.submit({ goal: 'Pay again', tasks });
    const edited = await doctor(env, deployment.writeTeam({ ...team, owner: 'ops' }, 'new.json'));
    expect(edited.said('version')).toMatch(/^warning: .*another version/);
    expect(edited.said('goals')).toMatch(/^warning: 1 goal queued/);
  });

  test('goes on to the tools when the bus is down', async () => {
    const nats = await startNats();
    await nats.stop();
    const { code, said } = await doctor({ NATS_URL: nats.url });
    expect(said('bus')).toMatch(/^failed: Cannot connect.*correct NATS_URL/);
    expect(said('tools')).toMatch(/^ok/);
    expect(code).toBe(2);
  });
});

async function listen(handler?) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

test("tries each model's endpoint, key and tool calls", async () => {
  const data = [
    ...['small', 'mute', 'models/prefixed'].map((id) => ({ id, shutdown_date: null })),
    { id: 'ending', shutdown_date: '2999-01-14' },
    { id: 'retiring', retires_at: '2999-02-01T00:00:00Z' },
    { id: 'ended', shutdown_date: '2020-01-14' },
  ];
  const { server, url } = await listen(async (request, response) => {
    const { method, url: path, headers } = request;
    const reply = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const refuse = (status, message) => reply(status, { error: { message } });
    const key = headers['api-key'] ?? headers.authorization;
    if (!key.endsWith(KEY)) return refuse(401, `Unknown key ${key}`);
    if (path.startsWith('/claude') && !headers['anthropic-version']) {
      return refuse(400, 'No version');
    }
    if (method === 'GET') return path.startsWith('/bare') ? reply(404, {}) : reply(200, { data });

    const { model, reasoning_effort: effort } = await json(request);
    if (model === 'smal') return refuse(404, 'No such model');
    if (effort) return refuse(400, 'Unsupported parameter: reasoning_effort');
    const input = { word: 'ready' };
    if (path === '/claude/messages') {
      return reply(200, { content: [{ type: 'tool_use', id: 'a', name: 'echo', input }] });
    }
    reply(200, {
      choices: [model === 'mute' ? saying('Ready.') : calling(toolCall('echo', input))],
    });
  });
  onTestFinished(() => void server.close());
  const closed = await listen();
  await once(closed.server.close(), 'close');

  const good = { model: 'small', baseUrl: `${url}/v1`, apiKeyEnv: 'GOOD_KEY' };
  const models = {
    good,
    refused: { ...good, apiKeyEnv: 'BAD_KEY' },
    keyless: { ...good, apiKeyEnv: 'UNSET_KEY' },
    misspelt: { ...good, model: 'smal' },
    listless: { ...good, baseUrl: `${url}/bare` },
    gated: { model: 'small', baseUrl: good.baseUrl, headersEnv: { 'api-key': 'GOOD_KEY' } },
    barred: { model: 'small', baseUrl: good.baseUrl, headersEnv: { 'api-key': 'GATE' } },
    retiring: { ...good, model: 'retiring', api: 'messages', baseUrl: `${url}/claude` },
    ...Object.fromEntries(
      ['mute', 'prefixed', 'ending', 'ended'].map((model) => [model, { ...good, model }]),
    ),
    thoughtless: good,
    down: { ...good, baseUrl: closed.url },
    off: { ...good, model: '', baseUrl: `${url}/off` },
  };
  const roles = Object.fromEntries(
    Object.keys(models).map((model) => [model, { prompt: 'Work.', model }]),
  );
  roles.thoughtless.reasoningEffort = 'high';
  const { code, said, stdout, stderr } = await doctor(
    { GOOD_KEY: KEY, BAD_KEY: 'sk-wrong-0123456789', GATE: 'sk-wrong-gate' },
    deployment.writeTeam({ models, roles }, 'models.json'),
  );

  for (const name of ['good', 'listless', 'gated', 'prefixed']) {
    expect(said(`model ${name}`)).toMatch(/^ok: .*$/);
  }
  expect(said('model barred')).toMatch(/^failed: .*401/);
  expect(said('model mute')).toMatch(/^failed: .*asked for a tool call, and gave "Ready."/);
  expect(said('model thoughtless')).toMatch(/^warning: .*refuses the reasoningEffort high/);
  expect(said('model ending')).toMatch(/^ok: .*\nwarning: .*down on 2999-01-14/);
  expect(said('model retiring')).toMatch(/^ok: .*\nwarning: .*down on 2999-02-01/);
  expect(said('model ended')).toMatch(/failed: .*since 2020-01-14/);
  expect(said('model refused')).toMatch(/^failed: .*401.*Check the key/);
  expect(said('model keyless')).toMatch(/^failed: .*UNSET_KEY is not set/);
  expect(said('model misspelt')).toMatch(/^failed: .*\nwarning: .*does not list "smal"/);
  expect(said('model down')).toMatch(/^failed: .*cannot be reached/);
  expect(said('team')).toMatch(/^ok: .*\nwarning: Model "off" is switched off[^\n]*$/);
  expect(stdout + stderr).not.toMatch(/sk-(right|wrong)/);
  expect(code).toBe(2);
});
