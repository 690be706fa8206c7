import {
  answerRollCalls,
  Breakers,
  InTurn,
  subscribe,
  SUPERVISORS,
  Versions,
  type Bus,
  type Delivery,
  type Service,
  type Settlement,
} from '@reeve/bus';
import {
  DEFAULT_PRIORITY,
  isFinal,
  LIMITS,
  type Environment,
  type LoadedTeam,
  type Logger,
  type Notice,
  type Stop,
  type Timekeeper,
  type Ticket,
  type Wake,
} from '@reeve/contracts';
import { requireNoRestore } from './backup/unfinished';
import { takeEnd, takeOrder } from './children/relay';
import { RoleLines } from './load/role-lines';
import { Room } from './load/room';
import { RunPermits } from './load/run-permits';
import { postNotice, withLink } from './notices';
import { Sweeper } from './retention/sweeper';
import { warnOfMembersWithoutToken } from './runs/answers';
import { CommandLines } from './runs/command-lines';
import { takeCommand, takeTimer } from './runs/commands';
import { readAgainLater, sourceOf, type Context } from './runs/context';
import { Driver, type Prepare } from './runs/driver';
import { openRun, requestOf } from './runs/intake';
import { QueueWatches } from './runs/queue-watch';
import { announceRefusal } from './runs/refusals';
import { Scheduler } from './schedules/scheduler';
import { Indexer } from './search/indexer';
import { timekeeperOf } from './timekeeping';
import { holdersIn } from './token-holders';
import { Upkeep } from './upkeep';

export interface SupervisorSettings extends Pick<LoadedTeam, 'team' | 'version' | 'secrets'> {
  /** Makes this version the active one even if it has been superseded. */
  activate: boolean;
  /** Where its API tokens are. */
  environment?: Environment;
  /** Where people reach the console, for the link in a notice. */
  consoleUrl?: () => string | undefined;
  /** In place of `LIMITS.intakeBytes`. */
  intakeBytes?: number;
  /** In place of `LIMITS.indexBytes`. */
  indexBytes?: number;
}

/** One replica. It owns nothing but the leases in its hands, so any number may run and any may die. */
export class Supervisor implements Service {
  readonly subscriptions: Service['subscriptions'];
  readonly timekeeper: Timekeeper;
  readonly #context: Context;
  readonly #scheduler: Scheduler;
  readonly #sweeper: Sweeper;
  readonly #indexer: Indexer;
  readonly #room: Room;
  readonly #drivers = new Set<Driver>();
  readonly #stops: Stop[] = [];
  #isDraining = false;

  constructor(
    bus: Bus,
    logger: Logger,
    private readonly settings: SupervisorSettings,
  ) {
    const versions = new Versions(bus, () => this.#forgetStore());
    this.#room = new Room(settings.intakeBytes);
    this.#context = {
      bus,
      logger,
      holders: holdersIn(settings.environment ?? {}).filter(({ access }) => access === 'operate'),
      secrets: settings.secrets,
      joining: new InTurn(),
      commands: new CommandLines(),
      lines: new RoleLines(bus),
      queues: new QueueWatches(bus, logger),
      permits: new RunPermits(bus, versions),
      versions,
      breakers: new Breakers(bus, 'role', logger),
    };
    this.#sweeper = new Sweeper(this.#context);
    this.#indexer = new Indexer(this.#context, settings.indexBytes);
    this.#scheduler = new Scheduler(this.#context);
    this.timekeeper = timekeeperOf(this.#context, this.#scheduler);
    this.subscriptions = {
      goals: subscribe(bus.goals, 128, (goal) => this.#goal(goal)),
      wakes: subscribe(bus.wakes, 128, (wake) => this.#wake(wake)),
      backlog: subscribe(bus.backlog, 32, (ticket) => this.#admit(ticket)),
      commands: subscribe(bus.commands, 32, (command) => takeCommand(this.#context, command)),
      timers: subscribe(bus.timers, 32, (timer) => takeTimer(this.#context, timer)),
      relay: subscribe(bus.relay, 32, (order) => takeOrder(this.#context, order)),
      ends: subscribe(bus.ends, 32, (end) => takeEnd(this.#context, end)),
      notices: subscribe(bus.notices, 8, (notice) => this.#notice(notice)),
    };
  }

  async start(): Promise<void> {
    const { bus, versions, logger, holders } = this.#context;
    const { team, version, activate } = this.settings;
    warnOfMembersWithoutToken(team, holders, logger);
    bus.wire.stalls.logTo(logger);
    this.#stops.push(
      answerRollCalls(bus, SUPERVISORS, () => ({
        teamVersion: version,
        concurrency: Math.floor(LIMITS.intakeBytes / LIMITS.runOverheadBytes),
        busy: this.#drivers.size,
        held: this.#held(),
        inLine: this.#context.lines.lengths,
      })),
    );
    // Before activating, so that no replica sends work to a role that has no queue yet.
    await bus.declare(Object.keys(team.roles));
    // Each makes its queue again as soon as a restarted server is back.
    for (const role of Object.keys(team.roles)) this.#context.queues.of(role);
    await requireNoRestore(bus);
    await bus.clock.set?.();
    // Also before activating, since on a full bus activating waits for the room that purging makes.
    this.#stops.push(this.#sweeper.start());
    if (!(await versions.activate(version, team, activate))) {
      const fields = { teamVersion: version, active: versions.active?.version };
      logger.warn(
        fields,
        'This team version has been superseded, and stays so. Pass --activate to go back to it',
      );
    }
    if (this.#isDraining) return;
    // Not awaited, since the line may be long.
    this.#context.permits.grantRuns().catch((err: unknown) => {
      if (!this.#isDraining) {
        logger.warn({ err }, 'Could not start the runs that wait for limits.runs');
      }
    });
    this.#stops.push(
      versions.follow(logger, this.#scheduler.wake),
      this.#scheduler.start(),
      this.#indexer.start(),
      new Upkeep(this.#context).start(),
    );
  }

  drain(): void {
    this.#isDraining = true;
    for (const stop of this.#stops) stop();
    this.#context.breakers.stop();
    this.#room.admitAll();
    for (const driver of this.#drivers) driver.drain();
  }

  /** It keeps nothing open but the bus, which is its host's. */
  async close(): Promise<void> {}

  #held(): Record<string, number> {
    const held = new Map<string, number>();
    for (const driver of this.#drivers) {
      for (const role of driver.rolesAwaited()) held.set(role, (held.get(role) ?? 0) + 1);
    }
    return Object.fromEntries(held);
  }

  #forgetStore(): void {
    const { breakers, logger } = this.#context;
    logger.error(
      {},
      'The store of the bus was emptied. Its runs are gone, unless you restore a backup',
    );
    breakers.forget();
    this.#sweeper.startOver();
    this.#indexer.startOver();
    for (const driver of this.#drivers) driver.drain();
  }

  /**
   * A goal's own message is its run's first lease, and stays queued until the run rests. With no room
   * for it, the run is stored as queued, so that every goal can soon be read, cancelled or passed.
   */
  async #goal(delivery: Delivery<Uint8Array>): Promise<Settlement> {
    const request = requestOf(delivery);
    const source = sourceOf(delivery);
    const bytes = delivery.body.length;
    const isUrgent = (request.goal.priority ?? DEFAULT_PRIORITY) < DEFAULT_PRIORITY;
    const hasRoom = this.#room.hasPlaceFor(bytes, isUrgent);
    let leave = hasRoom ? this.#room.take(bytes) : undefined;
    try {
      return await this.#hold(
        { ...delivery, body: { runId: request.runId, lease: 1 } },
        async (log) => {
          try {
            await openRun(this.#context, log, { load: { bytes, hasRoom }, ...request }, source);
          } catch (error) {
            announceRefusal(this.#context, request.runId, source, error);
            return 'done';
          }
          // The same goal has come before, or the run has moved on to a wake.
          if (!log.isLeasedBy(source)) return 'done';
          if (log.run.status !== 'running') return undefined;

          // One that is taken over has started already, room or not.
          leave ??= this.#room.take(bytes);
          return void delivery.freeSlot();
        },
      );
    } finally {
      leave?.();
    }
  }

  /** Starts a queued run once there is room. Its ticket is then its lease. */
  async #admit(delivery: Delivery<Ticket>): Promise<Settlement> {
    const { body: ticket } = delivery;
    const source = sourceOf(delivery);
    const leave = await this.#placeFor(delivery, false);
    try {
      return await this.#hold(
        { ...delivery, body: { runId: ticket.runId, lease: 2 } },
        async (log) => {
          await log.catchUp();
          if (log.exists) await log.submitUntilTaken({ type: 'admitted' }, source);
          if (log.isLeasedBy(source)) return void delivery.freeSlot();

          const settlement = log.exists ? 'done' : readAgainLater(delivery);
          const isOver = log.exists ? isFinal(log.run.status) : settlement === 'done';
          if (isOver) await this.#context.permits.release(ticket);
          return settlement;
        },
      );
    } finally {
      leave();
    }
  }

  async #wake(delivery: Delivery<Wake>): Promise<Settlement> {
    const leave = await this.#placeFor(delivery, true);
    try {
      return await this.#hold(delivery, async (log) => {
        await log.catchUp();
        const isNamed = log.exists && log.run.lease >= delivery.body.lease;
        return isNamed ? void delivery.freeSlot() : readAgainLater(delivery);
      });
    } finally {
      leave();
    }
  }

  /** A run that is taken over has started already, and does not wait. */
  async #placeFor(lease: Delivery<{ bytes?: number }>, isUrgent: boolean): Promise<Stop> {
    const { bytes = 0 } = lease.body;
    const isPrompt = lease.delivery > 1 || this.#isDraining;
    return isPrompt ? this.#room.take(bytes) : this.#room.waitFor(bytes, isUrgent);
  }

  #notice(delivery: Delivery<Notice>): Promise<Settlement> {
    const { versions, logger } = this.#context;
    const linked = { ...delivery, body: withLink(delivery.body, this.settings.consoleUrl?.()) };
    return postNotice(linked, versions.active?.team.notify, process.env, logger);
  }

  async #hold(lease: Delivery<Wake>, prepare: Prepare): Promise<Settlement> {
    if (this.#isDraining) return { retryInMs: 0 };

    const driver = new Driver(this.#context, lease);
    this.#drivers.add(driver);
    try {
      return await driver.drive(prepare);
    } finally {
      this.#drivers.delete(driver);
    }
  }
}
