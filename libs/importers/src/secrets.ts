// A team file is shared, and most of it is stored on the bus, so no secret is copied into it.
import { isObject, jsonIn, stringifyJson } from '@reeve/contracts';
import type { SourceValue } from './source-value';

const SECRET_KEY =
  /(^(x-|--)?(auth|pat)|(api|access|private|secret|subscription|functions)[_-]?key|secret|passw(or)?d|token|authorization|cookie|credentials?)$/i;
/** In an address, a form or a flag, these too. */
const SECRET_PARAMETER = /^(--)?(key|sig|signature)$/i;
const FORM = /^[\w.%[\]-]+=\S*$/;

/** A flag whose value, if it has one, is the next argument. */
const BARE_FLAG = /^--?\w[\w-]*$/;
/** The names before an argument's value, as in `--env=DB=`, and what follows them. */
const ASSIGNMENT = /^((?:[\w-]+=)*)(.*)$/s;
const HEADER_NAME = /^[\w-]+(?=:)/;

const LEFT_OUT = 'This looks like a secret, so it was left out.';

function isSecretParameter(name: string): boolean {
  return SECRET_KEY.test(name) || SECRET_PARAMETER.test(name);
}

/** Says whether there were any. */
function deleteSecrets(parameters: URLSearchParams): boolean {
  const names = [...parameters.keys()].filter(isSecretParameter);
  for (const name of names) parameters.delete(name);
  return names.length > 0;
}

/** The text, less a user, a password or a key if it is an address that holds one. */
export function withoutCredentials(text: string, entry: SourceValue): string {
  if (!/^\S+$/.test(text) || !URL.canParse(text)) return text;

  const url = new URL(text);
  if (!deleteSecrets(url.searchParams) && url.username === '' && url.password === '') return text;

  url.username = url.password = '';
  entry.warn('The credentials in this address were left out.');
  return url.href;
}

/** A text may be an address, or hold JSON. */
function textWithoutSecrets(text: string, entry: SourceValue): string {
  const json = jsonIn(text);
  if (json === undefined) return withoutCredentials(text, entry);
  const kept = stringifyJson(withoutSecrets(json, entry));
  return kept === stringifyJson(json) ? text : kept;
}

/** The body of a request, which may also be a form. */
export function bodyWithoutSecrets(text: string, entry: SourceValue): string {
  const form = new URLSearchParams(FORM.test(text) ? text : '');
  if (!deleteSecrets(form)) return textWithoutSecrets(text, entry);
  entry.warn('The secrets in this form were left out.');
  return form.toString();
}

/** An http or https address without its credentials, or nothing if the entry holds none. */
export function addressIn(entry: SourceValue): string | undefined {
  const text = entry.text() ?? '';
  const isAddress = /^https?:\/\/[^\s{}]+$/i.test(text) && URL.canParse(text);
  return isAddress ? withoutCredentials(text, entry) : undefined;
}

/** `value` has the shape of what `entry` holds. */
export function withoutSecrets(value: unknown, entry: SourceValue): unknown {
  if (typeof value === 'string') return textWithoutSecrets(value, entry);
  if (Array.isArray(value)) {
    return value.map((item, index) => withoutSecrets(item, entry.at([index])));
  }
  if (!isObject(value)) return value;

  const kept = Object.entries(value).flatMap(([key, child]) => {
    if (!SECRET_KEY.test(key)) return [[key, withoutSecrets(child, entry.at([key]))] as const];
    entry.at([key]).warn(LEFT_OUT);
    return [];
  });
  return Object.fromEntries(kept);
}

function partsOf(argument: string): [names: string, value: string] {
  const [, names = '', value = ''] = ASSIGNMENT.exec(argument) ?? [];
  return [names, value];
}

/** As `API_KEY=VALUE` and `--header=Authorization: VALUE` do. */
function holdsSecret(argument: string): boolean {
  const [names, value] = partsOf(argument);
  const header = HEADER_NAME.exec(value)?.[0] ?? '';
  return [...names.split('='), header].some((name) =>
    BARE_FLAG.test(name) ? isSecretParameter(name) : SECRET_KEY.test(name),
  );
}

/** A flag that stayed behind would take the next argument for its value. */
function isSecretPair(flag = '', value = ''): boolean {
  if (!BARE_FLAG.test(flag)) return false;
  return isSecretParameter(flag) || (!value.startsWith('-') && holdsSecret(value));
}

/** A command's arguments, less `--token VALUE`, `--env API_KEY=VALUE` and the like. */
export function argumentsIn(entry: SourceValue): string[] {
  const items = entry.list();
  const texts = items.map((item) => item.text());
  return items.flatMap((item, index) => {
    const text = texts[index] ?? '';
    const isInPair = isSecretPair(texts[index - 1], text) || isSecretPair(text, texts[index + 1]);
    if (isInPair || holdsSecret(text)) {
      item.warn(LEFT_OUT);
      return [];
    }
    const [names, value] = partsOf(text);
    return [names + textWithoutSecrets(value, item)];
  });
}
