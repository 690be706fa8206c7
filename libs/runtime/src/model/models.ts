import type { Breakers } from '@reeve/bus';
import {
  DEFAULT_MODEL,
  journalKey,
  modelsOf,
  sleep,
  type NamedModel,
  type Turn,
  type Usage,
} from '@reeve/contracts';
import { NO_USAGE } from '@reeve/engine';
import { AttemptFailure, teamChanged } from '../errors';
import { permitForModel } from '../permits';
import type { Session } from '../session';
import { estimateInput, withReserve } from './allowance';
import { shownConversation } from './boundary';
import { Capacity } from './capacity';
import { ModelCalls, type Ask, type ProviderAccess } from './model-calls';
import { Pace } from './pace';
import { ProviderFailure, type Misfit, type Patience } from './provider';
import type { Window } from './window';

/** A single blip should not cost the turns that the attempt has already paid for. */
const TRIES_PER_MODEL = 2;
const PAUSE_BETWEEN_TRIES_MS = 250;
/** An attempt waits for its turn only in this first share of its timeout. Later it starts afresh. */
const WAITING_SHARE = 0.25;
const WAIT_BEFORE_FALLBACK_MS = 1000;
/** No model that is writing pauses for so long. */
const LONGEST_SILENCE_MS = 60_000;

export interface ModelAccess extends ProviderAccess {
  breakers: Breakers;
}

/** With the conversation as one model can take it, and an estimate of its size. */
type FittedAsk = Ask & { inputTokens: number };

/** Why one model gave no turn. With `until`, waiting may cure it, and costs no attempt. */
interface Setback {
  reason: string;
  until?: number;
  isFinal?: boolean;
  /** Another try at once may well succeed. */
  isBlip?: boolean;
  misfit?: Misfit;
  /** The provider wants fewer calls, and has not said for how long. */
  isThrottled?: boolean;
}

export interface TurnRequest extends Omit<Ask, 'patience'> {
  window?: Window;
}

/** The one path to a model. A turn that the journal holds is not paid again. */
export type Complete = (request: TurnRequest) => Promise<Turn>;

/** Chooses which of a role's models gives a turn, and when, within the budget and the breakers. */
export class Models {
  readonly #calls: ModelCalls;
  readonly #paces = new Map<string, Pace>();
  readonly #capacities = new Map<string, Capacity>();

  constructor(private readonly access: ModelAccess) {
    this.#calls = new ModelCalls(access);
  }

  async turn(
    session: Session,
    { id, conversation: asked, window, marks }: TurnRequest,
  ): Promise<Turn> {
    const replayed = session.journal.turns.get(id);
    if (replayed) return replayed;

    const conversation = shownConversation(session, asked);
    const chain = modelsOf(session.deployed.models, session.role);
    if (chain.length === 0) throw teamChanged(`model ${session.role.model ?? DEFAULT_MODEL}`);

    const setbacks: Setback[] = [];
    const lastResort = chain.findLast(({ model }) => model !== '');
    for (const model of chain) {
      const patience = model === lastResort ? undefined : patienceWith(session, model);
      const hasFallback = model !== chain.at(-1) || session.role.fallback !== undefined;
      const ask = { id, conversation, patience, marks };
      const outcome = await this.#tryFitted(session, model, ask, hasFallback, window);
      if ('calls' in outcome) return outcome;
      setbacks.push(outcome);
    }

    const reason = setbacks.map((setback) => setback.reason).join(' ');
    const until = Math.min(...setbacks.map((setback) => setback.until ?? Infinity));
    if (Number.isFinite(until)) return session.life.suspend({ kind: 'breaker', reason, until });
    const fault = setbacks.every(({ isFinal }) => isFinal) ? 'hopeless' : 'provider';
    throw new AttemptFailure(reason, fault);
  }

  /** A refusal of the content teaches what the model can take. It is asked again as long as that makes the request smaller. */
  async #tryFitted(
    session: Session,
    model: NamedModel,
    ask: Ask,
    hasFallback: boolean,
    window?: Window,
  ): Promise<Turn | Setback> {
    const capacity = this.#capacities.get(model.name) ?? new Capacity(model);
    this.#capacities.set(model.name, capacity);

    let refused: { inputTokens: number; maxOutputTokens: number; setback: Setback } | undefined;
    for (;;) {
      const visible = capacity.visible(session, ask.conversation);
      const conversation = (await window?.fit(visible, model.name, capacity.room)) ?? visible;
      const inputTokens = estimateInput(conversation);
      const maxOutputTokens = Math.min(
        capacity.outputBeside(inputTokens),
        conversation.options?.maxOutputTokens ?? Infinity,
      );
      if (
        refused &&
        inputTokens >= refused.inputTokens &&
        maxOutputTokens >= refused.maxOutputTokens
      ) {
        return refused.setback;
      }

      const capped = { ...model, maxOutputTokens };
      const fitted = { ...ask, conversation, inputTokens };
      const outcome = await this.#tryAtPace(session, capped, fitted, hasFallback);
      if ('calls' in outcome || !outcome.misfit) return outcome;
      capacity.learn(outcome.misfit);
      const seemedToFit = outcome.misfit.kind === 'context' && inputTokens <= capacity.room;
      if (seemedToFit) window?.noteRefusal(model.name, inputTokens);
      refused = { inputTokens, maxOutputTokens, setback: outcome };
    }
  }

  async #tryAtPace(
    session: Session,
    model: NamedModel,
    ask: FittedAsk,
    hasFallback: boolean,
  ): Promise<Turn | Setback> {
    const { clock } = this.access;
    const pace = this.#paceOf(model);
    const waitsUntil = Math.min(
      (session.journal.claim?.at ?? 0) + session.assignment.timeoutMs * WAITING_SHARE,
      hasFallback ? clock.now() + WAIT_BEFORE_FALLBACK_MS : Infinity,
    );

    let cause = 'Its provider wants fewer calls.';
    while (await pace.admits(waitsUntil - clock.now())) {
      const startedAt = clock.now();
      const outcome = await this.#tryModel(session, model, ask);
      if ('calls' in outcome) pace.noteAnswer();
      if ('calls' in outcome || !outcome.isThrottled) return outcome;

      pace.noteRefusal(startedAt);
      cause = outcome.reason;
      if (hasFallback) break;
    }
    return waitFor(model, pace.retryAt, cause);
  }

  #paceOf({ name }: NamedModel): Pace {
    const pace = this.#paces.get(name) ?? new Pace(this.access.clock);
    this.#paces.set(name, pace);
    return pace;
  }

  async #tryModel(session: Session, model: NamedModel, ask: FittedAsk): Promise<Turn | Setback> {
    if (model.model === '') {
      return {
        reason: `Model "${model.name}" is switched off. Give it a name under "models".`,
        isFinal: true,
      };
    }

    for (let tries = 1; ; tries++) {
      const outcome = await withReserve(session, model, ask.inputTokens, (reserved) =>
        this.#tryOnce(session, model, ask, reserved),
      );
      if ('calls' in outcome || !outcome.isBlip || tries === TRIES_PER_MODEL) return outcome;
      await sleep(this.access.clock, PAUSE_BETWEEN_TRIES_MS);
    }
  }

  async #tryOnce(
    session: Session,
    model: NamedModel,
    ask: Ask,
    reserved: Usage,
  ): Promise<Turn | Setback> {
    const { breakers, clock } = this.access;
    const { assignment, deployed, journal, life } = session;
    const holder = journalKey(assignment);
    const settle = await permitForModel(session, model, reserved);
    const admission = await breakers.enter(model.name, { holder }, assignment.timeoutMs);
    if (admission.kind === 'wait') {
      await settle(NO_USAGE);
      return waitFor(model, admission.until, admission.cause);
    }

    const outcome = await life
      .letFinish(this.#calls.make(session, model, ask, reserved))
      .catch(async (error: unknown) => {
        // A probe that was called off must make way for the next.
        await breakers.record(model.name, deployed.team.breaker, { holder, isVoid: true });
        throw error;
      });
    await settle(journal.modelCalls.get(ask.id)?.usage ?? reserved);
    // A server that rejects one request is up, and waiting would not change its mind.
    const failure =
      outcome instanceof ProviderFailure && outcome.kind !== 'rejected' ? outcome : undefined;
    const pauseMs = failure?.details.retryAfterMs;
    const isThrottled = failure?.kind === 'busy' && pauseMs === undefined;
    const trial = {
      holder,
      failure: failure?.message,
      pauseMs,
      // A provider that limits its rate is up, unless it refuses even the slowest pace.
      isVoid: isThrottled && !this.#paceOf(model).isExhausted,
    };
    const { openUntil } = await breakers.record(model.name, deployed.team.breaker, trial);

    if (!(outcome instanceof ProviderFailure)) return outcome;
    const { kind, message: reason, details } = outcome;
    if (kind === 'rejected') return { reason, isFinal: true, misfit: details.misfit };
    if (isThrottled) return { reason, isThrottled };
    if (kind === 'busy') return waitFor(model, openUntil ?? clock.now() + (pauseMs ?? 0), reason);
    // A failed probe costs its attempt, or a dead server would hold each run until its time ran out.
    if (openUntil !== undefined) {
      return admission.kind === 'probe' ? { reason } : waitFor(model, openUntil, reason);
    }
    return { reason, isBlip: kind !== 'unreachable' && !details.isStalled };
  }
}

function waitFor(model: NamedModel, until: number, cause = ''): Setback {
  return { until, reason: `Waiting for model "${model.name}". ${cause}`.trim() };
}

/** Leaves the fallback time to answer, unless the team has set a limit of its own. */
function patienceWith({ assignment }: Session, model: NamedModel): Patience | undefined {
  if (model.timeout) return undefined;
  const { timeoutMs } = assignment;
  const silenceMs = Math.min(Math.ceil(timeoutMs / 4), LONGEST_SILENCE_MS);
  return { progressMs: Math.ceil(timeoutMs / 2), silenceMs };
}
