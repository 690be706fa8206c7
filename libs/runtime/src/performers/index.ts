import { own, required } from '@reeve/contracts';
import type { PerformerKind } from '@reeve/engine';
import { askRemoteAgent } from '../a2a';
import { performDuty } from '../coordinator/duties';
import { teamChanged } from '../errors';
import { ToolLoop } from '../model/loop';
import { verifyBeforeUndo } from '../verify';
import { runHandler } from './handler';
import type { Performer } from './performer';

const makeCall: Performer = async (session, { calls }) => {
  const { assignment } = session;
  if (assignment.verifies) return { output: await verifyBeforeUndo(session, assignment.verifies) };
  const { value } = await calls.call(
    required(assignment.tool, 'the tool'),
    assignment.inputs,
    'task',
  );
  return { output: value, confidence: 'high' };
};

const askRemote: Performer = async (session, { calls }) => {
  const { assignment, deployed, life } = session;
  const remote = own(deployed.remotes, assignment.workerRole);
  if (!remote) throw teamChanged(`the remote agent of role ${assignment.workerRole}`);
  // Nothing can stand in for its answer.
  if (assignment.dryRun) {
    return { status: 'refused', errors: ['A dry run asks no remote agent, since it may write.'] };
  }
  return life.letFinish(askRemoteAgent(session, calls, remote));
};

export const PERFORMERS: Record<PerformerKind, Performer> = {
  call: makeCall,
  handler: runHandler,
  duty: performDuty,
  remote: askRemote,
  model: (session, { calls, complete }) => new ToolLoop(session, calls).run(complete),
};
