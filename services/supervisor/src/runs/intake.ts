import type { Delivery } from '@reeve/bus';
import { messageOf, shorten, TooLargeError, type EventOf, type Team } from '@reeve/contracts';
import { readGoal, refusalOfGoal, required, runIdOf, startRun } from '@reeve/engine';
import type { Context, Source } from './context';
import type { RunLog } from './run-log';
import { Thread } from './thread';
import { openTrace } from './tracing';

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
export function openRun(
  context: Context,
  log: RunLog,
  request: Request,
  source: Source,
): Promise<void> {
  const { thread } = request.goal;
  const open = (): Promise<void> => openAndJoin(context, log, request, source);
  return thread === undefined ? open() : inTurn(context.joining, thread, open);
}

/** Goals of one thread that reach this replica together join its line in the order of their arrival. */
async function inTurn(
  latest: Context['joining'],
  thread: string,
  open: () => Promise<void>,
): Promise<void> {
  const opened = Promise.resolve(latest.get(thread)).then(open, open);
  latest.set(thread, opened);
  try {
    await opened;
  } finally {
    if (latest.get(thread) === opened) latest.delete(thread);
  }
}

async function openAndJoin(
  context: Context,
  log: RunLog,
  request: Request,
  source: Source,
): Promise<void> {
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

  const { thread } = log.run.start.goal;
  if (thread !== undefined && log.run.status === 'queued') {
    await new Thread(bus, thread).join(runId);
  }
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
