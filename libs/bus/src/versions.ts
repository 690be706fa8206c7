import {
  keyOutsideRuns,
  UsageError,
  type Activation,
  type Logger,
  type Stop,
  type Team,
} from '@reeve/contracts';
import type { Bus } from './bus';

const KEY = keyOutsideRuns('team');

/** The team's log of activations: which versions there have been, and which one new runs use. */
export class Versions {
  readonly #known = new Map<string, { seq: number; activation: Activation }>();
  #active?: { seq: number; activation: Activation };

  constructor(private readonly bus: Bus) {}

  get active(): Activation | undefined {
    return this.#active?.activation;
  }

  async refresh(): Promise<void> {
    for await (const { seq, record } of this.bus.versions.entries(KEY, this.#active?.seq)) {
      this.#learn(seq, record);
    }
  }

  follow(logger: Logger): Stop {
    const cursor = this.bus.versions.cursor(KEY, ({ seq, record }) => this.#learn(seq, record));
    return cursor.follow({
      onError: (err) => logger.warn({ err }, 'Could not read team versions'),
    });
  }

  async team(version: string): Promise<Team> {
    if (!this.#known.has(version)) await this.refresh();
    const known = this.#known.get(version);
    if (!known) {
      throw new UsageError(`Team version ${version} is not on this bus. Was its stream removed?`);
    }
    return known.activation.team;
  }

  /** A version that was never activated is not older than anything: it is on its way in. */
  isOlder(version: string, than: string): boolean {
    return (this.#known.get(version)?.seq ?? Infinity) < (this.#known.get(than)?.seq ?? 0);
  }

  /**
   * Makes a version the active one, unless it has been superseded: an old replica that restarts in
   * the middle of a rollout must not undo it. Says whether the version is now active.
   */
  async activate(version: string, team: Team, evenIfSuperseded: boolean): Promise<boolean> {
    for (;;) {
      await this.refresh();
      if (this.active?.version === version) return true;
      if (this.#known.has(version) && !evenIfSuperseded) return false;
      await this.bus.versions.append(KEY, this.#active?.seq ?? 0, {
        version,
        team,
        at: this.bus.clock.now(),
      });
    }
  }

  #learn(seq: number, activation: Activation): void {
    if (seq <= (this.#active?.seq ?? 0)) return;
    this.#active = { seq, activation };
    this.#known.set(activation.version, this.#active);
  }
}
