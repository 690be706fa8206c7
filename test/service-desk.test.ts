import { expect, test } from 'vitest';
import { exampleInMemory } from './support/example';
import { calling, reporting, saying, toolCall } from 'reeve/testing';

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

const open = (context) => exampleInMemory(context, 'service-desk', 'team.yaml', script);

test('a request that the decider would drop goes to the fallback, and is answered', async (context) => {
  const desk = await open(context);
  const outcome = await desk.run({ goal: 'Our uploads keep failing' });
  expect(outcome.status, outcome.reason).toBe('succeeded');
  expect(outcome.tasks.map(({ id }) => id)).toEqual(['technician', 'responder']);
  expect(outcome.answer).toContain('above 2 GB');
});

test('a credit is issued once, and only if a person approves it', async (context) => {
  const desk = await open(context);
  const ask = () => desk.run({ goal: 'Linden Public Library was billed twice for March.' });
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
