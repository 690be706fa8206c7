import type { ReactNode } from 'react';

/** What cannot be seen, or reorders the text around it. */
const CONTROL = /(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\u2028\u2029]/u;
/** Emoji, Persian and Indic words are spelled with joiners. ASCII needs none, nor does a joiner. */
const SPELLING_JOINER = /(?<=[^\p{ASCII}\p{Cf}])\p{Join_Control}/u;
// The groups make `split` keep each character.
const HIDDEN = new RegExp(`(${CONTROL.source}|\\p{Default_Ignorable_Code_Point})`, 'u');
const HIDDEN_IN_PROSE = new RegExp(`(?!${SPELLING_JOINER.source})(${CONTROL.source})`, 'u');

interface Props {
  children: string;
  /** Every character counts, so even a word's joiners and variation selectors are spelled out. */
  exact?: boolean;
}

function spelled(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).padStart(4, '0');
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`;
}

/** Text from a user, a model or a tool, with its control and format characters spelled out. */
export function Text({ children, exact = false }: Props): ReactNode {
  return children.split(exact ? HIDDEN : HIDDEN_IN_PROSE).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return (
      <span key={index} className="control">
        {spelled(piece)}
      </span>
    );
  });
}
