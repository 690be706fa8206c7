import { formatMs, sleep, type Clock, type JournalRecord, type Stop } from '@reeve/contracts';
import { failureOf } from '@reeve/engine';
import { translate } from '@reeve/markers';
import type { JournalClaim } from './claim';
import type { Interruption } from './lifetime';
import { perform, type Outside } from './perform';
import type { Session } from './session';

/** Most attempts are over by then, and never pay for a subscription. */
const WATCH_AFTER_MS = 100;
/** An aborted write may still finish, and its receipt spares a person the question. */
const LAST_RECEIPT_MS = 1000;

/** Runs one claimed delivery, and gives the record that ends it. */
export async function runAttempt(
  session: Session,
  claim: JournalClaim,
  clock: Clock,
  outside: Outside,
): Promise<JournalRecord> {
  const stopGuards = guard(session, claim, clock);
  try {
    return translated(session, masked(session, await runToEnd(session, clock, outside)));
  } finally {
    session.close();
    stopGuards();
  }
}

/** What a handler or a check says has passed no other mask. */
function masked({ secrets }: Session, ending: JournalRecord): JournalRecord {
  if (ending.type !== 'result') return ending;
  const maskAll = (messages: string[]): string[] =>
    messages.map((text) => secrets.maskMessage(text));
  const result = { ...secrets.mask(ending.result), errors: maskAll(ending.result.errors) };
  return { ...ending, result, problems: maskAll(ending.problems) };
}

/** After the mask, which would not know a secret of which only a word is left. */
function translated({ assignment }: Session, ending: JournalRecord): JournalRecord {
  if (ending.type !== 'result') return ending;
  const translation = translate(assignment.duty, ending.result);
  return translation ? { ...ending, result: { ...ending.result, translation } } : ending;
}

/** Interrupts the session when its time is up, or when its journal is no longer ours. */
function guard(session: Session, claim: JournalClaim, clock: Clock): Stop {
  const stopTimeout = clock.after(session.assignment.timeoutMs, () =>
    session.life.interrupt({ kind: 'timeout', awaited: session.life.awaited }),
  );
  let stopWatch = clock.after(WATCH_AFTER_MS, () => {
    stopWatch = claim.watch((error) => session.life.interrupt({ kind: 'lost', error }));
  });
  return () => {
    stopTimeout();
    stopWatch();
  };
}

async function runToEnd(session: Session, clock: Clock, outside: Outside): Promise<JournalRecord> {
  const first = await Promise.race([perform(session, outside), session.life.interrupted]);
  await Promise.race([
    session.life.finished(),
    session.life.halted.then(() => sleep(clock, LAST_RECEIPT_MS)),
  ]);

  // A role may answer although a call of its own asked for a person. The question still stands.
  const ending = session.life.interruption ?? first;
  // The next delivery finds out what became of the write. A failure would leave that to chance.
  if ('kind' in ending && ending.kind === 'timeout' && session.writesAtRisk.size > 0) {
    return { type: 'release' };
  }
  return 'kind' in ending ? recordOf(session, ending) : ending;
}

function recordOf({ assignment, secrets }: Session, interruption: Interruption): JournalRecord {
  switch (interruption.kind) {
    case 'suspend':
      return { type: 'suspension', dispatch: assignment.dispatch, need: interruption.need };
    case 'timeout': {
      const silent = new Set(interruption.awaited.map(({ who }) => who));
      const silences = [...silent].map((who) => ` ${who} had not answered.`).join('');
      const message = `No result within ${formatMs(assignment.timeoutMs)}.${silences}`;
      return failureOf(assignment, 'timed_out', message);
    }
    case 'drain':
      return { type: 'release' };
    case 'crash':
      return { type: 'release', crash: secrets.maskMessage(interruption.reason) };
    case 'lost':
      throw interruption.error;
  }
}
