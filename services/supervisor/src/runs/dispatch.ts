import { Bell, type Cursor } from '@reeve/bus';
import {
  formatMs,
  journalKey,
  overdueAfterMs,
  own,
  Redaction,
  type Assignment,
  type JournalRecord,
  type JournalRecordOf,
  type Stop,
  type Team,
} from '@reeve/contracts';
import {
  failureOf,
  Journal,
  roleFailureIn,
  type Entrant,
  type WorkerReport,
  type Task,
} from '@reeve/engine';
import { traceLostDelivery } from '@reeve/telemetry';
import type { Place, RoleLine } from '../load/role-lines';
import { Carrier } from './carrier';
import type { Context } from './context';
import { withHandedReceipts } from './handed-receipts';
import type { QueueWatch } from './queue-watch';

export interface Reported {
  report: WorkerReport;
  /** The size of the journal behind it. */
  bytes: number;
}

/** Other runs quote a breaker's reason, and they do not know this run's redacted values. */
function hidden(reason: string, assignment: Assignment, report: WorkerReport): string {
  const redaction = new Redaction(assignment.redaction);
  redaction.add(report.account.redacted);
  return redaction.hideText(reason);
}

/** Sends one dispatch of an assignment to its role, and follows its journal until that is over. */
export class Dispatch {
  readonly #journal = new Journal();
  readonly #cursor: Cursor<JournalRecord[]>;
  readonly #carrier: Carrier;
  readonly #queue: QueueWatch;
  readonly #entrant: Entrant;
  readonly #bell = new Bell();
  readonly #line: RoleLine;
  readonly #place: Place;
  /** When a worker first took this dispatch. */
  claimedAt?: number;
  #bytes = 0;
  /** The latest that it has heard of, stored or not. */
  #claim?: JournalRecordOf<'claim'>;
  #hasReadJournal = false;
  #isProbe = false;
  #isOverdue = false;
  #isStopped = false;
  #withdrawn?: string;
  #stopOverdueTimer?: Stop;

  constructor(
    private readonly context: Context,
    private readonly team: Team,
    private readonly task: Task,
    readonly assignment: Assignment,
    rank: number,
    /** Whether this driver has just decided on it, so that nobody has sent it and its journal is empty. */
    private readonly isNew: boolean,
  ) {
    this.#carrier = new Carrier(this.#journal, assignment.dispatch);
    this.#queue = context.queues.of(assignment.workerRole);
    const { concurrency = 1 } = own(team.roles, assignment.workerRole) ?? {};
    this.#line = context.lines.of(assignment.workerRole);
    this.#place = this.#line.join({ runId: assignment.runId, rank }, concurrency, this.#bell.ring);
    const isRetry = task.attemptsInRole > 1;
    this.#entrant = { holder: journalKey(assignment), runId: assignment.runId, isRetry };
    const journals = context.bus.journals(assignment.workerRole);
    this.#cursor = journals.cursor(journalKey(assignment), ({ record, bytes }) => {
      this.#bytes += bytes;
      this.#apply(record);
    });
  }

  /** Gives nothing if it was stopped first. */
  async run(): Promise<Reported | undefined> {
    // Thousands may wait in line, and nobody else can write to their journals.
    while (this.isNew && this.#onlyWaits()) await this.#bell.wait();

    const stopWatch = this.#cursor.watch(this.#bell.ring);
    const stopQueueWatch = this.#watchQueue();
    try {
      if (!this.isNew) await this.#cursor.catchUp();
      if (this.#carrier.claimed !== undefined) void this.#queue.check();
      this.#hasReadJournal = true;
      while (!this.#isStopped) {
        const report = this.#journal.report(this.assignment);
        if (report) {
          await this.#tellBreaker(report);
          await this.#carrier.sent?.reclaim();
          return { report, bytes: this.#bytes };
        }
        await this.#step();
      }
      return undefined;
    } finally {
      stopWatch();
      stopQueueWatch();
      this.#line.leave(this.#place);
      this.#stopOverdueTimer?.();
    }
  }

  /** Until when it may have waited for a worker that was busy. */
  queuedUntil(): number {
    if (this.claimedAt !== undefined) return this.claimedAt;
    return this.isNew || this.#hasReadJournal ? this.#line.busyAt() : this.context.bus.clock.now();
  }

  withdraw(reason: string): void {
    this.#withdrawn = reason;
    this.#bell.ring();
  }

  stop(): void {
    this.#isStopped = true;
    this.#bell.ring();
  }

  #onlyWaits(): boolean {
    return this.#place.state === 'waiting' && !this.#isStopped && !this.#seal();
  }

  #watchQueue(): Stop {
    return this.#queue.add(journalKey(this.assignment), {
      messages: () => this.#carrier.messages,
      onGone: (message) => {
        this.#carrier.noteGone(message);
        this.#bell.ring();
      },
      onHolding: (claim) => {
        const isNews = claim.dispatch === this.assignment.dispatch && this.claimedAt === undefined;
        if (isNews) this.#noteClaim(claim);
      },
    });
  }

  async #step(): Promise<void> {
    const ending = this.#seal();
    if (!ending && this.#carrier.isLost) return this.#recover();
    const seal = ending ?? (await this.#sendOnce());
    if (!seal) {
      await this.#bell.wait();
      return this.#cursor.poll();
    }
    // A worker's next append now fails, so all that the journal holds is all that it will have done.
    if (!(await this.#cursor.append([seal]))) return this.#cursor.catchUp();

    const claim = this.#claim;
    const isHeld = this.#journal.isHeld || claim !== this.#journal.claim;
    if (claim && isHeld) {
      const cause = this.#withdrawn === undefined ? 'worker_lost' : 'withdrawn';
      traceLostDelivery(this.context.bus.team, this.assignment, claim, cause);
    }
    this.#apply(seal);
    // A worker would drop it, but until then it would count as work, and scale the role up.
    const { sent } = this.#carrier;
    if (sent && !isHeld) {
      await this.context.bus.work(this.assignment.workerRole).remove(sent.message);
    }
  }

  /** Takes one step towards sending again what the queue has lost. */
  async #recover(): Promise<void> {
    const carrier = this.#carrier;
    const { claimed, mayBeHeld } = carrier;
    if (claimed !== undefined && mayBeHeld) {
      const isRenewed = await this.context.bus.work(this.assignment.workerRole).isRenewed(claimed);
      carrier.noteListening(isRenewed);
      // Silence means nothing while this replica cannot reach the bus.
      if (!isRenewed) this.#cursor.doubt();
      return this.#cursor.poll();
    }

    // A message also leaves its queue when its work is done.
    const { seq } = this.#cursor;
    await this.#cursor.catchUp();
    if (this.#cursor.seq === seq && !this.#isStopped) await this.#send({ replaces: claimed });
  }

  /** The record by which the supervisor ends the attempt, if it must. */
  #seal(): JournalRecord | undefined {
    const { assignment } = this;
    const { workerRole, timeoutMs } = assignment;
    if (this.#withdrawn !== undefined) return failureOf(assignment, 'failed', this.#withdrawn);
    if (this.#isOverdue) {
      return failureOf(
        assignment,
        'timed_out',
        `No result within ${formatMs(timeoutMs)}, and no word from its worker.`,
      );
    }

    const active = this.context.versions.active?.team ?? this.team;
    if (this.#journal.isHeld || own(active.roles, workerRole)) return undefined;
    const message = `team_changed: role ${workerRole} is no longer in the team. Rerun the goal.`;
    return failureOf(assignment, 'failed', message, 'hopeless');
  }

  /** Publishes the assignment, or gives the suspension that its role's open breaker calls for. */
  async #sendOnce(): Promise<JournalRecord | undefined> {
    const { bus, breakers } = this.context;
    const { workerRole, dispatch } = this.assignment;
    if (this.#carrier.messages.length > 0 || this.#place.state === 'waiting') return undefined;

    const admission = await breakers.enter(
      workerRole,
      this.#entrant,
      overdueAfterMs(this.assignment),
    );
    if (admission.kind === 'wait') {
      const reason =
        `Waiting for role ${workerRole}, whose breaker is open. ${admission.cause ?? ''}`.trim();
      return {
        type: 'suspension',
        dispatch,
        need: { kind: 'breaker', reason, until: admission.until },
      };
    }

    this.#isProbe = admission.kind === 'probe';
    await this.#send({ firstSentAt: this.isNew ? bus.clock.now() : undefined });
    return undefined;
  }

  async #send({
    firstSentAt,
    replaces,
  }: Pick<Assignment, 'firstSentAt' | 'replaces'>): Promise<void> {
    const { bus } = this.context;
    const { runId, number, workerRole, dispatch } = this.assignment;
    const message = await withHandedReceipts(this.context, this.team, this.task, this.assignment);
    // A predecessor may have sent it too. The first claim makes the other one a copy.
    const owner = `${runId}.sent-${number}-${dispatch}-${Math.round(bus.clock.now())}`;
    const loan = await bus.work(workerRole).lend(owner, { firstSentAt, replaces, ...message });
    this.#carrier.noteSent(loan, replaces);
  }

  /** Before the engine hears of it, so that a retry already meets the breaker that this opens. */
  async #tellBreaker(report: WorkerReport): Promise<void> {
    const isTrial = report.type === 'worker_result' || this.#isProbe;
    if (!isTrial) return;

    const { breakers, versions } = this.context;
    const { breaker } = versions.active?.team ?? this.team;
    const failure = roleFailureIn(report);
    const trial = {
      isVoid: this.#withdrawn !== undefined,
      failure: failure && hidden(failure, this.assignment, report),
      ...this.#entrant,
    };
    await breakers.record(this.assignment.workerRole, breaker, trial);
  }

  #apply(record: JournalRecord): void {
    this.#journal.apply(record);
    if (record.type === 'claim') return this.#noteClaim(record);
    if (!this.#journal.isHeld) this.#stopTiming();
  }

  #noteClaim(claim: JournalRecordOf<'claim'>): void {
    this.#claim = claim;
    if (claim.dispatch === this.assignment.dispatch) {
      this.claimedAt ??= claim.at;
      this.#line.claim(this.#place);
    }
    this.#stopTiming();
    this.#stopOverdueTimer = this.context.bus.clock.after(overdueAfterMs(this.assignment), () => {
      this.#isOverdue = true;
      this.#bell.ring();
    });
  }

  #stopTiming(): void {
    this.#stopOverdueTimer?.();
    this.#isOverdue = false;
  }
}
