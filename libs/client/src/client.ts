import { randomBytes, randomUUID } from 'node:crypto';
import {
  breakerStatuses,
  Bus,
  BusFullError,
  JetStreamWire,
  MissingStreamError,
  Versions,
  type BusAddress,
  type Principal,
} from '@reeve/bus';
import {
  asStored,
  describeIssues,
  Goal,
  isFinal,
  journalKey,
  RequestError,
  RunId,
  runOfQuestion,
  systemClock,
  type Activation,
  type Answer,
  type BreakerStatus,
  type Change,
  type Command,
  type GoalRequest,
  type LoggedEvent,
  type Outcome,
  type Page,
  type PageQuery,
  type Question,
  type Receipt,
  type RoleStatus,
  type RunRecord,
  type RunsQuery,
  type RunSummary,
  type Stop,
  type Team,
  type Tokens,
} from '@reeve/contracts';
import {
  Journal,
  outcomeOf,
  refusalOfAnswer,
  refusalOfCancel,
  refusalOfRerun,
  type Run,
} from '@reeve/engine';
import {
  applyChanges,
  diffOf,
  Store,
  takeSnapshot,
  type DiffStyle,
  type Unapplied,
} from '@reeve/workspace';
import { EventFeed } from './event-feed';
import { latestRuns, NO_PAGE, openQuestions, orElse } from './listings';
import { askToPurge, notEnded } from './purge';
import { QueuedGoals, type QueuedGoal } from './queued-goals';
import { refuseIf } from './refusals';
import { roleStatuses } from './roles';
import { RunReader } from './run-reader';

/** Long enough for a restart or an election, after which a person should hear of it. */
const PATIENCE_MS = 15_000;
const START_WAIT_MS = 10_000;
const COMMAND_WAIT_MS = 30_000;

export interface ConnectOptions {
  /** Whose credentials `address` holds. */
  principal?: Principal;
  /** How long a request waits for a bus that is away. */
  patienceMs?: number;
}

export interface SubmitOptions {
  traceparent?: string;
  /** Its files are uploaded first, as the run's workspace. */
  directory?: string;
}

export interface FollowOptions {
  signal?: AbortSignal;
  /** `outcome` walks every task, so call it once a frame rather than once an event. */
  onProgress?(events: LoggedEvent[], outcome: () => Outcome): void;
  /** What models write, if the goal asked to `stream`. Pieces may be lost, and none is repeated. */
  onTokens?: (tokens: Tokens) => void;
}

function requireRunOf(questionId: string): string {
  const runId = runOfQuestion(questionId);
  if (runId) return runId;
  throw new RequestError(
    'unknown',
    `"${questionId}" is not a question's id. "reeve inbox" lists them.`,
  );
}

/** What every front end does to a team. It only reads logs and publishes to queues. */
export class Client {
  readonly #versions: Versions;
  readonly #queue: QueuedGoals;

  static async connect(
    address: BusAddress,
    team: string,
    { principal = 'client', patienceMs = PATIENCE_MS }: ConnectOptions = {},
  ): Promise<Client> {
    const wire = await JetStreamWire.connect(address, { team, principal, patienceMs });
    return new Client(new Bus(wire, team, systemClock));
  }

  constructor(readonly bus: Bus) {
    this.#versions = new Versions(bus);
    this.#queue = new QueuedGoals(bus);
  }

  /** Gives the run's id, once the bus has stored the goal. Submitting that id again is the same run. */
  async submit(
    request: GoalRequest,
    { traceparent, directory }: SubmitOptions = {},
  ): Promise<string> {
    const { data: goal, error } = Goal.safeParse(asStored('The goal', request));
    if (!goal) {
      throw new RequestError('invalid', `The goal is not valid: ${describeIssues(error)}.`);
    }

    const id = goal.id ?? this.#newRunId();
    const isHeaderSafe = traceparent !== undefined && /^[\w-]+$/.test(traceparent);
    try {
      const workspace =
        directory === undefined ? goal.workspace : await takeSnapshot(this.#storeOf(id), directory);
      await this.#queue.add({ ...goal, id, workspace }, isHeaderSafe ? { traceparent } : {});
    } catch (error) {
      // Its first chunks may be what has filled the bus.
      if (error instanceof BusFullError) this.bus.purges.send(id, { runId: id });
      throw error;
    }
    return id;
  }

  /** The outcome so far. */
  async outcome(runId: string): Promise<Outcome> {
    const found = await this.#find(runId, new RunReader(this.bus, runId));
    return 'tasks' in found ? outcomeOf(found, this.bus.clock.now()) : this.#queuedOutcome(found);
  }

  /** What accepted results have changed so far, as one patch for each file. */
  async *diff(runId: string, style: DiffStyle): AsyncGenerator<string> {
    yield* diffOf(this.#storeOf(runId), await this.#changesOf(runId), style);
  }

  /** Writes those changes to a directory, and gives the ones that it left out. */
  async apply(runId: string, directory: string): Promise<Unapplied[]> {
    return applyChanges(this.#storeOf(runId), await this.#changesOf(runId), directory);
  }

  async events(runId: string): Promise<LoggedEvent[]> {
    const records: LoggedEvent[][] = [];
    await this.#find(runId, new RunReader(this.bus, runId, (events) => records.push(events)));
    return records.flat();
  }

  /** A run's records, with the version of the team that decided them. */
  async log(runId: string): Promise<{ version: string; team: Team; records: RunRecord[] }> {
    const version = (await this.#started(runId)).run.start.teamVersion;
    const records: RunRecord[] = [];
    for await (const { record } of this.bus.runs.entries(runId)) records.push(record);
    return { version, team: await this.#versions.team(version), records };
  }

  /** Resolves when the run has ended or can only wait for a person, and that has been announced. */
  async follow(runId: string, { onTokens, ...options }: FollowOptions = {}): Promise<Outcome> {
    const stopListening = onTokens && this.onTokens(runId, onTokens);
    return this.#untilAtRest(runId, options).finally(stopListening);
  }

  /** A run's events at the reader's own pace, from its start or `after` one of them. */
  async feed(runId: string, { after }: { after?: string } = {}): Promise<EventFeed> {
    const hasLog = RunId.safeParse(runId).success && (await this.bus.runs.startOf(runId));
    if (!hasLog) await this.#find(runId, new RunReader(this.bus, runId));

    const feed = new EventFeed(this.bus, runId);
    if (after !== undefined) await feed.skipTo(after);
    return feed;
  }

  /** What models write from now on, if the goal asked to `stream`. */
  onTokens(runId: string, listener: (tokens: Tokens) => void): Stop {
    if (!RunId.safeParse(runId).success) return () => undefined;
    return this.bus.tokens.listen(`*.${runId}`, listener);
  }

  async #untilAtRest(runId: string, { signal, ...options }: FollowOptions): Promise<Outcome> {
    const { bus } = this;
    const reader: RunReader = new RunReader(bus, runId, (events) => {
      const { run } = reader;
      if (run) options.onProgress?.(events, () => outcomeOf(run, bus.clock.now()));
    });
    await this.#find(runId, reader);

    let announced = 0;
    const summaries = bus.summaries.cursor(runId, ({ record }) => (announced = record.revision));
    const isAtRest = ({ status }: Run): boolean =>
      (isFinal(status) || status === 'needs_human') && announced >= reader.revision;
    return outcomeOf(await reader.until(isAtRest, signal, [summaries]), bus.clock.now());
  }

  /** The version that new runs use. There is none until a supervisor has run. */
  async activeVersion(): Promise<Activation | undefined> {
    await orElse(this.#versions.refresh(), undefined);
    return this.#versions.active;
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

  async runs(limit: number): Promise<RunSummary[]> {
    return (await this.runPage({ limit })).items;
  }

  runPage(query: RunsQuery): Promise<Page<RunSummary>> {
    return orElse(latestRuns(this.bus, this.#queue, query), NO_PAGE);
  }

  async inbox(limit: number): Promise<Question[]> {
    return (await this.questionPage({ limit })).items;
  }

  questionPage(query: PageQuery): Promise<Page<Question>> {
    return orElse(openQuestions(this.bus, query), NO_PAGE);
  }

  /** Those of the attempt that waits for the answer, if one does. Only a supervisor may read journals. */
  async receiptsBehind(questionId: string): Promise<Receipt[]> {
    const { run } = await this.#started(requireRunOf(questionId));
    const taskId = run.questions.get(questionId)?.question.task;
    const assignment =
      taskId === undefined ? undefined : run.tasks.get(taskId)?.attempt?.assignment;
    if (!assignment) return [];

    const journal = new Journal();
    const entries = this.bus.journals(assignment.workerRole).entries(journalKey(assignment));
    for await (const { record } of entries) journal.apply(record);
    return journal.receipts;
  }

  breakers(): Promise<BreakerStatus[]> {
    return orElse(breakerStatuses(this.bus, this.#versions), []);
  }

  roles(): Promise<RoleStatus[]> {
    return orElse(roleStatuses(this.bus, this.#versions), []);
  }

  /** Gives the run's id. Of several answers to one question the first wins, and the others throw. */
  async answer(given: Omit<Answer, 'answerId'> & { answerId?: string }): Promise<string> {
    const { questionId } = given;
    const runId = requireRunOf(questionId);
    const value = given.value === undefined ? undefined : asStored('The value', given.value);
    const answer = { ...given, value, answerId: given.answerId ?? randomUUID() };
    const { reader, run } = await this.#started(runId);
    const team = await this.#versions.team(run.start.teamVersion);
    refuseIf(refusalOfAnswer(team, run, answer, this.bus.clock.now()));

    await this.#command(
      { type: 'answer', runId, ...answer },
      reader,
      () => !run.questions.has(questionId),
    );
    if (run.answers.get(questionId)?.answerId !== answer.answerId) {
      refuseIf(refusalOfAnswer(team, run, answer, this.bus.clock.now()));
    }
    return runId;
  }

  /** Gives a supervisor a moment to take a goal that was only just submitted. It may still be queued. */
  async letStart(runId: string): Promise<void> {
    const reader = new RunReader(this.bus, runId);
    if ('tasks' in (await this.#find(runId, reader))) return;

    const timeout = new AbortController();
    const stopTimer = this.bus.clock.after(START_WAIT_MS, () => timeout.abort());
    try {
      await reader.until(() => true, timeout.signal);
    } catch (error) {
      if (!timeout.signal.aborted) throw error;
    } finally {
      stopTimer();
    }
  }

  /** Resolves once the run, or the one task, is stopping. */
  async cancel(
    runId: string,
    { taskId, by }: { taskId?: string; by?: string } = {},
  ): Promise<void> {
    const { reader, run } = await this.#started(runId);
    refuseIf(refusalOfCancel(run, taskId));
    await this.#command(
      { type: 'cancel', runId, taskId, by },
      reader,
      () => refusalOfCancel(run, taskId) !== undefined,
    );

    const endedFirst = taskId === undefined && isFinal(run.status) && run.status !== 'cancelled';
    if (endedFirst) refuseIf(refusalOfCancel(run, taskId));
  }

  /**
   * Gives the id of a new run, which reuses what still holds of this one or of its latest rerun.
   * Callers that name the same new id, `as`, share one rerun.
   */
  async rerun(
    runId: string,
    { from: named = [], as = this.#newRunId() }: { from?: string | string[]; as?: string } = {},
  ): Promise<string> {
    const from = [named].flat();
    const { run } = await this.#started(runId);
    refuseIf(refusalOfRerun(run, from));

    await this.#command(
      { type: 'rerun', runId, as, from },
      new RunReader(this.bus, as),
      () => true,
    );
    return as;
  }

  /** Erases all that is stored of an ended run, which frees its id. */
  async purge(runId: string): Promise<void> {
    const summary = await this.summary(runId);
    if (summary) return askToPurge(this.bus, summary);

    await this.#find(runId, new RunReader(this.bus, runId));
    throw notEnded(runId);
  }

  close(): Promise<void> {
    return this.bus.wire.close();
  }

  #storeOf(runId: string): Store {
    return new Store(this.bus.blobs, runId);
  }

  async #changesOf(runId: string): Promise<Change[]> {
    const found = await this.#find(runId, new RunReader(this.bus, runId));
    return 'tasks' in found ? found.files.changes : [];
  }

  /** Sorts by time, and never starts with a dash, which a shell would take for a flag. */
  #newRunId(): string {
    return `${this.bus.clock.now().toString(36)}-${randomBytes(5).toString('hex')}`;
  }

  /** There is no reply to a command: the run's log shows what became of it. */
  async #command(command: Command, reader: RunReader, isApplied: () => boolean): Promise<void> {
    await this.bus.commands.publish(command.runId, command);
    const timeout = new AbortController();
    const stopTimer = this.bus.clock.after(COMMAND_WAIT_MS, () => {
      const effect = command.type === 'rerun' ? `starts as run ${command.as}` : 'takes effect';
      const message = `The ${command.type} is stored, but no supervisor has applied it. It ${effect} when one runs.`;
      timeout.abort(new RequestError('unavailable', message));
    });
    await reader.until(isApplied, timeout.signal).finally(stopTimer);
  }

  async #started(runId: string): Promise<{ reader: RunReader; run: Run }> {
    const reader = new RunReader(this.bus, runId);
    const found = await this.#find(runId, reader);
    if ('tasks' in found) return { reader, run: found };
    throw new RequestError(
      'conflict',
      `Run ${runId} is still queued. Try again once a supervisor has taken it.`,
    );
  }

  async #find(runId: string, reader: RunReader): Promise<Run | QueuedGoal> {
    const unknown = new RequestError(
      'unknown',
      `Team ${this.bus.team} has no run "${runId}". "reeve runs" lists its runs.`,
    );
    if (!RunId.safeParse(runId).success) throw unknown;
    try {
      // The log is read after each look at the queue, since the goal may have been taken meanwhile.
      const own = await this.#queue.own(runId);
      await reader.catchUp();
      const known = reader.run ?? own;
      if (known) return known;

      const queued = await this.#queue.search(runId);
      await reader.catchUp();
      const found = reader.run ?? queued;
      if (found) return found;
    } catch (error) {
      if (!(error instanceof MissingStreamError)) throw error;
    }
    throw unknown;
  }

  async #queuedOutcome({ runId, goal }: QueuedGoal): Promise<Outcome> {
    await this.#versions.refresh();
    const { team } = this.bus;
    const { version = '', team: active } = this.#versions.active ?? {};
    return {
      runId,
      team,
      teamVersion: version,
      owner: active?.owner ?? team,
      goal: goal.goal,
      caller: goal.caller,
      thread: goal.thread,
      traceId: '',
      status: 'queued',
      stopReason: null,
      answer: null,
      output: null,
      variables: {},
      tasks: [],
      disagreements: [],
      questions: [],
      warnings: [],
      usage: { inputTokens: 0, outputTokens: 0, durationMs: 0, byRole: {} },
    };
  }
}
