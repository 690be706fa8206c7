import type { Broadcast } from '@reeve/bus';
import {
  estimateTokens,
  partsOf,
  UsageError,
  type Clock,
  type Logger,
  type NamedModel,
  type Tokens,
  type Turn,
  type Usage,
} from '@reeve/contracts';
import { NO_USAGE } from '@reeve/engine';
import { AttemptFailure } from '../errors';
import type { Session } from '../session';
import { traceModelCall } from '../tracing';
import { priced } from './allowance';
import { readCalls } from './call-reading';
import type { Conversation } from './conversation';
import {
  ProviderFailure,
  type Completion,
  type Connect,
  type Patience,
  type Provider,
} from './provider';
import { storedRequest } from './stored-request';
import { TokenFeed } from './token-feed';

export interface ProviderAccess {
  connect: Connect;
  clock: Clock;
  tokens: Broadcast<Tokens>;
  logger: Logger;
}

/** One call to a model. `id` names it within its attempt. */
export interface Ask {
  id: string;
  conversation: Conversation;
  /** Stored with the call, for a guest's replay. */
  marks?: string[];
  patience?: Patience;
}

/** Makes one call to one model, and records it in the journal and the trace. */
export class ModelCalls {
  readonly #providers = new Map<string, Promise<Provider>>();
  readonly #warnings = new Set<string>();

  constructor(private readonly access: ProviderAccess) {}

  async make(
    session: Session,
    model: NamedModel,
    ask: Ask,
    reserved: Usage,
  ): Promise<Turn | ProviderFailure> {
    const { id, conversation } = ask;
    const provider = await this.#providerOf(model);
    const sent = await storedRequest(session, conversation);
    session.life.throwIfOver();
    await session.record({
      type: 'model_call',
      id,
      model: model.name,
      marks: ask.marks,
      reserved,
      sent,
    });

    const { clock } = this.access;
    const startedAt = clock.now();
    const most = reserved.outputTokens;
    try {
      const { turn, usage } = await traceModelCall(session, model, conversation, most, async () => {
        const completion = await session.life.waitFor(
          `Model "${model.name}"`,
          this.#complete(session, provider, ask, most),
        );
        this.#warnOfOmissions(session, model, completion);
        return { ...completion, usage: usageOf(model, completion, reserved) };
      });
      // The system's clock may have been set back meanwhile.
      const modelMs = Math.max(clock.now() - startedAt, 0);
      await session.record({ type: 'model_reply', id, usage: { ...usage, modelMs }, turn });
      return turn;
    } catch (error) {
      if (!(error instanceof ProviderFailure)) throw error;
      if (!error.details.isUnanswered) {
        await session.record({ type: 'model_reply', id, usage: NO_USAGE, error: error.message });
      }
      return error;
    }
  }

  async #complete(
    { assignment, life, secrets, bus }: Session,
    provider: Provider,
    { conversation, patience }: Ask,
    maxOutputTokens: number,
  ): Promise<Completion> {
    const { tokens, clock } = this.access;
    const isStreamed = assignment.stream && !conversation.isAside;
    const feed = isStreamed ? new TokenFeed(tokens, clock, assignment) : undefined;
    try {
      const completion = await provider.complete({
        conversation,
        maxOutputTokens,
        signal: life.haltSignal,
        patience,
        readBlob: (ref) => bus.blobs.get(ref),
        onText: feed && ((textSoFar) => feed.onText(() => secrets.maskUnfinished(textSoFar()))),
      });
      const turn = secrets.mask(readCalls(completion.turn, conversation.tools));
      // What was held back, or all of it from a server that does not stream.
      if (!turn.defect) feed?.onText(() => turn.text);
      return { ...completion, turn, response: secrets.mask(completion.response) };
    } catch (error) {
      // Servers quote the key that they refuse, and a breaker stores this message.
      if (error instanceof ProviderFailure) error.message = secrets.maskMessage(error);
      throw error;
    } finally {
      feed?.end();
    }
  }

  /** Once for each process. */
  #warnOfOmissions({ assignment }: Session, model: NamedModel, { omitted }: Completion): void {
    const role = assignment.workerRole;
    const tools = omitted?.tools.map((tool) => `the tool ${tool}`) ?? [];
    for (const what of omitted?.effort ? ['the reasoningEffort', ...tools] : tools) {
      const warning = `Model "${model.name}" refuses ${what} of role ${role}, which works without it`;
      if (!this.#warnings.has(warning)) {
        this.access.logger.warn({ role, model: model.name }, warning);
      }
      this.#warnings.add(warning);
    }
  }

  async #providerOf(model: NamedModel): Promise<Provider> {
    const provider = this.#providers.get(model.name) ?? this.access.connect(model);
    this.#providers.set(model.name, provider);
    try {
      return await provider;
    } catch (error) {
      throw error instanceof UsageError ? new AttemptFailure(error.message, 'hopeless') : error;
    }
  }
}

function usageOf(model: NamedModel, { turn, usage, omitted }: Completion, reserved: Usage): Usage {
  return {
    ...priced(model, usage ?? guessUsage(turn, reserved)),
    ...(usage ? { peakInputTokens: usage.inputTokens } : { estimatedCalls: 1 }),
    ...(omitted?.effort && { callsWithoutEffort: 1 }),
  };
}

/** For a server that reports no usage, so that a budget still stops the run. */
function guessUsage(turn: Turn, { inputTokens, outputTokens }: Usage): Usage {
  // What a defective turn wrote is not kept, so it counts as all that it was allowed.
  const written = turn.defect ? outputTokens : estimateTokens(partsOf(turn));
  return { inputTokens, outputTokens: Math.min(written, outputTokens) };
}
