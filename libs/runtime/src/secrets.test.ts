import { afterEach, expect, it, vi } from 'vitest';
import { secretHeadersOf, secretsOf } from './secrets';

const headersEnv = { Authorization: 'AUTH' };

afterEach(() => vi.unstubAllEnvs());

it.each([
  ['Bearer ab/cd+"ef', 'ab/cd+"ef'],
  ['Bearer ab/cd+"ef', 'ab%2Fcd%2B%22ef'],
  ['Bearer ab/cd+"ef', 'ab/cd+\\"ef'],
  ['Key tenant 0123456789', '0123456789'],
  ['abc', 'abc'],
])('masks the header %s when it is echoed as %s', (value, echo) => {
  vi.stubEnv('AUTH', value);
  expect(secretsOf({ headersEnv }).mask(`Got ${echo}.`)).toBe('Got [AUTH].');
});

it('masks nothing for a short passed value, or for an empty header', () => {
  vi.stubEnv('AUTH', ' ');
  vi.stubEnv('CI', '1');
  expect(secretsOf({ headersEnv, passEnv: ['CI'] }).mask('1 of 1')).toBe('1 of 1');
});

it('refuses a header that cannot be sent, without quoting it', () => {
  vi.stubEnv('AUTH', 'first\nsecond');
  expect(() => secretHeadersOf(headersEnv)).toThrow(/^AUTH holds a line break[^\n]*$/);
});
