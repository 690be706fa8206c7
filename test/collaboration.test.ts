import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stageFor, statesOf } from './scenarios/stage';
import { taskOf } from './support/deployment';
import { answering, ledTeam } from './support/led-team';
import { calling, reporting, saying, startModel, toolCall } from 'reeve/testing';

const speakers = { ada: { prompt: 'You are Ada.' }, bob: { prompt: 'You are Bob.' } };

let team;

beforeAll(async () => {
  team = await ledTeam({
    schemas: { sum: { type: 'object', required: ['total'] } },
    roles: {
      ...speakers,
      ada: { ...speakers.ada, tools: ['send'] },
      adder: { prompt: 'You add up.', output: 'sum', attempts: 5 },
      signer: { handler: 'sign' },
    },
  });
});
afterAll(() => team.stop());

const members = ['ada', 'bob'];
const meeting = (type, options = {}) => ({ pattern: { type, members, ...options } });
const status = (status, summary, fields = {}) =>
  calling(toolCall('report_status', { status, summary, ...fields }));
const routing = (agent, reason = 'Go on.') => calling(toolCall('route_next', { agent, reason }));
const voting = (vote, reason) => calling(toolCall('cast_vote', { vote, reason }));
const codesOf = ({ warnings }) => warnings.map(({ task, code }) => `${task} ${code}`);

/** Votes are cast side by side, so their replies go by the voter. */
function ballots(replies) {
  const reply = ({ brief }) => replies[/You speak as (\w+)/.exec(brief)[1]];
  return [reply, reply];
}

describe.concurrent('members who take turns', () => {
  test('debate without tools, and the transcript joins the thread', async () => {
    const speeches = ['Tabs.', 'Spaces.', 'Why?', 'They line up.'].map(saying);
    const { outcome, requests } = await team.lead(
      { ...meeting('debate'), thread: 'style' },
      speeches,
    );
    expect(outcome).toMatchObject({
      status: 'succeeded',
      stopReason: 'completed',
      answer: 'ada: Tabs.\n\nbob: Spaces.\n\nada: Why?\n\nbob: They line up.',
      warnings: [],
    });
    expect(requests.flatMap(({ offered }) => offered)).toEqual([]);
    expect(requests[2].brief).toContain('[ada]: "Tabs."\n- [bob]: "Spaces."');

    const next = await team.lead({ thread: 'style' }, [answering('Bob.')]);
    expect(next.requests[0].brief).toContain('bob: "They line up."');
  });

  test('go round robin with their tools, until one reports completion', async () => {
    const { outcome, requests } = await team.lead(meeting('round-robin'), [
      calling(
        toolCall('send'),
        toolCall('report_status', { status: 'completed', summary: 'Early.' }),
      ),
      status('continue', 'Sent.', { next_hint: 'Check it.' }),
      calling(toolCall('report_status', '{"status": ')),
      status('COMPLETATO', 'It arrived.'),
    ]);
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'It arrived.', warnings: [] });
    expect(requests[0].offered).toEqual(expect.arrayContaining(['send', 'report_status']));
    expect(requests[0].offered).not.toContain('report_result');
    expect(requests[1].replies[1].error).toContain('Call report_status once and by itself');
    expect(taskOf(outcome, 'ada').evidence).toMatchObject([{ tool: 'send' }]);
    expect(requests[2].brief).toContain('A hint for this turn: "Check it."');
  });

  test('fall back on markers and defaults, which the command line shows', async (context) => {
    const replies = [saying('I had a look.'), saying('Done.\n**STATO: COMPLETATO**')];
    const model = await startModel(() => replies.shift());
    context.onTestFinished(model.stop);
    const deployed = await stageFor(context, { model, team: { roles: speakers } });

    const outcome = await deployed.run(meeting('round-robin'));
    expect(outcome.status).toBe('succeeded');
    expect(codesOf(outcome)).toEqual(['ada default_signal', 'bob text_marker']);
    const { stdout } = await deployed.reeve(['show', outcome.runId]);
    expect(stdout).toMatch(/Warnings\s+ada ada did not call report_status/);
  });

  test('follow an orchestrator, whose unreadable decision spends a turn', async () => {
    const { outcome, requests } = await team.lead(meeting('orchestrated', { maxRounds: 1 }), [
      routing('bob', 'Draft it.'),
      status('continue', 'A draft.'),
      saying('Somebody should go on.'),
      status('completed', 'The letter.'),
      routing('finish'),
    ]);
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'The letter.' });
    expect(Object.keys(statesOf(outcome))).toEqual(['bob', 'ada']);
    expect(codesOf(outcome)).toEqual(['@route.2 default_signal']);
    expect(requests[2].offered).toEqual(['route_next']);
    expect(requests[2].brief).toContain('[bob] (continue): "A draft."');
  });

  test('pass work down a pipeline, through the gate of each station', async () => {
    const signal = { status: 'completed' };
    const { outcome, requests } = await team.lead(
      meeting('pipeline', { members: ['bob', 'adder', 'signer'] }),
      [
        status('completed', '2 and 3.'),
        status('completed', 'Five.'),
        reporting({ sum: 5 }, ['goal'], { signal }),
        reporting({ total: 5 }, ['goal'], { signal }),
      ],
    );
    expect(outcome).toMatchObject({
      status: 'succeeded',
      output: 'Signed: {"total":5}',
      warnings: [],
    });
    expect(taskOf(outcome, 'adder').rejections).toMatchObject([{ code: 'schema' }]);
    expect(requests[2].replies[0].error).toContain('Call report_result');
    expect(requests[1].body.tools.at(-1).function.parameters.required).toContain('signal');
  });

  test('stop a pipeline whose station repeats itself', async () => {
    const { outcome, requests } = await team.lead(
      meeting('pipeline', { members: ['adder', 'bob'] }),
      () => reporting({ sum: 5 }, ['goal']),
    );
    expect(outcome).toMatchObject({ status: 'failed', stopReason: 'no_progress' });
    expect(requests).toHaveLength(2);
  });

  test('vote, where a missing vote is no approval', async () => {
    const cycle = (work, bob) => [
      status('completed', work),
      saying('I like it.'),
      saying('It is long.'),
      ...ballots({ ada: voting('approve', 'Good.'), bob }),
    ];
    const { outcome, requests } = await team.lead(meeting('hybrid'), [
      ...cycle('A letter.', saying('I do not approve.')),
      ...cycle('A short letter.', voting('APPROVO', 'Better.')),
    ]);
    expect(outcome).toMatchObject({ status: 'succeeded', answer: 'A short letter.' });
    expect(codesOf(outcome)).toEqual(['@vote.1.bob default_signal']);
    expect(requests[3].offered).toEqual(['cast_vote']);
    expect(requests[5].brief).toContain('[bob] (missing): "I do not approve."');
  });

  test('see a long output as a summary, and can read the whole', async () => {
    const long = `${'Words. '.repeat(300)}THE END`;
    const { outcome, requests } = await team.lead(meeting('pipeline'), [
      status('continue', long),
      saying('Many words.'),
      calling(toolCall('read_output', { task: 'ada' })),
      status('completed', 'Read.'),
    ]);
    expect(requests[1].brief).toContain(long);
    expect(requests[2].brief).toContain('"Many words."');
    expect(requests[2].brief).not.toContain('THE END');
    expect(JSON.stringify(requests[3].replies[0].value)).toContain(long);
    expect(outcome.status).toBe('succeeded');
    expect(taskOf(outcome, 'ada').output).toEqual({ text: long });
  });

  test('follow a plan written as text, once all of it can be read', async () => {
    const plan = '1. **AGENTE:** @finder — Find it\n2. AGENTE: @writer';
    const { outcome, requests } = await team.lead({}, [
      saying(plan),
      saying(`${plan} — Write it\nFINE`),
    ]);
    expect(requests[1].brief).toContain('cannot be read as a step');
    expect(outcome.answer).toBe('finder: finder did: Find it\n\nwriter: writer did: Write it');
    expect(codesOf(outcome)).toEqual(['@plan text_marker']);
  });
});
