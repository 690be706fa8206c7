import type { Bus } from '@reeve/bus';
import { equalWritesKey, mayStand, signatureOf, type Team } from '@reeve/contracts';
import { mayMeetTwins, withEqualWrite, type Run } from '@reeve/engine';

const WRITES_AT_ONCE = 100;

/**
 * Enters a rerun's inherited writes in its own index of equal writes, since that of the run before
 * may be purged. It comes before the first assignment is sent, and may be repeated.
 */
export async function indexInheritedWrites(bus: Bus, team: Team, run: Run): Promise<void> {
  const hasBeenServed = run.assignments > run.dispatched.size;
  if (hasBeenServed || !mayMeetTwins(team)) return;

  const unreversed = (run.start.inheritance?.writes ?? []).flatMap(([task, writes]) =>
    writes.filter(mayStand).map((write) => ({ task, write })),
  );
  while (unreversed.length > 0) {
    const entering = unreversed.splice(-WRITES_AT_ONCE).map(({ task, write }) => {
      const place = equalWritesKey(run.id, task, write.receivedAs ?? signatureOf(write));
      return bus.writes.update(place, (equal) => withEqualWrite(equal, { task, key: write.key }));
    });
    await Promise.all(entering);
  }
}
