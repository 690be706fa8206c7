import {
  fingerprint,
  LIMITS,
  parseWithinLimits,
  stringifyJson,
  UnknownPlaceholderError,
  type Turn,
} from '@reeve/contracts';
import { NO_USAGE } from '@reeve/engine';
import { AttemptFailure, outOfTurns } from '../errors';
import { shownSchema } from '../model/boundary';
import type { Conversation, ReplyOptions } from '../model/conversation';
import { parseLoosely } from '../model/loose-json';
import type { Complete } from '../model/models';
import { MISTAKES } from '../model/prompts';
import { sourcesOf } from '../rules/values';
import type { Session } from '../session';
import type { GuestApi, GuestPrompt, GuestReply } from './api';
import { CHAT_API } from './chat-api';
import { refusal, type GuestRequest } from './gateway';
import { History } from './history';
import type { Relay } from './relay';
import { Replay } from './replay';
import { RESPONSES_API } from './responses-api';
import { ToolNames } from './tool-names';

const APIS = new Map<string, GuestApi>([
  ['/v1/chat/completions', CHAT_API],
  ['/v1/responses', RESPONSES_API],
]);

/** Some servers take no stop sequences. */
function upToStop(text: string, { stop = [] }: ReplyOptions): string {
  const ends = stop.map((sequence) => text.indexOf(sequence)).filter((index) => index >= 0);
  return text.slice(0, Math.min(text.length, ...ends));
}

/** A placeholder that stands for nothing is passed on. A call that holds it is refused. */
function revealed<T>(value: T, reveal: (value: T) => T): T {
  try {
    return reveal(value);
  } catch (error) {
    if (error instanceof UnknownPlaceholderError) return value;
    throw error;
  }
}

/** The role's model, as a server with OpenAI's APIs. A reply is sent only once it is in the journal. */
export class ModelEndpoint {
  readonly #history: History;
  readonly #replay: Replay;
  readonly #described = new Set<string>();
  /** By request, the answers for which the guest has stopped waiting. */
  readonly #uncollected = new Map<string, Promise<Response>>();

  constructor(
    private readonly session: Session,
    private readonly complete: Complete,
    private readonly relay: Relay,
    private readonly modelName: string,
  ) {
    this.#history = new History(session, relay);
    this.#replay = new Replay(session);
  }

  /** A client that runs out of patience sends its request again, and gets the reply that is paid for. */
  async serve(request: GuestRequest): Promise<Response> {
    const { body, signal } = request;
    const answer = this.#uncollected.get(body) ?? this.#answer(request);
    this.#uncollected.delete(body);
    signal.addEventListener('abort', () => {
      this.#uncollected.set(body, answer);
      answer.catch(() => this.#uncollected.delete(body));
    });
    return (await answer).clone();
  }

  async #answer({ method, path, body }: GuestRequest): Promise<Response> {
    const api = method === 'POST' ? APIS.get(path) : undefined;
    if (!api) {
      return refusal(
        404,
        `Reeve serves POST ${[...APIS.keys()].join(' and ')}. Give the framework another client for anything else, such as embeddings.`,
      );
    }
    const prompt = api.read(parseWithinLimits('The request', body));
    const names = new ToolNames(prompt);
    const reply = names.given(await this.#replyTo(names.shown(prompt)));
    const [text, type] = prompt.isStreamed
      ? [`${api.eventsOf(reply).join('\n\n')}\n\n`, 'text/event-stream']
      : [stringifyJson(api.bodyOf(reply)), 'application/json'];
    return new Response(text, { headers: { 'content-type': type } });
  }

  async #replyTo(prompt: GuestPrompt): Promise<GuestReply> {
    const { role, life } = this.session;
    const { system, messages, follows, identity, turns } = await this.#history.read(
      prompt.messages,
    );
    await this.relay.settled();
    if (turns >= role.maxTurns) throw outOfTurns(role.maxTurns);

    const conversation = { system, messages, ...this.#settingsOf(prompt) };
    const { options } = prompt;
    const asked = [
      identity,
      prompt.tools.map(({ name }) => name).sort(),
      options.toolChoice,
      options.json,
    ];
    for (let mistakes = 0; ; mistakes++) {
      life.throwIfOver();
      const { id, marks } = this.#replay.identify(follows, asked);
      const turn = await this.complete({ id, marks, conversation });
      // An empty reply would pass for the agent's answer.
      const { defect } = turn;
      if (defect === 'cut' && !options.maxOutputTokens) {
        throw new AttemptFailure(MISTAKES.cut.givingUp, 'slips');
      }
      if (defect !== 'garbled') return this.#give(id, turn, defect, options);
      if (mistakes === LIMITS.unusableReplies) {
        throw new AttemptFailure(MISTAKES.garbled.givingUp, 'slips');
      }
    }
  }

  #settingsOf({
    tools,
    options,
    reasoningEffort,
  }: GuestPrompt): Omit<Conversation, 'system' | 'messages'> {
    const { redaction, role } = this.session;
    const described = stringifyJson([tools, options.json]);
    if (!this.#described.has(described)) sourcesOf(this.session).noteTold(described);
    this.#described.add(described);
    // Servers refuse these without tools.
    const toolless = tools.length === 0 && { toolChoice: undefined, parallelCalls: undefined };
    return {
      tools: tools.map(({ name, description, input }) => ({
        name,
        description: description && redaction.hideText(description),
        input: shownSchema(redaction, input),
      })),
      reasoningEffort: role.reasoningEffort ?? reasoningEffort,
      options: { ...options, json: shownSchema(redaction, options.json), ...toolless },
    };
  }

  /** The guest is the team's own code, so it gets the values that the model knows by placeholders. */
  #give(id: string, turn: Turn, defect: GuestReply['defect'], options: ReplyOptions): GuestReply {
    const { redaction, journal, assignment, bus } = this.session;
    const inJson = (text: string): string | undefined => {
      const value = redaction.isOn && text.includes('redacted:') ? parseLoosely(text) : undefined;
      return value === undefined
        ? undefined
        : stringifyJson(revealed(value, (one) => redaction.reveal(one)));
    };
    const real = (text: string): string =>
      inJson(text) ?? revealed(text, (one) => redaction.revealText(one));

    // Servers repeat the ids of calls, or give none. These tell later requests which turn they follow.
    const replyId = fingerprint([assignment.runId, assignment.number, id]).slice(0, 24);
    const text = upToStop(turn.text, options);
    const reply: GuestReply = {
      id: replyId,
      model: this.modelName,
      created: Math.floor(bus.clock.now() / 1000),
      text: real(text),
      calls: turn.calls.map((call, index) => ({
        id: `call_${replyId}${index}`,
        name: call.name,
        arguments: real(call.arguments),
      })),
      defect,
      usage: journal.modelCalls.get(id)?.usage ?? NO_USAGE,
    };
    this.#history.add(reply, text === turn.text ? turn : { ...turn, text, parts: undefined });
    this.relay.expect(reply.calls, options.toolChoice !== undefined);
    return reply;
  }
}
