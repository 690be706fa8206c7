// Approvers, from the worker's question to the token that answers it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { proofOfAnswer } from '@reeve/contracts';
import { connect, start as startTeam, z } from 'reeve';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { apiOf } from './support/api';
import { deploy } from './support/deployment';
import { inMemory } from './support/in-memory';

const FINANCE = ['cfo', 'controller', 'treasurer'];
const tokenOf = (name) => `secret-of-${name}`;
const env = {
  REEVE_API_TOKEN: ['cfo', 'controller', 'ops'].map((name) => `${name}:${tokenOf(name)}`).join(),
  REEVE_SUBMIT_TOKEN: `treasurer:${tokenOf('treasurer')}`,
};
const as = (name) => ({ token: tokenOf(name) });

describe('in memory', () => {
  function deskOf(paid, approval, { calls = 1, ...tool } = {}) {
    const pay = { name: 'pay', run: ({ amount }) => paid.push(amount), ...tool };
    async function handler(_, { call }) {
      for (let made = 0; made < calls; made++) await call('pay', { amount: '300' });
      return { output: 'paid' };
    }
    return {
      approvers: { finance: FINANCE },
      tools: { pay: { approval } },
      roles: { clerk: { tools: [pay], handler, attempts: 1 } },
      tasks: [{ id: 'pay', role: 'clerk' }],
    };
  }
  const start = (context, ...desk) => inMemory(context, deskOf(...desk), undefined, env);
  const ONE = [{ by: 'finance' }];
  const TWO = [{ by: 'finance', count: 2 }];

  test('no message on the bus can claim a name, or use a proof twice', async (context) => {
    const paid = [];
    const team = await start(context, paid, ONE);
    const waiting = await team.run();
    const [question] = waiting.questions;
    const answer = { questionId: question.id, choice: 'approve', answerId: 'one', by: 'cfo' };
    const forgeries = [
      { isVerified: true },
      { proof: proofOfAnswer(tokenOf('cfo'), 'test', question, { ...answer, choice: 'deny' }) },
      { proof: proofOfAnswer(tokenOf('cfo'), 'test', { ...question, askedAt: 0 }, answer) },
    ];
    const refusals = [];
    team.bus.refusals.listen('*', ({ kind }) => refusals.push(kind));
    for (const forgery of forgeries) {
      const { runId } = question;
      await team.bus.commands.publish(runId, { type: 'answer', runId, ...answer, ...forgery });
    }

    await expect.poll(() => refusals).toEqual(['forbidden', 'forbidden', 'forbidden']);
    await expect(team.answer(waiting, 'approve', as('treasurer'))).rejects.toThrow(/not know/);
    expect(paid).toEqual([]);
    expect((await team.answer(waiting, 'approve', as('cfo'))).status).toBe('succeeded');
    expect(JSON.stringify(await team.client.events(waiting.runId))).not.toMatch(/secret-of|proof/);
  });

  test.for([
    ['anybody', true, {}],
    ['one member', ONE, as('cfo')],
  ])('an approval by %s does not meet a later rule for two', async ([, rule, who], context) => {
    const paid = [];
    const team = await start(context, paid, rule);
    const waiting = await team.run();
    await team.update(deskOf(paid, TWO));

    const again = await team.answer(waiting, 'approve', who);
    expect(again.questions[0].approvers).toMatchObject([{ count: 2 }]);
    await team.answer(again, 'approve', as('cfo'));
    expect(paid).toEqual([]);
    await team.answer(again, 'approve', as('controller'));
    expect(paid).toEqual(['300']);
  });

  test("an update does not loosen a run's rule", async (context) => {
    const team = await start(context, [], ONE, { calls: 2 });
    const waiting = await team.run();
    await team.update(deskOf([], false, { calls: 2 }));

    const repeat = await team.answer(waiting, 'approve', as('cfo'));
    await expect(team.answer(repeat, 'approve', as('ops'))).rejects.toThrow(/1 of finance/);
  });

  test('only the group may have a write of unknown outcome made again', async (context) => {
    let tries = 0;
    const run = () => (++tries === 1 ? Promise.reject(new Error('No reply')) : 'sent');
    const team = await start(context, [], ONE, { run });
    const doubt = await team.answer(await team.run(), 'approve', as('cfo'));

    await expect(team.answer(doubt, 'retry', as('ops'))).rejects.toThrow(/1 of finance/);
    expect((await team.answer(doubt, 'retry', as('controller'))).status).toBe('succeeded');
    expect(tries).toBe(2);
  });

  test('a call that no longer fits its tool says so, and cannot be approved', async (context) => {
    const team = await start(context, [], true);
    const waiting = await team.run();
    await team.update(deskOf([], true, { input: z.object({ cents: z.int() }) }));

    const misfit = expect.stringMatching(/no longer fits pay.*cents/);
    expect(await team.client.inbox(5)).toMatchObject([{ misfit }]);
    expect((await team.client.outcome(waiting.runId)).questions).toMatchObject([{ misfit }]);
    await expect(team.answer(waiting, 'approve')).rejects.toThrow(/no longer fits/);

    await team.update(deskOf([], true));
    expect((await team.answer(waiting, 'approve')).status).toBe('succeeded');
  });

  test.for(['approve', 'deny'])(
    'an argument that an update drops is asked about: %s',
    async (choice, context) => {
      const paid = [];
      const team = await start(context, paid, true);
      const waiting = await team.run();
      await team.update(deskOf(paid, true, { input: z.object({ part: z.string().optional() }) }));

      const again = await team.answer(waiting, 'approve');
      expect(again.questions[0].text).toContain(
        'pay does not take "amount", and would run without',
      );
      expect(paid).toEqual([]);
      const { questions } = await team.answer(again, choice);
      expect([questions, paid]).toEqual([[], choice === 'approve' ? [undefined] : []]);
    },
  );

  test('a denial of that question holds after a rollback', async (context) => {
    const paid = [];
    const team = await start(context, paid, true);
    const waiting = await team.run();
    await team.update(deskOf(paid, true, { input: z.object({}) }));
    const again = await team.answer(waiting, 'approve');
    await team.update(deskOf(paid, true));

    expect(await team.answer(again, 'deny')).toMatchObject({ stopReason: 'denied' });
    expect(paid).toEqual([]);
  });

  test('a value that its tool converts still fits after an update', async (context) => {
    const paid = [];
    const input = z.object({ amount: z.coerce.number() });
    const team = await start(context, paid, true, { input });
    const waiting = await team.run();
    await team.update(deskOf(paid, true, { input: input.extend({ memo: z.string().optional() }) }));

    await team.answer(waiting, 'approve');
    expect(paid).toEqual([300]);
  });

  test.for([
    [[{ by: 'finanse' }], /Did you mean "finance"/],
    [[{ by: 'finance', count: 4 }], /has 3 member/],
    [[{ count: 2 }], /Add "by"/],
    [[{ by: 'finance', cuont: 2 }], /cuont/],
    [{ by: 'finance' }, /goes in a list/],
  ])('the rule %j is refused', async ([approval, message], context) => {
    await expect(start(context, [], approval)).rejects.toThrow(message);
  });
});

describe('deployed', () => {
  const module = `
export const tools = [{ name: 'pay', run: ({ order }) => (note(order), 'paid') }];`;
  const definition = {
    approvers: { finance: FINANCE },
    tools: { pay: { approval: [{ by: 'finance', count: 2 }] } },
    roles: { clerk: { tools: ['pay'] } },
    tasks: [{ id: 'pay', role: 'clerk', tool: 'pay', inputs: { order: '{{goal}}' } }],
  };
  let team;

  beforeAll(async () => {
    team = await deploy({ team: definition, module, env });
  });
  afterAll(() => team?.stop());

  const apiAs = (name) => apiOf(team.services('supervisor')[0], tokenOf(name));
  const ask = async (id) => (await team.run({ id, goal: id })).questions[0].id;
  const approve = (name, id) =>
    apiAs(name).post(`/v1/questions/${id}/answer`, { choice: 'approve' });

  test('the supervisor warns of a member whose token cannot answer', () => {
    const { stdout, stderr } = team.services('supervisor')[0].output;
    expect(stdout + stderr).toMatch(/"members":\["treasurer"\]/);
  });

  test('HTTP refuses an outsider, and shows who has approved', async () => {
    const id = await ask('http');

    expect(await approve('ops', id)).toMatchObject({
      status: 403,
      body: { detail: expect.stringContaining('2 of finance (cfo, controller, treasurer)') },
    });
    expect((await approve('cfo', id)).status).toBe(200);
    expect((await approve('cfo', id)).status).toBe(409);
    await team.client.follow('http');
    const { items } = (await apiAs('ops').get('/v1/questions')).body;
    expect(items).toMatchObject([{ id, approvedBy: ['cfo'] }]);

    await approve('controller', id);
    await team.client.follow('http');
    expect(team.notes('http')).toHaveLength(1);
  });

  test('neither the token of a goal nor that of its rerun can approve', async () => {
    await apiAs('cfo').post('/v1/runs', { id: 'own', goal: 'own', caller: 'somebody' });
    await team.client.follow('own');
    await team.client.cancel('own');
    await team.client.follow('own');
    await apiAs('controller').post('/v1/runs/own/rerun', { id: 'own-again' });
    const [question] = (await team.client.follow('own-again')).questions;

    expect(question.text).toMatch(/cannot be met/);
    for (const name of ['cfo', 'controller']) {
      expect((await approve(name, question.id)).body.detail).toMatch(/asked for this run/);
    }
  });

  test('A2A and the SDK answer by the same rule', async () => {
    const id = await ask('mixed');
    async function send(name) {
      const message = {
        messageId: 'm',
        role: 'ROLE_USER',
        taskId: 'mixed',
        parts: [{ text: 'approve' }],
      };
      const call = { jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } };
      return (await apiAs(name).post('/a2a', call, { 'a2a-version': '1.0' })).body;
    }
    expect((await send('ops')).error.message).toMatch(/ops may not approve/);
    expect(JSON.stringify((await send('cfo')).result)).toMatch(/Approved so far by cfo/);

    const { NATS_USER: user, NATS_PASSWORD: password } = team.loginOf('client');
    const sdk = await connect('test', { address: { url: team.nats.url, user, password } });
    try {
      await expect(sdk.answer(id, 'approve', { by: 'controller' })).rejects.toThrow(/API token/);
      await expect(sdk.answer(id, 'approve', as('ops'))).rejects.toThrow(/ops may not/);
      const run = await sdk.answer(id, 'approve', as('controller'));
      expect((await run.wait()).status).toBe('succeeded');
    } finally {
      await sdk.close();
    }
  });

  test('the CLI needs a token, and an approval outlives its supervisor', async () => {
    const answer = ['answer', await ask('cli'), 'approve'];

    expect((await team.reeve(answer, { env: { USER: 'cfo' } })).stderr).toMatch(/API token/);
    const first = await team.reeve(answer, { env: { REEVE_TOKEN: tokenOf('cfo') } });
    expect(first.stdout).toMatch(/Approved by cfo/);

    await team.killAll('supervisor');
    await team.startSupervisor();
    expect((await team.reeve([...answer, '--token', tokenOf('controller')])).code).toBe(0);
    expect(team.notes('cli')).toHaveLength(1);
  });

  test("the SDK's own supervisor knows the tokens of its env", async ({ onTestFinished }) => {
    const file = team.writeTeam({ ...definition, name: 'hosted' }, 'hosted.json');
    const hosted = await startTeam(file, { address: team.nats.url, env });
    onTestFinished(() => hosted.close());
    const [{ id }] = (await hosted.invoke('hosted')).questions;

    await hosted.answer(id, 'approve', as('cfo'));
    await (await hosted.answer(id, 'approve', as('controller'))).wait();
    expect(team.notes('hosted')).toHaveLength(1);
  });

  test("an eval case's approval stands for all the members that it takes", async () => {
    const file = join(team.folder, 'cases.json');
    const answers = [{ choice: 'approve' }];
    writeFileSync(
      file,
      JSON.stringify([{ goal: 'eval', answers, expected: { final_status: 'succeeded' } }]),
    );

    expect(await team.reeve(['eval', file, '--no-baseline'])).toMatchObject({ code: 0 });
  });
});
