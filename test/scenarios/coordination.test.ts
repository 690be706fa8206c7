import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { taskOf } from '../support/deployment';
import { answering, block, ledTeam, planning, promptOf, step } from '../support/led-team';
import { hanging, saying } from 'reeve/testing';
import { eventually, stage } from './stage';

let team;

beforeAll(async () => {
  team = await ledTeam({ coordinator: { historyTokens: 200 } }, stage);
});
afterAll(() => team.stop());

const SYNTHESIZED = { type: 'plan', synthesize: true };

describe('after a kill -9, plan, route and converse repeat no delegation', () => {
  /** Each has the finder work, then the writer send. Its last call comes after both. */
  const leads = [
    {
      pattern: SYNTHESIZED,
      replies: [
        planning(
          step('finder', 'finder'),
          step('writer', 'writer', { objective: 'send', dependsOn: ['finder'], tools: ['send'] }),
        ),
        saying('Sent.'),
      ],
    },
    { pattern: 'route', replies: [saying('finder'), saying('writer'), saying('finish')] },
    {
      pattern: 'converse',
      replies: [
        block(`await delegate_to_finder('Look');\nawait delegate_to_writer('send');`),
        saying('Sent.'),
      ],
    },
  ];

  function beginAll(input, scriptOf = (replies) => replies) {
    return Promise.all(
      leads.map(async ({ pattern, replies }) => {
        const script = scriptOf(replies);
        const run = await team.begin({ goal: 'Find and send', pattern, input }, script);
        return { ...run, calls: script.length };
      }),
    );
  }

  async function expectEachDoneOnce(runs) {
    for (const { id, outcome, began, requests, calls } of runs) {
      expect(await outcome()).toMatchObject({
        status: 'succeeded',
        tasks: [
          { id: 'finder', attempts: 1 },
          { id: 'writer', attempts: 1 },
        ],
      });
      expect(began({ role: 'finder' })).toHaveLength(1);
      expect(team.noted('sent', { runId: id })).toHaveLength(1);
      expect(requests).toHaveLength(calls);
    }
  }

  const untilWaiting = (runs) =>
    Promise.all(runs.map(({ id }) => team.untilNoted('waiting', { runId: id })));

  test('of the coordinator, in a model call', async () => {
    const runs = await beginAll({}, (replies) => replies.toSpliced(-1, 0, hanging));
    for (const { requests, calls } of runs) {
      await eventually(() => expect(requests).toHaveLength(calls - 1));
    }
    await team.killAll('coordinator');
    await team.startWorker('coordinator');
    await expectEachDoneOnce(runs);
  });

  test('of a worker, after its write', async () => {
    const runs = await beginAll({ gate: 'worker' });
    await untilWaiting(runs);
    await team.killAll('writer');
    team.open('worker');
    await team.startWorker('writer');
    await expectEachDoneOnce(runs);
  });

  test('of the supervisor, while a role works', async () => {
    const runs = await beginAll({ gate: 'supervisor' });
    await untilWaiting(runs);
    await team.killAll('supervisor');
    team.open('supervisor');
    await team.startSupervisor();
    await expectEachDoneOnce(runs);
    for (const { began } of runs) expect(began({ role: 'writer' })).toHaveLength(1);
  });
});

describe.concurrent('scenarios', () => {
  test('Endless delegation', async () => {
    const { outcome, requests, began } = await team.lead(
      { pattern: 'converse' },
      block(`print(await delegate_to_finder('Look'));`),
    );
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'no_progress' });
    expect(began()).toHaveLength(1);
    expect(requests).toHaveLength(4);
    expect(requests[3].body.messages.at(-1).content).toContain('finder did: Look');
  });

  const floods = ['dump', 'dump, and return it whole'].flatMap((objective) => [
    ['plan', objective, SYNTHESIZED, planning(step('read', 'finder', { objective }))],
    ['route', objective, 'route', saying('finder')],
    ['converse', objective, 'converse', block(`print(await delegate_to_finder('${objective}'));`)],
  ]);

  test.for(floods)('Flooded context: %s, %s', async ([, goal, pattern, first]) => {
    const { outcome, requests } = await team.lead({ goal, pattern }, [first, saying('finish')]);
    expect(outcome.status).toBe('succeeded');
    const [before, after] = requests.map(promptOf);
    expect(after).toMatch(/2000006 characters|x{1000}/);
    expect(after.length - before.length).toBeLessThan(4096);
    expect(after).not.toContain('NEEDLE');
  });

  test('Answer lost in synthesis', async () => {
    const { outcome, requests } = await team.lead({ pattern: SYNTHESIZED }, [
      planning(step('find', 'finder'), step('write', 'writer'), step('refuse', 'writer')),
      saying('done'),
    ]);
    expect(requests[1].brief).toContain('finder did: Do find');
    expect(outcome.answer).toMatch(/^done\n\nNot done: refuse .*Not today/);
    expect(outcome.output).toEqual({ find: 'finder did: Do find', write: 'writer did: Do write' });
    expect(taskOf(outcome, 'find').output).toBe('finder did: Do find');
  });
});

describe('threads', () => {
  test('history and variables reach the next run of the thread, and no other', async () => {
    const converse = (thread, goal, script) =>
      team.lead({ thread, goal, pattern: 'converse' }, script);
    await converse('sums', 'Remember six', [block('const kept = 6;'), saying('It is noted.')]);

    const script = [block(`print('Result', kept * 7);`), saying('Done.')];
    const [same, other] = await Promise.all([
      converse('sums', 'Multiply it', script),
      converse('elsewhere', 'Multiply it', script),
    ]);
    expect(same.requests[0].brief).toMatch(/kept: 6.*Remember six.*It is noted/s);
    expect(promptOf(same.requests[1])).toContain('Result 42');
    expect(other.requests[0].brief).not.toMatch(/Remember six|kept/);
    expect(promptOf(other.requests[1])).toContain('ReferenceError');
  });

  test("a role's own conversation stays its own, and on its thread", async () => {
    const ask = (thread, role, objective) =>
      team.lead({ thread }, [planning(step('only', role, { objective }))]);
    await ask('red', 'finder', 'Find red');
    await ask('blue', 'finder', 'Find blue');

    expect((await ask('red', 'finder', 'Go on')).began()[0].history).toEqual([
      { from: 'user', text: 'Find red' },
      { from: 'finder', text: 'finder did: Find red' },
    ]);
    expect((await ask('red', 'writer', 'Go on')).began()[0].history).toBeUndefined();
    expect((await ask(undefined, 'finder', 'Go on')).began()[0].history).toBeUndefined();
  });

  test('runs go one at a time and in order, across two supervisors', async () => {
    const second = await team.startSupervisor();
    const first = await team.begin({ thread: 'line', goal: 'Goal0', input: { gate: 'line' } }, [
      planning(step('hold', 'writer')),
    ]);
    await team.untilNoted('waiting', { runId: first.id });

    const later = [];
    for (const goal of ['Goal1', 'Goal2', 'Goal3', 'Goal4']) {
      const run = await team.begin({ thread: 'line', goal }, [answering('Yes.')]);
      // Two replicas may take goals that arrive together in either order.
      await eventually(async () => expect(await team.backlog('goals')).toBe(0));
      later.push(run);
    }
    await team.lead({ thread: 'free' }, [answering('Not held up.')]);
    expect(later.flatMap(({ requests }) => requests)).toEqual([]);
    expect((await team.client.outcome(later[0].id)).status).toBe('queued');

    team.open('line');
    expect((await later.at(-1).outcome()).status).toBe('succeeded');
    const seen = later.map(({ requests }) => requests[0].brief.match(/(?<=Goal)\d/g).join(''));
    expect(seen).toEqual(['01', '012', '0123', '01234']);
    await second.kill('SIGTERM');
  });

  test('a long history is condensed once, and its runs keep the full text', async () => {
    const long = (word) => `${word} `.repeat(60).trim();
    const say = (goal, script) => team.lead({ thread: 'long', goal }, script);
    const first = await say(long('apple'), [answering(long('pear'))]);

    const second = await say('And then?', [saying('Fruit was discussed.'), answering('Plums.')]);
    const [condensing, next] = second.requests;
    expect(condensing.brief).toContain(long('apple'));
    expect(next.brief).toContain('Fruit was discussed.');
    expect(next.brief).not.toContain('apple');

    const third = await say('And last?', [answering('Figs.')]);
    expect(third.requests[0].brief).toMatch(/Fruit was discussed.*Plums/s);
    expect((await team.client.outcome(first.id)).goal).toBe(long('apple'));
  });

  test('purging its last run erases the thread', async () => {
    const say = (goal) => team.lead({ thread: 'gone', goal }, [answering('Yes.')]);
    async function purge({ id }) {
      await team.client.purge(id);
      await eventually(async () => {
        expect((await team.client.runs(1000)).map(({ runId }) => runId)).not.toContain(id);
      });
    }
    const [first, second] = [await say('A secret'), await say('More')];
    await purge(first);
    const third = await say('Still there?');
    expect(third.requests[0].brief).toContain('A secret');

    await purge(second);
    await purge(third);
    expect((await say('Anything?')).requests[0].brief).not.toContain('conversation so far');
  });
});
