import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { render } from '../terminal/output';
import { outcomeView } from './outcome';

function printed(status: string, writeStates: string[]): string {
  const tasks = writeStates.map((state, index) => ({
    id: `pay[${index}]`,
    parent: 'pay',
    role: 'clerk',
    state: 'succeeded',
    writes: [{ tool: 'pay', args: {}, state }],
    evidence: [],
    evidenceRefs: [],
    rejections: [],
    deniedTools: [],
    errors: [],
  }));
  const outcome = {
    runId: 'batch',
    goal: 'Pay',
    status,
    stopReason: null,
    tasks,
    usage: { inputTokens: 0, outputTokens: 0 },
    disagreements: [],
    warnings: [],
    questions: [],
  };
  return outcomeView(outcome, {})
    .map((line) => render(line, new PassThrough()))
    .join('\n');
}

test.each(['failed', 'cancelled'])('a %s run counts the writes that it leaves', (status) => {
  const text = printed(status, [...Array(20).fill('done'), 'unknown', 'undone', 'declined']);
  expect(text).toMatch(/writes +20 done, 1 unknown\./);
  expect(text).toContain('reeve rerun batch');
});

test('no rerun is offered after a success, or if no write is left', () => {
  expect(printed('succeeded', ['done'])).not.toContain('rerun');
  expect(printed('failed', ['undone', 'declined'])).not.toContain('rerun');
});
