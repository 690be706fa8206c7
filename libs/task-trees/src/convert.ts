import { LIMITS, preview, TaskId, TaskSpec } from '@reeve/contracts';
import { checkGraph, escapeTemplates, type Problem } from '@reeve/engine';
import { type Findings, flatten, leftOver, type Node } from './flatten';

/** aipartnerupflow's, which is not Reeve's. */
const DEFAULT_PRIORITY = 1;
const LAST_PRIORITY = 3;
/** Leaves room for a number that tells two ids apart. */
const LONGEST_STEM = 120;

export interface TreeTask {
  /** All but its role, which the caller chooses by the executor. */
  spec: TaskSpec;
  /** What the tree calls it: its id, or else its name. */
  reference: string;
  name: string;
  executor?: string;
  /** Where it lies in the value that was given. */
  path: Problem['path'];
}

export interface ConvertedTree extends Findings {
  /** Empty if there are problems. */
  tasks: TreeTask[];
}

type Resolve = (reference: string, path: Problem['path']) => string | undefined;

/** With only a warning, the task would run too soon. */
const MISTYPED_DEPENDENCIES = /^dep(s$|end[ae]nc|ends)/i;

function referenceOf({ task }: Node): string {
  return task.id ?? task.name;
}

/** An id that is valid already is never taken by one that had to change. */
function idsOf(nodes: Node[], { problems, warnings }: Findings): Map<string, string> {
  const ids = new Map<string, string>();
  const taken = new Set(nodes.map(referenceOf));

  for (const node of nodes) {
    const reference = referenceOf(node);
    if (ids.has(reference)) {
      const message = `Two tasks are called ${preview(reference)}. Give each its own id.`;
      problems.push({ path: node.path, message });
    } else if (TaskId.safeParse(reference).success) {
      ids.set(reference, reference);
    } else {
      const words = reference.match(/[\p{L}\p{M}\p{N}_-]+/gu) ?? ['task'];
      const stem = [...words.join('-')].slice(0, LONGEST_STEM).join('');
      let id = stem;
      for (let number = 2; taken.has(id) || !TaskId.safeParse(id).success; number++) {
        id = `${stem}-${number}`;
      }
      taken.add(id);
      ids.set(reference, id);
      warnings.push({ path: node.path, message: `Its id in Reeve is "${id}".` });
    }
  }
  return ids;
}

function resolverOf(nodes: Node[], ids: Map<string, string>, { problems }: Findings): Resolve {
  const byName = new Map<string, string | undefined>();
  for (const node of nodes) {
    // A name that two tasks share refers to neither.
    byName.set(node.task.name, byName.has(node.task.name) ? undefined : ids.get(referenceOf(node)));
  }

  return (reference, path) => {
    const id = ids.get(reference) ?? byName.get(reference);
    if (id === undefined) {
      const message = `No single task has the id or name ${preview(reference)}. Name one that is in the tree.`;
      problems.push({ path, message });
    }
    return id;
  };
}

function dependenciesOf(node: Node, resolve: Resolve, findings: Findings): TaskSpec['dependsOn'] {
  const requiredById = new Map<string, boolean>();
  for (const [index, written] of (node.task.dependencies ?? []).entries()) {
    const path = [...node.path, 'dependencies', index];
    const isBare = typeof written === 'string';
    const { id, name, required, ...rest } = isBare ? { id: written } : written;
    findings.warnings.push(...leftOver(path, rest));
    if (isBare) {
      const message = 'Its result arrives under its id, and is not spread into the inputs.';
      findings.warnings.push({ path, message });
    }

    const target = resolve(id ?? name ?? '', path);
    if (target !== undefined) {
      requiredById.set(target, requiredById.get(target) || (required ?? true));
    }
  }
  return [...requiredById].map(([id, required]) => ({ id, required }));
}

function priorityOf({ task, path }: Node, { warnings }: Findings): number {
  const written = task.priority ?? DEFAULT_PRIORITY;
  const priority = Math.min(Math.max(written, 0), LAST_PRIORITY);
  if (priority !== written) {
    const message = `Priorities go from 0 to ${LAST_PRIORITY}, so this became ${priority}.`;
    warnings.push({ path: [...path, 'priority'], message });
  }
  return priority;
}

function executorOf({ task, path }: Node, { warnings }: Findings): string | undefined {
  const { executor_id: named, ...params } = task.params ?? {};
  const { method, type, ...schemas } = task.schemas ?? {};
  const executor = named || method || type || undefined;

  const overruled = Object.entries({ method, type }).filter(([, value]) => value !== executor);
  warnings.push(
    ...leftOver([...path, 'params'], params),
    ...leftOver([...path, 'schemas'], { ...Object.fromEntries(overruled), ...schemas }),
  );
  return executor;
}

function taskOf(node: Node, resolve: Resolve, findings: Findings): TreeTask {
  const { task, path, holder } = node;
  const { id, name, parent_id, priority, inputs, params, schemas, dependencies, ...rest } = task;
  // Every task starts as pending in Reeve too.
  const status = rest.status === 'pending' ? undefined : rest.status;
  findings.warnings.push(...leftOver(path, { ...rest, status }));

  for (const key of Object.keys(rest).filter((key) => MISTYPED_DEPENDENCIES.test(key))) {
    findings.problems.push({ path: [...path, key], message: 'Did you mean "dependencies"?' });
  }

  const reference = referenceOf(node);
  const parent = parent_id ?? (holder && referenceOf(holder));
  const spec = TaskSpec.parse({
    id: resolve(reference, path),
    objective: escapeTemplates(name),
    dependsOn: dependenciesOf(node, resolve, findings),
    priority: priorityOf(node, findings),
    parent: parent && resolve(parent, [...path, 'parent_id']),
    inputs: escapeTemplates(inputs ?? undefined),
  });
  return { spec, reference, name, executor: executorOf(node, findings), path };
}

/** A task that others can all do without must not fail the run. */
function tolerateOptional(specs: TaskSpec[]): void {
  const isNeeded = new Map<string, boolean>();
  for (const { id, required } of specs.flatMap(({ dependsOn }) => dependsOn)) {
    isNeeded.set(id, isNeeded.get(id) || required);
  }
  for (const spec of specs) {
    if (isNeeded.get(spec.id) === false) spec.onFailure = 'continue';
  }
}

/**
 * Reeve's tasks for an aipartnerupflow task tree: a list, `{ tasks }`, or a task with `children`.
 * The tree's text is escaped, so that none of it is read as a template.
 */
export function convertTaskTree(tree: unknown): ConvertedTree {
  const findings: Findings = { problems: [], warnings: [] };
  const { problems } = findings;
  const refused = { ...findings, tasks: [] };

  const nodes = flatten(tree, findings);
  if (problems.length > 0) return refused;
  if (nodes.length === 0 || nodes.length > LIMITS.tasksPerRun) {
    problems.push({ path: [], message: `Give 1 to ${LIMITS.tasksPerRun} tasks.` });
    return refused;
  }

  const resolve = resolverOf(nodes, idsOf(nodes, findings), findings);
  const tasks = nodes.map((node) => taskOf(node, resolve, findings));
  if (problems.length > 0) return refused;

  const specs = tasks.map(({ spec }) => spec);
  for (const { path, message } of checkGraph(specs)) {
    const inTreeWords = message.replace('"dependsOn"', 'dependency');
    problems.push({ path: tasks[Number(path[0])]?.path ?? [], message: inTreeWords });
  }
  tolerateOptional(specs);
  return problems.length > 0 ? refused : { ...findings, tasks };
}
