// Work that is delivered again after a fault between two of its steps.
import { Declined } from 'reeve';
import { calling, saying, toolCall } from 'reeve/testing';
import { expect, test, vi } from 'vitest';
import { KnownWrites } from '../libs/runtime/src/known-writes';
import { inMemory } from './support/in-memory';

test('a worker that withdraws a declined write late hides no later payment', async (context) => {
  let thaw;
  const { withdraw } = KnownWrites.prototype;
  const frozen = vi.spyOn(KnownWrites.prototype, 'withdraw');
  context.onTestFinished(() => frozen.mockRestore());
  frozen.mockImplementationOnce(function (write) {
    thaw = () => withdraw.call(this, write);
    return new Promise(() => {});
  });

  const run = vi.fn(() => 'Paid.').mockRejectedValueOnce(new Declined('No funds.'));
  async function insist(_, { call }) {
    await call('pay', { amount: 40 }).catch(() => call('pay', { amount: 40 }));
    return { output: 'Paid.' };
  }
  const definition = {
    roles: {
      cashier: { handler: insist, tools: [{ name: 'pay', run }], timeout: '1s' },
      waker: { handler: () => thaw().then(() => ({ output: 'Thawed.' })) },
      clerk: { prompt: 'Pay.', tools: ['pay'] },
    },
    tasks: [
      { id: 'pay', role: 'cashier' },
      { id: 'thaw', role: 'waker', dependsOn: ['pay'] },
      { id: 'again', role: 'clerk', dependsOn: ['thaw'] },
    ],
  };
  const team = await inMemory(context, definition, ({ turn }) =>
    turn === 0 ? calling(toolCall('pay', { amount: 40 })) : saying('Paid.'),
  );

  const { questions } = await team.run({ goal: 'Pay 40' });
  expect(questions).toMatchObject([{ kind: 'approval', task: 'again' }]);
  expect(run).toHaveBeenCalledTimes(2);
});

test('a rerun that was stored just before a fault still joins its thread', async (context) => {
  const team = await inMemory(context, {
    roles: { clerk: { handler: () => ({ output: 'Done.' }) } },
    tasks: [{ id: 'work', role: 'clerk' }],
  });
  const first = await team.run({ thread: 'chat' });
  await expect
    .poll(async () => (await team.bus.lines.last('=thread-chat')).record.runIds)
    .toEqual([]);

  const update = vi.spyOn(team.bus.lines, 'update');
  update.mockRejectedValueOnce(new Error('The bus is away.'));
  expect(await team.rerun(first, { from: 'work' })).toMatchObject({ status: 'succeeded' });
  expect(update.mock.settledResults[0].type).toBe('rejected');
});
