// Labels, search and the overview's totals: docs/how-to/search.md.
import { Client, totalsOf } from '@reeve/client';
import { channelsOf, parseJson, Secrets } from '@reeve/contracts';
import { labelsOf } from '@reeve/engine';
import { loadTeam } from '@reeve/team';
import { connect } from 'reeve';
import { calling, saying, startModel, toolCall } from 'reeve/testing';
import { describe, expect, test, vi } from 'vitest';
import { stageFor } from './scenarios/stage';
import { apiOf } from './support/api';
import { inMemory } from './support/in-memory';
import { inVirtualTime } from './support/virtual-team';

const IBAN = 'DE89370400440532013000';
const DESK = {
  roles: {
    clerk: {
      handler: ({ goal }) => ({ output: goal, ...(goal === 'Fail' && { status: 'refused' }) }),
    },
    cashier: { tools: [{ name: 'pay', run: () => 'Paid' }] },
  },
  tools: { pay: { approval: true } },
  tasks: [
    { id: 'check', role: 'clerk' },
    {
      id: 'pay',
      role: 'cashier',
      tool: 'pay',
      inputs: { to: '{{input.to}}' },
      dependsOn: ['check'],
      when: { 'input.isPaid': true },
    },
  ],
};

const idsOf = (found) => found.map(({ runId }) => runId);
const totals = (client, fields = {}) => totalsOf(client.bus, { of: 'totals', days: 2, ...fields });

/** Plays a story with a worker for each role. `find` gives the ids of the runs that a search lists. */
function atDesk(story, changes = {}, settings = {}) {
  const play = async (team) => {
    await Promise.all(['clerk', 'cashier'].map((role) => team.startWorker(role)));
    const find = async (query) => idsOf(await team.client.runs(1000, query));
    return story({ ...team, find });
  };
  return inVirtualTime({ ...DESK, ...changes }, play, {
    startAt: Date.parse('2026-03-02T10:00Z'),
    ...settings,
  });
}

/** Asks with a supervisor's index, and again with none. */
async function bothWays({ supervisor }, ask) {
  await ask();
  await supervisor.stop();
  await ask();
}

describe('labels', () => {
  const of = (input, { redact, labels, secrets = [] } = {}) =>
    labelsOf(
      { labels },
      {
        goal: { goal: 'Work', input },
        redaction: redact && { key: 'k', fields: redact, values: [] },
      },
      new Secrets(secrets.map((value) => ({ name: 'LOGIN', value }))),
    );

  test('are the short top-level values of the input, with every digit', () => {
    const input = parseJson(
      '{"order": " A-1 ", "tweet": 12345678901234567891, "rate": 0.12345678901234567891, "rush": false, "__proto__": "x"}',
    );
    const skipped = {
      none: null,
      empty: '',
      list: [1],
      map: { a: 1 },
      lines: 'a\nb',
      long: 'x'.repeat(81),
      'a=b': 1,
    };
    expect(Object.entries(of({ ...skipped, ...input }))).toEqual([
      ['order', 'A-1'],
      ['tweet', '12345678901234567891'],
      ['rate', '0.12345678901234567891'],
      ['rush', 'false'],
      ['__proto__', 'x'],
    ]);
    expect([of('text'), of([1]), of(undefined)]).toEqual([{}, {}, {}]);
    const wide = Object.fromEntries(Array.from({ length: 50 }, (_, index) => [`k${index}`, index]));
    expect(Object.keys(of(wide))).toHaveLength(20);
  });

  test("are the team's own if it has any, less those with no value", () => {
    const labels = {
      invoice: '{{input.invoice.id}}',
      pair: '{{input.a}}/{{input.b}}',
      gone: '{{input.c}}',
    };
    expect(of({ invoice: { id: 7 }, a: 1, b: 2 }, { labels })).toEqual({
      invoice: '7',
      pair: '1/2',
    });
  });

  test('hold no redacted value and no secret, under whatever name', () => {
    const input = {
      IBAN,
      pin: 12,
      memo: `To ${IBAN}`,
      note: 'is hunter2-hunter2',
      apiKey: 'k',
      issueKey: 'OPS-1',
    };
    const settings = { redact: ['iban', 'pin'], secrets: ['hunter2-hunter2'] };
    expect(of(input, settings)).toEqual({ issueKey: 'OPS-1' });
    const labels = { a: 'Pin {{input.pin}}', b: '{{input.memo}}', c: '{{input.note}}' };
    expect(of(input, { ...settings, labels })).toEqual({});
  });

  test.for([
    [{ labels: { a: '{{check.total}}' } }, 'A label can read only goal and input'],
    [{ labels: { a: '{{input.payee.iban}}' }, redact: ['iban'] }, 'never a label'],
    [{ labels: { 'a=b': '{{goal}}' } }, 'without ='],
    [
      { input: { type: 'thing' }, schedules: { a: { cron: '0 2 * * *', goal: 'Work' } } },
      '"input" is not a JSON Schema',
    ],
    [
      { input: { required: ['id'] }, schedules: { a: { cron: '0 2 * * *', goal: 'Work' } } },
      "input must have required property 'id'",
    ],
  ])('a team with %j is refused', async ([changes, message]) => {
    await expect(loadTeam({ name: 'test', ...DESK, ...changes }, {})).rejects.toThrow(message);
  });
});

describe('a search, with an index and without', () => {
  test('finds runs by label, words, caller, token and time', () =>
    atDesk(async (team) => {
      const { client, run, sleep, find } = team;
      const first = await run({
        id: 'a',
        caller: 'ann',
        input: { order: 'A-1', who: 'Crème Straße' },
      });
      expect(first.labels).toEqual({ order: 'A-1', who: 'Crème Straße' });
      await sleep(600_000);
      await run({ id: 'b', goal: 'Fail', input: { order: 'A-10', n: 12345678901234567891n } });
      const forged = {
        id: 'c',
        goal: 'Settle\norder=A-1\nnow',
        input: { n: 12345678901234567892n },
      };
      await client.follow(await client.submit(forged, { submitter: 'bot' }));

      await bothWays(team, async () => {
        for (const [query, found] of [
          [{ label: ['order=A-1'] }, ['a']],
          [{ label: ['ORDER = a-1', 'who=cre\u0300me strasse'] }, ['a']],
          [{ label: ['order=A-1', 'who=Crème'] }, []],
          [{ label: ['n=12345678901234567891'] }, ['b']],
          [{ search: 'a-1' }, ['c', 'b', 'a']],
          [{ search: ' CRÈME  work ' }, ['a']],
          [{ search: '.*' }, []],
          [{ search: 'a-1', status: 'failed' }, ['b']],
          [{ caller: 'ann' }, ['a']],
          [{ caller: 'bot' }, ['c']],
          [{ search: 'a-1', submitter: 'bot' }, ['c']],
          [{ caller: 'ann', submitter: 'bot' }, []],
          [{ since: '5m' }, ['c', 'b']],
          [{ until: '2026-03-02T11:05+01:00' }, ['a']],
          [{ since: '2026-03-02', until: '2026-03-02' }, ['c', 'b', 'a']],
          [{ until: '2026-03-01' }, []],
        ]) {
          expect(await find(query), JSON.stringify(query)).toEqual(found);
        }
      });
      await expect(find({ since: 'yesterday' })).rejects.toThrow('since: Give a date');
      await expect(find({ label: ['order'] })).rejects.toThrow('Write NAME=VALUE');

      await client.submit(
        { id: 'queued', goal: 'Work', input: { order: 'A-1' } },
        { submitter: 'bot' },
      );
      expect(await find({ label: ['order=A-1'] })).toEqual(['queued', 'a']);
      expect(await find({ label: ['order=A-1'], submitter: 'bot' })).toEqual(['queued']);
    }));

  test('finds an amount as people write it, and a word that was copied with its punctuation', () =>
    atDesk(async ({ client, run, find }) => {
      await run({ id: 'a', input: { order: 'A-1', amount: 1250.5, city: 'İzmir' } });
      await run({ id: 'b', input: { amount: 1250.55, fee: 100, version: '1.10' } });
      await run({ id: 'c', input: { amount: 1004, isPaid: true, to: { amount: 48.5 } } });
      for (const [query, found] of [
        [{ label: ['amount=1250.50'] }, ['a']],
        [{ label: ['amount=1,004'] }, ['c']],
        [{ label: ['version=1.10'] }, ['b']],
        [{ label: ['version=1.1'] }, []],
        [{ label: ['fee=1000'] }, []],
        [{ search: '1,250.50' }, ['a']],
        [{ search: '100.00' }, ['b']],
        [{ search: '"A-1", izmir' }, ['a']],
        [{ search: '?' }, []],
      ]) {
        expect(await find(query), JSON.stringify(query)).toEqual(found);
      }
      expect(idsOf(await client.inbox(10, { search: '48.50' }))).toEqual(['c']);
    }));

  test('finds open questions by their run and their call, and never by a redacted value', () =>
    atDesk(
      async (team) => {
        const { client, run, find } = team;
        const input = { order: 'A-1', isPaid: true, to: { iban: IBAN, name: 'Acme' } };
        const { questions } = await run({ id: 'a', goal: `Pay ${IBAN}`, input });
        expect(questions[0].labels).toEqual({ order: 'A-1', isPaid: 'true' });
        await run({ id: 'b', input: { order: 'A-2', isPaid: true, to: 'Zenith' } });
        await run({ id: 'closed', input: { order: 'A-3', isPaid: true, to: 'Acme' } });
        const asked = async (query) => idsOf(await client.inbox(10, query));
        expect(await asked({ search: 'acme' })).toEqual(['a', 'closed']);
        await client.follow(await client.answer({ questionId: 'closed.q1', choice: 'deny' }));

        await bothWays(team, async () => {
          expect(await asked({ search: 'acme' })).toEqual(['a']);
          expect(await asked({ search: 'a-2 zenith' })).toEqual(['b']);
          expect(await asked({ label: ['isPaid=true'] })).toEqual(['a', 'b']);
          expect(await asked({ search: 'pay', submitter: 'bot' })).toEqual([]);
          expect([await asked({ search: 'DE8937' }), await find({ search: 'DE8937' })]).toEqual([
            [],
            [],
          ]);
        });
        await client.submit({ goal: `Pay ${IBAN}`, input: { iban: IBAN } });
        expect(await find({ search: 'DE8937' })).toEqual([]);
      },
      { redact: ['iban'] },
    ));

  test('pages through more runs than an index holds, and reads few when it holds them', async () => {
    async function story(team) {
      const { client, find } = team;
      await team.run({ id: 'first' });
      const summary = await client.summary('first');
      const ids = Array.from({ length: 1200 }, (_, index) => `r${index}`);
      const labelsAt = (index) => ({ n: `${index}`, third: `${index % 3}` });
      await Promise.all(
        ids.map((runId, index) =>
          client.bus.summaries.append(runId, 0, { ...summary, runId, labels: labelsAt(index) }),
        ),
      );
      const { countedSince } = await totals(client);

      const reads = vi.spyOn(client.bus.wire, 'next');
      expect(await find({ label: ['n=3'] })).toEqual(['r3']);
      const read = reads.mock.calls.length;
      expect(await find({ label: ['third=0'] })).toEqual(
        ids.filter((_, index) => index % 3 === 0).reverse(),
      );
      return { isWhole: countedSince === undefined, readsFew: read < 10 };
    }
    expect(await atDesk(story)).toEqual({ isWhole: true, readsFew: true });
    expect(await atDesk(story, {}, { indexBytes: 50_000 })).toEqual({
      isWhole: false,
      readsFew: false,
    });
  });

  test("a purged run leaves every supervisor's index, and a new one reads what is stored", () =>
    atDesk(async ({ client, run, supervisor, sleep, find }) => {
      await supervisor.start();
      for (const id of ['kept', 'purged']) await run({ id, input: { order: 'A-1' } });
      expect(await find({ label: ['order=A-1'] })).toEqual(['purged', 'kept']);
      await client.purge('purged');
      await supervisor.start();

      const counts = [];
      client.bus.findings.listen('*', ({ totals }) => totals && counts.push(totals.steps[1].runs));
      expect(await find({ label: ['order=A-1'] })).toEqual(['kept']);
      await sleep(1000);
      await totals(client);
      await sleep(1000);
      expect(counts).toEqual(Array(3).fill({ succeeded: 1 }));

      await supervisor.stop();
      await expect(totals(client)).rejects.toThrow('No supervisor has read all the stored runs');
    }));

  test('finds a run whose summary is of format 1, by what its log says', () =>
    atDesk(async (team) => {
      const { client, find } = team;
      const goal = { id: 'old', goal: 'Work', caller: 'ann', input: { order: 'A-1' } };
      await client.follow(await client.submit(goal, { submitter: 'bot' }));
      await client.bus.summaries.update('old', ({ labels, caller, submitter, ...old }) => old);
      await bothWays(team, async () => {
        expect(await find({ label: ['order=A-1'], caller: 'ann', submitter: 'bot' })).toEqual([
          'old',
        ]);
        expect(await find({ label: ['order=A-1'], submitter: 'eve' })).toEqual([]);
      });
    }));

  test("shows no label that has not been held against the supervisor's secrets", () =>
    atDesk(async ({ client, run, supervisor }) => {
      const input = { order: 'A-1', login: 'hunter2-hunter2', isPaid: true, to: 'Acme' };
      await run({ id: 'old', input });
      await client.bus.summaries.update('old', ({ labels, ...old }) => old);
      await supervisor.stop();
      await client.submit({ id: 'queued', goal: 'Work', input });

      const query = { label: ['order=A-1'] };
      const labelsShownBy = async (one) =>
        [...(await one.runs(5, query)), ...(await one.inbox(5, query))].map(({ labels }) => labels);
      expect(await labelsShownBy(client)).toEqual([undefined, undefined, undefined]);
      expect(await client.runs(5, { search: 'hunter2' })).toEqual([]);
      const secrets = new Secrets([{ name: 'LOGIN', value: input.login }]);
      expect(await labelsShownBy(new Client(client.bus, secrets))).toEqual(
        Array(3).fill({ order: 'A-1', isPaid: 'true', to: 'Acme' }),
      );
    }));

  test('an index keeps no question that was asked and closed between two looks', () =>
    atDesk(async ({ client, run, sleep }) => {
      await sleep(5000);
      await run({ id: 'a', input: { isPaid: true, to: 'Acme' } });
      await client.follow(await client.answer({ questionId: 'a.q1', choice: 'approve' }));
      const hits = [];
      client.bus.findings.listen('*', (findings) => hits.push(findings.hits));
      await client.inbox(5, { search: 'acme' });
      await sleep(1000);
      expect(hits).toEqual([[]]);
    }));

  test('a listed run names its rerun, and how that stands', () =>
    atDesk(async ({ client, run }) => {
      await run({ id: 'a', input: { order: 'A-1', isPaid: true, to: 'Acme' } });
      await client.cancel('a');
      await client.follow('a');
      await client.follow(await client.rerun('a', { as: 'b' }));
      expect(await client.runs(5, { label: ['order=A-1'] })).toMatchObject([
        { runId: 'b', rerunOf: 'a' },
        { runId: 'a', status: 'cancelled', rerunAs: 'b', rerunStatus: 'needs_human' },
      ]);
    }));
});

describe('an index whose supervisor has lost its connection', () => {
  const reconnect = ({ server }) => server.announce('reeve.test.purged.any', undefined);
  const counted = async ({ client }) => (await totals(client)).steps[1].runs.succeeded;

  async function withRuns({ client, run }, count) {
    await run({ id: 'first' });
    const summary = await client.summary('first');
    const store = (runId) => client.bus.summaries.append(runId, 0, { ...summary, runId });
    const seqs = await Promise.all(Array.from({ length: count - 1 }, (_, n) => store(`r${n}`)));
    expect(await counted({ client })).toBe(count);
    return { seqs, store };
  }

  test('goes on answering, and finds the purges that it did not hear of', () =>
    atDesk(async (team) => {
      const { seqs } = await withRuns(team, 300);
      await team.client.bus.summaries.remove(seqs[100]);
      reconnect(team);
      await team.sleep(2);

      const askedAt = team.now();
      await counted(team);
      expect(team.now() - askedAt).toBeLessThan(100);
      await team.sleep(5000);
      expect(await counted(team)).toBe(299);
    }));

  test.for([0, 5])('is read anew if NATS lost its last writes, and stored %i since', (added) =>
    atDesk(async (team) => {
      const { seqs, store } = await withRuns(team, 10);
      const stream = team.server.stream(channelsOf('test').summaries.stream);
      for (const seq of seqs.slice(-3)) stream.remove(seq);
      stream.lastSeq -= 3;
      for (let n = 0; n < added; n++) await store(`since${n}`);
      reconnect(team);
      await team.sleep(5000);
      await store('later');
      expect(await counted(team)).toBe(8 + added);
    }),
  );
});

test('totals split cost by role and model, mark what has no price, and count refusals', async (context) => {
  const model = await startModel(({ turn }) =>
    turn < 2 ? calling(toolCall('made_up', {})) : saying('Done.'),
  );
  context.onTestFinished(() => model.stop());
  const settings = { model: 'scripted', baseUrl: model.url };
  const { client } = await inMemory(context, {
    models: { default: { ...settings, price: { input: 2, output: 8 } }, local: settings },
    roles: { clerk: { prompt: 'Check.' }, drafter: { prompt: 'Draft.', model: 'local' } },
    tasks: [
      { id: 'check', role: 'clerk' },
      { id: 'draft', role: 'drafter' },
    ],
  });
  const run = async (submitter) =>
    client.follow(await client.submit({ goal: 'Work' }, { submitter }));
  const [{ usage, runId }] = await Promise.all([run('ann'), run('bob')]);
  const tokensOf = ({ inputTokens, outputTokens }) => inputTokens + outputTokens;
  const [priced, unpriced] = [usage.byRole.clerk, usage.byRole.drafter].map(tokensOf);

  const own = await totals(client, { submitter: 'ann' });
  const paid = { tokens: priced, cost: usage.cost, unpricedTokens: 0, isEstimated: false };
  const free = { tokens: unpriced, cost: 0, unpricedTokens: unpriced };
  expect(own).toMatchObject({
    spent: { tokens: priced + unpriced, cost: usage.cost, unpricedTokens: unpriced },
    byRole: [
      { name: 'clerk', ...paid },
      { name: 'drafter', ...free },
    ],
    byModel: [
      { name: 'default', ...paid },
      { name: 'local', ...free },
    ],
    dearestRun: { runId },
    refusals: [{ of: 'call', name: 'made_up', cause: 'not_granted', count: 4, runId }],
  });
  expect((await totals(client)).refusals[0].count).toBe(8);
  expect(await totals(client, { submitter: 'eve' })).toMatchObject({
    byRole: [],
    refusals: [],
    open: {},
  });
});

describe("a goal that does not fit the team's input", () => {
  const input = { type: 'object', required: ['order'], properties: { order: { type: 'string' } } };
  const MISSING = "Team test cannot take this input: input must have required property 'order'.";

  test('is refused by a client, and becomes a failed run with no task if it is only published', () =>
    atDesk(
      async ({ client, run, supervisor }) => {
        await expect(run({ id: 'a' })).rejects.toThrow(MISSING);
        await expect(run({ input: { order: 7 } })).rejects.toThrow('input.order must be string');
        expect(await client.runs(5)).toEqual([]);
        expect((await run({ id: 'a', input: { order: 'A-1' } })).status).toBe('succeeded');

        await client.bus.goals.publish('plain', { id: 'plain', goal: 'Work' });
        expect(await client.follow('plain')).toMatchObject({
          stopReason: 'invalid_goal',
          reason: expect.stringContaining(MISSING),
          tasks: [],
        });

        await supervisor.stop();
        await supervisor.start({ changes: { input: { required: ['claim'] } } });
        expect(await client.submit({ id: 'b', goal: 'Work', input: { claim: 1 } })).toBe('b');
        expect((await run({ id: 'a', input: { order: 'A-1' } })).status).toBe('succeeded');
      },
      { input },
    ));

  test('fails the task that starts it as a child run', async (context) => {
    const child = await inMemory(context, { ...DESK, input });
    const parent = await child.beside({
      name: 'parent',
      roles: { clerk: DESK.roles.clerk },
      tasks: [{ id: 'hand', team: 'test', objective: 'Work', inputs: { other: 1 } }],
    });
    const { status, tasks } = await parent.run();
    expect([status, tasks[0].reason]).toEqual(['failed', expect.stringContaining(MISSING)]);
  });
});

test('the command line, the SDK, HTTP, webhooks and A2A search and refuse alike', async (context) => {
  const team = await stageFor(context, {
    team: {
      input: { required: ['order'] },
      secrets: ['LOGIN'],
      roles: { clerk: { handler: 'ask' } },
      tasks: [{ id: 'ask', role: 'clerk' }],
    },
    module: "export const handlers = { ask: () => ({ status: 'needs_human' }) };",
    env: { REEVE_API_TOKEN: 'ops:ops', LOGIN: 'hunter2-hunter2' },
  });
  const api = apiOf(team.services('supervisor')[0], 'ops');
  const sdk = await connect('test', { address: team.nats.url });
  context.onTestFinished(() => sdk.close());
  await team.run({
    id: 'a',
    goal: 'Use hunter2-hunter2',
    input: { order: 'A 1', n: 7, login: 'hunter2-hunter2' },
  });
  await team.run({ id: 'b', input: { order: 'A 2', n: 7 } });

  const message = { messageId: 'm', role: 'ROLE_USER', parts: [{ text: 'Work' }] };
  const call = { jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } };
  const [runs, inbox, refused, ...replies] = await Promise.all([
    team.reeve(['runs', '--label', 'order=A 1', '--label', 'n=7', '--since', '1h']),
    team.reeve(['inbox', '--search', 'absent']),
    team.reeve(['run', 'Work']),
    api.post('/v1/runs', { goal: 'Work' }),
    api.post('/v1/runs?goal=Work', { other: 1 }),
    api.post('/a2a', call, { 'a2a-version': '1.0' }),
  ]);
  expect(runs.stdout.trim().split('\n').slice(1)).toEqual([
    expect.stringContaining('order=A 1 n=7'),
  ]);
  expect(inbox.stdout).toContain('No open question meets this search');
  const missing = expect.stringContaining("required property 'order'");
  expect(refused).toMatchObject({ code: 2, stderr: missing });
  expect(replies).toMatchObject([
    { status: 400, body: { detail: missing } },
    { status: 400, body: { detail: missing } },
    { body: { error: { code: -32602, message: missing } } },
  ]);
  await expect(sdk.submit('Work')).rejects.toThrow("required property 'order'");

  expect(idsOf(await sdk.runs())).toEqual(['b', 'a']);
  expect(
    idsOf(
      await sdk.inbox({ labels: { order: 'A 2', n: 7 }, until: new Date(Date.now() + 60_000) }),
    ),
  ).toEqual(['b']);
  expect(await sdk.runs({ search: 'hunter2' })).toEqual([]);
  expect(idsOf((await api.get('/v1/runs?label=order=A+1&label=n=7')).body.items)).toEqual(['a']);
  expect((await api.get('/v1/questions?since=soon')).body.detail).toContain('since: Give a date');
  // Only an index adds up, so a client's login may ask it.
  expect((await totals(team.client)).openQuestions).toBe(2);
});
