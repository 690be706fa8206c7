import { describe, expect, test } from 'vitest';
import { applyRecord, outcomeOf } from '..';
import { given } from '../test/history';

const PACK = `${'0'.repeat(64)}.1.1`;

/** A file is named by its hash. */
const file = (hash) => hash && { kind: 'file', hash, size: 1, pack: PACK, offset: 0 };

function started(tasks, team = {}) {
  const specs = Object.entries(tasks).map(([id, dependsOn]) => ({ id, dependsOn }));
  return given({ tasks: specs, ...team }, { workspace: PACK });
}

/** The task's copy, as far as it differs from the snapshot. */
function seenBy(history, taskId) {
  const { entries } = history.assignment(taskId).workspace;
  return Object.fromEntries(entries.map(({ path, file }) => [path, file?.hash ?? null]));
}

function changes(history, taskId, files, { output = {}, ...fields } = {}) {
  const seen = seenBy(history, taskId);
  const made = Object.entries(files).map(([path, after]) => ({
    path,
    before: file(path in seen ? seen[path] : 'original'),
    after: file(after),
  }));
  return history.when({ ...history.resultOf(taskId, { output, ...fields }), changes: made });
}

const mergesIn = (history) => history.working.filter((id) => id.startsWith('@files'));

/** Answers the merge under way as a worker would. */
function merges(history, { isConflict = false } = {}) {
  const [id] = mergesIn(history);
  const output = history.assignment(id).duty.overlaps.map(({ path, accepted, after }) => {
    if (isConflict) {
      return { path, file: accepted, conflict: { file: after, excerpt: 'they differ' } };
    }
    return { path, file: file(`${accepted.hash}+${after.hash}`) };
  });
  return history.reports(id, output);
}

const finalOf = ({ run }) =>
  Object.fromEntries(run.files.changes.map(({ path, after }) => [path, after?.hash ?? null]));

test('a run without files carries nothing of a workspace', () => {
  const history = given({ tasks: [{ id: 'a' }] }).reports('a');
  expect(history.records.join()).not.toMatch(/workspace|changes|merged/);
});

test('a copy holds the changes of all that its task depends on, and no others', () => {
  const history = started({ a: [], other: [], b: ['a'], c: ['b'] });
  changes(history, 'other', { unrelated: 'O' });
  changes(history, 'a', { f: 'A', gone: null });
  changes(history, 'b', { g: 'B' });
  expect(seenBy(history, 'c')).toEqual({ f: 'A', g: 'B', gone: null });
  expect(history.outcome.changes).toContainEqual({ path: 'gone', change: 'deleted' });
});

test('a reviewer and a rework see the work, and rework needs no merge', () => {
  const roles = { clerk: { handler: 'work' }, critic: { handler: 'work' } };
  const history = started(
    { a: [], b: [] },
    { roles, pattern: { type: 'tasks', review: 'critic' } },
  );
  changes(history, 'a', { f: 'A' });
  changes(history, 'b', { g: 'B' });
  expect(seenBy(history, '@review.1')).toEqual({ f: 'A', g: 'B' });

  history.reports('@review.1', { approved: false, findings: [{ task: 'a', problem: 'Wrong.' }] });
  changes(history, 'a', { f: 'A2' });
  expect(seenBy(history, '@review.2')).toEqual({ f: 'A2', g: 'B' });
});

test('changes reach the items of a forEach and a held pattern, and come out of them', () => {
  const tasks = [
    { id: 'first' },
    { id: 'each', dependsOn: ['first'], forEach: [1, 2] },
    {
      id: 'held',
      dependsOn: ['each'],
      role: undefined,
      pattern: { type: 'round-robin', members: ['clerk'], maxRounds: 2 },
    },
    { id: 'last', dependsOn: ['held'] },
  ];
  const history = given({ tasks }, { workspace: PACK });
  changes(history, 'first', { f: 'F' });
  changes(history, 'each[0]', { zero: '0' });
  expect(seenBy(history, 'each[1]')).toEqual({ f: 'F' });
  changes(history, 'each[1]', { one: '1' });
  changes(history, 'held/clerk', { turn: 'T' });
  expect(seenBy(history, 'held/clerk.2')).toEqual({ f: 'F', zero: '0', one: '1', turn: 'T' });
  changes(history, 'held/clerk.2', { turn: 'T2' }, { output: 'STATO: COMPLETATO' });
  expect(seenBy(history, 'last')).toEqual({ f: 'F', zero: '0', one: '1', turn: 'T2' });
});

test('a rejected result changes nothing', () => {
  const history = changes(started({ a: [] }), 'a', { f: 'A' }, { problems: ['No.'] });
  expect(seenBy(history, 'a')).toEqual({});
  expect(history.outcome.changes).toEqual([]);
});

describe('parallel changes to one path', () => {
  function overlapping(more = {}, team = {}) {
    const history = started({ a: [], b: [], afterB: ['b'], afterBoth: ['a', 'b'], ...more }, team);
    return changes(changes(history, 'a', { f: 'A' }), 'b', { f: 'B', g: 'G' });
  }

  test('need no merge if they are the same', () => {
    const history = started({ a: [], b: [] });
    changes(changes(history, 'a', { f: 'X' }), 'b', { f: 'X' });
    expect(history.ending).toBe('succeeded: completed');
  });

  test('wait for a merge, which only a task after both sees', () => {
    const history = overlapping();
    expect(history.states).toMatchObject({ b: 'waiting', afterB: 'pending' });
    expect(finalOf(history)).toEqual({ f: 'A' });

    merges(history);
    expect(seenBy(history, 'afterB')).toEqual({ f: 'B', g: 'G' });
    expect(seenBy(history, 'afterBoth')).toEqual({ f: 'A+B', g: 'G' });
  });

  test("are merged outside the role's rules, and with no budget of tokens", () => {
    const clerk = { prompt: 'Work.', checks: ['polite'], acceptanceCriteria: ['Is kind'] };
    const history = overlapping({}, { roles: { clerk } });
    const assignment = history.assignment(mergesIn(history)[0]);
    expect(assignment).toMatchObject({ checks: [], acceptanceCriteria: [], allowance: undefined });
  });

  test('are merged one at a time, and the log tells the same', () => {
    const history = overlapping({ c: [], d: [] });
    changes(changes(history, 'c', { f: 'C' }), 'd', { f: 'D' });
    for (let left = 3; left > 0; left--) {
      expect(mergesIn(history)).toHaveLength(1);
      merges(history);
    }
    expect(finalOf(history).f).toBe('A+B+C+D');
    const replayed = history.stored().reduce(applyRecord, undefined);
    expect(outcomeOf(replayed, history.now)).toEqual(history.outcome);
    expect(replayed.files.changes).toEqual(history.run.files.changes);
  });

  test('are merged again if the path moved on meanwhile', () => {
    const history = changes(overlapping({ afterA: ['a'] }), 'afterA', { f: 'A2' });
    expect(finalOf(merges(merges(history))).f).toBe('A2+B');
  });

  test('go on being merged when the task ahead is cancelled', () => {
    const history = changes(overlapping({ c: [] }), 'c', { f: 'C' });
    const [withdrawn] = mergesIn(history);
    history.cancels('b').fails(withdrawn);
    expect(finalOf(merges(history))).toEqual({ f: 'A+C' });
  });

  test('are done again, on top of the accepted work, if the merge fails', () => {
    const history = overlapping();
    history.fails(mergesIn(history)[0], 'No disk.', { fault: 'hopeless' });
    expect(history.assignment('b').feedback).toMatchObject({ code: 'conflict' });
    expect(seenBy(history, 'b')).toEqual({ f: 'A' });
  });

  test.each([
    ['keep', { f: 'A', g: 'G' }],
    ['replace', { f: 'B', g: 'G' }],
  ])('that conflict are settled by %s for all that follows', (choice, files) => {
    const history = merges(overlapping(), { isConflict: true });
    expect(history.ending).toBe('needs_human: conflict');
    history.answers(choice);
    expect([seenBy(history, 'afterB'), finalOf(history)]).toEqual([files, files]);
  });

  test('that conflict may be retried past the last attempt, or failed', () => {
    const roles = { clerk: { handler: 'work', attempts: 1 } };
    const conflicting = () => merges(overlapping({}, { roles }), { isConflict: true });
    expect(seenBy(conflicting().answers('retry'), 'b')).toEqual({ f: 'A' });

    const failed = conflicting().answers('fail');
    expect([failed.ending, finalOf(failed)]).toEqual(['failed: task_failed', { f: 'A' }]);
  });

  test('are kept by a rerun, which merges them again and reuses what came after', () => {
    const again = merges(merges(overlapping()).reports('afterB').reports('afterBoth').rerun());
    expect(again.ending).toBe('succeeded: completed');
    expect(again.outcome.tasks.map(({ reusedFrom }) => reusedFrom)).toEqual(Array(4).fill('run1'));
    expect(finalOf(again)).toEqual({ f: 'A+B', g: 'G' });
  });
});

test('a file where another task made a folder is rejected', () => {
  const history = started({ a: [], b: [] });
  changes(changes(history, 'a', { 'x/inner': 'A' }), 'b', { x: 'B' });
  expect(history.assignment('b').feedback.message).toContain('"x" would be a file and a folder');
  expect(seenBy(history, 'b')).toEqual({ 'x/inner': 'A' });
});

test('a folder where another task made a file is rejected', () => {
  const history = started({ a: [], b: [] });
  changes(changes(history, 'a', { x: 'A' }), 'b', { 'x/deep/inner': 'B' });
  expect(history.assignment('b').feedback.message).toContain('"x" would be a file and a folder');
});

test('a file takes the place of a folder only once that is empty', () => {
  const history = started({ a: [], b: ['a'], c: ['b'] });
  changes(history, 'a', { 'x/one': 'A', 'x/deep/two': 'A', 'x/three': 'A' });
  changes(history, 'b', { 'x/one': null });
  changes(history, 'c', { 'x/three': null, x: 'C' });
  expect(history.assignment('c').feedback.code).toBe('conflict');

  changes(history, 'c', { 'x/three': null, 'x/deep/two': null, x: 'C' });
  expect(history.ending).toBe('succeeded: completed');
});

test('a rerun reviews again when the files differ, although the outputs are the same', () => {
  const roles = { clerk: { handler: 'work' }, critic: { handler: 'work' } };
  const history = started({ a: [] }, { roles, pattern: { type: 'tasks', review: 'critic' } });
  changes(history, 'a', { f: 'A' }).reports('@review.1', { approved: true });

  expect(changes(history.rerun({ from: 'a' }), 'a', { f: 'A' }).working).toEqual([]);
  expect(changes(history.rerun({ from: 'a' }), 'a', { f: 'B' }).working).toEqual(['@review.1']);
});
