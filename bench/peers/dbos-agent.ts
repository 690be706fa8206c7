// One workflow in the caller's process, with a stored step for each turn of the model and each tool call.
import { DBOS } from '@dbos-inc/dbos-sdk';
import type { Agent } from '../lib/system';
import { agentLoop, modelAt, runTool } from './agent-loop';
import { startInCaller } from './dbos';

export async function startAgent(modelUrl: string): Promise<Agent> {
  const askModel = modelAt(modelUrl);
  const runLoop = (ticket: string) =>
    agentLoop(ticket, {
      askModel: (messages) => DBOS.runStep(() => askModel(messages), { name: 'model' }),
      runTools: (calls, messages) =>
        Promise.all(
          calls.map((call) => DBOS.runStep(() => runTool(call, messages), { name: 'tool' })),
        ),
    });
  const workflow = DBOS.registerWorkflow(runLoop, { name: 'settle' });
  return { ...(await startInCaller(true)), settle: (ticket) => workflow(ticket) };
}
