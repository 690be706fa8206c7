import {
  COORDINATOR,
  FINISH,
  shorten,
  type DutyOf,
  type Ending,
  type Message,
  type WorkStep,
} from '@reeve/contracts';
import type { Task } from '../run/task';
import { stepOf } from '../tasks/steps';
import { asText } from '../values/text';
import { decidesByModel, specialistsOf } from './findings';
import {
  COMPLETED,
  culpritAmong,
  endingAt,
  idsOf,
  type Conclusion,
  type Flow,
  type Steps,
} from './flow';
import { signalOf } from './signals';
import { historyOf } from './thread';
import { Transcript } from './transcript';
import { Turns } from './turns';

const LONGEST_HINT = 1500;
const LONGEST_REASON = 500;

type TurnDuty = DutyOf<'turn'>;

/** Left open, a role's history is its own conversation on the thread. */
const OWN_HISTORY = { history: undefined };

/** The kinds of turn that members can take. Each pattern puts them in its own order. */
export class Meeting {
  readonly members: string[];
  readonly #maxRounds: number;
  readonly #turns: Turns;
  readonly #transcript: Transcript;
  readonly #decisions: Task[] = [];
  /** Turns whose work a later one may do over: those that failed or said so, and those before a vote. */
  readonly #doubted = new Set<Task>();
  /** How many turns came before the last vote. */
  #votedOn = 0;
  #round = 0;
  #hint?: string;
  #lastWorker?: string;
  #lastWork?: { task: Task; ending?: Ending };

  constructor(
    private readonly flow: Flow,
    { members, maxRounds = 1 }: { members: string[]; maxRounds?: number },
  ) {
    this.members = members;
    this.#maxRounds = maxRounds;
    this.#turns = new Turns(flow);
    this.#transcript = new Transcript(flow);
  }

  /** All that was said, in full. */
  get said(): Message[] {
    return this.#turns.transcript;
  }

  get turnsTaken(): Task[] {
    return this.#turns.taken;
  }

  /** Begins the next round, if there is one left. */
  nextRound(): boolean {
    if (this.#round === this.#maxRounds) return false;
    this.#round += 1;
    return true;
  }

  /** A turn with the member's tools. `reported` is the ending that the member itself calls for. */
  *work(
    member: string,
    fields?: Partial<WorkStep>,
  ): Steps<{ setback?: Ending; reported?: Ending }> {
    const duty = yield* this.#duty({ signal: 'status', hint: this.#hint });
    const isChosen = decidesByModel(this.flow.team, this.#decisions.at(-1)?.spec.role);
    const step = this.#turns.stepFor(member, {
      ...OWN_HISTORY,
      ...fields,
      ...this.#turns.ifNew(() => ({ redoes: idsOf(this.#doubted) })),
      duty,
      isChosen,
    });
    const task = yield* this.#turns.take(step);
    this.#lastWorker = member;
    if (task.state !== 'succeeded') {
      this.#doubted.add(task);
      return { setback: setbackAt(task) };
    }

    const status = signalOf(this.flow, task, {
      kind: 'status',
      words: ['completed', 'continue', 'failed'],
      otherwise: 'continue',
    });
    if (status === 'failed') this.#doubted.add(task);
    this.#transcript.add(task, status);
    this.#hint = hintOf(task.reported?.result.signal?.next_hint);
    this.#lastWork = { task, ending: endingOf(task, status) };
    return { reported: this.#lastWork.ending };
  }

  /** Each member speaks once, with no tools. `aside` names a talk that is about the work, and is not it. */
  *talk(aside?: string): Steps<Ending | undefined> {
    for (const member of this.members) {
      const duty = yield* this.#duty({ isAside: aside !== undefined });
      const step =
        aside === undefined
          ? this.#turns.stepFor(member, { ...OWN_HISTORY, duty, tools: [], redoes: [] })
          : this.#aside(aside, member, duty);
      const tasks = yield* this.#turns.takeAll([step]);
      for (const task of tasks) this.#transcript.add(task);
      const culprit = culpritAmong(tasks);
      if (culprit) return endingAt(culprit);
    }
    return undefined;
  }

  /** All vote at once, so that none sees another's vote. Gives those who do not approve. */
  *vote(): Steps<string[]> {
    for (const task of this.#turns.taken.slice(this.#votedOn)) this.#doubted.add(task);
    this.#votedOn = this.#turns.taken.length;
    const duty = yield* this.#duty({ signal: 'vote', isAside: true });
    const ballots = yield* this.#turns.takeAll(
      this.members.map((member) => ({
        ...this.#aside('vote', member, duty),
        onFailure: 'continue',
      })),
    );
    return ballots.flatMap((task) => {
      const vote = signalOf(this.flow, task, {
        kind: 'vote',
        words: ['approve', 'revise', 'reject'],
        otherwise: 'missing',
      });
      this.#transcript.add(task, vote);
      return vote === 'approve' ? [] : `${task.spec.role} (${vote})`;
    });
  }

  /** Asks who works next. Gives that member, or how the work ends. */
  *consult(orchestrator: string): Steps<string | Ending> {
    const { flow, members } = this;
    const task = yield* flow.coordinate(
      `@route.${this.#decisions.length + 1}`,
      yield* this.#duty({ signal: 'agent', isAside: true, hint: this.#hint }),
      {
        role: orchestrator,
        tools: [],
        history: orchestrator === COORDINATOR ? historyOf(flow.team, flow.run) : [],
      },
    );
    if (task.state !== 'succeeded') return endingAt(task);
    this.#decisions.push(task);

    const inLine = members[(members.indexOf(this.#lastWorker ?? '') + 1) % members.length];
    const agent = signalOf(flow, task, {
      kind: 'agent',
      words: [...members, FINISH],
      otherwise: inLine ?? FINISH,
    });
    // To finish does not turn a reported failure into a success.
    if (agent === FINISH) return this.#lastWork?.ending ?? COMPLETED;
    this.#hint = hintOf(task.reported?.result.signal?.reason ?? asText(task.output));
    return agent;
  }

  /** The last work is the output. Where an orchestrator saw no need for any, its own words are. */
  conclude(ending: Ending): Conclusion {
    const unaided = ending.status === 'succeeded' ? this.#decisions.at(-1) : undefined;
    const source = this.#lastWork?.task ?? unaided;
    const { said } = this;
    return {
      ...ending,
      outputFrom: source ? [source.id] : [],
      said: said.length > 0 ? said : undefined,
    };
  }

  outOfRounds(lack: string): Conclusion {
    const reason = `After ${this.#maxRounds} round(s), ${lack}. Raise maxRounds, or narrow the goal.`;
    return this.conclude({ status: 'failed', stopReason: 'max_rounds', reason });
  }

  #aside(name: string, role: string, duty: TurnDuty): WorkStep {
    return stepOf({ id: `@${name}.${this.#round}.${role}`, role, duty, tools: [], redoes: [] });
  }

  *#duty(fields: Partial<TurnDuty>): Steps<TurnDuty> {
    const members = specialistsOf(this.flow.team)
      .filter(({ name }) => this.members.includes(name))
      .map(({ name, description }) => ({ name, description }));
    return {
      kind: 'turn',
      round: this.#round,
      maxRounds: this.#maxRounds,
      members,
      ...(yield* this.#transcript.latest()),
      ...fields,
    };
  }
}

function hintOf(text: string | null | undefined): string | undefined {
  return text ? shorten(text, LONGEST_HINT) : undefined;
}

function setbackAt(task: Task): Ending | undefined {
  if (!culpritAmong([task])) return undefined;
  if (task.state !== 'failed' || !task.isStuck) return endingAt(task);
  const reason = `Task ${task.id} gave the same rejected result twice. ${task.reason}`;
  return { status: 'failed', stopReason: 'no_progress', reason };
}

function endingOf(task: Task, status: string): Ending | undefined {
  if (status === 'completed') return COMPLETED;
  if (status !== 'failed') return undefined;
  const reason = `Task ${task.id} reports that the work has failed: ${shorten(asText(task.output), LONGEST_REASON)}`;
  return { status: 'failed', stopReason: 'reported_failure', reason };
}
