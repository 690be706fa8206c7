// What a team needs to run, whichever system runs it.
import { type BusUser, type Principal, userNameOf, usersOf } from '@reeve/bus';
import {
  apiKeyVariableOf,
  channelsOf,
  commandOf,
  modelsOf,
  own,
  parsePublicUrl,
  toMs,
  UsageError,
} from '@reeve/contracts';
import type { Environment, LoadedTeam, Role } from '@reeve/contracts';
import { serversOfRole, toolSetting, toolsOfRole } from '@reeve/engine';
import { readVariableNames } from '@reeve/team';
import { basename } from 'node:path';
import { labelOf, passwordVariableOf } from './names';
import { requireAddress, type TargetOptions } from './options';

export const HTTP_PORT = 8080;
export const API_TOKEN = 'REEVE_API_TOKEN';
export const CONTAINER_USER = 1000;

/** Time to hand work back and send the last spans, once the last write has ended. */
const DRAIN_SECONDS = 30;
const LISTEN = ['--host', '0.0.0.0', '--port', String(HTTP_PORT)];

export interface Service {
  principal: Principal;
  args: string[];
  user: string;
  /** Each variable that holds a secret, and the name that the secret is kept under. */
  secrets: Record<string, string>;
  graceSeconds: number;
}

export interface Worker extends Service {
  role: string;
  /** The name of both its stream and its consumer. */
  queue: string;
  concurrency: number;
}

export interface Plan {
  team: string;
  teamFile: string;
  label: string;
  image: string;
  /** The same in every process, since the team's version depends on its variables. */
  variables: Record<string, string>;
  users: BusUser[];
  supervisor: Service;
  workers: Worker[];
  /** The secrets that only the operator knows. */
  keys: string[];
}

/** The files that a target writes, and how to use them. */
export interface Output {
  files: Record<string, string>;
  passwords: string[];
  commands: string[];
}

/** What the built-in tools and the command checks of a role read from its environment. */
function toolKeysOf({ team }: LoadedTeam, role: Role): string[] {
  const tools = toolsOfRole(team, role);
  const tasks = team.tasks.filter((task) => team.roles[task.role ?? ''] === role);
  const checks = [role, ...tasks].flatMap(({ checks = [] }) => checks);
  const runsCommands = tools.includes('command.run') || checks.some(commandOf);

  const passed = runsCommands ? toolSetting(team, 'command.run', 'passEnv') : [];
  const headers = tools.includes('http.request')
    ? toolSetting(team, 'http.request', 'headersEnv')
    : {};
  return [...(passed ?? []), ...Object.values(headers ?? {})];
}

function serverKeysOf({ team, mcp }: LoadedTeam, role: Role): string[] {
  return serversOfRole(team, role).flatMap((name) => {
    const { passEnv = [], headersEnv = {} } = mcp[name] ?? {};
    return [...passEnv, ...Object.values(headersEnv)];
  });
}

function keysOf(loaded: LoadedTeam, name: string, role: Role): string[] {
  const agentKeys = Object.values(own(loaded.remotes, name)?.headersEnv ?? {});
  const modelKeys = modelsOf(loaded.models, role).flatMap((model) => apiKeyVariableOf(model) ?? []);
  return [...modelKeys, ...agentKeys, ...toolKeysOf(loaded, role), ...serverKeysOf(loaded, role)];
}

function supervisorKeysOf({ team }: LoadedTeam): string[] {
  return [team.notify?.urlEnv, team.webhook?.secretEnv].filter((name) => name !== undefined);
}

function secretsOf(principal: Principal, keys: string[]): Service['secrets'] {
  return {
    NATS_PASSWORD: passwordVariableOf(principal),
    ...Object.fromEntries(keys.map((key) => [key, key])),
  };
}

function supervisorOf(loaded: LoadedTeam): Service {
  return {
    principal: 'supervisor',
    args: ['supervisor', ...LISTEN],
    user: userNameOf(loaded.team.name, 'supervisor'),
    secrets: secretsOf('supervisor', [API_TOKEN, ...supervisorKeysOf(loaded)]),
    graceSeconds: DRAIN_SECONDS,
  };
}

function workerOf(loaded: LoadedTeam, name: string, role: Role): Worker {
  const principal = { role: name };
  return {
    principal,
    args: ['worker', '--role', name, ...LISTEN],
    user: userNameOf(loaded.team.name, principal),
    secrets: secretsOf(principal, keysOf(loaded, name, role)),
    graceSeconds: Math.ceil(toMs(role.timeout) / 1000) + DRAIN_SECONDS,
    role: name,
    queue: channelsOf(loaded.team.name).work(name).stream,
    concurrency: role.concurrency,
  };
}

function checkNames(variables: string[], keys: string[]): void {
  const reserved = [...variables, ...keys].find((name) => name.startsWith('NATS_'));
  if (reserved !== undefined) {
    throw new UsageError(
      `The team uses ${reserved}, but a deployment keeps names that start with NATS_ for the bus. Rename it.`,
    );
  }

  if ([...variables, ...keys].includes(API_TOKEN)) {
    throw new UsageError(
      `The team uses ${API_TOKEN}, but a deployment gives that to its supervisor alone. Rename it.`,
    );
  }

  const exposed = keys.find((key) => variables.includes(key));
  if (exposed !== undefined) {
    throw new UsageError(
      `${exposed} holds a secret, but the team file also reads \${${exposed}}, which would write it into the deployment. Use another variable there.`,
    );
  }
}

export async function planOf(
  loaded: LoadedTeam,
  options: TargetOptions,
  environment: Environment,
): Promise<Plan> {
  const { natsUrl, otlpEndpoint } = options;
  for (const url of natsUrl?.split(',') ?? []) requireAddress('--nats-url', url, ['nats', 'tls']);
  if (otlpEndpoint !== undefined) requireAddress('--otlp-endpoint', otlpEndpoint);
  const publicUrl = parsePublicUrl('--public-url', options.publicUrl);

  const { name, roles } = loaded.team;
  const roleKeys = Object.entries(roles).flatMap(([role, settings]) =>
    keysOf(loaded, role, settings),
  );
  const keys = [...new Set([...roleKeys, ...supervisorKeysOf(loaded)])];
  const variables = await readVariableNames(loaded.file);
  checkNames(variables, keys);

  return {
    team: name,
    teamFile: loaded.file,
    label: labelOf(name),
    image: options.image ?? `reeve-${labelOf(name)}:local`,
    variables: {
      // An empty one takes its default, as an unset one does.
      ...Object.fromEntries(variables.map((variable) => [variable, environment[variable] ?? ''])),
      REEVE_TEAM: `/team/${basename(loaded.file)}`,
      REEVE_HOME: '/tmp/reeve',
      ...(publicUrl && { REEVE_PUBLIC_URL: publicUrl }),
    },
    users: usersOf(name, Object.keys(roles)),
    supervisor: supervisorOf(loaded),
    workers: Object.entries(roles).map(([role, settings]) => workerOf(loaded, role, settings)),
    keys,
  };
}
