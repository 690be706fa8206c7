import type { Breakers, Bus, Delivery, InTurn, Settlement, Versions } from '@reeve/bus';
import type { Logger, RunRecord, Secrets } from '@reeve/contracts';
import type { Run } from '@reeve/engine';
import type { RoleLines } from '../load/role-lines';
import type { RunPermits } from '../load/run-permits';
import type { Holder } from '../token-holders';
import type { CommandLines } from './command-lines';
import type { QueueWatches } from './queue-watch';

export const UNREADABLE_RETRY_MS = 1000;
/** Far longer than a deposed leader goes on answering. */
const MOST_DELIVERIES_UNREAD = 600;

/** What every part of a supervisor works with. */
export interface Context {
  bus: Bus;
  versions: Versions;
  breakers: Breakers;
  logger: Logger;
  /** Those whose tokens may answer. */
  holders: Holder[];
  secrets: Secrets;
  /** By thread, so that goals which arrive together join its line in their order. */
  joining: InTurn;
  commands: CommandLines;
  lines: RoleLines;
  queues: QueueWatches;
  permits: RunPermits;
}

/** For what the supervisor quotes of a run outside the bus, which is always text. */
export function hiding({ secrets }: Context, { redaction }: Run): (content: unknown) => string {
  return (content) => redaction.hideText(secrets.mask(String(content)));
}

export type Source = RunRecord['source'];

/** Of a record that a restore has stored. No message on this bus led to it. */
export const NO_SOURCE: Source = { queue: '', message: 0, delivery: 0 };

export function sourceOf({ queue, message, delivery }: Delivery<unknown>): Source {
  return { queue, message, delivery };
}

/** For a message whose record cannot be seen: a deposed leader served the read, or it was purged. */
export function readAgainLater({ delivery }: Delivery<unknown>): Settlement {
  return delivery < MOST_DELIVERIES_UNREAD ? { retryInMs: UNREADABLE_RETRY_MS } : 'done';
}

export function isSameMessage(a: Source | undefined, b: Source): boolean {
  return a?.queue === b.queue && a.message === b.message;
}
