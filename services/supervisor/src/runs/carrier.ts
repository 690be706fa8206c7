import type { Loan } from '@reeve/bus';
import type { Assignment } from '@reeve/contracts';
import type { Journal } from '@reeve/engine';

/** Together they last as long as a lease. */
const SILENCES = 3;

/** Which message carries one dispatch to a worker, and whether the queue still has it. */
export class Carrier {
  /** What this replica sent last. */
  sent?: Loan & Pick<Assignment, 'replaces'>;
  readonly #gone = new Set<number>();
  #silences = 0;

  constructor(
    private readonly journal: Journal,
    private readonly dispatch: number,
  ) {}

  /** The message that a worker has claimed. Workers drop any other, unless it `replaces` this one. */
  get claimed(): number | undefined {
    const { claim } = this.journal;
    return claim?.dispatch === this.dispatch ? claim.message : undefined;
  }

  get messages(): number[] {
    return [this.sent?.message, this.claimed].filter((message) => message !== undefined);
  }

  get isLost(): boolean {
    const { sent, claimed } = this;
    if (claimed !== undefined && !this.#gone.has(claimed)) return false;
    if (!sent) return claimed !== undefined;
    return this.#gone.has(sent.message) || sent.replaces !== claimed;
  }

  /** Whether a worker may still be at work without its message. Taking over could cut a write short. */
  get mayBeHeld(): boolean {
    return this.journal.isHeld && this.#silences < SILENCES;
  }

  noteSent(loan: Loan, replaces: number | undefined): void {
    this.sent = { replaces, ...loan };
    this.#gone.delete(loan.message);
    this.#silences = 0;
  }

  noteGone(message: number): void {
    this.#gone.add(message);
  }

  noteListening(isRenewed: boolean): void {
    this.#silences = isRenewed ? 0 : this.#silences + 1;
  }
}
