// The secret variables that each process needs. It is given no others.
import {
  commandOf,
  COORDINATOR,
  type Environment,
  type LoadedTeam,
  modelsOf,
  modelVariablesOf,
  own,
  referencesIn,
  type Role,
  textsToFill,
  UsageError,
} from '@reeve/contracts';
import {
  allTasksIn,
  apiOf,
  serversOfRole,
  toolSetting,
  toolsOfRole,
  undoToolsOf,
} from '@reeve/engine';

interface Surroundings {
  environment: Environment;
  /** Those that every process reads as it loads the team. */
  variables: string[];
}

/** The variables that a worker fills into these texts. One that is unset and has a default is left out. */
function variablesIn(texts: (string | undefined)[], environment: Environment): string[] {
  return texts
    .flatMap((text) => referencesIn(text ?? ''))
    .filter(({ name, fallback }) => fallback === undefined || environment[name])
    .map(({ name }) => name);
}

function commandsOf({ team }: LoadedTeam, name: string): string[] {
  if (name === COORDINATOR) return [];
  // A task that falls back to another role takes its checks along.
  const served = new Set([name]);
  for (const known of served) {
    for (const [other, { fallback }] of Object.entries(team.roles)) {
      if (fallback === known) served.add(other);
    }
  }
  const tasks = allTasksIn(team.tasks).filter((task) => served.has(task.role ?? ''));
  const owners = [...served].flatMap((known) => own(team.roles, known) ?? []);
  const checks = [...owners, ...tasks].flatMap(({ checks = [] }) => checks);
  return [...checks.map(commandOf), team.workspace?.setup].filter((text) => text !== undefined);
}

/** What the built-in tools, the APIs and the commands of a role are passed from its environment. */
function toolKeysOf({ team, apis }: LoadedTeam, role: Role, commands: string[]): string[] {
  const tools = [...toolsOfRole(team, role), ...undoToolsOf(team, role)];
  const runsCommands = tools.includes('command.run') || commands.length > 0;

  const passed = runsCommands ? toolSetting(team, 'command.run', 'passEnv') : [];
  const headers = tools.includes('http.request')
    ? toolSetting(team, 'http.request', 'headersEnv')
    : {};
  const ofApis = Object.entries(apis)
    .filter(([api]) => tools.some((tool) => apiOf(team, tool) === api))
    .flatMap(([, { headersEnv }]) => Object.values(headersEnv));
  return [...(passed ?? []), ...Object.values(headers ?? {}), ...ofApis];
}

function runsModules({ team, programs }: LoadedTeam, role: Role): boolean {
  const hasTool = toolsOfRole(team, role).some(
    (tool) =>
      team.toolNames.includes(tool) && !team.builtInTools.includes(tool) && !apiOf(team, tool),
  );
  const handlers = team.handlerNames.length - Object.keys(programs).length;
  return hasTool || handlers + team.checkNames.length > 0;
}

export function keysOf(
  loaded: LoadedTeam,
  name: string,
  role: Role,
  { environment, variables }: Surroundings,
): string[] {
  const servers = serversOfRole(loaded.team, role).flatMap((server) => loaded.mcp[server] ?? []);
  const commands = commandsOf(loaded, name);
  const usesModules = runsModules(loaded, role);
  const guests = [own(loaded.programs, name) ?? [], (usesModules && loaded.python) || []].flat();
  const settings = [...servers, ...guests].flatMap(textsToFill);
  return [
    ...modelsOf(loaded.models, role).flatMap(modelVariablesOf),
    ...Object.values(own(loaded.remotes, name)?.headersEnv ?? {}),
    ...toolKeysOf(loaded, role, commands),
    ...servers.flatMap(({ passEnv = [], headersEnv = {}, oauth }) => [
      ...passEnv,
      ...Object.values(headersEnv),
      ...(oauth ? [oauth.clientSecretEnv] : []),
    ]),
    ...guests.flatMap(({ passEnv = [] }) => passEnv),
    ...variablesIn([...commands, ...settings], environment).filter(
      (key) => !variables.includes(key),
    ),
    ...(usesModules ? loaded.secretNames : []),
  ];
}

export function supervisorKeysOf({ team }: LoadedTeam): string[] {
  return [team.notify?.urlEnv, team.webhook?.secretEnv].filter((name) => name !== undefined);
}

export function checkNames(variables: string[], keys: string[], tokens: string[]): void {
  const reserved = [...variables, ...keys].find((name) => name.startsWith('NATS_'));
  if (reserved !== undefined) {
    throw new UsageError(
      `The team uses ${reserved}, but a deployment keeps names that start with NATS_ for the bus. Rename it.`,
    );
  }

  const token = [...variables, ...keys].find((name) => tokens.includes(name));
  if (token !== undefined) {
    throw new UsageError(
      `The team uses ${token}, but a deployment gives that to its supervisor alone. Rename it.`,
    );
  }

  const exposed = keys.find((key) => variables.includes(key));
  if (exposed !== undefined) {
    throw new UsageError(
      `${exposed} holds a secret, but the team file also reads \${${exposed}}, which would write it into the deployment. Use another variable there.`,
    );
  }
}
