// What a test can wait for on any stage: its module's notes, and its runs.
import { expect, vi } from 'vitest';

/** The bound only catches a hang. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 20 });
}

export function onlookerOf({ client, notes }) {
  function noted(what, fields = {}) {
    const matches = (note) => Object.entries(fields).every(([key, value]) => note[key] === value);
    return notes(what).filter(matches);
  }

  return {
    noted,
    untilNoted: (what, fields = {}, count = 1) =>
      eventually(() => {
        const found = noted(what, fields);
        expect(found.length, `notes of "${what}"`).toBeGreaterThanOrEqual(count);
        return found;
      }),

    /** Submits a goal whose text is its id. */
    submit: (id, goal = {}) => client.submit({ id, goal: id, ...goal }),
    untilOutcome: (runId, expected) =>
      eventually(async () => {
        const outcome = await client.outcome(runId);
        expect(outcome).toMatchObject(expected);
        return outcome;
      }),
    events: async (runId, type) =>
      (await client.events(runId)).filter((event) => event.type === type),
  };
}
