import { LIMITS, type Clock, type Stop } from '@reeve/contracts';
import { HttpError } from './problems';

interface Tally {
  second: number;
  begun: number;
  open: number;
}

/** Counts this replica's requests, for each token's name. */
export class Throttle {
  /** Names come from the environment, so no caller can make this grow. */
  readonly #tallies = new Map<string, Tally>();

  constructor(private readonly clock: Pick<Clock, 'now'>) {}

  /** Throws a 429 past a limit. Otherwise the request counts as open until it is stopped. */
  admit(name: string): Stop {
    const second = Math.floor(this.clock.now() / 1000);
    const tally = this.#tallies.get(name) ?? { second, begun: 0, open: 0 };
    this.#tallies.set(name, tally);
    tally.begun = tally.second === second ? tally.begun + 1 : 1;
    tally.second = second;

    if (tally.begun > LIMITS.requestsPerSecond) {
      throw new HttpError(
        429,
        `"${name}" is above the limit of ${LIMITS.requestsPerSecond} requests a second. Wait a second, and send fewer.`,
      );
    }
    if (tally.open >= LIMITS.openRequests) {
      throw new HttpError(
        429,
        `"${name}" is at the limit of ${LIMITS.openRequests} open requests. Close some of its event streams.`,
      );
    }
    tally.open++;
    return () => void tally.open--;
  }
}
