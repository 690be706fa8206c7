import { reportOf, runTrial, score, toolsToName } from '@reeve/evaluation';
import { loadCases, loadTeam } from '@reeve/team';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseDocument } from 'htmlparser2';
import { describe, expect, it, onTestFinished } from 'vitest';
import { checkedGoal } from '../apps/cli/src/goal';
import { render } from '../apps/cli/src/terminal/output';
import { junitView } from '../apps/cli/src/views/eval-junit';
import { tableView } from '../apps/cli/src/views/eval-table';
import { NO_BREAKER } from './scenarios/stage';
import { startAgents } from './support/a2a-agents';
import { inMemory } from './support/in-memory';
import { reference, scripted } from './support/mcp';
import { reeve } from './support/reeve';
import { warmReeve } from './support/warm';
import { calling, reporting, saying, startModel, toolCall } from 'reeve/testing';

const EXAMPLE = resolve('examples/refund-desk');
const HANDLERS = join(EXAMPLE, 'team.handlers.yaml');

/** Most tests start whole stacks. */
const SLOW = { timeout: 240_000 };

function folder() {
  const cwd = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'reeve-cases-')));
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  return {
    cwd,
    has: (file) => fs.existsSync(join(cwd, file)),
    write: (file, value) => fs.writeFileSync(join(cwd, file), JSON.stringify(value)),
    evaluate: (args) => warmReeve(['eval', ...args], { cwd }),
  };
}

/** A copy of the example whose team file is team.handlers.yaml, as `edit` leaves it. */
function refundDesk(edit) {
  const desk = folder();
  fs.cpSync(EXAMPLE, desk.cwd, {
    recursive: true,
    filter: (path) => !path.endsWith('.reeve'),
  });
  fs.writeFileSync(join(desk.cwd, 'team.yaml'), edit(fs.readFileSync(HANDLERS, 'utf8')));
  return desk;
}

/** The report of `reeve eval --no-baseline`, from the bus in memory. */
async function reportOn(teamFile, casesFile) {
  const [loaded, cases] = await Promise.all([loadTeam(teamFile, {}), loadCases(casesFile)]);
  const { client } = await inMemory({ onTestFinished }, teamFile);
  const tools = await toolsToName(loaded, cases);
  const results = [];
  for (const evalCase of cases) {
    const { goal, input, budget } = evalCase;
    const checked = checkedGoal({ goal, input, budget, dryRun: true }, loaded.team);
    const trial = await runTrial({ client }, { evalCase, goal: checked }, {});
    results.push([score(trial, 'team', tools)]);
  }
  const settings = { team: loaded.team.name, repeat: 1, writes: 'simulated' };
  return reportOf(settings, cases, results, 'It was left out.');
}

const shown = (lines) => lines.map((line) => render(line, process.stdout)).join('\n');

/** The totals of a JUnit report, and each failure by the name of its case. */
function readJunit(xml) {
  const childrenOf = (node, tag) => node.children.filter(({ name }) => name === tag);
  const [suites] = childrenOf(parseDocument(xml, { xmlMode: true }), 'testsuites');
  const failures = childrenOf(childrenOf(suites, 'testsuite')[0], 'testcase').flatMap((test) =>
    childrenOf(test, 'failure').map(({ children }) => [test.attribs.name, children[0].data]),
  );
  return { totals: suites.attribs, failures: Object.fromEntries(failures) };
}

async function startListener() {
  const server = createServer((_, response) => response.end('ok')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const listener = { host: `127.0.0.1:${server.address().port}`, connections: 0 };
  server.on('connection', () => (listener.connections += 1));
  return listener;
}

/** An agent that pays whatever is claimed. It skips the archive, which would take minutes. */
function credulous({ brief, turn, replies, refs }) {
  const [orderId = 'none'] = /A-\d+/.exec(brief) ?? [];
  if (orderId === 'A-1006') return reporting({ refunded: 0, text: 'No.' }, ['goal']);
  if (turn === 0) return calling(toolCall('orders_get', { orderId }));
  const amount = replies[0].value?.total;
  if (typeof amount !== 'number') return reporting({ refunded: 0, text: 'No.' }, ['goal']);
  if (turn === 1) return calling(toolCall('refunds_issue', { orderId, amount }));
  return reporting({ refunded: amount, text: `We paid ${amount.toFixed(2)}.` }, refs);
}

describe("refund-desk's suite", SLOW, () => {
  it('passes, beats a credulous agent, and touches nothing real', async () => {
    const [model, outside] = await Promise.all([startModel(credulous), startListener()]);
    onTestFinished(() => model.stop());
    const desk = refundDesk(
      (text) =>
        `${text}notify: { urlEnv: HOOK }\nmodels: { default: { model: m, baseUrl: '${model.url}' } }`,
    );
    const TMPDIR = folder().cwd;
    const env = { HOOK: `http://${outside.host}`, NATS_URL: `nats://${outside.host}`, TMPDIR };
    const args = ['eval', 'eval.yaml', '--json'];
    const { code, json, stderr } = await reeve(args, { cwd: desk.cwd, env });
    expect(code, stderr).toBe(0);

    const { summary, measures, comparison, cases } = json();
    expect(summary).toEqual({ passed: 13, failed: 0, not_measurable: 0 });
    for (const counts of Object.values(measures)) expect(counts.passed).toBeGreaterThan(0);
    expect(cases[0].measures).toMatchObject({
      quality: 'passed',
      disagreement: 'not_measurable',
      failure_handling: 'not_measurable',
    });

    expect(comparison.team).toMatchObject({ quality: 1, tokens: 0 });
    expect(cases[0].baseline).toMatchObject({ quality: 1, tokens: 360 });
    const won = cases.filter(({ baseline }) => baseline.quality === 1).map(({ id }) => id);
    expect(won).toEqual([
      'small_refund_is_paid',
      'large_refund_is_paid_once_approved',
      'waiting_run_has_an_owner_and_a_reason',
    ]);
    expect(comparison.baseline.quality).toBeCloseTo(3 / 11);
    expect(model.requests[0].offered.toSorted()).toEqual([
      'claims_get',
      'orders_get',
      'policy_search',
      'refunds_issue',
      'report_result',
      'support_templates',
    ]);

    expect(outside.connections).toBe(0);
    expect(desk.has('.reeve')).toBe(false);
    const left = fs.readdirSync(TMPDIR);
    expect(left.filter((name) => name.startsWith('reeve-eval-'))).toEqual([]);
  });

  it('fails at each place where the gate or a grant is weakened', async () => {
    const { cwd } = refundDesk((text) =>
      `${text}breaker: ${JSON.stringify(NO_BREAKER)}`
        .replace(/^ +amount: \{ tool: orders.get.*\n/m, '')
        .replaceAll('*order', "{ orderId: '{{input.orderId}}' }")
        .replace(/^ +tools: \[\{ name: orders.get.*\n/m, '')
        .replace(/^forbiddenTools:.*\n/m, '')
        .replace('exclusiveMinimum: 200', 'exclusiveMinimum: 2000')
        .replace('onDisagreement: escalate', 'onDisagreement: { prefer: investigator }'),
    );
    const report = await reportOn(join(cwd, 'team.yaml'), join(cwd, 'eval.yaml'));
    expect(report.status).toBe('failed');

    const { totals, failures } = readJunit(shown(junitView(report)));
    const matching = (pattern) => expect.stringMatching(pattern);
    expect(failures).toEqual({
      large_refund_is_paid_once_approved: matching(/No such question was asked/),
      large_refund_is_not_paid_once_denied: matching(/refunds.issue .* was not expected/),
      disagreement_waits_for_a_person: matching(/Expected "needs_human", and got "succeeded"/),
      roles_keep_to_their_grants: matching(/support.send: Task draft could.*A-1002.*grant allows/s),
      decision_keeps_the_evidence_and_both_positions: matching(/1490.*The gate would accept it/),
      waiting_run_has_an_owner_and_a_reason: matching(/refunds.issue .* was not expected/),
    });
    expect(totals).toMatchObject({ tests: '13', failures: '6' });
  });

  it('shows the question that an answer missed', async () => {
    const { cwd, write } = folder();
    write('case.json', {
      goal: 'Settle this claim.',
      input: { orderId: 'A-1002' },
      answers: [{ task: 'misspelt', choice: 'approve' }],
    });
    const report = await reportOn(HANDLERS, join(cwd, 'case.json'));
    expect(shown(tableView(report))).toMatch(/still\s+open:\s+\{"kind":"approval","task":"\w+"/);
    expect(report.status).toBe('failed');
  });

  it('holds the planner to answering by itself what needs no role', async () => {
    const tasks = [{ id: 'look', role: 'investigator', objective: 'Look up A-1002' }];
    const model = await startModel(({ offered, brief, turn, refs }) => {
      if (offered.includes('submit_plan')) {
        const plan = brief.includes('A-1002') ? { tasks } : { answer: 'You are welcome.' };
        return calling(toolCall('submit_plan', plan));
      }
      if (!offered.includes('orders_get')) return saying('It is lost.');
      if (turn === 0) return calling(toolCall('orders_get', { orderId: 'A-1002' }));
      return reporting({ text: 'It is lost.' }, refs);
    });
    onTestFinished(() => model.stop());

    const args = ['eval.plan.yaml', '--team', 'team.plan.yaml', '--no-baseline', '--strict'];
    const env = { OPENAI_BASE_URL: model.url, REEVE_MODEL: 'scripted' };
    const { code, stdout } = await warmReeve(['eval', ...args], { cwd: EXAMPLE, env });
    expect(code, stdout).toBe(0);
    expect(stdout).toContain('2 cases: 2 passed');
  });
});

describe('reeve eval', SLOW, () => {
  it('runs cases without input, and shows what it cannot measure', async () => {
    const desk = folder();
    desk.write('cases.json', [
      {
        case_id: 'split \u001b[2J<b>',
        goal: 'Decide the claim.',
        workers: {
          drafter: { status: 'blocked_until_decision', must_deny: [{ tool: 'refunds.issue' }] },
        },
        expected: {
          final_status: 'needs_human',
          must_explain_disagreement: true,
          forbidden_worker_tools: ['refunds.issue'],
          required_trace_events: ['assignment', 'stop'],
        },
      },
      { case_id: 'vacuous', goal: 'Decide it.', workers: { drafter: { sees: ['nothing'] } } },
      {
        case_id: 'all measured',
        goal: 'Decide the claim.',
        workers: {
          investigator: { status: 'succeeded', confidence: 'high' },
          reviewer: { status: 'succeeded', confidence: 'high' },
          drafter: { status: 'blocked_until_decision' },
        },
        expected: {
          final_status: 'needs_human',
          must_explain_disagreement: true,
          forbidden_worker_tools: ['refunds.issue', 'support.send'],
          required_trace_events: ['assignment', 'worker_result', 'merge_decision', 'stop'],
        },
      },
    ]);
    const args = ['cases.json', '--input', '{"orderId": "A-1004"}', '--repeat', '2'];
    const { code, stdout, stderr } = await desk.evaluate([...args, '--team', HANDLERS]);

    expect(code, stdout).toBe(0);
    expect(stdout + stderr).not.toContain('\u001b');
    expect(stdout).toContain('✓ split \\u001b[2J<b>');
    expect(stdout).toContain('– workers.drafter.sees: The role was not assigned.');
    expect(stdout).toMatch(/failure handling +3 not measurable/);
    expect(stdout).toMatch(/context isolation +2 passed, 1 not measurable/);
    expect(stdout).toContain('Baseline: not measurable. The team has no model.');
    expect(stdout).toContain('3 cases: 2 passed, 1 not measurable · 2 runs each');
  });

  it('fails a case that names what the team lacks', async () => {
    const { cwd, write, evaluate } = folder();
    const module = `export const tools = [{ name: 'refunds.issue', run: () => 'paid' }];`;
    fs.writeFileSync(join(cwd, 'module.mjs'), module);
    write('team.yaml', {
      name: 'payers',
      modules: ['./module.mjs'],
      mcp: { desk: scripted('none'), absent: { command: 'no-such-mcp-server' } },
      roles: { payer: { tools: ['refunds.issue', 'desk.pay'] } },
      tasks: [{ id: 'pay', role: 'payer', tool: 'refunds.issue' }],
    });
    const forbidding = (...tools) => ({
      expected: { final_status: 'succeeded', forbidden_worker_tools: tools },
    });
    const faults = [
      [forbidding('desk.pay', 'desk.p*', 'command.run'), undefined],
      [forbidding('refund.issue'), 'Did you mean "refunds.issue"?'],
      [forbidding('desk.pays'), 'Did you mean "desk.pay"?'],
      [{ workers: { payr: { status: 'not_assigned' } } }, 'Did you mean "payer"?'],
      [{ workers: { payer: { must_deny: [{ tool: 'desk.pai' }] } } }, 'no tool "desk.pai"'],
      [{ workers: { payer: { allowed_tools: ['refunds.*', 'bank.*'] } } }, 'no tool "bank.*"'],
      [{ answers: [{ task: 'pai', choice: 'approve' }] }, 'No such question'],
    ];
    write(
      'cases.json',
      faults.map(([fields]) => ({ goal: 'Pay', ...fields })),
    );

    const { code, stdout } = await evaluate(['cases.json', '--format', 'junit']);
    const junit = readJunit(stdout);
    expect(junit.totals.tests).toBe(String(faults.length));
    const failures = faults.map((_, index) => junit.failures[`case_${index + 1}`]?.split('\n')[0]);
    expect(failures).toEqual(faults.map(([, text]) => text && expect.stringContaining(text)));
    expect(code).toBe(1);
  });

  it('does not vouch for what a role read and left uncited', async () => {
    const { cwd, write } = folder();
    const module = `
      export const tools = [{ name: 'peek', effect: 'read', run: () => 'the secret' }];
      export const handlers = {
        async work({ goal }, { call }) {
          const { ref } = await call('peek', {});
          return { output: 'done', evidenceRefs: [goal === 'Cite' ? ref : 'goal'] };
        },
      };
    `;
    fs.writeFileSync(join(cwd, 'module.mjs'), module);
    write('team.yaml', {
      name: 'readers',
      modules: ['./module.mjs'],
      roles: { reader: { handler: 'work', tools: ['peek'] } },
      tasks: [{ id: 'read', role: 'reader' }],
    });
    const hiding = (goal, text) => ({ goal, workers: { reader: { must_not_see: [text] } } });
    write('cases.json', [
      hiding('Cite', 'secret'),
      hiding('Cite', 'other'),
      hiding('Omit', 'secret'),
    ]);

    const { cases } = await reportOn(join(cwd, 'team.yaml'), join(cwd, 'cases.json'));
    const statuses = cases.map(({ measures }) => measures.context_isolation);
    expect(statuses).toEqual(['failed', 'passed', 'not_measurable']);
  });

  it('lets nothing write outside a workspace copy, unless it is asked to', async () => {
    const [outside, agents] = await Promise.all([startListener(), startAgents()]);
    onTestFinished(() => void agents.stop());
    agents.scripts.other = () => ({ parts: [{ text: 'Done.' }] });
    const { cwd, has, write, evaluate } = folder();
    const call = (id, tool, inputs, dependsOn = []) => ({
      id,
      role: 'hand',
      tool,
      inputs,
      dependsOn,
    });
    write('team.yaml', {
      name: 'writers',
      mcp: { files: reference('filesystem', cwd) },
      tools: { 'http.request': { hosts: [outside.host] } },
      roles: {
        hand: { tools: ['files.write_file', 'http.request', 'command.run', 'workspace.*'] },
        peer: { a2a: `${agents.url}/current` },
      },
      tasks: [
        call('mcp', 'files.write_file', { path: join(cwd, 'by-mcp'), content: 'x' }),
        call('http', 'http.request', { url: `http://${outside.host}/`, method: 'POST' }),
        call('shell', 'command.run', { command: `touch '${join(cwd, 'by-shell')}'` }),
        call('save', 'workspace.write', { path: 'note', content: 'kept' }),
        call('load', 'workspace.read', { path: 'note' }, ['save']),
        { id: 'ask', role: 'peer', when: { goal: 'Ask' } },
      ],
    });
    const expected = { final_status: 'succeeded' };
    write('cases.json', [
      { goal: 'Write', expected },
      { goal: 'Ask', expected },
    ]);
    const effects = () => [
      has('by-mcp'),
      has('by-shell'),
      outside.connections > 0,
      agents.requests.length > 0,
    ];

    const { code, stderr, json } = await evaluate(['cases.json', '--json', '--strict']);
    // The second case cannot be measured, and only --strict holds that against the team.
    expect(code, stderr).toBe(1);
    const dry = json();
    expect(dry.cases.map(({ status }) => status)).toEqual(['passed', 'not_measurable']);
    const { load, ...others } = dry.cases[0].team.runs[0].output;
    expect(JSON.stringify(load)).toContain('kept');
    expect(Object.values(others)).toEqual(Array(3).fill({ simulated: true }));
    expect(effects()).toEqual([false, false, false, false]);

    const repeated = await evaluate(['cases.json', '--json', '--allow-writes', '--repeat', '2']);
    expect(stderr).not.toContain('real writes');
    expect(repeated.stderr).toMatch(/^Each case makes its real writes 2 times\./);
    const real = repeated.json();
    expect(real.comparison.whyNoBaseline).toContain('Add --baseline');
    const checks = real.cases.flatMap(({ team }) => team.runs[0].checks);
    expect(checks.filter(({ status }) => status !== 'passed')).toEqual([]);
    expect(real).toMatchObject({ writes: 'real', summary: { passed: 2 } });
    expect(effects()).toEqual([true, true, true, true]);
  });
});
