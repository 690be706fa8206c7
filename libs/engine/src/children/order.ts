// Starting a run on another team. docs/concepts/child-runs.md has the rules.
import {
  CHILD_RUN_TOOL,
  fingerprint,
  LIMITS,
  mayStand,
  preview,
  signatureOf,
  toMs,
  type ChildOrder,
  type Goal,
  type JsonObject,
  type StepOf,
  type ToolCall,
  type Write,
} from '@reeve/contracts';
import { exhaustionOf, shareOfChild, shortfallOf } from '../run/budget';
import type { Decision } from '../run/decision';
import { toolsOfRedoneWork } from '../run/redone-work';
import type { Run } from '../run/state';
import type { Task } from '../run/task';
import { stopForBudget } from '../run/stopping';
import { callersOf } from '../tasks/approvers';
import { contextOf, goalOf } from '../tasks/context';
import { TemplateError } from '../values/templates';
import { ruleOn, type EarlierWrite } from '../writes';
import { callOf, childIdOf, endOf, mayHaveWritten } from './ledger';

type ChildStep = StepOf<'child'>;

/** One that succeeded and wrote nothing is a result like any other, which new work before it outdates. */
function isOutdated({ inherited }: Run, task: Task, write: Write): boolean {
  if (write.state !== 'done' || mayHaveWritten(write)) return false;
  return task.isFresh || inherited.outputs.get(task.id)?.basis !== write.key;
}

/** An earlier write with the same goal lends its key, so that its child is reused or goes on. */
function keyOf({ team, run }: Decision, task: Task, call: ToolCall): string {
  const signature = signatureOf(call);
  const writes = run.ledger.writesOf(task.id);
  const same = writes.findLast((write) => signatureOf(write) === signature);
  if (same && !isOutdated(run, task, same)) return same.key;

  const { firstRunId = run.id, firstStartedAt = run.startedAt } = run.start.inheritance ?? {};
  return fingerprint([team.name, firstRunId, firstStartedAt, task.id, signature, writes.length]);
}

function earlierWritesOf(run: Run, task: Task, key: string): EarlierWrite[] {
  const own = run.ledger
    .writesOf(task.id)
    .filter((write) => write.key === key || mayHaveWritten(write));
  // A goal that has had a child under this id has not moved here from another task.
  const elsewhere = run.ledger.find(task.id, key) ? [] : toolsOfRedoneWork(run, task);
  const lost = elsewhere.map((tool) => ({ tool, state: 'unknown' as const }));
  return [...own, ...lost].map((write) => ({ ...write, relation: 'redone' }));
}

function askAboutNewGoal(decision: Decision, task: Task, call: ToolCall, key: string): void {
  const text = `Task ${task.id} would start a new run on team ${task.spec.team}, with ${preview(call.args, 300)}. An earlier child run, with another goal or input, may have made writes. The new one will not know of them, and could repeat them.`;
  decision.ask({ kind: 'approval', task: task.id, text, choices: ['approve', 'deny'], call }, key);
}

function orderOf(
  { team, run, now }: Decision,
  { id: taskId, spec }: Task & { spec: ChildStep },
  goal: Goal,
  key: string,
): ChildOrder {
  const before = run.ledger.find(taskId, key);
  const tries = before?.tries ?? 0;
  const content = [goal.goal, goal.input];
  const waitMs = spec.timeout === undefined ? run.limits.waitMs : toMs(spec.timeout);
  return {
    team: spec.team,
    goal,
    until: now + Math.min(waitMs, toMs(`${LIMITS.waitDays}d`)),
    parent: {
      team: team.name,
      runId: run.id,
      taskId,
      childId: childIdOf(key, tries + 1),
      depth: (run.start.parent?.depth ?? 0) + 1,
      callers: callersOf(run),
      untraced: run.invented.within(content, [spec.objective, spec.inputs]),
      redaction: run.redaction.stateFor([content, goal.constraints], false),
      earlier: Array.from({ length: tries }, (_, index) => childIdOf(key, index + 1)),
      mayHaveWritten: before !== undefined && mayStand(before),
    },
  };
}

function requireStartable({ start }: Run, { team }: ChildStep, goal: string): void {
  if (goal === '') throw new TemplateError(`Its objective is empty, so team ${team} has no goal.`);
  if ((start.parent?.depth ?? 0) < LIMITS.childDepth) return;
  throw new TemplateError(
    `Child runs may lie ${LIMITS.childDepth} deep, and one on team ${team} would lie deeper. Look for teams that start each other in a cycle.`,
  );
}

export function startChild(
  decision: Decision,
  task: Task,
  spec: ChildStep,
  readable: JsonObject,
): void {
  const { run } = decision;
  const { constraints, priority, dryRun } = run.start.goal;
  const { inputs: input } = contextOf(task, readable);
  const goal = { goal: goalOf(task, readable).trim(), input, constraints, priority, dryRun };
  requireStartable(run, spec, goal.goal);

  const call = callOf(spec.team, goal);
  const key = keyOf(decision, task, call);
  const verdict = ruleOn(
    { key, tool: CHILD_RUN_TOOL, signature: signatureOf(call), effect: 'idempotent' },
    earlierWritesOf(run, task, key),
  );
  if (verdict.kind === 'reuse') {
    decision.emit({ type: 'child_reused', taskId: task.id, key });
    const { output } = endOf(run.ledger.find(task.id, key)) ?? {};
    return decision.emit({ type: 'task_ended', taskId: task.id, state: 'succeeded', output });
  }
  const isApproved = task.rulings.some((one) => one.subject === key && one.choice === 'approve');
  if (verdict.kind === 'ask' && !isApproved) return askAboutNewGoal(decision, task, call, key);

  const budget = shareOfChild(run, spec.budget);
  if (!budget) {
    return stopForBudget(decision, exhaustionOf(run, 2) ?? shortfallOf(run, { tokens: 1 }));
  }
  const order = orderOf(decision, { ...task, spec }, { ...goal, budget }, key);
  decision.emit({ type: 'child_started', taskId: task.id, key, order });
}
