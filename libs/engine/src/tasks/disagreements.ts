import {
  canonical,
  fingerprint,
  preview,
  required,
  shorten,
  type Disagreement,
  type MergePolicy,
  type Position,
  type Resolution,
} from '@reeve/contracts';
import type { Decision } from '../run/decision';
import { taskOf, type Run } from '../run/state';
import { outwardFrom, roleNameOf, type Dispute, type Task } from '../run/task';
import { valueAt, withValueAt } from '../values/paths';
import { failTask } from './failures';
import { comparisonsBefore, mergePolicyOf } from './write-order';

const MOST_SETTLEMENTS = 5;
const MOST_OVERRULED = 5;

const SETTLERS: Record<Resolution['by'], string> = {
  majority: 'The majority',
  prefer: 'The preferred role',
  preferValue: "The team's policy",
  person: 'A person',
};

function describeSettlement({ field, positions }: Dispute, resolution: Resolution): string {
  const { value, by, answeredBy, note } = resolution;
  const overruled = positions.filter((one) => canonical(one.value) !== canonical(value));
  const opinions = overruled
    .slice(0, MOST_OVERRULED)
    .map((one) => `task ${one.task}, which said ${preview(one.value)}`);
  if (overruled.length > opinions.length) {
    opinions.push(`${overruled.length - opinions.length} more`);
  }
  const against = opinions.length > 0 ? ` That overruled ${opinions.join(', and ')}.` : '';
  const why = note ? ` Note: ${shorten(note, 500)}` : '';
  return `${answeredBy ?? SETTLERS[by]} settled "${field}" as ${preview(value)}.${against}${why}`;
}

/** For whoever approves a task's call: the latest decisions that it, or a scope around it, has met. */
export function settlementsBefore(task: Task): string[] | undefined {
  const around = [...outwardFrom(task)].reverse().flatMap(({ scope }) => [...scope.disputes]);
  const settlements = [...new Set([...around, ...task.disputes])]
    .slice(-MOST_SETTLEMENTS)
    .flatMap((dispute) =>
      dispute.resolution ? describeSettlement(dispute, dispute.resolution) : [],
    );
  return settlements.length > 0 ? settlements : undefined;
}

export function disagreementOf({ field, positions, resolution }: Dispute): Disagreement {
  return { field, positions, resolution };
}

/** The disagreements among a task's own dependencies, without those from further up. */
export function disputesMetBy({ dependencies, disputes, origin }: Task): Dispute[] {
  if (disputes.size === 0) return [];
  const ids = new Set((origin?.parent.dependencies ?? dependencies).map(({ task }) => task.id));
  return [...disputes].filter(({ positions }) => positions.every(({ task }) => ids.has(task)));
}

/** A task's output as seen by work that comes after these disagreements: with what was decided. */
export function outputAsSettled(task: Task, disputes: Iterable<Dispute>): unknown {
  let { output } = task;
  for (const { field, heard, moved, resolution } of disputes) {
    if (resolution && heard.has(task.id) && moved.size === 0) {
      output = withValueAt(output, field, resolution.value);
    }
  }
  return output;
}

export function settledOutputOf(task: Task): unknown {
  return outputAsSettled(task, task.scope.disputes);
}

/** Each distinct value, under the text that a person types to choose it. */
export function choicesAmong(positions: Position[]): Map<string, unknown> {
  const allText = positions.every(({ value }) => typeof value === 'string');
  return new Map(positions.map(({ value }) => [allText ? String(value) : canonical(value), value]));
}

function positionsOn(field: string, voices: Task[], settled: Iterable<Dispute>): Position[] {
  return voices
    .filter(({ state }) => state === 'succeeded')
    .map((voice) => ({ task: voice.id, value: valueAt(outputAsSettled(voice, settled), field) }))
    .filter(({ value }) => value !== undefined);
}

/** Positions grouped by value, the largest group first. */
function campsOf(positions: Position[]): Position[][] {
  const camps = new Map<string, Position[]>();
  for (const position of positions) {
    const key = canonical(position.value);
    const camp = camps.get(key) ?? [];
    camp.push(position);
    camps.set(key, camp);
  }
  return [...camps.values()].sort((a, b) => b.length - a.length);
}

/** What the policy decides by itself. Where it cannot, a person does. */
function ruleOn(run: Run, policy: MergePolicy, positions: Position[]): Resolution | undefined {
  const { onDisagreement: rule, quorum } = policy;
  if (rule === 'escalate' || positions.length < quorum) return undefined;

  if (rule === 'majority') {
    const [winners = [], runnersUp = []] = campsOf(positions);
    const isClear = winners.length > runnersUp.length && winners.length >= quorum;
    return isClear ? { value: winners[0]?.value, by: 'majority' } : undefined;
  }
  if ('prefer' in rule) {
    const preferred = positions.filter(({ task }) => roleNameOf(taskOf(run, task)) === rule.prefer);
    return campsOf(preferred).length === 1
      ? { value: preferred[0]?.value, by: 'prefer' }
      : undefined;
  }
  const isHeld = positions.some(({ value }) => canonical(value) === canonical(rule.preferValue));
  return isHeld ? { value: rule.preferValue, by: 'preferValue' } : undefined;
}

/** The disagreement on one field, if there is one. Tasks that meet the same one share it. */
function disputeOn(
  decision: Decision,
  policy: MergePolicy,
  field: string,
  positions: Position[],
): Dispute | undefined {
  const { run } = decision;
  const isAgreed = campsOf(positions).length === 1 && positions.length >= policy.quorum;
  if (positions.length === 0 || isAgreed) return undefined;

  const sorted = positions.toSorted((a, b) => (a.task < b.task ? -1 : 1));
  const id = fingerprint([field, sorted, policy.onDisagreement, policy.quorum]);
  if (!run.disputes.has(id)) {
    decision.emit({ type: 'disagreement', id, field, positions });
    const isRedone = positions.some(({ task }) => taskOf(run, task).isFresh);
    const earlier = isRedone ? undefined : run.inherited.resolutions.get(id);
    const resolution = earlier ?? ruleOn(run, policy, positions);
    if (resolution) decision.emit({ type: 'disagreement_resolved', id, resolution });
  }
  return required(run.disputes.get(id), 'the disagreement');
}

/** Records the disagreements among `voices`, as they stand after those already `settled`. */
export function disputesAmong(
  decision: Decision,
  policy: MergePolicy,
  voices: Task[],
  settled: ReadonlySet<Dispute> = new Set(),
): Dispute[] {
  return policy.agree.flatMap((field) => {
    const positions = positionsOn(field, voices, settled);
    if ([...settled].some((dispute) => settles(dispute, field, positions))) return [];
    return disputeOn(decision, policy, field, positions) ?? [];
  });
}

/** Voices too few for the quorum stay too few, and a decision on them must not be asked for again. */
function settles(dispute: Dispute, field: string, positions: Position[]): boolean {
  const isSameMatter =
    dispute.field === field && positions.every(({ task }) => dispute.heard.has(task));
  return isSameMatter && dispute.resolution !== null && dispute.moved.size === 0;
}

function askToSettle(decision: Decision, dispute: Dispute, blocked: Task): void {
  if (dispute.questionId && decision.run.questions.has(dispute.questionId)) return;

  const { field, positions } = dispute;
  const choices = [...choicesAmong(positions).keys()];
  const opinions = positions
    .slice(0, 10)
    .map(({ task, value }) => `${task} says ${preview(value)}`);
  const trouble = choices.length > 1 ? 'Tasks disagree' : 'Too few tasks agree';
  const text = `${trouble} on "${field}": ${opinions.join(', ')}. Which value stands?`;
  decision.ask(
    {
      kind: 'disagreement',
      task: blocked.spec.kind === 'join' ? undefined : blocked.id,
      text,
      choices,
    },
    dispute.id,
  );
}

/** Whether a task may go ahead on what its dependencies say. If not, it now waits, or has failed. */
export function agreeOnDependencies(decision: Decision, task: Task): boolean {
  const { team } = decision;
  const { merge, dependsOn } = task.spec;
  const policy = merge ?? (dependsOn.length > 1 ? mergePolicyOf(team, task.scope) : undefined);
  if (!policy) return true;

  const voices = task.dependencies.map((dependency) => dependency.task);
  const unheard = policy.agree.find((field) => positionsOn(field, voices, []).length === 0);
  if (
    unheard &&
    policy.quorum > 1 &&
    (merge || voices.every(({ state }) => state !== 'succeeded'))
  ) {
    failTask(
      decision,
      task,
      `No dependency gave "${unheard}", and the quorum is ${policy.quorum}.`,
    );
    return false;
  }

  const disputes = disputesAmong(
    decision,
    policy,
    voices,
    task.spec.kind === 'join' ? undefined : task.disputes,
  );
  return awaitDecisions(decision, task, disputes);
}

/** The same for a task that could write, and the compared tasks that it has waited for. */
export function agreeBeforeWrite(decision: Decision, task: Task): boolean {
  const policy = mergePolicyOf(decision.team, task.scope);
  if (!policy) return true;

  return comparisonsBefore(task).every(({ voices, isWhole }) => {
    const agree = policy.agree.filter(
      (field) => isWhole || campsOf(positionsOn(field, voices, task.disputes)).length > 1,
    );
    const disputes = disputesAmong(decision, { ...policy, agree }, voices, task.disputes);
    return awaitDecisions(decision, task, disputes);
  });
}

function awaitDecisions(decision: Decision, task: Task, disputes: Dispute[]): boolean {
  for (const dispute of disputes) {
    decision.emit({ type: 'task_disputed', taskId: task.id, disagreement: dispute.id });
    if (!dispute.resolution) askToSettle(decision, dispute, task);
  }
  return disputes.every(({ resolution }) => resolution !== null);
}
