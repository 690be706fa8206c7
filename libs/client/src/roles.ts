import type { Bus, Versions } from '@reeve/bus';
import { sleep, type Replica, type RoleStatus } from '@reeve/contracts';

/** A worker that takes longer to answer is frozen, or too busy computing to take more work. */
const ROLL_CALL_MS = 750;

async function statusOf(bus: Bus, role: string): Promise<RoleStatus> {
  const workers: Replica[] = [];
  const stopListening = bus.present.listen(role, (replica) => {
    // Somebody else's roll call makes each worker answer twice.
    const isKnown = workers.some(({ host, pid }) => host === replica.host && pid === replica.pid);
    if (!isKnown) workers.push(replica);
  });
  try {
    bus.rollCall.send(role, {});
    await sleep(bus.clock, ROLL_CALL_MS);
    const { queued = 0, running = 0 } = (await bus.work(role).depth()) ?? {};
    // NATS counts what a worker left behind as held, until another worker has finished it.
    const depth =
      workers.length > 0 ? { queued, running } : { queued: queued + running, running: 0 };
    return { role, replicas: workers.length, ...depth, workers };
  } finally {
    stopListening();
  }
}

/** Each role of the active team version, with its workers and its queue. */
export async function roleStatuses(bus: Bus, versions: Versions): Promise<RoleStatus[]> {
  await versions.refresh();
  return Promise.all(
    Object.keys(versions.active?.team.roles ?? {}).map((role) => statusOf(bus, role)),
  );
}
