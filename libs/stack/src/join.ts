import {
  childTeamsOf,
  modelVariablesOf,
  own,
  stringifyJson,
  UsageError,
  type Environment,
  type LoadedTeam,
  type Stop,
  type Team,
} from '@reeve/contracts';
import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { connectToKeeper, keeperGroup } from './lock';
import { stackDirectory } from './directory';
import { launchKeeper } from './launch';
import { LOG_FILE } from './log-file';
import { type Listener, type Membership, requestMembership } from './membership';
import { requireSupportedPlatform } from './platform';
import {
  type BusAccess,
  type Hosted,
  type JoinRequest,
  NEEDS_UP,
  type ServicesRequest,
} from './protocol';

/** Each failed attempt means that a keeper ended just as we arrived. */
const ATTEMPTS = 20;

export interface JoinOptions {
  teamFile: string;
  teamName: string;
  /** Absent if only the bus is needed. */
  services?: {
    loaded: LoadedTeam;
    scale?: Record<string, number>;
    port?: number;
    flags?: string[];
    /** On top of this process's environment. */
    variables?: Environment;
  };
  /** The teams that its child runs go to, and what to run them with on top of this process's environment. */
  children?: { teams: LoadedTeam[]; variables?: Environment };
  /** The one of them to be a client of, in place of the stack's own team. */
  clientOf?: string;
  /** The team whose supervisor and roles the caller will run in its own process. */
  hosts?: Team;
  /** Only join a stack whose services `reeve up`, or a program that hosts them, keeps running. */
  mustExist?: boolean;
  /** The refusal if there is none. */
  absence?: string;
  /** In place of `REEVE_HOME`. */
  home?: string;
  /** Progress, such as a download or a restart. */
  say: (line: string) => void;
  /** The services' log lines. The command that follows them counts as `reeve up`. */
  onLog?: (line: string) => void;
}

export interface Stack extends BusAccess {
  /** For a command that reads or writes every stream. */
  supervisorLogin: BusAccess;
  supervisorPort?: number;
  /** By team, those of the supervisors of `children`. */
  childPorts: Record<string, number>;
  apiToken: string;
  hosted?: Hosted;
  logFile: string;
  /** Resolves if the stack dies under the command. */
  lost: Promise<Error>;
  /** Resolves once every process that only this command needed has ended. */
  leave: () => Promise<void>;
}

/** Joins the team's local stack, starting what is not running yet. */
export async function joinStack(options: JoinOptions): Promise<Stack> {
  requireSupportedPlatform();
  const directory = stackDirectory(options.teamFile, options.teamName, options.home);
  const request: JoinRequest = {
    services: options.services && servicesRequest(options, options.services),
    children: childRequests(options),
    clientOf: options.clientOf,
    isUp: options.onLog !== undefined,
    hosts: options.hosts && Object.keys(options.hosts.roles),
    childrenByTeam: childrenByTeamOf(options),
    unlessServed: options.mustExist ? (options.absence ?? NEEDS_UP) : undefined,
  };
  const { ready, lost, leave } = await becomeMember(directory, request, options);

  const answer = await Promise.race([ready, lost]);
  if (answer instanceof Error) {
    await leave();
    throw answer;
  }
  const { type, bus, ...offered } = answer;
  return { ...bus, ...offered, logFile: join(directory, LOG_FILE), lost, leave };
}

/** Leaves out a key that the team itself spells or signs with, since the supervisor needs that one. */
function modelKeysOf({ models, team }: LoadedTeam): string[] {
  const stored = stringifyJson(team);
  const names = Object.values(models).flatMap(modelVariablesOf);
  return names.filter((name) => {
    const key = process.env[name];
    return key && !stored.includes(key) && name !== team.webhook?.secretEnv;
  });
}

function childrenByTeamOf({ hosts, services, children }: JoinOptions): Record<string, string[]> {
  const teams = [
    hosts ?? services?.loaded.team,
    ...(children?.teams ?? []).map(({ team }) => team),
  ];
  return Object.fromEntries(
    teams.flatMap((team) => (team ? [[team.name, childTeamsOf(team)]] : [])),
  );
}

function childRequests({ children, home }: JoinOptions): JoinRequest['children'] {
  const { teams = [], variables } = children ?? {};
  return Object.fromEntries(
    teams.map((loaded) => [
      loaded.team.name,
      servicesRequest({ teamFile: loaded.file, home }, { loaded, variables }),
    ]),
  );
}

function servicesRequest(
  { teamFile, home }: Pick<JoinOptions, 'teamFile' | 'home'>,
  { loaded, scale = {}, port = 0, flags = [], variables }: NonNullable<JoinOptions['services']>,
): ServicesRequest {
  const roles = Object.keys(loaded.team.roles);
  return {
    // Commands that reach one folder by different paths still name the same team.
    teamFile: join(realpathSync(dirname(teamFile)), basename(teamFile)),
    version: loaded.version,
    replicas: Object.fromEntries(roles.map((role) => [role, own(scale, role) ?? 1])),
    port,
    flags,
    environment: { ...process.env, ...variables, ...(home ? { REEVE_HOME: home } : {}) },
    modelKeys: modelKeysOf(loaded),
    cwd: process.cwd(),
  };
}

async function becomeMember(
  directory: string,
  request: JoinRequest,
  listener: Listener & Pick<JoinOptions, 'teamName'>,
): Promise<Membership> {
  const logFile = join(directory, LOG_FILE);
  const launched: Stop[] = [];
  try {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const socket = await connectToKeeper(directory);
      if (!socket) {
        if (request.unlessServed !== undefined) throw new UsageError(request.unlessServed);
        launched.push(await launchKeeper(directory, listener.teamName, listener.say));
        continue;
      }

      const membership = requestMembership(socket, request, listener, logFile);
      const admission = await membership.admission;
      if (admission === 'admitted') return membership;
      if (admission === 'silent') {
        throw new UsageError(
          `The local stack in ${directory} does not answer. End it with: kill -9 -${keeperGroup(directory)}`,
        );
      }
    }
    throw new UsageError(`The local stack keeps ending as it starts. ${logFile} says why.`);
  } finally {
    for (const letGo of launched) letGo();
  }
}
