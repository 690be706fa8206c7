import type { Logger } from '@reeve/contracts';
import type { Calls } from '../call';
import type { Gateway } from '../guest/gateway';
import type { Complete } from '../model/models';
import type { Session } from '../session';

/** How a performer reaches the world. Calls and turns are journaled, so it may be started again at any time. */
export interface Means {
  calls: Calls;
  complete: Complete;
  /** Where a guest reaches those two. */
  gateway: Gateway;
  logger: Logger;
}

/** One way to do an assignment. It gives what should be a `Reply`. */
export type Performer = (session: Session, means: Means) => Promise<unknown>;
