import { Goal, Pattern } from '@reeve/contracts';
import { describe, expect, it } from 'vitest';
import { checkPattern, refusalOfGoal } from '..';
import { teamOf, writeOf } from '../test/history';
import { led, LedHistory, ledTeamOf } from '../test/led-history';

const members = ['finder', 'payer'];
const meeting = (type, options = {}, team = {}) =>
  led({ pattern: { type, members, ...options }, ...team });
const status = (status, fields = {}) => ({ signal: { status, ...fields } });
const [DONE, MORE] = [status('completed'), status('continue')];
const to = (agent, reason?) => ({ signal: { agent, reason } });
const voting = (vote) => ({ signal: { vote } });
const codesOf = ({ outcome }) => outcome.warnings.map(({ task, code }) => `${task} ${code}`);
const withPayer = (payer) => ({ roles: { payer: { handler: 'work', ...payer } } });

describe('debate', () => {
  it('gives each member its rounds, no tools, and the transcript, which is the answer', () => {
    const run = meeting('debate').says('finder', 'Pay.').says('payer', 'Why?');
    expect(run.assignment('finder.2')).toMatchObject({
      allowedTools: [],
      duty: {
        round: 2,
        transcript: [
          { from: 'finder', text: 'Pay.' },
          { from: 'payer', text: 'Why?' },
        ],
      },
    });
    run.says('finder.2', 'It broke.').says('payer.2', 'Agreed.');
    expect(run.outcome).toMatchObject({
      stopReason: 'completed',
      answer: 'finder: Pay.\n\npayer: Why?\n\nfinder: It broke.\n\npayer: Agreed.',
      warnings: [],
    });
    expect(run.run.stop.said.map(({ from }) => from)).toEqual([...members, ...members]);
  });

  it('holds a speech to its checks, and keeps what was said when a speaker fails', () => {
    const run = meeting('debate', {}, withPayer({ checks: ['polite'], attempts: 1 }));
    expect(run.says('finder', 'Pay.').assignment('payer').checks).toEqual(['polite']);
    run.says('payer', 'Fool.', { problems: ['Rude.'] });
    expect(run.outcome).toMatchObject({ stopReason: 'task_failed', answer: 'finder: Pay.' });
  });

  it('can be held by a task, for the work that follows it', () => {
    const tasks = [
      { id: 'talk', role: undefined, pattern: { type: 'debate', members, maxRounds: 1 } },
      { id: 'act', role: 'critic', dependsOn: ['talk'] },
    ];
    const run = led({ tasks }).says('talk/finder', 'Pay.').says('talk/payer', 'Yes.');
    expect(run.assignment('act').inputs.talk).toEqual({ text: 'finder: Pay.\n\npayer: Yes.' });
  });

  it('shows only the latest turns of a long one', () => {
    const run = meeting('debate', { maxRounds: 20 });
    for (let turn = 1; turn <= 32; turn++) run.says(run.working[0], `Point ${turn}`);
    const { transcript, omitted } = run.assignment(run.working[0]).duty;
    expect([omitted, transcript.length, transcript[0].text]).toEqual([2, 30, 'Point 3']);
  });
});

describe('round-robin', () => {
  it('goes round with its tools and hints until a member reports completion', () => {
    const run = meeting('round-robin').says(
      'finder',
      'A-1',
      status('continue', { next_hint: 'Pay A-1' }),
    );
    expect(run.assignment('payer')).toMatchObject({
      allowedTools: ['orders.get', 'refunds.issue'],
      duty: { signal: 'status', hint: 'Pay A-1', transcript: [{ signal: 'continue' }] },
    });
    run
      .says('payer', 'Paid.', status('DA_CONTINUARE'))
      .says('finder.2', 'Settled.', status('COMPLETATO'));
    expect(run.outcome).toMatchObject({ status: 'succeeded', answer: 'Settled.', warnings: [] });
  });

  it('fails when a member reports failure, or the rounds run out', () => {
    const failed = meeting('round-robin').says('finder', 'No such order.', status('failed'));
    expect(failed.ending).toBe('failed: reported_failure');
    expect(failed.outcome.reason).toContain('No such order.');

    const run = meeting('round-robin', { maxRounds: 1 })
      .says('finder', 'A-1', MORE)
      .says('payer', 'Half.', MORE);
    expect(run.outcome).toMatchObject({
      status: 'failed',
      stopReason: 'max_rounds',
      answer: 'Half.',
    });
  });

  it('reads the signal, then a marker, then the default, and warns once of each lapse', () => {
    const run = meeting('round-robin')
      .says('finder', 'STATO: COMPLETATO', MORE)
      .says('payer', 'All completed, I think.')
      .says('finder.2', 'Hm.', status('nearly'))
      .says('payer.2', 'Paid.\n**STATO: COMPLETATO**');
    expect(run.ending).toBe('succeeded: completed');
    expect(codesOf(run)).toEqual([
      'payer default_signal',
      'finder.2 default_signal',
      'payer.2 text_marker',
    ]);
    expect(run.outcome.warnings[1].message).toContain('"nearly"');
    const events = run.stored().flatMap((record) => record.events);
    expect(events.filter(({ type }) => type === 'warning')).toHaveLength(3);
  });

  it('takes no signal from a rejected result, and passes over a tolerated failure', () => {
    const run = meeting('round-robin', {}, withPayer({ attempts: 1, onFailure: 'continue' }))
      .says('finder', 'A-1', MORE)
      .says('payer', 'Paid.', { ...DONE, evidenceRefs: ['invented'] });
    expect(run.assignment('finder.2').duty.transcript).toHaveLength(1);
  });

  it('is rerun from the turn that failed', () => {
    const run = meeting('round-robin')
      .says('finder', 'STATO: DA_CONTINUARE')
      .fails('payer')
      .fails('payer');
    expect(run.rerun().working).toEqual(['payer']);
  });
});

describe('orchestrated', () => {
  const orchestrated = (options = {}) =>
    meeting('orchestrated', { orchestrator: 'critic', ...options });

  it('lets the orchestrator choose each turn from a digest, and finish', () => {
    const run = orchestrated().says('@route.1', '', to('@Payer', 'Pay first.'));
    expect(run.assignment('payer').duty.hint).toBe('Pay first.');
    expect(run.says('payer', 'Paid.', DONE).assignment('@route.2')).toMatchObject({
      workerRole: 'critic',
      duty: {
        signal: 'agent',
        transcript: [{ from: 'payer', text: 'Paid.', signal: 'completed' }],
      },
    });
    run.says('@route.2', 'Good.', to('FINE'));
    expect(run.outcome).toMatchObject({ status: 'succeeded', answer: 'Paid.', warnings: [] });
  });

  it('spends a turn on an unreadable decision, and gives it to the next in line', () => {
    const run = orchestrated({ maxRounds: 1 })
      .says('@route.1', 'Hm.')
      .says('finder', 'A-1', MORE)
      .says('@route.2', '', to('nobody'))
      .says('payer', 'Paid.', DONE)
      .says('@route.3', 'AGENTE: @finder');
    expect(run.ending).toBe('failed: max_rounds');
    expect(codesOf(run)).toEqual([
      '@route.1 default_signal',
      '@route.2 default_signal',
      '@route.3 text_marker',
    ]);
  });

  it.each([
    ['continue', 'succeeded: completed'],
    ['failed', 'failed: reported_failure'],
  ])('may finish on a last turn that says %s', (word, ending) => {
    const run = orchestrated({ members: ['payer'], maxRounds: 1 })
      .says('@route.1', '', to('payer'))
      .says('payer', 'So.', status(word));
    expect(run.says('@route.2', '', to('finish')).ending).toBe(ending);
  });

  it('is led by the coordinator by default, whose words answer if nobody works', () => {
    const run = meeting('orchestrated');
    expect(run.assignment('@route.1').workerRole).toBe('coordinator');
    expect(run.says('@route.1', 'No claim is open.', to('finish')).outcome.answer).toBe(
      'No claim is open.',
    );
  });
});

describe('pipeline', () => {
  const atPayer = (payer = {}) =>
    meeting('pipeline', {}, withPayer({ checks: ['polite'], attempts: 4, ...payer })).says(
      'finder',
      'Draft.',
      DONE,
    );
  const RUDE = { ...DONE, problems: ['Rude.'] };

  it('goes past a completed station, and returns problems to the next', () => {
    const run = atPayer().says('payer', 'No.', RUDE).says('payer', 'No!', RUDE);
    expect(run.assignment('payer')).toMatchObject({ attempt: 3, feedback: { message: 'Rude.' } });
    expect(run.says('payer', 'Sorry.', MORE).outcome).toMatchObject({
      status: 'succeeded',
      answer: 'Sorry.',
    });
  });

  it('stops at two identical attempts, and keeps the work before them', () => {
    const run = atPayer().says('payer', 'No.', RUDE).says('payer', 'No.', RUDE);
    expect(run.outcome).toMatchObject({
      status: 'failed',
      stopReason: 'no_progress',
      answer: 'Draft.',
    });
    expect(run.task('payer').attempts).toBe(2);
  });

  it('does not take crashes or new problems for a lack of progress', () => {
    const run = atPayer().fails('payer').fails('payer').says('payer', 'No.', RUDE);
    expect(run.says('payer', 'No.', { problems: ['Short.'] }).ending).toBe('failed: task_failed');
  });

  it('hands a stuck station to its fallback, which starts afresh', () => {
    const run = atPayer({ fallback: 'critic' });
    for (let attempt = 0; attempt < 3; attempt++) run.says('payer', 'No.', RUDE);
    expect(run.assignment('payer')).toMatchObject({ workerRole: 'critic', attempt: 4 });
  });

  it('ends at a station that reports failure', () => {
    expect(meeting('pipeline').says('finder', 'No.', status('FALLITO')).ending).toBe(
      'failed: reported_failure',
    );
  });
});

describe('hybrid', () => {
  const atVote = (options = {}, team = {}) =>
    meeting('hybrid', options, team)
      .says('finder', 'Settled.', DONE)
      .says('@discussion1.1.finder', 'It is right.')
      .says('@discussion1.1.payer', 'Perhaps.');

  it('works, discusses and votes, and completes with the work when all approve', () => {
    const run = atVote();
    expect(run.working).toEqual(['@vote.1.finder', '@vote.1.payer']);
    run.says('@vote.1.finder', 'Yes.', voting('approve')).says('@vote.1.payer', 'VOTO: APPROVO');
    expect(run.outcome).toMatchObject({ status: 'succeeded', answer: 'Settled.' });
  });

  it('goes round again with the reasons of the dissent', () => {
    const run = atVote()
      .says('@vote.1.finder', 'Yes.', voting('approve'))
      .says('@vote.1.payer', 'Too much.', voting('MODIFICARE'));
    expect(run.assignment('finder.2').duty.transcript.at(-1)).toEqual({
      from: 'payer',
      text: 'Too much.',
      signal: 'revise',
    });
  });

  it.each([
    ['says nothing readable', (run) => run.says('@vote.1.payer', 'I approve, I suppose.')],
    ['fails', (run) => run.fails('@vote.1.payer').fails('@vote.1.payer')],
    ['is cancelled', (run) => run.cancels('@vote.1.payer').fails('@vote.1.payer')],
  ])('is not approved by a voter who %s', (_what, vote) => {
    const run = vote(atVote({ maxRounds: 1 }).says('@vote.1.finder', 'Yes.', voting('approve')));
    expect(run.ending).toBe('failed: max_rounds');
    expect(run.outcome.reason).toContain('payer (missing)');
    expect(codesOf(run)).toEqual(['@vote.1.payer default_signal']);
  });

  it("asks of a vote none of the rules for the role's work", () => {
    const payer = {
      output: 'sum',
      mustCite: ['orders.get'],
      checks: ['polite'],
      acceptanceCriteria: ['Paid.'],
    };
    const run = atVote(
      {},
      { ...withPayer({ ...payer, tools: ['orders.get'] }), schemas: { sum: { type: 'number' } } },
    );
    expect(run.assignment('@vote.1.payer')).toMatchObject({
      allowedTools: [],
      checks: [],
      acceptanceCriteria: [],
      expectedOutput: { schema: null },
    });
  });

  it('lets no write be repeated unasked after a vote has failed', () => {
    const run = meeting('hybrid', { members: ['payer'], discussionRounds: 0 })
      .says('payer', 'Paid.', { ...DONE, account: { writes: [writeOf('done')] } })
      .says('@vote.1.payer', 'Too little.', voting('revise'));
    expect(run.assignment('payer.2').handover.mayRepeat).toEqual(['refunds.issue']);
  });

  it('completes on the report alone without voting', () => {
    expect(atVote({ voting: false }).ending).toBe('succeeded: completed');
  });

  it('puts even the finish of an orchestrator to the vote', () => {
    const run = meeting('hybrid', { orchestrator: 'critic', discussionRounds: 0 })
      .says('@route.1', '', to('payer'))
      .says('payer', 'Paid.', MORE)
      .says('@route.2', '', to('finish'))
      .says('@vote.1.finder', 'No.', voting('reject'))
      .says('@vote.1.payer', 'Yes.', voting('approve'));
    expect(run.assignment('@route.3').duty.round).toBe(2);
  });
});

describe('a long output', () => {
  const LONG = `${'x'.repeat(1500)}!`;

  it('is summarised once, and stays whole behind a reference and in the answer', () => {
    const run = meeting('round-robin').says('finder', LONG, MORE);
    expect(run.assignment('@summary.finder').duty.text).toBe(LONG);
    run.says('@summary.finder', 'Many x.').says('payer', LONG.slice(1), MORE);
    expect(run.assignment('finder.2')).toMatchObject({
      duty: { transcript: [{ text: 'Many x.', reference: 'finder' }, { text: LONG.slice(1) }] },
      references: { finder: LONG },
    });
    expect(run.says('finder.2', LONG, DONE).outcome.answer).toBe(LONG);
  });

  it('is marked where only its start was summarised, or the whole is out of reach', () => {
    const [large, huge] = ['x'.repeat(2_000_001), 'y'.repeat(10_000_000)];
    const run = meeting('round-robin').says('finder', large, MORE).says('@summary.finder', 'Xs.');
    const marked = { text: 'Xs.', characters: 2_000_001, summarisedCharacters: 24_000 };
    const { duty, references } = run.assignment('payer');
    expect(duty.transcript).toMatchObject([{ ...marked, reference: 'finder' }]);
    expect(references.finder === large).toBe(true);

    const later = run
      .says('payer', huge, MORE)
      .says('@summary.payer', 'Ys.')
      .assignment('finder.2');
    expect(later.duty.transcript).toMatchObject([marked, { reference: 'payer' }]);
    expect(Object.keys(later.references)).toEqual(['payer']);
  });

  it('is cut where no summary can be had', () => {
    const failed = meeting('pipeline')
      .says('finder', LONG, DONE)
      .fails('@summary.finder')
      .fails('@summary.finder');
    const team = teamOf({ pattern: { type: 'pipeline', members: ['clerk', 'clerk'] } });
    const alone = new LedHistory(team, { goal: 'Write' }).says('clerk', LONG, DONE);
    for (const run of [failed, alone]) {
      const { duty, references } = run.assignment(run.working[0]);
      expect(duty.transcript[0].text).toBe(`${'x'.repeat(1499)}…`);
      expect(Object.values(references)).toEqual([LONG]);
    }
  });
});

describe('the options', () => {
  const roles = {
    Finish: { handler: 'work' },
    citer: { handler: 'work', mustCite: ['orders.get'] },
  };

  it.each([
    [{ type: 'pipeline', members: ['findr'] }, 'Did you mean "finder"?'],
    [{ type: 'round-robin', members: ['coordinator'] }, 'There is no role with a prompt'],
    [{ type: 'hybrid', members: ['payer', 'payer'] }, 'a member twice'],
    [{ type: 'hybrid', members, orchestrator: 'boss' }, '"boss"'],
    [{ type: 'orchestrated', members: ['Finish'] }, 'the word to finish'],
    [{ type: 'debate', members: ['payer', 'citer'] }, 'a debate gives it none'],
  ])('%j are refused', (pattern, message) => {
    expect(checkPattern(ledTeamOf({ roles }), Pattern.parse(pattern))).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });

  it("do not let a goal drop the team's vote", () => {
    const goal = Goal.parse({ goal: 'Pay', pattern: { type: 'round-robin', members } });
    expect(refusalOfGoal(ledTeamOf({ pattern: { type: 'hybrid', members } }), goal)).toContain(
      'voting',
    );
  });
});

it("shows nobody a member's prompt in place of its description", () => {
  const roles = { payer: { prompt: 'Pay up to 900 euros.' } };
  for (const pattern of [{ type: 'round-robin', members }, 'plan', 'route', 'converse']) {
    const run = led({ pattern, roles });
    const shown = JSON.stringify(run.assignment(run.working[0]));
    expect(shown).toContain('"payer"');
    expect(shown).not.toContain('900 euros');
  }
});

it('makes a member ask before it repeats the write of a turn that reported failure', () => {
  const run = meeting('orchestrated')
    .says('@route.1', 'Pay.', to('payer'))
    .says('payer', 'No receipt.', { ...status('failed'), account: { writes: [writeOf('done')] } })
    .says('@route.2', 'Again.', to('payer'));
  expect(run.assignment('payer.2').handover.mayRepeat).toEqual(['refunds.issue']);
});
