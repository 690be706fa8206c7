// Asks a tool's own `verify` what became of a write, before a person is asked.
import { copyOf, shorten, sleep, type Stop, type Write, type WriteFinding } from '@reeve/contracts';
import { z } from 'zod';
import { runnable } from './built-in';
import { resultOfWrite, type Invocation } from './run-tool';
import type { Session } from './session';
import { Switch } from './switch';

const ANSWER_MS = 10_000;

/** A server may finish a request just after its gateway has given up on it. */
const SECOND_LOOK_MS = 2000;

/** Each of those waits takes at most this share of the attempt's time. */
const SHARE_OF_TIMEOUT = 0.25;

const Verification = z.object({ done: z.boolean(), value: z.unknown().optional() });

function within({ assignment }: Session, mostMs: number): number {
  return Math.min(mostMs, assignment.timeoutMs * SHARE_OF_TIMEOUT);
}

async function look(session: Session, { tool, args, key }: Invocation): Promise<WriteFinding> {
  const patience = new Switch();
  let stopTimer: Stop | undefined;
  const givenUp = new Promise<unknown>((resolve) => {
    stopTimer = session.bus.clock.after(within(session, ANSWER_MS), () => resolve(undefined));
    void session.life.interrupted.then(resolve);
  }).then(() => {
    patience.turnOff('It did not answer in time.');
    throw patience.signal.reason;
  });
  givenUp.catch(() => undefined);

  try {
    const answer = tool.verify?.(args, { idempotencyKey: key, signal: patience.signal });
    const { data } = Verification.safeParse(await Promise.race([answer, givenUp]));
    if (!data) throw new Error('It must return { done: true, value } or { done: false }.');
    return data.done
      ? { kind: 'done', value: (await resultOfWrite(session, tool, data.value)).value }
      : { kind: 'not_done' };
  } catch (error) {
    session.life.throwIfOver();
    return {
      kind: 'unsure',
      note: `Its "verify" failed: ${shorten(session.secrets.maskMessage(error), 300)}`,
    };
  } finally {
    stopTimer?.();
  }
}

export async function verify(
  session: Session,
  call: Invocation,
  write: Write,
): Promise<WriteFinding> {
  if (!call.tool.verify) return { kind: 'unsure' };
  const first = await look(session, call);
  if (first.kind !== 'not_done') return first;

  // Only a try that ended with an error is known to be over. A frozen worker looks like a dead one.
  if (write.error === undefined) {
    const note = 'Its "verify" finds no trace of it yet, but that try may still be under way.';
    return { kind: 'unsure', note };
  }
  const pause = sleep(session.bus.clock, within(session, SECOND_LOOK_MS));
  await Promise.race([pause, session.life.interrupted]);
  session.life.throwIfOver();
  return look(session, call);
}

/** Whether the run that a backup was taken of went on to make this write. That run is over, so one look does. */
export async function verifyAfterRestore(
  session: Session,
  call: Invocation,
  isChosen: boolean,
): Promise<WriteFinding> {
  if (!call.tool.verify) return { kind: 'unsure' };
  const finding = await look(session, call);
  if (finding.kind !== 'not_done' || !isChosen) return finding;
  const note =
    'Its "verify" finds no trace of it, but a model may have put the same write in other words.';
  return { kind: 'unsure', note };
}

/** For a write of another task, of which only the stored arguments are left. */
export async function verifyBeforeUndo(session: Session, write: Write): Promise<WriteFinding> {
  const declared = session.tools.get(write.tool);
  // With a mask in place of a secret, it would look for another write.
  const isMasked = session.secrets.maskIn(write.args, 'anywhere') !== undefined;
  if (!declared || isMasked) return { kind: 'unsure' };
  const tool = runnable(declared, session);
  const parsed = await tool.parse(copyOf(write.args));
  if ('problem' in parsed) return { kind: 'unsure' };
  return verify(session, { tool, args: parsed.args, key: write.key }, write);
}
