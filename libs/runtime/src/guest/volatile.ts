// The words of a request that a clock or chance may have written.
import { stringifyJson } from '@reeve/contracts';

const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\\.?';
const CLOCK = [
  String.raw`\d{4}([-/])\d\d?\1\d\d?(?:T[\d:.]{5,18}(?:Z|[+-]\d\d:?\d\d)?)?`,
  String.raw`\d\d?[./]\d\d?[./]\d{4}`,
  String.raw`${MONTH} {1,2}\d\d?(?:st|nd|rd|th)?(?:,? \d{4})?`,
  String.raw`\d\d?(?:st|nd|rd|th)? ${MONTH}(?:,? \d{4})?`,
  String.raw`(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?`,
  String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|\s?[AaPp][Mm])?`,
  // Seconds since 1970, or their fractions.
  String.raw`[12]\d{9}(?:\d{3}){0,3}(?:\.\d{1,9})?`,
];
/** As in `iPhone15` or `ORD20417`. */
const NAME_AND_NUMBER = String.raw`(?=[A-Fa-f]{0,127}[G-Zg-z])[A-Za-z]{1,127}\d{1,127}(?![A-Za-z\d])`;
const RANDOM = [
  String.raw`[\dA-Fa-f]{8}(?:-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12}`,
  String.raw`0x[\da-f]{6,16}`,
  String.raw`0\.\d{12,20}`,
  String.raw`(?!${NAME_AND_NUMBER})(?=\d{0,127}[A-Za-z])(?=[A-Za-z]{0,127}\d)[A-Za-z\d]{8,128}`,
];
const VOLATILE = new RegExp(
  String.raw`(?<![A-Za-z\d])(?:${[...CLOCK, ...RANDOM].join('|')})(?![A-Za-z\d])`,
  'g',
);
const TIME = new RegExp(`^(?:${CLOCK.join('|')})$`);
const DAY_MS = 86_400_000;

/** As JSON, in which no escape joins a letter to the next word. */
function textOf(value: unknown): string {
  return (stringifyJson(value) ?? '').replace(/\\[nrt]/g, ' ');
}

export function volatileIn(value: unknown): string[] {
  return textOf(value).match(VOLATILE) ?? [];
}

export function withoutVolatile(value: unknown): string {
  return textOf(value).replace(VOLATILE, '#');
}

/** Any other volatile word is an id. */
export function isTime(word: string): boolean {
  return TIME.test(word);
}

/** Whether a clock in some time zone could show this time today. */
export function isCurrent(time: string, now: number): boolean {
  if (/^\d{10}/.test(time)) return Math.abs(Number(time.slice(0, 10)) * 1000 - now) < DAY_MS;
  const numbers = time.replace(/\d\d?:.*/, '').match(/\d+/g) ?? [];
  return [now - DAY_MS, now, now + DAY_MS].some((at) => {
    const day = new Date(at);
    const parts = [day.getUTCFullYear(), day.getUTCMonth() + 1, day.getUTCDate()];
    return (
      numbers.every((number) => parts.includes(Number(number))) &&
      (numbers.length === 0 || numbers.map(Number).includes(day.getUTCDate()))
    );
  });
}
