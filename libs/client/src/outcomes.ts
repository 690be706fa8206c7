import type { Outcome } from '@reeve/contracts';
import { outcomeOf } from '@reeve/engine';
import { findRun, type Sources } from './find-run';
import { orElse } from './listings';
import { outcomeOfQueued } from './queued-goals';
import { withRerun } from './reruns';
import { storedOutcome } from './stored-outcome';

/** With what has happened outside the run's log. */
export async function upToDate({ bus, tools }: Sources, outcome: Outcome): Promise<Outcome> {
  return withRerun(bus, { ...outcome, questions: await tools.marked(outcome.questions) });
}

/** Of a run that has ended, is under way, or is still a queued goal. */
export async function outcomeSoFar(sources: Sources, runId: string): Promise<Outcome> {
  const { bus, versions } = sources;
  const stored = await storedOutcome(bus, runId);
  if (stored) return upToDate(sources, stored);

  const { run, queued } = await findRun(sources, runId);
  if (run) return upToDate(sources, outcomeOf(run, bus.clock.now()));
  const { submitter, schedule } = (await bus.reservations.last(runId))?.record ?? {};
  await orElse(versions.refresh(), undefined);
  return { ...outcomeOfQueued(queued, bus.team, versions.active), submitter, schedule };
}
