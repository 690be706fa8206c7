// Format 1 stored no translations: its engine read markers itself. So a reader adds them.
import type { JournalRecord, RunRecord, StoredResult } from '@reeve/contracts';
import { translatePlan, translateSignals } from '@reeve/markers';

/** A result does not name its duty. Of one that owed no signal, the engine ignores the translation. */
function addTranslation(result: StoredResult): void {
  const isPlan = result.taskId.split('/').at(-1) === '@plan';
  const translation = isPlan ? translatePlan(result) : translateSignals(result);
  if (translation) result.translation = translation;
}

export function migrateRun(json: unknown, format: number): unknown {
  if (format > 1) return json;
  for (const event of (json as RunRecord).events) {
    if (event.type === 'worker_result') addTranslation(event.result);
    if (event.type === 'answer') event.translation = translateSignals({ output: event.value });
    if (event.type !== 'goal') continue;
    for (const [, { result }] of event.inheritance?.results ?? []) addTranslation(result);
  }
  return json;
}

/** Format 1 also stored each record by itself. */
export function migrateJournal(json: unknown, format: number): unknown {
  const records = (Array.isArray(json) ? json : [json]) as JournalRecord[];
  if (format > 1) return records;
  for (const record of records) if (record.type === 'result') addTranslation(record.result);
  return records;
}
