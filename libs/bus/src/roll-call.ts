import { hostname } from 'node:os';
import { keyOutsideRuns, sleep, type Replica, type Stop } from '@reeve/contracts';
import type { Bus } from './bus';

/** A process that takes longer to answer is frozen, or too busy computing to take more work. */
const ROLL_CALL_MS = 750;

/** What supervisors answer to, in place of a role. */
export const SUPERVISORS = keyOutsideRuns('supervisors');

export function answerRollCalls(
  bus: Bus,
  role: string,
  describe: () => Omit<Replica, 'host' | 'pid' | 'stalls'>,
): Stop {
  const self = { host: hostname(), pid: process.pid };
  return bus.rollCall.listen(role, () => {
    bus.present.send(role, { ...self, ...describe(), stalls: bus.wire.stalls.current });
  });
}

/** The live workers of a role, or the `SUPERVISORS`. It needs no storage. */
export async function callRoll(bus: Bus, role: string): Promise<Replica[]> {
  // Somebody else's roll call makes each process answer twice.
  const present = new Map<string, Replica>();
  const stopListening = bus.present.listen(role, (replica) => {
    present.set(`${replica.host} ${replica.pid}`, replica);
  });
  bus.rollCall.send(role, {});
  await sleep(bus.clock, ROLL_CALL_MS);
  stopListening();
  return [...present.values()];
}
