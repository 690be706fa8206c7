import { expect, test } from 'vitest';
import { readMessage } from './message';

const MODES = ['audit_only', 'pipeline', 'test'];

// Read as plain text, each of these would go to the whole team.
test.for([
  ['/team Audit_only Go', { mode: 'audit_only' }],
  ['/team audit-only Go', { mode: 'audit_only' }],
  ['/team audit_only: Go', { mode: 'audit_only' }],
  ['@auditor. Go', { mentions: ['auditor'] }],
  ['@auditor,Go', { mentions: ['auditor'] }],
])('%s reaches whom it names', ([line, expected]) => {
  expect(readMessage(line, MODES)).toMatchObject({ ...expected, text: 'Go' });
});

test('a mistyped name of a team is refused', () => {
  expect(() => readMessage('/team audit_onyl Go', MODES)).toThrow('Did you mean "audit_only"?');
});

test.for([
  'Pipeline is broken',
  'Please, @dev look',
  're-test it',
  '@localhost:8080 is down',
  '@types/node is old',
  '@example.com is down',
])('"%s" is text', (text) =>
  expect(readMessage(`/team ${text}`, MODES)).toMatchObject({ mentions: [], text }),
);
