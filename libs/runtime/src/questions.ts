// What people are asked about a call, and what they have answered. Asking suspends the attempt.
import {
  canonical,
  fingerprint,
  mayStand,
  preview,
  shorten,
  type Need,
  type Quorum,
  type Ruling,
  type ToolCall,
  type ValueSource,
  type Write,
} from '@reeve/contracts';
import { needsApproval, quorumsOf, unmetBy, type Doubt, type WriteVerdict } from '@reeve/engine';
import { droppedKeys } from './received-args';
import { type Call } from './recorder';
import { describeValues, sourcesIn } from './rules/values';
import type { Session } from './session';

const DOUBTS: Record<Exclude<Doubt, 'outcome'>, (task?: string) => string> = {
  equal: (task) =>
    `${task === undefined ? 'This task' : `Task ${task}`} has already made this very call, so this would repeat a write.`,
  files: () =>
    'This command has run before, and the files are not as it left them, so it would run again.',
  reworded: () =>
    'That tool has already been used for what may be the same work, so this may repeat a write.',
  restored: () =>
    'This run was restored from a backup, and may have made this call after the backup was taken.',
  denied: () => 'A person has denied another write of this task, and this may do the same.',
};

/** A call, with the number of times that it has been begun under its key. */
export type Asked = ToolCall & Pick<Write, 'key' | 'tries'> & { dropped?: string[] };

function rulingOn({ assignment }: Session, subject: string): Ruling | undefined {
  return assignment.handover.rulings.findLast((ruling) => ruling.subject === subject);
}

/** The run's version of the team and the deployed one both hold. */
function approversOf({ team, deployed }: Session, call: ToolCall): Quorum[] | undefined {
  const quorums = quorumsOf([team, deployed.team], call);
  return quorums.length > 0 ? quorums : undefined;
}

/** A ruling may have been given under weaker rules than hold now. */
function isEnough(session: Session, call: ToolCall, { approvedBy }: Ruling): boolean {
  return unmetBy(approversOf(session, call), approvedBy).length === 0;
}

/** Whoever approved a call before an update did not approve its running without an argument. */
function withDropped(subject: string, dropped: string[] = []): string {
  return dropped.length > 0 ? `${subject}:${fingerprint(dropped)}` : subject;
}

function subjectOfCall({ key, dropped }: Asked): string {
  return withDropped(`approval:${key}`, dropped);
}

/** Whoever approved a call did not approve its being a repeat. One answer allows one try. */
function subjectOfRepeat({ key, tries, dropped }: Asked): string {
  return withDropped(`repeat:${key}:${tries}`, dropped);
}

/** A `retry` from before a backup may have been used up since. */
function subjectOfOutcome({ assignment: { restoredAt } }: Session, { key, tries }: Asked): string {
  return `unknown_outcome:${key}:${tries}${restoredAt === undefined ? '' : `:${restoredAt}`}`;
}

function subjectOfRestore({ assignment }: Session, key: string): string {
  return `restored:${key}:${assignment.restoredAt}`;
}

/** Whether an earlier attempt tried this call after all its task's other writes with that tool. */
function wasTriedLast({ assignment }: Session, { tool, key }: Asked): boolean {
  const writes = assignment.handover.writes.filter(
    (write) => write.key === key || (write.tool === tool && mayStand(write)),
  );
  // They are in the order of their first tries.
  return writes.at(-1)?.key === key && writes.slice(0, -1).every(({ tries }) => tries === 1);
}

/** One from an earlier attempt may be older than the write that this call would repeat. */
function hasOldRuling(session: Session, call: Asked): boolean {
  const subject = subjectOfCall(call);
  if (!rulingOn(session, subject) || session.journal.callsAskedAbout.has(subject)) return false;
  return !wasTriedLast(session, call);
}

/** A denial holds whichever arguments the tool would have dropped. */
export function denialByPerson({ assignment }: Session, call: Asked): string | undefined {
  const denial = [subjectOfCall(call), subjectOfRepeat(call)]
    .map((base) =>
      assignment.handover.rulings.findLast(({ subject }) => `${subject}:`.startsWith(`${base}:`)),
    )
    .find((ruling) => ruling?.choice === 'deny');
  return denial && `A person denied ${call.tool}${denial.note ? `: ${denial.note}` : '.'}`;
}

/** An earlier attempt's question is no longer at hand, and is taken to have been about a write. */
export function hasDeniedWrite({ assignment, journal, tools }: Session): boolean {
  return assignment.handover.rulings.some(({ subject, choice }) => {
    if (choice !== 'deny') return false;
    const call = journal.callsAskedAbout.get(subject);
    return !call || tools.get(call.tool)?.effect !== 'read';
  });
}

/** A handler that words its call anew after each answer would ask for ever, and nobody would see why. */
function describeDrift(session: Session, { tool, args }: Asked): string | undefined {
  const [subject, last] = [...session.journal.callsAskedAbout].at(-1) ?? [];
  if (subject === undefined || last?.tool !== tool) return undefined;
  if (rulingOn(session, subject)?.choice !== 'approve') return undefined;
  // Every kind of subject has the call's key second.
  if (session.keysMet.has(subject.split(':')[1] ?? '')) return undefined;

  const changed = Object.keys({ ...last.args, ...args }).find(
    (name) => canonical(last.args[name] ?? null) !== canonical(args[name] ?? null),
  );
  if (changed === undefined) return undefined;
  const drift = `It differs in ${preview(changed)} from the call that was just approved, which has not been made.`;
  const isCode = session.role.handler !== undefined && session.journal.turns.size === 0;
  return isCode
    ? `${drift} A handler should take a time, a random id or a count from step.`
    : drift;
}

/** The approval that a call lacks: by the team's rules, for its `untraced` values, or by the `verdict` on it. */
export function approvalOwed(
  session: Session,
  made: Call,
  tries: number,
  untraced: ValueSource[] = [],
  verdict?: WriteVerdict,
): Need | undefined {
  const { team, deployed } = session;
  const { tool, args } = made.record;
  const doubted = verdict?.kind === 'ask' ? verdict : undefined;
  if (verdict?.kind === 'reuse' || doubted?.doubt === 'outcome') return undefined;
  const isGuarded = [team, deployed.team].some((version) => needsApproval(version, made.record));
  if (!doubted && !isGuarded && untraced.length === 0) return undefined;

  const dropped = droppedKeys(made.tool.input, args, made.args);
  const call = { tool, args, key: made.key, tries, dropped };
  const doubt = doubted?.doubt;
  const isRepeat =
    doubt === 'equal' || doubt === 'files' || (doubt === 'reworded' && hasOldRuling(session, call));
  const subject = isRepeat ? subjectOfRepeat(call) : subjectOfCall(call);
  const ruling = rulingOn(session, subject);
  if (ruling?.choice === 'approve' && isEnough(session, call, ruling)) return undefined;
  const reason = [
    doubted && DOUBTS[doubted.doubt](doubted.earlier?.task),
    untraced.length > 0 && describeValues(untraced),
    dropped.length > 0 &&
      `${tool} does not take ${shorten(dropped.map((name) => preview(name)).join(' or '), 300)}, and would run without that.`,
    describeDrift(session, call),
    'Approve it?',
  ]
    .filter(Boolean)
    .join(' ');
  const sources = sourcesIn(session, made, untraced);
  return {
    kind: 'approval',
    subject,
    call: { tool, args },
    reason,
    sources,
    approvers: approversOf(session, call),
  };
}

/** `done`, or a `retry` that has the call's approvers. A `fail` leaves the outcome unknown to later attempts. */
function settlingRuling(session: Session, call: ToolCall, subject: string): Ruling | undefined {
  const ruling = rulingOn(session, subject);
  if (ruling?.choice === 'done') return ruling;
  return ruling?.choice === 'retry' && isEnough(session, call, ruling) ? ruling : undefined;
}

export function rulingOnOutcome(session: Session, write: Write): Ruling | undefined {
  return settlingRuling(session, write, subjectOfOutcome(session, write));
}

export function askOutcome(session: Session, write: Write, note?: string): never {
  const { tool, args, error } = write;
  const how = error === undefined ? 'left no receipt.' : `ended with "${shorten(error, 500)}".`;
  return session.life.suspend({
    kind: 'unknown_outcome',
    subject: subjectOfOutcome(session, write),
    call: { tool, args },
    reason: [`The call was begun, and ${how}`, note, 'Did it take effect?']
      .filter(Boolean)
      .join(' '),
    approvers: approversOf(session, write),
  });
}

export function rulingOnRestore(session: Session, { key, record }: Call): Ruling | undefined {
  return settlingRuling(session, record, subjectOfRestore(session, key));
}

export function askAfterRestore(session: Session, { key, record }: Call, note?: string): never {
  const call = { tool: record.tool, args: record.args };
  return session.life.suspend({
    kind: 'unknown_outcome',
    subject: subjectOfRestore(session, key),
    call,
    reason: [DOUBTS.restored(), note, 'Did it take effect?'].filter(Boolean).join(' '),
    approvers: approversOf(session, call),
  });
}
