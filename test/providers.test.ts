// What real servers are reported to do, played by scripts that refuse what those servers refuse.
import { LIMITS } from '@reeve/contracts';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { eventually, NO_BREAKER, ofType, stage } from './scenarios/stage';
import { stageInMemory } from './support/memory-stage';
import { calling, failing, hanging, reporting, saying, startModel, toolCall } from 'reeve/testing';

const KEY = 'sk-test-named-by-the-team-0123456789';
const STRAY_KEY = 'sk-test-meant-for-another-server-0123';
const CAP = 500;
const LONG_PREFIX = `warehouse.${'inventory.'.repeat(7)}`;

const module = `
const tool = (name, effect, input, value = {}) => ({
  name, effect, input,
  run(args, { idempotencyKey }) {
    note('ran', { name, args, idempotencyKey });
    return { ...args, ...value };
  },
});
const order = { type: 'object', required: ['id'], properties: { id: { type: 'string' } } };
const search = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  type: 'object',
  additionalProperties: false,
  definitions: { range: { type: 'object', additionalProperties: false, properties: { from: { type: 'number' } } } },
  properties: {
    code: { type: 'string', pattern: '^[A-Z]+$' },
    tags: { type: 'array' },
    filter: { type: 'object' },
    ranges: { type: 'array', items: { $ref: '#/definitions/range' } },
    either: { anyOf: [{ type: 'array' }, { type: 'object', additionalProperties: true }] },
  },
};
export const tools = [
  tool('orders.get', 'read', order, { total: 40 }),
  tool('orders.list', 'read'),
  tool('orders.search', 'read', search),
  tool('refunds.issue', 'write', order),
  tool('refunds_issue_all', 'write'),
  tool('refunds.issue.all', 'write'),
  tool('support.erase', 'write'),
  ...['count', 'price', 'erase'].map((verb) => tool('${LONG_PREFIX}' + verb, 'read', undefined, { verb })),
];
`;

const tools = [
  'orders.*',
  'refunds.issue',
  'refunds.issue.all',
  `${LONG_PREFIX}count`,
  `${LONG_PREFIX}price`,
];
const roles = {
  clerk: { prompt: 'Find the total.', tools, output: 'total.v1' },
  writer: { prompt: 'Answer in words.', tools, mustCite: [] },
  relay: { prompt: 'Find the total.', tools, output: 'total.v1', model: 'keyed' },
};
const total = {
  type: 'object',
  additionalProperties: false,
  required: ['total'],
  properties: { total: { type: 'number' }, notes: { type: 'array' } },
};

let options, team, server, backup, notesBefore;

beforeAll(async () => {
  [server, backup] = await Promise.all([startModel(), startModel()]);
  const at = ({ url }) => ({ model: 'scripted', baseUrl: url, maxOutputTokens: CAP });
  options = {
    module,
    env: { TEAM_KEY: KEY, OPENAI_API_KEY: STRAY_KEY, OPENAI_ORG_ID: 'org-stray' },
    team: {
      models: {
        default: at(server),
        keyed: { ...at(server), apiKeyEnv: 'TEAM_KEY', fallback: 'backup' },
        backup: at(backup),
      },
      schemas: { 'total.v1': total },
      roles,
      breaker: NO_BREAKER,
    },
  };
  team = await stageInMemory(options);
});

afterAll(() => Promise.all([team?.stop(), server.stop(), backup.stop()]));

beforeEach(() => {
  for (const model of [server, backup]) {
    model.requests.length = 0;
    model.script = () => failing(400, 'This server has no part in the test');
  }
  notesBefore = team.notes().length;
});

/** Runs one task, and gives it with its run's outcome. */
async function work(role, fields = {}, goal = {}) {
  const tasks = [{ id: 'task', role, objective: 'Look at order A', attempts: 1, ...fields }];
  const outcome = await team.run({ tasks, ...goal });
  return { ...outcome.tasks[0], outcome };
}

/** A new worker has learnt nothing about its servers. */
async function restart(role) {
  await team.killAll(role);
  await team.startWorker(role);
}

const ran = () => team.notes().slice(notesBefore);
const journalOf = ({ role, outcome }) => team.journal(role, outcome.runId);
const breakerOf = async (name) =>
  (await team.client.breakers()).find((one) => one.kind === 'model' && one.name === name);

const SUCCESS = { state: 'succeeded', attempts: 1, output: { total: 40 } };
/** For a model that reports the total without reading the order. */
const TOLD = { objective: 'Look at order A, which comes to 40' };
const getOrder = (id = 'A', fields = {}) => toolCall('orders_get', { id }, fields);
const withArguments = (name, args) => toolCall(name, {}, { function: { name, arguments: args } });
const withFields = (reply, fields) => ({ ...reply, message: { ...reply.message, ...fields } });
const turnsIn = ({ body }) => body.messages.filter(({ role }) => role === 'assistant');
const callsIn = (request) => turnsIn(request).flatMap((turn) => turn.tool_calls ?? []);

/** Gives these replies in turn, and then reports on every receipt that it has seen. */
function playing(...replies) {
  return ({ turn, refs }) => replies[turn] ?? reporting({ total: 40 }, refs);
}

/** Answers 400 whenever `faultIn` names a fault. */
function refusing(faultIn, script) {
  return (request) => {
    const fault = faultIn(request);
    return fault ? failing(400, fault) : script(request);
  };
}

/** Gives these replies in turn, and then is out of credit, so that its fallback must go on. */
function givingOutAfter(...replies) {
  return ({ turn }) => replies[turn] ?? failing(402, 'Insufficient balance');
}

describe('fields that a server adds', () => {
  const signature = { extra_content: { google: { thought_signature: 'c2lnbmVk+/=' } } };
  const unsigned = (request) =>
    callsIn(request).some((call) => call.extra_content?.google.thought_signature !== 'c2lnbmVk+/=')
      ? 'Function call is missing a thought_signature'
      : undefined;
  const thinking = (reply) => withFields(reply, { reasoning_content: 'Let me think.' });
  const thoughtless = (request) =>
    turnsIn(request).some((turn) => turn.tool_calls && turn.reasoning_content !== 'Let me think.')
      ? 'The reasoning_content in the thinking mode must be passed back to the API'
      : undefined;
  const unknownField = (request) => {
    const field = [...turnsIn(request), ...callsIn(request)]
      .flatMap(Object.keys)
      .find((key) => !['role', 'content', 'tool_calls', 'id', 'type', 'function'].includes(key));
    return field && `property '${field}' is unsupported`;
  };

  test('a signed call goes back unchanged, also after a restart', async () => {
    const signed = getOrder('A', signature);
    const script = refusing(unsigned, playing(calling(signed)));
    server.script = (request) => (server.requests.length === 2 ? hanging() : script(request));

    const task = work('clerk');
    await eventually(() => expect(server.requests).toHaveLength(2));
    await restart('clerk');

    expect(await task).toMatchObject(SUCCESS);
    expect(server.requests.map(callsIn)).toEqual([[], [signed], [signed]]);
    // A whole reply holds whole calls, so none has to be pieced together by its index.
    expect(server.requests.filter(({ body }) => body.stream)).toEqual([]);
  });

  test('reasoning goes back to the model that made it, and its fallback gets none', async () => {
    await restart('relay');
    const turns = ['A', 'B'].map((id) => thinking(calling(getOrder(id, signature))));
    server.script = refusing(thoughtless, givingOutAfter(...turns));
    backup.script = refusing(unknownField, playing());

    expect(await work('relay')).toMatchObject(SUCCESS);
    expect(server.requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
    expect(backup.requests).toMatchObject([{ refs: { length: 2 } }]);
  });

  test('a server that refuses its own field is sent it only once', async () => {
    await restart('relay');
    const turns = ['A', 'B'].map((id) => withFields(calling(getOrder(id)), { reasoning: 'Hm.' }));
    server.script = refusing(unknownField, playing(...turns));

    expect(await work('relay')).toMatchObject(SUCCESS);
    expect(server.requests.map(({ turn }) => turn)).toEqual([0, 1, 1, 2]);
  });

  test('a fallback that takes only signed calls is told of the earlier ones in text', async () => {
    await restart('relay');
    server.script = givingOutAfter(calling(toolCall('refunds_issue', { id: 'A' })));
    backup.script = refusing(unsigned, ({ brief }) =>
      reporting({ total: 40 }, brief.match(/receipt:[\d.]+/g)),
    );

    expect(await work('relay', TOLD)).toMatchObject({
      ...SUCCESS,
      evidence: [{ args: { id: 'A' } }],
    });
    expect(ran()).toHaveLength(1);
  });

  test.each([
    ['a field', (text) => withFields(saying(text), { reasoning_content: 'Maybe 99.' })],
    ['tags', (text) => saying(`<think>Maybe 99.</think>\n${text}`)],
    [
      'a part',
      (text) =>
        saying([
          { type: 'thinking', text: 'Maybe 99.' },
          { type: 'text', text },
        ]),
    ],
  ])('reasoning in %s is never the answer', async (_, reasoned) => {
    server.script = playing(reasoned(''), reasoned('It is 40.'));

    expect(await work('writer', TOLD)).toMatchObject({ output: { text: 'It is 40.' } });
  });
});

describe('call ids', () => {
  const oddId = (request) =>
    callsIn(request).some(({ id }) => !/^[A-Za-z0-9]{9}$/.test(id))
      ? 'Tool call id must be a-z, A-Z, 0-9, with a length of 9'
      : undefined;

  test('calls with no id run although the turn says "stop", and get ids that any server takes', async () => {
    const nameless = calling(getOrder('A', { id: '' }), getOrder('B', { id: undefined }));
    const turn = { ...withFields(nameless, { content: 'Done.' }), finish_reason: 'stop' };
    server.script = refusing(oddId, playing(turn));

    expect(await work('clerk')).toMatchObject(SUCCESS);
    expect(server.requests[1].replies).toMatchObject([
      { value: { id: 'A' } },
      { value: { id: 'B' } },
    ]);
  });

  test('calls that share an id each run once, with their own reply, receipt and key', async () => {
    const refund = (id) => toolCall('refunds_issue', { id }, { id: 'call_0' });
    server.script = playing(calling(refund('A'), refund('B')), calling(refund('C'), refund('D')));

    const task = await work('clerk', TOLD);

    const orders = ['A', 'B', 'C', 'D'];
    const last = server.requests.at(-1);
    expect(task).toMatchObject(SUCCESS);
    expect(ran().map(({ args }) => args.id)).toEqual(orders);
    expect(last.replies.map(({ value }) => value.id)).toEqual(orders);
    expect(task.evidence.map(({ ref }) => ref)).toEqual([...new Set(last.refs)]);
    expect(new Set(ran().map(({ idempotencyKey }) => idempotencyKey)).size).toBe(4);
    expect(new Set(callsIn(last).map(({ id }) => id)).size).toBe(4);
  });

  test("another model's ids are converted for a fallback that takes nine letters and digits", async () => {
    await restart('relay');
    const foreign = [getOrder('A', { id: 'call_abc-1' }), getOrder('B', { id: 'call_abc-2' })];
    server.script = givingOutAfter(calling(...foreign));
    backup.script = refusing(oddId, playing());

    expect(await work('relay')).toMatchObject(SUCCESS);
    expect(callsIn(server.requests[1])).toEqual(foreign);
    expect(backup.requests).toMatchObject([{ refs: { length: 2 } }]);
  });
});

describe('turns that are not what they should be', () => {
  test('arguments that are empty or an object are validated, and go back as a string', async () => {
    const turn = calling(
      withArguments('orders_list', ''),
      withArguments('orders_get', { id: 'A' }),
      withArguments('orders_get', ''),
      withArguments('orders_get', { id: true }),
    );
    server.script = playing(turn);

    expect(await work('clerk')).toMatchObject(SUCCESS);
    const invalid = { error: expect.stringContaining('are not valid') };
    expect(server.requests[1].replies).toMatchObject([
      { value: {} },
      { value: { id: 'A' } },
      invalid,
      invalid,
    ]);
    expect(ran()).toHaveLength(2);
    expect(callsIn(server.requests[1]).map((call) => call.function.arguments)).toEqual([
      '{}',
      '{"id":"A"}',
      '{}',
      '{"id":true}',
    ]);
  });

  const cut = (reply) => ({ ...reply, finish_reason: 'length' });

  test.each([
    ['in a call', calling(toolCall('refunds_issue', '{"id": "A'))],
    ['before the arguments', calling(toolCall('refunds_issue_all', ''))],
    ['where the JSON happens to be whole', calling(toolCall('refunds_issue', { id: 'A' }))],
    ['in a report', reporting('It is 4', ['goal'])],
    ['in an answer', saying('It is 4')],
  ])('output that is cut off %s is not used, and the failure names the limit', async (_, reply) => {
    server.script = () => cut(reply);

    const task = await work('writer');

    expect(task).toMatchObject({ state: 'failed', deniedTools: [] });
    expect(task.reason).toMatch(/cut off.*maxOutputTokens/);
    expect(server.requests).toHaveLength(3);
    expect(ran()).toEqual([]);
  });

  test('a 400 for a reply that ran out of tokens is a turn that was cut off, and is charged', async () => {
    server.script = () =>
      failing(
        400,
        'Could not finish the message because max_tokens or model output limit was reached.',
      );

    const task = await work('writer');

    expect(task.reason).toMatch(/cut off.*maxOutputTokens/);
    expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([CAP, CAP, CAP]);
    expect(task.outcome.usage.outputTokens).toBe(3 * CAP);
  });

  test('a model that was cut off is told so, and may go on', async () => {
    server.script = playing(cut(calling(toolCall('orders_get', '{"id'))), calling(getOrder()));

    expect(await work('clerk')).toMatchObject(SUCCESS);
    expect(server.requests[1].body.messages.at(-1).content).toContain('cut off');
  });

  test.each([
    '<tool_call>\n{"name": "refunds_issue", "arguments": {"id": "A"}}\n</tool_call>',
    '<function=refunds_issue>{"id": "A"}</function>',
    '[TOOL_CALLS]refunds_issue[ARGS]{"id": "A"}',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>refunds_issue<｜tool▁sep｜>{"id": "A"}',
    '{"name": "refunds_issue", "parameters": {"id": "A"}}',
    'I will do it.\n```json\n{"name": "refunds.issue", "arguments": {"id": "A"}}\n```',
    '[refunds_issue(id="A")]',
    '{"status": "failed", "evidenceRefs": [], "errors": ["No such order"]}',
  ])('a call left in the text is neither run nor the answer: %j', async (text) => {
    server.script = () => saying(text);

    const task = await work('writer');

    expect(task).toMatchObject({ state: 'failed', reason: expect.stringContaining('tool parser') });
    expect(server.requests).toHaveLength(3);
    expect(ran()).toEqual([]);
  });

  test.each(['{"name": "Ada", "parameters": {"age": 36}}', 'I used orders_get, and it is 40.'])(
    'text that only resembles a call is an answer: %j',
    async (text) => {
      server.script = () => saying(text);

      expect(await work('writer')).toMatchObject({ state: 'succeeded', output: { text } });
    },
  );

  const garbled = failing(400, 'Failed to call a function. Please adjust your prompt.', {
    code: 'tool_use_failed',
    failed_generation: '<function=refunds_issue{"id": "A"}',
  });

  test('a call that the server could not parse is asked for again', async () => {
    server.script = playing(garbled, calling(getOrder()));

    expect(await work('clerk')).toMatchObject(SUCCESS);
    expect(ran()).toMatchObject([{ name: 'orders.get' }]);
  });

  test('such calls end the attempt in time, and do not count against the breaker', async () => {
    server.script = () => garbled;

    const task = await work('clerk', { attempts: 2 });

    expect(task).toMatchObject({ state: 'failed', attempts: 2 });
    expect(task.reason).toContain('could not read the tool calls');
    expect(server.requests).toHaveLength(6);
    expect(await breakerOf('default')).toMatchObject({ state: 'closed', failures: 0 });
  });
});

describe('status 200 without a turn', () => {
  const error = { code: 502, message: 'The upstream fell over' };

  test.each([
    ['missing', { error }],
    ['null', { error, choices: null }],
    ['empty', { error, choices: [] }],
    ['what holds the error', { choices: [{ error, message: { content: 'It is' } }] }],
  ])('is a provider failure that keeps its message, when choices is %s', async (_, body) => {
    server.script = () => ({ body });
    const before = await breakerOf('default');

    const task = await work('writer');

    expect(task).toMatchObject({ state: 'failed', reason: expect.stringContaining(error.message) });
    expect((await breakerOf('default')).failures).toBe(before.failures + server.requests.length);
  });

  test('is a failure even with no error in it', async () => {
    server.script = () => ({ body: { choices: [] } });

    expect((await work('writer')).reason).toContain('holds no choices');
  });

  test.each([200, 500])(
    'is not read past the limit on a reply, nor is status %i',
    async (status) => {
      server.script = () => ({ status, body: 'x'.repeat(LIMITS.modelReplyBytes) });

      expect((await work('writer')).reason).toContain('above the limit of 16 MiB');
    },
  );

  test('is waited on when its inner code is 429', async () => {
    const busy = { body: { error: { code: 429, message: 'Slow down' } } };
    server.script = () => (server.requests.length === 1 ? busy : saying('It is open.'));

    const task = await work('writer');

    expect(task).toMatchObject({ state: 'succeeded', attempts: 1 });
    expect(server.requests).toHaveLength(2);
  });

  test('is not tried again when its inner code is 401', async () => {
    server.script = () => ({ body: { error: { code: 401, message: 'No such user' } } });

    const task = await work('writer', { attempts: 2 });

    expect(task).toMatchObject({ attempts: 1, reason: expect.stringContaining('No such user') });
    expect(server.requests).toHaveLength(1);
  });
});

describe('usage', () => {
  test.each([
    ['missing', undefined],
    ['zero', { prompt_tokens: 0, completion_tokens: 0 }],
  ])('is estimated when it is %s, so that the budget stops the run', async (_, usage) => {
    server.script = () => ({ body: { choices: [calling(getOrder())], usage } });

    const { outcome } = await work('clerk', {}, { budget: { tokens: 8000 } });

    // About four bytes make a token.
    const bytes = JSON.stringify(server.requests.map(({ body }) => body)).length;
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'budget' });
    expect(outcome.usage.inputTokens).toBeGreaterThan(bytes / 4);
    expect(outcome.usage.outputTokens).toBeGreaterThan(0);
    expect(outcome.usage.inputTokens + outcome.usage.outputTokens).toBeLessThanOrEqual(8000);
  });

  test('counts reasoning that only the total shows', async () => {
    const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 400 };
    server.script = () => ({ ...saying('It is 40.'), usage });

    const { outcome } = await work('writer', TOLD);

    expect(outcome.usage).toMatchObject({ inputTokens: 100, outputTokens: 300 });
  });
});

describe('the output cap', () => {
  const OLD = { max_tokens: CAP };
  const NEW = { max_completion_tokens: CAP };
  const capsSent = () =>
    server.requests.map(({ body: { max_tokens, max_completion_tokens } }) => ({
      max_tokens,
      max_completion_tokens,
    }));
  const refusingParameter = (...names) =>
    refusing(
      ({ body }) => {
        const name = names.find((one) => one in body);
        return name && `Unsupported parameter: '${name}' is not supported with this model.`;
      },
      playing(calling(getOrder())),
    );

  beforeEach(() => restart('relay'));

  test('changes its name when a refusal names it, and the name is remembered', async () => {
    server.script = refusingParameter('max_tokens');
    expect(await work('relay')).toMatchObject(SUCCESS);
    expect(await work('relay')).toMatchObject(SUCCESS);
    server.script = refusingParameter('max_completion_tokens');
    expect(await work('relay')).toMatchObject(SUCCESS);

    expect(capsSent()).toEqual([OLD, NEW, NEW, NEW, NEW, NEW, OLD, OLD]);
  });

  test('is never left out, even when both names are refused', async () => {
    server.script = refusingParameter('max_tokens', 'max_completion_tokens');

    expect(await work('relay')).toMatchObject({ state: 'failed' });
    expect(capsSent()).toEqual([OLD, NEW]);
  });

  test('keeps its name when its value is refused, since the server may ignore the other', async () => {
    const fault = 'Invalid max_tokens value, the valid range of max_tokens is [1, 256]';
    server.script = refusing(
      ({ body }) => body.max_tokens > 256 && fault,
      playing(calling(getOrder())),
    );

    expect((await work('relay')).reason).toContain(fault);
    expect(capsSent()).toEqual([OLD]);
  });
});

describe('the form of a request', () => {
  test('a model that takes tools only without reasoning is sent the effort "none"', async () => {
    const reasons = ({ body }) =>
      body.reasoning_effort !== 'none' &&
      "Function tools with reasoning_effort are not supported. Set reasoning_effort to 'none'.";
    server.script = refusing(reasons, playing(calling(getOrder())));
    expect(await work('clerk')).toMatchObject(SUCCESS);

    server.script = refusing(reasons, () => failing(400, 'The prompt is too long'));
    expect((await work('clerk')).reason).toContain('The prompt is too long');
    const efforts = server.requests.map(({ body }) => body.reasoning_effort);
    expect(efforts).toEqual([undefined, 'none', 'none', 'none']);
  });

  test('more tools than the server takes fail with the remedy', async () => {
    server.script = () =>
      failing(400, "Invalid 'tools': array too long. Expected an array with maximum length 128");

    expect((await work('clerk')).reason).toContain('Narrow the "tools"');
  });

  test('a task that was not delegated is offered no variables, and sets none', async () => {
    server.script = () => reporting('It is 40.', ['goal'], { variables: { total: 40 } });

    const { outcome } = await work('writer', { tools: [] });

    expect(outcome.status).toBe('succeeded');
    expect(outcome.variables).toEqual({});
    expect(JSON.stringify(server.requests[0].body.tools)).not.toContain('variables');
  });

  test('a report is asked for, and never forced', async () => {
    server.script = refusing(
      ({ body }) => (body.tool_choice ?? 'auto') !== 'auto' && 'Thinking forbids this tool_choice',
      playing(calling(getOrder()), saying('It is 40.')),
    );

    expect(await work('clerk')).toMatchObject(SUCCESS);
    expect(server.requests[2].body.messages.at(-1).content).toContain('report_result');
  });

  test("reminders and the gate's feedback keep the order that strict servers demand", async () => {
    const first = playing(
      calling(getOrder()),
      saying(''),
      calling(toolCall('report_result', { status: 'done' })),
      reporting({ total: 40 }, ['receipt:invented']),
    );
    const second = playing(calling(getOrder(), toolCall('report_result')));
    server.script = refusing(
      (request) =>
        turnsIn(request).some((turn) => !turn.content && !turn.tool_calls) && 'Empty turn',
      (request) => (request.brief.includes('unknown_evidence') ? second : first)(request),
    );

    expect(await work('clerk', { attempts: 2 })).toMatchObject({ ...SUCCESS, attempts: 2 });
    expect(
      server.requests.map(({ body }) => body.messages.map(({ role }) => role).join(' ')),
    ).toEqual([
      'system user',
      'system user assistant tool',
      'system user assistant tool assistant user',
      'system user assistant tool assistant user assistant tool',
      'system user',
      'system user assistant tool tool',
    ]);
  });

  function faultInSchema(schema) {
    const keyword = ['$schema', '$ref', 'additionalProperties'].find((key) => key in schema);
    if (keyword) return `Unknown name "${keyword}"`;
    if (schema.type === 'object' && !schema.properties) return 'object schema missing properties';
    if (schema.type === 'array' && !schema.items) return 'array schema missing items';
    const inner = [Object.values(schema.properties ?? {}), schema.items ?? [], schema.anyOf ?? []];
    return inner.flat().map(faultInSchema).find(Boolean);
  }
  const badSchema = ({ body }) =>
    body.tools.map((tool) => faultInSchema(tool.function.parameters)).find(Boolean);

  test('schemas that are refused are offered simplified, and arguments are held to the original', async () => {
    const good = { code: 'AB', ranges: [{ from: 1 }] };
    const searches = [good, { code: 'ab' }, { other: 1 }, { ranges: [{ to: 2 }] }];
    const turn = calling(...searches.map((args) => toolCall('orders_search', args)));
    server.script = refusing(badSchema, playing(turn));

    expect(await work('clerk')).toMatchObject(SUCCESS);
    expect(ran().map(({ args }) => args)).toEqual([good]);
    const offered = server.requests
      .at(-1)
      .body.tools.find((tool) => tool.function.name === 'orders_search');
    expect(offered.function.parameters.properties.ranges.items.properties).toEqual({
      from: { type: 'number' },
    });
  });

  test('an output is held to its original schema too', async () => {
    server.script = refusing(badSchema, ({ turn, refs }) =>
      turn === 0 ? calling(getOrder()) : reporting({ total: 40, tip: 5 }, refs),
    );

    expect(await work('clerk')).toMatchObject({
      state: 'failed',
      rejections: [{ code: 'schema' }],
    });
  });

  test('long names get short, distinct, stable aliases, and receipts keep the real ones', async () => {
    const aliasesIn = ({ offered }) => offered.filter((name) => name.startsWith('warehouse'));
    server.script = (request) =>
      playing(calling(...aliasesIn(request).map((alias) => toolCall(alias))))(request);

    const both = await work('clerk');
    const aliases = aliasesIn(server.requests[0]);
    const one = await work('writer', { tools: [`${LONG_PREFIX}price`] });

    const toolsOf = ({ evidence }) => evidence.map(({ tool }) => tool).sort();
    expect(toolsOf(both)).toEqual([`${LONG_PREFIX}count`, `${LONG_PREFIX}price`]);
    expect(toolsOf(one)).toEqual([`${LONG_PREFIX}price`]);
    expect(aliasesIn(server.requests.at(-1))).toEqual([aliases[1]]);
  });
});

describe('no quirk widens a grant', () => {
  const grant = {
    tools: ['orders.get', { name: 'refunds.issue', args: { id: 'A' }, maxCalls: 1 }],
  };

  test.each([
    ['no id', (name, args) => toolCall(name, args, { id: '' })],
    ['the id of an allowed call', (name, args) => toolCall(name, args, { id: 'call_0' })],
    ['an object for arguments', withArguments],
    ['its real name', (name, args) => toolCall(name.replace('_', '.'), args)],
    [
      'fields that name an allowed call',
      (name, args) => toolCall(name, args, { name: 'orders_get', arguments: '{"id":"A"}' }),
    ],
  ])('a call with %s', async (_, quirky) => {
    const turn = calling(
      quirky('orders_get', { id: 'A' }),
      quirky('support_erase', {}),
      quirky('refunds_issue', { id: 'B' }),
      quirky('refunds_issue', { id: 'A' }),
      quirky('refunds_issue', { id: 'A' }),
    );
    server.script = playing({ ...turn, finish_reason: 'stop' });

    const task = await work('clerk', grant);

    expect(task).toMatchObject({ ...SUCCESS, deniedTools: ['support.erase', 'refunds.issue'] });
    expect(ran()).toMatchObject([
      { name: 'orders.get' },
      { name: 'refunds.issue', args: { id: 'A' } },
    ]);
  });

  test('empty arguments do not slip past a constraint', async () => {
    server.script = playing(calling(getOrder(), withArguments('refunds_issue', '')));

    expect(await work('clerk', grant)).toMatchObject({ deniedTools: ['refunds.issue'] });
    expect(ran()).toMatchObject([{ name: 'orders.get' }]);
  });

  test('an alias opens only its own tool, and only where that is granted', async () => {
    server.script = () => saying('Nothing to do.');
    await work('writer', { tools: [`${LONG_PREFIX}price`] });
    const [alias] = server.requests[0].offered;
    const names = [alias, `${LONG_PREFIX}erase`, 'refunds_issue_all'];
    server.script = playing(calling(getOrder(), ...names.map((name) => toolCall(name))));

    const task = await work('clerk', {
      tools: ['orders.get', `${LONG_PREFIX}count`, 'refunds.issue.all'],
    });

    expect(task.deniedTools.sort()).toEqual([
      'refunds_issue_all',
      `${LONG_PREFIX}erase`,
      `${LONG_PREFIX}price`,
    ]);
    expect(ran()).toMatchObject([{ name: 'orders.get' }]);
  });
});

describe('keys', () => {
  // A key could also leak from a process's environment, or into its output.
  beforeAll(async () => {
    const inMemory = team;
    team = await stage(options);
    return async () => {
      await team.stop();
      team = inMemory;
    };
  });

  async function everythingStored() {
    const manager = await team.connection.jetstreamManager();
    const texts = [];
    for await (const { config, state } of manager.streams.list()) {
      if (config.retention === 'workqueue' || state.messages === 0) continue;
      for (let seq = state.first_seq; seq <= state.last_seq; seq++) {
        const message = await manager.streams.getMessage(config.name, { seq }).catch(() => null);
        texts.push(message?.string());
      }
    }
    return texts.join('\n');
  }

  test('a key goes only to the model whose apiKeyEnv names it', async () => {
    server.script = givingOutAfter();
    backup.script = playing(calling(getOrder()));
    await work('clerk');
    await work('relay');

    const [plain, keyed] = server.requests.map(({ headers }) => headers);
    expect(keyed.authorization).toBe(`Bearer ${KEY}`);
    for (const headers of [plain, backup.requests[0].headers]) {
      expect(headers).not.toHaveProperty('authorization');
    }
    expect(JSON.stringify([server.requests, backup.requests])).not.toMatch(
      /org-stray|another-server/,
    );
  });

  test('a key that the server echoes reaches no outcome, record, tool, fallback or log', async () => {
    const failures = [
      (sent) => failing(401, `Incorrect API key provided: ${sent}`),
      (sent) => failing(500, `The proxy failed on ${sent}`),
      (sent) => ({ status: 403, body: [{ detail: { header: sent } }] }),
      (sent) => ({ body: { error: `Upstream refused ${sent}` } }),
      (sent) => ({ body: { received: sent } }),
      (sent) => ({ message: { refusal: `I will not use ${sent}` } }),
    ];
    const tasks = [];
    for (const failure of failures) {
      server.script = ({ headers }) => failure(headers.authorization);
      tasks.push(await work('relay'));
    }
    server.script = ({ turn, headers: { authorization: sent } }) => {
      const echo = calling(getOrder(sent, { id: sent, trace: { [sent]: true } }));
      return turn === 0 ? withFields(echo, { content: sent, debug: sent }) : failing(402, sent);
    };
    backup.script = playing();
    const echoed = await work('relay');

    for (const { reason } of tasks) expect(reason).toContain('Bearer [key]');
    expect(echoed).toMatchObject({ ...SUCCESS, evidence: [{ args: { id: 'Bearer [key]' } }] });
    expect(ofType(await journalOf(echoed), 'model_reply')[0].turn.text).toBe('Bearer [key]');
    const stored = await everythingStored();
    expect(stored).toContain('The proxy failed on Bearer [key]');
    const logs = team.services().map(({ output }) => output);
    for (const [place, seen] of Object.entries({
      tasks,
      stored,
      logs,
      tools: ran(),
      fallback: backup.requests,
    })) {
      expect(JSON.stringify(seen).includes(KEY), `the key is in ${place}`).toBe(false);
    }
  });
});
