/** The most messages of each queue that one replica holds at once. More wait there, for any replica. */
export const SLOTS = { goals: 10_000, wakes: 10_000, commands: 32, timers: 32, notices: 8 };
