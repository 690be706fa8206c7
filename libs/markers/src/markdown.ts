// Models dress a marker in bullets and bold type.
const LIST_MARKERS = /^(?:(?:[-+*•]|#{1,6}|\d{1,4}[.)])\s+){1,4}/;
const EMPHASIS = /\*|(?<!\w)_{1,3}|_{1,3}(?!\w)/g;

export function withoutListMarkers(line: string): string {
  return line.trim().replace(LIST_MARKERS, '');
}

export function plain(text: string): string {
  return withoutListMarkers(text.replace(EMPHASIS, '')).replace(/\s+/g, ' ');
}
