// The values of a team's `redact` fields, and the placeholders that stand for them.
import { z } from 'zod';
import { jsonIn, stringifyJson } from './json';
import { patternOf, TextFinder } from './text-finder';
import { canonical, fingerprint, isContainer, isObject, shorten } from './values';

export const Redacted = z.object({
  field: z.string(),
  value: z.unknown(),
  /** It was written into the workspace, where it is under no field. */
  isInFiles: z.boolean().optional(),
});
export type Redacted = z.infer<typeof Redacted>;

/** What it takes to hide values and to put them back. */
export const RedactionState = z.object({
  /** Random, and never in a trace, so that nobody can test a guess against a placeholder. */
  key: z.string(),
  fields: z.array(z.string()),
  values: z.array(Redacted),
});
export type RedactionState = z.infer<typeof RedactionState>;

const DIGEST_LENGTH = 12;
/** Also what a model makes of one when it drops the brackets or the digest. */
const PLACEHOLDER = /(\[redacted:[^\s[\]"]{1,200}\]|redacted:[\w.-]{1,100}:[\da-f]{6,})/;
const PLACEHOLDERS = new RegExp(PLACEHOLDER, 'g');
const WHOLE_PLACEHOLDER = new RegExp(`^${PLACEHOLDER.source}$`);
/** The start of a value may be that of another too, so it gets no placeholder. */
const CUT_VALUE = '[redacted]';
/** What follows a key in JSON, escaped or not, if the value is too short to be looked for in text. */
const SHORT_VALUE = /(\\*": ?)(\\*"[^"\\]{1,2}\\*"|-?\d{1,2}(?![\d.])|true|false)/;
const JSON_TEXT = /^\s*[[{]\s*["[{]/;
/** A member of JSON that stands within other words or is cut short, as in an error. */
const JSON_MEMBER = /"([^"\\]{1,100})": ?(?:"([^"\\]{1,1000})"|(-?\d[\d.]{0,100}))/g;
/** JSON in a text has passed no check of its depth. */
const DEEPEST = 500;

export class UnknownPlaceholderError extends Error {
  constructor(placeholder: string) {
    super(
      `${shorten(placeholder, 100)} stands for no value. Copy a placeholder exactly as it was shown.`,
    );
  }
}

function digestIn(placeholder: string): string {
  return placeholder.slice(placeholder.lastIndexOf(':') + 1).replace(']', '');
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

/** The ways in which a value is written within text. */
function formsOf(value: unknown): string[] {
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const text = textOf(value);
  const inUrl = new URLSearchParams({ '': text }).toString().slice(1);
  return [text, escaped(text), escaped(escaped(text)), inUrl, inUrl.replaceAll('+', '%20')];
}

/** Without a state, it hides nothing and costs nothing. */
export class Redaction {
  readonly #key: string;
  /** Each field, by how the path of its values ends. */
  readonly #fields: [ending: string, field: string][];
  readonly #shortMembers: RegExp;
  readonly #byDigest = new Map<string, Redacted>();
  readonly #placeholders = new Map<string, string>();
  readonly #inFiles = new Map<string, Redacted>();
  readonly #finder = new TextFinder<Redacted>();

  constructor(private readonly state?: RedactionState) {
    this.#key = state?.key ?? '';
    this.#fields = (state?.fields ?? []).map((given) => {
      const field = given.replace(/\[\d*\]/g, '');
      return [`.${field.toLowerCase()}`, field];
    });
    const keys = this.#fields.map(([ending]) =>
      patternOf(ending.slice(ending.lastIndexOf('.') + 1)),
    );
    this.#shortMembers = state
      ? new RegExp(`("(?:${keys.join('|')}))${SHORT_VALUE.source}`, 'gi')
      : SHORT_VALUE;
    this.add(state?.values);
  }

  get isOn(): boolean {
    return this.state !== undefined;
  }

  add(values: Redacted[] = []): void {
    for (const { isInFiles, ...redacted } of this.isOn ? values : []) {
      const placeholder = this.#placeholderOf(redacted);
      if (isInFiles) this.#inFiles.set(placeholder, { ...redacted, isInFiles });
    }
  }

  /** Takes note of the values of the named fields, also where a text is JSON. */
  learn(value: unknown, path = '', field?: string, depth = 0): void {
    if (!this.isOn || value === null || value === undefined || value === '') return;
    if (depth > DEEPEST) return;
    if (Array.isArray(value)) {
      for (const item of value) this.learn(item, path, field, depth + 1);
    } else if (isObject(value)) {
      for (const [key, child] of Object.entries(value)) {
        const below = `${path}.${key.toLowerCase()}`;
        this.learn(child, below, field ?? this.#fieldAt(below), depth + 1);
      }
    } else if (field !== undefined) {
      this.#placeholderOf({ field, value });
    } else if (typeof value === 'string') {
      const json = JSON_TEXT.test(value) ? jsonIn(value) : undefined;
      if (json !== undefined) return this.learn(json, path, undefined, depth + 1);
      for (const [, key = '', text, digits] of value.matchAll(JSON_MEMBER)) {
        const named = this.#fieldAt(`.${key.toLowerCase()}`);
        if (named !== undefined) this.#placeholderOf({ field: named, value: text ?? digits });
      }
    }
  }

  /** A text or a JSON value, with a placeholder for each named field and each value that is known. */
  hide<T>(value: T): T {
    if (!this.isOn) return value;
    this.learn(value);
    return this.#hide(value, '') as T;
  }

  /** Unlike `hide`, this learns nothing. */
  hideText(text: string, onCut?: (cut: Redacted) => void): string {
    if (!this.isOn) return text;
    const replace = (redacted: Redacted, isCut: boolean): string => {
      if (!isCut) return this.#placeholderOf(redacted);
      onCut?.(redacted);
      return CUT_VALUE;
    };
    return text
      .replace(this.#shortMembers, (member, key: string, colon: string, json: string) => {
        const placeholder = this.#placeholders.get(json.replaceAll('\\', ''));
        return placeholder === undefined ? member : key + colon + placeholder;
      })
      .split(PLACEHOLDER)
      .map((part, index) => (index % 2 === 1 ? part : this.#finder.replace(part, replace)))
      .join('');
  }

  /** Hides texts that were cut out of `whole`, such as one group of an account number's digits. */
  hiderOfParts(whole: unknown): (part: string) => string {
    const values = this.within(whole) ?? [];
    return (part) => {
      const holder = values.find(({ value }) => textOf(value).includes(part));
      return holder ? this.#placeholderOf(holder) : part;
    };
  }

  /** Puts the values back. A text that is one placeholder becomes the value, of whatever type. */
  reveal<T>(value: T): T {
    if (!this.isOn) return value;
    if (typeof value === 'string') {
      return (WHOLE_PLACEHOLDER.test(value) ? this.#valueOf(value) : this.revealText(value)) as T;
    }
    if (Array.isArray(value)) return value.map((item: unknown) => this.reveal(item)) as T;
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [this.revealText(key), this.reveal(child)]),
    ) as T;
  }

  revealText(text: string): string {
    return this.isOn ? text.replace(PLACEHOLDERS, (found) => textOf(this.#valueOf(found))) : text;
  }

  /** The known values that occur in this one, as themselves or as placeholders. */
  within(value: unknown): Redacted[] | undefined {
    if (!this.isOn) return undefined;
    const found = new Set<Redacted | undefined>();
    const hidden = this.hideText(stringifyJson(value) ?? '', (cut) => found.add(cut));
    for (const [placeholder] of hidden.matchAll(PLACEHOLDERS)) {
      found.add(this.#byDigest.get(digestIn(placeholder)));
    }
    return [...found].filter((redacted) => redacted !== undefined);
  }

  /** All that another process needs in order to deal with this value, and no more. */
  stateFor(value: unknown, withFiles: boolean): RedactionState | undefined {
    if (!this.state) return undefined;
    const values = [...(this.within(value) ?? []), ...(withFiles ? this.#inFiles.values() : [])];
    return { ...this.state, values };
  }

  #fieldAt(path: string): string | undefined {
    return this.#fields.find(([ending]) => path.endsWith(ending))?.[1];
  }

  #placeholderOf(redacted: Redacted): string {
    const { field, value } = redacted;
    const json = canonical(value);
    const known = this.#placeholders.get(json);
    if (known !== undefined) return known;

    const digest = fingerprint([this.#key, json]).slice(0, DIGEST_LENGTH);
    const placeholder = `[redacted:${field.replace(/[^\w.-]/g, '_').slice(0, 100)}:${digest}]`;
    this.#placeholders.set(json, placeholder);
    this.#byDigest.set(digest, redacted);
    if (typeof value !== 'boolean') {
      for (const form of formsOf(value)) this.#finder.add(form, redacted);
    }
    return placeholder;
  }

  #valueOf(placeholder: string): unknown {
    const redacted = this.#byDigest.get(digestIn(placeholder));
    if (!redacted) throw new UnknownPlaceholderError(placeholder);
    return redacted.value;
  }

  #hide(value: unknown, path: string, field?: string): unknown {
    if (value === null || value === undefined || value === '') return value;
    if (!isContainer(value)) {
      if (typeof value === 'string' && WHOLE_PLACEHOLDER.test(value)) return value;
      // The number 4711 and the text "4711" get a placeholder each, so that each comes back as it was.
      const named = field ?? this.#finder.get(textOf(value))?.field;
      if (named !== undefined) return this.#placeholderOf({ field: named, value });
      return typeof value === 'string' ? this.hideText(value) : value;
    }
    if (Array.isArray(value)) return value.map((item) => this.#hide(item, path, field));
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => {
        const below = `${path}.${key.toLowerCase()}`;
        const hidden = this.#hide(child, below, field ?? this.#fieldAt(below));
        return [this.hideText(key), hidden];
      }),
    );
  }
}
