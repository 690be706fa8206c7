// Remote agents as roles, against the official A2A servers.
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { eventually, NO_BREAKER, ofType, receiverFor } from './scenarios/stage';
import { startAgents } from './support/a2a-agents';
import { createWorkspace } from './support/deploy-files';
import { stageInMemory } from './support/memory-stage';
import { warmReeve } from './support/warm';
import { calling, saying, startModel, toolCall } from 'reeve/testing';

const SECRET = 'peer-secret-4711';
const env = { PEER_TOKEN: `Bearer ${SECRET}` };
const REPEAT = {
  kind: 'approval',
  call: { tool: 'a2a.send' },
  text: expect.stringContaining('may repeat a write'),
};
const never = () => new Promise(() => {});

let agents;
let model;
let team;

function lead({ offered, brief, turn }) {
  const [code] = /```js[^]*?```/.exec(brief) ?? [];
  if (code && turn === 0) return saying(code);
  if (!offered.includes('submit_plan')) return saying('All done.');
  const tasks = [{ id: 'ask', role: 'peer', objective: 'planned', dependsOn: [] }];
  return calling(toolCall('submit_plan', { tasks }));
}

beforeAll(async () => {
  vi.stubEnv('PEER_TOKEN', env.PEER_TOKEN);
  agents = await startAgents();
  const headersEnv = { Authorization: 'PEER_TOKEN' };
  model = await startModel(lead);
  team = await stageInMemory({
    env,
    model,
    module: `export const checks = { modest: ({ output }) => (output.amount > 100 ? ['Too much.'] : []) };`,
    team: {
      breaker: NO_BREAKER,
      schemas: { quote: { type: 'object', required: ['amount'] } },
      roles: {
        peer: { a2a: { url: `${agents.url}/current`, headersEnv, retries: 2 } },
        quoter: { a2a: `${agents.url}/rest`, output: 'quote', checks: ['modest'] },
        reader: { a2a: { url: `${agents.url}/current`, effect: 'read' }, output: 'quote' },
        old: { a2a: `${agents.url}/legacy/.well-known/agent-card.json` },
      },
    },
  });
});
afterEach(() => {
  agents.cardChanges = {};
});
afterAll(async () => {
  await team?.stop();
  agents.stop();
  await model.stop();
});

function submit(name, task = {}) {
  return team.submit(name, { tasks: [{ id: 'ask', role: 'peer', objective: name, ...task }] });
}

/** The coordinator runs this one block. */
function converse(code) {
  return team.run({ goal: `Run this:\n\`\`\`js\n${code}\n\`\`\``, pattern: 'converse' });
}

/** Gives the run's one task. */
async function ask(name, script, task = {}) {
  agents.scripts[name] = script;
  const { tasks } = await team.client.follow(await submit(name, task));
  return tasks[0];
}

/** Gives the question before the second send. Any later reply is a good one. */
async function askTwice(name, first) {
  const replies = [first];
  agents.scripts[name] = () => replies.shift() ?? { parts: [{ data: { amount: 8 } }] };
  const { questions } = await team.client.follow(await submit(name, { role: 'quoter' }));
  expect(questions).toMatchObject([REPEAT]);
  expect(agents.startedFor(name)).toHaveLength(1);
  return questions[0];
}

function untilJournaled(name) {
  return eventually(async () =>
    expect(ofType(await team.journal('peer', name), 'receipt')).toHaveLength(1),
  );
}

describe('a reply', () => {
  test('is the output, and cites its receipt; the message has inputs, credentials and the trace', async () => {
    const parts = [{ text: 'It is ra' }, { text: 'ining.' }];
    const task = await ask('plain', async () => ({ parts }), { inputs: { city: 'Oslo' } });

    expect(task).toMatchObject({ state: 'succeeded', output: { text: 'It is raining.' } });
    expect(task.evidence).toMatchObject([{ ref: task.evidenceRefs[0], tool: 'a2a.get' }]);
    const [{ message, headers }] = agents.sendsOf('plain');
    expect(message.parts[1].data).toMatchObject({ city: 'Oslo' });
    expect(headers.authorization).toBe(env.PEER_TOKEN);
    expect(headers.traceparent).toMatch(new RegExp(`^00-${task.traceId}-[\\da-f]{16}-0[01]$`));
  });

  test('may be a message without a task', async () => {
    const task = await ask('direct', () => ({ message: { parts: [{ text: 'Hello.' }] } }));
    expect(task).toMatchObject({ output: { text: 'Hello.' }, evidence: [{ tool: 'a2a.send' }] });
  });

  test('comes from a 0.3 agent too, which reads only text and gets its inputs there', async () => {
    const { output } = await ask('echo', undefined, { role: 'old', inputs: { city: 'Oslo' } });
    expect(output.text).toMatch(/^echo\n\nInputs:\n.*"city":"Oslo"/);
  });

  test.each([
    ['data', [{ text: 'Here.' }, { data: { amount: 7 } }]],
    ['fenced', [{ text: '```json\n{"amount": 7}\n```' }]],
  ])('fits a schema as %s', async (name, parts) => {
    const task = await ask(name, () => ({ parts }), { role: 'quoter' });
    expect(task.output).toEqual({ amount: 7 });
  });

  test.each([
    ['schema', { parts: [{ text: 'About seven.' }] }],
    ['criteria', { parts: [{ data: { amount: 700 } }] }],
    ['low_confidence', { parts: [{ data: { amount: 7 } }], metadata: { confidence: 'low' } }],
    ['failed', { state: 'FAILED', text: 'Out of paper.' }],
  ])(
    'is rejected as %s, and once a person approves, a new task is told why',
    async (code, first) => {
      const question = await askTwice(code, first);
      const {
        tasks: [task],
      } = await team.answer(question, 'approve');

      expect(task).toMatchObject({ output: { amount: 8 }, rejections: [{ code }] });
      const [one, two] = agents.startedFor(code).map(({ message }) => message);
      expect(two.messageId).not.toBe(one.messageId);
      expect(two.parts[0].text).toContain(task.rejections[0].message);
    },
  );

  test.each([
    ['REJECTED', 'refused', 'failed'],
    ['INPUT_REQUIRED', 'needs_human', 'waiting'],
    ['AUTH_REQUIRED', 'needs_human', 'waiting'],
  ])('%s is %s, and is not tried again', async (state, code, taskState) => {
    const task = await ask(state, () => ({ state, text: 'Not so.' }));
    expect(task).toMatchObject({
      state: taskState,
      rejections: [{ code, message: expect.stringContaining('Not so.') }],
    });
    expect(agents.startedFor(state)).toHaveLength(1);
  });

  test('that echoes the credentials leaves them in no record', async () => {
    const file = { raw: btoa(`token\n${SECRET}\n`), filename: 'seen.csv' };
    const task = await ask('leak', () => ({ parts: [{ text: `You are ${SECRET}.` }, file] }));
    expect(task.output).toMatchObject({
      text: 'You are [PEER_TOKEN].',
      files: [{ name: 'seen.csv', text: 'token\n[PEER_TOKEN]\n' }],
    });
    expect(JSON.stringify(await team.journal('peer', 'leak'))).not.toContain(SECRET);
  });
});

describe('a second send for the same work', () => {
  const misfit = { parts: [{ text: 'About seven.' }] };

  test('is not made if a person denies it', async () => {
    const { tasks } = await team.answer(await askTwice('denied', misfit), 'deny');
    expect(tasks).toMatchObject([{ state: 'denied', deniedTools: ['a2a.send'] }]);
    expect(agents.startedFor('denied')).toHaveLength(1);
  });

  test('asks in a rerun too', async () => {
    await ask('redone', () => ({ parts: [{ text: 'Paid.' }] }));
    const rerun = await team.client.follow(await team.client.rerun('redone', { from: 'ask' }));
    expect(rerun.questions).toMatchObject([REPEAT]);
    expect(agents.sendsOf('redone')).toHaveLength(1);
  });

  test('keeps its approval while it is turned away', async () => {
    const replies = [misfit, { parts: [{ data: { amount: 8 } }] }];
    agents.scripts.kept = () => replies.shift();
    agents.hazards.kept = ({ body }, response) =>
      body?.message && agents.sendsOf('kept').length === 2 && response.sendStatus(403);
    const { questions } = await team.client.follow(
      await submit('kept', { role: 'quoter', attempts: 3 }),
    );

    expect(await team.answer(questions[0], 'approve')).toMatchObject({ output: { amount: 8 } });
    expect(agents.sendsOf('kept')).toHaveLength(3);
  });

  test('asks nobody if the agent only reads, even when a reply is lost', async () => {
    const replies = [misfit, { parts: [{ data: { amount: 8 } }] }];
    agents.hazards.reads = (_request, response) =>
      agents.sendsOf('reads').length === 1 && response.destroy();
    const task = await ask('reads', () => replies.shift(), { role: 'reader' });

    expect(task).toMatchObject({ output: { amount: 8 }, rejections: [{ code: 'schema' }] });
  });

  test('asks nobody if the first was turned away, even in other words', async () => {
    agents.hazards.shut = (_request, response) => response.sendStatus(403);
    agents.scripts.open = () => ({ parts: [{ text: 'Paid.' }] });
    const outcome = await converse(`await delegate_to_peer('shut').catch(print);
      await delegate_to_peer('open');`);

    expect(outcome.tasks).toMatchObject([{ state: 'failed' }, { output: { text: 'Paid.' } }]);
  });
});

describe('in a pattern, a remote role', () => {
  test('is a specialist that a plan can name', async () => {
    agents.scripts.planned = () => ({ parts: [{ text: 'As planned.' }] });
    expect(await team.run({ pattern: { type: 'plan' } })).toMatchObject({
      status: 'succeeded',
      tasks: [{ role: 'peer', output: { text: 'As planned.' } }],
    });
  });

  test('decides a route, seeing the slots, and serves one', async () => {
    agents.scripts.other = ({ parts: [{ text }] }) => ({
      parts: [{ text: text.includes('Inputs:') ? 'finish' : 'old' }],
    });
    const pattern = { type: 'route', decider: 'peer', routeKeys: { old: 'echo' } };
    const { status, tasks } = await team.run({ pattern });
    expect(status).toBe('succeeded');
    expect(tasks.map(({ role }) => role)).toEqual(['peer', 'old', 'peer']);
  });

  test('is handed variables, and returns some, in metadata', async () => {
    agents.scripts.sum = () => ({ parts: [{ text: 'Ok.' }], metadata: { variables: { sum: 3 } } });
    const { variables } = await converse(`await delegate_to_peer('sum', { terms: [1, 2] });`);

    expect(agents.sendsOf('sum')).toMatchObject([{ metadata: { variables: { terms: [1, 2] } } }]);
    expect(variables).toEqual({ sum: 3 });
  });

  test('takes a turn, and signals with a marker', async () => {
    agents.scripts.other = ({ parts: [{ text }] }) => ({
      parts: [{ text: text.includes('STATUS:') ? 'Mended.\nSTATUS: completed' : 'How do I end?' }],
    });
    const outcome = await team.run({ pattern: { type: 'round-robin', members: ['peer', 'old'] } });
    expect(outcome).toMatchObject({ stopReason: 'completed', tasks: [{ role: 'peer' }] });
  });
});

describe('the remote task', () => {
  test.each(['kill', 'stop'])('is followed by the next worker after a %s', async (end) => {
    let finish;
    agents.scripts[end] = () => new Promise((resolve) => (finish = resolve));
    await submit(end);
    await untilJournaled(end);

    await team.services('peer')[0][end]();
    await team.startWorker('peer');
    finish({ parts: [{ text: 'Once.' }] });

    expect(await team.client.follow(end)).toMatchObject({ answer: 'Once.' });
    expect(agents.sendsOf(end)).toHaveLength(1);
    expect(agents.cancelled).not.toContain(agents.startedFor(end)[0].id);
  });

  /** Gives the question that follows. */
  async function dieUnanswered(name) {
    agents.scripts[name] = () => ({ parts: [{ text: 'Done.' }] });
    agents.hazards[name] = () => agents.sendsOf(name).length === 1;
    await submit(name);
    await eventually(() => expect(agents.sendsOf(name)).toHaveLength(1));
    await team.killAll('peer');
    await team.startWorker('peer');

    const { questions } = await team.client.follow(name);
    expect(questions).toMatchObject([{ kind: 'unknown_outcome', call: { tool: 'a2a.send' } }]);
    expect(agents.sendsOf(name)).toHaveLength(1);
    return questions[0].id;
  }

  test("is begun again only on a person's word if the worker died before it heard back", async () => {
    await team.client.answer({ questionId: await dieUnanswered('unheard'), choice: 'retry' });

    expect(await team.client.follow('unheard')).toMatchObject({ answer: 'Done.' });
    const [first, second] = agents.sendsOf('unheard');
    expect(second.message).toEqual(first.message);
  });

  test('is not begun again if a person says that it was done, and gives the reply', async () => {
    const questionId = await dieUnanswered('vouched');
    await team.client.answer({ questionId, choice: 'done', value: 'It was paid.' });

    expect(await team.client.follow('vouched')).toMatchObject({ answer: 'It was paid.' });
    expect(agents.sendsOf('vouched')).toHaveLength(1);
  });

  test('is cancelled with its run', async () => {
    agents.scripts.cancel = never;
    await submit('cancel');
    await untilJournaled('cancel');
    await team.client.cancel('cancel');
    await eventually(() => expect(agents.cancelled).toContain(agents.startedFor('cancel')[0].id));
  });

  test('is cancelled when its time is up', async () => {
    const task = await ask('slow', never, { timeout: '3s', attempts: 1 });
    expect(task.reason).toContain('timed_out');
    await eventually(() => expect(agents.cancelled).toContain(agents.startedFor('slow')[0].id));
  });
});

describe('a peer in trouble', () => {
  test.concurrent(
    'is sent the same message again while it is busy, and asked again when a lookup breaks',
    async () => {
      const statuses = { SendMessage: [503, 429], GetTask: [500, 502] };
      agents.hazards.busy = ({ body }, response) => {
        const status = statuses[body.method].shift();
        return status && response.set('retry-after', '0').sendStatus(status);
      };
      const task = await ask('busy', () => ({ parts: [{ text: 'At last.' }] }));

      expect(task).toMatchObject({ state: 'succeeded', attempts: 1 });
      const ids = agents.sendsOf('busy').map(({ message }) => message.messageId);
      expect(ids).toEqual([ids[0], ids[0], ids[0]]);
    },
  );

  test.concurrent('that answers 404 for a while has not lost its task', async () => {
    // Two lookups and a cancel, so that the second attempt meets one too.
    let misses = 3;
    agents.hazards.astray = ({ body }, response) =>
      body.method !== 'SendMessage' && misses-- > 0 && response.sendStatus(404);
    const task = await ask('astray', () => ({ parts: [{ text: 'Here.' }] }), { attempts: 3 });

    expect(task).toMatchObject({ output: { text: 'Here.' }, attempts: 3 });
    expect(agents.sendsOf('astray')).toHaveLength(1);
  });

  function flood(response) {
    const more = () => response.write(' '.repeat(1 << 20));
    more();
    return response.on('drain', more);
  }

  test.each([
    ['reset', (response) => response.destroy(), 'No reply came'],
    ['broken', (response) => response.status(500).send(`Bad ${SECRET}`), '500. Bad [PEER_TOKEN]'],
    ['proxied', (response) => response.sendStatus(503), 'status 503'],
    ['html', (response) => response.send('<html>'), 'Its reply is not A2A'],
    [
      'hollow',
      (response) => response.json({ jsonrpc: '2.0', id: 1, result: { task: {} } }),
      'no id',
    ],
    ['flood', flood, 'above the limit of 16 MiB'],
  ])('is not sent a message twice that it may have taken: %s', async (name, misbehave, reason) => {
    agents.hazards[name] = (_request, response) => misbehave(response);
    const task = await ask(name, undefined);

    expect(task).toMatchObject({ state: 'waiting', writes: [{ state: 'unknown' }] });
    const { questions } = await team.client.outcome(name);
    expect(questions).toMatchObject([
      { kind: 'unknown_outcome', text: expect.stringContaining(reason) },
    ]);
    expect(agents.sendsOf(name)).toHaveLength(1);
  });

  /** Gives the rerun of a send that broke off and was given up, once it has asked again. */
  async function rerunBroken(name, task = {}) {
    agents.hazards[name] = (_request, response) =>
      agents.sendsOf(name).length === 1 && response.destroy();
    await ask(name, () => ({ parts: [{ text: 'Heard.' }] }), task);
    await team.answer((await team.client.outcome(name)).questions[0], 'fail');

    const { runId, questions } = await team.client.follow(await team.client.rerun(name));
    expect(questions).toMatchObject([{ kind: 'unknown_outcome' }]);
    return { runId, questionId: questions[0].id };
  }

  test("gets the same message in a rerun, on a person's word, if it never said whether it took it", async () => {
    const { runId, questionId } = await rerunBroken('again');
    await team.client.answer({ questionId, choice: 'retry' });

    expect(await team.client.follow(runId)).toMatchObject({ answer: 'Heard.' });
    const [first, second] = agents.sendsOf('again');
    expect(second.message.messageId).toBe(first.message.messageId);
  });

  test('may still have taken the first message, when the one that a person allowed is turned away', async () => {
    const { runId, questionId } = await rerunBroken('doubted', { role: 'quoter' });
    agents.hazards.doubted = (_request, response) => response.sendStatus(429);
    await team.client.answer({ questionId, choice: 'retry' });

    const { questions } = await team.client.follow(runId);
    expect(questions).toMatchObject([{ kind: 'unknown_outcome' }]);
    expect(questions[0].id).not.toBe(questionId);
  });

  test.each([
    ['peer', 'succeeded'],
    ['quoter', 'failed'],
  ])('gets no more messages after a bare "done": role %s has %s', async (role, status) => {
    const { runId, questionId } = await rerunBroken(`bare-${role}`, { role });
    await team.client.answer({ questionId, choice: 'done' });

    expect(await team.client.follow(runId)).toMatchObject({ status });
    expect(agents.sendsOf(`bare-${role}`)).toHaveLength(1);
  });

  test('that is down has taken nothing, so every attempt is made, and a rerun asks nobody', async () => {
    const gone = await startAgents();
    gone.stop();
    agents.cardChanges = { supportedInterfaces: [{ url: gone.url, protocolBinding: 'JSONRPC' }] };
    const task = await ask('down', undefined, { role: 'quoter' });

    expect(task).toMatchObject({ state: 'failed', attempts: 2, writes: [{ state: 'declined' }] });
    expect(task.reason).toContain('cannot be reached (ECONNREFUSED)');

    agents.cardChanges = {};
    agents.scripts.down = () => ({ parts: [{ data: { amount: 7 } }] });
    const rerun = await team.client.follow(await team.client.rerun('down'));
    expect(rerun).toMatchObject({ output: { amount: 7 } });
  });

  test.concurrent('that never answers is sent nothing more, and a person is asked', async () => {
    agents.hazards.mute = () => true;
    const task = await ask('mute', undefined, { timeout: '2s' });

    expect(task).toMatchObject({ state: 'waiting', writes: [{ state: 'unknown' }] });
    expect((await team.client.outcome('mute')).stopReason).toBe('unknown_outcome');
    expect(agents.sendsOf('mute')).toHaveLength(1);
  });

  test.concurrent(
    'that is busy until the time is up has taken nothing, so the next attempt sends',
    async () => {
      agents.hazards.later = (_request, response) =>
        agents.sendsOf('later').length === 1 && response.set('retry-after', '30').sendStatus(503);
      const task = await ask('later', () => ({ parts: [{ text: 'Now.' }] }), { timeout: '3s' });
      expect(task).toMatchObject({ state: 'succeeded', rejections: [{ code: 'timed_out' }] });
    },
  );

  test('cannot lead the credentials elsewhere, by its card or by a redirect', async (context) => {
    const other = await receiverFor(context);
    agents.hazards.moved = (_request, response) =>
      response.set('location', other.url).sendStatus(307);
    expect((await ask('moved', undefined)).reason).toContain('Redirects are not followed');

    const supportedInterfaces = [
      { url: other.url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' },
    ];
    agents.cardChanges = { supportedInterfaces };
    expect((await ask('elsewhere', undefined)).reason).toContain(`Its card points to ${other.url}`);
    expect(other.posts).toEqual([]);
  });

  test('that offers only WebSocket is refused by that name', async () => {
    const url = agents.url.replace('http', 'ws');
    agents.cardChanges = { supportedInterfaces: [{ url, protocolBinding: 'JSONRPC' }] };
    expect((await ask('socket', undefined)).reason).toContain('offers only ["WebSocket"]');
  });
});

describe('the commands', () => {
  async function doctor(changes = {}) {
    const options = { cwd: team.folder, env: { ...env, ...changes } };
    return (await warmReeve(['doctor', '--json', '--team', team.file], options)).json();
  }

  test('check names each fault of a remote role', async () => {
    const roles = {
      a: { a2a: 'ws://localhost/a2a' },
      b: { a2a: { url: 'stdio:agent' } },
      c: { a2a: 'https://user:word@localhost' },
      d: { a2a: agents.url, tools: ['http.request'] },
    };
    const { code, stderr } = await warmReeve(['check', '--team', team.writeTeam({ roles })]);
    expect(code).toBe(2);
    for (const words of [
      'over WebSocket',
      'over stdio',
      'user or password',
      'cannot use "tools"',
    ]) {
      expect(stderr.replace(/\s+/g, ' ')).toContain(words);
    }
  });

  test('doctor reaches each agent, and misses a variable that is not set', async () => {
    const findings = await doctor({ PEER_TOKEN: '' });
    expect(findings.filter(({ check }) => check.startsWith('agent'))).toMatchObject([
      { status: 'failed', message: expect.stringContaining('PEER_TOKEN is not set') },
      { check: 'agent quoter', status: 'ok' },
      { check: 'agent reader', status: 'ok' },
      { check: 'agent old', status: 'ok' },
    ]);
  });

  test('doctor fails an agent whose card names a wrong path', async () => {
    const supportedInterfaces = [{ url: `${agents.url}/nowhere`, protocolBinding: 'JSONRPC' }];
    agents.cardChanges = { supportedInterfaces };
    const findings = await doctor();
    expect(findings.find(({ check }) => check === 'agent reader')).toMatchObject({
      status: 'failed',
      message: expect.stringContaining('/nowhere answered with status 404'),
    });
  });

  test("deploy gives an agent's credentials to its role alone", async ({ onTestFinished }) => {
    const workspace = createWorkspace();
    onTestFinished(workspace.remove);
    const args = ['deploy', 'compose', '--team', team.file, '--out', workspace.folder];
    expect(await warmReeve(args)).toMatchObject({ code: 0 });

    const services = Object.values(
      parse(workspace.read('docker-compose.yml'), { merge: true }).services,
    );
    const holders = services.filter(({ environment }) => environment?.PEER_TOKEN !== undefined);
    expect(holders.map(({ command }) => command.slice(0, 3))).toEqual([
      ['worker', '--role', 'peer'],
    ]);
  });
});

test('the stored team holds no address and no header', () => {
  const [{ data }] = team.server.stream('reeve_test_versions').messages;
  const stored = Buffer.from(data).toString();
  expect(stored).toContain('"quoter"');
  expect(stored).not.toMatch(/127\.0\.0\.1|PEER_TOKEN/);
});
