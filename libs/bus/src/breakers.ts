import type {
  BreakerKind,
  BreakerSettings,
  BreakerState,
  BreakerStatus,
  Logger,
  Stop,
} from '@reeve/contracts';
import {
  admit,
  afterTrial,
  CLOSED_BREAKER,
  phaseOf,
  type Admission,
  type Entrant,
  type Trial,
} from '@reeve/engine';
import type { Bus } from './bus';
import type { LogEntry, Log } from './log';
import type { Versions } from './versions';

/** One kind of breaker, shared by all replicas. While one is closed, asking it costs no request. */
export class Breakers {
  readonly #log: Log<BreakerState>;
  readonly #latest = new Map<string, LogEntry<BreakerState>>();
  readonly #following = new Map<string, { caughtUp: Promise<void>; stop: Stop }>();

  constructor(
    private readonly bus: Bus,
    kind: BreakerKind,
    private readonly logger: Logger,
  ) {
    this.#log = bus.breakers[kind];
  }

  /** Lets work through, perhaps as the one probe, or says when to ask again. */
  async enter(name: string, entrant: Entrant, probeMs: number): Promise<Admission> {
    let admission: Admission = { kind: 'pass' };
    await this.#update(name, (state) => {
      admission = admit(state, { probeMs, now: this.bus.clock.now(), ...entrant });
      return admission.kind === 'probe' ? admission.state : undefined;
    });
    return admission;
  }

  /** Gives the breaker as the trial leaves it. */
  record(name: string, settings: BreakerSettings, trial: Trial): Promise<BreakerState> {
    return this.#update(name, (state) => afterTrial(state, settings, trial, this.bus.clock.now()));
  }

  stop(): void {
    for (const { stop } of this.#following.values()) stop();
  }

  /** For an emptied store, whose records would all seem older than those in memory. */
  forget(): void {
    this.stop();
    this.#following.clear();
    this.#latest.clear();
  }

  async #update(
    name: string,
    change: (state: BreakerState) => BreakerState | undefined,
  ): Promise<BreakerState> {
    await this.#follow(name);
    const known = this.#latest.get(name) ?? null;
    const entry = await this.#log.update(name, (state) => change(state ?? CLOSED_BREAKER), known);
    if (entry) this.#learn(name, entry);
    return entry?.record ?? CLOSED_BREAKER;
  }

  #follow(name: string): Promise<void> {
    const following = this.#following.get(name);
    if (following) return following.caughtUp;

    let settle!: () => void;
    const caughtUp = new Promise<void>((resolve) => (settle = resolve));
    const stop = this.#log
      .cursor(name, (entry) => this.#learn(name, entry))
      .follow({
        onPoll: settle,
        onError: (err) => {
          this.logger.warn({ err, breaker: name }, 'Could not read a breaker');
          settle();
        },
      });
    this.#following.set(name, { caughtUp, stop });
    return caughtUp;
  }

  #learn(name: string, entry: LogEntry<BreakerState>): void {
    if (entry.seq > (this.#latest.get(name)?.seq ?? 0)) this.#latest.set(name, entry);
  }
}

/** The breaker of each role and model of the active team version. */
export async function breakerStatuses(bus: Bus, versions: Versions): Promise<BreakerStatus[]> {
  await versions.refresh();
  const { roles = {}, modelNames = [] } = versions.active?.team ?? {};
  const names: Record<BreakerKind, string[]> = { role: Object.keys(roles), model: modelNames };

  const statuses: BreakerStatus[] = [];
  for (const kind of ['role', 'model'] as const) {
    for (const name of names[kind]) {
      const breaker = (await bus.breakers[kind].last(name))?.record ?? CLOSED_BREAKER;
      const { failures, lastFailure, openUntil } = breaker;
      const state = phaseOf(breaker, bus.clock.now());
      statuses.push({ kind, name, state, failures: failures.length, lastFailure, openUntil });
    }
  }
  return statuses;
}
