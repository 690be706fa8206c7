// How a decider's reply is read.
import { isObject, textOf } from '@reeve/contracts';

const EDGES = /^[^\p{L}\p{N}]+|(?<=[\p{L}\p{N}\p{M}])[^\p{L}\p{N}\p{M}]+$/gu;

/** A word without its case and the punctuation around it. One that is all punctuation stays as it is. */
export function bare(word: string): string {
  return (word.replace(EDGES, '') || word).toLowerCase();
}

function textIn(reply: unknown): string {
  return textOf(isObject(reply) && 'route' in reply ? reply.route : reply) ?? '';
}

/** The word of the vocabulary that is all of a reply's first sentence or line, if one is. */
export function openingOf(reply: unknown, vocabulary: string[]): string | undefined {
  const [opening = ''] = textIn(reply)
    .trim()
    .split(/[.:!;][*_`]*\s|\n|\s[—–-]\s/, 1);
  if (opening.includes('?')) return undefined;
  const said = bare(opening);
  return vocabulary.find((word) => bare(word) === said);
}

/** The last word of a reply that is in the vocabulary. A handler may also give `{ route }`. */
export function proposalIn(reply: unknown, vocabulary: string[]): string | undefined {
  const known = new Map(vocabulary.map((word) => [bare(word), word]));
  const word = textIn(reply)
    .split(/\s+/)
    .map(bare)
    .findLast((candidate) => known.has(candidate));
  return word === undefined ? undefined : known.get(word);
}
