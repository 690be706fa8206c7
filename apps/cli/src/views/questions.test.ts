import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { render } from '../terminal/output';
import { questionView } from './questions';

const HIDING = 'é\u200d\ufe01\u{e0101}\u3164';

test.each([
  ['pay', { note: HIDING }],
  ['submit_plan', { tasks: [{ id: 'a', role: 'clerk', objective: HIDING }] }],
])('a call of %s is put to a person with nothing in it unseen', (tool, args) => {
  const question = { id: 'r.q1', kind: 'approval', text: '', expiresAt: 0, call: { tool, args } };
  const rows = questionView(question, []).map((line) => render(line, new PassThrough()));
  expect(rows.join('\n')).toContain('é\\u200d\\ufe01\\udb40\\udd01\\u3164');
});
