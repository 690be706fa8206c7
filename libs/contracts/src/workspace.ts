// A run's files, as far as messages know them: paths, hashes and where the bytes are.
import { z } from 'zod';

/** A blob's reference without its owner, which is always the run that reads it. */
export const Pack = z
  .string()
  .regex(/^[0-9a-f]{64}\.\d+\.\d+$/, 'Upload the files with "reeve run --workspace"');

/** A link's content is its target. */
export const FileVersion = z.object({
  kind: z.enum(['file', 'executable', 'link']),
  hash: z.string(),
  size: z.int().nonnegative(),
  pack: Pack,
  offset: z.int().nonnegative(),
});
export type FileVersion = z.infer<typeof FileVersion>;

/** Throughout, null says that there is no such file. */
const Version = FileVersion.nullable();

export const FileEntry = z.object({ path: z.string(), file: Version });
export type FileEntry = z.infer<typeof FileEntry>;

export const Change = z.object({ path: z.string(), before: Version, after: Version });
export type Change = z.infer<typeof Change>;

/** What an assignment's copy is made of: the snapshot's list of files, and what differs from it. */
export const WorkspaceView = z.object({ snapshot: Pack.optional(), entries: z.array(FileEntry) });
export type WorkspaceView = z.infer<typeof WorkspaceView>;

/** A change to a path at which other work, unseen by it, has been `accepted`. */
export const Overlap = Change.extend({ accepted: Version });
export type Overlap = z.infer<typeof Overlap>;

/** `file` has both changes. Where they conflict it keeps the accepted one, and `conflict.file` the other. */
export const MergedFile = FileEntry.extend({
  conflict: z.object({ file: Version, excerpt: z.string() }).optional(),
});
export type MergedFile = z.infer<typeof MergedFile>;

type Identity = Pick<FileVersion, 'kind' | 'hash'> | null;

export function isSameFile(one: Identity, other: Identity): boolean {
  return one?.hash === other?.hash && one?.kind === other?.kind;
}

/** `a/b/c` is in `a` and in `a/b`. */
export function foldersOf(path: string): string[] {
  const names = path.split('/');
  return names.slice(1).map((_name, index) => names.slice(0, index + 1).join('/'));
}
