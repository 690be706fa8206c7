import type { Agent } from '../lib/system';

async function startDeskTeam(url: string): Promise<Agent> {
  const { outputOf } = await import('../lib/caller');
  const { startReeve } = await import('../lib/reeve');
  const { DESK_TEAM } = await import('../team/teams');
  const env = { BENCH_LEDGER: process.env.BENCH_LEDGER! };
  const { caller, ...running } = await startReeve({
    team: DESK_TEAM,
    model: { url },
    env,
    fsync: true,
  });
  return {
    ...running,
    settle: async (ticket) =>
      outputOf<{ text: string }>(await caller.run({ input: { ticket } })).text,
  };
}

/** Each is loaded on use, and is given the address of the model. */
export const AGENTS: Record<string, (modelUrl: string) => Promise<Agent>> = {
  'reeve-fsync': startDeskTeam,
  'restate-steps-fsync': async (url) => (await import('../peers/restate')).startAgent(url),
  'dbos-steps-fsync': async (url) => (await import('../peers/dbos-agent')).startAgent(url),
  'langgraph-fsync': async (url) => (await import('../peers/langgraph-agent')).startAgent(url),
};
