import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { eventually, NO_BREAKER } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { stageInMemory, stageInMemoryFor } from './support/memory-stage';
import { calling, failing, hanging, saying, startModel, toolCall } from 'reeve/testing';

const MODULE = `
export const tools = ['clock.now', 'docs.read', 'docs.fix', 'docs.publish'].map((name) => ({
  name,
  effect: 'read',
  run: () => note('ran', { name }),
}));`;

const switching = (skill) => toolCall('switch_skill', { skill });

let model;
beforeAll(async () => (model = await startModel()));
afterAll(() => model.stop());

describe('a role with skills', () => {
  let team;
  beforeAll(async () => {
    team = await stageInMemory({
      model,
      module: MODULE,
      team: {
        breaker: NO_BREAKER,
        skills: {
          read: { prompt: 'Read closely.', tools: ['docs.read'], reasoningEffort: 'high' },
          mend: { prompt: 'Mend it.', tools: ['docs.fix', 'docs.publish'], reasoningEffort: 'low' },
        },
        traits: { terse: 'Say little.' },
        roles: {
          editor: {
            prompt: 'You edit.',
            skills: ['read', 'mend'],
            trait: 'terse',
            tools: ['clock.now'],
            mustCite: [],
          },
          reader: { skills: ['read'], mustCite: [] },
        },
      },
    });
  });
  afterAll(() => team.stop());

  function start(id, task, script) {
    model.requests.length = 0;
    model.script = script;
    return team.submit(id, { tasks: [{ id: 'work', objective: 'Work', ...task }] });
  }
  const finish = (id) => team.untilOutcome(id, { status: 'succeeded' });
  const inTurns =
    (...replies) =>
    ({ turn }) =>
      replies[turn] ?? saying('Done.');

  test('with one skill it is an ordinary role', async () => {
    await start('one', { role: 'reader' }, inTurns());
    await finish('one');

    const [{ system, offered, body }] = model.requests;
    expect(system).toMatch(/^Read closely\./);
    expect(offered).toEqual(['docs_read', 'report_result']);
    expect(body.reasoning_effort).toBe('high');
  });

  test('a switch changes its prompt, its effort, and what it is offered and may call', async () => {
    const [read, fix] = [() => toolCall('docs_read'), () => toolCall('docs_fix')];
    const calls = [read(), fix(), switching('fly'), switching('mend'), fix(), read()];
    await start('switch', { role: 'editor' }, inTurns(calling(...calls)));
    await finish('switch');

    const [before, after] = model.requests;
    expect(before.system).toMatch(/^You edit\.\n\nRead closely\.\n\nSay little\./);
    expect(after.system).toMatch(/^You edit\.\n\nMend it\.\n\nSay little\./);
    expect(before.offered).toEqual(['clock_now', 'docs_read', 'switch_skill', 'report_result']);
    expect(after.offered.slice(0, -2)).toEqual(['clock_now', 'docs_fix', 'docs_publish']);
    expect([before.body.reasoning_effort, after.body.reasoning_effort]).toEqual(['high', 'low']);
    expect(after.replies.map(({ error }) => error)).toEqual([
      undefined,
      expect.stringContaining('docs.fix is not a tool of the skill read'),
      expect.stringContaining('one of read, mend'),
      undefined,
      undefined,
      expect.stringContaining('docs.read is not a tool of the skill mend'),
    ]);
    expect(team.notes('ran').map(({ name }) => name)).toEqual(['docs.read', 'docs.fix']);
  });

  test("a switch stays within the task's grant", async () => {
    const script = inTurns(calling(switching('mend'), toolCall('docs_publish')));
    await start('narrow', { role: 'editor', tools: ['docs.fix'] }, script);

    expect(taskOf(await finish('narrow'), 'work').deniedTools).toEqual(['docs.publish']);
    expect(model.requests[1].offered).toEqual(['docs_fix', 'switch_skill', 'report_result']);
  });

  test('a task without tools cannot switch', async () => {
    await start('toolless', { role: 'editor', tools: [] }, inTurns());
    await finish('toolless');
    expect(model.requests[0].offered).toEqual(['report_result']);
  });

  test('a switch survives the death of its worker', async () => {
    await start('killed', { role: 'editor' }, inTurns(calling(switching('mend')), hanging()));
    await eventually(() => expect(model.requests).toHaveLength(2));
    await team.killAll('editor');
    model.script = inTurns();
    await team.startWorker('editor');

    expect(taskOf(await finish('killed'), 'work').attempts).toBe(1);
    expect(model.requests).toHaveLength(3);
    expect(model.requests[2].system).toContain('Mend it.');
    expect(model.requests[2].offered).toContain('docs_fix');
  });

  test.each([
    ['reader', "Unsupported parameter: 'reasoning_effort'"],
    ['editor', 'Bad request'],
  ])('an effort that the server refuses is dropped, and stays so: %s, %s', async (role, reason) => {
    const rest = inTurns(calling(toolCall('docs_read')));
    await start(role, { role }, (request) =>
      'reasoning_effort' in request.body ? failing(400, reason) : rest(request),
    );
    await finish(role);

    const efforts = model.requests.map(({ body }) => body.reasoning_effort);
    expect(efforts).toEqual(['high', undefined, undefined]);
  });
});

test('the starter cast designs, builds, tries and reviews a change', async (context) => {
  const { name, models, ...cast } = parse(readFileSync('examples/cast/team.yaml', 'utf8'));
  const team = await stageInMemoryFor(context, { model, team: cast });
  const plan = [
    { id: 'design', role: 'architect', objective: 'Design it', tools: ['post_note'] },
    {
      id: 'build',
      role: 'developer',
      objective: 'Build it',
      dependsOn: ['design'],
      tools: ['read_notes', 'workspace.write', 'command.run'],
    },
    { id: 'review', role: 'reviewer', objective: 'Review it', dependsOn: ['build'] },
    { id: 'explain', role: 'writer', objective: 'Explain it', dependsOn: ['review'] },
  ];
  const scripts = {
    'Design it': [() => calling(toolCall('post_note', { key: 'design/word', value: 'hello' }))],
    'Build it': [
      () => calling(toolCall('read_notes', { prefix: 'design/' })),
      ({ notes }) =>
        calling(
          toolCall('workspace_write', { path: 'greet.sh', content: `echo ${notes[0].value}` }),
        ),
      () => calling(switching('test'), toolCall('command_run', { command: 'sh greet.sh' })),
      ({ output }) => saying(`It printed ${output}`),
    ],
    'Review it': [() => calling(toolCall('workspace_read', { path: 'greet.sh' }))],
    'Explain it': [() => calling(toolCall('read_notes', { prefix: 'design/' }))],
  };
  const objectiveOf = ({ brief }) => /^Your task: (.*)$/m.exec(brief)?.[1];
  model.requests.length = 0;
  model.script = (request) => {
    if (request.offered.includes('submit_plan')) {
      return calling(toolCall('submit_plan', { tasks: plan }));
    }
    const step = scripts[objectiveOf(request)]?.[request.turn];
    return step ? step(request.replies.at(-1)?.value) : saying('Done.');
  };

  const { questions } = await team.run({ goal: 'Greet the user' });
  expect(questions).toMatchObject([{ call: { tool: 'command.run' } }]);
  const outcome = await team.answer(questions[0], 'approve');

  expect(outcome.status).toBe('succeeded');
  expect(taskOf(outcome, 'build').output).toEqual({ text: 'It printed hello' });
  expect(JSON.stringify(model.requests[0].body)).toContain(cast.skills.secure.description);
  // The plan named no writing tool for this task.
  expect(model.requests.find((request) => objectiveOf(request) === 'Explain it').offered).toEqual([
    'read_notes',
    'workspace_list',
    'workspace_read',
    'workspace_search',
    'report_result',
  ]);
});
