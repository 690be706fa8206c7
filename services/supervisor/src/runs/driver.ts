import { Bell, type Delivery, type Settlement } from '@reeve/bus';
import type { Assignment, RunRecord, Stop, Team, Wake } from '@reeve/contracts';
import { nextDeadline, rankOfWork, type LaterInput } from '@reeve/engine';
import { postOrders } from '../children/post';
import { Announcer } from './announcer';
import { isSameMessage, sourceOf, UNREADABLE_RETRY_MS, type Context, type Source } from './context';
import { Dispatch, type Reported } from './dispatch';
import { indexInheritedWrites } from './inherited-writes';
import { RunLog } from './run-log';

/** Reports that arrive together share one append, up to this much. */
const BYTES_PER_APPEND = 16 * 1024 * 1024;

/** A report waits this long for those of the run's other tasks, which may be just behind it. */
const GATHERING_MS = 3;

/** A run that ends sooner is never announced as running, which saves it a stored message. */
const UNANNOUNCED_MS = 500;

/** A shorter wait for a worker is not worth an event. */
const SHORTEST_QUEUE_TIME_MS = 100;
/** How often a run that is past its time looks whether it still waits behind a backlog. */
const BACKLOG_POLL_MS = 500;
/** Learning whether a role's workers are busy takes a roll call. */
const ROLL_CALL_GRACE_MS = 2500;

/** Fills the log. It gives the message's settlement if there turns out to be nothing to drive. */
export type Prepare = (log: RunLog) => Promise<Settlement | undefined>;

function isSameDispatch(one: Assignment, other: Assignment | undefined): boolean {
  return one.number === other?.number && one.dispatch === other.dispatch;
}

/**
 * Drives one run for as long as it holds its lease. All that it publishes follows from the log, so a
 * successor that reads the log does whatever this one did not get to.
 */
export class Driver {
  readonly #log: RunLog;
  readonly #announcer: Announcer;
  readonly #source: Source;
  readonly #bell = new Bell();
  readonly #dispatches = new Map<string, Dispatch>();
  /** Tasks whose attempt may have changed since their dispatch was last looked at. */
  readonly #touched = new Set<string>();
  /** Those of them whose assignment this very driver has decided on. */
  readonly #assigned = new Set<string>();
  /** The role of each task that waits behind a breaker. */
  readonly #held = new Map<string, string>();
  readonly #reports: Reported[] = [];
  #firstReportAt = 0;
  #alarm?: { at: number; stop: Stop };
  #failure?: { error: unknown };
  /** How to give way, once there is a reason to. */
  #giveWay?: Settlement;
  #decidedLast = false;
  #isYoung = true;

  constructor(
    private readonly context: Context,
    private readonly lease: Delivery<Wake>,
  ) {
    this.#source = sourceOf(lease);
    this.#log = new RunLog(context, lease.body.runId, (record) => this.#note(record));
    this.#announcer = new Announcer(context, this.#log);
  }

  async drive(prepare: Prepare): Promise<Settlement> {
    const stopWatch = this.#log.watch(this.#bell.ring);
    const stopAging = this.context.bus.clock.after(UNANNOUNCED_MS, () => {
      this.#isYoung = false;
      this.#bell.ring();
    });
    try {
      return (await prepare(this.#log)) ?? (await this.#loop(await this.#log.team()));
    } finally {
      stopWatch();
      stopAging();
      this.#alarm?.stop();
      for (const dispatch of this.#dispatches.values()) dispatch.stop();
    }
  }

  /** Hands the run to another replica. */
  drain(): void {
    this.#giveWay ??= { retryInMs: 0 };
    this.#bell.ring();
  }

  /** One entry for each assignment that a breaker keeps out of its role's queue. */
  rolesAwaited(): Iterable<string> {
    return this.#held.values();
  }

  async #loop(team: Team): Promise<Settlement> {
    const opened = this.#log.run;
    if (opened.status === 'running') await indexInheritedWrites(this.context.bus, team, opened);
    for (;;) {
      const { run } = this.#log;
      // The lease has passed to a wake, or this one was released: the log shows either.
      if (run.lease > this.lease.body.lease) return 'done';
      if (run.status !== 'running') return this.#rest(team);
      if (this.#giveWay) return this.#giveWay;
      if (this.#failure) throw this.#failure.error;

      this.#syncDispatches(team);
      // Until it is announced, a run is listed by its goal in the queue, which a rerun or a child does not have.
      const isListed = run.lease === 1 && !(run.start.inheritance ?? run.start.parent);
      const canWait = this.#isYoung && isListed && run.questionsAsked === 0;
      if (!canWait) await this.#announcer.announce(team);
      if (await this.#submitNews()) continue;

      this.#setAlarm();
      await this.#bell.wait();
      await this.#log.poll();
    }
  }

  /** Announces a run that has ended, or waits for a person. */
  async #rest(team: Team): Promise<Settlement> {
    // What another replica decided may be old news, and the run purged since.
    if (!this.#decidedLast) {
      if (await this.#announcer.hasAnnouncedEnd()) return 'done';
      if (!(await this.#log.isStillStored())) return { retryInMs: UNREADABLE_RETRY_MS };
    }
    await this.#announcer.announce(team);
    return 'done';
  }

  #reportsDueAt(): number {
    if (this.#reports.length === 0) return Infinity;
    return this.#reports.length < this.#dispatches.size ? this.#firstReportAt + GATHERING_MS : 0;
  }

  /** The first reports that fit one append. One always does. */
  #nextBatch(): LaterInput[] {
    const batch: LaterInput[] = [];
    let total = 0;
    for (const { report, bytes } of this.#reports) {
      total += bytes;
      if (total > BYTES_PER_APPEND && batch.length > 0) break;
      batch.push(report);
    }
    return batch;
  }

  /** Whether there was anything to tell the engine. */
  async #submitNews(): Promise<boolean> {
    const posted = await postOrders(this.context.bus, this.#log);
    const isDue = this.context.bus.clock.now() >= (this.#deadline() ?? Infinity);
    const hasReports = this.context.bus.clock.now() >= this.#reportsDueAt();
    if (!hasReports && posted.length === 0 && !isDue) return false;

    const batch = this.#nextBatch();
    const queueTimeMs = this.#queueTimeMs();
    const until = this.#log.run.idleSince + queueTimeMs;
    const inputs: LaterInput[] = [
      ...(queueTimeMs > 0 ? [{ type: 'queue_time', until } as const] : []),
      ...batch,
      ...posted,
      ...(isDue ? [{ type: 'deadline' } as const] : []),
    ];

    if (await this.#log.submit(inputs, this.#source)) this.#reports.splice(0, batch.length);
    return true;
  }

  /** How long all of the run's assignments have waited for busy workers, since the engine last heard. */
  #queueTimeMs(): number {
    if (this.context.bus.clock.now() - this.#log.run.idleSince < SHORTEST_QUEUE_TIME_MS) return 0;
    const dispatches = [...this.#dispatches.values()];
    const claimed = dispatches.filter(({ claimedAt }) => claimedAt !== undefined);
    const times = (claimed.length > 0 ? claimed : dispatches).map((one) => one.queuedUntil());
    const until = times.reduce(
      (one, other) => (claimed.length > 0 ? Math.min : Math.max)(one, other),
      times[0] ?? 0,
    );
    const ms = until - this.#log.run.idleSince;
    return ms >= SHORTEST_QUEUE_TIME_MS ? ms : 0;
  }

  /** The engine's next deadline, put off for as long as the run only waits behind a backlog. */
  #deadline(): number | undefined {
    const { run } = this.#log;
    const now = this.context.bus.clock.now();
    const logged = nextDeadline(run);
    if (logged === undefined || now < logged) return logged;

    const isQueued = [...this.#dispatches.values()].every(
      ({ claimedAt }) => claimedAt === undefined,
    );
    const graceMs = isQueued && this.#dispatches.size > 0 ? ROLL_CALL_GRACE_MS : 0;
    const at = nextDeadline(run, this.#queueTimeMs() + graceMs) ?? logged;
    return at > now && graceMs > 0 ? Math.min(at, now + BACKLOG_POLL_MS) : at;
  }

  #syncDispatches(team: Team): void {
    const { run, restoredAt } = this.#log;
    for (const taskId of this.#touched) {
      const task = run.tasks.get(taskId);
      const attempt = task && run.dispatched.has(task) ? task.attempt : undefined;
      const paused = task?.state === 'waiting' ? task.attempt : undefined;
      if (paused?.need?.kind === 'breaker') this.#held.set(taskId, paused.assignment.workerRole);
      else this.#held.delete(taskId);

      let dispatch = this.#dispatches.get(taskId);
      if (dispatch && !isSameDispatch(dispatch.assignment, attempt?.assignment)) {
        dispatch.stop();
        this.#dispatches.delete(taskId);
        dispatch = undefined;
      }
      if (!task || !attempt) continue;

      const isStarted = dispatch !== undefined;
      const assignment =
        restoredAt === undefined ? attempt.assignment : { ...attempt.assignment, restoredAt };
      const isNew =
        this.#assigned.has(taskId) && assignment.dispatch === 1 && restoredAt === undefined;
      dispatch ??= new Dispatch(this.context, team, task, assignment, rankOfWork(run, task), isNew);
      if (attempt.withdrawn !== undefined) dispatch.withdraw(attempt.withdrawn);
      if (!isStarted) this.#start(dispatch);
    }
    this.#touched.clear();
    this.#assigned.clear();
  }

  #start(dispatch: Dispatch): void {
    this.#dispatches.set(dispatch.assignment.taskId, dispatch);
    dispatch
      .run()
      .then((reported) => {
        if (this.#reports.length === 0) this.#firstReportAt = this.context.bus.clock.now();
        if (reported) this.#reports.push(reported);
      })
      .catch((error: unknown) => (this.#failure ??= { error }))
      .finally(this.#bell.ring);
  }

  #setAlarm(): void {
    const { clock } = this.context.bus;
    const at = Math.min(this.#deadline() ?? Infinity, this.#reportsDueAt());
    if (at === this.#alarm?.at) return;

    this.#alarm?.stop();
    this.#alarm = undefined;
    if (at === Infinity) return;
    const stop = clock.after(at - clock.now(), () => {
      this.#alarm = undefined;
      this.#bell.ring();
    });
    this.#alarm = { at, stop };
  }

  #note({ events, source }: RunRecord): void {
    const mine = this.#source;
    this.#decidedLast = isSameMessage(source, mine) && source.delivery === mine.delivery;
    for (const event of events) {
      if ('taskId' in event && event.taskId !== undefined) this.#touched.add(event.taskId);
      if (event.type !== 'assignment') continue;
      if (this.#decidedLast) this.#assigned.add(event.taskId);
      else this.#assigned.delete(event.taskId);
    }

    // A crash can publish a wake twice, and a freeze can leave two holders of one. The later one stays.
    if (source.queue !== mine.queue) return;
    if (source.message > mine.message) this.#giveWay = 'done';
    else if (source.message === mine.message && source.delivery > mine.delivery) {
      this.#giveWay ??= 'abandon';
    }
  }
}
