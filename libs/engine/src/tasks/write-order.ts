// A task that could write waits for the tasks that the team's `merge` compares, and for their agreement.
import { required, type MergePolicy, type Step, type Team } from '@reeve/contracts';
import type { Scope, Task } from '../run/task';
import { groupBy } from '../values/group-by';
import { couldWrite } from './could-write';

/** Stands for the comparison of a graph's last tasks. */
const AT_END = '@end';

/** A run's notes and its copies of files commit the team to nothing. */
const WITHIN_RUN = /^(post_note$|workspace\.)/;

interface Node {
  step: Step;
  dependencies: Node[];
  dependents: Node[];
  depth: number;
}

/** That of the nearest graph around it that has one, or else the team's. */
export function mergePolicyOf(team: Team, { holder }: Scope): MergePolicy | undefined {
  return holder ? (holder.spec.graph?.merge ?? mergePolicyOf(team, holder.scope)) : team.merge;
}

function inOrder(steps: Step[]): Node[] {
  const nodes = new Map<string, Node>(
    steps.map((step) => [step.id, { step, dependencies: [], dependents: [], depth: 0 }]),
  );
  for (const node of nodes.values()) {
    node.dependencies = node.step.dependsOn.map(({ id }) => required(nodes.get(id), `task ${id}`));
    for (const dependency of node.dependencies) dependency.dependents.push(node);
  }

  const open = new Map([...nodes.values()].map((node) => [node, node.dependencies.length]));
  const ordered = [...nodes.values()].filter((node) => open.get(node) === 0);
  for (const { dependents, depth } of ordered) {
    for (const next of dependents) {
      next.depth = depth + 1;
      open.set(next, (open.get(next) ?? 0) - 1);
      if (open.get(next) === 0) ordered.push(next);
    }
  }
  return ordered;
}

/**
 * The steps, each with its place in the team's comparisons. A writer waits for the voices whose
 * `heardAfter` is below its `turn`. Turns rise along dependencies, so no two tasks wait for each other.
 */
export function withComparisons(team: Team, steps: Step[]): Step[] {
  const nodes = inOrder(steps);
  const outlastsRun = (tool: string): boolean =>
    !team.builtInTools.includes(tool) || !WITHIN_RUN.test(tool);
  const writers = new Set(nodes.filter(({ step }) => couldWrite(team, step, outlastsRun)));
  if (writers.size === 0) return steps;

  const hasSeveralLast = nodes.filter(({ dependents }) => dependents.length === 0).length > 1;
  function groupsOf({ dependents }: Node): string[] {
    if (dependents.length === 0) return hasSeveralLast ? [AT_END] : [];
    return dependents.flatMap(({ step }) =>
      step.dependsOn.length > 1 && !step.merge ? step.id : [],
    );
  }
  // A wait has no opinion on whether to write, and nor has what a writing tool returns.
  const isVoice = (node: Node): boolean =>
    groupsOf(node).length > 0 &&
    node.step.kind !== 'wait' &&
    !(node.step.tool !== undefined && couldWrite(team, node.step));

  const leadsToVoice = new Set<Node>();
  for (const node of nodes.toReversed()) {
    if (isVoice(node) || node.dependents.some((next) => leadsToVoice.has(next))) {
      leadsToVoice.add(node);
    }
  }

  const lastTurns = new Map<Node, number>();
  const places = new Map<Step, Step['comparison']>();
  for (const node of nodes) {
    const place = leadsToVoice.has(node) ? node.depth : nodes.length;
    const turn = writers.has(node) ? place : undefined;
    const last = node.dependencies.reduce(
      (latest, dependency) => Math.max(latest, lastTurns.get(dependency) ?? -1),
      turn ?? -1,
    );
    lastTurns.set(node, last);
    const heardAfter = isVoice(node) ? last : undefined;
    if ((turn ?? heardAfter) === undefined) continue;
    places.set(node.step, { groups: groupsOf(node), turn, heardAfter });
  }
  return steps.map((step) => (places.has(step) ? { ...step, comparison: places.get(step) } : step));
}

/** Whether a task that could write waits for this one. */
export function isHeardBefore(voice: Task, writer: Task): boolean {
  return (voice.spec.comparison?.heardAfter ?? Infinity) < (writer.spec.comparison?.turn ?? -1);
}

function voicesBeside({ spec, scope }: Task): Task[] {
  if (spec.comparison?.turn === undefined) return [];
  return [...scope.tasks.values()].filter((task) => task.spec.comparison?.heardAfter !== undefined);
}

export function voicesBefore(writer: Task): Task[] {
  return voicesBeside(writer).filter((voice) => isHeardBefore(voice, writer));
}

/** The tasks that must agree before this one writes. Only a whole comparison can miss its quorum. */
export function comparisonsBefore(writer: Task): { voices: Task[]; isWhole: boolean }[] {
  const groups = groupBy(voicesBeside(writer), ({ spec }) => spec.comparison?.groups ?? []);
  return [...groups].flatMap(([name, members]) => {
    const heard = members.filter((voice) => isHeardBefore(voice, writer));
    if (heard.length === 0) return [];
    // Where the writer, or what follows it, would be compared, the tasks that it acts on speak for it.
    const isMember = name === AT_END || writer.spec.comparison?.groups.includes(name) === true;
    const reasons = isMember ? writer.dependencies.map(({ task }) => task) : [];
    return [
      { voices: [...new Set([...heard, ...reasons])], isWhole: false },
      ...(heard.length === members.length ? [{ voices: heard, isWhole: true }] : []),
    ];
  });
}
