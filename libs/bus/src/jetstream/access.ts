// Who may do what on the bus. Each list holds what that process's code asks of NATS, and no more.
import { channelsOf } from '@reeve/contracts';
import type { LogPlace, QueuePlace } from '../wire';
import { sharedHomesOf } from './layout';
import { leaseSubjects } from './leases';

export type Principal = 'supervisor' | 'client' | { role: string };

export interface BusUser {
  name: string;
  principal: Principal;
  publish: string[];
  subscribe: string[];
}

/** The teams that a team starts child runs in, and those that start some in it. */
interface Relatives {
  children: string[];
  parents: string[];
}

type Permissions = Pick<BusUser, 'publish' | 'subscribe'>;

export function userNameOf(team: string, principal: Principal): string {
  return typeof principal === 'string' ? `${team}.${principal}` : `${team}.role.${principal.role}`;
}

/**
 * Where replies go. They carry assignments and journals, so each service has a prefix that only it
 * may hear. Clients keep the usual one, which every NATS library uses.
 */
export function inboxOf(team: string, principal: Principal): string {
  return principal === 'client' ? '_INBOX' : `_REEVE_INBOX.${userNameOf(team, principal)}`;
}

function toRead({ stream, announceOn }: LogPlace): Permissions {
  return {
    publish: [`$JS.API.STREAM.MSG.GET.${stream}`, `$JS.API.STREAM.INFO.${stream}`],
    subscribe: announceOn ? [`${announceOn}.>`] : [],
  };
}

function toWrite(log: LogPlace): Permissions {
  return unionOf([toRead(log), publishing(`${log.subject}.>`)]);
}

function toEnqueue({ stream, subject }: QueuePlace): Permissions {
  return publishing(subject, `$JS.API.STREAM.INFO.${stream}`);
}

function toPull(stream: string, consumer: string): Permissions {
  return publishing(
    `$JS.API.CONSUMER.INFO.${stream}.${consumer}`,
    `$JS.API.CONSUMER.MSG.NEXT.${stream}.${consumer}`,
    ...leaseSubjects(stream, consumer),
  );
}

function publishing(...publish: string[]): Permissions {
  return { publish, subscribe: [] };
}

function hearing(...subscribe: string[]): Permissions {
  return { publish: [], subscribe };
}

function unionOf(parts: Permissions[]): Permissions {
  return {
    publish: [...new Set(parts.flatMap(({ publish }) => publish))],
    subscribe: [...new Set(parts.flatMap(({ subscribe }) => subscribe))],
  };
}

/** It also ends the work of roles that have left the team, so its streams cannot be listed. */
function ofSupervisor(
  team: string,
  roles: string[],
  { children, parents }: Relatives,
): Permissions[] {
  const streamOperations = ['INFO', 'CREATE', 'PURGE', 'MSG.GET', 'MSG.DELETE'];
  const consumerOperations = ['INFO', 'DURABLE.CREATE', 'MSG.NEXT'];
  const queues = roles.map((role) => channelsOf(team).work(role).stream);
  // A large order or end travels as a blob of the team that gets it.
  const sending = (other: string, queue: 'relay' | 'ends'): Permissions =>
    publishing(channelsOf(other)[queue].subject, `${channelsOf(other).blobs.subject}.>`);
  return [
    publishing(`reeve.${team}.>`, '$JS.ACK.>', '$JS.API.INFO'),
    ...children.map((child) => sending(child, 'relay')),
    ...parents.map((parent) => sending(parent, 'ends')),
    publishing(...streamOperations.map((operation) => `$JS.API.STREAM.${operation}.*`)),
    publishing(...consumerOperations.map((operation) => `$JS.API.CONSUMER.${operation}.*.*`)),
    publishing(...queues.map((queue) => `$JS.API.STREAM.DELETE.${queue}`)),
    hearing(...queues.flatMap((queue) => leaseSubjects(queue, queue))),
    hearing(`reeve.${team}.>`),
  ];
}

function ofWorker(team: string, role: string): Permissions[] {
  const channels = channelsOf(team);
  const { work, journals, versions, modelBreakers, blackboards, memory, blobs } = channels;
  const { rollCall, present, holdings, tokens } = channels.broadcasts;
  const { stream } = work(role);
  return [
    toPull(stream, stream),
    toRead(versions),
    ...[journals(role), channels.writes, modelBreakers, blackboards, memory, blobs].map(toWrite),
    hearing(`${rollCall.subject}.${role}`),
    publishing(`${present.subject}.${role}`, `${holdings.subject}.${role}`),
    publishing(`${tokens.subject}.${role}.*`),
  ];
}

function ofClient(team: string): Permissions[] {
  const channels = channelsOf(team);
  const { goals, commands, blobs, outcomes } = channels;
  const { rollCall, present, purges, refusals, lookups, findings, tokens } = channels.broadcasts;
  const { versions, runs, summaries, questions, roleBreakers, modelBreakers } = channels;
  const readable = [goals, versions, runs, summaries, questions, roleBreakers, modelBreakers];
  return [
    ...[goals, commands].map(toEnqueue),
    ...[...readable, channels.statuses, channels.successors, outcomes].map(toRead),
    ...[blobs, channels.reservations].map(toWrite),
    publishing('$JS.API.CONSUMER.INFO.*.*'),
    publishing(`${rollCall.subject}.*`, `${purges.subject}.*`),
    hearing(`${present.subject}.*`, `${refusals.subject}.*`, `${tokens.subject}.>`),
    publishing(`${lookups.subject}.*`),
    hearing(`${findings.subject}.*`),
    // A caller may read outcomes through a consumer of its own.
    toPull(outcomes.stream, '*'),
    publishing(
      '$JS.API.INFO',
      `$JS.API.CONSUMER.CREATE.${outcomes.stream}.>`,
      `$JS.API.CONSUMER.DURABLE.CREATE.${outcomes.stream}.*`,
      `$JS.API.CONSUMER.DELETE.${outcomes.stream}.*`,
    ),
  ];
}

/** What may be asked of a stream may be asked of the one that takes its place in a shared layout. */
function inSharedStreams(team: string, { publish }: Permissions): Permissions {
  const homes = sharedHomesOf(team);
  const subjects = publish.flatMap((subject) => {
    const [, operation = '', stream = ''] = /^(\$JS\.API\.STREAM\..+\.)(.+)$/.exec(subject) ?? [];
    const home = homes.get(stream);
    return home ? operation + home.name : [];
  });
  return publishing(...subjects);
}

/** `childrenByTeam` has each team that is known to start child runs. */
export function relativesOf(
  team: string,
  childrenByTeam: ReadonlyMap<string, string[]>,
): Relatives {
  const parents = [...childrenByTeam].filter(([, children]) => children.includes(team));
  return { children: childrenByTeam.get(team) ?? [], parents: parents.map(([name]) => name) };
}

/** The supervisor, the client, and one user for each role. */
export function usersOf(
  team: string,
  roles: string[],
  relatives: Relatives = { children: [], parents: [] },
): BusUser[] {
  function user(principal: Principal, parts: Permissions[]): BusUser {
    const replies = hearing(`${inboxOf(team, principal)}.>`);
    const all = [...parts, inSharedStreams(team, unionOf(parts)), replies];
    return { name: userNameOf(team, principal), principal, ...unionOf(all) };
  }

  return [
    user('supervisor', ofSupervisor(team, roles, relatives)),
    user('client', ofClient(team)),
    ...roles.map((role) => user({ role }, ofWorker(team, role))),
  ];
}
