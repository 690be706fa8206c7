// Each limit is stated, and what passes one is refused in words by a process with little memory.
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '@reeve/contracts';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../apps/cli/src/import/test/importing';
import { stageFor } from './scenarios/stage';
import { apiOf } from './support/api';
import { reeve } from './support/reeve';

const UNITS = { MiB: 2 ** 20, KiB: 2 ** 10, s: 1000 };
const env = { NODE_OPTIONS: '--max-old-space-size=160' };

test('docs/limits.md states each of LIMITS, and nothing else by such a name', () => {
  const page = readFileSync('docs/limits.md', 'utf8');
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
  const lists = Object.fromEntries(Array.from({ length: 200_000 }, (_, n) => [`k${n}`, []]));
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
