import {
  fingerprint,
  toolsOfWrites,
  type Ruling,
  type ToolCall,
  type Write,
} from '@reeve/contracts';
import type { CallEnding } from '@reeve/engine';
import type { Session } from './session';

const MAY_REPEAT =
  'That tool has already been used for what may be the same work, so this may repeat a write.';

/** What this task has done so far: in earlier attempts, in earlier deliveries, and in this one. */
export class Ledger {
  readonly callsMade: Map<string, number>;
  readonly #handedOn: Map<string, Write>;
  readonly #toolsHandedOn: Set<string>;
  /** Writes of earlier deliveries that the restarted role has not come to again. */
  readonly #unrepeated: Map<string, Write>;
  readonly #successes = new Map<string, number>();
  #receipts: number;

  constructor(private readonly session: Session) {
    const { journal, assignment } = session;
    const { writes, callsMade, mayRepeat = [] } = assignment.handover;
    this.#handedOn = new Map(writes.map((write) => [write.key, write]));
    this.#toolsHandedOn = new Set([...toolsOfWrites(writes), ...mayRepeat]);
    this.#unrepeated = new Map(journal.writes);
    this.#receipts = journal.receipts.length;
    this.callsMade = new Map(callsMade);
    for (const [tool, calls] of journal.callsMade) this.count(tool, calls);
  }

  /**
   * The idempotency key of a call. Its occurrence counts only successes, so a call that is tried
   * again after an error keeps its key.
   */
  keyOf(signature: string): string {
    const { team, assignment } = this.session;
    const occurrence = this.#successes.get(signature) ?? 0;
    const key = fingerprint([
      team.name,
      assignment.handover.firstRunId,
      assignment.taskId,
      signature,
      occurrence,
    ]);
    this.#unrepeated.delete(key);
    return key;
  }

  note(signature: string, ending: CallEnding): void {
    if (ending.type !== 'receipt') return;
    this.#successes.set(signature, (this.#successes.get(signature) ?? 0) + 1);
  }

  count(tool: string, calls = 1): void {
    this.callsMade.set(tool, (this.callsMade.get(tool) ?? 0) + calls);
  }

  nextRef(): string {
    return `receipt:${this.session.assignment.number}.${++this.#receipts}`;
  }

  writeOf(key: string): Write | undefined {
    return this.session.journal.writes.get(key) ?? this.#handedOn.get(key);
  }

  /**
   * For a call under a new key, gives a person's refusal if there is one. While a guarded call or a
   * write that may be a repeat has no answer, it suspends the attempt.
   */
  seekApproval(
    { tool, args }: ToolCall,
    key: string,
    { isWrite, isGuarded }: { isWrite: boolean; isGuarded: boolean },
  ): string | undefined {
    const subject = `approval:${key}`;
    const ruling = this.#rulingOn(subject);
    if (ruling?.choice === 'approve') return undefined;
    if (ruling) return `A person denied ${tool}${ruling.note ? `: ${ruling.note}` : '.'}`;

    const mayRepeat = isWrite && this.#mayRepeat(tool);
    if (!mayRepeat && !isGuarded) return undefined;
    const reason = mayRepeat ? `${MAY_REPEAT} Approve it?` : 'Approve it?';
    return this.session.suspend({ kind: 'approval', subject, call: { tool, args }, reason });
  }

  /** Whether a new write may be an earlier one again, in other words. */
  #mayRepeat(tool: string): boolean {
    return this.#toolsHandedOn.has(tool) || toolsOfWrites(this.#unrepeated.values()).includes(tool);
  }

  /** What a person said of a write that left no receipt. */
  rulingOnOutcome(write: Write): Ruling | undefined {
    return this.#rulingOn(subjectOfTry(write));
  }

  askOutcome(write: Omit<Write, 'state'>, doubt: string): never {
    return this.session.suspend({
      kind: 'unknown_outcome',
      subject: subjectOfTry(write),
      call: { tool: write.tool, args: write.args },
      reason: `${doubt} Did it take effect?`,
    });
  }

  #rulingOn(subject: string): Ruling | undefined {
    return this.session.assignment.handover.rulings.findLast(
      (ruling) => ruling.subject === subject,
    );
  }
}

/** Bound to one try, so that one "retry" allows one. */
function subjectOfTry({ key, tries }: Pick<Write, 'key' | 'tries'>): string {
  return `unknown_outcome:${key}:${tries}`;
}
