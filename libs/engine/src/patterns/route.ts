// `route`: a decider names a route, its chain runs, and control returns.
import {
  COORDINATOR,
  HUMAN,
  own,
  required,
  type DutyOf,
  type Ending,
  type Link,
  type Message,
  type PatternOf,
  type Step,
  type WorkStep,
} from '@reeve/contracts';
import { proposalIn } from '../duties/proposals';
import { roleOf } from '../roles';
import type { Task } from '../run/task';
import { declaredStepsOf } from '../tasks/steps';
import { excerptOf, unwrapped } from '../values/text';
import { decidesByModel } from './findings';
import {
  COMPLETED,
  culpritAmong,
  endingAt,
  idsOf,
  type Conclusion,
  type Flow,
  type Ruled,
  type Steps,
} from './flow';
import {
  graphAt,
  guarded,
  isFilled,
  needsDecider,
  routesOf,
  slotOf,
  workerAt,
  wouldEndEmpty,
} from './route-rules';
import { historyOf } from './thread';
import { Turns } from './turns';

type Options = PatternOf<'route'>;

/** A route, or nothing to finish; or how the pattern ends, since nobody could decide. */
type Decided = { route?: string } | Ending;

export function route(flow: Flow, options: Options): Steps<Conclusion> {
  return new Router(flow, options).run();
}

class Router {
  readonly #routes: Map<string, Link[]>;
  readonly #slots = new Map<string, unknown>();
  readonly #turns: Turns;
  /** The thread's one conversation, which the decider and all roles share. */
  readonly #history: Message[];
  #gates = 0;

  constructor(
    private readonly flow: Flow,
    private readonly options: Options,
  ) {
    this.#routes = routesOf(flow.team, options);
    this.#turns = new Turns(flow);
    this.#history = historyOf(flow.team, flow.run);
  }

  *run(): Steps<Conclusion> {
    const { maxRounds } = this.options;
    for (let round = 1; ; round++) {
      const decided = yield* this.#decide(round);
      if ('status' in decided) return this.#turns.conclude(decided);
      if (decided.route === undefined) return yield* this.#finish(COMPLETED);
      // The decision after the last round can only finish, so that work done in that round counts.
      if (round > maxRounds) break;

      const setback = yield* this.#runChain(this.#routes.get(decided.route) ?? [], decided.route);
      if (setback) return this.#turns.conclude(setback);
    }
    const reason = `The decider had not finished after ${maxRounds} rounds. Raise maxRounds, or set doneKeys.`;
    return yield* this.#finish({ status: 'failed', stopReason: 'max_rounds', reason });
  }

  *#finish(ending: Ending): Steps<Conclusion> {
    const setback = yield* this.#runChain(this.options.finishChain ?? []);
    return this.#turns.conclude(setback ?? ending);
  }

  *#runChain(chain: Link[], route?: string): Steps<Ending | undefined> {
    const last = chain.flatMap((link) => workerAt(link) ?? []).at(-1);
    // The decider chooses a route knowing what happened, but nobody chooses the finishChain.
    const start = route === undefined ? 0 : this.#turns.taken.length;
    for (const link of chain) {
      const name = workerAt(link);
      if (name === undefined) {
        const denial = yield* this.#passGate(
          typeof link !== 'string' && 'human' in link ? link.human : 'Go on?',
        );
        if (denial) return denial;
        continue;
      }
      // A route's own slot is filled by the last role or graph of its chain.
      const isLast = route !== undefined && name === last;
      const routeSlot = isLast ? slotOf(this.options, route) : undefined;
      const slot = routeSlot ?? slotOf(this.options, name) ?? name;
      const step =
        graphAt(link) === undefined ? this.#stepOfRole(name, slot) : this.#stepOfGraph(name);
      const halt = this.flow.haltBefore(step, this.#turns.taken.slice(start));
      if (halt) return halt;

      const task = yield* this.#visit(step, slot);
      if (culpritAmong([task])) return endingAt(task);
    }
    return undefined;
  }

  #passGate(question: string): Steps<Ending | undefined> {
    const last = this.#turns.taken.findLast(({ state }) => state === 'succeeded');
    const news = last ? ` ${last.spec.role} said: ${excerptOf(last.output, 1000)}` : '';
    return this.flow.approval(`@gate.${++this.#gates}`, { text: question + news });
  }

  #stepOfRole(role: string, slot: string): Step {
    const labels = roleOf(this.flow.team, role).sections ?? { [slot]: slot };
    const inputs = { sections: this.#sections(labels) };
    return this.#turns.stepFor(role, { inputs, history: this.#history });
  }

  #stepOfGraph(name: string): Step {
    const declared = declaredStepsOf(this.flow.team.tasks).find(({ id }) => id === name);
    return {
      ...required(declared, `the graph ${name}`),
      id: this.#turns.nextIdOf(name),
      role: name,
      isLiteral: true,
      inputs: { sections: this.#sections() },
    };
  }

  *#visit(step: Step, slot: string): Steps<Task> {
    const task = yield* this.#turns.take({
      ...step,
      ...this.#turns.ifNew(() => ({
        // A visit that failed may have written before it did.
        redoes: idsOf(this.#turns.taken.filter(({ state }) => state !== 'succeeded')),
      })),
      isChosen: decidesByModel(this.flow.team, this.options.decider),
    });
    if (task.state === 'succeeded') this.#slots.set(slot, unwrapped(task.output));
    return task;
  }

  /** The filled slots among these, or among all, under their labels. */
  #sections(labels?: Record<string, string>): Record<string, unknown> {
    const entries = labels
      ? Object.entries(labels).map(([slot, label]) => [label, this.#slots.get(slot)] as const)
      : [...this.#slots];
    return Object.fromEntries(entries.filter(([, value]) => isFilled(value)));
  }

  *#decide(round: number): Steps<Decided> {
    const { flow, options } = this;
    let isAsked = needsDecider(options, this.#slots, flow.scope.goal);
    if (options.needsModel !== undefined) {
      const hook = yield* flow.coordinate(
        `@needsModel.${round}`,
        undefined,
        this.#hook(options.needsModel, round),
      );
      if (hook.state !== 'succeeded') return endingAt(hook);
      isAsked = Boolean(hook.output);
    }

    const proposed = isAsked ? yield* this.#propose(round) : {};
    if ('status' in proposed) return proposed;
    if (options.decide === undefined) {
      return { route: guarded(options, this.#slots, proposed.route) };
    }

    const hook = this.#hook(
      options.decide,
      round,
      proposed.route ?? (isAsked ? options.finish : null),
    );
    return this.#routeOf(yield* flow.coordinate(`@decide.${round}`, this.#duty(round, true), hook));
  }

  *#propose(round: number): Steps<Decided> {
    const { flow, options } = this;
    const { decider, finish } = options;
    const id = `@route.${round}`;
    if (decider === HUMAN) {
      const filled = Object.entries(this.#duty(round, true).sections).map(
        ([label, text]) => `\n${label}: ${excerptOf(text, 500)}`,
      );
      const question =
        round > options.maxRounds
          ? `All ${options.maxRounds} rounds are used. Is the work done? Any choice but ${finish} fails the run.`
          : `Who is next, in round ${round} of ${options.maxRounds}?`;
      const text = `${question} The goal: ${excerptOf(flow.scope.goal, 500)}${filled.join('')}`;
      const asked = yield* flow.ask(id, {
        kind: 'route',
        text,
        choices: [...this.#routes.keys(), finish],
      });
      return this.#routeOf(asked, (asked.output as Ruled | undefined)?.choice);
    }

    const role = own(flow.team.roles, decider);
    const handler = role ? role.handler : decider;
    // Code has no excuse for a word that is no route.
    const duty = this.#duty(round, handler !== undefined || wouldEndEmpty(options, this.#slots));
    const fields = handler === undefined ? { history: this.#history } : this.#hook(handler, round);
    return this.#routeOf(
      yield* flow.coordinate(id, duty, { ...fields, role: role ? decider : COORDINATOR }),
    );
  }

  #routeOf(task: Task, reply = task.output): Decided {
    if (task.state !== 'succeeded') return endingAt(task, 'invalid_route');
    const word = proposalIn(reply, [...this.#routes.keys(), this.options.finish]);
    return { route: word === this.options.finish ? undefined : word };
  }

  #hook(handler: string, round: number, proposal?: string | null): Partial<WorkStep> {
    const { maxRounds } = this.options;
    const slots = Object.fromEntries(this.#slots);
    return {
      handler,
      history: this.#history,
      inputs: { slots, round, maxRounds, routes: [...this.#routes.keys()], proposal },
    };
  }

  #duty(round: number, mustChoose: boolean): DutyOf<'route'> {
    const { finish, maxRounds } = this.options;
    const sections = Object.entries(this.#sections(this.options.sections)).map(
      ([label, value]) => [label, excerptOf(value)] as const,
    );
    const routes = [...this.#routes].map(([name, chain]) => {
      const roles = chain.flatMap(
        (link) => (typeof link === 'string' && own(this.flow.team.roles, link)) || [],
      );
      return {
        name,
        description: roles.flatMap(({ description }) => description ?? []).join(' Then: '),
      };
    });
    return {
      kind: 'route',
      routes,
      finish,
      sections: Object.fromEntries(sections),
      round,
      maxRounds,
      mustChoose,
    };
  }
}
