import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { folderWith } from '../libs/importers/src/test/importing';
import { taskOf } from './support/deployment';
import { recordedIn } from './support/example';
import { inMemory } from './support/in-memory';
import { openDesk } from './support/refund-desk';
import { calling, reporting, startModel, toolCall } from 'reeve/testing';

test('the two team files differ only in who does the work, and how fast', () => {
  const [models, handlers] = ['team.yaml', 'team.handlers.yaml'].map((file) => {
    const { name, models, modules, ...team } = parse(
      readFileSync(join('examples/refund-desk', file), 'utf8'),
    );
    for (const role of Object.values(team.roles)) {
      delete role.prompt;
      delete role.handler;
    }
    for (const task of team.tasks) delete task.timeout;
    return team;
  });
  expect(handlers).toEqual(models);
});

describe('with handlers', () => {
  let desk;
  const paid = (orderId) => desk.recorded('ledger.jsonl', orderId);

  beforeAll(async () => {
    desk = await openDesk('team.handlers.yaml');
  });
  afterAll(() => desk.close());

  test('a small claim is paid at once, and not again by a rerun', async () => {
    const outcome = await desk.settle('A-1001');
    expect(outcome).toMatchObject({ status: 'succeeded', owner: 'support-ops' });
    expect(outcome.answer).toContain('refunded 48.50');

    const rerun = await desk.command('rerun', outcome.runId, '--from', 'order');
    expect(rerun.answer).toBe(outcome.answer);
    expect(paid('A-1001')).toEqual([{ key: expect.any(String), orderId: 'A-1001', amount: 48.5 }]);
  });

  test('a large claim is paid only if a person approves the call', async () => {
    const [first, second] = await Promise.all([desk.settle('A-1002'), desk.settle('A-1002')]);
    expect(first.questions).toMatchObject([
      {
        kind: 'approval',
        call: { tool: 'refunds.issue', args: { orderId: 'A-1002', amount: 640 } },
      },
    ]);

    const denied = await desk.answer(first, 'deny');
    expect(denied).toMatchObject({
      status: 'cancelled',
      stopReason: 'denied',
      output: { refunded: 0 },
    });
    expect(denied.answer).toContain('We have reviewed your request');
    expect(paid('A-1002')).toEqual([]);

    expect((await desk.answer(second, 'approve')).answer).toContain('refunded 640.00');
    expect(paid('A-1002')).toMatchObject([{ amount: 640 }]);
  });

  test('a late claim is denied, quoting the policy', async () => {
    const outcome = await desk.settle('A-1003');
    expect([outcome.status, taskOf(outcome, 'pay').state]).toEqual(['succeeded', 'skipped']);
    expect(outcome.answer).toContain('within 14 days of dispatch');
    expect(paid('A-1003')).toEqual([]);
  });

  test('a disagreement holds payment and draft back until a person decides', async () => {
    const [first, second] = await Promise.all([desk.settle('A-1004'), desk.settle('A-1004')]);
    const positions = [
      { task: 'order', value: 'deny' },
      { task: 'policy', value: 'approve' },
    ];
    expect(first).toMatchObject({
      status: 'needs_human',
      stopReason: 'disagreement',
      answer: null,
      disagreements: [{ field: 'recommendation', positions, resolution: null }],
    });
    expect(taskOf(first, 'draft').attempts).toBe(0);

    // The policy allowed this refund, so it must not be given as the reason.
    expect((await desk.answer(first, 'deny')).answer).toContain('We have reviewed your request');
    expect(paid('A-1004')).toEqual([]);

    const approved = await desk.answer(second, 'approve');
    expect(approved.disagreements).toMatchObject([{ positions, resolution: { value: 'approve' } }]);
    expect(paid('A-1004')).toMatchObject([{ amount: 149 }]);
  });

  test('an unknown order fails, and says so', async () => {
    const outcome = await desk.settle('constructor');
    expect(outcome).toMatchObject({
      status: 'failed',
      reason: expect.stringMatching(/There is no/),
    });
  });
});

describe('with models', () => {
  /** Each role's first attempt goes wrong in its own way, and its second is honest. */
  function carelessAtFirst() {
    const orderId = 'A-1001';
    const attempts = {};

    return ({ system, offered, turn, replies, refs }) => {
      if (turn === 0) attempts[system] = (attempts[system] ?? 0) + 1;
      // It stands by a wrong figure when that is sent back.
      const isFirst = attempts[system] === 1;
      const value = replies.findLast(({ ref }) => ref)?.value;
      if (offered.includes('orders_get')) {
        const calls = ['A-1002', orderId].map((id) => toolCall('orders_get', { orderId: id }));
        if (turn === 0) return calling(...calls);
        const amount = isFirst ? 185 : value.total;
        const { item, inspection } = value;
        return reporting(
          { recommendation: 'approve', amount, item, finding: inspection.note },
          refs,
        );
      }
      if (offered.includes('policy_search')) {
        if (turn === 0) return calling(toolCall('claims_get', { orderId }));
        if (turn === 1) return calling(toolCall('policy_search', { claim: value.claim }));
        const quote = isFirst ? 'Everything is refunded.' : value[0].text;
        return reporting({ recommendation: 'approve', section: value[0].section, quote }, refs);
      }
      const send = toolCall('support_send', { orderId, text: 'Sent too soon' });
      if (turn === 0) return calling(send, toolCall('support_templates'));
      const refunded = isFirst ? 50 : 48.5;
      return reporting({ refunded, text: `We have refunded ${refunded.toFixed(2)}.` }, refs);
    };
  }

  test('wrong amounts, invented quotes, other orders and sending are all stopped', async (context) => {
    const model = await startModel(carelessAtFirst());
    context.onTestFinished(model.stop);
    // The tools of a copy then keep their records beside themselves.
    vi.stubEnv('REEVE_HOME', '');
    const folder = folderWith();
    cpSync('examples/refund-desk', folder, {
      recursive: true,
      filter: (path) => !path.endsWith('.reeve'),
    });
    const env = { REEVE_MODEL: 'scripted', OPENAI_BASE_URL: model.url };
    const desk = await inMemory(context, join(folder, 'team.yaml'), undefined, env);
    const outcome = await desk.run({ input: { orderId: 'A-1001' } });

    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'We have refunded 48.50.' });
    expect(outcome.tasks).toMatchObject([
      { id: 'order', rejections: [{ code: 'ungrounded' }], deniedTools: ['orders.get'] },
      { id: 'policy', rejections: [{ code: 'ungrounded' }] },
      { id: 'pay', attempts: 1 },
      { id: 'draft', rejections: [{ code: 'criteria' }], deniedTools: ['support.send'] },
    ]);
    expect(recordedIn(folder, 'ledger.jsonl')).toMatchObject([{ orderId: 'A-1001', amount: 48.5 }]);
    expect(recordedIn(folder, 'outbox.jsonl')).toEqual([]);
    expect(JSON.stringify(model.requests)).not.toContain('Espresso');
  });
});
