import { copyOf, isObject, required, type HandlerContext } from '@reeve/contracts';
import { bytesOf } from '../attachments/given';
import { teamChanged } from '../errors';
import type { Admit } from '../guest/gateway';
import { Guest, hasModel } from '../guest/guest';
import type { Session } from '../session';
import { OpenCalls } from './open-calls';
import type { Means, Performer } from './performer';
import { stepsOf } from './steps';

/** Each is made on first use, since many handlers need none. */
interface Parts {
  guest?: Guest;
  open?: OpenCalls;
  step?: HandlerContext['step'];
  hasEnded?: true;
}

/** The result is stored by now, and nobody may be left to catch the call's error. */
function logIfTooLate({ assignment, life }: Session, { calls, logger }: Means, tool: string): void {
  const isWrite = (calls.toolbox.find(tool)?.effect ?? 'read') !== 'read';
  if (!isWrite || !life.isClosed || life.interruption) return;
  const { runId, taskId, workerRole: role } = assignment;
  logger.error(
    { runId, taskId, role, tool },
    'A write was not made, because its handler had already ended. Await the code that makes the call',
  );
}

function contextOf(session: Session, means: Means, admit: Admit, parts: Parts): HandlerContext {
  const { toolbox } = means.calls;
  const guest = (): Guest => {
    parts.guest ??= new Guest(session, means, admit);
    if (parts.hasEnded) void parts.guest.leave();
    return parts.guest;
  };
  const open = (): OpenCalls => (parts.open ??= new OpenCalls(toolbox, session.bus.clock));
  const context = {
    call: ((tool: string, args: unknown = {}) =>
      open().add(tool, async () => {
        logIfTooLate(session, means, tool);
        const { ref, value } = await guest().relay.call(tool, args, 'code');
        // A copy, so that a handler cannot change the receipt that its checks will see.
        return { ref, value: copyOf(value) };
      })) as HandlerContext['call'],
    step: (name, make) => open().add('step()', () => (parts.step ??= stepsOf(session))(name, make)),
    tools: toolbox.granted.map(({ name, description, input }) => ({ name, description, input })),
    readAttachment: (attachment) =>
      open().add('readAttachment()', () => bytesOf(session, attachment)),
    get mcp() {
      return guest().mcp;
    },
    get model() {
      return guest().model;
    },
    get workspace() {
      return session.files.handOut();
    },
    get signal() {
      return session.life.signal;
    },
  } satisfies HandlerContext;
  // A handler that has no model may still spread its context.
  return hasModel(session)
    ? context
    : Object.defineProperty(context, 'model', { enumerable: false });
}

export const runHandler: Performer = async (session, means) => {
  const { assignment, role, deployed, life } = session;
  const name = required(assignment.handler ?? role.handler, 'the handler');
  const handler = deployed.handlers.get(name);
  if (!handler) throw teamChanged(`handler ${name}`);

  if (assignment.workspace) await session.workspace();
  const admit = means.gateway.admit ?? (await means.gateway.open());
  const parts: Parts = {};
  try {
    const reply = await life.watchForCrash(() =>
      handler(assignment, contextOf(session, means, admit, parts)),
    );
    const hasSucceeded = isObject(reply) && (reply.status ?? 'succeeded') === 'succeeded';
    if (parts.open && hasSucceeded) await parts.open.finish();
    return reply;
  } catch (error) {
    // A framework wraps what the endpoint answered, and loses whether a retry can help.
    throw parts.guest?.failure ?? error;
  } finally {
    parts.hasEnded = true;
    if (parts.guest) await parts.guest.leave();
  }
};
