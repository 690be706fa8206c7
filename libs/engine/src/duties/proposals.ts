// How a decider's reply is read.
import { isObject, textOf } from '@reeve/contracts';

const EDGES = /^[^\p{L}\p{N}]+|(?<=[\p{L}\p{N}\p{M}])[^\p{L}\p{N}\p{M}]+$/gu;

/** A word without its case and the punctuation around it. One that is all punctuation stays as it is. */
export function bare(word: string): string {
  return (word.replace(EDGES, '') || word).toLowerCase();
}

/** The last word of a reply that is in the vocabulary. A handler may also give `{ route }`. */
export function proposalIn(reply: unknown, vocabulary: string[]): string | undefined {
  const text = textOf(isObject(reply) && 'route' in reply ? reply.route : reply) ?? '';
  const known = new Map(vocabulary.map((word) => [bare(word), word]));
  const word = text
    .split(/\s+/)
    .map(bare)
    .findLast((candidate) => known.has(candidate));
  return word === undefined ? undefined : known.get(word);
}
