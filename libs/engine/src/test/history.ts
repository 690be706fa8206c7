// A run told as a history: given a team and a goal, when these things happen, then this is so.
import { Goal, parseJson, RunRecord, stringifyJson, Team, toMs } from '@reeve/contracts';
import { translate } from '@reeve/markers';
import { decide, inheritanceOf, NO_USAGE, outcomeOf, startRun } from '..';

export const TRACE = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), sampled: true };

/** A team with four tools, one check and, unless it says otherwise, the one role `clerk`. */
export function teamOf(definition = {}) {
  return Team.parse({
    name: 'desk',
    owner: 'support',
    roles: { clerk: { handler: 'work' } },
    toolNames: ['orders.get', 'orders.list', 'policy.search', 'refunds.issue'],
    writingTools: [],
    builtInTools: [],
    serverNames: [],
    handlerNames: [],
    checkNames: ['polite'],
    modelNames: ['default'],
    ...definition,
    tasks: definition.tasks?.map(withRole),
  });
}

function withRole(task) {
  if (task.tasks) return { ...task, tasks: task.tasks.map(withRole) };
  return (task.pattern ?? task.wait ?? task.team) ? task : { role: 'clerk', ...task };
}

export function given(team, goal = {}) {
  return new History(teamOf(team), Goal.parse({ goal: 'Settle the claim', ...goal }));
}

export function receipt(ref, tool, value, args = {}) {
  return { ref, tool, args, value };
}

export function tokens(inputTokens, cost?) {
  return { usage: { inputTokens, outputTokens: 0, cost } };
}

export function approvalOf(args = {}) {
  const call = { tool: 'refunds.issue', args };
  return { kind: 'approval', subject: 'the-call', call, reason: 'It needs approval.' };
}

export function writeOf(state) {
  return { key: 'key1', tool: 'refunds.issue', args: { amount: 80 }, tries: 1, state };
}

function accountOf(account = {}) {
  return { usage: NO_USAGE, writes: [], callsMade: [], denials: [], ...account };
}

export class History {
  now = 0;
  run;
  records = [];

  constructor(
    readonly team,
    goal,
    start = {},
  ) {
    const { run, events } = startRun(
      team,
      {
        type: 'goal',
        runId: 'run1',
        team: team.name,
        owner: team.owner,
        teamVersion: 'v1',
        trace: TRACE,
        goal,
        ...start,
      },
      this.now,
    );
    this.run = run;
    this.#log(events);
  }

  // When

  /** Tells the engine some inputs at once, and gives what it decided. */
  tell(...inputs) {
    const events = decide(this.team, this.run, inputs, this.now);
    if (events.length > 0) this.#log(events);
    return events;
  }

  /** As `tell`, for inputs that must be news. */
  when(...inputs) {
    if (this.tell(...inputs).length > 0) return this;
    throw new Error(`The engine ignored ${stringifyJson(inputs)}`);
  }

  /** The worker claims success. Whether the task succeeds is for the gate to say. */
  reports(taskId, output = {}, fields = {}) {
    return this.when(this.resultOf(taskId, { output, ...fields }));
  }

  fails(taskId, error = 'It broke.', fields = {}) {
    return this.when(this.resultOf(taskId, { status: 'failed', errors: [error], ...fields }));
  }

  suspends(taskId, need, account = {}) {
    return this.when(this.suspensionOf(taskId, need, account));
  }

  answers(choice, fields = {}) {
    return this.when(this.answerOf(choice, fields));
  }

  cancels(taskId?) {
    return this.when({ type: 'cancel', taskId });
  }

  signals(name, value?, signalId?) {
    return this.when({ type: 'signal', name, value, signalId });
  }

  waits(duration) {
    this.now += toMs(duration);
    this.tell({ type: 'deadline' });
    return this;
  }

  rerun({ from = [], team = this.team } = {}) {
    const inheritance = inheritanceOf(this.team, this.run, [from].flat());
    const start = { runId: `${this.run.id}-again`, inheritance };
    return Reflect.construct(this.constructor, [team, this.run.start.goal, start]);
  }

  // Inputs, for a test that sends them together, late or twice

  resultOf(taskId, { account, receipts = [], problems = [], fault, ...result } = {}) {
    const { number, workerRole, duty } = this.assignment(taskId);
    return {
      type: 'worker_result',
      taskId,
      number,
      account: accountOf(account),
      result: {
        taskId,
        workerRole,
        status: 'succeeded',
        evidenceRefs: receipts.length > 0 ? receipts.map(({ ref }) => ref) : ['goal'],
        confidence: 'high',
        errors: [],
        traceId: TRACE.traceId,
        translation: translate(duty, result),
        ...result,
      },
      receipts,
      problems,
      fault,
    };
  }

  suspensionOf(taskId, need, account = {}) {
    const { number, dispatch } = this.assignment(taskId);
    return {
      type: 'worker_suspended',
      taskId,
      number,
      dispatch,
      need,
      account: accountOf(account),
    };
  }

  /** To the oldest open question, unless `fields` name another. */
  answerOf(choice, fields = {}) {
    const [questionId] = this.run.questions.keys();
    return { type: 'answer', questionId, choice, answerId: 'answer', ...fields };
  }

  // Then

  get outcome() {
    return outcomeOf(this.run, this.now);
  }

  /** Such as `failed: budget`. */
  get ending() {
    return `${this.run.status}: ${this.run.stop?.stopReason}`;
  }

  /** The tasks that are with a worker, in the order in which they went out. */
  get working() {
    return [...this.run.dispatched].map(({ id }) => id);
  }

  get states() {
    return Object.fromEntries(this.outcome.tasks.map(({ id, state }) => [id, state]));
  }

  task(taskId) {
    return this.outcome.tasks.find(({ id }) => id === taskId);
  }

  assignment(taskId) {
    const attempt = this.run.tasks.get(taskId)?.attempt;
    if (!attempt) throw new Error(`${taskId} has no assignment: ${stringifyJson(this.states)}`);
    return attempt.assignment;
  }

  /** The log as another process reads it. */
  stored(from = 0) {
    return this.records.slice(from).map((json) => RunRecord.parse(parseJson(json)));
  }

  #log(events) {
    const source = { queue: 'wakes', message: 1, delivery: 1 };
    this.records.push(stringifyJson({ at: this.now, events, source }));
  }
}
