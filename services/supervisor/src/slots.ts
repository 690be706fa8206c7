import { LIMITS } from '@reeve/contracts';

/** The most messages of each queue that one replica holds at once. More wait there, for any replica. */
export const SLOTS = {
  goals: LIMITS.runsPerSupervisor,
  wakes: LIMITS.runsPerSupervisor,
  commands: 32,
  timers: 32,
  notices: 8,
};
