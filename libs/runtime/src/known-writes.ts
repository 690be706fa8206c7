import {
  equalWritesKey,
  fingerprint,
  hasSpentKey,
  isInDoubt,
  mayStand,
  type EqualWrites,
  type Write,
} from '@reeve/contracts';
import {
  mayMeetTwins,
  withEqualWrite,
  type CallEnding,
  type EarlierWrite,
  type ProposedWrite,
} from '@reeve/engine';
import type { Session } from './session';

/** Keys, by tool. The rule needs only one of a kind, and a task may have thousands. */
class KeysByTool {
  readonly #keys = new Map<string, Set<string>>();

  constructor(writes: Write[] = []) {
    for (const { tool, key } of writes) this.add(tool, key);
  }

  add(tool: string, key: string): void {
    this.#keys.set(tool, (this.#keys.get(tool) ?? new Set<string>()).add(key));
  }

  delete(tool: string, key: string): boolean {
    return this.#keys.get(tool)?.delete(key) ?? false;
  }

  /** It forgets those that it passes over. */
  find(tool: string, counts: (key: string) => boolean): string | undefined {
    for (const key of this.#keys.get(tool) ?? []) {
      if (counts(key)) return key;
      this.delete(tool, key);
    }
    return undefined;
  }
}

/** The part of the run's ledger that one delivery can see. It decides nothing. */
export class KnownWrites {
  readonly #handedOn: Map<string, Write>;
  /** Of earlier attempts and deliveries: those that the role has not come to again. */
  readonly #redone: KeysByTool;
  /** Of earlier attempts: those that it has. */
  readonly #retraced = new KeysByTool();
  /** Those for which it was given an error, though they may have happened. */
  readonly #doubted = new KeysByTool();
  /** By signature: how many calls gave a receipt. */
  readonly #succeeded = new Map<string, number>();
  /** By the signature of what the tool received: the key of the latest of those. */
  readonly #latest = new Map<string, string>();
  /** Names this delivery in the run's index of equal writes. */
  readonly #holder: string;

  constructor(private readonly session: Session) {
    const { number, dispatch, handover } = session.assignment;
    const { writes } = handover;
    const { claim } = session.journal;
    this.#holder = [number, dispatch, claim?.message, claim?.delivery].join('.');
    this.#handedOn = new Map(writes.map((write) => [write.key, write]));
    this.#redone = new KeysByTool([...writes, ...session.journal.writes.values()]);
  }

  /** Its occurrence counts only successes, so a call that is tried again after an error keeps its key. */
  keyOf(signature: string): string {
    const { team, assignment } = this.session;
    let key = fingerprint([
      team.name,
      assignment.handover.firstRunId,
      assignment.taskId,
      signature,
      this.#succeeded.get(signature) ?? 0,
    ]);
    while (hasSpentKey(this.#handedOn.get(key))) key = fingerprint([key]);
    return key;
  }

  /** The role has come to the call with this key. */
  meet(tool: string, key: string): void {
    this.session.keysMet.add(key);
    if (this.#redone.delete(tool, key) && this.#handedOn.has(key)) this.#retraced.add(tool, key);
  }

  /** The role is about to hear how that call ended. */
  hear(signature: string, key: string, { type, tool, receivedAs }: CallEnding): void {
    const write = this.get(key);
    if (write && isInDoubt(write)) this.#doubted.add(tool, key);
    else this.#doubted.delete(tool, key);
    if (type !== 'receipt') return;

    this.#succeeded.set(signature, (this.#succeeded.get(signature) ?? 0) + 1);
    this.#latest.set(receivedAs ?? signature, key);
  }

  get(key: string): Write | undefined {
    const handedOn = this.#handedOn.get(key);
    const write = this.session.journal.writes.get(key) ?? handedOn;
    return write && { ...write, tries: Math.max(write.tries, handedOn?.tries ?? 0) };
  }

  /** One write of each kind that bears on a call. `equal` is what the run's index holds for it. */
  bearingOn({ key, tool, signature }: ProposedWrite, equal: EqualWrites): EarlierWrite[] {
    const { taskId, handover } = this.session.assignment;
    const own = (at: string | undefined, relation: EarlierWrite['relation']): EarlierWrite[] => {
      const write = at === undefined ? undefined : this.get(at);
      return write ? [{ ...write, relation }] : [];
    };
    const stands = (at: string): boolean => own(at, 'current').some(mayStand);
    const twin = equal.find(({ task }) => task !== taskId);
    return [
      ...own(key, 'current'),
      ...own(this.#latest.get(signature), 'current').map((one) => ({
        ...one,
        signature,
      })),
      ...own(this.#doubted.find(tool, stands), 'current'),
      ...own(this.#redone.find(tool, stands), 'redone'),
      ...own(this.#retraced.find(tool, stands), 'retraced'),
      ...(handover.mayRepeat?.includes(tool)
        ? [{ tool, state: 'begun', relation: 'redone' } as const]
        : []),
      ...(twin
        ? [{ ...twin, tool, signature, state: 'begun', relation: 'elsewhere' } as const]
        : []),
    ];
  }

  /**
   * Enters a write in the run's index of equal writes, unless `mayEnter` objects to those that are
   * there. Of two tasks that write side by side, one append wins, and the other then sees it.
   */
  async enter(call: ProposedWrite, mayEnter: (equal: EqualWrites) => boolean): Promise<void> {
    const { bus, team, assignment } = this.session;
    const { key, signature } = call;
    if (!mayMeetTwins(team)) return void mayEnter([]);

    const place = equalWritesKey(assignment.runId, assignment.taskId, signature);
    const entry = { key, task: assignment.taskId, holder: this.#holder };
    await bus.writes.update(place, (equal = []) =>
      mayEnter(equal) ? withEqualWrite(equal, entry) : undefined,
    );
  }

  /** Takes a write that did nothing out of the index, unless a successor has come to it since. */
  async withdraw({ key, signature }: ProposedWrite): Promise<void> {
    const { bus, team, assignment } = this.session;
    if (!mayMeetTwins(team)) return;
    await bus.writes.update(
      equalWritesKey(assignment.runId, assignment.taskId, signature),
      (equal = []) => equal.filter((one) => one.key !== key || one.holder !== this.#holder),
    );
  }
}
