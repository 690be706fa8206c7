// How a decider's reply is read.
import { isObject, textOf } from '@reeve/contracts';

const EDGES = /^[^\p{L}\p{N}]+|(?<=[\p{L}\p{N}\p{M}])[^\p{L}\p{N}\p{M}]+$/gu;
const CLAUSE_END = /[.,:;!][*_`]*\s|\n|\s[—–(-]/;

/** A word without its case and the punctuation around it. One that is all punctuation stays as it is. */
export function bare(word: string): string {
  return (word.replace(EDGES, '') || word).toLowerCase();
}

function textIn(reply: unknown): string {
  return textOf(isObject(reply) && 'route' in reply ? reply.route : reply) ?? '';
}

function lastKnown(parts: string[], vocabulary: string[]): string | undefined {
  const known = new Map(vocabulary.map((word) => [bare(word), word]));
  return parts.map((part) => known.get(bare(part))).findLast((word) => word !== undefined);
}

/** The last word of the vocabulary that is a whole clause, as in "finish, no refund is due". */
export function verdictIn(reply: unknown, vocabulary: string[]): string | undefined {
  const clauses = textIn(reply).split(CLAUSE_END);
  return lastKnown(
    clauses.filter((clause) => !clause.includes('?')),
    vocabulary,
  );
}

/** The last word of a reply that is in the vocabulary. A handler may also give `{ route }`. */
export function proposalIn(reply: unknown, vocabulary: string[]): string | undefined {
  return lastKnown(textIn(reply).split(/\s+/), vocabulary);
}
