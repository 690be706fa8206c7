import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { taskOf } from './support/deployment';
import { exampleInMemory } from './support/example';
import { block, planning } from './support/led-team';
import { calling, reporting, saying, toolCall } from 'reeve/testing';

/** The specialists know only what their tools and their inputs tell them. */
function specialist({ offered, turn, brief, replies, refs }) {
  if (offered.includes('crm_accounts')) {
    if (turn === 0) return calling(toolCall('crm_accounts', { renewsWithinDays: 30 }));
    return reporting({ accounts: replies[0].value }, refs);
  }
  const addresses = /^Inputs:\n.*/m.exec(brief)[0].match(/\w+@[\w.]+/g);
  if (turn === 0) return calling(...addresses.map((from) => toolCall('email_inbox', { from })));
  if (turn > 1) return reporting(`Wrote to ${addresses.join(' and ')}.`, refs);

  const emails = addresses.map((to, index) => {
    const subject = replies[index].value[0]?.subject ?? 'Renewal';
    return { to, subject, body: 'Your plan renews soon.' };
  });
  return calling(...emails.map((email) => toolCall('email_send', email)));
}

function open(context, teamFile, coordinator) {
  return exampleInMemory(context, 'crm-email', teamFile, (request) =>
    request.offered.includes('report_result') ? specialist(request) : coordinator(request),
  );
}

test('the two team files differ only in their pattern', () => {
  const read = (file) => parse(readFileSync(`examples/crm-email/${file}`, 'utf8'));
  expect(read('team.converse.yaml')).toEqual({ ...read('team.yaml'), pattern: 'converse' });
});

test('under plan, the accounts that are due get an email', async (context) => {
  const team = await open(context, 'team.yaml', () =>
    planning(
      { id: 'due', role: 'crm', objective: 'Find the accounts that renew within 30 days.' },
      {
        id: 'remind',
        role: 'mailer',
        objective: 'Remind each of its renewal.',
        dependsOn: ['due'],
        tools: ['email.inbox', 'email.send'],
      },
    ),
  );
  const outcome = await team.run({ goal: 'Remind the accounts that renew within 30 days' });
  expect(outcome.status, outcome.reason).toBe('succeeded');
  expect(taskOf(outcome, 'remind').writes).toHaveLength(2);
  expect(team.recorded('outbox.jsonl').sort((a, b) => a.to.localeCompare(b.to))).toMatchObject([
    { to: 'office@linden.example.com', subject: 'Renewal' },
    { to: 'purchasing@harbour.example.com', subject: 'Seats' },
  ]);
});

test('under converse, a second request uses what the first one found', async (context) => {
  const team = await open(context, 'team.converse.yaml', ({ turn, brief, body }) => {
    if (turn > 0) return saying(body.messages.at(-1).content.split('\n').at(-1));
    return brief.includes('Remind the largest')
      ? block(`print(await delegate_to_mailer('Send a reminder.', { account: accounts[0] }));`)
      : block(`const { accounts } = await delegate_to_crm('Find those due within 30 days.');
          print(accounts.reduce((sum, { annualValue }) => sum + annualValue, 0));`);
  });
  const ask = (goal) => team.run({ goal, thread: 'renewals' });

  expect(await ask('What are the renewals of the next 30 days worth?')).toMatchObject({
    status: 'succeeded',
    answer: '19600',
  });
  expect(team.recorded('outbox.jsonl')).toEqual([]);

  const to = 'purchasing@harbour.example.com';
  expect((await ask('Remind the largest of them')).answer).toBe(`Wrote to ${to}.`);
  expect(team.recorded('outbox.jsonl')).toMatchObject([{ to }]);
});
