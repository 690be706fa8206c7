import { asStored, LIMITS, messageOf, shorten, TooLargeError, type Tool } from '@reeve/contracts';
import { AttemptFailure } from './errors';
import { LostCallError } from './mcp/errors';
import type { Session } from './session';

/** Any other call may be cut short and made again, without anybody being asked. */
export function needsIntent({ effect, isRepeatable }: Tool): boolean {
  return effect !== 'read' && !isRepeatable;
}

/** Gives what the tool returned or threw. Throws when there is no such ending to store. */
export async function runTool(
  session: Session,
  tool: Tool,
  args: unknown,
  idempotencyKey: string,
): Promise<{ value: unknown } | { error: string }> {
  const signal = needsIntent(tool) ? session.writeSignal : session.signal;
  try {
    const returned: unknown = await tool.run(args, { idempotencyKey, signal });
    return { value: asStored(`The result of ${tool.name}`, returned) };
  } catch (error) {
    // We cut it short, so its error says nothing about what it did.
    if (signal.aborted) throw error;
    if (error instanceof LostCallError && needsIntent(tool)) throw error;
    const cause = shorten(messageOf(error), LIMITS.messageCharacters);
    if (error instanceof TooLargeError) throw new AttemptFailure(cause, 'hopeless');
    return { error: `${tool.name} failed: ${cause}` };
  }
}
