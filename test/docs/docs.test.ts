// Every sample in the docs is checked in the way of its language, unless a table here names it.
import { AnswerRequest, Disagreement } from '@reeve/contracts';
import { convertTaskTree } from '@reeve/task-trees';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fixture, folderWith } from '../../libs/importers/src/test/importing';
import { translatePlan } from '@reeve/markers';
import { openExample } from '../support/example';
import { faultOf, ownCommandsIn } from './command-lines';
import { findSample, PAGES, readPage, SAMPLES } from './pages';
import { shell } from './shell';
import { typeErrorsOf } from './type-check';
import { faultsOfYaml } from './yaml-parts';

const NOT_RUN_HERE = [
  ['docs/architecture.md', 'startRun(', 'It lists signatures'],
  ['docs/reference/bus.md', 'exec(outcome.ref)', 'It needs an outcome too large for a message'],
  ['docs/operating/deploy.md', 'kubectl port-forward', 'It needs a cluster with a kubelet'],
  ['docs/how-to/eval.md', 'simulate:', 'It is one property of a tool'],
  ['docs/how-to/explain.md', 'equals receipt:', 'It is output'],
  ['docs/reference/http.md', 'event: stop', 'It is output'],
  ['docs/operating/image.md', 'docker run', 'It needs a container engine'],
  ['docs/operating/image.md', '--target runtime', 'It needs a container engine'],
  ['docs/operating/image.md', 'FROM reeve', 'test/system/image.test.ts builds it'],
  ['docs/start/install.md', 'npm pack', 'test/system/package.test.ts installs in these ways'],
  ['docs/concepts/patterns.md', 'delegate_to_crm', 'It is what a model writes, for the sandbox'],
  ['docs/reference/programs.md', '"method": "handle"', 'It is an outline of a request'],
  [
    'docs/reference/programs.md',
    'json.load(sys.stdin)',
    'test/system/python-manual.test.ts runs it',
  ],
  ['docs/how-to/python.md', 'def is_paid', 'test/system/python-manual.test.ts runs it'],
  ['docs/how-to/python.md', 'class Payment', 'test/system/python-manual.test.ts runs it'],
  ['docs/how-to/python.md', 'client.submit', 'test/system/python-manual.test.ts runs it'],
  ['docs/concepts/team-file.md', 'yaml-language-server', 'It is a comment'],
  ['docs/concepts/team-file.md', 'stateDiagram', 'It is a diagram'],
  ['docs/how-to/transcripts.md', 'again  5 messages', 'It is output'],
  ['examples/alert-triage/README.md', 'receivers:', "It is Alertmanager's configuration"],
  ['examples/payables/README.md', 'schema.sql', 'test/system/payables.test.ts has the database'],
];

const named = new Set([
  ...NOT_RUN_HERE.map(([page, piece]) => findSample(page, piece)),
  // tutorial.test.ts follows that page from top to bottom.
  ...SAMPLES.filter(({ page }) => page === 'docs/start/tutorial.md'),
]);

/** Declares a test of one sample, in place of the check for its language. */
function testSample(page, piece, check) {
  const sample = findSample(page, piece);
  named.add(sample);
  test(sample.place, () => check(sample.text));
}

describe('a reader who follows', () => {
  testSample('README.md', 'reeve init my-team', async (text) => {
    const printed = await shell(text.replace(/^npm .*/gm, ''), folderWith());
    expect(printed).toContain('Words in the goal: 6.');
  });

  testSample('README.md', 'name: stopped-refund', (text) => {
    expect(text).toBe(readFileSync('examples/stopped-refund/team.yaml', 'utf8'));
  });

  test("the README's picture sees the same output", async () => {
    const picture = readFileSync('docs/images/stopped-write.svg', 'utf8');
    const lines = picture.match(/<text.*/g).map((line) => line.replace(/<.*?>/g, ''));
    const [, ...screens] = lines.join('\n').split('$ ');
    expect(screens).toHaveLength(2);
    const REEVE_TEAM = resolve('examples/stopped-refund/team.yaml');
    const variables = { REEVE_TEAM, REEVE_HOME: folderWith() };
    const unwrapped = (text) => text.replace(/\s+/g, ' ').trim();
    for (const [command, ...shown] of screens.map((screen) => screen.split('\n'))) {
      const printed = await shell(`${command} || true`, folderWith(), variables);
      expect(unwrapped(printed)).toContain(unwrapped(shown.join('\n')));
    }
  });

  testSample('docs/how-to/chat.md', 'reeve chat --json', async (text) => {
    const opening = findSample('docs/reference/cli.md', 'reeve init my-team').text;
    const printed = await shell(opening + text, folderWith());
    expect(printed).toMatch(/Words in the goal: 6\..*goal: 3\..*goal: 2\./s);
  });

  testSample('docs/how-to/modules.md', 'const totals', async (module) => {
    const team = findSample('docs/concepts/team-file.md', 'name: shop').text;
    const commands = findSample('docs/concepts/team-file.md', 'reeve check').text;
    const printed = await shell(commands, folderWith({ 'team.yaml': team, 'shop.mjs': module }));
    expect(printed).toMatch(/refunded.*48\.5/);
  });

  testSample('docs/start/coming-from.md', 'name: invoices', async (team) => {
    const bank = `export const tools = [{ name: 'bank.pay', run: () => 'paid' }];`;
    const invoices = [40, 4000].map((amount) => ({ id: `I-${amount}`, amount }));
    const script = `reeve run Pay --json --input '${JSON.stringify({ invoices })}' || true`;
    const printed = await shell(script, folderWith({ 'team.yaml': team, 'bank.mjs': bank }));
    const { tasks, questions } = JSON.parse(printed);
    const writes = tasks.flatMap((task) => task.writes ?? []);
    expect(writes).toMatchObject([{ args: { amount: 40 }, state: 'done' }]);
    expect(questions).toMatchObject([{ kind: 'approval', call: { args: { amount: 4000 } } }]);
  });

  testSample('docs/how-to/import.md', 'reeve import', async (text) => {
    const folder = folderWith({
      'supervisor.yaml': readFileSync(fixture('cuga/config/library.yaml')),
    });
    expect(await shell(text, folder)).toContain('Wrote my-team/team.yaml');
  });

  // test/system/frameworks.test.ts runs those files.
  for (const [file, piece] of [
    ['team.yaml', 'name: own-agents'],
    ['langgraph-agent.ts', 'createAgent'],
    ['langgraph_agent.py', 'create_agent'],
    ['openai-agent.ts', 'new Runner'],
    ['openai_agent.py', 'model_provider'],
    ['openai_program.py', 'sys.stdin'],
    ['crewai_agent.py', 'kickoff'],
  ]) {
    testSample('docs/how-to/frameworks.md', piece, (text) => {
      expect(text).toBe(readFileSync(join('examples/own-agents', file), 'utf8'));
    });
  }

  // test/sdk.test.ts runs that file.
  testSample('docs/how-to/sdk.md', "name: 'first'", (text) => {
    expect(text).toBe(readFileSync('examples/sdk/first.mjs', 'utf8'));
  });
});

describe('beside `reeve up`', () => {
  let starter;
  beforeAll(async () => {
    starter = await openExample('starter', 'team.yaml');
  });
  afterAll(() => starter.close());

  function request(text) {
    const { supervisorUrl, apiToken } = starter.stack;
    const script = text
      .replace(/^reeve up.*/m, '')
      .replaceAll('http://127.0.0.1:8080', supervisorUrl);
    return shell(script, '.', { REEVE_API_TOKEN: apiToken });
  }

  testSample('docs/reference/http.md', '/v1/runs/first/events', async (text) => {
    expect(await request(text)).toMatch(
      /"runId":"first".*event: stop.*"answer":"Words in the goal: 3/s,
    );
  });

  testSample('docs/how-to/a2a.md', 'SendMessage', async (text) => {
    const { result } = JSON.parse(await request(text));
    expect(result.task.status.state).toBe('TASK_STATE_COMPLETED');
  });

  testSample('docs/reference/bus.md', 'Subscribe first', async (text) => {
    const { url, user, password } = starter.stack;
    const later = findSample('docs/reference/bus.md', 'stored.outcomes').text;
    const SCRIPT = text.replace('await nats.close();', `${later}console.log(outcome.status);\n$&`);
    const variables = { SCRIPT, NATS_URL: url, NATS_USER: user, NATS_PASSWORD: password };
    const printed = await shell('node --input-type=module -e "$SCRIPT"', '.', variables);
    expect(printed).toBe(`${/answer\); \/\/ (.*)/.exec(text)[1]}\nsucceeded\n`);
  });
});

describe('Reeve can read', () => {
  testSample('docs/how-to/a2a.md', '"choice"', (text) => {
    expect(AnswerRequest.parse(JSON.parse(text))).toEqual(JSON.parse(text));
  });

  testSample('docs/concepts/gate.md', '"positions"', (text) => {
    expect(Disagreement.parse(JSON.parse(text))).toEqual(JSON.parse(text));
  });

  testSample('docs/reference/http.md', 'tasks.execute', (text) => {
    expect(convertTaskTree(JSON.parse(text).params)).toMatchObject({ problems: [], warnings: [] });
  });

  testSample('docs/concepts/collaboration.md', 'PARALLELO', (text) => {
    const roles = ['architect', 'developer', 'tech-writer', 'auditor'];
    expect(translatePlan({ output: text }).plan.flat()).toMatchObject(
      roles.map((role) => ({ role })),
    );
  });
});

describe('the other samples', () => {
  const others = SAMPLES.filter((sample) => !named.has(sample));
  const writtenIn = (...languages) => others.filter(({ language }) => languages.includes(language));

  test('are in a language that can be checked', () => {
    const checked = writtenIn('yaml', 'sh', 'js', 'ts');
    const unchecked = others.filter((sample) => !checked.includes(sample));
    expect(
      unchecked.map(({ place }) => place),
      'Test these, or give a reason',
    ).toEqual([]);
  });

  test.each(writtenIn('yaml'))('$place fits the schema', (sample) => {
    expect(faultsOfYaml(sample)).toEqual([]);
  });

  test.each(writtenIn('sh'))('$place has commands that parse', ({ text }) => {
    const commands = ownCommandsIn(text);
    expect(commands, 'Test it, or give a reason').not.toEqual([]);
    expect(commands.flatMap((command) => faultOf(command) ?? [])).toEqual([]);
  });

  test('in JavaScript and TypeScript have no type errors', () => {
    expect(typeErrorsOf(writtenIn('js', 'ts'))).toEqual([]);
  });
});

describe.each(PAGES)('$path', ({ path, links, spans }) => {
  function isBroken(link) {
    const [file, anchor] = decodeURI(link).split('#');
    const target = file === '' ? path : join(dirname(path), file);
    if (!existsSync(target)) return true;
    const page = () => PAGES.find((known) => known.path === target) ?? readPage(target);
    return anchor !== undefined && !page().anchors.includes(anchor);
  }

  test('links only to files and headings that exist', () => {
    expect(links.filter((link) => !URL.canParse(link)).filter(isBroken)).toEqual([]);
  });

  test('names only commands and options that exist', () => {
    // A sentence may leave out arguments, and write COMMAND for any.
    const faults = spans
      .flatMap(ownCommandsIn)
      .filter((command) => !command.includes('COMMAND'))
      .flatMap((command) => faultOf(command) ?? [])
      .filter(({ code = '' }) => !/missing|help/i.test(code));
    expect(faults).toEqual([]);
  });
});
