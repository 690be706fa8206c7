// Before a write in doubt is undone, the first attempt of its undo only asks the tool's `verify`.
import { isInDoubt, required, type Assignment } from '@reeve/contracts';
import type { Decision } from '../run/decision';
import { roleNameOf, type Task } from '../run/task';
import { assignmentOf } from './assignment';
import { writeUndoneBy } from './undo';

/** False if there is nothing to ask. */
export function startVerification(decision: Decision, step: Task): boolean {
  const write = writeUndoneBy(decision.run, step);
  const { tool, args: inputs } = write;
  if (step.finding || !isInDoubt(write) || !decision.team.verifiedTools?.includes(tool)) {
    return false;
  }

  const spec = { ...step.spec, objective: `Verify ${tool}`, tool, inputs, isLiteral: true };
  const assignment: Assignment = {
    ...assignmentOf(decision.team, decision.run, { ...step, spec } as Task, {}),
    verifies: write,
    // It looks, and must never make the write.
    allowedTools: [],
  };
  decision.emit({ type: 'assignment', taskId: step.id, assignment });
  return true;
}

export function endVerification(decision: Decision, step: Task): void {
  const taskId = step.id;
  if (required(step.finding, 'the finding').kind === 'not_done') {
    const reason = 'Its "verify" found that the write never took effect.';
    decision.emit({ type: 'task_ended', taskId, state: 'skipped', reason });
  } else {
    decision.emit({ type: 'task_retried', taskId, role: roleNameOf(step), afresh: false });
  }
}
