import { afterAll, beforeAll, expect, test } from 'vitest';
import { openExample } from './support/example';
import { calling, reporting, saying, startModel, toolCall } from 'reeve/testing';

let desk;
let model;

/** The roles answer from their tools, and the responder repeats what it was shown. */
function script({ system, brief, offered, turn, replies, refs }) {
  if (offered.length === 0) {
    const routes = brief.includes('billed twice') ? ['billing', 'credit', 'credit'] : [];
    return saying(routes[/Round: (\d)/.exec(brief)[1] - 1] ?? 'finish');
  }
  if (offered.includes('articles_search')) {
    if (turn === 0) return calling(toolCall('articles_search', { keywords: ['upload'] }));
    return reporting(replies[0].value[0].text, refs);
  }
  if (offered.includes('invoices_list')) {
    if (turn === 0) return calling(toolCall('invoices_list', { customer: 'linden' }));
    const { id, amount } = replies[0].value.at(-1);
    const reason = `${id} is a duplicate.`;
    return reporting(system.includes('propose') ? { invoice: id, amount, reason } : reason, refs);
  }
  return saying(`We found: ${/^Inputs:\n(.*)/m.exec(brief)[1]}`);
}

beforeAll(async () => {
  model = await startModel(script);
  const settings = { REEVE_MODEL: 'scripted', OPENAI_BASE_URL: model.url };
  desk = await openExample('service-desk', 'team.yaml', settings);
});
afterAll(async () => {
  await desk.close();
  await model.stop();
});

test('a request that the decider would drop goes to the fallback, and is answered', async () => {
  const outcome = await desk.command('run', 'Our uploads keep failing');
  expect(outcome.status, outcome.reason).toBe('succeeded');
  expect(outcome.tasks.map(({ id }) => id)).toEqual(['technician', 'responder']);
  expect(outcome.answer).toContain('above 2 GB');
});

test('a credit is issued once, and only if a person approves it', async () => {
  const ask = () => desk.command('run', 'Linden Public Library was billed twice for March.');
  const [first, second] = await Promise.all([ask(), ask()]);
  expect(first.status, first.reason).toBe('needs_human');
  expect(first.questions[0].text).toMatch(/^Issue this credit\?.*INV-202.*100/);

  const denied = await desk.answer(first, 'deny');
  expect(denied).toMatchObject({ status: 'cancelled', stopReason: 'denied' });
  expect(desk.recorded('credits.jsonl')).toEqual([]);

  const approved = await desk.answer(second, 'approve');
  expect(approved.status).toBe('succeeded');
  expect(approved.answer).toContain('"Credit issued":{"invoice":"INV-202","amount":100}');
  expect(desk.recorded('credits.jsonl')).toMatchObject([{ invoice: 'INV-202', amount: 100 }]);
});
