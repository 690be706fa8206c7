import { expect, test } from 'vitest';
import { load } from '../test/folder';
import { warningsOf } from './warnings';

const ROLES = 'name: a\nroles: { a: { prompt: Hi }, b: { prompt: Ho } }\n';
const LOCAL = 'model: m, baseUrl: "http://localhost:1"';

test.each([
  ['models: { default: { model: m } }', {}, [/OPENAI_API_KEY is not set/]],
  ['models: { default: { model: m } }', { OPENAI_API_KEY: 'k' }, []],
  [`models: { default: { ${LOCAL} }, unused: { model: m } }`, {}, []],
  [
    `models: { default: { ${LOCAL}, fallback: b }, b: { model: m, apiKeyEnv: B_KEY } }`,
    {},
    [/Model "b" needs a key, but B_KEY/],
  ],
  ['models: { default: { model: "" } }', {}, [/"default" is switched off/]],
  [`models: { default: { ${LOCAL} } }\nbudget: { cost: 1 }`, {}, [/has no price/]],
  [
    `models: { default: { ${LOCAL}, price: { input: 0, output: 0 } } }\nbudget: { cost: 1 }`,
    {},
    [],
  ],
  [`models: { default: { ${LOCAL} } }\nnotify: { urlEnv: HOOK }`, {}, [/HOOK is not set/]],
  [`models: { default: { ${LOCAL} } }\nnotify: { urlEnv: HOOK }`, { HOOK: 'http://a' }, []],
])('%j with %j', async (yaml, environment, warnings) => {
  expect(warningsOf(await load(ROLES + yaml), environment)).toEqual(
    warnings.map((warning) => expect.stringMatching(warning)),
  );
});

test('a template in a prompt or a command is pointed out', async () => {
  const yaml = `
name: a
models: { default: { ${LOCAL} } }
roles: { a: { prompt: "Read {{input.path}}", checks: [{ fileExists: "{{input.path}}" }] } }
tasks: [{ id: t, role: a, checks: [{ command: "cat {{input.path}}" }] }]`;
  expect(warningsOf(await load(yaml), {})).toEqual([
    expect.stringContaining('The prompt of role "a" has "{{input.path}}"'),
    expect.stringContaining('A command check of task "t" has'),
  ]);
});
