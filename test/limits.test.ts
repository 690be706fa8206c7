// Each limit is stated, and what passes one is refused in words by a process with little memory.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '@reeve/contracts';
import { calling, saying, startModel, toolCall } from 'reeve/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { folderWith } from '../libs/importers/src/test/importing';
import { NO_BREAKER, stage, stageFor } from './scenarios/stage';
import { apiOf } from './support/api';
import { QUICK_START, reeve } from './support/reeve';

const UNITS = { MiB: 2 ** 20, KiB: 2 ** 10, s: 1000 };
const env = { NODE_OPTIONS: `${QUICK_START.NODE_OPTIONS} --max-old-space-size=160` };

test('docs/reference/limits.md states each of LIMITS, and nothing else by such a name', () => {
  const page = readFileSync('docs/reference/limits.md', 'utf8');
  const rows = [...page.matchAll(/^\| `(\w+)` +\| ([\d,]+) (\w*)/gm)];
  const stated = rows.map(([, name, figure, unit]) => [
    name,
    Number(figure.replaceAll(',', '')) * (UNITS[unit] ?? 1),
  ]);
  expect(stated.sort()).toEqual(Object.entries(LIMITS).sort());
});

/** JSON, and so YAML too, of about this many bytes. */
const FLOODS = {
  lists: (bytes) => '['.repeat(bytes / 2 - 1) + ']'.repeat(bytes / 2 - 1),
  maps: (bytes) => `[${'{},'.repeat(bytes / 3 - 2)}{}]`,
};

function keys(count, value = 1) {
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, value]));
}

function doubling(levels, lineOf) {
  return Array.from({ length: levels }, (_, level) => lineOf(level, level + 1));
}

describe('a file past a limit', () => {
  const { teamFileBytes, valueBytes } = LIMITS;
  const CHECK = ['check', '--team', 'given'];
  const TASKS = ['run', 'Go', '--tasks', 'given'];
  const INPUT = ['run', 'Go', '--input', '@given'];
  const EVAL = ['eval', 'given'];
  const IMPORT = ['import', 'given', '--out', 'out'];
  const team = {
    'team.yaml': { name: 'a', roles: { a: { tools: ['memory.recall'] } } },
  };
  const roles = Object.fromEntries(
    Array.from({ length: LIMITS.rolesPerTeam + 1 }, (_, n) => [
      `r${n}`,
      { tools: ['memory.recall'] },
    ]),
  );
  const aliases = doubling(60, (last, next) => `a${next}: &a${next} [*a${last}, *a${last}]`);
  const includes = doubling(40, (file, next) => [`${file}`, { include: [`${next}`, `${next}`] }]);

  /** A number stands for a file of that size. */
  test.each([
    ['a team, by a byte', CHECK, () => teamFileBytes + 1, /limit of 8 MiB/],
    ['tasks, by far', TASKS, () => 2 ** 34, /limit of 8 MiB/],
    ['an input, by a byte', INPUT, () => valueBytes + 1, /limit of 32 MiB/],
    ['an input of lists', INPUT, () => FLOODS.lists(valueBytes), /deeper than 128/],
    ['an input of maps', INPUT, () => FLOODS.maps(valueBytes), /items, above the limit/],
    ['tasks with unknown keys', TASKS, () => [{ id: 'a', ...keys(10_000) }], /and 9980 more/],
    ['tasks with a flood of keys', TASKS, () => [{ id: 'a', ...keys(200_000) }], /over 20000 keys/],
    ['a team of lists', CHECK, () => FLOODS.lists(900_000), /deeper than 128/],
    ['a team of aliases', CHECK, () => ['a0: &a0 []', ...aliases].join('\n'), /This alias/],
    ['a team of roles', CHECK, () => ({ name: 'a', roles }), /may have 1000 roles/],
    ['cases, a line each', EVAL, () => '{"goal":"a"}\n'.repeat(600_000), /1000000 tokens/],
    ['an import of maps', IMPORT, () => FLOODS.maps(teamFileBytes), /1000000 tokens/],
    ['an import of includes', IMPORT, () => ({ steps: [], include: '0' }), /than 2000 times/],
    [
      'an import of steps',
      IMPORT,
      () => ({ steps: Array(LIMITS.importedSteps + 1).fill({ type: 'llm' }) }),
      /10000 steps/,
    ],
  ])('is refused: %s', async (_, args, make, words) => {
    const given = make();
    const cwd = folderWith({ ...team, ...Object.fromEntries(includes), 40: {}, given });
    if (typeof given === 'number') truncateSync(join(cwd, 'given'), given);

    const { code, stderr } = await reeve(args, { cwd, env });
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(words) });
  });
});

test('a body past a limit is refused at each front end, and the supervisor goes on', async (context) => {
  const team = await stageFor(context, {
    team: { roles: { a: { tools: ['memory.recall'] } } },
    env: { ...env, REEVE_API_TOKEN: 'token' },
    start: false,
  });
  const api = apiOf(await team.startSupervisor(), 'token');

  for (const [flood, words] of [
    [FLOODS.lists, 'deeper than 128'],
    [FLOODS.maps, 'items, above the limit'],
  ]) {
    for (const path of ['/v1/runs', '/v1/runs?goal=Go', '/a2a', '/tasks']) {
      const { status, body } = await api.post(path, flood(LIMITS.requestBytes));
      expect([status, JSON.stringify(body)]).toEqual([413, expect.stringContaining(words)]);
    }
  }

  // Below the limits of a value, and with more faults than can be listed.
  const empties = Array(1_000_000).fill('');
  const lists = keys(200_000, []);
  for (const [tasks, words] of [
    [Array(1_000_000).fill({ id: 'a' }), `tasks: A run may have ${LIMITS.tasksPerRun} tasks`],
    [Array(LIMITS.tasksPerRun).fill(1), 'tasks[0]'],
    [Array(LIMITS.tasksPerRun).fill({ id: '!' }), 'tasks[0].id'],
    [Array(LIMITS.tasksPerRun).fill({ id: 'a', x: 1 }), 'tasks[0]: Unrecognized key'],
    [[{ id: 'a', merge: { agree: empties } }], 'tasks[0].merge.agree[0]'],
    [[{ id: 'a', forbiddenTools: empties }], 'tasks[0].forbiddenTools[0]'],
    [[{ id: 'a', when: { fine: 1, ...lists } }], 'tasks[0].when.k0'],
  ]) {
    const { status, body } = await api.post('/v1/runs', { goal: 'Go', tasks });
    expect([status, body.detail]).toEqual([400, expect.stringContaining(words)]);
  }
  expect((await api.get('/v1/team')).status).toBe(200);
});

describe('a worker that is sent a flood of faults', () => {
  const module = `
import { writeFileSync } from 'node:fs';
import { z } from 'reeve';
const tool = (name, input) => ({ name, input, effect: 'read', run: () => 'ran' });
const Row = z.object({ id: z.string(), amount: z.number(), memo: z.string() });
const row = { type: 'object', required: ['id'] };
export const tools = [
  tool('rows', z.object({ rows: z.array(Row) })),
  tool('names', z.object({ rows: z.array(z.string().min(1)) })),
  tool('strict', z.strictObject({})),
  tool('sums', z.record(z.string(), z.string())),
  tool('plain', { type: 'object', properties: { rows: { type: 'array', items: row } }, additionalProperties: false }),
  tool('any', { type: 'object', properties: { rows: { type: 'array', contains: row } } }),
  tool('map', { type: 'object', additionalProperties: { type: 'string' } }),
];
const floods = {
  refs: () => ({ output: 1, evidenceRefs: Array(1_000_000).fill(1) }),
  keys: () => Object.fromEntries(Array.from({ length: 200_000 }, (_, n) => ['k' + n, 1])),
  nested({ workspace }) {
    writeFileSync(workspace + '/a.json', '['.repeat(2 ** 23) + ']'.repeat(2 ** 23));
    return { output: 1 };
  },
};
export const handlers = { flood: ({ objective }, context) => floods[objective](context) };`;
  const names = ['rows', 'names', 'strict', 'sums', 'plain', 'any', 'map'];
  const flood = (item) => Array(250_000).fill(item);
  const REPORT = { status: 'succeeded', output: 'a', confidence: 'high' };
  let model, team, reply;

  beforeAll(async () => {
    model = await startModel(({ turn }) => (turn === 0 ? reply : saying('Done.')));
    team = await stage({
      module,
      model,
      env,
      team: {
        roles: {
          clerk: { prompt: 'Work.', tools: names, mustCite: [], attempts: 1 },
          hand: { handler: 'flood', attempts: 1, checks: [{ jsonValid: 'a.json' }] },
        },
        budget: { tokens: 100_000_000 },
        breaker: NO_BREAKER,
      },
    });
  });

  afterAll(() => Promise.all([team.stop(), model.stop()]));

  test.each([
    ['rows', () => ({ rows: flood({}) }), 'rows[0].id'],
    ['names', () => ({ rows: flood('') }), 'rows[0]'],
    ['strict', () => keys(50_000), 'Unrecognized keys'],
    ['sums', () => keys(50_000, true), 'k0'],
    ['plain', () => ({ rows: flood({}) }), 'rows.0'],
    ['plain', () => ({ ['k'.repeat(1_000_000)]: 1 }), 'additional properties'],
    ['any', () => ({ rows: flood({}) }), 'rows must contain'],
    ['map', () => ({ ['k'.repeat(1_000_000)]: true }), 'must be string'],
    ['rows', () => FLOODS.lists(15_000_000), 'deeper than 128'],
    ['report_result', () => ({ ...REPORT, evidenceRefs: flood({}) }), 'evidenceRefs[0]'],
    ['report_result', () => FLOODS.lists(15_000_000), 'deeper than 128'],
  ])('tells the model of the first, in a few words: %s, %#', async (tool, args, words) => {
    reply = calling(toolCall(tool, args()));
    const outcome = await team.run({ tasks: [{ id: 'work', role: 'clerk' }] });

    const told = model.requests.at(-1).body.messages.at(-1).content;
    expect(told.length).toBeLessThan(LIMITS.messageCharacters);
    expect([outcome.status, told]).toEqual(['succeeded', expect.stringContaining(words)]);
  });

  test.each([
    ['refs', 'evidenceRefs[0]'],
    ['keys', 'Unrecognized keys'],
    ['nested', 'it nests deeper than 128'],
  ])("refuses a handler's result: %s", async (objective, words) => {
    const { tasks } = await team.run({ tasks: [{ id: 'work', role: 'hand', objective }] });
    expect(tasks[0].reason).toContain(words);
  });
});
