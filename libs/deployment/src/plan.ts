// What a team needs to run, whichever system runs it.
import { type BusUser, type Principal, relativesOf, userNameOf, usersOf } from '@reeve/bus';
import {
  channelsOf,
  childTeamsOf,
  type Environment,
  type LoadedTeam,
  own,
  parsePublicUrl,
  type Role,
  toMs,
  UsageError,
} from '@reeve/contracts';
import { holdsSecret, loadChildTeams, readVariableNames } from '@reeve/team';
import { basename } from 'node:path';
import { checkNames, keysOf, supervisorKeysOf } from './keys';
import { API_TOKEN, labelOf, passwordVariableOf, tokenVariableOf } from './names';
import { requireAddress, type TargetOptions } from './options';

export const HTTP_PORT = 8080;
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

export interface TeamPlan {
  team: string;
  teamFile: string;
  label: string;
  image: string;
  /** The same in every process, since the team's version depends on its variables. */
  variables: Record<string, string>;
  /** Each with the variable that holds its password. */
  users: (BusUser & { password: string })[];
  /** The variable that holds its API token. */
  token: string;
  supervisor: Service;
  workers: Worker[];
  /** The secrets that only the operator knows. */
  keys: string[];
}

export interface Plan extends TeamPlan {
  /** The teams under `teams`. They share this one's NATS and its file of secrets. */
  children: TeamPlan[];
}

export function teamsOf(plan: Plan): TeamPlan[] {
  return [plan, ...plan.children];
}

/** The files that a target writes, and how to use them. */
export interface Output {
  files: Record<string, string>;
  passwords: string[];
  commands: string[];
}

function secretsOf(principal: Principal, keys: string[], child?: string): Service['secrets'] {
  return {
    NATS_PASSWORD: passwordVariableOf(principal, child),
    ...(principal === 'supervisor' && { [API_TOKEN]: tokenVariableOf(child) }),
    ...Object.fromEntries(keys.map((key) => [key, key])),
  };
}

function supervisorOf(loaded: LoadedTeam, keys: string[], child?: string): Service {
  return {
    principal: 'supervisor',
    args: ['supervisor', ...LISTEN],
    user: userNameOf(loaded.team.name, 'supervisor'),
    secrets: secretsOf('supervisor', keys, child),
    graceSeconds: DRAIN_SECONDS,
  };
}

function workerOf(
  loaded: LoadedTeam,
  name: string,
  role: Role,
  keys: string[],
  child?: string,
): Worker {
  const principal = { role: name };
  return {
    principal,
    args: ['worker', '--role', name, ...LISTEN],
    user: userNameOf(loaded.team.name, principal),
    secrets: secretsOf(principal, keys, child),
    graceSeconds: Math.ceil(toMs(role.timeout) / 1000) + DRAIN_SECONDS,
    role: name,
    queue: channelsOf(loaded.team.name).work(name).stream,
    concurrency: role.concurrency,
  };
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

  const teams = await loadChildTeams(loaded, environment);
  const names = teams.map(({ team }) => team.name);
  const { image, childImage = {}, parent = [] } = options;
  const stranger = Object.keys(childImage).find((name) => !names.includes(name));
  if (stranger !== undefined) {
    throw new UsageError(
      `--child-image names ${stranger}, which is not under "teams". Add it there.`,
    );
  }

  const tokens = [undefined, ...names].map(tokenVariableOf);
  const childrenByTeam = new Map([
    ...parent.map((name) => [name, [loaded.team.name]] as [string, string[]]),
    ...[loaded, ...teams].map(({ team }) => [team.name, childTeamsOf(team)] as const),
  ]);
  const children = teams.map((one) => {
    const child = one.team.name;
    return teamPlanOf(one, environment, childrenByTeam, {
      tokens,
      image: own(childImage, child),
      child,
    });
  });
  return {
    ...(await teamPlanOf(loaded, environment, childrenByTeam, { tokens, image, publicUrl })),
    children: await Promise.all(children),
  };
}

async function teamPlanOf(
  loaded: LoadedTeam,
  environment: Environment,
  childrenByTeam: Map<string, string[]>,
  {
    tokens,
    image,
    publicUrl,
    child,
  }: { tokens: string[]; image?: string; publicUrl?: string; child?: string },
): Promise<TeamPlan> {
  const { name, roles } = loaded.team;
  const variables = await readVariableNames(loaded.file);
  const keysOfRole = (role: string, settings: Role): string[] =>
    keysOf(loaded, role, settings, { environment, variables });
  const roleKeys = Object.entries(roles).flatMap(([role, settings]) => keysOfRole(role, settings));
  const keys = [...roleKeys, ...supervisorKeysOf(loaded)];
  checkNames(variables, keys, tokens);

  // A secret in an address, such as a server's `url`, is needed to load the team at all.
  const shared = variables.filter((key) => holdsSecret(loaded, key, environment));
  const plain = variables.filter((variable) => !shared.includes(variable));

  return {
    team: name,
    teamFile: loaded.file,
    label: labelOf(name),
    image: image ?? `reeve-${labelOf(name)}:local`,
    variables: {
      // An empty one takes its default, as an unset one does.
      ...Object.fromEntries(plain.map((variable) => [variable, environment[variable] ?? ''])),
      REEVE_TEAM: `/team/${basename(loaded.file)}`,
      REEVE_HOME: '/tmp/reeve',
      ...(publicUrl && { REEVE_PUBLIC_URL: publicUrl }),
    },
    users: usersOf(name, Object.keys(roles), relativesOf(name, childrenByTeam)).map((user) => ({
      ...user,
      password: passwordVariableOf(user.principal, child),
    })),
    token: tokenVariableOf(child),
    supervisor: supervisorOf(loaded, [...shared, ...supervisorKeysOf(loaded)], child),
    workers: Object.entries(roles).map(([role, settings]) =>
      workerOf(loaded, role, settings, [...shared, ...keysOfRole(role, settings)], child),
    ),
    keys: [...new Set([...keys, ...shared])],
  };
}
