// Loops, waits and undoing, through the real supervisor and workers.
import { calling, saying, toolCall } from 'reeve/testing';
import { expect, test, vi } from 'vitest';
import { eventually } from './scenarios/stage';
import { inMemory } from './support/in-memory';

function books() {
  const calls = [];
  const tool = (name) => ({
    name,
    run: (args, { idempotencyKey: key }) => ({ id: calls.push({ name, args, key }) }),
  });
  return { calls, tool };
}

test('an undone payment is made anew by a rerun, under a new key', async (context) => {
  const { calls, tool } = books();
  let isLedgerUp = false;
  const book = ({ inputs }) => (isLedgerUp ? { output: inputs.pay } : { status: 'failed' });
  const [pay, reverse] = [tool('pay'), tool('reverse')];
  const team = await inMemory(context, {
    tools: { pay: { undo: { tool: 'reverse', inputs: { payment: '{{value.id}}' } } } },
    roles: { cashier: { tools: [pay] }, auditor: { tools: [reverse] }, clerk: { handler: book } },
    tasks: [
      { id: 'pay', role: 'cashier', tool: 'pay', inputs: { amount: 40 } },
      { id: 'book', role: 'clerk', dependsOn: ['pay'] },
    ],
  });

  const failed = await team.run();
  expect(failed.tasks[0].writes).toMatchObject([{ state: 'undone' }]);
  isLedgerUp = true;
  expect(await team.rerun(failed)).toMatchObject({ status: 'succeeded', output: { id: 3 } });
  expect(calls).toMatchObject([
    { name: 'pay' },
    { name: 'reverse', args: { payment: 1 } },
    { name: 'pay' },
  ]);
  expect(calls[2].key).not.toBe(calls[0].key);
});

test.concurrent.for([
  ['finds it', () => ({ done: true, value: { id: 7 } }), 'undone', undefined],
  ['finds nothing', () => ({ done: false }), 'declined', undefined],
  ['fails', () => Promise.reject(new Error('Still pending.')), 'unknown', /Still pending/],
])('before a write in doubt is undone, verify %s', async ([, look, state, asked], context) => {
  const { calls, tool } = books();
  const looks = [];
  let isBankUp = false;
  const pay = {
    name: 'pay',
    run(...given) {
      tool('pay').run(...given);
      throw new Error('Gateway timeout.');
    },
    verify(args, { idempotencyKey: key }) {
      if (!isBankUp) throw new Error('The bank is down.');
      looks.push({ name: 'pay', args, key });
      return look();
    },
  };
  const team = await inMemory(context, {
    tools: { pay: { undo: { tool: 'reverse', inputs: { payment: '{{value.id}}' } } } },
    roles: { cashier: { tools: [pay, tool('reverse')], timeout: '4s' } },
    tasks: [{ id: 'pay', role: 'cashier', tool: 'pay', inputs: { amount: 40 } }],
  });
  const { runId } = await team.run();
  isBankUp = true;
  await team.client.cancel(runId);

  const outcome = await eventually(async () => {
    const now = await team.client.outcome(runId);
    expect(asked ? now.questions[0].text : now.status).toMatch(asked ?? 'cancelled');
    return now;
  });
  expect(outcome.tasks[0].writes).toMatchObject([{ state }]);
  expect(looks[0]).toEqual(calls[0]);
  expect(calls.slice(1)).toMatchObject(state === 'undone' ? [{ args: { payment: 7 } }] : []);
  if (!asked) return;

  await team.answer(outcome, 'done', { value: { id: 8 } });
  expect(calls.slice(1)).toMatchObject([{ name: 'reverse', args: { payment: 8 } }]);
});

test('an undo never gets the mask of a secret in place of the secret', async (context) => {
  const { calls, tool } = books();
  vi.stubEnv('BANK_TOKEN', 'tok9f8e7d6c5b4a39281706');
  context.onTestFinished(() => vi.unstubAllEnvs());
  const pay = { name: 'pay', run: () => ({ link: `/payments/7?t=${process.env.BANK_TOKEN}` }) };
  const team = await inMemory(context, {
    secrets: ['BANK_TOKEN'],
    tools: { pay: { undo: { tool: 'reverse', inputs: { link: '{{value.link}}' } } } },
    roles: {
      cashier: { tools: [pay, tool('reverse')] },
      clerk: { handler: () => ({ status: 'failed' }) },
    },
    tasks: [
      { id: 'pay', role: 'cashier', tool: 'pay' },
      { id: 'book', role: 'clerk', dependsOn: ['pay'] },
    ],
  });

  const { questions } = await team.run();
  expect(calls).toEqual([]);
  expect(questions[0].text).toContain('[BANK_TOKEN] only masks a secret');
});

test("a model's write in each round of a loop is a new one, and asks nobody", async (context) => {
  const { calls, tool } = books();
  const verify = () => ({ output: { healthy: calls.length === 3 } });
  const tasks = [
    { id: 'restart', role: 'operator' },
    { id: 'settle', dependsOn: ['restart'], wait: { for: '20ms', signal: 'resolved' } },
    { id: 'verify', role: 'verifier', dependsOn: ['settle'] },
  ];
  const team = await inMemory(
    context,
    {
      roles: {
        operator: { prompt: 'Restart it.', tools: [tool('restart')] },
        verifier: { handler: verify },
      },
      tasks: [{ id: 'fix', repeat: { max: 3, until: { 'verify.healthy': true } }, tasks }],
    },
    ({ turn }) => (turn === 0 ? calling(toolCall('restart', {})) : saying('Restarted.')),
  );

  expect(await team.run()).toMatchObject({ status: 'succeeded', output: { healthy: true } });
  expect(new Set(calls.map(({ key }) => key)).size).toBe(3);
});
