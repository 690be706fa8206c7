// Plays seeds on each build that `simulator.ts` names. The libraries stay loaded between builds.
import { parentPort } from 'node:worker_threads';
import { register } from 'prom-client';

parentPort.on('message', async ({ url, seeds }) => {
  // Each build registers its metrics anew.
  register.clear();
  const { simulateSeeds } = await import(url);
  parentPort.postMessage(await simulateSeeds(seeds));
});
