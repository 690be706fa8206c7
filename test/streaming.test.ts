// What followers hear while a model writes, and what servers do to a stream.
import { LLMock } from '@copilotkit/aimock';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { eventually, NO_BREAKER, ofType, stage } from './scenarios/stage';
import {
  calling,
  delta,
  DONE,
  failing,
  hanging,
  saying,
  startModel,
  streaming,
  toolCall,
} from 'reeve/testing';

const KEY = 'sk-test-named-by-the-team-0123456789';
const STOP = [delta({}, 'stop'), DONE];

const module = `
export const tools = [{ name: 'look', effect: 'read', run: (args) => args }];
`;

const says = (...pieces) => pieces.map((content) => delta({ content }));
const calls = (...fragments) => fragments.map((fragment) => delta({ tool_calls: [fragment] }));
const look = (args, fields) => ({ function: { name: 'look', arguments: args }, ...fields });
const more = (args, fields) => ({ function: { arguments: args }, ...fields });

let team, server, mock, heard;

beforeAll(async () => {
  server = await startModel();
  mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true, chunkSize: 5 });
  await mock.start();
  const scripted = { model: 'scripted', baseUrl: server.url, apiKeyEnv: 'TEAM_KEY' };
  const role = (model) => ({ prompt: 'Answer in words.', tools: ['look'], mustCite: [], model });
  team = await stage({
    module,
    env: { TEAM_KEY: KEY },
    team: {
      models: {
        default: scripted,
        hasty: { ...scripted, timeout: '300ms' },
        mocked: { model: 'mocked', baseUrl: `${mock.url}/v1` },
      },
      roles: { writer: role('default'), hasty: role('hasty'), mocked: role('mocked') },
      breaker: NO_BREAKER,
    },
  });
});

afterAll(() => Promise.all([team?.stop(), server.stop(), mock.stop()]));

beforeEach(() => {
  server.requests.length = 0;
});

/** Runs one task, and gives its outcome. What its follower hears is in `heard`. */
async function work({ role = 'writer', ...goal } = {}) {
  heard = [];
  const tasks = [{ id: 'task', role, attempts: 1 }];
  const runId = await team.client.submit({ goal: 'Write', stream: true, tasks, ...goal });
  return team.client.follow(runId, { onTokens: (tokens) => heard.push(tokens) });
}

/** The text of each turn that was heard. */
function turnsHeard() {
  const turns = new Map();
  for (const { turn, text } of heard) turns.set(turn, (turns.get(turn) ?? '') + text);
  return [...turns.values()];
}

const untilHeard = (text) => () => eventually(() => expect(turnsHeard().at(-1)).toContain(text));

/** Without their times, which no two calls share. */
async function repliesOf({ runId }) {
  const replies = ofType(await team.journal('writer', runId), 'model_reply');
  return replies.map((reply) => ({ ...reply, usage: { ...reply.usage, modelMs: undefined } }));
}

describe('followers', () => {
  test('hear the text before the reply is whole, marked as unchecked', async () => {
    const onSubject = await team.listen('tokens.writer.early');
    server.script = () =>
      streaming(...says('Once', ' upon'), untilHeard('Once upon'), ...says(' a time'), ...STOP);

    expect(await work({ id: 'early' })).toMatchObject({ answer: 'Once upon a time' });
    expect(turnsHeard()).toEqual(['Once upon a time']);
    expect(heard[0]).toEqual({
      taskId: 'task',
      role: 'writer',
      attempt: 1,
      turn: expect.any(String),
      text: 'Once',
      unchecked: true,
    });
    await eventually(() => expect(onSubject).toEqual(heard));
  });

  test('hear nothing unless the goal asks', async () => {
    server.script = () => saying('Quietly.');
    expect(await work({ stream: undefined })).toMatchObject({ answer: 'Quietly.' });
    expect(heard).toEqual([]);
    expect(Object.keys(server.requests[0].body)).not.toContain('stream');
  });

  test('get many words in few messages, and no more is stored than without them', async () => {
    const text = 'word '.repeat(2000).trim();
    server.script = () => saying(text);
    const types = (records) => records.map(({ type }) => type);
    const storedOf = async ({ runId }) => ({
      journal: types(await team.journal('writer', runId)),
      log: types(await team.client.events(runId)),
    });

    const plain = await work({ stream: false });
    const streamed = await work();

    expect(turnsHeard()).toEqual([text]);
    expect(heard.length).toBeLessThan(200);
    expect(await storedOf(streamed)).toEqual(await storedOf(plain));
    const { streams } = await team.connection.jetstreamManager();
    expect(await streams.names('reeve.test.tokens.>').next()).toEqual([]);
  });

  test('get a reply that is larger than one message of the bus', async () => {
    const text = '😀'.repeat(300_000);
    server.script = () => saying(text);
    expect((await work()).status).toBe('succeeded');
    expect(turnsHeard()[0] === text).toBe(true);
  });

  test.for([
    ['a field', [delta({ reasoning_content: 'Secretly' })]],
    ['a part', says([{ type: 'thinking', thinking: [{ type: 'text', text: 'Secretly' }] }])],
    ['tags', says('<th', 'ink>Secretly', '</thi', 'nk>\n')],
  ])('hear no reasoning that comes in %s', async ([, reasoning]) => {
    server.script = () =>
      streaming(...reasoning, ...says('Openly'), untilHeard('Openly'), ...says('.'), ...STOP);
    expect((await work()).answer).toBe('Openly.');
    expect(turnsHeard()).toEqual(['Openly.']);
  });

  test('get a new turn when a closing tag shows the text so far to be reasoning', async () => {
    server.script = () => streaming(...says('Hmm', '</think>', 'Yes.'), ...STOP);
    expect((await work()).answer).toBe('Yes.');
    expect(turnsHeard()).toEqual(['Hmm', 'Yes.']);
  });

  test('hear no part of a key that is split across chunks', async () => {
    const [start, end] = [KEY.slice(0, 20), KEY.slice(20)];
    server.script = () =>
      streaming(...says(`It is ${start}`), untilHeard('It is'), ...says(end, ', yes'), ...STOP);
    expect((await work()).answer).toBe('It is [key], yes');
    expect(turnsHeard()).toEqual(['It is [key], yes']);
  });
});

describe('a streamed turn', () => {
  test('is the turn that comes without streaming, with its usage', async () => {
    const signed = { extra_content: { google: { thought_signature: 'c2ln' } } };
    const { message } = calling(
      toolCall('look', { at: 'the first' }, signed),
      toolCall('look', ''),
    );
    const first = { message: { ...message, content: 'Let me look.', reasoning_content: 'Why' } };
    server.script = ({ turn }) => (turn === 0 ? first : saying('Seen it.'));

    const plain = await work({ stream: false });
    const streamed = await work();

    expect(streamed.usage).toMatchObject({ inputTokens: 200, outputTokens: 40 });
    expect(await repliesOf(streamed)).toEqual(await repliesOf(plain));
    expect(server.requests[3].body.messages[2]).toMatchObject({
      reasoning_content: 'Why',
      tool_calls: [signed, {}],
    });
    expect(turnsHeard()).toEqual(['Let me look.', 'Seen it.']);
  });

  test('has its extra fields put together from their pieces', async () => {
    const block = (fields) => ({ type: 'reasoning.text', index: 0, ...fields });
    const thought = (text, fields) =>
      delta({
        channel: 'analysis',
        reasoning: text,
        reasoning_details: [block({ text, ...fields })],
      });
    server.script = () =>
      streaming(thought('ha'), thought('ha', { signature: 'c2ln' }), ...says('Done.'), ...STOP);

    const [{ turn }] = await repliesOf(await work());
    expect(turn.extra).toEqual({
      channel: 'analysis',
      reasoning: 'haha',
      reasoning_details: [block({ text: 'haha', signature: 'c2ln' })],
    });
  });

  const [A, B] = ['{"at":"A"}', '{"at":"B"}'];
  const [a, b] = [{ id: 'a' }, { id: 'b' }];
  test.for([
    ['no index', [look('{"at":', a), look('{"at":', b), more('"A"}', a), more('"B"}', b)]],
    ['an id only at their start', [look('{"at":', a), more('"A"}'), look('', b), more(B)]],
    ['one index', [look(A, { index: 0, ...a }), look(B, { index: 0, ...b })]],
    ['one id', [look(A, a), look(B, a)]],
    ['neither id nor index', [look(A, { id: '' }), look(B, { id: '' })]],
    ['a name on each piece', [look('{"at":', a), look('"A"}', a), look({ at: 'B' }, b)]],
  ])('keeps apart calls that have %s', async ([, fragments]) => {
    server.script = ({ turn }) =>
      turn === 0 ? streaming(...calls(...fragments), ...STOP) : saying('Seen both.');

    expect((await work()).answer).toBe('Seen both.');
    expect(server.requests[1].replies).toMatchObject([
      { value: { at: 'A' } },
      { value: { at: 'B' } },
    ]);
  });

  test('is not used if it stops at the output limit', async () => {
    const cut = streaming(...calls(look(A, a)), delta({}, 'length'), DONE);
    server.script = () => (server.requests.length === 1 ? cut : saying('Shorter.'));
    expect(await work()).toMatchObject({ answer: 'Shorter.', tasks: [{ evidence: [] }] });
  });

  test('comes through aimock', async () => {
    const toolCalls = [A, B].map((args) => ({ name: 'look', arguments: args }));
    mock.on({ hasToolResult: false }, { toolCalls });
    mock.on({ hasToolResult: true }, { content: 'Both orders are in stock.' });

    expect(await work({ role: 'mocked' })).toMatchObject({
      answer: 'Both orders are in stock.',
      tasks: [{ evidence: [{ args: { at: 'A' } }, { args: { at: 'B' } }] }],
    });
    expect(mock.getRequests().map(({ body }) => body.stream)).toEqual([true, true]);
    expect(heard[0].text).toBe('Both');
    expect(turnsHeard()).toEqual(['Both orders are in stock.']);
  });
});

describe('a broken stream', () => {
  async function endlessLine(response) {
    const piece = Buffer.alloc(2 ** 20, 'x');
    while (!response.destroyed) await new Promise((resolve) => response.write(piece, resolve));
  }

  test.for([
    ['holds an error', [{ error: { code: 502, message: `Lost ${KEY}` } }, DONE], 'Lost [key]'],
    ['ends early', [], 'its stream ended before the reply did'],
    ['loses its connection', [(response) => response.destroy()], 'terminated'],
    ['holds what is not JSON', ['<html>', ...STOP], 'unreadable: "<html>"'],
    ['has a line with no end', [endlessLine], 'above the limit of 64 MiB'],
  ])('that %s is a failure of the provider, and is charged', async ([, ending, cause]) => {
    server.script = () => streaming(...says('Half an ans'), ...ending);

    const outcome = await work();
    expect(outcome).toMatchObject({ status: 'failed', answer: null });
    expect(outcome.tasks[0].errors.join()).toContain(cause);
    expect(outcome.usage.outputTokens).toBeGreaterThan(0);
  });

  test('is tried again, as a new turn', async () => {
    server.script = () =>
      server.requests.length === 1
        ? streaming(...says('Half'), untilHeard('Half'))
        : saying('Whole.');
    expect(await work()).toMatchObject({ answer: 'Whole.', tasks: [{ attempts: 1 }] });
    expect(turnsHeard()).toEqual(['Half', 'Whole.']);
  });

  test("that stalls runs into the model's timeout", async () => {
    server.script = () => streaming(...says('And then'), hanging);
    const { tasks } = await work({ role: 'hasty' });
    expect(tasks[0].errors.join()).toContain('gave no answer (Request timed out)');
  });

  test('is closed when its run is cancelled', async () => {
    let isClosed = false;
    const cancel = (response) => {
      response.on('close', () => (isClosed = true));
      return team.client.cancel('cancelled');
    };
    server.script = () => streaming(...says('And'), untilHeard('And'), cancel, hanging);
    expect((await work({ id: 'cancelled' })).status).toBe('cancelled');
    await eventually(() => expect(isClosed).toBe(true));
  });
});

describe('a server', () => {
  const formOf = ({ body }) => (body.stream_options ? 'full' : body.stream ? 'bare' : 'none');

  test('that answers in one piece anyway is heard all the same', async () => {
    server.script = () => ({ body: { choices: [{ message: { content: 'At once.' } }] } });
    expect((await work()).answer).toBe('At once.');
    expect(turnsHeard()).toEqual(['At once.']);
  });

  test.for([
    ['stream_options', 422, 'Extra inputs are not permitted: stream_options', 'bare'],
    ['stream', 400, 'Streaming is not available for this model', 'none'],
    ['stream', 500, 'Cannot use tools with stream', 'none'],
    ['stream', 400, 'Bad request', 'none'],
  ])('that refuses %s with %i "%s" is not asked again', async ([field, status, message, form]) => {
    // A new worker has learnt nothing about its server.
    await team.services('writer')[0].stop();
    await team.startWorker('writer');
    server.script = ({ body }) => (body[field] ? failing(status, message) : saying('Fine.'));

    await work();
    const outcome = await work();

    expect(outcome.answer).toBe('Fine.');
    expect(outcome.usage.outputTokens).toBeGreaterThan(0);
    expect(turnsHeard()).toEqual(['Fine.']);
    expect(server.requests.map(formOf)).toEqual(['full', form, form]);
  });
});
