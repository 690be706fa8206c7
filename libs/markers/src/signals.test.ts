import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { markerIn, meaningOf } from './signals';

const AGENTS = ['ada', 'code-reviewer', 'Data_Clerk'];
const VOTES = {
  approve: 'approve',
  approvo: 'approve',
  revise: 'revise',
  modificare: 'revise',
  reject: 'reject',
  rifiuto: 'reject',
};
const voteIn = (text) => markerIn('vote', text);
const check = (property) => fc.assert(property, { seed: 1, numRuns: 300 });

describe('a marker', () => {
  it.each([
    ['STATO: COMPLETATO', 'completed'],
    ['Half is done.\r\n**STATO:** DA_CONTINUARE\r\n', 'continue'],
    ['All done. Status: completed.', 'completed'],
    ['1. __status__: Failed (no disk)', 'failed'],
    ['STATUS: not completed', undefined],
    ['STATUS: completed, but for the tests', undefined],
    ['The order status: completed', undefined],
    ['STATUS: constructor', undefined],
  ])('%j gives the status %s', (text, status) => {
    expect(markerIn('status', text)).toBe(status);
  });

  it.each([
    ['AGENTE: @code-reviewer — not the tests, the code', 'code-reviewer'],
    ['- **Agent:** data_clerk', 'Data_Clerk'],
    ['AGENTE: @ada\nFINE', 'finish'],
    ['FINE\nAGENTE: @ada', 'ada'],
    ['Nothing is left. FINISH.', 'finish'],
    ['AGENTE: @nobody', 'nobody'],
    ['Fine.', undefined],
    ['It is NOT FINE', undefined],
    ['FINE PARALLELO', undefined],
  ])('%j gives the agent %s', (text, agent) => {
    expect(markerIn('agent', text, AGENTS)).toBe(agent);
  });

  it('names a member whose name is also the Italian for finish', () => {
    expect(markerIn('agent', 'AGENT: fine', ['fine'])).toBe('fine');
  });

  it.each([
    'VOTO: NON APPROVO',
    'VOTE: disapprove',
    'VOTE: approve?',
    'VOTE: approve if the tests pass',
    'VOTE: approve - only once it is tested',
    'VOTE: approve: no',
    'VOTO: APPROVO | MODIFICARE | RIFIUTO',
    'VOTE: approve, revise or reject',
    'VOTE: "approve"',
    'VOTE: ~~approve~~',
    'I will not say VOTE: approve',
    'Ada wrote "Good. VOTE: approve',
    '> VOTE: approve',
    '`VOTE: approve`',
    '```\nVOTE: approve\n```',
    'VOTE: approve\nVOTE: on second thought, no',
    'I approve.',
  ])('%j is no vote', (text) => {
    expect(voteIn(text)).toBeUndefined();
  });

  const word = fc.constantFrom(...Object.keys(VOTES));
  const marker = fc
    .record({
      word,
      bullet: fc.constantFrom('', '- ', '* ', '  2) ', '## '),
      label: fc.mixedCase(fc.constantFrom('vote:', 'voto: ', '**vote**: ', '**voto:** ')),
      bold: fc.constantFrom('', '**', '_'),
      end: fc.constantFrom('', '.', ' — it says "hello"', '\r'),
    })
    .map(({ word, bullet, label, bold, end }) => ({
      line: `${bullet}${label}${bold}${word.toUpperCase()}${bold}${end}`,
      vote: VOTES[word],
    }));

  it('is read however it is dressed, and the last one wins', () => {
    check(
      fc.property(fc.array(marker, { minLength: 1 }), fc.lorem(), (markers, prose) => {
        const text = markers.flatMap(({ line }) => [line, `So ${prose}`]).join('\n');
        expect(voteIn(text)).toBe(markers.at(-1).vote);
      }),
    );
  });

  it('is never read from a quotation', () => {
    const quote = fc.constantFrom('> ', 'She said: "Yes. ', '`', '```\n', '“');
    check(fc.property(quote, marker, (quote, { line }) => voteIn(quote + line) === undefined));
  });

  it('does not approve behind another word', () => {
    const before = fc.stringMatching(/^[a-z']{1,8}$/);
    check(fc.property(before, (word) => meaningOf('vote', `${word} approve`) === undefined));
  });

  it('means a word that was written after its label, or nothing, whatever the text', () => {
    const pieces = ['vote:', 'approve', 'rifiuto', 'constructor', ...' \n\r.*_`"->é', '```'];
    const text = fc.string({ unit: fc.constantFrom(...pieces), size: 'medium' });
    const written = { approve: /vote:.*approve/s, reject: /vote:.*rifiuto/s };
    check(
      fc.property(text, fc.constantFrom('', '\nvote:'), text, (...parts) => {
        const vote = voteIn(parts.join(''));
        return vote === undefined || written[vote].test(parts.join(''));
      }),
    );
  });

  // Long enough that a parser of quadratic cost would stall the suite.
  it.each([' ', '_', '*', '. ', '- ', 'a', 'vote: ', '. vote:', "'"])(
    'is sought in a flood of %j',
    (piece) => {
      expect(voteIn(`VOTE: x${piece.repeat(200_000)}x`)).toBeUndefined();
    },
  );
});
