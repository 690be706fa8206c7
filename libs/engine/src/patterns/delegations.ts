import {
  canonical,
  preview,
  required,
  shorten,
  type Delegated,
  type Delegation,
  type Ending,
  type PatternOf,
  type WorkStep,
} from '@reeve/contracts';
import type { Task } from '../run/task';
import { unwrapped } from '../values/text';
import { specialistsOf } from './findings';
import { idsOf, type Flow, type Steps } from './flow';
import { conversationOf } from './thread';
import { Turns } from './turns';

const REPEATS_WITHOUT_PROGRESS = 3;
const REASON_LENGTH = 500;

function keyOf({ role, objective, variables = {} }: Delegation): string {
  return canonical([role, objective.trim().replace(/\s+/g, ' '), variables]);
}

interface Latest {
  task: Task;
  /** How often it was asked for since it was accepted. */
  repeats: number;
  /** The changes that it knows of. Any other outdates it. */
  changes: number;
}

function hasChanged({ state, reported, hasWritten }: Task): boolean {
  return Boolean(hasWritten || (state === 'succeeded' && reported?.changes));
}

/** The work that a conversing coordinator hands out. Accepted work is done again only after a change. */
export class Delegations {
  readonly #turns: Turns;
  /** By request. */
  readonly #latest = new Map<string, Latest>();
  /** Those of blocks that failed. The coordinator rewrites such a block, and may reword them. */
  readonly #abandoned: Task[] = [];
  #approvals = 0;
  /** How many tasks have written, or changed files. */
  #changes = 0;

  constructor(
    private readonly flow: Flow,
    private readonly options: PatternOf<'converse'>,
  ) {
    this.#turns = new Turns(flow);
  }

  /** The requests whose last try did not succeed. */
  get unmet(): Task[] {
    return [...this.#latest.values()]
      .map(({ task }) => task)
      .filter(({ state }) => state !== 'succeeded');
  }

  get count(): number {
    return this.#turns.taken.length;
  }

  /** Says that all but the first `count` were asked for by a block that failed. */
  abandonSince(count: number): void {
    this.#abandoned.push(...this.#turns.taken.slice(count));
  }

  /** Gives a result for each request, or how the pattern ends. */
  *run(requests: Delegation[]): Steps<Delegated[] | Ending> {
    const refusals = new Map<string, string>();
    const fresh = new Map<string, Delegation>();
    for (const request of requests) {
      const key = keyOf(request);
      const earlier = this.#latest.get(key);
      if (earlier?.task.state === 'succeeded' && earlier.changes === this.#changes) {
        if (++earlier.repeats === REPEATS_WITHOUT_PROGRESS) return noProgress(request);
      } else if (!fresh.has(key) && !refusals.has(key)) {
        const refusal = yield* this.#refusalOf(request);
        if (refusal === undefined) fresh.set(key, request);
        else refusals.set(key, refusal);
      }
    }

    const steps = [...fresh].map(([key, request]) => this.#stepFor(key, request));
    const tasks = yield* this.#turns.takeAll(steps);
    for (const [index, key] of [...fresh.keys()].entries()) {
      const task = required(tasks[index], 'a delegated task');
      const changes = this.#changes + Number(hasChanged(task));
      this.#latest.set(key, { task, repeats: 0, changes });
    }
    this.#changes += tasks.filter(hasChanged).length;

    return requests.map(keyOf).map((key) => {
      const refusal = refusals.get(key);
      if (refusal !== undefined) return { error: shorten(refusal, REASON_LENGTH) };
      return delegatedOf(required(this.#latest.get(key), 'a delegation').task);
    });
  }

  #stepFor(key: string, { role, objective, variables }: Delegation): WorkStep {
    const fields: Partial<WorkStep> = {
      objective,
      inputs: variables && { variables },
      isDelegated: true,
      ...this.#turns.ifNew(() => ({
        history: conversationOf(this.flow.team, this.flow.run, role, this.#turns.accepted),
        // New words may ask for the work that failed, and that may have written before it did.
        redoes: idsOf([...this.unmet, ...this.#abandoned]),
      })),
      isChosen: true,
      onFailure: 'continue',
    };
    // Asked for again in the same words, it is the same task, and so knows of its own writes.
    const earlier = this.#latest.get(key)?.task.spec;
    return earlier?.kind === 'work' ? { ...earlier, ...fields } : this.#turns.stepFor(role, fields);
  }

  *#refusalOf({ role, objective, variables }: Delegation): Steps<string | undefined> {
    const isKnown = specialistsOf(this.flow.team).some(({ name }) => name === role);
    if (!isKnown) return `There is no role "${role}".`;
    if (!this.options.approval) return undefined;

    const denial = yield* this.flow.approval(`@approval.${++this.#approvals}`, {
      text: `Delegate to ${role}: ${preview(objective, 300)}?`,
      call: { tool: `delegate_to_${role}`, args: { task: objective, variables } },
    });
    return denial?.reason;
  }
}

function delegatedOf({ spec, state, output, reason }: Task): Delegated {
  if (state === 'succeeded') return { value: unwrapped(output) };
  return { error: shorten(`${spec.role} did not do it. ${reason}`, REASON_LENGTH) };
}

function noProgress({ role, objective }: Delegation): Ending {
  const reason = `The coordinator asked ${role} ${REPEATS_WITHOUT_PROGRESS} more times for work that was already accepted: ${preview(objective)}.`;
  return { status: 'failed', stopReason: 'no_progress', reason };
}
