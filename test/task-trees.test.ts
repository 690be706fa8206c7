import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually, NO_BREAKER, stage } from './scenarios/stage';

const module = `
export const handlers = {
  async work({ runId, taskId, inputs }, { signal }) {
    note('worked', { runId, taskId });
    if (inputs.gate) await until(inputs.gate, signal);
    if (inputs.needs && !isOpen(inputs.needs)) return { status: 'failed', errors: ['Not yet'] };
    if (inputs.asks) return { status: 'needs_human' };
    return { output: { saw: inputs.text ?? inputs } };
  },
};`;
const definition = { roles: { worker: { handler: 'work', attempts: 1 } }, breaker: NO_BREAKER };
const env = { REEVE_API_TOKEN: 'ops:operate', REEVE_SUBMIT_TOKEN: 'submit' };

let team;
let calls = 0;

beforeAll(async () => {
  team = await stage({ team: definition, module, env });
  await team.startSupervisor();
});
afterAll(() => team?.stop());

/** Each call goes to another replica than the last. */
function post(body, token = 'operate', path = '/tasks') {
  const replicas = team.services('supervisor');
  return fetch(`http://127.0.0.1:${replicas[calls++ % replicas.length].port}${path}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    body: typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', id: 7, ...body }),
  });
}

async function rpc(name, params, token?) {
  const response = await post({ method: `tasks.${name}`, params }, token);
  return { status: response.status, ...(await response.json()) };
}

const result = async (name, params) => (await rpc(name, params)).result;
const task = (id, fields = {}) => ({
  id,
  name: `Do ${id}`,
  schemas: { method: 'worker' },
  ...fields,
});

/** A root that depends on its one child. */
const pair = (id, inputs, rootInputs?) => [
  task(id, { dependencies: [{ id: `${id}-child` }], inputs: rootInputs }),
  task(`${id}-child`, { parent_id: id, inputs }),
];

async function framesOf(response) {
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  return [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, json]) =>
    JSON.parse(json),
  );
}

const streamed = (params) =>
  post({ method: 'tasks.execute', params: { ...params, use_streaming: true } });

test('a draft runs nothing, until any of its tasks is executed', async () => {
  const created = await rpc('create', pair('a', { text: '{{goal}}' }), 'submit');
  expect(created).toMatchObject({
    jsonrpc: '2.0',
    id: 7,
    result: { id: 'a', status: 'pending', children: [{ id: 'a-child', parent_id: 'a' }] },
  });
  expect(await team.client.runs(10)).toEqual([]);

  const started = (await rpc('execute', { task_id: 'a-child' }, 'submit')).result;
  expect(started).toMatchObject({
    success: true,
    status: 'started',
    root_task_id: 'a',
    task_id: 'a-child',
  });
  await team.client.follow(started.run_id);

  const child = { status: 'completed', progress: 1, result: { saw: '{{goal}}' }, error: null };
  expect(await result('get', { task_id: 'a-child' })).toMatchObject(child);
  expect(await result('tree', { task_id: 'a-child' })).toMatchObject({
    name: 'Do a',
    result: { saw: { 'a-child': child.result } },
    children: [child],
  });
  expect(await result('get', { task_id: 'absent' })).toBeNull();
  expect((await rpc('execute', { task_id: 'a' }, 'submit')).status).toBe(403);
});

test('of callers who race, one starts the tree', async () => {
  const tasks = pair('race', { gate: 'race' });
  await rpc('create', tasks);
  const replies = await Promise.all([1, 2, 3].map(() => result('execute', { task_id: 'race' })));
  replies.push(await result('execute', { tasks }));

  expect(replies.map(({ status }) => status).sort()).toEqual([
    ...Array(3).fill('already_running'),
    'started',
  ]);
  expect(new Set(replies.map(({ run_id }) => run_id)).size).toBe(1);
  team.open('race');
  await team.client.follow(replies[0].run_id);
  expect(team.noted('worked', { taskId: 'race-child' })).toHaveLength(1);
});

test("a root's id stands for one tree, however its senders race", async () => {
  const execute = (text) => rpc('execute', { tasks: pair('once', { text, gate: 'once' }) });
  const replies = await Promise.all([execute('A-1'), execute('A-1'), execute('A-1')]);
  expect(new Set(replies.map(({ result }) => result.run_id)).size).toBe(1);

  const error = { code: -32000, data: expect.stringContaining('in use for another tree') };
  expect(await execute('A-2')).toMatchObject({ status: 409, error });
  team.open('once');
  await team.client.follow(replies[0].result.run_id);
  expect(team.noted('worked', { taskId: 'once-child' })).toHaveLength(1);
});

test('a stream tells of each task, and an ended tree is rerun with what holds', async () => {
  const brief = (frames) => frames.slice(1).map((frame) => `${frame.type} ${frame.task_id}`);
  const first = await framesOf(
    await streamed({ tasks: pair('s', { text: 'kept' }, { needs: 's' }) }),
  );
  expect(first[0]).toMatchObject({ id: 7, result: { status: 'started', streaming: true } });
  expect(brief(first)).toEqual([
    ...['task_start s-child', 'task_completed s-child', 'progress s'],
    ...['task_start s', 'task_failed s', 'progress s', 'final s', 'stream_end s'],
  ]);
  expect(await result('get', { task_id: 's' })).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('Not yet'),
  });

  team.open('s');
  const second = await framesOf(await streamed({ task_id: 's' }));
  expect(second[1]).toMatchObject({ type: 'task_completed', result: { saw: 'kept' } });
  expect(second.at(-2)).toMatchObject({ status: 'completed', final: true });
  expect(team.noted('worked', { taskId: 's-child' })).toHaveLength(1);

  const rerunElsewhere = await team.client.rerun(second[0].result.run_id);
  expect((await result('get', { task_id: 's' })).run_id).toBe(rerunElsewhere);
});

test('executing a task of an ended tree does it again, with what depends on it', async () => {
  const tasks = [...pair('n', {}), task('n-other', { parent_id: 'n' })];
  await team.client.follow((await result('execute', { tasks })).run_id);
  await team.client.follow((await result('execute', { task_id: 'n-child' })).run_id);
  const times = tasks.map(({ id }) => team.noted('worked', { taskId: id }).length);
  expect(times).toEqual([2, 2, 1]);
});

test('a stream outlasts a question', async () => {
  const response = await streamed({ tasks: [task('asker', { inputs: { asks: true } })] });
  await eventually(async () => expect(await team.client.inbox(1)).toHaveLength(1));
  const [question] = await team.client.inbox(1);
  await team.answer(question, 'provide', { value: { given: true } });

  const frames = await framesOf(response);
  expect(frames.find(({ type }) => type === 'task_completed').result).toEqual({ given: true });
  expect(frames.at(-1).type).toBe('stream_end');
});

test('the simple mode replies when the tree has ended, also after a question', async () => {
  const execute = async (params, path) =>
    (await (await post({ method: 'tasks.execute', params }, 'operate', path)).json()).result;
  const ended = execute({ tasks: pair('simple', { asks: true }, { text: 'hi' }) }, '/');
  await eventually(async () => expect(await team.client.inbox(1)).toHaveLength(1));
  await team.answer((await team.client.inbox(1))[0], 'provide', { value: 7 });
  expect(await ended).toMatchObject({
    success: true,
    status: 'completed',
    result: { saw: 'hi' },
    tree: { id: 'simple', children: [{ status: 'completed', result: 7 }] },
  });

  const failing = { tasks: pair('simple-fails', { needs: 'never' }), wait: true };
  const error = expect.stringContaining('Not yet');
  expect(await execute(failing)).toMatchObject({ success: false, status: 'failed', error });
  expect((await execute({ tasks: pair('hasty'), wait: false }, '/')).status).toBe('started');
});

test('an operator cancels a run, or a draft', async () => {
  const { run_id } = await result('execute', { tasks: pair('c', { gate: 'never' }) });
  await team.untilNoted('worked', { taskId: 'c-child' });
  await rpc('create', pair('draft', {}));
  const task_ids = ['c', 'absent', 'draft-child'];
  expect((await rpc('cancel', { task_ids }, 'submit')).status).toBe(403);
  expect((await result('get', { task_id: 'c-child' })).status).toBe('in_progress');

  const replies = await result('cancel', { task_ids });
  expect(replies.map(({ status }) => status)).toEqual(['cancelled', 'failed', 'cancelled']);
  expect(await team.client.follow(run_id)).toMatchObject({ reason: 'Cancelled by ops.' });
  expect((await result('get', { task_id: 'draft-child' })).status).toBe('cancelled');
});

test('a draft runs without its cancelled tasks, and not at all without its root', async () => {
  await rpc('create', [...pair('part', {}), task('part-other', { parent_id: 'part' })]);
  await rpc('create', pair('whole', {}));
  await rpc('cancel', { task_ids: ['part-child', 'whole'] });
  expect((await rpc('execute', { task_id: 'whole' })).status).toBe(409);

  const { tasks } = await team.client.follow((await result('execute', { task_id: 'part' })).run_id);
  expect(tasks.map(({ state }) => state)).toEqual(['skipped', 'cancelled', 'succeeded']);
});

test('ids that are missing or taken are made anew, and lists show the newest first', async () => {
  await rpc('create', pair('l', {}));
  const again = await result('create', pair('l', {}));
  const unnamed = await result('create', task(undefined));
  expect(again.id).not.toBe('l');
  expect(again.dependencies).toEqual([{ id: again.children[0].id, required: true }]);

  const ids = async (params) => (await result('list', params)).map(({ id }) => id);
  expect(await ids({ limit: 3 })).toEqual([unnamed.id, again.id, 'l']);
  expect(await ids({ root_only: false, offset: 3, limit: 2 })).toEqual(['l', 'l-child']);
  expect(await ids({ status: 'in_progress' })).toEqual([]);
});

test.for([
  ['update', {}, 400, -32601, 'There is no method "tasks.update"'],
  ['create', task('x', { schemas: { method: 'wroker' } }), 400, -32602, 'Did you mean "worker"?'],
  ['create', task('x', { schemas: null }), 400, -32602, 'names no executor'],
  ['create', [task('x'), task('y')], 400, -32602, '2 roots'],
  ['create', task('x', { dependencies: ['gone'] }), 400, -32602, 'No single task has'],
  ['create', task('x', { depends_on: ['y'] }), 400, -32602, 'Did you mean "dependencies"'],
  ['create', task('x', { status: 'completed' }), 400, -32602, 'is completed, and would run'],
  ['create', task('x', { webhook_config: {} }), 400, -32602, 'calls no address'],
  ['execute', { tasks: [task('x')], webhook_config: {} }, 400, -32602, 'calls no address'],
  ['execute', {}, 400, -32602, 'Give either task_id or tasks'],
  ['tree', { task_id: 'x' }, 404, -32602, 'There is no task "x"'],
])('%s with %j is refused', async ([name, params, status, code, text]) => {
  const error = { code, data: expect.stringContaining(text) };
  expect(await rpc(name, params)).toMatchObject({ status, id: 7, error });
});

test('what is no request, or has no token, is refused', async () => {
  const codeOf = async (body) => (await (await post(body)).json()).error.code;
  expect([await codeOf('{'), await codeOf('[]')]).toEqual([-32700, -32600]);
  expect((await post({ method: 'tasks.list' }, 'wrong')).status).toBe(401);
});

test('retention erases a large draft and frees its id, but keeps a tree that runs', async () => {
  await rpc('execute', { tasks: pair('busy', { gate: 'never' }) });
  await team.untilNoted('worked', { taskId: 'busy-child' });
  const large = task('large', { inputs: { text: 'x'.repeat(700_000) } });
  expect((await result('create', large)).id).toBe('large');
  const manager = await team.connection.jetstreamManager();
  const stored = async (name) => (await manager.streams.info(`reeve_test_${name}`)).state.messages;
  expect(await stored('blobs')).toBeGreaterThan(0);

  const file = team.writeTeam({ ...definition, retention: '1s' }, 'brief.json');
  await team.startSupervisor({ file });
  await eventually(async () => {
    expect(await Promise.all(['trees', 'treelinks', 'blobs'].map(stored))).toEqual([1, 2, 0]);
  });
  expect((await result('list', {})).map(({ id }) => id)).toEqual(['busy']);
  expect((await result('create', task('large'))).id).toBe('large');
});

test('the methods are served at the root too, under the same tokens', async () => {
  const call = { method: 'tasks.get', params: { task_id: 'nobody' } };
  expect(await (await post(call, 'submit', '/')).json()).toMatchObject({ id: 7, result: null });
  expect((await post(call, 'wrong', '/')).status).toBe(401);
});
