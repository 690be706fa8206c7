// The order of a role's line. Work of a better rank goes first. At one rank, the bulk of a large run
// takes turns with other work, and keeps the bus clear for it.
import type { Clock } from '@reeve/contracts';
import { RankedQueue } from '@reeve/engine';

/** What a run has in one line beyond this is its bulk. */
const SMALL_RUN = 16;
/** For so long after a small run, another is expected. */
const SHARING_MS = 5000;
/** Meanwhile only this much bulk is sent in a beat, and as much again as ends within it. */
const BULK_PER_BEAT = 12;
const BEAT_MS = 25;

export interface Work {
  runId: string;
  rank: number;
}

export class FairOrder<T extends Work> {
  readonly #small = new RankedQueue<T>();
  readonly #bulk = new RankedQueue<T>();
  /** What each run has between `add` and `end`. */
  readonly #runs = new Map<string, { open: number; hadBulk: boolean }>();
  /** The bulk that was sent in this beat, and has not ended. */
  readonly #inBeat = new Set<T>();
  #lastSmallRun?: Work & { at: number };
  #isBeating = false;
  #isTurnOfBulk = false;

  constructor(
    private readonly clock: Clock,
    private readonly onBeat: () => void,
  ) {}

  get size(): number {
    return this.#small.size + this.#bulk.size;
  }

  add(work: T): void {
    const run = this.#runs.get(work.runId) ?? { open: 0, hadBulk: false };
    this.#runs.set(work.runId, run);
    const isBulk = ++run.open > SMALL_RUN;
    run.hadBulk ||= isBulk;
    (isBulk ? this.#bulk : this.#small).add(work, work.rank);
  }

  /** Nothing if none may go now. */
  take(): T | undefined {
    const small = this.#small.first?.item;
    const bulk = this.#bulk.first?.item;
    const isPaced = bulk !== undefined && this.#isPaced(bulk);
    const mayGo = bulk !== undefined && !(isPaced && this.#inBeat.size >= BULK_PER_BEAT);
    const lead = (small?.rank ?? Infinity) - (bulk?.rank ?? Infinity);
    // A run takes no turns with itself, which would shuffle its tasks.
    const hasTurn = lead === 0 && this.#isTurnOfBulk && small?.runId !== bulk?.runId;
    const next = mayGo && (lead > 0 || hasTurn) ? bulk : small;
    if (!next) return undefined;

    this.#isTurnOfBulk = next === small;
    if (next === bulk && isPaced) this.#countInBeat(next);
    this.withdraw(next);
    return next;
  }

  /** It needs no turn any more. */
  withdraw(work: T): void {
    this.#small.delete(work);
    this.#bulk.delete(work);
  }

  end(work: T): void {
    this.withdraw(work);
    this.#inBeat.delete(work);
    const { runId, rank } = work;
    const run = this.#runs.get(runId);
    if (!run || --run.open > 0) return;
    this.#runs.delete(runId);
    if (!run.hadBulk) this.#lastSmallRun = { runId, rank, at: this.clock.now() };
  }

  #isPaced({ runId, rank }: Work): boolean {
    const small = this.#lastSmallRun;
    if (!small || small.runId === runId || small.rank > rank) return false;
    return this.clock.now() - small.at < SHARING_MS;
  }

  #countInBeat(work: T): void {
    this.#inBeat.add(work);
    if (this.#isBeating) return;
    this.#isBeating = true;
    this.clock.after(BEAT_MS, () => {
      this.#isBeating = false;
      this.#inBeat.clear();
      this.onBeat();
    });
  }
}
