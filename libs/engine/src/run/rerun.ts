import {
  fingerprint,
  own,
  type Accepted,
  type Assignment,
  type Inheritance,
  type Step,
  type Team,
  type WaitOutput,
} from '@reeve/contracts';
import { rulesOf } from '../gate/rules';
import { ruledToolsOf } from '../provenance/handed-receipts';
import { disputesMetBy } from '../tasks/disagreements';
import { mergesFiles } from '../tasks/steps';
import { taskOf, type Run } from './state';
import { outwardFrom, type Task } from './task';

/** Everything that a result was made from and judged by. */
function basisOf(team: Team, spec: Step, roleName: string, assignment: Assignment): string {
  const role = own(team.roles, roleName);
  const { objective, inputs, grants, tool, acceptanceCriteria, duty, handler } = assignment;
  return fingerprint([
    [spec.role, role?.prompt, role?.handler, role?.model, role && rulesOf(team, spec, roleName)],
    [objective, inputs, grants, tool, acceptanceCriteria, duty, handler, assignment.references],
    ...(assignment.attachments ?? []),
    ...(assignment.workspace?.entries ?? []).map(({ path, file }) => [
      path,
      file?.kind,
      file?.hash,
    ]),
  ]);
}

/** Whether a rerun may take over the earlier result in place of this assignment. */
export function isReusable(team: Team, run: Run, task: Task, assignment: Assignment): boolean {
  const earlier = run.inherited.results.get(task.id);
  if (!earlier || task.isFresh) return false;
  // The team has since been given rules, which need the values of these receipts.
  const lacksReceipts = earlier.receipts === undefined && earlier.evidence.length > 0;
  if (lacksReceipts && ruledToolsOf(team).length > 0) return false;
  return earlier.basis === basisOf(team, task.spec, earlier.result.workerRole, assignment);
}

/** The same for a wait. */
export function isOutputReusable({ inherited }: Run, { id, spec, isFresh }: Task): boolean {
  return !isFresh && inherited.outputs.get(id)?.basis === fingerprint(spec.wait);
}

/** A signal that never came is waited for again. */
function hasOutputToReuse({ spec, state, output, children }: Task): boolean {
  if (spec.kind !== 'wait' || state !== 'succeeded' || children) return false;
  return spec.wait.signal === undefined || (output as WaitOutput).signal !== null;
}

/** The last round of a loop that ran out of them. With its results, a rerun could only fail again. */
function isSpentRound({ spec, scope: { holder } }: Task): boolean {
  return (
    spec.round !== undefined && holder?.state === 'failed' && spec.round === holder.spec.repeat?.max
  );
}

function acceptedOf(team: Team, run: Run, task: Task): Accepted | undefined {
  if (task.wasUndone || task.spec.undoes) return undefined;
  if (task.reused) return task.reused;
  // Its files are not carried over, and merging again costs little.
  if (mergesFiles(task.spec)) return undefined;

  const { result, evidence = [], receipts, tracing, assignment, changes } = task.reported ?? {};
  // An output that a person provided has no result behind it, so the task is tried again.
  if (task.state !== 'succeeded' || !result || !assignment) return undefined;
  // Reusing it would lose the denial.
  if (task.veto) return undefined;
  return {
    runId: run.id,
    basis: basisOf(team, task.spec, result.workerRole, assignment),
    result,
    evidence,
    receipts: ruledToolsOf(team).length > 0 ? receipts : undefined,
    tracing,
    changes,
    hasWritten: task.hasWritten,
  };
}

/** What a rerun takes over: every write, and the results apart from those of the tasks in `from`. */
export function inheritanceOf(team: Team, run: Run, from: string[], by?: string): Inheritance {
  const named = new Set(from);
  const results: Inheritance['results'] = [];
  const outputs: Inheritance['outputs'] = [];
  for (const task of run.tasks.values()) {
    if ([...outwardFrom(task)].some((one) => named.has(one.id) || isSpentRound(one))) continue;
    if (hasOutputToReuse(task)) outputs.push([task.id, fingerprint(task.spec.wait), task.output]);
    // Its output is in the ledger.
    if (task.childRun) outputs.push([task.id, task.childRun.key, null]);
    const accepted = acceptedOf(team, run, task);
    if (accepted) results.push([task.id, accepted]);
  }

  const reopened = new Set([...named].flatMap((id) => disputesMetBy(taskOf(run, id))));
  const resolutions: Inheritance['resolutions'] = [];
  for (const dispute of run.disputes.values()) {
    if (dispute.resolution && !reopened.has(dispute)) {
      resolutions.push([dispute.id, dispute.resolution]);
    }
  }

  const { firstRunId = run.id, firstStartedAt = run.startedAt } = run.start.inheritance ?? {};
  const earlier = run.start.inheritance?.rerunBy;
  const rerunBy = by === undefined ? earlier : [...new Set(earlier).add(by)];
  const writes = run.ledger.inheritance;
  const signals = run.signals.kept;
  const redaction = run.redaction.stateFor([results, writes, outputs, signals, resolutions], true);
  return {
    rerunOf: run.id,
    rerunBy,
    firstRunId,
    firstStartedAt,
    results,
    writes,
    outputs,
    signals,
    resolutions,
    redaction,
  };
}
