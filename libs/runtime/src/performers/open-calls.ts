// A handler's reply waits for its calls, so that a forgotten `await` loses no write and hides no error.
import { messageOf, type Clock, type Stop } from '@reeve/contracts';
import type { Toolbox } from '../toolbox';
import { ANY_ERROR, watchForUncaught, type Rejection } from './uncaught';
import { WatchedPromise, type Uses } from './watched-promise';

/** A read may lead to a write, as in `forEach(async …)`. Or it has lost a race, and never ends. */
const LAST_READ_MS = 5000;

interface OpenCall {
  /** A tool, or another member of the context. */
  name: string;
  isWrite: boolean;
  uses: Uses;
  fail(error: Error): void;
}

interface Failure {
  call: OpenCall;
  error: unknown;
  /** It came after the reply. */
  isLate: boolean;
  uncaught: () => Rejection | undefined;
}

function notAwaited(name: string, error: unknown): Error {
  return new Error(
    `The handler did not wait for its call of ${name}. Put "await" before it. The call failed: ${messageOf(error)}`,
  );
}

export class OpenCalls {
  readonly #open = new Set<OpenCall>();
  readonly #failures: Failure[] = [];
  /** Each may give an error of code that the handler did not wait for, such as `forEach(async …)`. */
  readonly #strays: Failure['uncaught'][] = [];
  #hasReplied = false;
  /** Once the last reads have been given up. */
  #tooLate?: string;
  #onEnd?: () => void;

  constructor(
    private readonly toolbox: Toolbox,
    private readonly clock: Clock,
  ) {}

  add<T>(name: string, make: () => Promise<T>): Promise<T> {
    let fail!: OpenCall['fail'];
    const promise = new WatchedPromise<T>((resolve, reject) => {
      fail = reject;
      if (this.#tooLate) reject(new Error(this.#tooLate));
      else make().then(resolve, reject);
    });
    const isWrite = (this.toolbox.find(name)?.effect ?? 'read') !== 'read';
    const call = { name, isWrite, uses: promise.uses, fail };
    this.#open.add(call);
    const onUse = (): never => this.#usedTooEarly(name);
    promise.forbidUseAsResult(onUse);
    // A step's result may have any field.
    if (name === 'step()') promise.forbidFields(onUse);
    promise.watch(
      () => {
        // What goes on from a call now is no part of the reply.
        if (this.#hasReplied) this.#strays.push(watchForUncaught(ANY_ERROR));
        this.#open.delete(call);
        this.#onEnd?.();
      },
      (error) => {
        const uncaught = watchForUncaught(error);
        this.#failures.push({ call, error, isLate: this.#hasReplied, uncaught });
      },
    );
    return promise;
  }

  /** For a handler that has replied. Throws if a call failed of which the reply cannot know. */
  async finish(): Promise<void> {
    this.#hasReplied = true;
    if (this.#open.size + this.#failures.length + this.#strays.length === 0) return;
    do {
      await this.#nextEnd();
      // The handler's code may now make another call, or leave an error uncaught.
      await new Promise<void>((resolve) => this.clock.after(0, resolve));
    } while (this.#open.size > 0 && !this.#tooLate);

    // After one error, `Promise.all` leaves the other calls behind, and its handler expects that.
    const hasCaught = this.#failures.some(({ call, isLate }) => call.uses.isHeard && !isLate);
    const missed = this.#failures.find(
      ({ call, isLate, uncaught }) =>
        !call.uses.isHeard ||
        uncaught() ||
        (isLate && (call.isWrite ? !hasCaught || this.#tooLate : this.#mayLeadToWrite(call))),
    );
    if (missed) throw notAwaited(missed.call.name, missed.error);

    const stray = this.#strays.map((find) => find()).find(Boolean);
    if (!stray) return;
    throw new Error(
      `The handler did not wait for code of its own, which failed: ${messageOf(stray.error)}`,
    );
  }

  #usedTooEarly(name: string): never {
    const error = new Error(
      `The handler used the result of ${name} too early. Put "await" before it.`,
    );
    this.#strays.push(watchForUncaught(error));
    throw error;
  }

  async #nextEnd(): Promise<void> {
    if (this.#open.size === 0) return;
    const isNeeded = [...this.#open].some((call) => call.isWrite || this.#mayLeadToWrite(call));
    let stopTimer: Stop | undefined;
    await new Promise<void>((resolve) => {
      this.#onEnd = resolve;
      if (isNeeded) return;
      stopTimer = this.clock.after(LAST_READ_MS, () => resolve(this.#giveUp()));
    });
    stopTimer?.();
  }

  /** A race that is over ignores the error. Code that still waits for the read does not. */
  #giveUp(): void {
    // One may have begun meanwhile, after something that is no call.
    if ([...this.#open].some(({ isWrite }) => isWrite)) return;
    this.#tooLate = `A read was still open ${LAST_READ_MS / 1000} s after the handler's reply.`;
    for (const call of this.#mayWrite ? this.#open : []) {
      if (call.uses.isHeard) call.fail(new Error(this.#tooLate));
    }
  }

  /** As in `void call('get').then(() => call('pay'))`. */
  #mayLeadToWrite({ uses }: OpenCall): boolean {
    return uses.hasSequel === true && !uses.isAwaited && this.#mayWrite;
  }

  get #mayWrite(): boolean {
    return this.toolbox.granted.some(({ effect }) => effect !== 'read');
  }
}
