import {
  isSameFile,
  type Change,
  type Entry,
  type FileVersion,
  type WorkspaceView,
} from '@reeve/contracts';
import { contentOf, hashOf, removeFile, writeFile, type Kind } from './disk';
import { NOTHING_ABOVE } from './ignore-rules';
import { requireWithinLimits } from './limits';
import { pacer } from './pace';
import { requireSafePaths } from './paths';
import { scan, type Found } from './scan';
import { manifestOf } from './snapshot';
import type { Content, Store } from './store';

/** Some disks keep times to the second or two, so a file this new may change without showing it. */
const SETTLED_MS = 2000;

interface Seen {
  kind: Kind;
  hash: string;
  /** While this stays the same, the file need not be read again. */
  stamp?: string;
}

function stampOf({ size, stats }: Found): string {
  return `${stats.ino} ${size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** One assignment's files on disk, and what has become of them. */
export class Copy {
  /** What the assignment was given. */
  #given = new Map<string, FileVersion>();
  #above = NOTHING_ABOVE;
  /** The disk, when it was last looked at. */
  #seen = new Map<string, Seen>();
  readonly #changed = new Map<string, FileVersion | null>();

  constructor(
    readonly directory: string,
    private readonly store: Store,
    private readonly signal?: AbortSignal,
  ) {}

  /** All that was restored or captured, and differs from what was given. */
  get changes(): Change[] {
    return [...this.#changed]
      .map(([path, after]) => ({ path, before: this.#given.get(path) ?? null, after }))
      .filter(({ before, after }) => !isSameFile(before, after));
  }

  async fill({ snapshot, entries }: WorkspaceView): Promise<void> {
    const { files, above } = await manifestOf(this.store, snapshot);
    this.#given = new Map(files);
    this.#above = above;
    for (const { path, file } of entries) {
      if (file) this.#given.set(path, file);
      else this.#given.delete(path);
    }
    requireWithinLimits([...this.#given].map(([path, { size }]) => ({ path, size })));
    await this.#write([...this.#given].map(([path, file]) => ({ path, file })));
  }

  /** Takes the disk as it is now for unchanged. */
  async takeAsUnchanged(): Promise<void> {
    this.#seen = await this.#look();
  }

  /** Stores what has changed since the last look, and gives it. */
  async capture(): Promise<Entry[]> {
    const now = await this.#look();
    const differing = [...now].filter(([path, seen]) => {
      return !isSameFile(seen, this.#seen.get(path) ?? null);
    });
    const stored = await this.store.write(this.#contentsOf(differing));
    const entries: Entry[] = [
      ...[...this.#seen.keys()]
        .filter((path) => !now.has(path))
        .map((path) => ({ path, file: null })),
      ...[...stored].map(([path, file]) => ({ path, file })),
    ];

    this.#seen = now;
    for (const { path, file } of entries) this.#changed.set(path, file);
    return entries;
  }

  /** Puts back what `capture` gave, here or in another process. */
  async restore(entries: Entry[]): Promise<void> {
    await this.#write(entries);
    for (const { path, file } of entries) this.#changed.set(path, file);
  }

  *#contentsOf(files: [string, Seen][]): Generator<Content> {
    for (const [path, { kind }] of files) {
      yield { path, kind, data: contentOf(this.directory, path, kind) };
    }
  }

  async #write(entries: Entry[]): Promise<void> {
    requireSafePaths(entries);
    const pace = pacer(this.signal);
    // Deletions come first, since a folder may take a file's place. Then each pack is read once.
    const packOf = ({ file }: Entry): string => file?.pack ?? '';
    const inOrder = entries.toSorted((one, other) => packOf(one).localeCompare(packOf(other)));
    for (const { path, file } of inOrder) {
      const data = file && (await this.store.read(file));
      await pace();
      if (file && data) {
        writeFile(this.directory, path, file.kind, data);
        this.#seen.set(path, file);
      } else {
        removeFile(this.directory, path);
        this.#seen.delete(path);
      }
    }
  }

  async #look(): Promise<Map<string, Seen>> {
    const settledBy = Date.now() - SETTLED_MS;
    const pace = pacer(this.signal);
    const now = new Map<string, Seen>();
    for (const found of await scan(this.directory, this.#seen.keys(), this.#above)) {
      await pace();
      const { path, kind } = found;
      const stamp = stampOf(found);
      const before = this.#seen.get(path);
      const hash =
        before?.stamp === stamp ? before.hash : hashOf(contentOf(this.directory, path, kind));
      now.set(path, { kind, hash, stamp: found.stats.ctimeMs < settledBy ? stamp : undefined });
    }
    return now;
  }
}
