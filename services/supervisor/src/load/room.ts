import { LIMITS, type Stop } from '@reeve/contracts';

/** Urgent runs may fill a supervisor this much further, so that a backlog cannot keep them out. */
const URGENT_SHARE = 1.25;

interface Waiter {
  bytes: number;
  isUrgent: boolean;
  enter: (leave: Stop) => void;
}

/** The memory that one supervisor has for runs, counted by the size of their goals. */
export class Room {
  #used = 0;
  /** The urgent first, and otherwise the earliest. */
  readonly #waiting: Waiter[] = [];

  constructor(private readonly capacity: number = LIMITS.intakeBytes) {}

  /** Only an urgent run passes those that wait, and then only the others. */
  hasPlaceFor(bytes: number, isUrgent: boolean): boolean {
    const [first] = this.#waiting;
    const isNext = !first || (isUrgent && !first.isUrgent);
    return isNext && this.#fits({ bytes, isUrgent });
  }

  /** Takes a place whether there is one or not. Gives the way to leave it. */
  take(bytes: number): Stop {
    this.#used += bytes + LIMITS.runOverheadBytes;
    return () => {
      this.#used -= bytes + LIMITS.runOverheadBytes;
      while (this.#waiting[0] && this.#fits(this.#waiting[0])) this.#admitFirst();
    };
  }

  waitFor(bytes: number, isUrgent: boolean): Promise<Stop> {
    if (this.hasPlaceFor(bytes, isUrgent)) return Promise.resolve(this.take(bytes));
    const after = this.#waiting.findLastIndex((other) => other.isUrgent || !isUrgent);
    return new Promise((enter) => this.#waiting.splice(after + 1, 0, { bytes, isUrgent, enter }));
  }

  /** For a supervisor that stops, so that those who wait can hand their messages back. */
  admitAll(): void {
    while (this.#waiting.length > 0) this.#admitFirst();
  }

  #admitFirst(): void {
    const first = this.#waiting.shift();
    first?.enter(this.take(first.bytes));
  }

  #fits({ bytes, isUrgent }: Omit<Waiter, 'enter'>): boolean {
    const most = this.capacity * (isUrgent ? URGENT_SHARE : 1);
    return this.#used === 0 || this.#used + bytes + LIMITS.runOverheadBytes <= most;
  }
}
