import {
  channelsOf,
  type Activation,
  type Assignment,
  type Board,
  type BreakerKind,
  type BreakerState,
  type Channels,
  type Clock,
  type Command,
  type EqualWrites,
  type Findings,
  type Hit,
  type Holding,
  type LogSpec,
  type Lookup,
  type Notice,
  type PermitHolders,
  type PublishedOutcome,
  type Purge,
  type Question,
  type QueueSpec,
  type RateState,
  type Refusal,
  type RelayedEnd,
  type RelayedOrder,
  type Replica,
  type Reservation,
  type RunSummary,
  type ScheduleState,
  type StatusMark,
  type StoredTree,
  type Successor,
  type ThreadLine,
  type ThreadTurn,
  type Ticket,
  type Timer,
  type Tokens,
  type TreeLink,
  type Wake,
} from '@reeve/contracts';
import { Blobs } from './blobs';
import { Broadcast } from './broadcast';
import { Codec } from './codec';
import { migrateJournal, migrateRun } from './format-1';
import { Journals } from './journals';
import { Log } from './log';
import { Queue } from './queue';
import { Recalls } from './recalls';
import { RunLogs } from './run-logs';
import type { LogPlace, QueuePlace, Wire } from './wire';

/** One team's logs and queues. */
export class Bus {
  readonly goals: Queue<Uint8Array>;
  readonly wakes: Queue<Wake>;
  readonly backlog: Queue<Ticket>;
  readonly commands: Queue<Command>;
  readonly timers: Queue<Timer>;
  readonly notices: Queue<Notice>;
  readonly relay: Queue<RelayedOrder>;
  readonly ends: Queue<RelayedEnd>;
  readonly versions: Log<Activation>;
  readonly runs: RunLogs;
  readonly successors: Log<Successor>;
  readonly reservations: Log<Reservation>;
  readonly schedules: Log<ScheduleState>;
  readonly lines: Log<ThreadLine>;
  readonly threads: Log<ThreadTurn>;
  readonly recalls: Recalls;
  readonly permitHolders: Log<PermitHolders>;
  readonly permitLines: Log<Ticket>;
  readonly rates: Log<RateState>;
  readonly summaries: Log<RunSummary>;
  readonly statuses: Log<StatusMark>;
  readonly questions: Log<Question>;
  readonly outcomes: Log<PublishedOutcome>;
  readonly breakers: Record<BreakerKind, Log<BreakerState>>;
  readonly writes: Log<EqualWrites>;
  readonly blackboards: Log<Board>;
  readonly memory: Log<Board>;
  readonly trees: Log<StoredTree>;
  readonly treeLinks: Log<TreeLink>;
  readonly blobs: Blobs;
  readonly rollCall: Broadcast<object>;
  readonly present: Broadcast<Replica>;
  readonly holdings: Broadcast<Holding>;
  readonly purges: Broadcast<Purge>;
  readonly purged: Broadcast<Hit>;
  readonly refusals: Broadcast<Refusal>;
  readonly lookups: Broadcast<Lookup>;
  readonly findings: Broadcast<Findings>;
  readonly tokens: Broadcast<Tokens>;
  readonly #channels: Channels;
  readonly #codec: Codec;
  readonly #roles = new Map<string, { work: Queue<Assignment>; journals: Journals }>();

  constructor(
    readonly wire: Wire,
    readonly team: string,
    readonly clock: Clock,
  ) {
    const channels = channelsOf(team);
    this.#channels = channels;
    this.blobs = new Blobs(wire, channels.blobs);
    this.#codec = new Codec(wire, this.blobs);
    this.goals = this.#queue(channels.goals);
    this.wakes = this.#queue(channels.wakes);
    this.backlog = this.#queue(channels.backlog);
    this.commands = this.#queue(channels.commands);
    this.timers = this.#queue(channels.timers);
    this.notices = this.#queue(channels.notices);
    this.relay = this.#queue(channels.relay);
    this.ends = this.#queue(channels.ends);
    this.versions = this.#log(channels.versions);
    this.recalls = new Recalls(this.#log(channels.recallParts), this.blobs);
    const runs = { ...channels.runs, migrate: migrateRun };
    this.runs = new RunLogs(wire, this.#codec, clock, runs, this.recalls);
    this.successors = this.#log(channels.successors);
    this.reservations = this.#log(channels.reservations);
    this.schedules = this.#log(channels.schedules);
    this.lines = this.#log(channels.lines);
    this.threads = this.#log(channels.threads);
    this.permitHolders = this.#log(channels.permitHolders);
    this.permitLines = this.#log(channels.permitLines);
    this.rates = this.#log(channels.rates);
    this.summaries = this.#log(channels.summaries);
    this.statuses = this.#log(channels.statuses);
    this.questions = this.#log(channels.questions);
    this.outcomes = this.#log(channels.outcomes);
    this.writes = this.#log(channels.writes);
    this.blackboards = this.#log(channels.blackboards);
    this.memory = this.#log(channels.memory);
    this.trees = this.#log(channels.trees);
    this.treeLinks = this.#log(channels.treeLinks);
    this.rollCall = new Broadcast(wire, channels.broadcasts.rollCall);
    this.present = new Broadcast(wire, channels.broadcasts.present);
    this.holdings = new Broadcast(wire, channels.broadcasts.holdings);
    this.purges = new Broadcast(wire, channels.broadcasts.purges);
    this.purged = new Broadcast(wire, channels.broadcasts.purged);
    this.refusals = new Broadcast(wire, channels.broadcasts.refusals);
    this.lookups = new Broadcast(wire, channels.broadcasts.lookups);
    this.findings = new Broadcast(wire, channels.broadcasts.findings);
    this.tokens = new Broadcast(wire, channels.broadcasts.tokens);
    this.breakers = {
      role: this.#log(channels.roleBreakers),
      model: this.#log(channels.modelBreakers),
    };
  }

  /** Another team's, over the same connection. */
  of(team: string): Bus {
    return new Bus(this.wire, team, this.clock);
  }

  work(role: string): Queue<Assignment> {
    return this.#ofRole(role).work;
  }

  journals(role: string): Journals {
    return this.#ofRole(role).journals;
  }

  /** Everywhere that a team with these roles stores anything. */
  places(roles: string[]): { logs: LogPlace[]; queues: QueuePlace[] } {
    const { broadcasts, reservations, schedules, ...rest } = this.#channels;
    const { permitHolders, permitLines, rates, recallParts, ...stored } = rest;
    const {
      goals,
      wakes,
      backlog,
      commands,
      timers,
      notices,
      relay,
      ends,
      work,
      journals,
      ...logs
    } = stored;
    return {
      logs: [...Object.values(logs), ...roles.map(journals)],
      queues: [goals, wakes, backlog, commands, timers, notices, relay, ends, ...roles.map(work)],
    };
  }

  /** Creates whatever is missing. Queues come last: whoever finds one can count on the logs. */
  async declare(roles: string[]): Promise<void> {
    const { logs, queues } = this.places(roles);
    await Promise.all(logs.map((log) => this.wire.declareLog(log)));
    await Promise.all(queues.map((queue) => this.wire.declareQueue(queue)));
  }

  #ofRole(role: string): { work: Queue<Assignment>; journals: Journals } {
    const channels = this.#roles.get(role) ?? {
      work: this.#queue(this.#channels.work(role)),
      journals: new Journals(
        this.#log({ ...this.#channels.journals(role), migrate: migrateJournal }),
      ),
    };
    this.#roles.set(role, channels);
    return channels;
  }

  #log<T>(spec: LogSpec<T>): Log<T> {
    return new Log(this.wire, this.#codec, this.clock, spec);
  }

  #queue<T>(spec: QueueSpec<T>): Queue<T> {
    return new Queue(this.wire, this.#codec, spec);
  }
}
