import {
  COORDINATOR,
  isFinal,
  preview,
  shorten,
  textOf,
  type ChangedPath,
  type Outcome,
  type RunLink,
  type TaskOutcome,
} from '@reeve/contracts';
import { reasonForQueue } from '../admission';
import { labelsOfRun } from '../labels';
import { describeUnsupported } from '../provenance/invented-values';
import { disagreementOf, settledOutputOf } from '../tasks/disagreements';
import { mergesFiles } from '../tasks/steps';
import { setbacksAmong } from './evolve-graph';
import { taskOf, type Run } from './state';
import { hasEnded, outerOf, outwardFrom, refusalsOf, roleNameOf, type Task } from './task';

const ITEM_LENGTH = 500;

export function itemOf(task: Task): string | undefined {
  const origin = [...outwardFrom(task)].find((one) => one.origin)?.origin;
  if (!origin) return undefined;
  const { item } = origin;
  return typeof item === 'string' ? shorten(item, ITEM_LENGTH) : preview(item, ITEM_LENGTH);
}

export function childLinkOf({ spec: { team }, childRun }: Task): RunLink | undefined {
  const runId = childRun?.runId;
  return team === undefined || runId === undefined ? undefined : { team, runId };
}

function taskOutcomeOf(run: Run, task: Task): TaskOutcome {
  const { result, evidence = [] } = task.reported ?? {};
  // What a child run that is under way has written, its own outcome says.
  const listed = run.ledger
    .writesOf(task.id)
    .filter(({ key }) => !task.child || key !== task.childRun?.key);
  const writes = listed.map(({ tool, args, state }) => {
    // Its worker has stopped watching it by the time that it is in the ledger.
    return { tool, args, state: state === 'begun' ? 'unknown' : state };
  });
  const doubts = writes
    .filter(({ state }) => state === 'unknown' && hasEnded(task) && !task.childRun)
    .map(
      ({ tool, args }) =>
        `${tool} was begun with ${preview(args)}, and whether it happened is unknown.`,
    );
  return {
    id: task.id,
    role: roleNameOf(task),
    state: task.state,
    attempts: task.attempts,
    output: task.output,
    evidenceRefs: result?.evidenceRefs ?? [],
    evidence,
    confidence: result?.confidence,
    traceId: result?.traceId,
    reason: task.reason,
    errors: [...(result?.errors ?? []), ...doubts],
    parent: task.spec.undoes?.task ?? outerOf(task)?.id ?? task.spec.parent,
    item: itemOf(task),
    rejections: [...task.rejections],
    deniedTools: [...task.deniedTools],
    refusals: refusalsOf(task),
    writes: writes.length > 0 ? writes : undefined,
    wait:
      task.wait?.on === 'time' ? { until: task.wait.until, signal: task.wait.signal } : undefined,
    child: childLinkOf(task),
    undoes: task.spec.undoes?.task,
    reusedFrom: task.reused?.runId,
  };
}

function withDoubts({ invented }: Run, answer: string | null): string | null {
  const figures = answer === null ? [] : invented.unsupportedIn(answer);
  return figures.length > 0 ? `${answer}\n\n${describeUnsupported(figures)}` : answer;
}

/** The output and the answer with which a pattern concluded. */
export function resultOf(
  run: Run,
  { outputFrom: sources = [], answer }: { outputFrom?: string[]; answer?: string },
): Pick<Outcome, 'output' | 'answer'> {
  if (sources.length === 0 && answer !== undefined) {
    return { output: { text: answer }, answer: withDoubts(run, answer) };
  }

  const outputs = sources
    .map((id) => taskOf(run, id))
    .filter(({ state }) => state === 'succeeded')
    .map((task) => [task.spec.id, settledOutputOf(task)] as const);
  const texts = outputs.flatMap(([, output]) => textOf(output) ?? []);
  return {
    output: sources.length > 1 ? Object.fromEntries(outputs) : (outputs[0]?.[1] ?? null),
    answer: withDoubts(run, answer ?? (texts.length > 0 ? texts.join('\n\n') : null)),
  };
}

/** The coordinator's steps and merges are listed while they work, and if anything went wrong. The log has them all. */
export function isListed({ spec, state, rejections }: Task): boolean {
  if (spec.kind === 'join') return false;
  const isOwnStep = spec.role === COORDINATOR || mergesFiles(spec);
  return !isOwnStep || state !== 'succeeded' || rejections.length > 0;
}

/** Each task, followed by its items or by the tasks that it holds. */
function tasksOf(run: Run): Task[] {
  const parts = new Map<string | undefined, Task[]>();
  for (const task of run.tasks.values()) {
    const outer = outerOf(task)?.id;
    const siblings = parts.get(outer) ?? [];
    siblings.push(task);
    parts.set(outer, siblings);
  }

  const listed: Task[] = [];
  function listWithin(id?: string): void {
    for (const task of parts.get(id) ?? []) {
      if (isListed(task)) listed.push(task);
      listWithin(task.id);
    }
  }
  listWithin();
  return listed;
}

/** A task that failed with the item or the pattern around it does not count again. */
export function toleratedIn({ status, tasks }: Run): number | undefined {
  if (status !== 'succeeded') return undefined;
  const setbacks = new Set<Task | undefined>(setbacksAmong([...tasks.values()]));
  return [...setbacks].filter((task) => task && !setbacks.has(outerOf(task))).length || undefined;
}

function changedPathsOf({ files, start }: Run): ChangedPath[] | undefined {
  const { changes } = files;
  if (changes.length === 0 && start.goal.workspace === undefined) return undefined;
  return changes.map(({ path, before, after }) => {
    if (!before) return { path, change: 'added' };
    return { path, change: after ? 'modified' : 'deleted' };
  });
}

/** The run as its caller sees it, ended or not. */
export function outcomeOf(run: Run, now: number): Outcome {
  const { team, teamVersion, owner, goal, trace, inheritance, parent } = run.start;
  const labels = labelsOfRun(run);
  return {
    runId: run.id,
    team,
    teamVersion,
    owner,
    goal: goal.goal,
    labels,
    caller: goal.caller,
    submitter: run.start.submitter,
    schedule: run.start.schedule,
    thread: goal.thread,
    parent: parent && { team: parent.team, runId: parent.runId, taskId: parent.taskId },
    rerunOf: inheritance?.rerunOf,
    dryRun: goal.dryRun,
    traceId: trace.traceId,
    status: run.status,
    stopReason: run.stop?.stopReason ?? null,
    reason: run.status === 'queued' ? reasonForQueue(run) : run.stop?.reason,
    tolerated: toleratedIn(run),
    ...resultOf(run, run.stop ?? {}),
    variables: Object.fromEntries(run.root.variables),
    tasks: tasksOf(run).map((task) => taskOutcomeOf(run, task)),
    changes: changedPathsOf(run),
    disagreements: [...run.disputes.values()].map(disagreementOf),
    questions: [...run.questions.values()].map(({ question }) => ({
      ...question,
      labels,
      dryRun: goal.dryRun,
    })),
    warnings: [...run.warnings.values()],
    usage: {
      durationMs: (isFinal(run.status) ? run.updatedAt : now) - run.startedAt,
      ...run.usage,
      byRole: Object.fromEntries(run.usageByRole),
    },
  };
}
