import type { Bus } from '@reeve/bus';
import { journalKey, type Assignment, type JournalRecord, type Receipt } from '@reeve/contracts';
import { Journal } from '@reeve/engine';
import { requireRunOf, requireStarted, type Sources } from './find-run';

/** Only a supervisor's login may read it. */
export async function* journalOf(bus: Bus, assignment: Assignment): AsyncGenerator<JournalRecord> {
  const entries = bus.journals(assignment.workerRole).entries(journalKey(assignment));
  for await (const { record } of entries) yield record;
}

export async function receiptsBehind(sources: Sources, questionId: string): Promise<Receipt[]> {
  const { run } = await requireStarted(sources, requireRunOf(questionId));
  const taskId = run.questions.get(questionId)?.question.task;
  const assignment = taskId === undefined ? undefined : run.tasks.get(taskId)?.attempt?.assignment;
  if (!assignment) return [];

  const journal = new Journal();
  for await (const record of journalOf(sources.bus, assignment)) journal.apply(record);
  return journal.receipts;
}
