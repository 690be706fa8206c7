import { LongDecimal } from '@reeve/contracts';
import { describe, expect, it } from 'vitest';
import { checkRoleReads, checkTasks, explain, ungroundedClaimOf } from '..';
import { given, receipt, teamOf } from '../test/history';
import { claimsOf } from './grounding';

const first = receipt('r1', 'orders.get', { total: 48.5, item: 'Lamp' }, { id: 'A-1' });
const second = receipt('r2', 'orders.get', { total: 199, item: 'Desk' }, { id: 'A-2' });
const receipts = [first, second];
const totalOf = (id) => ({ tool: 'orders.get', args: { id }, path: 'total' });

describe("a role's rule with args", () => {
  const teamWith = (grounded, task = {}, before = []) => ({
    roles: {
      clerk: { handler: 'work', tools: ['orders.get'], grounded },
      other: { handler: 'work' },
    },
    tasks: [...before, { id: 'order', ...task }],
  });
  const input = { orderId: 'A-1', orders: [{ id: 'A-2' }] };

  it.each([
    ['{{input.orderId}}', {}, 'order', 48.5, 199],
    ['{{item.id}}', { forEach: '{{input.orders}}' }, 'order[0]', 199, 48.5],
    ['{{output.order}}', {}, 'order', 199, 48.5],
  ])('takes only the receipt of %s', (id, task, taskId, right, wrong) => {
    const run = given(teamWith({ amount: totalOf(id) }, task), { input });
    run.reports(taskId, { order: 'A-2', amount: wrong }, { receipts });
    run.reports(taskId, { order: 'A-2', amount: right }, { receipts });
    expect(run.task(taskId)).toMatchObject({
      state: 'succeeded',
      rejections: [{ code: 'ungrounded', message: expect.stringContaining(`have [${right}]`) }],
    });
    const { attempts } = explain(run.team, run.stored()).tasks.at(-1);
    expect(attempts.map(({ claims }) => claims[0].ground?.value)).toEqual([undefined, right]);
  });

  it('reads `[]` as the item that the field is in', () => {
    const run = given(teamWith({ 'lines[].amount': totalOf('{{output.lines[].order}}') }));
    const lines = (...amounts) => amounts.map((amount, n) => ({ order: `A-${n + 1}`, amount }));
    run.reports('order', { lines: lines(48.5, 48.5) }, { receipts });
    run.reports('order', { lines: lines(48.5, 199) }, { receipts });
    expect(run.task('order')).toMatchObject({ state: 'succeeded', rejections: [{ attempt: 1 }] });
  });

  it('leaves the name `output` to a dependency that has it', () => {
    const before = [{ id: 'output', role: 'other' }];
    const team = teamWith({ amount: totalOf('{{output.id}}') }, { dependsOn: ['output'] }, before);
    const run = given(team).reports('output', { id: 'A-1' });
    run.reports('order', { id: 'A-2', amount: 199 }, { receipts });
    expect(run.task('order').rejections).toMatchObject([{ code: 'ungrounded' }]);
  });

  it('is never unpinned by a template with no value', () => {
    const unfilled = given(teamWith({ amount: totalOf('{{input.orderId}}') })).task('order');
    expect(unfilled).toMatchObject({ state: 'failed', attempts: 0 });

    const run = given(teamWith({ amount: totalOf('{{output.order}}') }));
    run.reports('order', { amount: 199 }, { receipts });
    expect(run.task('order').rejections[0].message).toContain('{{output.order}} has no value');
  });

  it('may read only what its task is given', () => {
    const team = teamOf(teamWith({ amount: totalOf('{{inptu.id}}') }));
    expect(checkTasks(team, team.tasks)[0].message).toContain('Did you mean "input"?');
    expect(checkRoleReads({ ...team, tasks: [] }, 'clerk')[0].message).toContain('"inptu.id"');
  });
});

describe('fields of one item', () => {
  const accounts = [
    { name: 'Acme', email: 'ann@acme.example', sites: [{ city: 'Oslo', zip: 1 }] },
    {
      name: 'Bolt',
      email: 'bob@bolt.example',
      sites: [
        { city: 'Rome', zip: 2 },
        { city: 'Bern', zip: 3 },
      ],
    },
  ];
  const listed = [receipt('r1', 'crm.accounts', accounts)];
  const paths = {
    name: '[].name',
    email: '[].email',
    city: '[].sites[].city',
    zip: '[].sites[].zip',
  };
  const rules = Object.fromEntries(
    Object.entries(paths).map(([key, path]) => [
      `accounts[].${key}`,
      { tool: 'crm.accounts', path },
    ]),
  );

  it.each([
    [{ name: 'Bolt', email: 'bob@bolt.example', city: 'Bern', zip: 3 }, true],
    [{ name: 'Acme', email: 'bob@bolt.example' }, false],
    [{ name: 'Acme', city: 'Rome' }, false],
    [{ name: 'Bolt', city: 'Rome', zip: 3 }, false],
  ])('come from one item of a list: %j is %s', (account, passes) => {
    const fault = ungroundedClaimOf({ accounts: [accounts[0], account] }, rules, listed);
    expect(fault).toEqual(passes ? undefined : expect.stringContaining('no one record'));
  });

  const total = { tool: 'orders.get', path: 'total' };
  const item = { tool: 'orders.get', path: 'item' };
  it.each([
    ['unpinned', { amount: total, item }, false],
    ['one pinned', { amount: totalOf('A-1'), item }, false],
    ['pinned apart', { amount: totalOf('A-1'), item: { ...item, args: { id: 'A-2' } } }, true],
    ['set apart', { amount: totalOf('A-1'), item: { ...item, args: {} } }, true],
    ['set apart, with no pin', { amount: total, item: { ...item, args: {} } }, true],
    ['of one path', { amount: total, other: total }, true],
    ['of one path, beside a third', { amount: total, other: total, item }, true],
  ])('come from one receipt: %s', (_, grounded, passes) => {
    const fault = ungroundedClaimOf({ amount: 48.5, other: 199, item: 'Desk' }, grounded, receipts);
    expect(fault === undefined).toBe(passes);
  });

  it('keep each of two parties whole', () => {
    const grounded = { 'a.total': total, 'a.item': item, 'b.total': total, 'b.item': item };
    const faultOf = (b) => ungroundedClaimOf({ a: first.value, b }, grounded, receipts);
    expect(faultOf(second.value)).toBeUndefined();
    expect(faultOf({ total: 199, item: 'Lamp' })).toContain('b.total is 199 and b.item');
  });

  it('may come from different tools of one pattern', () => {
    const cited = [first, receipt('r3', 'orders.track', { carrier: 'DHL' })];
    const grounded = {
      total: { tool: 'orders.*', path: 'total' },
      carrier: { tool: 'orders.*', path: 'carrier' },
    };
    expect(ungroundedClaimOf({ total: 48.5, carrier: 'DHL' }, grounded, cited)).toBeUndefined();
  });

  it('are shown with the receipt that has them all', () => {
    const twin = receipt('r3', 'orders.get', { total: 48.5, item: 'Vase' });
    const claims = claimsOf(first.value, { total, item }, [first, twin]);
    expect(claims.map(({ ground }) => ground.ref)).toEqual(['r1', 'r1']);
  });
});

describe('a text', () => {
  const faultOf = (claim, text, rule = { quote: true }) =>
    ungroundedClaimOf({ claim }, { claim: rule }, [receipt('r1', 'docs.read', { text })]);

  it.each([
    ['refundable', 'It is nonrefundable.'],
    ['refundable', 'It is non-refundable.'],
    ['You can', "You can't."],
    ['возвратный', 'невозвратный'],
    ['cafe', 'cafe\u0301'],
    ['$15', 'Pay $1500.'],
    ['$15', 'Pay $15.50.'],
    ['234,50 €', '1.234,50 €'],
    ['234,50 €', '1 234,50 €'],
    ['234,50 €', '1\u202f234,50 €'],
    ['$15', 'Balance: -$15'],
    ['5%', 'A fee of .5%'],
    ['15', '退款15万元'],
    ['500円', '返金は1500円です'],
    [15, 'Order A-15 of 2024-01-15 at 10:15 cost 150, 0.15, .15, 15k, 15万 or -15.'],
    [-15, 'Within 10-15 days'],
    [234.5, '1 234,50 €'],
    [9007199254740992n, 'Account 9007199254740993'],
  ])('does not bear out %s: %s', (claim, text) => {
    expect(faultOf(claim, text)).toContain('no quote');
  });

  it.each([
    ['refundable', 'Not nonrefundable but refundable.'],
    ['$15', 'Pay $15.'],
    ['15 days', 'Terms:\n- 15\u00a0days'],
    ['100 items', 'Box 5\n100 items'],
    ['1 234,50 €', 'Soit 1\u00a0234,50\u00a0€.'],
    ['可以退款', '商品可以退款。'],
    ['1500円', '返金は1500円です'],
    ['คืนเงิน', 'สามารถคืนเงินได้'],
    [1234.5, 'Summe: 1.234,50 €.'],
    [1234.5, 'Total $1,234.50, paid'],
    [1234.5, 'EUR 1 234,50'],
    [1500, 'Pay $1,500.'],
    [1500, '返金は1500円です'],
    [15, 'Refund USD - 15'],
    [-15, 'Balance −$15.00'],
    [-15, 'Balance: EUR -15'],
    [1e-7, 'Rate 0.0000001'],
    [9007199254740993n, 'Sum 9,007,199,254,740,993'],
    [new LongDecimal('0.10000000000000000001'), 'Rate 0,10000000000000000001'],
  ])('bears out %s: %s', (claim, text) => {
    expect(faultOf(claim, text)).toBeUndefined();
  });

  it.each([
    [1234.5, '1.234,50 €', true],
    [1234.5, '$1,234.50', true],
    [-80, '-80', true],
    [80, '-80', false],
    [80, 'A-80', false],
    [80, '80 of 100', false],
  ])('at a path is the number %s: %s, %s', (claim, text, passes) => {
    expect(faultOf(claim, text, { path: 'text' }) === undefined).toBe(passes);
  });

  it.each([1234, 1.234])('says that 1.234 is ambiguous, for %s', (claim) => {
    for (const rule of [{ quote: true }, { path: 'text' }]) {
      expect(faultOf(claim, '1.234 €', rule)).toContain('"1.234 €", which is ambiguous');
    }
  });
});
