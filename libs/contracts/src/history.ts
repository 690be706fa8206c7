// The one reading of a run's events. The console runs it in a browser, so it imports only types.
import type { Assignment } from './assignment';
import type { Account, EventOf, WorkerReport, RunEvent } from './events';
import type { Question } from './outcome';

/** All that the log says of one assignment. */
export interface LoggedAttempt {
  assignment: Assignment;
  /** As of its latest report or suspension. */
  account?: Account;
  report?: EventOf<'worker_result'>;
  verdict?: EventOf<'merge_decision'>;
  isSuspended: boolean;
  withdrawn?: string;
  /** Its task ended as `denied` with it. */
  isDenied?: boolean;
}

export interface LoggedQuestion {
  /** As it was asked. */
  question: Question;
  /** The disagreement or the exact call that it is about. */
  subject?: string;
  /** Those that left it open, for more approvers. */
  partialAnswers: EventOf<'answer'>[];
  /** The one that closed it. */
  answer?: EventOf<'answer'>;
}

/** What an operator would want to hear of an event. Spans, metrics and log lines come from these. */
export type Milestone =
  | { kind: 'started' }
  /** An account covers its whole attempt, so `before` has been told already. */
  | { kind: 'spent'; assignment: Assignment; account: Account; before?: Account }
  | { kind: 'denied'; assignment: Assignment; tool: string; byPerson: boolean }
  | { kind: 'judged'; assignment: Assignment; verdict: EventOf<'merge_decision'> }
  | { kind: 'asked'; question: Question }
  /** Without an answer, the question expired or nothing waits for it any more. */
  | { kind: 'waited'; question: Question; answer?: EventOf<'answer'> }
  /** A task's wait for a time or a signal is over. */
  | { kind: 'woke'; since: number; ending: EventOf<'task_ended'> }
  | { kind: 'ended'; stop: EventOf<'stop'> };

/** A run's past, which the engine's state lets go of: every attempt, question and disagreement. */
export class RunHistory {
  start?: EventOf<'goal'> & { at: number };
  /** In the order in which they were assigned. */
  readonly attempts: LoggedAttempt[] = [];
  readonly questions = new Map<string, LoggedQuestion>();
  readonly disagreements = new Map<string, EventOf<'disagreement'>>();
  readonly #attemptsByTask = new Map<string, LoggedAttempt[]>();
  /** By task, when its wait began. */
  readonly #waits = new Map<string, number>();
  /** By the task that asks, or the disagreement that is asked about. */
  readonly #open = { task: new Map<string, Question>(), disagreement: new Map<string, Question>() };
  /** By disagreement, the tasks that need its decision, and the other way round. */
  readonly #blocked = new Map<string, Set<string>>();
  readonly #blockers = new Map<string, string[]>();

  attemptsOf(taskId: string): LoggedAttempt[] {
    return this.#attemptsByTask.get(taskId) ?? [];
  }

  add(event: RunEvent, at: number): Milestone[] {
    switch (event.type) {
      case 'goal':
        this.start = { at, ...event };
        return [{ kind: 'started' }];
      case 'assignment': {
        const attempt = { assignment: event.assignment, isSuspended: false };
        this.attempts.push(attempt);
        this.#attemptsByTask.set(event.taskId, [...this.attemptsOf(event.taskId), attempt]);
        return this.#close('task', event.taskId);
      }
      case 'assignment_resumed':
        this.#note(event.taskId, { isSuspended: false });
        return this.#close('task', event.taskId);
      case 'assignment_withdrawn':
        this.#note(event.taskId, { withdrawn: event.reason });
        return [];
      case 'task_retried':
        return this.#close('task', event.taskId);
      case 'worker_result':
        return this.#settle(event, { report: event });
      case 'worker_suspended':
        return this.#settle(event, { isSuspended: true });
      case 'merge_decision':
        return this.#judge(event);
      case 'wait_started':
        this.#waits.set(event.taskId, at);
        return [];
      case 'task_ended':
        return [...this.#end(event), ...this.#release(event.taskId)];
      case 'disagreement':
        this.disagreements.set(event.id, event);
        this.#blocked.set(event.id, new Set());
        return [];
      case 'task_disputed': {
        const { taskId, disagreement } = event;
        this.#blocked.get(disagreement)?.add(taskId);
        this.#blockers.set(taskId, [...(this.#blockers.get(taskId) ?? []), disagreement]);
        return [];
      }
      case 'question': {
        const { question, subject } = event;
        const [by, key] = askerOf(event);
        const replaced = this.#close(by, key);
        this.questions.set(question.id, { question, subject, partialAnswers: [] });
        this.#open[by].set(key, question);
        return [...replaced, { kind: 'asked', question }];
      }
      case 'answer':
        return this.#answer(event);
      case 'stop':
        return this.#stop(event);
      default:
        return [];
    }
  }

  /** A result that a rerun took over has no attempt here. */
  #latest(taskId: string): LoggedAttempt | undefined {
    return this.attemptsOf(taskId).at(-1);
  }

  #note(taskId: string, news: Partial<LoggedAttempt>): void {
    Object.assign(this.#latest(taskId) ?? {}, news);
  }

  #settle({ taskId, account }: WorkerReport, news: Partial<LoggedAttempt>): Milestone[] {
    const { assignment, account: before } = this.#latest(taskId) ?? {};
    if (!assignment) return [];

    this.#note(taskId, { account, ...news });
    const denials = account.denials
      .slice(before?.denials.length)
      .map(({ tool, byPerson }): Milestone => ({ kind: 'denied', assignment, tool, byPerson }));
    return [{ kind: 'spent', assignment, account, before }, ...denials];
  }

  #judge(verdict: EventOf<'merge_decision'>): Milestone[] {
    const { assignment, verdict: earlier } = this.#latest(verdict.taskId) ?? {};
    this.#note(verdict.taskId, { verdict });
    const released = verdict.accepted ? this.#release(verdict.taskId) : [];
    return assignment && !earlier
      ? [{ kind: 'judged', assignment, verdict }, ...released]
      : released;
  }

  #end(ending: EventOf<'task_ended'>): Milestone[] {
    const { taskId, state } = ending;
    const since = this.#waits.get(taskId);
    this.#waits.delete(taskId);
    if (since !== undefined) return [{ kind: 'woke', since, ending }];
    if (state !== 'denied') return [];

    this.#note(taskId, { isDenied: true, isSuspended: false });
    // A `tool` task ends at the answer, so no worker reports its denial.
    const { assignment, verdict } = this.#latest(taskId) ?? {};
    if (verdict || assignment?.tool === undefined) return [];
    return [{ kind: 'denied', assignment, tool: assignment.tool, byPerson: true }];
  }

  /** Closes the questions that only this task, which has ended, still waited for. */
  #release(taskId: string): Milestone[] {
    const closed = this.#close('task', taskId);
    for (const id of this.#blockers.get(taskId) ?? []) {
      const blocked = this.#blocked.get(id);
      if (blocked?.delete(taskId) && blocked.size === 0) {
        closed.push(...this.#close('disagreement', id));
      }
    }
    return closed;
  }

  #answer(answer: EventOf<'answer'>): Milestone[] {
    const logged = this.questions.get(answer.questionId);
    if (!logged) return [];
    if (answer.isPartial) {
      logged.partialAnswers.push(answer);
      return [];
    }
    logged.answer = answer;
    return this.#close(...askerOf(logged), answer);
  }

  #stop(stop: EventOf<'stop'>): Milestone[] {
    if (stop.status === 'needs_human' || stop.status === 'waiting') return [];
    const closed = (['task', 'disagreement'] as const).flatMap((by) =>
      [...this.#open[by].keys()].flatMap((key) => this.#close(by, key)),
    );
    return [...closed, { kind: 'ended', stop }];
  }

  #close(by: Asker, key: string, answer?: EventOf<'answer'>): Milestone[] {
    const question = this.#open[by].get(key);
    this.#open[by].delete(key);
    return question ? [{ kind: 'waited', question, answer }] : [];
  }
}

type Asker = 'task' | 'disagreement';

function askerOf({
  question: { kind, task = '' },
  subject = '',
}: Pick<LoggedQuestion, 'question' | 'subject'>): [Asker, string] {
  return kind === 'disagreement' ? ['disagreement', subject] : ['task', task];
}
