/** Whatever moves the cursor, starts an escape sequence, reorders the text around it or cannot be seen. */
const CONTROL = /(?![\n\t])[\p{Cc}\p{Cf}\u2028\u2029]/u;
/** Emoji, Persian and Indic words are spelled with joiners. */
const SPELLING_JOINER = /(?<=[^\p{ASCII}\p{Cf}])\p{Join_Control}/u;
/** The diff of a file that was saved with one stays readable. */
const BYTE_ORDER_MARK = /(?<=^[ +-])\ufeff/u;
const CONTROLS = new RegExp(
  `(?!${SPELLING_JOINER.source}|${BYTE_ORDER_MARK.source})${CONTROL.source}`,
  'gmu',
);

function spelled(codeUnit: string): string {
  return `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/**
 * Spells control characters out, so that a reader sees that they are there. The spelling is JSON's,
 * so a JSON document keeps its value.
 */
export function sanitise(text: string): string {
  return text.replace(CONTROLS, (control) => control.split('').map(spelled).join(''));
}
