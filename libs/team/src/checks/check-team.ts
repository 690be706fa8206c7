import {
  LIMITS,
  preview,
  type LoadedTeam,
  type ModelSettings,
  type Team,
  type TeamFile,
} from '@reeve/contracts';
import {
  checkLabels,
  checkPattern,
  checkRoleReads,
  checkRunLimits,
  checkTasks,
  schemaFault,
  under,
  type Problem,
} from '@reeve/engine';
import { checkApprovers } from './check-approval';
import { checkVariables } from './check-guests';
import { checkSkills } from './check-personas';
import { checkRole } from './check-role';
import { checkSchedules } from './check-schedules';
import { checkServers } from './check-servers';
import { checkToolSettings } from './check-tool-settings';
import { checkWebhook } from './check-webhook';
import { checkName } from './references';
import { urlFault } from './url-fault';

function baseUrlFault(baseUrl: string): string | undefined {
  if (baseUrl === '') return undefined;
  const advice = { example: 'http://localhost:11434/v1', secretsKey: 'apiKeyEnv' };
  return urlFault('baseUrl', baseUrl, advice);
}

function checkModel(name: string, model: ModelSettings, known: string[]): Problem[] {
  const problems = checkName(['fallback'], 'model', model.fallback, known);
  if (model.fallback === name) {
    const message = `Model ${preview(name)} is its own fallback. Name another model.`;
    problems.push({ path: ['fallback'], message });
  }

  if (model.limits?.cost !== undefined && !model.price) {
    const message = `Model ${preview(name)} has no price, so nothing would count against this. Give it a "price".`;
    problems.push({ path: ['limits', 'cost'], message });
  }

  const message = baseUrlFault(model.baseUrl);
  if (message) problems.push({ path: ['baseUrl'], message });
  return problems;
}

function checkModels(models: LoadedTeam['models']): Problem[] {
  const known = Object.keys(models);
  return Object.entries(models).flatMap(([name, model]) =>
    under([name], checkModel(name, model, known)),
  );
}

function checkSchemas(schemas: Team['schemas']): Problem[] {
  return Object.entries(schemas).flatMap(([name, schema]) => {
    const fault = schemaFault(schema);
    if (fault === undefined) return [];
    return { path: [name], message: `${preview(name)} is not a JSON Schema (${fault}). Mend it.` };
  });
}

function checkRoles(loaded: LoadedTeam, written: TeamFile): Problem[] {
  const roles = Object.entries(written.roles);
  if (roles.length === 0) return [{ path: [], message: 'The team has no roles. Add one.' }];
  if (roles.length > LIMITS.rolesPerTeam) {
    return [{ path: [], message: `A team may have ${LIMITS.rolesPerTeam} roles. Split it.` }];
  }
  return roles.flatMap(([name, role]) =>
    under(
      [name],
      [...checkRole(name, role, loaded, written), ...checkRoleReads(loaded.team, name)],
    ),
  );
}

function checkMergePolicy({ merge, roles }: Team): Problem[] {
  const policy = merge?.onDisagreement;
  if (typeof policy !== 'object' || !('prefer' in policy)) return [];
  return checkName(['onDisagreement', 'prefer'], 'role', policy.prefer, Object.keys(roles));
}

function checkLineups(team: Team): Problem[] {
  const message = 'A lineup is a pattern with "members", such as round-robin. Give it one.';
  return Object.entries(team.lineups ?? {}).flatMap(([name, pattern]) =>
    'members' in pattern
      ? [...under([name], checkPattern(team, pattern))]
      : { path: [name], message },
  );
}

function checkOwnPattern(team: Team): Problem[] {
  const { pattern, tasks } = team;
  if (!pattern) return [];
  const takesTasks = pattern.type === 'tasks' || pattern.type === 'route';
  if (takesTasks || tasks.length === 0) return checkPattern(team, pattern);

  const message = `The pattern "${pattern.type}" makes its own tasks. Remove "tasks", or let one of them hold the pattern.`;
  return [{ path: [], message }];
}

/** Finds where the parts of a well-formed team do not fit each other. */
export function checkTeam(loaded: LoadedTeam, written: TeamFile): Problem[] {
  const { team, models } = loaded;
  const taskIds = team.pattern?.type === 'route' ? [] : team.tasks.map(({ id }) => id);
  const ofInput = checkSchemas(team.input ? { input: team.input } : {});
  return [
    ...under(['models'], checkModels(models)),
    ...under(['mcp'], checkServers(loaded)),
    ...under(['python'], checkVariables(written.python ?? {}, loaded)),
    ...under(['approvers'], checkApprovers(team)),
    ...under(['tools'], checkToolSettings(loaded)),
    ...under(['schemas'], checkSchemas(team.schemas)),
    ...ofInput,
    ...under(['labels'], checkLabels(team)),
    ...under(['skills'], checkSkills(written, team)),
    ...under(['roles'], checkRoles(loaded, written)),
    ...checkName(['coordinator', 'model'], 'model', written.coordinator.model, Object.keys(models)),
    ...under(['pattern'], checkOwnPattern(team)),
    ...under(['lineups'], checkLineups(team)),
    ...under(['tasks'], checkTasks(team, team.tasks)),
    ...under(['limits'], checkRunLimits(team)),
    ...under(['merge'], checkMergePolicy(team)),
    ...under(['schedules'], ofInput.length > 0 ? [] : checkSchedules(team)),
    ...under(['webhook'], checkWebhook(team)),
    ...checkName(['output'], 'task', team.output, taskIds),
  ];
}
