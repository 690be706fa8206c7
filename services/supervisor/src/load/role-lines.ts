// A role's queue serves the oldest first. So a supervisor keeps it short, and holds the rest in a line
// of its own, where work can overtake. Nothing here is stored: a successor forms its line anew.
import { callRoll, type Bus } from '@reeve/bus';
import { FairOrder, type Work } from './fair-order';

/** The queue may hold what the role's workers take in this time, so that a fast role never runs dry. */
const PACE_MS = 1000;
const ROLL_CALL_EVERY_MS = 1000;
/** An older roll call says nothing of the time since. */
const ROLL_CALL_HOLDS_MS = 3000;

/** One dispatch in its role's line. */
export interface Place extends Work {
  state: 'waiting' | 'queued' | 'claimed' | 'left';
  readonly onTurn: () => void;
}

export class RoleLine {
  readonly #waiting: FairOrder<Place>;
  readonly #counts = { waiting: 0, queued: 0, claimed: 0, left: 0 };
  /** The claims of this stretch of `PACE_MS`, and of the one before. */
  #pace = { since: 0, claims: 0, before: 0 };
  #concurrency = 1;
  #busyAt = 0;
  #calledAt = -Infinity;
  #heardAt = -Infinity;

  constructor(
    private readonly bus: Bus,
    private readonly role: string,
  ) {
    this.#waiting = new FairOrder(bus.clock, () => this.#advance());
  }

  get length(): number {
    return this.#waiting.size;
  }

  /**
   * The last time that a worker of the role may have been at work. Asking refreshes it. Until the
   * answer is in, a replica that has just taken a run over must not charge it for its backlog.
   */
  busyAt(): number {
    const now = this.bus.clock.now();
    if (now - this.#busyAt >= ROLL_CALL_EVERY_MS && now - this.#calledAt >= ROLL_CALL_EVERY_MS) {
      this.#calledAt = now;
      void callRoll(this.bus, this.role).then((workers) => {
        this.#heardAt = this.bus.clock.now();
        if (workers.some(({ busy }) => busy > 0)) this.#busyAt = this.#heardAt;
      });
    }
    const isUnknown = now - this.#heardAt > ROLL_CALL_HOLDS_MS;
    return this.#counts.claimed > 0 || isUnknown ? now : this.#busyAt;
  }

  /** `concurrency` is that of one of the role's workers. */
  join({ runId, rank }: Work, concurrency: number, onTurn: () => void): Place {
    const place: Place = { runId, rank, state: 'waiting', onTurn };
    this.#concurrency = concurrency;
    this.#counts.waiting += 1;
    this.#waiting.add(place);
    this.#advance();
    return place;
  }

  claim(place: Place): void {
    if (place.state === 'claimed' || place.state === 'left') return;
    this.#currentPace().claims += 1;
    this.#move(place, 'claimed');
    this.#advance();
  }

  leave(place: Place): void {
    if (place.state === 'claimed') this.#busyAt = this.bus.clock.now();
    this.#move(place, 'left');
    this.#waiting.end(place);
    this.#advance();
  }

  #move(place: Place, state: Place['state']): void {
    this.#waiting.withdraw(place);
    this.#counts[place.state] -= 1;
    this.#counts[state] += 1;
    place.state = state;
  }

  #currentPace(): { claims: number; before: number } {
    const now = this.bus.clock.now();
    const { since, claims } = this.#pace;
    if (now - since >= PACE_MS) {
      this.#pace = { since: now, claims: 0, before: now - since < 2 * PACE_MS ? claims : 0 };
    }
    return this.#pace;
  }

  /** With as much queued as is under way, an autoscaler sees work for twice the workers. */
  #advance(): void {
    const { claims, before } = this.#currentPace();
    const room = Math.max(this.#concurrency, this.#counts.claimed, claims, before);
    while (this.#counts.queued < room) {
      const next = this.#waiting.take();
      if (!next) return;
      this.#move(next, 'queued');
      next.onTurn();
    }
  }
}

export class RoleLines {
  readonly #lines = new Map<string, RoleLine>();

  constructor(private readonly bus: Bus) {}

  get lengths(): Record<string, number> {
    return Object.fromEntries([...this.#lines].map(([role, { length }]) => [role, length]));
  }

  of(role: string): RoleLine {
    const line = this.#lines.get(role) ?? new RoleLine(this.bus, role);
    this.#lines.set(role, line);
    return line;
  }
}
