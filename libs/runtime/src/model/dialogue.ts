import {
  dialogueTurnId,
  LIMITS,
  messageOf,
  parseWithinLimits,
  preview,
  shorten,
  stringifyJson,
  TooLargeError,
  UnknownPlaceholderError,
  type Reply,
  type ToolDescription,
  type Turn,
} from '@reeve/contracts';
import { AttemptFailure, CallError, outOfTurns } from '../errors';
import { unsupportedIn } from '../rules/values';
import type { Session } from '../session';
import { revealedReply } from './boundary';
import {
  assistantMessage,
  mediaIn,
  toolResult,
  userMessage,
  type Conversation,
  type ResultPart,
  type SkillSettings,
} from './conversation';
import type { Complete } from './models';
import { doubtOfFigures, MISTAKES, type Mistake } from './prompts';
import { Window } from './window';

const QUOTED_CHARACTERS = 300;

export type ModelCall = Turn['calls'][number];

/** What a turn comes to: the attempt's result, a reply to each of its calls, or a mistake to mend. */
export type Reaction = { result: Reply } | { replies: ResultPart[] } | { mistake: Mistake };

/** The side of a dialogue that knows what the model was asked for. It sees only whole turns. */
export interface Listener {
  /** Whether a text is a tool call that never became one. */
  isLeak(text: string): boolean;
  react(turn: Turn): Reaction | Promise<Reaction>;
  /** For the next turn, where that may differ from the opening's. */
  skillSettings?(): SkillSettings;
  /** The tool by which the model reads a result that was shortened, if it can be given one. */
  readonly opener?: ToolDescription;
}

/** Takes turns until one gives a result. Turns in the journal are played again, not paid again. */
export async function holdDialogue(
  session: Session,
  complete: Complete,
  opening: Conversation,
  listener: Listener,
): Promise<Reply> {
  const { role } = session;
  const conversation = { ...opening, messages: [...opening.messages] };
  const hasTools = conversation.tools.length > 0;
  const window = new Window(
    session,
    (id, aside) => complete({ id, conversation: aside }),
    listener.opener,
  );
  let mistakes = 0;
  let isSentBack = false;
  let lastCalls = '';
  let isRepeating = false;

  function remind(turn: Turn, reminder: string): void {
    conversation.messages.push(
      assistantMessage(turn),
      hasTools && turn.calls.length > 0
        ? { role: 'tool', parts: turn.calls.map(() => toolResult(errorReply(reminder))) }
        : userMessage(reminder),
    );
  }

  for (let index = 0; index < role.maxTurns; index++) {
    const asked = { ...conversation, ...listener.skillSettings?.() };
    const turn = await complete({ id: dialogueTurnId(index + 1), conversation: asked, window });
    const reaction =
      reactionToFlaw(turn, hasTools, listener) ?? revealed(session, await listener.react(turn));
    if ('result' in reaction) {
      const isLast = isSentBack || index + 1 === role.maxTurns;
      // A figure that is read off a picture is in no text. It stays marked, but asking again is no use.
      const hasPicture = mediaIn(conversation.messages).some(({ type }) => type === 'image');
      const figures = isLast || hasPicture ? [] : unsupportedIn(session, reaction.result);
      if (figures.length === 0) return reaction.result;
      isSentBack = true;
      remind(turn, doubtOfFigures(figures, session.redaction.hiderOfParts(reaction.result)));
      continue;
    }
    if ('replies' in reaction) {
      const calls = stringifyJson(turn.calls.map((call) => [call.name, call.arguments]));
      isRepeating = calls === lastCalls;
      lastCalls = calls;
      conversation.messages.push(assistantMessage(turn), { role: 'tool', parts: reaction.replies });
      continue;
    }

    const { reminder, givingUp } = reaction.mistake;
    if (++mistakes > LIMITS.unusableReplies) {
      throw new AttemptFailure(givingUp + quotationOf(turn), 'slips');
    }
    remind(turn, reminder);
  }
  throw outOfTurns(role.maxTurns, isRepeating);
}

function quotationOf({ text, calls }: Turn): string {
  const said = text.trim() || calls.map((call) => `${call.name}(${call.arguments})`).join(' ');
  return said && ` Its last reply was ${preview(said, QUOTED_CHARACTERS)}`;
}

/** A result has real values before any check sees it. */
function revealed(session: Session, reaction: Reaction): Reaction {
  try {
    return 'result' in reaction ? { result: revealedReply(session, reaction.result) } : reaction;
  } catch (error) {
    if (!(error instanceof UnknownPlaceholderError)) throw error;
    return { mistake: { reminder: error.message, givingUp: error.message } };
  }
}

/** Some turns are of no use, whatever was asked for. */
function reactionToFlaw(turn: Turn, hasTools: boolean, listener: Listener): Reaction | undefined {
  const { defect, calls, text } = turn;
  if (defect === 'refused') return { result: { status: 'refused', errors: [text] } };
  if (defect === 'cut') return { mistake: MISTAKES.cut };

  const isLeak = calls.length === 0 && listener.isLeak(text);
  const triedToCall = isLeak || defect === 'garbled' || calls.length > 0;
  if (triedToCall && !hasTools) return { mistake: MISTAKES.toolless };
  if (defect === 'garbled') return { mistake: MISTAKES.garbled };
  return isLeak ? { mistake: MISTAKES.leaked } : undefined;
}

export function argumentsOf(call: ModelCall): unknown {
  try {
    return parseWithinLimits('Their text', call.arguments);
  } catch (error) {
    const fault =
      error instanceof TooLargeError
        ? `too large. ${error.message}`
        : `not JSON: ${messageOf(error)}.`;
    throw new CallError(`The arguments of ${shorten(call.name, 200)} are ${fault}`, 'invalid');
  }
}

export function errorReply(error: string): string {
  return stringifyJson({ error });
}
