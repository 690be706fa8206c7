import { randomBytes } from 'node:crypto';
import {
  breakerStatuses,
  Bus,
  ForbiddenError,
  JetStreamWire,
  Versions,
  type BusAddress,
  type Principal,
} from '@reeve/bus';
import {
  asStored,
  describeIssues,
  Goal,
  parseAnySize,
  RequestError,
  RunId,
  systemClock,
  type Activation,
  type BreakerStatus,
  type Change,
  type Clock,
  type GoalRequest,
  type LoggedEvent,
  type Outcome,
  type Page,
  type Question,
  type Receipt,
  type RerunPlan,
  type RoleStatus,
  type RunRecord,
  type RunsQuery,
  type RunSummary,
  type ScheduleStatus,
  type SearchQuery,
  type Secrets,
  type SignalReceipt,
  type SlowCall,
  type Stop,
  type Team,
  type Tokens,
  type TranscriptTurn,
} from '@reeve/contracts';
import {
  applyChanges,
  checkedUploads,
  diffOf,
  Store,
  type DiffStyle,
  type FilePatch,
  type Unapplied,
} from '@reeve/workspace';
import { EventFeed } from './event-feed';
import { findRun, requireStarted, type Sources } from './find-run';
import { untilAtRest, type FollowOptions } from './following';
import { receiptsBehind } from './journals';
import {
  firstOf,
  latestRuns,
  NO_PAGE,
  openQuestions,
  orElse,
  type QuestionFilter,
  type RunFilter,
} from './listings';
import { outcomeSoFar, upToDate } from './outcomes';
import { freeId, purgeEnded } from './purge';
import { QueuedGoals } from './queued-goals';
import { planRerun } from './rerun-plan';
import { roleStatuses, slowCallsOfRun } from './roles';
import { scheduleStatuses } from './schedules';
import { signalRun, stateOfSignal, type GivenSignal, type SignalState } from './signals';
import {
  answerQuestion,
  cancelRun,
  startRerun,
  type CancelOptions,
  type GivenAnswer,
} from './steering';
import { submitGoal, type SubmitOptions } from './submission';
import { ToolHistory } from './tool-inputs';
import { turnsOf, type TranscriptOptions } from './transcripts';

/** Long enough for a restart or an election, after which a person should hear of it. */
const PATIENCE_MS = 15_000;

export interface ConnectOptions {
  /** Whose credentials `address` holds. */
  principal?: Principal;
  /** How long a request waits for a bus that is away. */
  patienceMs?: number;
  clock?: Clock;
  /** The supervisor's. Without them, a listing shows no label that it had to work out itself. */
  secrets?: Secrets;
}

/** What every front end does to a team. It reads logs, reserves ids and publishes to queues. */
export class Client {
  readonly #sources: Sources;

  static async connect(
    address: BusAddress,
    team: string,
    {
      principal = 'client',
      patienceMs = PATIENCE_MS,
      clock = systemClock,
      secrets,
    }: ConnectOptions = {},
  ): Promise<Client> {
    const wire = await JetStreamWire.connect(address, { team, principal, patienceMs });
    return new Client(new Bus(wire, team, clock), secrets);
  }

  constructor(
    readonly bus: Bus,
    secrets?: Secrets,
  ) {
    const versions = new Versions(bus);
    this.#sources = {
      bus,
      queue: new QueuedGoals(bus),
      versions,
      tools: new ToolHistory(versions),
      secrets,
    };
  }

  /** Gives the run's id, once the bus has stored the goal. Only the same goal may use that id again. */
  async submit(request: GoalRequest | Goal, options: SubmitOptions = {}): Promise<string> {
    const { attachments = [], ...rest } = request;
    const { data: goal, error } = parseAnySize(Goal, asStored('The goal', rest));
    if (!goal) {
      throw new RequestError('invalid', `The goal is not valid: ${describeIssues(error)}.`);
    }

    const id = goal.id ?? this.#newRunId();
    await submitGoal(this.#sources, id, goal, await checkedUploads(attachments), options);
    return id;
  }

  /** The outcome so far. */
  outcome(runId: string): Promise<Outcome> {
    return outcomeSoFar(this.#sources, runId);
  }

  /** What accepted results have changed so far, as one patch for each file. */
  async *diff(runId: string, style: DiffStyle): AsyncGenerator<FilePatch> {
    yield* diffOf(this.#storeOf(runId), await this.#changesOf(runId), style);
  }

  /** Writes all those changes to a directory, or none. Gives the ones that stood in the way. */
  async apply(runId: string, directory: string): Promise<Unapplied[]> {
    return applyChanges(this.#storeOf(runId), await this.#changesOf(runId), directory);
  }

  async events(runId: string): Promise<LoggedEvent[]> {
    const records: LoggedEvent[][] = [];
    await findRun(this.#sources, runId, (events) => records.push(events));
    return records.flat();
  }

  /** A run's records, with the version of the team that decided them. */
  async log(runId: string): Promise<{ version: string; team: Team; records: RunRecord[] }> {
    const version = (await requireStarted(this.#sources, runId)).run.start.teamVersion;
    const records: RunRecord[] = [];
    for await (const { record } of this.bus.runs.entries(runId)) records.push(record);
    return { version, team: await this.#sources.versions.team(version), records };
  }

  /** Resolves when the run has ended or can only wait for a person, and that has been announced. */
  async follow(runId: string, { onTokens, ...options }: FollowOptions = {}): Promise<Outcome> {
    const stopListening = onTokens && this.onTokens(runId, onTokens);
    const outcome = await untilAtRest(this.#sources, runId, options).finally(stopListening);
    return upToDate(this.#sources, outcome);
  }

  /** A run's events at the reader's own pace, from its start or `after` one of them. */
  async feed(runId: string, { after }: { after?: string } = {}): Promise<EventFeed> {
    const hasLog = RunId.safeParse(runId).success && (await this.bus.runs.startOf(runId));
    if (!hasLog) await findRun(this.#sources, runId);

    const feed = new EventFeed(this.bus, runId);
    if (after !== undefined) await feed.skipTo(after);
    return feed;
  }

  /** What models write from now on, if the goal asked to `stream`. */
  onTokens(runId: string, listener: (tokens: Tokens) => void): Stop {
    if (!RunId.safeParse(runId).success) return () => undefined;
    return this.bus.tokens.listen(`*.${runId}`, listener);
  }

  /** The version that new runs use. There is none until a supervisor has run. */
  async activeVersion(): Promise<Activation | undefined> {
    await orElse(this.#sources.versions.refresh(), undefined);
    return this.#sources.versions.active;
  }

  /** The active version, for a request that cannot do without one. */
  async team(): Promise<Activation> {
    const active = await this.activeVersion();
    if (active) return active;
    throw new RequestError(
      'unavailable',
      `Team ${this.bus.team} has no version on this bus. Start its supervisor.`,
    );
  }

  /** One read, however long the run. It may lag the log, and a run that has only just started has none. */
  async summary(runId: string): Promise<RunSummary | undefined> {
    if (!RunId.safeParse(runId).success) return undefined;
    return (await this.bus.summaries.last(runId))?.record;
  }

  runs(most: number, query: SearchQuery & Pick<RunsQuery, 'status'> = {}): Promise<RunSummary[]> {
    return firstOf(most, (limit, cursor) => this.runPage({ ...query, limit, cursor }));
  }

  runPage(query: RunFilter): Promise<Page<RunSummary>> {
    return orElse(latestRuns(this.#sources, query), NO_PAGE);
  }

  inbox(most: number, query: SearchQuery = {}): Promise<Question[]> {
    return firstOf(most, (limit, cursor) => this.questionPage({ ...query, limit, cursor }));
  }

  async questionPage(query: QuestionFilter): Promise<Page<Question>> {
    const page = await orElse(openQuestions(this.#sources, query), NO_PAGE);
    return { ...page, items: await this.#sources.tools.marked(page.items) };
  }

  /** Those of the attempt that waits for the answer, if one does. Only a supervisor may read journals. */
  receiptsBehind(questionId: string): Promise<Receipt[]> {
    return receiptsBehind(this.#sources, questionId);
  }

  /** What the run's models were sent and what they said. It needs a supervisor's login. */
  async *transcript(
    runId: string,
    options: TranscriptOptions = {},
  ): AsyncGenerator<TranscriptTurn> {
    try {
      yield* turnsOf(this.bus, await this.log(runId), options);
    } catch (error) {
      if (!(error instanceof ForbiddenError)) throw error;
      throw new RequestError(
        'forbidden',
        `This NATS user may not read transcripts. Connect as ${this.bus.team}.supervisor, or use the HTTP API with an operator's token.`,
      );
    }
  }

  breakers(): Promise<BreakerStatus[]> {
    return orElse(breakerStatuses(this.bus, this.#sources.versions), []);
  }

  roles(): Promise<RoleStatus[]> {
    return orElse(roleStatuses(this.bus, this.#sources.versions), []);
  }

  slowCalls(runId: string): Promise<SlowCall[]> {
    return orElse(slowCallsOfRun(this.bus, this.#sources.versions, runId), []);
  }

  schedules(): Promise<ScheduleStatus[]> {
    return orElse(scheduleStatuses(this.bus, this.#sources.versions), []);
  }

  /** Gives the run's id. Of several answers to one question the first to close it wins, and later ones throw. */
  answer(given: GivenAnswer): Promise<string> {
    return answerQuestion(this.#sources, given);
  }

  /** Resolves once the run, or the one task, is stopping. A queued goal gets a while to start first. */
  cancel(runId: string, options: CancelOptions = {}): Promise<void> {
    return cancelRun(this.#sources, runId, options);
  }

  /** Resolves once the signal is in the run's log, or queued for a supervisor that is not there yet. */
  signal(runId: string, given: GivenSignal): Promise<SignalReceipt> {
    return signalRun(this.#sources, runId, given);
  }

  /** What the run would make of the signal now. It sends nothing. */
  stateOfSignal(runId: string, given: GivenSignal): Promise<SignalState> {
    return stateOfSignal(this.#sources, runId, given);
  }

  /**
   * Gives the id of a new run, which reuses what still holds of this one or of its latest rerun.
   * Callers that name the same new id, `as`, share one rerun.
   */
  async rerun(
    runId: string,
    {
      from = [],
      as = this.#newRunId(),
      by,
    }: { from?: string | string[]; as?: string; by?: string } = {},
  ): Promise<string> {
    const { error } = RunId.safeParse(as);
    if (error) throw new RequestError('invalid', `The id is not valid: ${describeIssues(error)}.`);

    await requireStarted(this.#sources, runId);
    const { team } = await this.team();
    await startRerun(this.#sources, team, { runId, as, from: [from].flat(), by });
    return as;
  }

  /** What `rerun` would do again. It starts nothing. */
  async planRerun(runId: string, from: string | string[] = []): Promise<RerunPlan> {
    return planRerun(this.#sources, await this.team(), runId, [from].flat());
  }

  /** Erases all that is stored of an ended run, or the marker of an erased one, which frees its id. */
  async purge(runId: string): Promise<void> {
    const summary = await this.summary(runId);
    return summary ? purgeEnded(this.bus, summary) : freeId(this.#sources, runId);
  }

  close(): Promise<void> {
    return this.bus.wire.close();
  }

  #storeOf(runId: string): Store {
    return new Store(this.bus.blobs, runId);
  }

  async #changesOf(runId: string): Promise<Change[]> {
    const { run } = await findRun(this.#sources, runId);
    return run?.files.changes ?? [];
  }

  /** Sorts by time, and never starts with a dash, which a shell would take for a flag. */
  #newRunId(): string {
    return `${this.bus.clock.now().toString(36)}-${randomBytes(5).toString('hex')}`;
  }
}
