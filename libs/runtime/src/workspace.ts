import { rm } from 'node:fs/promises';
import {
  fingerprint,
  type Change,
  type DutyOf,
  type FileEntry,
  type Reply,
} from '@reeve/contracts';
import { skipsCommands, type CallEnding } from '@reeve/engine';
import { Copy, mergeFiles, scratchOfProcess, Store } from '@reeve/workspace';
import { runCommand } from './built-in/command';
import { fillCommand } from './built-in/shell-variables';
import type { Session } from './session';

const SETUP_OUTPUT_LENGTH = 1000;

/** Stores what one call changed, and gives it. */
export type Capture = () => Promise<FileEntry[] | undefined>;

function storeOf({ bus, assignment }: Session): Store {
  return new Store(bus.blobs, assignment.runId, scratchOfProcess().cache);
}

export async function performFileMerge(
  session: Session,
  duty: DutyOf<'merge_files'>,
): Promise<Reply> {
  const output = await mergeFiles(storeOf(session), duty.overlaps, session.life.signal);
  return { output, confidence: 'high' };
}

/** One delivery's copy of the workspace, kept in step with the journal. It costs nothing until used. */
export class Workspace {
  /** What the calls of earlier deliveries changed, and this copy has yet to get. */
  readonly #journaled: { id: string; files: FileEntry[] }[];
  #copy?: Copy;
  #opened?: Promise<Copy>;
  #restored?: Promise<void>;
  #turn: Promise<unknown> = Promise.resolve();
  /** Whether a handler has the directory, and so may change it at any time. */
  #isHandedOut = false;
  /** What a handler changed, since the last call that did. */
  readonly #unjournaled: FileEntry[] = [];

  constructor(private readonly session: Session) {
    this.#journaled = [...session.journal.endings.values()].flatMap((ending) =>
      ending.type !== 'denial' && ending.files ? { id: ending.id, files: ending.files } : [],
    );
  }

  open(): Promise<Copy> {
    return (this.#opened ??= this.#fill(this.#allocate()));
  }

  /** For a handler. If the assignment comes with files, `open` must have finished. */
  handOut(): string {
    this.#isHandedOut = true;
    return this.#allocate().directory;
  }

  /**
   * Brings the copy to where a replayed call left it, or else to the end of the journal. Going call
   * by call shows a restarted handler the files that it saw the first time.
   */
  restore(replayed?: CallEnding): Promise<void> | undefined {
    const count = replayed
      ? this.#journaled.findIndex(({ id }) => id === replayed.id) + 1
      : this.#journaled.length;
    for (const { files } of this.#journaled.splice(0, count)) {
      this.#restored = Promise.resolve(this.#restored).then(async () => {
        await (await this.open()).restore(files);
      });
    }
    return this.#restored;
  }

  /** Runs calls that may change the copy one at a time, so that `capture` gives each its own changes. */
  change<T>(call: (capture: Capture) => Promise<T>): Promise<T> {
    const done = this.#turn.then(async () => {
      const copy = await this.open();
      this.session.life.throwIfOver();
      // Restoring must also undo what a handler wrote, and this call then removed.
      if (this.#isHandedOut) this.#unjournaled.push(...(await copy.capture()));
      return call(async () => {
        const entries = [...this.#unjournaled.splice(0), ...(await copy.capture())];
        const latest = new Map(entries.map((entry) => [entry.path, entry]));
        return latest.size > 0 ? [...latest.values()] : undefined;
      });
    });
    this.#turn = done.catch(() => undefined);
    return done;
  }

  /** The same for two copies that hold the same files. It knows of a change once that is captured. */
  get fingerprint(): string {
    const { snapshot, entries = [] } = this.session.assignment.workspace ?? {};
    const changed = (this.#copy?.changes ?? []).map(({ path, after }) => ({ path, file: after }));
    const files = [...entries, ...changed].map(({ path, file }) => [
      path,
      [file?.kind, file?.hash],
    ]);
    return fingerprint([snapshot, Object.fromEntries(files)]);
  }

  /** All that the attempt has changed, once its role is done. */
  async changes(): Promise<Change[] | undefined> {
    await this.restore();
    if (!this.#copy) return undefined;

    await this.#turn;
    const copy = await this.open();
    if (this.#isHandedOut) await copy.capture();
    const { changes } = copy;
    return changes.length > 0 ? changes : undefined;
  }

  remove(): void {
    if (!this.#copy) return;
    const { directory } = this.#copy;
    // What cannot be removed now goes with the process's whole folder.
    void Promise.allSettled([this.#opened, this.#restored, this.#turn])
      .then(() => rm(directory, { recursive: true, force: true, maxRetries: 3 }))
      .catch(() => undefined);
  }

  #allocate(): Copy {
    const { session } = this;
    if (this.#copy) return this.#copy;
    session.life.throwIfOver();
    return (this.#copy = new Copy(
      scratchOfProcess().newFolder(),
      storeOf(session),
      session.life.signal,
      session.secrets,
    ));
  }

  async #fill(copy: Copy): Promise<Copy> {
    const { session } = this;
    const { workspace: view } = session.assignment;
    if (view) await copy.fill(view);

    // The deployed one, since nothing that comes over the bus may choose what a worker runs.
    const { setup } = session.deployed.team.workspace ?? {};
    if (setup === undefined || view?.snapshot === undefined) return copy;
    if (skipsCommands(session.deployed.team, session.assignment)) return copy;

    const { exitCode, output, timedOut } = await runCommand(
      session,
      fillCommand(session.deployed, setup),
      session.life.signal,
      copy.directory,
    );
    if (exitCode !== 0) {
      const how = timedOut ? 'ran out of time' : `ended with exit code ${exitCode}`;
      throw new Error(`workspace.setup ${how}: ${output.trim().slice(-SETUP_OUTPUT_LENGTH)}`);
    }
    await copy.takeAsUnchanged();
    return copy;
  }
}
