// Why a run cannot be cancelled or rerun. Clients ask this too, before they send the command.
import { isFinal, type RequestRefusal } from '@reeve/contracts';
import { suggest } from '../values/problems';
import type { Run } from './state';
import { hasEnded } from './task';

function conflict(message: string): RequestRefusal {
  return { kind: 'conflict', message };
}

function unknownTask(run: Run, id: string): RequestRefusal {
  const message = `Run ${run.id} has no task "${id}". ${suggest(id, [...run.tasks.keys()])}`;
  return { kind: 'invalid', message };
}

export function refusalOfCancel(run: Run, taskId: string | undefined): RequestRefusal | undefined {
  if (isFinal(run.status)) return conflict(`Run ${run.id} has already ended: ${run.status}.`);
  if (run.isWithdrawn) {
    const undoing = run.undos.size > 0 ? ' It ends once its writes are undone.' : '';
    const cause = run.children.size > 0 ? ' It ends once its child runs have.' : undoing;
    return conflict(`Run ${run.id} is already stopping.${cause}`);
  }
  if (taskId === undefined) return undefined;

  const task = run.tasks.get(taskId);
  if (!task) return unknownTask(run, taskId);
  if (hasEnded(task)) return conflict(`Task ${taskId} has already ended: ${task.state}.`);
  if (task.spec.undoes) return conflict(`Task ${taskId} undoes a write, and cannot be cancelled.`);
  const isStopping = task.attempt?.withdrawn ?? task.child?.withdrawn;
  return isStopping ? conflict(`Task ${taskId} is already stopping.`) : undefined;
}

export function refusalOfRerun(run: Run, from: string[]): RequestRefusal | undefined {
  if (!isFinal(run.status)) {
    return conflict(`Run ${run.id} has not ended. Wait for it, or cancel it.`);
  }
  if (run.start.refusal !== undefined) {
    // Only a goal is queued. Submitting that of a rerun again would repeat the earlier writes.
    if (run.start.parent) return conflict(`Run ${run.id} never started. Rerun its parent.`);
    const remedy =
      run.start.queuedAt === undefined
        ? 'Rerun the run that it was to go on from.'
        : 'Mend its goal, and submit that under another id.';
    return conflict(`Run ${run.id} never started. ${remedy}`);
  }
  const stranger = from.find((id) => !run.tasks.has(id));
  return stranger === undefined ? undefined : unknownTask(run, stranger);
}
