import type { JournalRecord } from '@reeve/contracts';
import type { Cursor } from './cursor';
import type { Eraser } from './eraser';
import type { Log, LogEntry } from './log';

type JournalEntry = LogEntry<JournalRecord>;

/** The journals of one role. A writer stores several records at once, and a reader gets them one by one. */
export class Journals {
  constructor(private readonly log: Log<JournalRecord[]>) {}

  cursor(key: string, apply: (entry: JournalEntry) => void): Cursor<JournalRecord[]> {
    return this.log.cursor(key, (stored) => entriesIn(stored).forEach((entry) => apply(entry)));
  }

  async *entries(key: string): AsyncGenerator<JournalEntry> {
    for await (const stored of this.log.entries(key)) yield* entriesIn(stored);
  }

  eraser(): Promise<Eraser> {
    return this.log.eraser();
  }
}

function entriesIn({ seq, record, bytes, restoredAt }: LogEntry<JournalRecord[]>): JournalEntry[] {
  // A claim ties its attempt to a message in the role's queue, which no backup holds.
  const records = restoredAt === undefined ? record : record.filter(({ type }) => type !== 'claim');
  return records.map((one) => ({ seq, record: one, bytes: bytes / records.length, restoredAt }));
}
