import type { Delivery } from '@reeve/bus';
import {
  messageOf,
  required,
  shorten,
  TooLargeError,
  type EventOf,
  type Team,
} from '@reeve/contracts';
import { readGoal, refusalOfGoal, runIdOf, startRun } from '@reeve/engine';
import type { Context, Source } from './context';
import type { RunLog } from './run-log';
import { Thread } from './thread';
import { openTrace } from './observe/tracing';

type Start = EventOf<'goal'>;
type Opening = ReturnType<typeof startRun>;

export type Request = Pick<Start, 'runId' | 'goal' | 'refusal' | 'inheritance' | 'queuedAt'> & {
  traceparent?: string;
};

/** Whatever was published as a goal becomes a run. One that cannot be run fails, and says why. */
export function requestOf(delivery: Delivery<Uint8Array>): Request {
  const { goal, refusal } = readGoal(delivery.body);
  const [, traceparent] =
    Object.entries(delivery.headers).find(([name]) => name.toLowerCase() === 'traceparent') ?? [];
  const runId = runIdOf(goal, delivery);
  return { runId, goal, refusal, traceparent, queuedAt: delivery.storedAt };
}

/** Stores a run's first record, unless its id is taken. Either way `log` then holds the run. */
export async function openRun(
  context: Context,
  log: RunLog,
  request: Request,
  source: Source,
): Promise<void> {
  const opened = readOrStart(context, log, request, source);
  async function joinThread(): Promise<void> {
    await opened;
    const { thread } = log.run.start.goal;
    if (thread === undefined || log.run.status !== 'queued') return;
    await new Thread(context.bus, thread).join(request.runId);
  }

  const { thread } = request.goal;
  const joined = thread === undefined ? joinThread() : inTurn(context.joining, thread, joinThread);
  await Promise.all([opened, joined]);
}

/** Goals of one thread that reach this replica together join its line in the order of their arrival. */
async function inTurn(
  latest: Context['joining'],
  thread: string,
  join: () => Promise<void>,
): Promise<void> {
  const joined = Promise.resolve(latest.get(thread)).then(join, join);
  latest.set(thread, joined);
  try {
    await joined;
  } finally {
    if (latest.get(thread) === joined) latest.delete(thread);
  }
}

async function readOrStart(
  context: Context,
  log: RunLog,
  request: Request,
  source: Source,
): Promise<void> {
  // Storing may have to wait for room, and the purge that makes it may be of this very run.
  if (source.delivery > 1) await log.catchUp();
  if (log.exists) return;

  const { bus, versions } = context;
  const { version, team } = required(versions.active, 'the active team version');
  const { runId, goal, inheritance } = request;
  const start: Start = {
    type: 'goal',
    runId,
    team: team.name,
    owner: team.owner,
    teamVersion: version,
    trace: openTrace(team.name, request.traceparent),
    queuedAt: request.queuedAt,
    goal,
    refusal: request.refusal,
    inheritance,
  };

  if (!(await storeStart(log, team, start, source, bus.clock.now()))) await log.catchUp();
}

/** False if the id is taken. A start that can never be decided or stored becomes a run that says so. */
function storeStart(
  log: RunLog,
  team: Team,
  start: Start,
  source: Source,
  at: number,
): Promise<boolean> {
  function store({ run, events }: Opening): Promise<boolean> {
    return log.open(team, run, { at, events, source });
  }

  function refuse(error: unknown): Promise<boolean> {
    const goal = { goal: shorten(start.goal.goal, 1000) };
    const refusal = shorten(messageOf(error), 1000);
    return store(startRun(team, { ...start, goal, inheritance: undefined, refusal }, at));
  }

  let opening: Opening;
  try {
    const refusal = start.refusal ?? refusalOfGoal(team, start.goal);
    opening = startRun(team, { ...start, refusal }, at);
  } catch (error) {
    return refuse(error);
  }
  return store(opening).catch((error: unknown) => {
    if (!(error instanceof TooLargeError)) throw error;
    return refuse(error);
  });
}
