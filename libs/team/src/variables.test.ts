import { expect, test } from 'vitest';
import { load, problemsOf, TEAM } from '../test/folder';

test.each([
  ['${A}', { A: 'x' }, 'x'],
  ['${A} and ${B:-y}', { A: 'x' }, 'x and y'],
  ['${A:-y}', { A: '' }, 'y'],
  ['a${A}${B:-}', { A: '' }, 'a'],
  ['${A:-http://localhost:1/v1}', {}, 'http://localhost:1/v1'],
  ['$${A} costs $5, $A and $$', {}, '${A} costs $5, $A and $$'],
  ['Refund ${{input.amount}}', {}, 'Refund ${{input.amount}}'],
  ['${A}', { A: '${B} $& $1', B: 'x' }, '${B} $& $1'],
  ['${A}', { A: 'x\nroles: {}' }, 'x\nroles: {}'],
  ['${A}', { A: '007' }, '007'],
  ['${A}', { A: 'true' }, 'true'],
  ['${constructor:-x}', {}, 'x'],
])('%s with %j is %j', async (text, environment, owner) => {
  expect((await load(`${TEAM}owner: ${text}`, environment)).team.owner).toBe(owner);
});

test('a whole value becomes a number or a boolean only where one is wanted', async () => {
  const yaml = `${TEAM}
# \${UNSET} in a comment is no variable.
budget:
  tokens: \${UNSET:-8}
  cost: \${N}
pattern: { type: tasks, maxParallel: "\${N}" }
tools:
  orders.get: { approval: "\${B}" }
  refunds.issue: { approval: { amount: { exclusiveMinimum: "\${N}" }, id: "\${N}" } }
tasks:
  - { id: a, role: clerk, tool: orders.get, isolated: "\${B}", inputs: { maximum: "\${N}" } }`;

  expect((await load(yaml, { N: '200', B: 'false' })).team).toMatchObject({
    budget: { tokens: 8, cost: 200 },
    pattern: { maxParallel: 200 },
    tools: {
      'orders.get': { approval: false },
      'refunds.issue': { approval: { amount: { exclusiveMinimum: 200 }, id: '200' } },
    },
    tasks: [{ isolated: false, inputs: { maximum: '200' } }],
  });
});

test.each([
  ['budget:\n  tokens: ${N}', {}, /^team.yaml:5:3: The environment variable N is not set/],
  ['budget:\n  tokens: ${N}', { N: 'many' }, /^team.yaml:5:3: "tokens" cannot be text/],
  ['budget:\n  tokens: ${N}', { N: '' }, /^team.yaml:5:3: "tokens" is empty/],
  ['owner: ${A-b}', {}, /^team.yaml:4:1: This "\$\{" starts no variable/],
  ['owner: ${A:-${B}}', { B: 'b' }, /starts no variable/],
  ['owner: ${A', {}, /starts no variable/],
])('%j with %j is refused once', async (yaml, environment, line) => {
  expect(await problemsOf(TEAM + yaml, environment)).toEqual([expect.stringMatching(line)]);
});

test('a key that names a secret does not take its value', async () => {
  const yaml = `${TEAM}models: { a: { model: m, apiKeyEnv: "\${KEY}" } }
notify: { urlEnv: "\${KEY}" }`;
  expect(await problemsOf(yaml, { KEY: 'gsk_looksLikeAName' })).toEqual([
    'team.yaml:4:26: This would put the secret itself in the team. Write only its name: KEY.',
    'team.yaml:5:11: This would put the secret itself in the team. Write only its name: KEY.',
  ]);
});
