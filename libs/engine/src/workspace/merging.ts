// A result that has passed the gate waits here, if work that it did not see changed the same files.
import {
  isSameFile,
  MergedFiles,
  preview,
  shorten,
  type EventOf,
  type MergedFile,
  type Overlap,
} from '@reeve/contracts';
import type { Decision } from '../run/decision';
import { hasEnded, roleNameOf, type Objection, type Task } from '../run/task';
import { stepOf } from '../tasks/steps';

const CHOICES = ['keep', 'replace', 'retry', 'fail'];
const CONFLICTS_SHOWN = 2;
const PATHS_LENGTH = 500;

type Acceptance = Pick<EventOf<'merge_decision'>, 'merged'>;

/** How a result's changes join the accepted ones, why they cannot, or that this is yet to be found. */
export function fileMergeOf(decision: Decision, task: Task): Acceptance | Objection | 'wait' {
  const { files } = decision.run;
  const { changes } = task.reported ?? {};
  if (!changes) return {};

  const clash = files.clashOf(changes);
  if (clash !== undefined) {
    return refusal(`With work accepted meanwhile, ${preview(clash)} would be a file and a folder.`);
  }
  const overlaps = files.overlapsOf(changes);
  if (overlaps.length === 0) return {};

  const { step, choice } = task.atGate?.for === 'fileMerge' ? task.atGate : {};
  if (step && step.state !== 'succeeded') {
    return refusal(`Its files could not be merged: ${step.reason}`);
  }
  if (!step || isOutdated(step, overlaps)) return startFileMerge(decision, task, overlaps);

  const merged = MergedFiles.parse(step.output);
  const conflicts = conflictsOf(task);
  if (conflicts.length > 0 && choice === undefined) return askAbout(decision, task, conflicts);
  return {
    merged: merged.map(({ path, file, conflict }) => ({
      path,
      file: conflict && choice === 'replace' ? conflict.file : file,
      isRuled: conflict !== undefined,
    })),
  };
}

/** For a person who takes neither version. */
export function refusalOfConflicts(task: Task, reason: string): Objection {
  return refusal(
    `Its changes conflict with accepted work in ${pathsOf(conflictsOf(task))}. ${reason}`,
  );
}

function refusal(cause: string): Objection {
  return { code: 'conflict', message: `${cause} None of its changes are kept.` };
}

function conflictsOf({ atGate }: Task): MergedFile[] {
  return MergedFiles.parse(atGate?.step?.output).filter(({ conflict }) => conflict);
}

function pathsOf(conflicts: MergedFile[]): string {
  return shorten(conflicts.map(({ path }) => path).join(', '), PATHS_LENGTH);
}

/** More may have been accepted while the step ran, or while a person thought. */
function isOutdated({ spec: { duty } }: Task, overlaps: Overlap[]): boolean {
  const asked = duty?.kind === 'merge_files' ? duty.overlaps : [];
  return (
    asked.length !== overlaps.length ||
    overlaps.some(({ path, accepted }, index) => {
      return asked[index]?.path !== path || !isSameFile(asked[index].accepted, accepted);
    })
  );
}

/** The task's own role merges: every team has that one, and its workers hold the files already. */
function startFileMerge(decision: Decision, task: Task, overlaps: Overlap[]): 'wait' {
  const { fileMerge, tasks } = decision.run;
  if (fileMerge && !hasEnded(fileMerge)) {
    decision.emit({ type: 'file_merge_queued', taskId: task.id });
    return 'wait';
  }

  const id = `@files.${task.id}.${tasks.size}`;
  const step = stepOf({
    id,
    role: roleNameOf(task),
    objective: `Merge the files of ${task.id}`,
    duty: { kind: 'merge_files', overlaps },
    serves: task.id,
    tools: [],
    isolated: true,
    onFailure: 'continue',
    priority: 0,
  });
  decision.emit({ type: 'tasks_added', within: task.scope.holder?.id, key: id, tasks: [step] });
  return 'wait';
}

function askAbout(decision: Decision, task: Task, conflicts: MergedFile[]): 'wait' {
  const { files } = decision.run;
  const others = new Set(conflicts.flatMap(({ path }) => files.unseenAt(path, task.seen)));
  const rivals = shorten([...others].join(', '), PATHS_LENGTH) || 'accepted work';
  const text = [
    `The changes of task ${task.id} conflict with those of ${rivals} in ${pathsOf(conflicts)}.`,
    ...conflicts
      .slice(0, CONFLICTS_SHOWN)
      .map(({ path, conflict }) => `${path}: ${conflict?.excerpt}.`),
    'Where they conflict, keep what is accepted or replace it; or retry the task on top of it.',
  ].join('\n');
  decision.ask({ kind: 'conflict', task: task.id, text, choices: CHOICES });
  return 'wait';
}
