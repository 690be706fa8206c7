// What a test can wait for on any stage: its module's notes, and its runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';

/** It only catches a hang. */
const LONGEST_WAIT_MS = 60_000;

/** Gives what `check` returns once it stops throwing. A long wait is checked less often. */
export async function eventually(check) {
  const start = performance.now();
  for (;;) {
    try {
      return await check();
    } catch (error) {
      const waitedMs = performance.now() - start;
      if (waitedMs > LONGEST_WAIT_MS) throw error;
      await sleep(Math.min(10 + waitedMs / 10, 80));
    }
  }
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
