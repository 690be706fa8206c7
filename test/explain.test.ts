import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@reeve/client';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startUp } from './support/example';
import { warmReeve } from './support/warm';

const NASTY = '\u001b[2J<b>\u202e';
const SPELT_OUT = '\\u001b[2J<b>\\u202e';

const cwd = mkdtempSync(join(tmpdir(), 'reeve-explain-'));
const options = { cwd, env: { REEVE_TEAM: 'team.handlers.yaml' } };
const command = (...args) => warmReeve(args, options);

function rewrite(from, to, edit) {
  writeFileSync(join(cwd, to), edit(readFileSync(join(cwd, from), 'utf8')));
}

/** Leaves a dry run with a disagreement and a payment on the bus, and no service running. */
beforeAll(async () => {
  cpSync('examples/refund-desk', cwd, {
    recursive: true,
    filter: (path) => !/\.reeve$/.test(path),
  });
  rewrite('data/orders.json', 'data/orders.json', (text) =>
    text.replace('holds a signature', `holds ${JSON.stringify(NASTY).slice(1, -1)}`),
  );
  const up = await startUp(options);
  try {
    const { team, url, user, password } = up.stack;
    const client = await Client.connect({ url, user, password }, team);
    const input = { orderId: 'A-1004' };
    await client.submit({ id: 'claim', goal: `Settle ${NASTY}`, input, dryRun: true });
    const [{ id }] = (await client.follow('claim')).questions;
    await client.answer({ questionId: id, choice: 'approve', by: 'ops', note: NASTY });
    expect(await client.follow('claim')).toMatchObject({ status: 'succeeded', dryRun: true });
    await client.close();
  } finally {
    await up.stop();
  }
});
afterAll(() => rmSync(cwd, { recursive: true }));

describe('reeve explain', () => {
  it('leads from each claim to its receipt, and keeps escapes as text', async () => {
    const { code, stdout } = await command('explain', 'claim');
    expect(code).toBe(0);
    expect(stdout).toContain('orders.get only with {"orderId":"A-1004"}');
    expect(stdout).toMatch(/✓ amount = 149\n +equals receipt:1\.1 \(orders\.get\) at total: 149/);
    expect(stdout).toContain(
      `quoted from receipt:1.1 (orders.get): "The carrier holds ${SPELT_OUT}`,
    );
    expect(stdout).toContain(`ops answered approve: ${SPELT_OUT}`);
    expect(stdout).toContain('"amount":149} (simulated)');
    expect(stdout).not.toContain('\u001b');
    expect(stdout).not.toContain('\u202e');
  });

  it('marks only the receipts of writes as simulated', async () => {
    const { goal, tasks } = (await command('explain', 'claim', '--json')).json();
    const receipts = tasks.flatMap(({ attempts }) => attempts[0].receipts);
    expect(goal).toBe(`Settle ${NASTY}`);
    expect(receipts.filter(({ simulated }) => simulated)).toMatchObject([
      { tool: 'refunds.issue', value: { refunded: 149 } },
    ]);
    expect(existsSync(join(cwd, '.reeve/ledger.jsonl'))).toBe(false);
  });
});

describe('reeve replay', () => {
  it('finds no difference in a new version that decides alike', async () => {
    rewrite('team.handlers.yaml', 'kept.yaml', (text) => `${text}retention: 90d\n`);
    const { code, json } = await command('replay', 'claim', '--team', 'kept.yaml', '--json');
    expect([code, json().difference]).toEqual([0, null]);
    expect(json().teamChanges).toEqual([{ path: 'retention', was: '30d', now: '90d' }]);
    expect(json().same).toBeGreaterThan(10);
  });

  it('shows the first decision that differs, and exits with 1', async () => {
    rewrite('team.handlers.yaml', 'strict.yaml', (text) =>
      text.replace('path: total', 'path: daysSinceDispatch'),
    );
    const { code, stdout } = await command('replay', 'claim', '--team', 'strict.yaml');
    expect(code).toBe(1);
    expect(stdout).toContain('roles.investigator.grounded.amount.path');
    expect(stdout).toMatch(/was +merge_decision: order accepted\n +now .* rejected, ungrounded/);
    expect(stdout).toMatch(/why +The gate now objects: amount is 149/);
  });
});
