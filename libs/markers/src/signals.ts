// Reads a signal's words, from a tool call or from a model that wrote them as text.
import { FINISH, own, type SignalKind } from '@reeve/contracts';
import { plain } from './markdown';

/** What each word means, by the word in lower case. */
const VOCABULARIES: Record<SignalKind, Record<string, string>> = {
  status: {
    completed: 'completed',
    completato: 'completed',
    continue: 'continue',
    da_continuare: 'continue',
    failed: 'failed',
    fallito: 'failed',
  },
  vote: {
    approve: 'approve',
    approvo: 'approve',
    revise: 'revise',
    modificare: 'revise',
    reject: 'reject',
    rifiuto: 'reject',
  },
  agent: { finish: FINISH, fine: FINISH },
};

/** A label opens a line or a sentence. */
const LABELS: Record<SignalKind, RegExp> = {
  status: /(?:^|[.!] )(?:status|stato) ?:/gi,
  agent: /(?:^|[.!] )agente? ?:/gi,
  vote: /(?:^|[.!] )vot[eo] ?:/gi,
};

/** "Fine." is everyday English, so only capitals may stand in a sentence. */
const ENDINGS = [/^(?:finish|fine)$/i, /(?:^|[.!] )(?:FINISH|FINE)[.!]?$/];

const FENCE = /^\s*(?:```|~~~)/;
const QUOTE = /["“«`]|^>|(?:^| )['‘]/;
const WORD_THEN_COMMENT = /^@?([\w-]+)(?:$|(?: ?[.!,;:(—–]| -) ?(.*))/s;
const RETRACTION = /^(?:(?:not|non|never|mai|but|ma|if|se|unless|only)\b|no[.!)]?$)/i;

/** The word must come first and stand by itself, so that "not approve" and "approve?" mean nothing. */
export function meaningOf(
  kind: SignalKind,
  value: string,
  members: string[] = [],
): string | undefined {
  const [, word = '', comment = ''] = WORD_THEN_COMMENT.exec(plain(value)) ?? [];
  const vocabulary = VOCABULARIES[kind];
  const meaning = own(vocabulary, word.toLowerCase());
  // What follows a name is that member's task, which may begin with any word.
  if (kind === 'agent') {
    const member = members.find((name) => name.toLowerCase() === word.toLowerCase());
    return member ?? meaning ?? (word || undefined);
  }

  const [next = ''] = comment.toLowerCase().split(/\W/, 1);
  const isHedged = RETRACTION.test(comment) || own(vocabulary, next) !== undefined;
  const isAssent = meaning === 'approve' || meaning === 'completed';
  return isHedged && isAssent ? undefined : meaning;
}

/** The speaker's own words: no code block, and each line up to its first quotation. */
function unquotedLinesOf(text: string): string[] {
  let isFenced = false;
  return text.split('\n').flatMap((line) => {
    const isFence = FENCE.test(line);
    if (isFence) isFenced = !isFenced;
    if (isFence || isFenced) return [];

    const words = plain(line);
    const quote = QUOTE.exec(words);
    // The mark stays, so that what stands before it is not taken for a whole line.
    return quote ? `${words.slice(0, quote.index)}"` : words;
  });
}

/** What the last marker says. If that one is unreadable, an earlier one does not stand in for it. */
export function markerIn(
  kind: SignalKind,
  text: string,
  members: string[] = [],
): string | undefined {
  for (const line of unquotedLinesOf(text).reverse()) {
    if (kind === 'agent' && ENDINGS.some((ending) => ending.test(line))) return FINISH;

    const label = [...line.matchAll(LABELS[kind])].at(-1);
    if (label) return meaningOf(kind, line.slice(label.index + label[0].length), members);
  }
  return undefined;
}
