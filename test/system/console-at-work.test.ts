// The console on a busy day: many questions, several approvers, and things that fail or hang.
import { failing, hanging, startModel } from 'reeve/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { deploy } from '../support/deployment';
import { startNats } from '../support/nats';
import {
  article,
  button,
  confirm,
  inspect,
  region,
  screenshot,
  shows,
  startBrowser,
  visit,
} from './browser';

const module = `
import { mkdirSync, writeFileSync } from 'node:fs';
export const handlers = {
  work({ inputs: { says = 'done', usage, files = [], order } }, context) {
    if (order?.endsWith('7') && !isOpen('mended')) throw new Error('No such account');
    for (const file of files) {
      mkdirSync(context.workspace + '/' + file.split('/')[0]);
      writeFileSync(context.workspace + '/' + file, 'Notes\\n');
    }
    return { output: says, evidenceRefs: ['goal'], usage };
  },
};
export const tools = [
  { name: 'refund', run: (args) => (note('refund', args), 'Refunded.') },
  { name: 'wire', run: () => 'Sent.' },
  { name: 'lookup', effect: 'read', run: () => new Promise(() => {}) },
  { name: 'scale', run: () => ({ change: 7 }) },
  { name: 'revert', run: () => 'Reverted.' },
];`;

const definition = {
  teams: { audit: '../audit/team.yaml' },
  approvers: { finance: ['ann', 'bob'] },
  tools: {
    refund: { approval: true },
    wire: { approval: [{ by: 'finance', count: 2 }] },
    scale: { undo: { tool: 'revert', inputs: { change: '{{value.change}}' } } },
  },
  roles: {
    clerk: {
      handler: 'work',
      tools: ['workspace.write'],
      attempts: 1,
      concurrency: 16,
    },
    cashier: { tools: ['refund', 'wire', 'lookup', 'scale'], concurrency: 16 },
    writer: { prompt: 'Write.', model: 'priced' },
  },
  breaker: { failures: 100 },
};
const env = { REEVE_API_TOKEN: 'ann:a+b/c=,bob:bob,eve:eve', REEVE_SUBMIT_TOKEN: 'shop:shop' };

let browser, nats, model, team, audit;
let reply = hanging;

beforeAll(async () => {
  [browser, nats, model] = await Promise.all([
    startBrowser(),
    startNats(),
    startModel(() => reply()),
  ]);
  const priced = { model: 'scripted', baseUrl: model.url, price: { input: 3, output: 15 } };
  [team, audit] = await Promise.all([
    deploy({ team: { ...definition, models: { priced } }, module, env, nats }),
    deploy({
      team: { name: 'audit', roles: { clerk: { handler: 'work' } }, tasks: [task('check')] },
      module,
      nats,
      start: false,
    }),
  ]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), team?.stop(), audit?.stop(), model?.stop()]);
  await nats?.stop();
});

const task = (id, fields = {}) => ({
  id,
  role: fields.tool ? 'cashier' : 'clerk',
  objective: 'Work',
  ...fields,
});
const main = (page) => page.getByRole('main');
const statusOf = (page) => page.getByRole('status', { name: 'Status' });
const refunded = (order) => team.notes('refund').filter(({ orderId }) => orderId === order);

async function open(address, token = 'a+b/c=') {
  const [{ port }] = team.services('supervisor');
  const { page } = await visit(browser, `http://127.0.0.1:${port}/#token=${token}`);
  await page.evaluate(`location.hash = '#/${address}'`);
  return page;
}

async function watch(goal, query = '') {
  return open(`runs/${await team.client.submit({ goal: 'Work', ...goal })}${query}`);
}

/** A run that waits for the approval of a refund. Gives its question's id. */
async function claim(orderId, goal = {}, options?) {
  const tasks = [task('pay', { tool: 'refund', inputs: { orderId, amount: 640 } })];
  const given = { goal: 'Settle this claim', input: { orderId }, tasks, ...goal };
  return (await team.client.follow(await team.client.submit(given, options))).questions[0].id;
}

test('an answer that comes second leaves a notice, wherever the person has gone', async () => {
  await claim('C-0');
  const questionId = await claim('C-1');
  const page = await open(`inbox?question=${questionId}`);
  const held = new Promise((resolve) => page.route('**/answer', resolve));
  await button(page, 'Deny').click();
  await team.client.answer({ questionId, choice: 'approve', token: 'bob', note: 'Checked' });
  await page.getByRole('option').first().click();
  await (await held).continue();

  const notice = page.getByRole('alert');
  await shows(notice, 'Your answer “deny” did not count', '"approve" by bob', 'orderId C-1');
  await page.reload();
  await notice.getByRole('link').click();
  await shows(article(page, 'Approve a call'), 'Answered “approve” by bob', 'Note: Checked');
  await inspect(page, 'second');
  await button(page, 'Dismiss').click();
  expect(await notice.count()).toBe(0);
});

test('a supervisor that hangs makes the page stale, and an answer in doubt is followed up', async () => {
  const questionId = await claim('C-2');
  const page = await open(`inbox?question=${questionId}`);
  await page.clock.install();
  await page.reload();
  await button(page, 'Approve').click({ trial: true });
  const [supervisor] = team.services('supervisor');
  onTestFinished(() => supervisor.kill('SIGCONT'));
  await supervisor.kill('SIGSTOP');
  await button(page, 'Approve').click();
  await shows(main(page), 'Sending…');
  for (const seconds of [3, 6, 30]) await page.clock.fastForward(seconds * 1000);
  await shows(main(page), 'This page is out of date', 'may or may not have counted');
  await button(page, 'Approve').click({ trial: true });
  await screenshot(page, 'stale');

  await supervisor.kill('SIGCONT');
  // The request was cut off, so the supervisor may have dropped it.
  await team.client.answer({ questionId, choice: 'approve', token: 'a+b/c=' }).catch(() => {});
  await shows(main(page), 'Your answer “approve” counted after all');
  await expect.poll(() => page.getByRole('alert').count()).toBe(1);
  await expect.poll(() => refunded('C-2')).toHaveLength(1);
});

test('an approval tells who overruled whom, who has approved, and why it closed', async () => {
  const tasks = [
    task('fraud', { inputs: { says: { verdict: 'deny' } } }),
    task('policy', { inputs: { says: { verdict: 'pay' } } }),
    task('send', {
      tool: 'wire',
      inputs: { amount: 9000 },
      dependsOn: ['fraud', 'policy'],
      merge: { agree: ['verdict'] },
    }),
  ];
  const disputed = await team.run({ tasks });
  const { runId } = await team.answer(disputed.questions[0], 'pay', {
    token: 'bob',
    note: 'A regular',
  });
  const page = await open(`runs/${runId}`);
  const card = article(page, 'Approve a call');
  await shows(card, 'bob settled "verdict" as "pay"', 'task fraud, which said "deny"', 'A regular');
  await button(page, 'Approve').click();
  await shows(card, 'Answered “approve” by ann', 'You have approved');
  expect(await button(page, 'Approve').count()).toBe(0);
  await screenshot(page, 'overruled');

  await team.client.cancel(runId, { by: 'eve' });
  await shows(card, 'Closed without an answer', 'Cancelled by eve');
});

test('a submit token is named, and offered nothing that it may not do', async () => {
  const page = await open(
    `inbox?question=${await claim('C-3', {}, { submitter: 'shop' })}`,
    'shop',
  );
  await shows(page.getByRole('banner'), 'shop may only submit');
  await shows(article(page, 'Approve a call'), 'C-3', 'but not answer');
  expect(await page.getByRole('button', { name: /Approve|Deny|Try again/ }).count()).toBe(0);
  await screenshot(page, 'submit-token');
});

test('a call that hangs is named, and the run behind it on its thread can be cancelled', async () => {
  const tasks = [task('find', { tool: 'lookup', inputs: { order: 'D-1' } })];
  const page = await watch({ id: 'hangs', thread: 'desk', tasks });
  await shows(article(page, 'Task find'), 'No answer since', 'lookup {"order":"D-1"}');
  await screenshot(page, 'hanging');
  const slowCallsFor = async (token) => {
    const headers = { authorization: `Bearer ${token}` };
    const roles = await (await fetch(new URL('/v1/roles', page.url()), { headers })).json();
    return roles.find(({ role }) => role === 'cashier').workers[0].slowCalls?.length;
  };
  const [shown, ...counts] = await Promise.all([
    team.reeve(['show', 'hangs']),
    ...['bob', 'shop'].map(slowCallsFor),
  ]);
  expect(counts).toEqual([1, undefined]);
  expect(shown.stdout).toMatch(/Unanswered calls\s+find for .*: lookup {"order":"D-1"}/);

  await team.client.submit({ id: 'behind', goal: 'Work', thread: 'desk', tasks });
  await page.evaluate(`location.hash = '#/runs/behind'`);
  await shows(statusOf(page), 'Queued');
  await shows(main(page), 'Waiting for');
  await screenshot(page, 'queued');
  await confirm(page, 'Cancel run');
  await shows(statusOf(page), 'Cancelled');
  await team.client.cancel('hangs');
});

test('failed items are counted, found and rerun, with what that redoes said first', async () => {
  const forEach = Array.from({ length: 40 }, (_, index) => ({ order: `E-${index}` }));
  const strict = task('strict', { forEach, inputs: { order: '{{item.order}}' }, maxFailures: 4 });
  const page = await watch({ id: 'batch', tasks: [strict] });
  await page.getByRole('link', { name: '4 tasks did not succeed' }).click();
  await page.getByLabel('Search tasks').fill('e-17');
  await page.reload();
  const card = article(page, 'Task strict[17]');
  await shows(card, '{"order":"E-17"}', 'No such account');
  expect(await page.getByRole('article').count()).toBe(1);
  await screenshot(page, 'items');

  await button(card, 'Rerun from here').click();
  const dialog = page.getByRole('dialog');
  await shows(dialog, 'does 4 tasks again, and reuses 36 results', 'strict[37]', 'E-37');
  await shows(dialog, 'This reruns more than strict[17]');
  await button(dialog, 'Rerun from here').click({ trial: true });
  const [plan] = await Promise.all([
    team.reeve(['rerun', 'batch', '--plan']),
    inspect(page, 'rerun'),
  ]);
  expect(plan.stdout).toMatch(
    /would do 4 tasks again[^]*strict\[37] +unfinished +{"order":"E-37"}/,
  );
  team.open('mended');
  await button(dialog, 'Rerun from here').click();
  await shows(main(page), 'Rerun of');
  await shows(statusOf(page), 'Succeeded');
  await page.goBack();
  await shows(page.locator('.notice', { hasText: 'has been rerun as' }), 'Succeeded');
  await screenshot(page, 'was-rerun');
});

test('files have their names, and a cost says what it leaves out or estimates', async () => {
  const tokens = { inputTokens: 900, outputTokens: 100 };
  const files = ['docs/crème brûlée.md', 'plan b/notes.md'];
  const tasks = [
    task('priced', { inputs: { usage: { ...tokens, cost: 0.5 }, files } }),
    task('unpriced', { inputs: { usage: tokens } }),
    task('write', { role: 'writer', dependsOn: ['priced', 'unpriced'] }),
  ];
  const asked = new Promise((resolve) => (reply = () => (resolve(), hanging())));
  const page = await watch({ id: 'costly', tasks }, '?tab=Changes');
  await asked;
  await team.client.cancel('costly');
  for (const file of files) await shows(article(page, `Changes to ${file}`), file, '+Notes');
  await inspect(page, 'changes');

  await button(page, 'Cost').click();
  await shows(page.getByRole('row', { name: 'clerk' }), '0.5000', 'partial');
  await shows(page.getByRole('row', { name: 'writer' }), '~');
  await shows(page.getByRole('table'), 'no price: 1,000', 'is an estimate');
  await inspect(page, 'cost');
});

test("a role says until when its model's breaker holds its work", async () => {
  reply = () => failing(429, 'Slow down', { headers: { 'retry-after': '50' } });
  await team.client.submit({ goal: 'Write', tasks: [task('write', { role: 'writer' })] });
  const page = await open('roles');
  const card = article(page, 'Role writer');
  await shows(card, 'Its work waits, because the breaker of model priced is open');
  expect(await card.innerText()).toMatch(/next try is at .* \d+:\d\d:\d\d/);
  expect(await card.innerText()).not.toContain('Closed');
  const [listed] = await Promise.all([team.reeve(['roles']), inspect(page, 'roles')]);
  expect(listed.stdout).toContain('writer: Its work waits');
});

test('a wait, its signal and an undone write are shown', async () => {
  const fix = {
    id: 'fix',
    repeat: { max: 1, until: { 'verify.healthy': true } },
    tasks: [
      task('scale', { tool: 'scale', inputs: {} }),
      { id: 'settle', dependsOn: ['scale'], wait: { for: '1h', signal: 'resolved' } },
      task('verify', { inputs: { says: { healthy: false } }, dependsOn: ['settle'] }),
    ],
  };
  const page = await watch({ id: 'mend', goal: 'Mend the service', tasks: [fix] });
  await shows(main(page), 'Waiting for the signal "resolved"');
  await screenshot(page, 'wait');

  await team.client.signal('mend', { name: 'resolved', value: { by: 'pager' } });
  await shows(statusOf(page), 'Failed');
  await shows(
    main(page),
    'Writes: 1 undone.',
    'Write undone',
    'Undoes a write of fix/round.1/scale',
  );
  await inspect(page, 'undo');
  await button(page, 'Timeline').click();
  await shows(main(page), 'Waiting for “resolved”', 'signalled “resolved”', 'Undoing, by cashier');

  const { stdout } = await team.reeve(['explain', 'mend']);
  expect(stdout).toContain('The signal "resolved" came');
  expect(stdout).toContain('It undoes a write of task fix/round.1/scale.');
});

test("a task that waits for a child run says where that run's questions are", async () => {
  await audit.startSupervisor();
  const page = await watch({
    tasks: [{ id: 'check', team: 'audit', objective: 'Audit the batch' }],
  });
  await shows(article(page, 'Task check'), 'of team audit', 'reeve inbox --child audit');
  await screenshot(page, 'child');
});

// Last, since every page asks for the open questions.
test('an inbox of 60 questions is worked with the keyboard, and no key answers one unread', async () => {
  for (const { runId } of await team.client.inbox(10)) await team.client.cancel(runId);
  await claim('A-100', { dryRun: true });
  await claim('A-101');
  await claim('A-102');
  await Promise.all(Array.from({ length: 57 }, (_, index) => claim(`B-${200 + index}`)));
  const page = await open('inbox');
  const [rows, call] = [page.getByRole('option'), region(page, 'The exact call')];
  await shows(page.getByRole('banner'), 'ann');
  await shows(rows.first(), 'Approve refund', 'orderId A-100', 'amount 640', 'Dry run');
  await shows(call, 'A-100');

  await page.getByRole('listbox').press('ArrowDown');
  await shows(call, 'A-101');
  await button(page, 'Approve').click({ trial: true });
  await inspect(page, 'inbox');
  await page.getByRole('listbox').press('Enter');
  const isInNote = () => page.evaluate('document.activeElement.matches(".answer input")');
  for (let tabs = 0; !(await isInNote()); tabs++) {
    expect(tabs).toBeLessThan(6);
    await page.keyboard.press('Tab');
  }
  await page.keyboard.type('The parcel is lost');

  await page.getByText('Open the run').click();
  await shows(statusOf(page), 'Needs a person');
  await page.goBack();
  await page.reload();
  await shows(rows.nth(1), 'A-101');
  await shows(call, 'A-101');
  expect(await page.getByLabel('Note').inputValue()).toBe('The parcel is lost');
  expect(page.url()).not.toContain('parcel');

  // A key that went down elsewhere, and is still held.
  await button(page, 'Approve').click({ trial: true });
  await page.getByLabel('Note').focus();
  await page.keyboard.down('Enter');
  await button(page, 'Approve').focus();
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  expect(await page.getByText('Sending…').count()).toBe(0);

  await page.keyboard.press('Enter');
  await shows(main(page), 'Answered “approve” by ann', 'Note: The parcel is lost');
  await expect.poll(() => page.evaluate('document.activeElement.innerText')).toBe('Next question');
  await screenshot(page, 'answered');
  await page.keyboard.press('Enter');
  await shows(call, 'A-102');
  await button(page, 'Approve').click({ trial: true });
  for (const key of ['Enter', 'Enter', 'Space']) await page.keyboard.press(key);

  await shows(call, 'A-102');

  await page.getByLabel('Search questions').fill('B-256');
  await expect.poll(() => rows.count()).toBe(1);
  expect(await button(page, 'Approve').count()).toBe(0);
  await rows.first().click();
  await page.reload();
  await shows(rows.first(), 'orderId B-256');
  expect(await rows.count()).toBe(1);
  await shows(call, 'B-256');
  expect(['A-100', 'A-101', 'A-102'].flatMap(refunded)).toMatchObject([{ orderId: 'A-101' }]);
});

test('the way to the next question takes the focus, also if the list loads late', async () => {
  await Promise.all([claim('D-1'), claim('D-2')]);
  const page = await open('inbox');
  await shows(region(page, 'The exact call'), 'refund');
  await page.route('**/v1/questions?*', (route) => route.abort());
  await page.reload();
  await button(page, 'Deny').click();
  await shows(main(page), 'Answered “deny”');

  await page.unrouteAll();
  await expect.poll(() => page.evaluate('document.activeElement.innerText')).toBe('Next question');
});
