import type { ReasoningEffort } from '@reeve/contracts';
import type { Conversation } from './provider';

/** What a server's refusals have shown about the requests that it takes. */
export interface Dialect {
  capName: 'max_tokens' | 'max_completion_tokens';
  /** Extra fields that it sends, and will not take back. */
  unwanted: string[];
  /** It wants its signature on every turn, so those of another model are told to it as text. */
  takesOnlyOwnTurns: boolean;
  /** One by one, since a server may take some and not others. */
  refusedEfforts: ReasoningEffort[];
  /** It takes tools only with the effort `none`, which is not its default. */
  toolsNeedNoEffort: boolean;
  /** `bare` is without `stream_options`, and so perhaps without usage. */
  streaming: 'full' | 'bare' | 'none';
}

export const COMMON_DIALECT: Dialect = {
  // A server that dislikes this name says so, while some ignore the other in silence.
  capName: 'max_tokens',
  unwanted: [],
  takesOnlyOwnTurns: false,
  refusedEfforts: [],
  toolsNeedNoEffort: false,
  streaming: 'full',
};

/** Such a refusal is about the cap's size. Under its other name the cap might be ignored. */
const OUT_OF_RANGE = /too (large|big|high)|range|maximum|exceed|at most|(less|greater) than|<=/i;

export interface Refusal {
  /** In the server's words. */
  reason: string;
  conversation: Conversation;
  model: string;
  wantsStream: boolean;
}

function mustNotReason({ tools }: Conversation, { toolsNeedNoEffort }: Dialect): boolean {
  return toolsNeedNoEffort && tools.length > 0;
}

export function effortOf(
  conversation: Conversation,
  dialect: Dialect,
): ReasoningEffort | undefined {
  if (mustNotReason(conversation, dialect)) return 'none';
  const { reasoningEffort: effort } = conversation;
  return effort && dialect.refusedEfforts.includes(effort) ? undefined : effort;
}

/** The dialect to try after a refusal, if one may help. No change is undone, so this comes to an end. */
export function dialectAfter(
  { reason, conversation, model, wantsStream }: Refusal,
  tried: Dialect,
  first: Dialect,
): Dialect | undefined {
  if (!tried.toolsNeedNoEffort && /reasoning_effort to .?none/i.test(reason)) {
    return { ...tried, toolsNeedNoEffort: true };
  }

  const named = new Set(reason.match(/\w+/g));
  // Without the effort that the server asked for, its next refusal would hide the cause of this one.
  const effort = mustNotReason(conversation, tried) ? undefined : effortOf(conversation, tried);
  const withoutEffort = effort && { ...tried, refusedEfforts: [...tried.refusedEfforts, effort] };
  if (withoutEffort && /effort|reasoning(?!_)|think/i.test(reason)) return withoutEffort;

  const wasStreamed = wantsStream && tried.streaming !== 'none';
  if (wasStreamed && tried.streaming === 'full' && /stream_options|include_usage/.test(reason)) {
    return { ...tried, streaming: 'bare' };
  }
  if (wasStreamed && /\bstream/i.test(reason)) return { ...tried, streaming: 'none' };

  const refusesCapName = named.has(tried.capName) && !OUT_OF_RANGE.test(reason);
  if (refusesCapName && tried.capName === first.capName) {
    const capName = tried.capName === 'max_tokens' ? 'max_completion_tokens' : 'max_tokens';
    return { ...tried, capName };
  }

  const turns = conversation.exchanges.map(({ turn }) => turn);
  if (!tried.takesOnlyOwnTurns && turns.some((turn) => turn.model !== model)) {
    return { ...tried, takesOnlyOwnTurns: true };
  }

  const refused = turns
    .flatMap((turn) => [turn, ...turn.calls])
    .flatMap(({ extra = {} }) => Object.keys(extra))
    .find((field) => named.has(field) && !tried.unwanted.includes(field));
  if (refused !== undefined) return { ...tried, unwanted: [...tried.unwanted, refused] };

  // Neither an effort nor a stream may be what fails a request, even if the server does not say so.
  if (withoutEffort) return withoutEffort;
  return wasStreamed ? { ...tried, streaming: 'none' } : undefined;
}
