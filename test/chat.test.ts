import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, NO_BREAKER, stage } from './scenarios/stage';
import { spawnReeve } from './support/reeve';
import {
  calling,
  delta,
  DONE,
  failing,
  hanging,
  saying,
  startModel,
  streaming,
  toolCall,
} from 'reeve/testing';
import { reeveInTerminal } from './support/terminal';
import { spawnWarm } from './support/warm';

const [CTRL_C, CTRL_D, ESCAPE] = ['\u0003', '\u0004', '\u001b'];
const [UP, DOWN] = [`${ESCAPE}[A`, `${ESCAPE}[B`];
const PROMPT = '› ';
const hasTerminal = process.platform === 'linux';

const module = `
export const tools = [{ name: 'pay', run: (args) => (note('paid', args), args) }];
export const handlers = {
  append({ goal }, { workspace }) {
    appendFileSync(workspace + '/notes', goal + '\\n');
    return { output: 'Noted.' };
  },
};`;

const says = (content) => delta({ content });
const STOP = [delta({}, 'stop'), DONE];
const isWriter = ({ system }) => system.includes('You write.');

/** A team under `pattern` for the tests of one block, with its model. */
function teamUnder(pattern, fields = {}) {
  const desk = {};
  beforeAll(async () => {
    desk.model = await startModel();
    desk.team = await stage({
      model: desk.model,
      coordinator: pattern !== undefined,
      module,
      team: {
        pattern,
        tools: { pay: { approval: true } },
        roles: { writer: { description: 'Writes.', prompt: 'You write.', tools: ['pay'] } },
        breaker: NO_BREAKER,
        ...fields,
      },
    });
  });
  afterAll(() => Promise.all([desk.team?.stop(), desk.model.stop()]));

  const environment = () => ({ NATS_URL: desk.team.nats.url, ...desk.team.loginOf('client') });
  return Object.assign(desk, {
    play(script) {
      desk.model.requests.length = 0;
      desk.model.script = script;
    },
    inTerminal: (...args) => reeveInTerminal([...args, '--team', desk.team.file], environment()),
    piped: (input, ...args) =>
      spawnWarm(['chat', ...args, '--team', desk.team.file], { env: environment(), input }),
    async runOf(goal) {
      return (await desk.team.client.runs(50)).find((run) => run.goal === goal);
    },
  });
}

describe('with a coordinator that converses', () => {
  const desk = teamUnder('converse');
  const block = (task) => `\`\`\`js\nprint(await delegate_to_writer('${task}'));\n\`\`\``;
  const delegating = (task, writer) => (request) => {
    if (isWriter(request)) return writer(request);
    return saying(request.turn === 0 ? block(task) : 'All done.');
  };
  const paying = (memo) =>
    delegating('Pay up', ({ turn }) =>
      turn === 0 ? calling(toolCall('pay', { memo })) : saying('Paid.'),
    );
  const askedOf = (index) => JSON.stringify(desk.model.requests.at(index).body.messages);

  describe('through a pipe', () => {
    test('each line is a goal on one thread, which a later chat and `run` come back to', async () => {
      desk.play(() => saying(`Reply ${desk.model.requests.length}.`));
      const first = await desk.piped('I am Ada\r\n\n  \nWho am I?').ended;

      expect(first).toMatchObject({ code: 0, stdout: 'Reply 1.\nReply 2.\n' });
      expect(askedOf(1)).toMatch(/I am Ada.*Reply 1\./);
      expect(desk.model.requests[0].body.stream).toBeUndefined();

      const [, thread] = /reeve chat --thread (\S+)/.exec(first.stderr);
      await desk.piped('Again\n', '--thread', thread).ended;
      expect(askedOf(2)).toContain('Reply 2.');
      await desk.team.reeve(['run', 'Once more', '--thread', thread]);
      expect(askedOf(3)).toContain('Reply 3.');
      await desk.piped('A stranger\n').ended;
      expect(askedOf(4)).not.toContain('Ada');
    });

    test('--json prints one array, and a failed turn sets the exit code but ends nothing', async () => {
      desk.play(() => (askedOf(-1).includes('Mend') ? saying('Mended.') : failing(401, 'No')));
      const chat = await desk.piped('Break\nMend\n', '--json').ended;

      expect(chat.code).toBe(1);
      expect(chat.json()).toMatchObject([
        { goal: 'Break', status: 'failed' },
        { goal: 'Mend', answer: 'Mended.' },
      ]);
      expect(chat.stderr).toContain(`reeve show ${chat.json()[0].runId}`);
    });

    test('a question ends the chat, and the next line does not answer it', async () => {
      desk.play(paying('piped'));
      const chat = await desk.piped('Pay\napprove\n', '--json').ended;

      expect(chat.code).toBe(3);
      expect(chat.json()).toMatchObject([{ status: 'needs_human' }]);
      expect(chat.stderr).toMatch(/reeve answer \S+ approve/);
      expect(desk.team.noted('paid', { memo: 'piped' })).toEqual([]);
    });

    test('an interrupt cancels the run, and sends no later line', async () => {
      desk.play(hanging);
      const { child, ended } = desk.piped('Hang\nNever\n', '--json');
      await eventually(() => expect(desk.model.requests).toHaveLength(1));
      child.kill('SIGINT');

      const chat = await ended;
      expect(chat.code).toBe(130);
      expect(chat.json()).toMatchObject([{ goal: 'Hang', status: 'cancelled' }]);
    });

    test('a bad thread is refused before any message', async () => {
      const chat = await desk.piped('', '--thread', 'a.b').ended;
      expect(chat).toMatchObject({ code: 2, stderr: expect.stringContaining('thread: Use 1 to') });
    });
  });

  describe.runIf(hasTerminal)('in a terminal', () => {
    test('drafts show as unchecked and are erased; delegations and the answer stay, once', async () => {
      const terminal = desk.inTerminal('chat');
      const shown = (text) => () => terminal.until(text);
      desk.play((request) => {
        if (isWriter(request)) return streaming(says('A rough'), shown('┊ A rough'), ...STOP);
        if (request.turn > 0) {
          return streaming(says('Here is'), shown('┊ Here is'), says(' your poem.'), ...STOP);
        }
        return streaming(says(`Asking.\n${block('Write a poem')}`), shown('┊ Asking.'), ...STOP);
      });
      await terminal.typeAfter(PROMPT, 'A poem, please\r');
      await terminal.typeAfter(`your poem.\r\n\r\n${PROMPT}`, CTRL_D);

      const { code, screen, left } = await terminal.ended;
      expect(code).toBe(0);
      expect(screen).toContain('writer · unchecked');
      expect(screen).not.toContain('delegate_to');
      expect(left).toMatch(/▸ writer {2}Write a poem\n✓ writer .*accepted\n\nHere is your poem\./);
      expect(left.match(/Here is/g)).toHaveLength(1);
      expect(left).not.toMatch(/unchecked|rough|Asking/);
    });

    test('Ctrl-C cancels a turn, clears a line, and leaves from an empty one', async () => {
      const terminal = desk.inTerminal('chat');
      desk.play(() => streaming(says('For ever'), hanging));
      await terminal.typeAfter(PROMPT, 'Go on\r');
      await terminal.typeAfter('┊ For ever', CTRL_C);
      await terminal.until('cancelled');
      desk.play(() => saying('Back.'));
      await terminal.typeAfter(PROMPT, `oops${CTRL_C}${UP} again\r`);
      await terminal.typeAfter(`Back.\r\n\r\n${PROMPT}`, CTRL_C);

      expect((await terminal.ended).code).toBe(0);
      expect(await desk.runOf('Go on')).toMatchObject({ status: 'cancelled' });
      expect(await desk.runOf('Go on again')).toMatchObject({ status: 'succeeded' });
    });

    test('a question is asked, and what was typed before it is no answer', async () => {
      const terminal = desk.inTerminal('chat');
      const script = paying('asked');
      desk.play(async (request) => {
        if (desk.model.requests.length === 1) await terminal.typeAfter('Ctrl-C cancels', 'deny\r');
        return script(request);
      });
      await terminal.typeAfter(PROMPT, 'Pay\r');
      await terminal.typeAfter('Your choice:', 'approve\r');
      await terminal.typeAfter(`All done.\r\n\r\n${PROMPT}`, CTRL_D);

      expect((await terminal.ended).left.match(/▸ writer/g)).toHaveLength(1);
      expect(desk.team.noted('paid', { memo: 'asked' })).toHaveLength(1);
    });

    test('Ctrl-C at a question cancels its run, and pasted lines are one message', async () => {
      const terminal = desk.inTerminal('chat');
      desk.play(paying('dropped'));
      await terminal.typeAfter(PROMPT, 'Pay\rthis\rnow');
      await terminal.typeAfter('Your choice:', CTRL_C);
      await terminal.typeAfter(PROMPT, CTRL_D);

      expect((await terminal.ended).code).toBe(0);
      expect(await desk.runOf('Pay\nthis\nnow')).toMatchObject({ status: 'cancelled' });
    });

    test('a message says that it waits for its thread, and can be cancelled there', async () => {
      desk.play(paying('ahead'));
      await desk.team.run({ id: 'ahead', thread: 'busy' });
      const terminal = desk.inTerminal('chat', '--thread', 'busy');
      await terminal.typeAfter(PROMPT, 'Behind\r');
      await terminal.typeAfter('waiting for its turn on its thread', CTRL_C);
      await terminal.typeAfter(PROMPT, CTRL_D);

      expect((await terminal.ended).code).toBe(0);
      expect(await desk.runOf('Behind')).toMatchObject({ status: 'cancelled' });
      expect((await desk.team.client.outcome('ahead')).status).toBe('needs_human');
    });

    test('a model cannot steer the terminal, even with a sequence in two pieces', async () => {
      const terminal = desk.inTerminal('chat');
      const shown = (text) => () => terminal.until(text);
      desk.play(() =>
        streaming(
          says(`Hi${ESCAPE}`),
          shown('┊ Hi'),
          says(']0;mine\u0007'),
          shown('mine'),
          ...STOP,
        ),
      );
      await terminal.typeAfter(PROMPT, 'Hello\r');
      await terminal.typeAfter(`\r\n\r\n${PROMPT}`, CTRL_D);

      const { written, left } = await terminal.ended;
      expect(written).not.toContain(`${ESCAPE}]`);
      expect(written).not.toContain('\u0007');
      expect(left).toContain('Hi\\u001b]0;mine\\u0007');
    });

    test('a second Ctrl-C leaves when no supervisor cancels the run', async () => {
      await desk.team.services('supervisor')[0].stop();
      onTestFinished(() => desk.team.startSupervisor());
      const terminal = desk.inTerminal('chat');
      await terminal.typeAfter(PROMPT, 'Anyone?\r');
      await terminal.typeAfter('waiting for a supervisor', CTRL_C);
      await terminal.typeAfter('Ctrl-C again', CTRL_C);

      const { code, left } = await terminal.ended;
      expect(code).toBe(130);
      expect(left).toContain(`reeve cancel ${(await desk.runOf('Anyone?')).runId}`);
    });
  });
});

describe('commands and mentions', () => {
  const cast = {
    skills: { prose: { prompt: 'You write.' }, proof: { prompt: 'You correct.' } },
    roles: {
      writer: { skills: ['prose', 'proof'] },
      editor: { skills: ['proof'], displayName: 'Zoé Quill' },
    },
    lineups: { desk: { type: 'pipeline', members: ['writer', 'editor'] } },
  };
  const desk = teamUnder({ type: 'pipeline', members: ['editor', 'writer'] }, cast);
  const nameIn = (request) => (isWriter(request) ? 'Writer' : 'Editor');
  const workersOf = ({ tasks }) => tasks.map(({ id }) => id);

  function cooperating(request) {
    if (request.offered.includes('submit_plan')) {
      const tasks = [{ id: 'draft', role: 'writer', objective: 'Draft it' }];
      return calling(toolCall('submit_plan', { tasks }));
    }
    const summary = `${nameIn(request)} speaks.`;
    if (!request.offered.includes('report_status')) return saying(summary);
    return calling(toolCall('report_status', { status: 'completed', summary }));
  }

  test('each form starts its own kind of run, and a plan sees the debate before it', async () => {
    desk.play(cooperating);
    const lines = [
      '/call @editor, @prose Tabs or spaces?',
      '/goal Sum it up',
      '/team Polish it',
      '/team @writer @editor Polish it',
      '/team round-robin @editor @writer Polish it',
      '@prose What of {{input}}?',
      '@types/node is text',
      '/etc/hosts is too',
    ];
    const chat = await desk.piped(lines.join('\n'), '--json').ended;

    expect(chat.code, chat.stderr).toBe(0);
    const outcomes = chat.json();
    expect(outcomes.map((outcome) => [outcome.goal, ...workersOf(outcome)])).toEqual([
      ['Tabs or spaces?', 'editor', 'writer', 'editor.2', 'writer.2'],
      ['Sum it up', 'draft'],
      ['Polish it', 'editor', 'writer'],
      ['Polish it', 'writer', 'editor'],
      ['Polish it', 'editor'],
      ['What of {{input}}?', 'writer'],
      ['@types/node is text', 'editor', 'writer'],
      ['/etc/hosts is too', 'editor', 'writer'],
    ]);
    expect(outcomes[5]).toMatchObject({ answer: 'Writer speaks.', warnings: [] });
    const planning = desk.model.requests.find(({ offered }) => offered.includes('submit_plan'));
    expect(JSON.stringify(planning.body)).toMatch(/Tabs or spaces.*Editor speaks.*Writer speaks/);
    expect(chat.stderr.match(/peak context/g)).toHaveLength(5);
  });

  test("the table has each role's figures, and marks those that no server counted", async () => {
    const prompts = [3000, 700];
    desk.play((request) => {
      if (!isWriter(request)) return { ...saying('No.'), usage: null };
      return {
        ...saying('Yes.'),
        usage: { prompt_tokens: prompts.shift(), completion_tokens: 25 },
      };
    });
    const chat = await desk.piped('/call @writer @editor Well?', '--json').ended;

    const [{ usage }] = chat.json();
    const { writer, editor } = usage.byRole;
    expect(writer).toMatchObject({ peakInputTokens: 3000, estimatedCalls: 0 });
    expect(editor.estimatedCalls).toBe(2);
    expect(editor.peakEstimatedTokens).toBeLessThan(editor.inputTokens);
    expect(usage.modelMs).toBe(writer.modelMs + editor.modelMs);
    const speed = Math.round(50_000 / writer.modelMs).toLocaleString('en');
    expect(chat.stderr).toMatch(new RegExp(`^writer +50 +3,000 +3,750 +\\S+ +${speed}$`, 'm'));
    expect(chat.stderr).toMatch(/^editor +~\d+ +~[\d,]+ +~[\d,]+ +\S+ +~[\d,]+$/m);
    expect(chat.stderr).toMatch(/^estimated +█+░+ +~[\d,]+\nmeasured +█{18}░{6} +3,000$/m);
  });

  test('a lineup and a display name are known, and each turn starts with its context', async () => {
    desk.play(cooperating);
    const chat = await desk.piped('/team desk Polish\n@zoéquill Hello\n@Writer Hello', '--json')
      .ended;

    const roles = chat.json().map(({ tasks }) => tasks.map(({ role }) => role));
    expect(roles).toEqual([['writer', 'editor'], ['editor'], ['writer']]);
    const [first, second] = [...chat.stderr.matchAll(/ {2}context ~(\d+) · Polish/g)];
    expect(Number(second[1])).toBeGreaterThan(Number(first[1]));
  });

  test('a mistake gets one line and no run, and the chat goes on', async () => {
    desk.play(cooperating);
    const mistakes = {
      '/cal': 'Did you mean "/call"?',
      '@writter Hello': 'Did you mean "@writer"?',
      '@coordinator Hello': 'Choose from: @writer, @editor, @prose, @Zoé_Quill.',
      '@proof Hello': 'Name one of them: @writer, @editor.',
      '@writer': 'Add a message',
      '@writer @editor Hello': 'start with /call or /team',
      '/call Tabs?': 'name the members: /call @ROLE @ROLE TOPIC. Choose from: @writer @editor',
      '/call @writer @editor': 'Add the topic',
      '/call @writer Tabs?': 'two or more roles',
      '/call @writer @prose Tabs?': 'Role writer is a member twice',
      '/team pipelin @writer Polish': 'Did you mean "pipeline"?',
      '/team hybrid': 'Add the task',
      '/goal': '/goal TEXT',
    };
    const chat = await desk.piped([...Object.keys(mistakes), '@editor Hello'].join('\n')).ended;

    expect(chat).toMatchObject({ code: 2, stdout: 'Editor speaks.\n' });
    expect(chat.stderr.split('\n').slice(0, Object.keys(mistakes).length)).toEqual(
      Object.values(mistakes).map((text) => expect.stringContaining(text)),
    );
    expect(desk.model.requests).toHaveLength(1);
  });

  test('the roles are those on the bus, whatever the file here says', async () => {
    const file = desk.team.writeTeam({ roles: { poet: { prompt: 'You rhyme.' } } }, 'stale.json');
    const { child, ended } = spawnReeve(['chat', '--team', file], {
      env: { NATS_URL: desk.team.nats.url, ...desk.team.loginOf('client') },
      stdin: 'pipe',
    });
    child.stdin.end('/help\n');

    const chat = await ended;
    expect(chat).toMatchObject({ code: 0, stdout: '' });
    expect(chat.stderr).toMatch(
      /^roles +@writer, @editor, @prose \(writer\), @Zoé_Quill \(editor\)$/m,
    );
  });

  test.runIf(hasTerminal)('Tab completes, and what a command lacks is asked for', async () => {
    desk.play(cooperating);
    const terminal = desk.inTerminal('chat');
    await terminal.typeAfter(PROMPT, '/t\t');
    await terminal.typeAfter('eam ', 'ro\t');
    await terminal.typeAfter('und-robin ', '@e\t');
    await terminal.typeAfter('ditor ', 'Completed by Tab\r');
    await terminal.until('peak context');

    for (const key of [CTRL_C, CTRL_D]) {
      await terminal.typeAfter(PROMPT, '/call Dropped\r');
      await terminal.typeAfter('Who takes part?', ` ${key}`);
    }
    await terminal.typeAfter(PROMPT, '/call @writer @editor\r');
    await terminal.typeAfter('What is the topic?', CTRL_D);
    await terminal.typeAfter(PROMPT, '/call\r');
    await terminal.typeAfter('Who takes part?', `${DOWN} ${UP} \r`);
    await terminal.typeAfter('What is the topic?', 'Picked\r');
    await terminal.until('peak context');
    await terminal.typeAfter(PROMPT, CTRL_D);

    expect((await terminal.ended).code).toBe(0);
    const workersFor = async (goal) =>
      workersOf(await desk.team.client.outcome((await desk.runOf(goal)).runId));
    expect(await workersFor('Completed by Tab')).toEqual(['editor']);
    expect(await workersFor('Picked')).toEqual(['editor', 'writer', 'editor.2', 'writer.2']);
    expect(await desk.runOf('Dropped')).toBeUndefined();
  });
});

describe('with a role that changes files', () => {
  const desk = teamUnder(undefined, {
    roles: { writer: { handler: 'append', tools: ['workspace.write'] } },
    tasks: [{ id: 'append', role: 'writer' }],
  });

  function notesIn(text) {
    const folder = mkdtempSync(join(tmpdir(), 'reeve-chat-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'notes'), text);
    return { folder, read: () => readFileSync(join(folder, 'notes'), 'utf8') };
  }

  test('each turn shows its diff, and builds on the last only with --apply', async () => {
    const [shown, applied] = [notesIn('zero\n'), notesIn('zero\n')];
    const [looking, applying] = await Promise.all([
      desk.piped('one\ntwo\n', '--workspace', shown.folder).ended,
      desk.piped('one\ntwo\n', '--workspace', applied.folder, '--apply').ended,
    ]);

    expect([looking.code, applying.code]).toEqual([0, 0]);
    expect(looking.stdout).toMatch(/ zero\n\+one\n.* zero\n\+two\n/s);
    expect(shown.read()).toBe('zero\n');
    expect(applied.read()).toBe('zero\none\ntwo\n');
    expect(applying.stderr).toContain(`--workspace ${applied.folder} --apply`);
  });

  test('without a workspace, the files are named, and there is nowhere to apply them', async () => {
    const [chat, refused] = await Promise.all([
      desk.piped('one\n').ended,
      desk.piped('', '--apply').ended,
    ]);

    expect(chat).toMatchObject({ code: 0, stdout: 'Noted.\n' });
    expect(chat.stderr).toMatch(/added +notes\n +reeve show \S+ --diff/);
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--workspace') });
  });
});

describe.runIf(hasTerminal)('with a plan to approve', () => {
  const writer = { description: 'Writes.', prompt: 'You write.', tools: ['pay'], mustCite: [] };
  const desk = teamUnder({ type: 'plan', approval: true }, { roles: { writer } });

  test('no command gets round the approval', async () => {
    const tasks = [{ id: 'draft', role: 'writer', objective: 'Draft it' }];
    desk.play(() => calling(toolCall('submit_plan', { tasks })));
    const chat = await desk.piped('/team @writer Go\n@writer Go\n/goal Go\n', '--json').ended;

    expect(chat.stderr.match(/has a safeguard \(approval\)/g)).toHaveLength(2);
    expect(chat.json()).toMatchObject([{ status: 'needs_human', stopReason: 'approval' }]);
  });

  test("`run` lists the steps, and then shows a task's latest words beside it", async () => {
    const terminal = desk.inTerminal('run', 'Write and pay');
    const tasks = [
      { id: 'draft', role: 'writer', objective: 'Draft the letter' },
      { id: 'send', role: 'writer', objective: 'Send it', dependsOn: ['draft'], tools: ['pay'] },
    ];
    const words = says(`${'Dear reader,\n'.repeat(20)}farewell`);
    desk.play((request) => {
      if (!isWriter(request)) return calling(toolCall('submit_plan', { tasks }));
      if (desk.model.requests.length > 2) return saying('Sent.');
      return streaming(words, () => terminal.until('reader, farewell'), ...STOP);
    });
    await terminal.typeAfter('Your choice:', 'approve\r');

    const { code, screen, left } = await terminal.ended;
    expect(code).toBe(0);
    expect(left).toMatch(/1\. draft · writer\s+Draft the letter\s+2\. send · writer\s+Send it/);
    expect(left).toMatch(/after\s+draft\s+tools\s+pay/);
    expect(screen).toMatch(/draft +writer +in progress +unchecked: ….*reader, farewell/);
    expect(left).not.toContain('unchecked');
  });
});

describe.runIf(hasTerminal)('with a decider that routes', () => {
  const desk = teamUnder('route');

  test('its words are never shown', async () => {
    const terminal = desk.inTerminal('chat');
    const frames = async () => {
      for (let count = 0; count < 5; count++) await terminal.until('Ctrl-C cancels');
    };
    desk.play((request) => {
      if (isWriter(request)) return saying('Written.');
      const route = desk.model.requests.length === 1 ? 'writer' : 'finish';
      return streaming(says(`I pick ${route}`), frames, ...STOP);
    });
    await terminal.typeAfter(PROMPT, 'Write\r');
    await terminal.typeAfter(`Written.\r\n\r\n${PROMPT}`, CTRL_D);

    expect((await terminal.ended).screen).not.toContain('I pick');
  });

  test('a person who decides is asked for each route', async () => {
    desk.play(() => saying('Written as asked.'));
    const pattern = { type: 'route', decider: 'human' };
    const { runId } = await desk.team.run({ pattern });
    const terminal = desk.inTerminal('show', runId, '--wait');
    await terminal.typeAfter('Your choice:', 'writer\r');
    await terminal.typeAfter('Your choice:', 'finish\r');

    const { code, left } = await terminal.ended;
    expect(code).toBe(0);
    expect(left).toMatch(/\? route · .*\n.*Who is next/);
    expect(left).toMatch(/Answer\s+Written as asked\./);
  });
});
