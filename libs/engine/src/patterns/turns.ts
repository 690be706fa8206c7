import { required, type Ending, type Message, type Step, type WorkStep } from '@reeve/contracts';
import type { Task } from '../run/task';
import { stepOf } from '../tasks/steps';
import { asText } from '../values/text';
import type { Conclusion, Flow, Steps } from './flow';

/** The visits that roles pay in a pattern of turns. Each is a task of its own, with a clean conversation. */
export class Turns {
  readonly taken: Task[] = [];
  readonly #visits = new Map<string, number>();

  constructor(private readonly flow: Flow) {}

  get accepted(): Task[] {
    return this.taken.filter(({ state }) => state === 'succeeded');
  }

  get transcript(): Message[] {
    return this.accepted.map(({ spec, output }) => ({ from: spec.role, text: asText(output) }));
  }

  /** For fields that cost as much as the past is long. A turn that has been taken needs none. */
  ifNew<Fields extends Partial<WorkStep>>(fields: () => Fields): Partial<Fields> {
    return this.flow.hasPassed(this.#key) ? {} : fields();
  }

  /** A first visit has the visitor's name for an id, and later ones `<name>.<visit>`. */
  nextIdOf(name: string): string {
    const visit = (this.#visits.get(name) ?? 0) + 1;
    this.#visits.set(name, visit);
    return visit === 1 ? name : `${name}.${visit}`;
  }

  stepFor(role: string, fields: Partial<WorkStep>): WorkStep {
    return stepOf({ id: this.nextIdOf(role), role, history: [], ...fields });
  }

  *take(step: Step): Steps<Task> {
    const [task] = yield* this.takeAll([step]);
    return required(task, `the turn of ${step.role}`);
  }

  /** Side by side. */
  *takeAll(steps: Step[]): Steps<Task[]> {
    const tasks = yield* this.flow.all(this.#key, steps);
    this.taken.push(...tasks);
    return tasks;
  }

  /** The last accepted turn is the output, and all of them join the thread. */
  conclude(ending: Ending): Conclusion {
    return {
      ...ending,
      outputFrom: this.accepted.slice(-1).map(({ id }) => id),
      said: this.transcript,
    };
  }

  get #key(): string {
    return `turns.${this.taken.length}`;
  }
}
