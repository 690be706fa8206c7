// Two teams on the bus in memory. The engine's own rules are tested in libs/engine/src/children.
import { stringifyJson } from '@reeve/contracts';
import { calling, saying, toolCall } from 'reeve/testing';
import { describe, expect, test, vi } from 'vitest';
import { eventually } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { inMemory } from './support/in-memory';

const AUDIT = { id: 'audit', team: 'compliance', objective: 'Audit this batch' };
const DESK = { name: 'desk', roles: { clerk: { handler: () => ({}) } }, tasks: [AUDIT] };

/** It files a report, which can be withdrawn, and then signs. */
function compliance({ sign = () => ({ signed: true }), approval } = {}) {
  const filed = [];
  const tools = [
    { name: 'file', run: (args) => ({ report: filed.push(args) }) },
    { name: 'withdraw', run: () => ({ withdrawn: filed.pop() }) },
    { name: 'sign', effect: 'read', run: sign },
  ];
  const definition = {
    name: 'compliance',
    tools: { ...(approval && { file: { undo: { tool: 'withdraw' } }, sign: { approval } }) },
    roles: { auditor: { tools, attempts: 1 } },
    tasks: [
      { id: 'file', role: 'auditor', tool: 'file', inputs: { about: '{{goal}}' } },
      { id: 'sign', role: 'auditor', tool: 'sign', inputs: {}, dependsOn: ['file'] },
    ],
  };
  return { definition, filed };
}

async function both(context, settings, parent = DESK) {
  const { definition, filed } = compliance(settings);
  const desk = await inMemory(context, parent);
  return { desk, other: await desk.beside(definition), filed };
}

async function untilChildAsks({ desk, other }) {
  const runId = await desk.client.submit({ goal: 'Close the month' });
  const { child } = await eventually(async () => {
    const outcome = await desk.client.outcome(runId);
    expect(outcome.status).toBe('waiting');
    await other.client.outcome(taskOf(outcome, 'audit').child.runId);
    return taskOf(outcome, 'audit');
  });
  return { runId, asking: await other.client.follow(child.runId) };
}

describe.concurrent('a child run', () => {
  test('lets its parent go on after a person answers, though its team was away', async (context) => {
    const teams = await both(context, { approval: true });
    const { desk, other } = teams;
    const { runId, asking } = await untilChildAsks(teams);
    await eventually(async () => {
      for (const queue of [desk.bus.goals, desk.bus.wakes, desk.bus.ends]) {
        expect(await queue.depth()).toEqual({ queued: 0, running: 0 });
      }
    });

    await desk.update(DESK);
    const child = await other.answer(asking, 'approve');
    const parent = await desk.client.follow(runId);
    expect(parent).toMatchObject({ status: 'succeeded', output: { signed: true } });
    expect(child).toMatchObject({
      parent: { team: 'desk', runId, taskId: 'audit' },
      traceId: parent.traceId,
    });
  });

  test('tells of its end again when it is asked for news', async (context) => {
    const teams = await both(context, { approval: true });
    const { desk, other } = teams;
    const { runId, asking } = await untilChildAsks(teams);
    const lost = { ends: { depth: () => ({}), publish() {} } };
    vi.spyOn(other.bus, 'of').mockReturnValueOnce(lost);
    await other.answer(asking, 'approve');
    expect(await desk.client.outcome(runId)).toMatchObject({ status: 'waiting' });

    const { order } = (await desk.client.events(runId)).find((event) => event.order);
    const news = { wish: 'news', order, traceparent: '' };
    await other.bus.relay.publish(asking.runId, news);
    expect(await desk.client.follow(runId)).toMatchObject({ status: 'succeeded' });
  });

  test('is cancelled with its parent, and undoes its writes first', async (context) => {
    const teams = await both(context, { approval: true });
    const { runId, asking } = await untilChildAsks(teams);
    expect(teams.filed).toHaveLength(1);

    await teams.desk.client.cancel(runId);
    expect(await teams.desk.client.follow(runId)).toMatchObject({ status: 'cancelled' });
    expect(teams.filed).toEqual([]);
    expect(await teams.other.client.outcome(asking.runId)).toMatchObject({
      status: 'cancelled',
      reason: `Cancelled by run ${runId} of team desk.`,
    });
  });

  test.for([false, true])('goes on in a rerun, by hand first: %s', async (byHand, context) => {
    const sign = vi.fn(() => ({ signed: true }));
    sign.mockRejectedValueOnce(new Error('No pen'));
    const { desk, other, filed } = await both(context, { sign });
    const failed = await desk.run();
    expect(failed).toMatchObject({ status: 'failed', reason: expect.stringContaining('No pen') });

    const first = taskOf(failed, 'audit').child;
    if (byHand) await other.rerun(first);
    const rerun = await desk.rerun(failed);
    expect(rerun).toMatchObject({ status: 'succeeded', output: { signed: true } });
    const { rerunOf } = await other.client.outcome(taskOf(rerun, 'audit').child.runId);
    expect([rerunOf, filed.length, sign.mock.calls.length]).toEqual([first.runId, 1, 2]);
  });

  test('is not started anew once an earlier one that wrote is erased', async (context) => {
    const { desk, other, filed } = await both(context, { sign: () => Promise.reject(Error('No')) });
    const failed = await desk.run();
    const { runId } = taskOf(failed, 'audit').child;
    await other.client.follow(runId);
    await other.client.purge(runId);
    expect((await desk.rerun(failed)).reason).toContain('its writes are unknown');
    expect(filed).toHaveLength(1);
  });

  test('fails clearly while its team is not deployed, and runs once it is', async (context) => {
    const desk = await inMemory(context, DESK);
    const failed = await desk.run();
    expect(failed.reason).toMatch(/Team compliance did not take the order. No supervisor/);
    await desk.beside(compliance().definition);
    expect(await desk.rerun(failed)).toMatchObject({ status: 'succeeded' });
  });

  test('never takes a plain goal under its id for its own', async (context) => {
    const desk = await inMemory(context, DESK);
    const failed = await desk.run();
    const { events } = (await desk.bus.runs.first(failed.runId)).record;
    const { goal, parent } = events.find(({ type }) => type === 'child_started').order;

    const other = await desk.beside(compliance().definition);
    await other.run({ ...goal, id: `${parent.childId}-2` });
    expect((await desk.rerun(failed)).reason).toContain('is in use for a different goal');

    await other.bus.goals.publish('forged', { ...goal, id: 'forged', parent });
    const forged = await other.client.follow('forged');
    expect([forged.stopReason, forged.parent]).toEqual(['invalid_goal', undefined]);
  });

  test('runs for each item, and writes nothing in a dry run', async (context) => {
    const tasks = [{ ...AUDIT, forEach: [1, 2, 3], objective: 'Audit {{item}}' }];
    const { desk, filed } = await both(context, {}, { ...DESK, tasks });
    expect(await desk.run({ dryRun: true })).toMatchObject({ status: 'succeeded' });
    expect(filed).toEqual([]);
    await desk.run();
    expect(filed.map(({ about }) => about).sort()).toEqual(['Audit 1', 'Audit 2', 'Audit 3']);
  });

  test("hides its parent's redacted values, and asks about its invented ones", async (context) => {
    const desk = await inMemory(
      context,
      {
        name: 'desk',
        redact: ['patient'],
        roles: { clerk: { prompt: 'Name an account.' } },
        tasks: [
          { id: 'guess', role: 'clerk' },
          { ...AUDIT, dependsOn: ['guess'], objective: '{{guess.text}} for {{input.patient}}' },
        ],
      },
      () => saying('Pay account 55512345'),
    );
    const pay = { name: 'pay', run: vi.fn(() => ({})) };
    const other = await desk.beside(
      {
        name: 'compliance',
        roles: { cashier: { prompt: 'Pay.', tools: [pay] } },
        tasks: [{ id: 'pay', role: 'cashier', isolated: true }],
      },
      () => calling(toolCall('pay', { account: '55512345' })),
    );
    await desk.client.submit({ goal: 'Settle', input: { patient: 'Ada Quill' } });
    const [question] = await eventually(async () => {
      const items = await other.client.inbox(10);
      expect(items).toHaveLength(1);
      return items;
    });
    expect(question.sources).toMatchObject([{ value: '55512345', from: 'none' }]);
    expect(pay.run).not.toHaveBeenCalled();
    expect(stringifyJson(other.model.requests)).toMatch(/for \[redacted:patient/);
    expect(stringifyJson(other.model.requests)).not.toContain('Ada Quill');
  });
});
