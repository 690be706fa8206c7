import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { eventually, stage } from './scenarios/stage';
import { ANALYSE, clerkTask, module, PRIVATE, script, teamWith } from './support/observed-team';
import { failing, startModel } from 'reeve/testing';

let model;
let team;
let approved;
let failed;

async function scrape({ port }) {
  const response = await fetch(`http://127.0.0.1:${port}/metrics`);
  expect(response.headers.get('content-type')).toContain('text/plain');
  const lines = (await response.text()).matchAll(/^(\w+)\{(.*)\} (\S+)$/gm);
  return [...lines].map(([, name, labels, value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map((pair) => pair.slice(1))),
    value: Number(value),
  }));
}

async function scrapeAll(services = team.services()) {
  const samples = (await Promise.all(services.map(scrape))).flat();
  function sum(name, labels = {}) {
    const matching = samples.filter(
      (sample) =>
        sample.name === name &&
        Object.entries(labels).every(([label, value]) => sample.labels[label] === value),
    );
    return matching.length === 0 ? undefined : matching.reduce((all, { value }) => all + value, 0);
  }
  return { samples, sum };
}

function logOf(runId, role) {
  return team
    .services(role)
    .flatMap(({ output }) => output.stdout.split('\n').slice(0, -1))
    .map((line) => JSON.parse(line))
    .filter((line) => line.runId === runId);
}

beforeAll(async () => {
  model = await startModel(script);
  const schedules = { leap: { cron: '0 0 29 2 *', goal: 'Leap' } };
  team = await stage({
    cold: true,
    team: { ...teamWith(model), schedules },
    module,
    natsProcess: true,
    start: false,
  });
  await Promise.all([
    team.startSupervisor(),
    team.startSupervisor(),
    team.startWorker('analyst'),
    team.startWorker('clerk', { env: { REEVE_LOG_LEVEL: 'debug' } }),
  ]);

  const { questions } = await team.run({ goal: PRIVATE, tasks: [ANALYSE] });
  approved = await team.answer(questions[0], 'approve', { note: PRIVATE });
  failed = await team.run({ goal: PRIVATE, tasks: [clerkTask('fault')] });
});
afterAll(async () => {
  await team.stop();
  await model.stop();
});

test('two supervisors count each thing once between them, across a suspension', async () => {
  await eventually(async () => {
    const { sum } = await scrapeAll();
    const role = 'analyst';
    expect(sum('reeve_runs_started_total', { team: 'test' })).toBe(2);
    expect(sum('reeve_runs_ended_total', { stop_reason: 'completed' })).toBe(1);
    expect(sum('reeve_runs_ended_total', { status: 'failed' })).toBe(1);
    expect(sum('reeve_run_duration_seconds_count')).toBe(2);
    expect(sum('reeve_results_total', { role })).toBe(2);
    expect(sum('reeve_rejections_total', { role, code: 'unknown_evidence' })).toBe(1);
    expect(sum('reeve_denials_total', { role, tool: 'fault', by: 'policy' })).toBe(1);
    expect(sum('reeve_denials_total', { role, tool: 'unknown' })).toBe(1);
    expect(sum('reeve_questions_total', { kind: 'approval' })).toBe(1);
    expect(sum('reeve_tokens_total', { role, type: 'input' })).toBe(500);
    expect(sum('reeve_tokens_total', { role, type: 'output' })).toBe(100);
    expect(sum('reeve_cost_total', { role })).toBeCloseTo(approved.usage.cost);
    expect(sum('reeve_queue_wait_seconds_count', { role })).toBe(3);
    expect(sum('reeve_assignment_duration_seconds_count', { role, status: 'suspended' })).toBe(1);
  });
});

test('every metric and label that an alert names is served', async () => {
  const { samples } = await scrapeAll();
  const { groups } = parse(readFileSync('deploy/alerts.yaml', 'utf8'));
  const rules = groups.flatMap((group) => group.rules);
  expect(rules).not.toEqual([]);

  for (const { alert, expr } of rules) {
    const grouping = /by \((.*?)\)/.exec(expr)[1].split(', ');
    for (const [, name, label, value] of expr.matchAll(/(reeve_\w+)(?:\{(\w+)="(\w+)"\})?/g)) {
      const sample = samples.find((one) => one.name === name && one.labels[label] === value);
      expect(Object.keys(sample?.labels ?? {}), `${name} in ${alert}`).toEqual(
        expect.arrayContaining(grouping),
      );
    }
  }
});

test("a run's log lines carry its ids, and routine work is told only at debug", async () => {
  const { runId, traceId } = approved;
  await eventually(() =>
    expect(
      logOf(runId, 'supervisor')
        .map(({ msg }) => msg)
        .sort(),
    ).toEqual([
      'Question answered',
      'Result rejected',
      'Run ended',
      'Run started',
      'Tool call denied',
      'Tool call denied',
      'Waiting for a person',
    ]),
  );
  const lines = logOf(runId, 'supervisor');
  expect(lines).toMatchObject(lines.map(() => ({ team: 'test', traceId })));
  expect(lines.find(({ msg }) => msg === 'Result rejected')).toMatchObject({
    level: 'warn',
    taskId: 'analyse',
    role: 'analyst',
    code: 'unknown_evidence',
  });

  expect(logOf(runId, 'analyst')).toEqual([]);
  await eventually(() =>
    expect(logOf(failed.runId, 'clerk')).toMatchObject([
      { level: 'debug', traceId: failed.traceId, taskId: 'fault', status: 'failed' },
    ]),
  );
});

test('neither logs nor labels hold content', async () => {
  const { samples } = await scrapeAll();
  const logs = team.services().map(({ output }) => output);
  expect(JSON.stringify([samples, logs])).not.toContain(PRIVATE);
});

test('an unknown log level is refused', async () => {
  const { code, stderr } = await team.reeve(['supervisor', '--port', '0'], {
    env: { REEVE_LOG_LEVEL: 'loud' },
  });
  expect(code).toBe(2);
  expect(stderr).toContain('REEVE_LOG_LEVEL is "loud". Choose from: debug');
});

test("a supervisor tells a role's depth, also while the role has no worker", async () => {
  const [supervisor] = team.services('supervisor');
  const untilDepth = (state, depth) =>
    eventually(async () => {
      const { sum } = await scrapeAll([supervisor]);
      expect(sum('reeve_queue_depth', { role: 'clerk', state })).toBe(depth);
    });

  await team.services('clerk')[0].kill('SIGTERM');
  await team.submit('deep', { tasks: [clerkTask('wait'), clerkTask('look')] });
  await untilDepth('queued', 2);

  await team.startWorker('clerk');
  await untilDepth('running', 1);
  await untilDepth('queued', 0);

  await team.killAll('clerk');
  await untilDepth('running', 0);
  await untilDepth('queued', 1);

  await team.startWorker('clerk');
  team.open('deep');
  await eventually(async () => expect(await team.backlog('work_clerk')).toBe(0));
});

test("a model's breaker is shown to open", async () => {
  const [supervisor] = team.services('supervisor');
  const isIn = async (state) =>
    (await scrapeAll([supervisor])).sum('reeve_breaker_state', { kind: 'model', state });
  expect([await isIn('closed'), await isIn('open')]).toEqual([1, 0]);

  model.script = () => failing(429, 'Slow down', { headers: { 'retry-after': '60' } });
  await team.submit('busy', { tasks: [ANALYSE] });
  await eventually(async () => expect([await isIn('closed'), await isIn('open')]).toEqual([0, 1]));
});

test.for([
  ['frozen', 'SIGSTOP'],
  ['dead', 'SIGKILL'],
])('while the bus is %s a scrape still answers, without stale gauges', async ([, signal]) => {
  const supervisors = team.services('supervisor');
  await team.nats.kill('SIGCONT');
  await eventually(async () => expect((await scrapeAll(supervisors)).sum('reeve_bus_up')).toBe(2));

  await team.nats.kill(signal);
  const { sum } = await scrapeAll(supervisors);
  expect(sum('reeve_bus_up')).toBe(0);
  expect(sum('reeve_runs_started_total')).toBeGreaterThanOrEqual(2);
  for (const name of ['reeve_queue_depth', 'reeve_goals_queued', 'reeve_breaker_state']) {
    expect(sum(name), name).toBeUndefined();
  }
});
