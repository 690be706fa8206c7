/** Whatever moves the cursor, starts an escape sequence or reorders the text around it. */
const STEERING = /(?![\n\t])[\p{Cc}\u2028-\u202e\u2066-\u2069]/u;
/** Emoji, Persian and Indic words are spelled with joiners. */
const SPELLING_JOINER = /(?<=[^\p{ASCII}\p{Cf}])\p{Join_Control}/u;
const CONTROLS = new RegExp(`${STEERING.source}|(?!${SPELLING_JOINER.source})\\p{Cf}`, 'gu');
const INVISIBLES = /\p{Default_Ignorable_Code_Point}/gu;

/** The spelling is JSON's, so a JSON document keeps its value. */
function spelled(character: string): string {
  const codeUnits = character.split('').map((unit) => unit.charCodeAt(0));
  return codeUnits.map((unit) => `\\u${unit.toString(16).padStart(4, '0')}`).join('');
}

export function steersTerminal(text: string): boolean {
  return STEERING.test(text);
}

/** Spells control and format characters out, so that a reader sees that they are there. */
export function sanitise(text: string): string {
  return text.replace(CONTROLS, spelled);
}

/** Spells out even the joiners and variation selectors that may belong to a word. */
export function revealInvisibles(text: string): string {
  return text.replace(INVISIBLES, spelled);
}
