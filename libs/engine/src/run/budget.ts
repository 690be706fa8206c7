import {
  DEFAULT_MAX_PARALLEL,
  toMs,
  type Allowance,
  type Goal,
  type Need,
  type Spend,
  type TaskSpec,
  type Team,
} from '@reeve/contracts';
import { patternOf } from '../patterns/pattern-of';
import { covers, minus, NO_USAGE, roundCost, spendOf } from '../usage';
import type { Limits, Run } from './state';
import type { Task } from './task';

/** Enough for a typical attempt to finish without asking again. */
const TOKENS_PER_ALLOWANCE = 64_000;
/** One attempt never starts with more than this share of what is left. */
const FEWEST_SHARES = 4;

/** A goal can only lower the team's budget. */
export function limitsOf(team: Team, goal: Goal): Limits {
  const { budget } = team;
  const asked = goal.budget ?? {};
  const cost = Math.min(budget.cost ?? Infinity, asked.cost ?? Infinity);
  return {
    assignments: Math.min(budget.assignments, asked.assignments ?? Infinity),
    tokens: Math.min(budget.tokens, asked.tokens ?? Infinity),
    cost: Number.isFinite(cost) ? cost : undefined,
    timeMs: Math.min(toMs(budget.time), toMs(asked.time ?? budget.time)),
    waitMs: Math.min(toMs(budget.wait), toMs(asked.wait ?? budget.wait)),
    maxParallel: patternOf(team, goal).maxParallel ?? DEFAULT_MAX_PARALLEL,
  };
}

function unspent(run: Run): Spend {
  return minus(run.limits, spendOf(run.usage));
}

function available(run: Run): Spend {
  return minus(unspent(run), run.reserved);
}

function assignmentsLeft({ limits, assignments, lentAssignments }: Run): number {
  return limits.assignments - assignments - lentAssignments;
}

/** Whether a task cannot start until a child run hands back what it has not used. */
export function awaitsChildren(run: Run, { spec, attempt }: Task): boolean {
  if (run.children.size === 0 || attempt || spec.undoes) return false;
  return spec.kind === 'child' ? !shareOfChild(run) : assignmentsLeft(run) < 1;
}

/** A child cannot ask for more later, so it gets its whole share at once. Nothing if none is left. */
export function shareOfChild(run: Run, asked: TaskSpec['budget'] = {}): Goal['budget'] {
  const { tokens, cost } = available(run);
  // Starting it takes one.
  const assignments = assignmentsLeft(run) - 1;
  if (assignments < 1 || tokens < 1 || (cost !== undefined && cost <= 0)) return undefined;

  const shares = Math.max(1, run.root.unfinished - run.children.size);
  const part = (left: number, wanted = Math.max(1, Math.floor(left / shares))): number =>
    Math.min(left, wanted);
  return {
    assignments: part(assignments, asked.assignments),
    tokens: part(tokens, asked.tokens),
    cost:
      cost === undefined
        ? asked.cost
        : part(cost, asked.cost ?? (roundCost(cost / shares) || cost)),
  };
}

/** Why no further assignment may start. */
export function exhaustionOf(run: Run, assignments = 1): string | undefined {
  if (assignmentsLeft(run) < assignments) {
    return `The budget of ${run.limits.assignments} assignments is spent. Raise budget.assignments.`;
  }
  // Handlers report usage of their own only afterwards.
  const nothing = spendOf(NO_USAGE);
  return covers(unspent(run), nothing) ? undefined : shortfallOf(run, nothing);
}

export function shortfallOf(run: Run, price: Spend): string {
  const { tokens, cost } = run.limits;
  return unspent(run).tokens < price.tokens
    ? `The budget of ${tokens} tokens cannot pay for another model call. Raise budget.tokens.`
    : `The cost budget of ${cost} cannot pay for another model call. Raise budget.cost.`;
}

/** A fair share of what is left, at least `floor`, on top of what the attempt has spent. */
export function allowanceFor(run: Run, task: Task, floor: Spend = { tokens: 0 }): Allowance {
  const left = available(run);
  const spent = spendOf(task.attempt?.account.usage ?? NO_USAGE);
  const shares = Math.max(FEWEST_SHARES, Math.min(run.root.unfinished, run.limits.maxParallel));
  // Each request for more starts the attempt again, so one that has shown itself long gets its whole share.
  const most = spent.tokens > TOKENS_PER_ALLOWANCE / 2 ? Infinity : TOKENS_PER_ALLOWANCE;
  const share = Math.min(most, Math.floor(left.tokens / shares));
  const tokens = spent.tokens + Math.max(share, floor.tokens, 0);
  if (left.cost === undefined) return { tokens };
  return {
    tokens,
    cost: roundCost((spent.cost ?? 0) + Math.max(left.cost / shares, floor.cost ?? 0, 0)),
  };
}

/** The answer to an attempt that asks for more. It waits while others may yet hand some back. */
export function topUp(
  run: Run,
  task: Task,
  { wanted, least }: Extract<Need, { kind: 'budget' }>,
): Allowance | 'wait' | 'exhausted' {
  const left = available(run);
  if (covers(left, wanted)) return allowanceFor(run, task, wanted);
  if (run.reserved.tokens > 0) return 'wait';
  return covers(left, least) ? { ...allowanceFor(run, task, left), last: true } : 'exhausted';
}
