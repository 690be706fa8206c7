import { z } from 'zod';
import { Assignment } from './assignment';
import { Board } from './boards';
import { BreakerState } from './breaker';
import { RelayedEnd, RelayedOrder } from './child-runs';
import { Command, Notice, Purge, Refusal, Reservation, Successor, Timer, Wake } from './commands';
import { StoredRunRecord } from './differences';
import type { Answer } from './events';
import { Holding, JournalRecord } from './journal';
import { Findings, Hit, Lookup } from './lookups';
import { PublishedOutcome, Question, RunSummary, StatusMark } from './outcome';
import { PermitHolders, RateState, Ticket } from './permits';
import { Replica } from './roles';
import { ScheduleState } from './schedules';
import { StoredTree, TreeLink } from './task-trees';
import { Activation } from './team';
import { Tokens } from './tokens';
import { RecallPart, ThreadLine, ThreadTurn } from './threads';
import { fingerprint } from './values';
import { EqualWrites } from './writes';

/** Stamped on every stored message. A reader refuses a later one. */
export const FORMAT_VERSION = 2;

/** A family of conditional logs, one under each `<subject>.<key>`. */
export interface LogSpec<T> {
  stream: string;
  subject: string;
  /** Each stored record is repeated under `<announceOn>.<key>`. */
  announceOn?: string;
  /** Keeps only each key's last record. */
  latestOnly?: boolean;
  /** Turns what an earlier format stored into what `schema` takes. */
  migrate?: (json: unknown, format: number) => unknown;
  schema: z.ZodType<T>;
}

/** A leased queue. Its one durable consumer has the stream's name. */
export interface QueueSpec<T> {
  stream: string;
  subject: string;
  /** Its messages follow from the logs, and are sent again if it loses them. So it need not sync. */
  isDerived?: boolean;
  /** Absent where the receiver reads the bytes itself. */
  schema?: z.ZodType<T>;
}

/** Heard by whoever listens under `<subject>.<key>` at that moment, and never stored. */
export interface BroadcastSpec<T> {
  subject: string;
  schema: z.ZodType<T>;
}

export interface Channels {
  goals: QueueSpec<Uint8Array>;
  wakes: QueueSpec<Wake>;
  /** Queued runs that lack only a supervisor with room. */
  backlog: QueueSpec<Ticket>;
  commands: QueueSpec<Command>;
  timers: QueueSpec<Timer>;
  notices: QueueSpec<Notice>;
  /** From the teams that start child runs here. */
  relay: QueueSpec<RelayedOrder>;
  /** From the teams that this one starts child runs in. */
  ends: QueueSpec<RelayedEnd>;
  work: (role: string) => QueueSpec<Assignment>;
  versions: LogSpec<Activation>;
  runs: LogSpec<StoredRunRecord>;
  successors: LogSpec<Successor>;
  /** In the stream of `successors`. */
  reservations: LogSpec<Reservation>;
  /** In the stream of `successors`. */
  schedules: LogSpec<ScheduleState>;
  /** In the stream of `successors`, which clients may read and workers may not. */
  recallParts: LogSpec<RecallPart>;
  lines: LogSpec<ThreadLine>;
  /** In the stream of `lines`, by limit. */
  permitHolders: LogSpec<PermitHolders>;
  threads: LogSpec<ThreadTurn>;
  /** In the stream of `threads`. Its key is `<limit>.<priority>`. */
  permitLines: LogSpec<Ticket>;
  summaries: LogSpec<RunSummary>;
  /** Its key is `<status>.<runId>`. */
  statuses: LogSpec<StatusMark>;
  questions: LogSpec<Question>;
  outcomes: LogSpec<PublishedOutcome>;
  roleBreakers: LogSpec<BreakerState>;
  modelBreakers: LogSpec<BreakerState>;
  /** Its key is `<runId>.<signature>`. */
  writes: LogSpec<EqualWrites>;
  /** In the stream of `writes`, by model or tool. */
  rates: LogSpec<RateState>;
  blackboards: LogSpec<Board>;
  memory: LogSpec<Board>;
  trees: LogSpec<StoredTree>;
  treeLinks: LogSpec<TreeLink>;
  /** Records that were ready together share a message, and so a sync of the disk. */
  journals: (role: string) => LogSpec<JournalRecord[]>;
  blobs: Omit<LogSpec<never>, 'schema'>;
  broadcasts: {
    rollCall: BroadcastSpec<object>;
    present: BroadcastSpec<Replica>;
    /** Its key is the role. */
    holdings: BroadcastSpec<Holding>;
    purges: BroadcastSpec<Purge>;
    /** A summary that has been removed, which no reader of its log would notice. */
    purged: BroadcastSpec<Hit>;
    refusals: BroadcastSpec<Refusal>;
    lookups: BroadcastSpec<Lookup>;
    findings: BroadcastSpec<Findings>;
    /** Its key is `<role>.<runId>`. */
    tokens: BroadcastSpec<Tokens>;
  };
}

const JournalRecords = z.array(JournalRecord);

/** Every subject and stream of one team. */
export function channelsOf(team: string): Channels {
  const root = `reeve.${team}`;

  function place(name: string): { stream: string; subject: string } {
    return { stream: `reeve_${team}_${name.replace('.', '_')}`, subject: `${root}.${name}` };
  }

  function log<T>(name: string, schema: z.ZodType<T>): LogSpec<T> {
    return { ...place(name), announceOn: `${root}.hints.${name}`, schema };
  }

  /** A family of logs that has no stream of its own. */
  function within<T>(host: string, name: string, schema: z.ZodType<T>): LogSpec<T> {
    return { ...place(host), subject: `${root}.${host}.${keyOutsideRuns(name)}`, schema };
  }

  /** A subscriber also sees appends that lose, so only what was stored reaches the public name. */
  function publicLog<T>(name: string, schema: z.ZodType<T>): LogSpec<T> {
    return {
      ...place(name),
      subject: `${root}.stored.${name}`,
      announceOn: `${root}.${name}`,
      schema,
    };
  }

  return {
    goals: place('goals'),
    wakes: { ...place('wakes'), schema: Wake },
    backlog: { ...place('backlog'), schema: Ticket },
    commands: { ...place('commands'), schema: Command },
    timers: { ...place('timers'), schema: Timer },
    notices: { ...place('notices'), schema: Notice },
    relay: { ...place('relay'), schema: RelayedOrder },
    ends: { ...place('ends'), schema: RelayedEnd },
    work: (role) => ({ ...place(`work.${role}`), schema: Assignment, isDerived: true }),
    versions: log('versions', Activation),
    runs: log('runs', StoredRunRecord),
    successors: { ...place('successors'), schema: Successor },
    reservations: within('successors', 'id', Reservation),
    schedules: within('successors', 'schedule', ScheduleState),
    recallParts: within('successors', 'recall', RecallPart),
    lines: { ...place('lines'), schema: ThreadLine, latestOnly: true },
    threads: { ...place('threads'), schema: ThreadTurn },
    permitHolders: { ...within('lines', 'permits', PermitHolders), latestOnly: true },
    permitLines: within('threads', 'permits', Ticket),
    rates: { ...within('writes', 'rates', RateState), latestOnly: true },
    summaries: { ...log('summaries', RunSummary), latestOnly: true },
    statuses: { ...place('statuses'), schema: StatusMark, latestOnly: true },
    questions: publicLog('questions', Question),
    outcomes: publicLog('outcomes', PublishedOutcome),
    roleBreakers: { ...log('breakers.role', BreakerState), latestOnly: true },
    modelBreakers: { ...log('breakers.model', BreakerState), latestOnly: true },
    writes: { ...place('writes'), schema: EqualWrites, latestOnly: true },
    blackboards: { ...place('blackboards'), schema: Board, latestOnly: true },
    memory: { ...place('memory'), schema: Board, latestOnly: true },
    trees: { ...place('trees'), schema: StoredTree, latestOnly: true },
    treeLinks: { ...place('treelinks'), schema: TreeLink },
    journals: (role) => log(`journal.${role}`, JournalRecords),
    blobs: place('blobs'),
    broadcasts: {
      rollCall: { subject: `${root}.rollcall`, schema: z.object({}) },
      present: { subject: `${root}.present`, schema: Replica },
      holdings: { subject: `${root}.holdings`, schema: Holding },
      purges: { subject: `${root}.purges`, schema: Purge },
      purged: { subject: `${root}.purged`, schema: Hit },
      refusals: { subject: `${root}.refusals`, schema: Refusal },
      lookups: { subject: `${root}.lookups`, schema: Lookup },
      findings: { subject: `${root}.findings`, schema: Findings },
      tokens: { subject: `${root}.tokens`, schema: Tokens },
    },
  };
}

export function journalKey({ runId, number }: Pick<Assignment, 'runId' | 'number'>): string {
  return `${runId}.${number}`;
}

/** Where the sender of an answer hears that it was refused. */
export function refusalKeyOf({ answerId }: Pick<Answer, 'answerId'>): string {
  return keyOutsideRuns(fingerprint(answerId));
}

/** No run can have such an id, so no purge takes what is stored under it, blobs included. */
export function keyOutsideRuns(name: string): string {
  return `=${name}`;
}
