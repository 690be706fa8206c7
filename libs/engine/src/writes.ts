// The one rule that decides whether a write may run. docs/concepts/guarantees.md has it as a table.
import {
  hasModel,
  isInDoubt,
  mayStand,
  type Effect,
  type EqualWrites,
  type Team,
  type Write,
} from '@reeve/contracts';

/** A write that a role asks for. */
export interface ProposedWrite {
  key: string;
  tool: string;
  signature: string;
  effect: Effect;
  /** `call`: a model wrote this call. `task`: code did, in a task that a model handed out. */
  modelChose?: 'call' | 'task';
  /** A person has denied a write of its task. */
  followsDenial?: boolean;
  /** Its run comes from a backup, and may have made this write since. Nobody has looked yet. */
  followsRestore?: boolean;
  /** For a command: a fingerprint of the files that it would run on. */
  files?: string;
}

/** A write of the run or of those that it reruns, as the proposing task sees it. */
export interface EarlierWrite extends Pick<Write, 'tool' | 'state' | 'leftFiles'> {
  key?: string;
  signature?: string;
  task?: string;
  /**
   * `current`: this attempt made it. `redone`: it belongs to work that this attempt does over.
   * `retraced`: so it does, and this attempt has come to the same call. `elsewhere`: other work.
   */
  relation: 'current' | 'redone' | 'retraced' | 'elsewhere';
}

/**
 * Why a person is asked. `outcome`: nobody knows what this very write did. `files`: it was done, on
 * other files. `equal`: it is another write's twin. `reworded`: it may be another in other words.
 * `denied`: it may do what a person has denied, in parts or with another tool.
 * `restored`: it may have been made after the backup, of which no record is left.
 */
export type Doubt = 'outcome' | 'files' | 'equal' | 'reworded' | 'denied' | 'restored';

export type WriteVerdict =
  { kind: 'run' } | { kind: 'reuse' } | { kind: 'ask'; doubt: Doubt; earlier?: EarlierWrite };

const RUN: WriteVerdict = { kind: 'run' };

function ask(doubt: Doubt, earlier?: EarlierWrite): WriteVerdict {
  return { kind: 'ask', doubt, earlier };
}

/** Code means what it says, but it cannot know that a model has handed the same work out twice. */
function isTwin({ signature, modelChose }: ProposedWrite, earlier: EarlierWrite): boolean {
  if (earlier.signature !== signature) return false;
  return modelChose === 'call' || (modelChose === 'task' && earlier.relation === 'elsewhere');
}

/** A model may also "correct" a write that was rejected, or reword one that threw. */
function mayBeReworded({ modelChose }: ProposedWrite, earlier: EarlierWrite): boolean {
  if (earlier.relation === 'redone') return true;
  if (modelChose !== 'call') return false;
  return earlier.relation === 'retraced' || (earlier.relation === 'current' && isInDoubt(earlier));
}

export function ruleOn(call: ProposedWrite, writes: readonly EarlierWrite[]): WriteVerdict {
  const unreversed = writes.filter((write) => write.tool === call.tool && mayStand(write));
  const same = unreversed.find(({ key }) => key === call.key);
  if (same?.state === 'done') {
    const holds = same.leftFiles === undefined || same.leftFiles === call.files;
    return holds ? { kind: 'reuse' } : ask(call.followsRestore ? 'restored' : 'files', same);
  }
  if (same) return call.effect === 'write' ? ask('outcome', same) : RUN;
  if (call.effect === 'read') return RUN;
  if (call.followsRestore) return ask('restored');

  const twin = unreversed.find((write) => isTwin(call, write));
  if (twin) return ask('equal', twin);
  const original = unreversed.find((write) => mayBeReworded(call, write));
  if (original) return ask('reworded', original);
  return call.followsDenial && call.modelChose === 'call' ? ask('denied') : RUN;
}

/** Where no model chooses anything, no write is held to its twins, so none needs to be indexed. */
export function mayMeetTwins({ roles }: Team): boolean {
  return Object.values(roles).some((role) => hasModel(role) || role.isRemote);
}

/**
 * Two tasks' entries show a twin to every task, so the list stays that short. Once they stand for a
 * third as well, they lose their keys, and can no longer be withdrawn. Nothing, if it is unchanged.
 */
export function withEqualWrite(
  equal: EqualWrites = [],
  entry: EqualWrites[number],
): EqualWrites | undefined {
  const own = equal.find(({ task }) => task === entry.task);
  if (own) {
    const isTakenOver = own.key === entry.key && own.holder !== entry.holder;
    return isTakenOver ? equal.map((one) => (one === own ? entry : one)) : undefined;
  }
  if (equal.length < 2) return [...equal, entry];
  return equal.some(({ key }) => key) ? equal.map(({ task }) => ({ task })) : undefined;
}
