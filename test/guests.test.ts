// A handler that runs an agent of its own, on the endpoints of docs/how-to/agents.md.
import { randomUUID } from 'node:crypto';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { ProcessDied } from '@reeve/contracts';
import OpenAI from 'openai';
import { calling, failing, saying, startModel, toolCall } from 'reeve/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { inMemory } from './support/in-memory';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const get = () => calling(toolCall('orders_get', { id: 'A-1' }));
const pay = (amount, more = {}) => calling(toolCall('bank_pay', { amount, ...more }));
const turns =
  (...replies) =>
  ({ turn }) =>
    replies[Math.min(turn, replies.length - 1)];
const lastSaid = ({ body }) => body.messages.at(-1).content;

const DAY_MS = 86_400_000;
const dayOf = (days) => new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10);

function signal() {
  let give;
  return [new Promise((resolve) => (give = resolve)), give];
}

const openai = ({ model }) => new OpenAI({ baseURL: model.baseUrl, apiKey: model.apiKey });

async function ask(context, content, fields = {}) {
  const request = { model: 'any', messages: [{ role: 'user', content }], ...fields };
  return (await openai(context).chat.completions.create(request)).choices[0].message.content;
}

async function mcpClient({ mcp }) {
  const client = new Client({ name: 'agent', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${mcp.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(mcp.url), { requestInit }));
  return client;
}

/** A loop as a framework has it, with a clock and a random id in its prompt. */
function agent({ prompt = 'Settle it.', run, nameOf = (name) => name, fields } = {}) {
  return async (assignment, context) => {
    const client = await mcpClient(context);
    const listed = new Map((await client.listTools()).tools.map((one) => [nameOf(one.name), one]));
    const tools = [...listed].map(([name, { inputSchema: parameters }]) => ({
      type: 'function',
      function: { name, parameters },
    }));
    const overMcp = async (name, args) =>
      (await client.callTool({ name: listed.get(name)?.name ?? name, arguments: args })).content[0]
        .text;
    const messages = [
      { role: 'system', content: `${prompt} It is ${new Date().toISOString()}. ${randomUUID()}` },
      { role: 'user', content: assignment.goal },
    ];
    for (;;) {
      const request = { model: context.model.name, messages, tools, ...fields };
      const { message } = (await openai(context).chat.completions.create(request)).choices[0];
      if (!message.tool_calls) return { output: message.content };
      messages.push(message);
      for (const { id, function: called } of message.tool_calls) {
        const args = JSON.parse(called.arguments);
        const content = await (run ?? overMcp)(called.name, args, context, overMcp).catch(String);
        messages.push({ role: 'tool', tool_call_id: id, content });
      }
    }
  };
}

/** As a framework's tool that wraps `call`, and adds a value of its own. */
async function wrapped(name, args, { call }) {
  const fields = name === 'bank_pay' ? { from: 'ACC-7734' } : {};
  return JSON.stringify((await call(name.replace('_', '.'), { ...args, ...fields })).value);
}

async function desk(context, handler, script?, { role, ...changes } = {}) {
  const books = { order: { total: 48.5 }, paid: [], whilePaying: undefined };
  const tools = [
    { name: 'orders.get', effect: 'read', run: () => books.order },
    {
      name: 'bank.pay',
      async run(args) {
        await books.whilePaying?.();
        return { payment: books.paid.push(args) };
      },
    },
  ];
  const definition = {
    roles: {
      clerk: { handler, model: 'default', tools, attempts: 1, ...role },
      admin: { tools: [{ name: 'bank.close', run: () => books.paid.push('closed') }] },
    },
    tasks: [{ id: 'settle', role: 'clerk' }],
    ...changes,
  };
  return Object.assign(books, await inMemory(context, definition, script));
}

const GUARDED = { tools: { 'bank.pay': { approval: true } } };

describe.each([
  ['over MCP', undefined],
  ['through call()', wrapped],
])('an agent whose tools go %s', (_way, run) => {
  test('asks once for an approval, and pays for no turn again', async (context) => {
    const wordy = (request) =>
      turns(
        get(),
        pay(48.5, { memo: 'x'.repeat(team.model.requests.length) }),
        saying('Paid.'),
      )(request);
    const team = await desk(context, agent({ run }), wordy, GUARDED);

    const outcome = await team.answer(await team.run(), 'approve');

    expect(outcome).toMatchObject({
      status: 'succeeded',
      usage: { inputTokens: 300, outputTokens: 60 },
    });
    expect(team.paid).toMatchObject([{ amount: 48.5 }]);
    expect(team.model.requests).toHaveLength(3);
  });

  test('is told of an invented amount, and may correct it', async (context) => {
    const team = await desk(
      context,
      agent({ run }),
      turns(get(), pay(199), pay(48.5), saying('Paid.')),
    );

    expect(await team.run()).toMatchObject({ status: 'succeeded' });
    expect(lastSaid(team.model.requests[2])).toContain('199 in amount');
    expect(team.paid).toMatchObject([{ amount: 48.5 }]);
  });

  test('may use a value that its own prompt gives', async (context) => {
    const team = await desk(
      context,
      agent({ run, prompt: 'The fee is 12.75.' }),
      turns(pay(12.75), saying('Paid.')),
    );

    expect(await team.run()).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toMatchObject([{ amount: 12.75 }]);
  });

  test('cannot call a tool that is not granted', async (context) => {
    const name = toolCall('bank_close');
    const team = await desk(context, agent({ run }), turns(calling(name), saying('No.')));

    await team.run();
    expect(team.model.requests[0].offered).toEqual(['bank_pay', 'orders_get']);
    expect(lastSaid(team.model.requests[1])).toContain('bank.close');
    expect(team.paid).toEqual([]);
  });

  test('needs a person to make the same write again', async (context) => {
    const team = await desk(context, agent({ run }), turns(get(), pay(48.5), pay(48.5)));

    expect((await team.run()).questions[0].text).toContain('would repeat a write');
    expect(team.paid).toHaveLength(1);
  });

  test('hears that a read changed during an approval', async (context) => {
    const team = await desk(
      context,
      agent({ run }),
      turns(get(), pay(48.5), saying('I stop.')),
      GUARDED,
    );
    const asked = await team.run();
    team.order = { total: 48.5, isRefunded: true };

    await team.answer(asked, 'approve');
    expect(lastSaid(team.model.requests[2])).toContain('changed while you waited');
    expect(team.paid).toEqual([]);
  });
});

describe('an agent', () => {
  test('that dies after its write repeats neither that nor a turn', async (context) => {
    let deaths = 0;
    const dying = async (...given) => {
      const reply = await agent()(...given);
      if (deaths++ < 2) throw new ProcessDied('It was killed.');
      return reply;
    };
    const team = await desk(context, dying, turns(get(), pay(48.5), saying('Paid.')));

    expect(await team.run()).toMatchObject({ status: 'succeeded', usage: { inputTokens: 300 } });
    expect([deaths, team.paid.length, team.model.requests.length]).toEqual([3, 1, 3]);
  });

  test('that keeps dying is poison', async (context) => {
    const team = await desk(
      context,
      () => Promise.reject(new ProcessDied('It got SIGSEGV.')),
      turns(),
    );
    expect((await team.run()).tasks[0].reason).toMatch(/poison: 4 .* It got SIGSEGV/);
  });

  test('that stops waiting for a write is started again, and hears how it ended', async (context) => {
    const [[begun, begin], [finished, finish]] = [signal(), signal()];
    let isImpatient = true;
    async function run(name, args, _context, overMcp) {
      const called = overMcp(name, args);
      if (name !== 'bank_pay' || !isImpatient) return called;
      isImpatient = false;
      await Promise.race([begun, called.catch(() => undefined)]);
      setTimeout(finish, 200);
      return 'Timed out.';
    }
    const retrying = (request) =>
      lastSaid(request) === 'Timed out.'
        ? pay(48.5, { memo: 'again' })
        : turns(get(), pay(48.5), saying('Paid.'))(request);
    const team = await desk(context, agent({ run }), retrying);
    team.whilePaying = () => (begin(), finished);

    expect(await team.run()).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toEqual([{ amount: 48.5 }]);
  });

  test('that sends a slow write again makes it once, and asks nobody', async (context) => {
    async function run(name, args, _context, overMcp) {
      return (await Promise.all([overMcp(name, args), overMcp(name, args)]))[1];
    }
    const team = await desk(context, agent({ run }), turns(get(), pay(48.5), saying('Paid.')));

    expect(await team.run()).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toEqual([{ amount: 48.5 }]);
    expect(lastSaid(team.model.requests[2])).toBe('{"payment":1}');
  });

  test.for([
    ['bank_pay', false],
    ['bank_pay'.padEnd(31, 'x'), true],
  ])('that names %s after its port is replayed on another', async ([shown, isCut], context) => {
    const ports = [41234, 52345];
    function moving(assignment, given) {
      const port = ports.shift();
      const paying = isCut ? `${shown}_abc${port}` : shown;
      const nameOf = (name) => `mcp_127_0_0_1_${port}_mcp_${name === 'bank_pay' ? paying : name}`;
      return agent({ nameOf })(assignment, given);
    }
    const script = turns(get(), calling(toolCall(shown, { amount: 48.5 })), saying('Paid.'));
    const team = await desk(context, moving, script, GUARDED);

    expect(await team.answer(await team.run(), 'approve')).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toEqual([{ amount: 48.5 }]);
    expect(team.model.requests.map(({ offered }) => offered)).toEqual(
      Array(3).fill([shown, 'orders_get']),
    );
  });

  test('that forces a call, under a name of its own, still sends every digit', async (context) => {
    const id = 1234567890123456789n;
    const forcing = agent({
      nameOf: (name) => `team_${name}`,
      fields: { tool_choice: 'required' },
    });
    const script = turns(calling(toolCall('team_bank_pay', { id })), saying('Paid.'));
    const team = await desk(context, forcing, script);

    await team.run({ goal: `Pay ${id}` });
    expect(team.paid).toEqual([{ id }]);
  });

  test('that rounds a long id still sends every digit', async (context) => {
    const id = 1234567890123456789n;
    const team = await desk(context, agent(), turns(pay(5, { id }), saying('Paid.')));

    await team.run({ goal: `Pay ${id}` });
    expect(team.paid).toEqual([{ amount: 5, id }]);
  });

  test('has real values, and its model has placeholders', async (context) => {
    const iban = 'DE89370400440532013000';
    const shown = ({ body }) => JSON.parse(body.messages[3].content).iban;
    const script = (request) =>
      [get, () => pay(48.5, { to: shown(request) }), () => saying(`Paid to ${shown(request)}.`)][
        request.turn
      ]();
    const team = await desk(context, agent(), script, { redact: ['iban'] });
    team.order = { total: 48.5, iban };

    expect((await team.run()).tasks[0].output).toBe(`Paid to ${iban}.`);
    expect(team.paid).toEqual([{ amount: 48.5, to: iban }]);
    expect(JSON.stringify(team.model.requests)).not.toContain(iban);
  });

  test('is replayed although a later result holds the date of its prompt', async (context) => {
    const days = [dayOf(-1), dayOf(0), dayOf(0)];
    const dated = (...given) => agent({ prompt: `Today is ${days.shift()}.` })(...given);
    const script = turns(pay(5), get(), pay(48.5), saying('Paid.'));
    const team = await desk(context, dated, script, GUARDED);
    team.order = { total: 48.5, seenOn: days[1] };

    const second = await team.answer(await team.run(), 'approve');
    expect(await team.answer(second, 'approve')).toMatchObject({ status: 'succeeded' });
    expect(team.model.requests).toHaveLength(4);
  });

  test('ends at maxTurns', async (context) => {
    const team = await desk(context, agent(), get, { role: { maxTurns: 3 } });

    expect((await team.run()).tasks[0].reason).toContain('no result in 3 turns');
    expect(team.model.requests).toHaveLength(3);
  });

  test('loses its token with its delivery', async (context) => {
    const contexts = [];
    const keeping = (assignment, given) => (
      contexts.push({ ...given }),
      agent()(assignment, given)
    );
    const team = await desk(context, keeping, turns(get(), pay(48.5), saying('Paid.')), GUARDED);

    const asked = await team.run();
    await expect(ask(contexts[0], 'Hello')).rejects.toMatchObject({ status: 401 });
    await team.answer(asked, 'approve');
    await expect(ask(contexts[1], 'Hello')).rejects.toMatchObject({ status: 401 });
    await expect(mcpClient(contexts[1])).rejects.toThrow();
    expect(team.model.requests).toHaveLength(3);
  });
});

describe('a process that dies', () => {
  async function dyingOnce(context, place, effect) {
    const seen = [];
    const timesOf = (name) => seen.filter((one) => one === name).length;
    const pass = (name, value) => () => {
      // Zod tries a schema that throws once more.
      const deaths = name === 'the schema' ? 2 : 1;
      seen.push(name);
      if (name === place && timesOf(name) <= deaths) throw new ProcessDied('It was killed.');
      return value;
    };
    const handler = async (_assignment, { call }) => ({
      output: await call('act').then(({ value }) => value, String),
    });
    const input = z.object({}).transform(pass('the schema', {}));
    const tools = [{ name: 'act', effect, input, run: pass('the tool', 'Done.') }];
    const team = await inMemory(context, {
      roles: { clerk: { handler, tools, attempts: 1, checks: [pass('a check of a result', [])] } },
      tools: { act: { checks: [pass('a check of a call', [])] } },
      tasks: [{ id: 'act', role: 'clerk' }],
    });
    return { outcome: await team.run(), runs: timesOf('the tool') };
  }

  test.for([
    ['the schema', 'write', 1],
    ['a check of a call', 'write', 1],
    ['a check of a result', 'write', 1],
    ['the tool', 'read', 2],
    ['the tool', 'idempotent', 2],
  ])('in %s spends no attempt, with the effect %s', async ([place, effect, runs], context) => {
    expect(await dyingOnce(context, place, effect)).toMatchObject({
      outcome: { status: 'succeeded', output: 'Done.' },
      runs,
    });
  });

  test('in a write leaves it unknown', async (context) => {
    expect(await dyingOnce(context, 'the tool', 'write')).toMatchObject({
      outcome: { questions: [{ kind: 'unknown_outcome' }] },
      runs: 1,
    });
  });
});

describe('a handler that asks its model', () => {
  const paying = (scale) => async (_assignment, context) => {
    const { amount } = JSON.parse(await ask(context, 'How much?'));
    await context.call('bank.pay', { amount: amount * scale, from: 'ACC-7734' });
    return { output: 'Paid.' };
  };

  test.for([1, 100])('needs a person for an invented amount, times %i', async (scale, context) => {
    const team = await desk(context, paying(scale), () => saying('{"amount":199}'));

    const asked = await team.run();
    expect(asked.questions[0].text).toContain(`has ${199 * scale} in amount.`);
    expect(await team.answer(asked, 'approve')).toMatchObject({ status: 'succeeded' });
    expect(team.model.requests).toHaveLength(1);
  });

  test('needs a person for an invented account that is a key', async (context) => {
    async function handler(_assignment, given) {
      const [to] = Object.keys(JSON.parse(await ask(given, 'Who gets what?')));
      return { output: await given.call('bank.pay', { to }) };
    }
    const team = await desk(context, handler, () => saying('{"ACC-9912":"all"}'));

    expect((await team.run()).questions[0].text).toContain('has ACC-9912 in to.');
  });

  test('needs nobody for what it works out from an amount that has a source', async (context) => {
    const team = await desk(context, paying(100), () => saying('{"amount":48.5}'));

    expect(await team.run({ goal: 'Pay 48.50' })).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toMatchObject([{ amount: 4850 }]);
  });

  test("makes no source of a model's words by quoting them to another", async (context) => {
    const crew = async (assignment, given) =>
      agent({ prompt: await ask(given, 'How much?') })(assignment, given);
    const script = ({ offered }) => (offered.length > 0 ? pay(199) : saying('Pay 199.'));
    const team = await desk(context, crew, script);

    expect(await team.run()).toMatchObject({ status: 'needs_human' });
    expect(team.paid).toEqual([]);
  });

  test('gets each reply back for its own request, in whatever order they come', async (context) => {
    const ids = Array.from({ length: 4 }, () => randomUUID());
    let deliveries = 0;
    async function handler(_assignment, given) {
      // The second delivery begins with one that the first never came to.
      const order = deliveries++ === 0 ? ids.slice(0, 3) : ids.toReversed();
      const output = [];
      for (const id of order) output.push([id, await ask(given, `${id} at ${Date.now()}`)]);
      if (deliveries === 1) throw new ProcessDied('It was killed.');
      return { output };
    }
    const team = await desk(context, handler, (request) => saying(lastSaid(request).split(' ')[0]));

    const { output } = (await team.run({ goal: ids.join(' ') })).tasks[0];
    expect(output).toEqual(ids.toReversed().map((id) => [id, id]));
    expect(team.model.requests).toHaveLength(4);
  });

  test('gets no reply to a request that has the same ids in other places', async (context) => {
    const ids = [randomUUID(), randomUUID()];
    let deliveries = 0;
    async function handler(_assignment, given) {
      const output = await ask(given, `${ids[deliveries++]} is one of ${ids.join(' and ')}`);
      if (deliveries === 1) throw new ProcessDied('It was killed.');
      return { output };
    }
    const team = await desk(context, handler, (request) => saying(lastSaid(request).split(' ')[0]));

    expect((await team.run({ goal: ids.join(' ') })).output).toBe(ids[1]);
  });

  test('gets no reply about another of the dates that its model has named', async (context) => {
    let deliveries = 0;
    async function handler(_assignment, given) {
      const days = (await ask(given, '2031-03-04 2031-03-05')).split(' ');
      const output = await ask(given, days[deliveries++]);
      if (deliveries === 1) throw new ProcessDied('It was killed.');
      return { output };
    }
    const team = await desk(context, handler, (request) => saying(lastSaid(request)));

    expect((await team.run()).output).toBe('2031-03-05');
  });

  const [one, other] = [randomUUID(), randomUUID()];
  test.for([
    ['that its reply names', [one, other], { reply: (id) => `Close ${id.toUpperCase()}.` }],
    [
      'that its reply names by a placeholder',
      [one, other].map((id) => `{"iban":"${id}"}`),
      { reply: String },
    ],
    ['that a call has used', [one, other], { isLookedUp: true }],
    ['that stood in two places', [`${one} is ${one}`, `${other} is ${randomUUID()}`], {}],
    ['that is a name with a number', ['iPhone15', 'iPhone16'], {}],
    ['that has ten digits', ['1200000001', '1200000002'], {}],
    ['that is a date long past', ['2001-03-04', '2001-03-05'], {}],
  ])(
    'gets no reply about another id from elsewhere, %s',
    async ([, ids, { reply, isLookedUp }], context) => {
      let deliveries = 0;
      async function handler(_assignment, given) {
        const id = ids[deliveries++];
        const output = await ask(given, id);
        if (isLookedUp) await given.call('orders.get', { id });
        if (deliveries === 1) throw new ProcessDied('It was killed.');
        return { output };
      }
      const script = (request) => saying(reply?.(lastSaid(request)) ?? 'Yes.');
      const team = await desk(context, handler, script, { redact: ['iban'] });

      expect(await team.run()).toMatchObject({ status: 'succeeded' });
      expect(team.model.requests).toHaveLength(2);
    },
  );

  test.for(['failed', 'took too long'])(
    'pays for one reply to a request that %s and was sent again',
    async (mishap, context) => {
      const patience = new AbortController();
      const [sentAgain, sendAgain] = signal();
      let deliveries = 0;
      async function handler(_assignment, given) {
        const request = { model: 'any', messages: [{ role: 'user', content: 'Hello' }] };
        const send = (options?) => openai(given).chat.completions.create(request, options);
        const reply = await send(deliveries === 0 && { signal: patience.signal }).catch(
          async () => {
            // One exchange later, the endpoint has seen the connection close.
            await openai(given).models.list();
            sendAgain();
            return send();
          },
        );
        if (deliveries++ === 0) throw new ProcessDied('It was killed.');
        return { output: reply.choices[0].message.content };
      }
      let [requests, replies] = [0, 0];
      async function script() {
        if (requests++ === 0 && mishap === 'failed') return failing(403, 'Not now.');
        patience.abort();
        await sentAgain;
        return saying(`Reply ${++replies}`);
      }
      const team = await desk(context, handler, script);

      expect([(await team.run()).output, replies]).toEqual(['Reply 1', 1]);
    },
  );

  test('shows its model no redacted value in a schema', async (context) => {
    const iban = 'DE89370400440532013000';
    const pin = 48151623;
    const properties = {
      iban: { type: 'string', enum: [iban] },
      code: { type: 'integer', enum: [pin, 7], minimum: 7, maximum: pin },
    };
    const schema = { type: 'object', properties };
    const handler = async (_assignment, given) => ({
      output: await ask(given, 'Choose', {
        tools: [{ type: 'function', function: { name: 'choose', parameters: schema } }],
        response_format: { type: 'json_schema', json_schema: { name: 'choice', schema } },
      }),
    });
    const team = await desk(context, handler, () => saying('{}'), { redact: ['iban', 'pin'] });

    expect(await team.run({ input: { iban, pin } })).toMatchObject({ status: 'succeeded' });
    expect(JSON.stringify(team.model.requests)).not.toMatch(new RegExp(`${iban}|${pin}`));
    expect(team.model.requests[0].body.tools[0].function.parameters.properties.code).toEqual({
      type: ['integer', 'string'],
      enum: [expect.stringContaining('[redacted:pin:'), 7],
      minimum: 7,
    });
  });

  test.for([
    () => new Date().toString(),
    () => new Date().toUTCString(),
    () => new Date().toLocaleString('en-US', { dateStyle: 'full', timeStyle: 'medium' }),
    () => new Date().toLocaleString('de-DE'),
    () => String(Date.now() / 1000),
    () => `run-${randomUUID().replaceAll('-', '')}`,
  ])('replays a request with %s', async (stamp, context) => {
    context.onTestFinished(() => void vi.useRealTimers());
    const stampAt = (time) => {
      vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
      const text = stamp();
      vi.useRealTimers();
      return text;
    };
    const stamps = [Date.now() - 40.5 * DAY_MS, Date.now()].map(stampAt);
    async function handler(_assignment, given) {
      const output = await ask(given, `Now:\n${stamps.shift()}. Go on.`);
      if (stamps.length > 0) throw new ProcessDied('It was killed.');
      return { output };
    }
    const team = await desk(context, handler, () => saying('Done.'));

    expect(await team.run()).toMatchObject({ status: 'succeeded' });
    expect(team.model.requests).toHaveLength(1);
  });

  test('cannot overspend with requests side by side', async (context) => {
    const handler = async (_assignment, given) => ({
      output: await Promise.all(
        Array.from({ length: 30 }, () => ask(given, 'Go', { max_tokens: 1000 })),
      ),
    });
    const usage = { prompt_tokens: 10, completion_tokens: 1000 };
    const capped = ({ body }) => ({
      ...saying('Yes.'),
      usage: { ...usage, completion_tokens: body.max_tokens },
    });
    const team = await desk(context, handler, capped, { budget: { tokens: 10_000 } });

    const outcome = await team.run();
    expect(outcome.stopReason).toBe('budget');
    expect(outcome.usage.inputTokens + outcome.usage.outputTokens).toBeLessThanOrEqual(10_000);
  });

  test('reaches the fallback, and fails with the cause once none is left', async (context) => {
    const model = await startModel(({ body }) =>
      body.model === 'spare' && lastSaid({ body }) === 'One'
        ? saying('Yes.')
        : failing(403, 'The account is closed.'),
    );
    context.onTestFinished(model.stop);
    const models = {
      default: { model: 'main', baseUrl: model.url, fallback: 'spare' },
      spare: { model: 'spare', baseUrl: model.url },
    };
    const heard = [];
    async function handler(_assignment, given) {
      heard.push(await ask(given, 'One'));
      await ask(given, 'Two').catch(() => Promise.reject(new Error('Something went wrong.')));
    }
    const team = await desk(context, handler, undefined, { models, role: { attempts: 2 } });

    expect((await team.run()).tasks[0].reason).toContain('The account is closed.');
    expect(heard).toEqual(['Yes.']);
  });

  test('is told when its role names no model', async (context) => {
    const handler = (_assignment, given) => ask({ ...given, model: given.model }, 'Hello');
    const team = await desk(context, handler, turns(), { role: { model: undefined } });
    expect((await team.run()).tasks[0].reason).toContain('Add "model: default"');
  });
});

describe('the endpoint', () => {
  /** Gives what `use` gives, as a handler's work. */
  async function served(context, script, use, changes?) {
    let got;
    const handler = async (_assignment, given) => (
      (got = await use(openai(given))),
      { output: 'Done.' }
    );
    const team = await desk(context, handler, script, changes);
    expect((await team.run()).tasks[0]).toMatchObject({ reason: undefined, state: 'succeeded' });
    return { got, requests: team.model?.requests };
  }
  const messages = [{ role: 'user', content: 'Hello' }];
  const both = () => ({
    message: { content: 'Let me look.', tool_calls: [toolCall('look', { at: 'it' })] },
  });

  test('streams a chat completion', async (context) => {
    const { got } = await served(context, both, (client) =>
      client.chat.completions.stream({ model: 'any', messages }).finalChatCompletion(),
    );
    expect(got).toMatchObject({
      usage: { total_tokens: 120 },
      choices: [
        {
          finish_reason: 'tool_calls',
          message: {
            content: 'Let me look.',
            tool_calls: [{ function: { name: 'look', arguments: '{"at":"it"}' } }],
          },
        },
      ],
    });
  });

  test.for(['chat', 'responses', 'messages'])(
    'holds a conversation of responses with a model that speaks %s',
    async (api, context) => {
      const thinking = () => ({ message: { ...both().message, reasoning_content: 'Hmm.' } });
      const model = await startModel(turns(thinking(), saying('{"seen":true}')));
      context.onTestFinished(model.stop);
      const tools = [{ type: 'function', name: 'look', parameters: { type: 'object' } }];
      const schema = { type: 'object', properties: { seen: { type: 'boolean' } } };
      const picture = { type: 'input_image', image_url: `data:image/png;base64,${PIXEL}` };
      async function use(client) {
        const request = { model: 'any', instructions: 'Be brief.', tools };
        const first = await client.responses
          .stream({ ...request, input: 'Hello', tool_choice: 'required' })
          .finalResponse();
        const result = {
          type: 'function_call_output',
          call_id: first.output[1].call_id,
          output: [picture],
        };
        const text = { format: { type: 'json_schema', name: 'seen', schema } };
        return (
          await client.responses.create({
            ...request,
            input: [...messages, ...first.output, result],
            text,
          })
        ).output_text;
      }
      const models = { default: { model: 'scripted', baseUrl: model.url, api } };

      expect((await served(context, undefined, use, { models })).got).toBe('{"seen":true}');
      const [first, second] = model.requests;
      expect(first.sent.tool_choice).toEqual(api === 'messages' ? { type: 'any' } : 'required');
      expect(second).toMatchObject({ system: 'Be brief.', media: [{ data: PIXEL }] });
      expect(second.body.messages[2]).toMatchObject({
        content: 'Let me look.',
        reasoning_content: 'Hmm.',
      });
      expect(JSON.stringify(second.sent)).toContain(JSON.stringify(schema));
    },
  );

  test('drops a setting that the model refuses, and still stops where it was asked to', async (context) => {
    const picky = ({ sent }) => {
      const field = ['stop', 'temperature'].find((name) => name in sent);
      return field
        ? failing(400, `Unsupported parameter: '${field}'`)
        : saying('Act.\nObservation: made up');
    };
    const { got } = await served(context, picky, (client) =>
      client.chat.completions.create({
        model: 'any',
        messages,
        stop: '\nObservation:',
        temperature: 0,
      }),
    );
    expect(got.choices[0].message.content).toBe('Act.');
  });

  test.for([
    [
      'grants',
      (client) => client.responses.create({ input: 'Hi', tools: [{ type: 'web_search' }] }),
    ],
    [
      'Send all of it',
      (client) => client.responses.create({ input: 'Hi', previous_response_id: 'resp_1' }),
    ],
    [
      'data URL',
      (client) =>
        client.responses.create({
          input: [
            {
              role: 'user',
              content: [{ type: 'input_image', image_url: 'http://127.0.0.1:1/a.png' }],
            },
          ],
        }),
    ],
    ['one reply', (client) => client.chat.completions.create({ messages, n: 2 })],
    ['embeddings', (client) => client.embeddings.create({ input: 'Hi' })],
  ])('refuses what it cannot serve, with the words "%s"', async ([words, use], context) => {
    const { got, requests } = await served(context, turns(), (client) => use(client).catch(String));
    expect(got).toContain(words);
    expect(requests).toEqual([]);
  });
});

describe('step', () => {
  test('gives one value through an approval and a retry, so that a write is made once', async (context) => {
    const seen = [];
    async function handler({ attempt }, { step, call }) {
      const ids = [await step('id', randomUUID), await step('id', randomUUID)];
      seen.push(ids);
      await call('bank.pay', { ids });
      if (attempt === 1) throw new Error('It broke.');
      return { output: [await step('nothing', () => undefined)] };
    }
    const team = await desk(context, handler, undefined, {
      ...GUARDED,
      role: { model: undefined, attempts: 2 },
    });

    expect(await team.answer(await team.run(), 'approve')).toMatchObject({ status: 'succeeded' });
    expect(team.paid).toEqual([{ ids: seen[0] }]);
    expect(seen).toEqual([seen[0], seen[0], seen[0]]);
    expect(new Set(seen[0]).size).toBe(2);
  });

  test.for([1, 100])(
    'makes no source of what a model said inside it, times %i',
    async (scale, context) => {
      let deliveries = 0;
      async function handler(_assignment, given) {
        const amount = await given.step('amount', async () =>
          Number(await ask(given, 'How much?')),
        );
        if (deliveries++ === 0) throw new ProcessDied('It was killed.');
        return { output: await given.call('bank.pay', { amount: amount * scale }) };
      }
      const team = await desk(context, handler, () => saying('199'));

      expect(await team.run()).toMatchObject({ status: 'needs_human' });
      expect(team.paid).toEqual([]);
    },
  );
});
