import { shorten, type FileVersion, type MergedFile, type Overlap } from '@reeve/contracts';
import type { Kind } from './disk';
import { clustersOf, editsBetween, linesOf, type Edit } from './lines';
import { pacer } from './pace';
import type { Store } from './store';

const EXCERPT_LENGTH = 300;
/** One character to a byte, so that text in any encoding comes out as it went in. */
const BYTES = 'latin1';

interface Outcome {
  /** They differ only where the two changes conflict. */
  keeping: Buffer;
  replacing: Buffer;
  excerpt?: string;
}

function edited(base: string[], range: { start: number; end: number }, edits: Edit[]): string {
  let text = '';
  let position = range.start;
  for (const { start, end, lines } of edits) {
    text += base.slice(position, start).join('') + lines.join('');
    position = end;
  }
  return text + base.slice(position, range.end).join('');
}

function quoted(text: string): string {
  return JSON.stringify(shorten(Buffer.from(text, BYTES).toString(), EXCERPT_LENGTH));
}

/** Changes conflict if they differ, and no unchanged line lies between them. */
function mergeTexts(before: Buffer, accepted: Buffer, after: Buffer): Outcome {
  const base = linesOf(before.toString(BYTES));
  const editsOf = (data: Buffer, isAccepted: boolean): (Edit & { isAccepted: boolean })[] =>
    editsBetween(base, linesOf(data.toString(BYTES))).map((edit) => ({ ...edit, isAccepted }));
  const all = [...editsOf(accepted, true), ...editsOf(after, false)];
  all.sort((one, other) => one.start - other.start);

  const keeping: Edit[] = [];
  const replacing: Edit[] = [];
  let excerpt: string | undefined;
  for (const cluster of clustersOf(all, 0)) {
    const old = cluster.edits.filter(({ isAccepted }) => isAccepted);
    const fresh = cluster.edits.filter(({ isAccepted }) => !isAccepted);
    const kept = edited(base, cluster, old.length > 0 ? old : fresh);
    const replaced = edited(base, cluster, fresh.length > 0 ? fresh : old);
    keeping.push({ ...cluster, lines: [kept] });
    replacing.push({ ...cluster, lines: [replaced] });
    if (kept === replaced) continue;
    excerpt ??= `at line ${cluster.start + 1}, ${quoted(kept)} is accepted, and this task has ${quoted(replaced)}`;
  }

  const whole = (edits: Edit[]): Buffer =>
    Buffer.from(edited(base, { start: 0, end: base.length }, edits), BYTES);
  return { keeping: whole(keeping), replacing: whole(replacing), excerpt };
}

async function mergeFile(store: Store, overlap: Overlap): Promise<MergedFile> {
  const { path, before, accepted, after } = overlap;
  const eitherOr = (excerpt: string): MergedFile => ({
    path,
    file: accepted,
    conflict: { file: after, excerpt },
  });
  if (!accepted) return eitherOr('its deletion is accepted, and this task changes it');
  if (!after) return eitherOr('a change is accepted, and this task deletes it');
  if ([before, accepted, after].some((file) => file?.kind === 'link')) {
    return eitherOr('both change a symbolic link');
  }

  const kind: Kind = after.kind === (before?.kind ?? 'file') ? accepted.kind : after.kind;
  // One side changed no more than the executable bit.
  if (after.hash === before?.hash) return { path, file: { ...accepted, kind } };
  if ([before?.hash, after.hash].includes(accepted.hash)) return { path, file: { ...after, kind } };

  const texts = [
    before ? await store.read(before) : Buffer.alloc(0),
    await store.read(accepted),
    await store.read(after),
  ] as const;
  if (texts.some((data) => data.includes(0))) return eitherOr('both change a binary file');

  const put = async (data: Buffer): Promise<FileVersion | null> =>
    (await store.write([{ path, kind, data }])).get(path) ?? null;
  const { keeping, replacing, excerpt } = mergeTexts(...texts);
  const file = await put(keeping);
  if (excerpt === undefined) return { path, file };
  return { path, file, conflict: { file: await put(replacing), excerpt } };
}

/** Merges three-way, and stores the results. */
export async function mergeFiles(
  store: Store,
  overlaps: Overlap[],
  signal?: AbortSignal,
): Promise<MergedFile[]> {
  const pace = pacer(signal);
  const merged: MergedFile[] = [];
  for (const overlap of overlaps) {
    await pace();
    merged.push(await mergeFile(store, overlap));
  }
  return merged;
}
