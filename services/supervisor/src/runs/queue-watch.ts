// What the journals do not show of a role's assignments: who holds one unstored, and which its queue has lost.
import type { Bus } from '@reeve/bus';
import { messageOf, type Holding, type Logger, type Stop } from '@reeve/contracts';

export interface Watcher {
  /** The messages in the queue that it counts on. */
  messages(): number[];
  /** That message has left the queue, in whatever way. */
  onGone(message: number): void;
  onHolding(claim: Holding['claim']): void;
}

export class QueueWatch {
  /** By the key of the journal. Two drivers may hold one run for a moment. */
  readonly #watchers = new Map<string, Watcher[]>();
  #nextCheck?: Promise<void>;
  #lastCheck: Promise<void> = Promise.resolve();

  constructor(
    private readonly bus: Bus,
    private readonly role: string,
    private readonly logger: Logger,
  ) {
    bus.holdings.listen(
      role,
      ({ journal, claim }) => this.#watchers.get(journal)?.forEach((one) => one.onHolding(claim)),
      // The server may have restarted. Checking also makes the queue again.
      () => void this.check(),
    );
  }

  get isIdle(): boolean {
    return this.#watchers.size === 0;
  }

  add(journal: string, watcher: Watcher): Stop {
    this.#watchers.set(journal, [...(this.#watchers.get(journal) ?? []), watcher]);
    return () => {
      const others = this.#watchers.get(journal)?.filter((one) => one !== watcher) ?? [];
      if (others.length > 0) this.#watchers.set(journal, others);
      else this.#watchers.delete(journal);
    };
  }

  /** One request serves all who ask before it leaves. */
  check(): Promise<void> {
    return (this.#nextCheck ??= this.#lastCheck =
      this.#lastCheck
        .then(() => this.#check())
        .catch((error: unknown) => {
          this.logger.warn({ role: this.role, cause: messageOf(error) }, 'Could not check a queue');
        }));
  }

  async #check(): Promise<void> {
    this.#nextCheck = undefined;
    // Noted first, since a message that is sent meanwhile lies past the end that the reply gives.
    const counted = [...this.#watchers.values()]
      .flat()
      .flatMap((watcher) => watcher.messages().map((message) => ({ watcher, message })));
    const { first, last } = await this.bus.work(this.role).extent();
    for (const { watcher, message } of counted) {
      if (message < first || message > last) watcher.onGone(message);
    }
  }
}

export class QueueWatches {
  readonly #watches = new Map<string, QueueWatch>();

  constructor(
    private readonly bus: Bus,
    private readonly logger: Logger,
  ) {}

  of(role: string): QueueWatch {
    const watch = this.#watches.get(role) ?? new QueueWatch(this.bus, role, this.logger);
    this.#watches.set(role, watch);
    return watch;
  }

  async check(): Promise<void> {
    const busy = [...this.#watches.values()].filter(({ isIdle }) => !isIdle);
    await Promise.all(busy.map((watch) => watch.check()));
  }
}
