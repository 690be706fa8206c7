import { Bell, type Bus, type Entry } from '@reeve/bus';
import { isFinal, preview, RequestError, type LoggedEvent, type RunRecord } from '@reeve/contracts';

/** In case a hint was lost. */
const CHECK_MS = 2000;

interface FedEvent {
  /** The record, and the event's place in it. It means the same to every client. */
  id: string;
  event: LoggedEvent;
}

/**
 * A run's events, from any point. Unlike a `Cursor` it keeps no hints and reads a record only when
 * the last has been taken, so it holds one record however slowly it is read.
 */
export class EventFeed {
  #entry?: Entry<RunRecord>;
  /** How many of that record's events have been given. */
  #given = 0;

  constructor(
    private readonly bus: Bus,
    private readonly runId: string,
  ) {}

  /** Whether the last event given was the run's last. */
  get isOver(): boolean {
    const last = this.#entry?.record.events[this.#given - 1];
    return last?.type === 'stop' && isFinal(last.status);
  }

  async skipTo(id: string): Promise<void> {
    const [, seq = 0, index = 0] = /^([1-9]\d{0,14})-(\d{1,9})$/.exec(id)?.map(Number) ?? [];
    const entry = seq > 0 ? await this.bus.runs.next(this.runId, seq - 1) : undefined;
    if (entry?.seq !== seq || index >= entry.record.events.length) {
      throw new RequestError(
        'invalid',
        `Run ${this.runId} has no event ${preview(id)}. Resume from an id that it sent, or from its start.`,
      );
    }
    this.#entry = entry;
    this.#given = index + 1;
  }

  /** Ends after a `stop` that nothing follows yet, or when `signal` aborts. */
  async *events(signal: AbortSignal): AsyncGenerator<FedEvent> {
    const { bus, runId } = this;
    const bell = new Bell();
    const stopWatch = bus.runs.watch(runId, bell.ring);
    signal.addEventListener('abort', bell.ring);
    try {
      let hasStopped = false;
      while (!signal.aborted && !this.isOver) {
        const fed = this.#take();
        if (fed) {
          hasStopped = fed.event.type === 'stop';
          yield fed;
        } else if (!(await this.#readNext())) {
          if (hasStopped) return;
          const stopTimer = bus.clock.after(CHECK_MS, bell.ring);
          await bell.wait().finally(stopTimer);
        }
      }
    } finally {
      signal.removeEventListener('abort', bell.ring);
      stopWatch();
    }
  }

  #take(): FedEvent | undefined {
    const event = this.#entry?.record.events[this.#given];
    if (!this.#entry || !event) return undefined;
    const { seq, record } = this.#entry;
    return { id: `${seq}-${this.#given++}`, event: { ...event, seq, at: record.at } };
  }

  async #readNext(): Promise<boolean> {
    const { bus, runId } = this;
    const seq = this.#entry?.seq ?? 0;
    const next = await bus.runs.next(runId, seq);
    // A slow reader may outlast the run, and another may even have taken its id.
    const mayBePurged = seq > 0 && (!next || next.record.events[0]?.type === 'goal');
    if (mayBePurged && !(await bus.runs.stillHolds(runId, seq))) {
      throw new RequestError('unknown', `Run ${runId} has been purged.`);
    }
    if (!next) return false;
    this.#entry = next;
    this.#given = 0;
    return true;
  }
}
