import {
  COORDINATOR,
  isObject,
  toMs,
  type Assignment,
  type Grant,
  type JsonObject,
  type Message,
  type Step,
  type Team,
  type WorkspaceView,
} from '@reeve/contracts';
import { LRUCache } from 'lru-cache';
import { rulesOf } from '../gate/rules';
import { readingToolsOf, roleHasTool, toolsOfRole } from '../grants';
import { recalledFor } from '../patterns/thread';
import { contentOf } from '../provenance/sources';
import { usesModel } from '../performers';
import { allowanceFor } from '../run/budget';
import { roleOf } from '../roles';
import { toolsOfRedoneWork } from '../run/redone-work';
import type { Run } from '../run/state';
import { outwardFrom, roleNameOf, type Task } from '../run/task';
import { expandMatcher } from '../values/matchers';
import { onceEach } from '../values/once-each';
import { matchesTool, narrowTools } from '../values/wildcards';
import { attachmentsOf } from './attachments';
import { contextOf, objectiveOf } from './context';
import { demandsOf } from './demands';
import { referencesOf, withLongTextsCondensed } from './references';
import { mergesFiles } from './steps';

/** Goals and plans may name tools in ever new ways. */
const TOOL_LISTS_KEPT = 1000;

function grantsOf(spec: Step, readable: JsonObject): Grant[] | undefined {
  const grants = spec.tools ?? (spec.tool === undefined ? undefined : [{ name: spec.tool }]);
  return grants?.map((grant) =>
    grant.args && !spec.isLiteral ? { ...grant, args: expandMatcher(grant.args, readable) } : grant,
  );
}

/** The task's own, and those of each task that holds it. */
function forbiddenToolsOf({ spec, scope }: Task): string[] {
  if (spec.undoes) return [];
  return [...(spec.forbiddenTools ?? []), ...(scope.holder ? forbiddenToolsOf(scope.holder) : [])];
}

const toolListsOf = onceEach<Team, LRUCache<string, string[]>>(
  () => new LRUCache({ max: TOOL_LISTS_KEPT }),
);

/** Matching costs as much as the team has tools, and most tasks ask for the same few. */
function toolsWithin(team: Team, roleName: string, named: string[], isPlanned = false): string[] {
  const lists = toolListsOf(team);
  const key = JSON.stringify([roleName, named, isPlanned]);
  const known = lists.get(key);
  if (known) return known;

  const role = roleOf(team, roleName);
  const allowed = toolsOfRole(team, role, named).flatMap((tool) =>
    isPlanned && !named.includes(tool) ? readingToolsOf(team, tool) : tool,
  );
  const tools = narrowTools(allowed, named).filter((tool) => roleHasTool(team, role, tool));
  lists.set(key, tools);
  return tools;
}

function allowedToolsOf(team: Team, task: Task, grants: Grant[] | undefined): string[] {
  if (task.spec.undoes) return [task.spec.tool];
  const named = grants?.map(({ name }) => name) ?? ['*'];
  const forbidden = forbiddenToolsOf(task);
  return toolsWithin(team, roleNameOf(task), named, task.spec.isPlanned).filter(
    (tool) => !matchesTool(forbidden, tool),
  );
}

function historyOf(team: Team, run: Run, task: Task): Message[] | undefined {
  const history = task.spec.history ?? recalledFor(team, run, task);
  return history.length > 0 ? history : undefined;
}

function workspaceOf({ start, files }: Run, { spec, seen }: Task): WorkspaceView | undefined {
  if (spec.role === COORDINATOR || mergesFiles(spec)) return undefined;
  const { workspace: snapshot } = start.goal;
  const entries = files.seenWith(seen);
  return snapshot !== undefined || entries.length > 0 ? { snapshot, entries } : undefined;
}

function requiredFieldsOf(schema: unknown): string[] {
  return isObject(schema) && Array.isArray(schema.required) ? schema.required.map(String) : [];
}

/** The next attempt at a task: all that its worker will know, and all that it may do. */
export function assignmentOf(team: Team, run: Run, task: Task, readable: JsonObject): Assignment {
  const { spec } = task;
  const { goal, trace, teamVersion, inheritance } = run.start;
  const workerRole = roleNameOf(task);
  const role = roleOf(team, workerRole);
  const rules = rulesOf(team, spec, workerRole);
  const { inputs: whole, seen } = contextOf(task, readable);
  const { inputs, references } = withLongTextsCondensed(team, task, whole) ?? {
    inputs: whole,
    references: referencesOf(run, spec.duty),
  };
  const attachments = attachmentsOf(task, readable);
  const grants = grantsOf(spec, readable);
  const { acceptanceCriteria, checks } = demandsOf(team, task, readable);
  const mayRepeat = toolsOfRedoneWork(run, task);

  const assignment: Assignment = {
    runId: run.id,
    taskId: task.id,
    attempt: task.attempts + 1,
    number: run.assignments + 1,
    dispatch: 1,
    teamVersion,
    parentTraceId: trace.traceId,
    parentSpanId: trace.spanId,
    sampled: trace.sampled,
    workerRole,
    goal: goal.goal,
    constraints: goal.constraints ?? [],
    objective: objectiveOf(task, readable),
    inputs,
    attachments: attachments.length > 0 ? attachments : undefined,
    scopedContextRefs: ['goal', ...seen.map((id) => `task:${id}`)],
    tool: spec.tool,
    isUndo: spec.undoes && true,
    handler: spec.handler,
    duty: spec.duty,
    history: historyOf(team, run, task),
    references,
    workspace: workspaceOf(run, task),
    allowedTools: allowedToolsOf(team, task, grants),
    forbiddenTools: [...team.forbiddenTools, ...role.forbiddenTools, ...forbiddenToolsOf(task)],
    grants,
    isPlanned: spec.isPlanned,
    isDelegated: spec.isDelegated,
    timeoutMs: toMs(spec.timeout ?? role.timeout),
    expectedOutput: {
      schema: rules.schemaName ?? null,
      requiredFields: requiredFieldsOf(rules.schema),
    },
    acceptanceCriteria,
    checks,
    feedback: task.rejections.at(-1),
    allowance: spec.kind === 'work' && usesModel(role, spec) ? allowanceFor(run, task) : undefined,
    stream: goal.stream,
    dryRun: goal.dryRun,
    handover: {
      firstRunId: inheritance?.firstRunId ?? run.id,
      writes: run.ledger.writesOf(task.id),
      callsMade: [...task.callsMade],
      rulings: [...task.rulings],
      steps: task.steps,
      mayRepeat: mayRepeat.length > 0 ? mayRepeat : undefined,
      isChosen: [...outwardFrom(task)].find((one) => one.spec.isChosen)?.spec.isChosen,
    },
  };
  const declared = spec.isLiteral
    ? undefined
    : [spec.objective, spec.inputs, spec.acceptanceCriteria];
  const hasChangedFiles = Boolean(assignment.workspace?.entries.length);
  assignment.redaction = run.redaction.stateFor(assignment, hasChangedFiles);
  // The values of an undo are those of a write that was cleared.
  if (!spec.undoes) {
    assignment.untraced = run.invented.within([goal.goal, contentOf(assignment)], declared);
  }
  return assignment;
}
