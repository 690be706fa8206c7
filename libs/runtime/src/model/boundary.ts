// What a model is shown in place of secrets and redacted values, and what its answer then stands for.
import {
  isNumber,
  isObject,
  Move,
  type Assignment,
  type Redaction,
  type Reply,
} from '@reeve/contracts';
import type { Session } from '../session';
import { mapContent, type Conversation } from './conversation';

export const PLACEHOLDER_PROTOCOL =
  'Text such as [redacted:field:…] stands for a value that is hidden from you. Copy it exactly, as a string, wherever that value belongs, whatever type or format is asked for. The real value takes its place.';

/** Inputs are hidden as data, before they become text, so that the shortest value is found too. */
export function shownAssignment({ assignment, redaction }: Session): Assignment {
  return { ...assignment, inputs: redaction.hide(assignment.inputs) };
}

export function shownConversation(session: Session, conversation: Conversation): Conversation {
  const { redaction, secrets } = session;
  const masked = secrets.mask(conversation);
  if (!redaction.isOn) return masked;

  const hide = (text: string): string => redaction.hideText(text);
  return {
    ...masked,
    system: `${hide(masked.system)}\n${PLACEHOLDER_PROTOCOL}`,
    messages: mapContent(masked.messages, (part) =>
      part.type === 'text'
        ? { ...part, text: hide(part.text) }
        : { ...part, name: part.name && hide(part.name) },
    ),
  };
}

/** Keywords that take nothing but a number. */
const BOUND = /^((min|max)[A-Za-z]+|exclusiveM(in|ax)imum|multipleOf)$/;

/** A placeholder is a text, so a schema must allow one where it lists a hidden number. */
export function shownSchema<T>(redaction: Redaction, schema: T): T {
  const isHidden = (value: unknown): boolean =>
    isNumber(value) && redaction.hideText(String(value)) !== String(value);

  function shown(value: unknown): unknown {
    if (typeof value === 'string' || isHidden(value)) return redaction.hideText(String(value));
    if (Array.isArray(value)) return value.map(shown);
    if (!isObject(value)) return value;
    const entries = Object.entries(value)
      .filter(([key, child]) => !(BOUND.test(key) && isHidden(child)))
      .map(([key, child]) => [redaction.hideText(key), shown(child)]);
    if (value.type && [value.const, value.enum, value.default].flat().some(isHidden)) {
      entries.push(['type', [...new Set([value.type, 'string'].flat())]]);
    }
    return Object.fromEntries(entries);
  }
  return redaction.isOn ? (shown(schema) as T) : schema;
}

/** The reply with real values. Throws if a placeholder in it stands for nothing. */
export function revealedReply({ assignment, redaction }: Session, reply: Reply): Reply {
  if (!redaction.isOn) return reply;
  const { output, errors, ...rest } = reply;
  const said = { ...redaction.reveal(rest), ...(errors && { errors: errors.map(asText) }) };

  function asText(text: string): string {
    return redaction.revealText(text);
  }

  if (assignment.duty?.kind === 'converse' && output !== undefined) {
    const { turn, code, calls } = Move.parse(output);
    // A value in place of a placeholder could change what code does, so the block gets the placeholder.
    asText(code ?? '');
    const isAnswer = code === undefined && calls === undefined;
    const spoken = isAnswer ? { ...turn, text: asText(turn.text) } : turn;
    return { ...said, output: { turn: spoken, code, calls: redaction.reveal(calls) } };
  }
  const text = isObject(output) ? output.text : undefined;
  const typed = typeof text === 'string' ? { ...(output as object), text: asText(text) } : output;
  return { ...said, output: redaction.reveal(typed) };
}
