import { Bell, EVERY_KEY, type Entry } from '@reeve/bus';
import { isFinal, messageOf, toMs, type RunSummary, type Stop } from '@reeve/contracts';
import type { Context } from '../runs/context';
import { TreeStore } from '../task-trees/store';
import { purgeRefusedGoal, purgeRun } from './purge';

const SWEEP_EVERY_MS = 5000;
const RETRY_AFTER_MS = 600_000;
const RUNS_AT_ONCE = 16;

/** Purges the ended runs that are older than `retention`, and those that somebody asks it to. Task trees follow their runs. */
export class Sweeper {
  readonly #bell = new Bell();
  /** Revisions, by run. */
  readonly #asked = new Map<string, number | undefined>();
  /** Summaries stand in the order of their last change, so each is looked at once. */
  #sweptTo = 0;
  /** When to start from the oldest again, since a purge has failed. */
  #retryAt = Infinity;
  #treesSweptTo = 0;
  #isStopped = false;

  constructor(private readonly context: Context) {}

  start(): Stop {
    const stopListening = this.context.bus.purges.listen('*', ({ runId, revision }) => {
      this.#asked.set(runId, revision);
      this.#bell.ring();
    });
    void this.#run();
    return () => {
      this.#isStopped = true;
      stopListening();
      this.#bell.ring();
    };
  }

  async #run(): Promise<void> {
    const { bus, logger } = this.context;
    while (!this.#isStopped) {
      try {
        await this.#purgeAll(await this.#askedFor());
        if (await this.#sweepSome()) continue;
        await this.#sweepTrees();
      } catch (error) {
        if (!this.#isStopped) {
          logger.error({ cause: messageOf(error) }, 'Could not look for runs to purge');
        }
      }
      const stopTimer = bus.clock.after(SWEEP_EVERY_MS, this.#bell.ring);
      await this.#bell.wait();
      stopTimer();
    }
  }

  async #askedFor(): Promise<Entry<RunSummary>[]> {
    const summaries: Entry<RunSummary>[] = [];
    for (const [runId, revision] of this.#asked) {
      this.#asked.delete(runId);
      if (revision === undefined) await purgeRefusedGoal(this.context.bus, runId);
      const summary = await this.context.bus.summaries.last(runId);
      if (summary && summary.record.revision === revision) summaries.push(summary);
    }
    return summaries;
  }

  /** Whether there may be more. */
  async #sweepSome(): Promise<boolean> {
    const { summaries, clock } = this.context.bus;
    const team = this.context.versions.active?.team;
    if (!team) return false;

    if (clock.now() >= this.#retryAt) {
      this.#sweptTo = 0;
      this.#retryAt = Infinity;
    }

    const old: Entry<RunSummary>[] = [];
    for await (const summary of summaries.entries(EVERY_KEY, this.#sweptTo)) {
      if (clock.now() - summary.record.updatedAt < toMs(team.retention)) break;
      if (old.push(summary) === RUNS_AT_ONCE) break;
    }
    await this.#purgeAll(old);
    this.#sweptTo = old.at(-1)?.seq ?? this.#sweptTo;
    return old.length === RUNS_AT_ONCE;
  }

  async #sweepTrees(): Promise<void> {
    const { bus, versions } = this.context;
    const team = versions.active?.team;
    if (!team) return;
    this.#treesSweptTo = await new TreeStore(bus).sweep(team.retention, this.#treesSweptTo);
  }

  /** A run that cannot be purged must not keep the others. */
  async #purgeAll(summaries: Entry<RunSummary>[]): Promise<void> {
    const { bus, logger } = this.context;
    const purges = summaries
      .filter(({ record }) => isFinal(record.status))
      .map(async (summary) => {
        const { runId, traceId } = summary.record;
        try {
          await purgeRun(bus, summary);
          logger.info({ runId, traceId }, 'Purged a run');
        } catch (error) {
          this.#retryAt = Math.min(this.#retryAt, bus.clock.now() + RETRY_AFTER_MS);
          if (!this.#isStopped) {
            logger.error({ runId, traceId, cause: messageOf(error) }, 'Could not purge a run');
          }
        }
      });
    await Promise.all(purges);
  }
}
