import { randomUUID } from 'node:crypto';
import type { Broadcast } from '@reeve/bus';
import type { Assignment, Clock, Stop, Tokens } from '@reeve/contracts';
import type { OnText } from './provider';

const SEND_EVERY_MS = 200;
/** Well below any bus's largest message, and never half of a character. */
const PIECES = /.{1,8000}/gsu;

/** Passes one reply on to a run's followers as it grows, a few messages a second. */
export class TokenFeed {
  #turn = randomUUID();
  #sent = '';
  #unread?: () => string;
  #stopPause?: Stop;

  constructor(
    private readonly tokens: Broadcast<Tokens>,
    private readonly clock: Clock,
    private readonly assignment: Assignment,
  ) {}

  readonly onText: OnText = (textSoFar) => {
    this.#unread = textSoFar;
    if (!this.#stopPause) this.#sendAndPause();
  };

  /** Sends what is left at once, so that it is ahead of the result. */
  end(): void {
    this.#stopPause?.();
    this.#send();
  }

  #sendAndPause(): void {
    this.#stopPause = this.#send()
      ? this.clock.after(SEND_EVERY_MS, () => this.#sendAndPause())
      : undefined;
  }

  /** Says whether there was any news to look at. */
  #send(): boolean {
    const whole = this.#unread?.();
    this.#unread = undefined;
    if (whole === undefined) return false;

    // What was sent has turned out to be reasoning.
    if (!whole.startsWith(this.#sent)) {
      this.#turn = randomUUID();
      this.#sent = '';
    }
    const { runId, taskId, workerRole: role, attempt, duty } = this.assignment;
    const source = { taskId, role, attempt, duty: duty?.kind, turn: this.#turn };
    for (const text of whole.slice(this.#sent.length).match(PIECES) ?? []) {
      this.tokens.send(`${role}.${runId}`, { ...source, text, unchecked: true });
    }
    this.#sent = whole;
    return true;
  }
}
