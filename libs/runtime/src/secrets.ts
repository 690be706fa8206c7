/** A shorter value, such as the 1 of `CI=1`, is no secret, and masking it would garble the output. */
export const SHORTEST_SECRET = 8;

/** Those that are set, with their values. */
export function variablesOf(names: string[]): [string, string][] {
  return names.flatMap((name) => {
    const value = process.env[name];
    return value === undefined ? [] : [[name, value]];
  });
}

/** Hides the values of environment variables in text that may echo them. */
export class Secrets {
  readonly #longestFirst: [name: string, value: string][];

  constructor(secrets: [name: string, value: string][]) {
    this.#longestFirst = secrets.toSorted(([, a], [, b]) => b.length - a.length);
  }

  mask(text: string): string {
    return this.#longestFirst.reduce(
      (masked, [name, value]) => masked.replaceAll(value, `[${name}]`),
      text,
    );
  }

  /** For text that was cut at one end, where a part of a secret may be left. */
  maskCut(text: string, cut: 'start' | 'end'): string {
    const masked = this.mask(text);
    const margin = this.#longestFirst[0]?.[1].length ?? 0;
    return cut === 'start' ? masked.slice(margin) : masked.slice(0, masked.length - margin);
  }
}

/** The settings that name the variables which a tool, a server or an agent is given. */
export interface NamedSecrets {
  headersEnv?: Record<string, string>;
  passEnv?: string[];
}

/** The headers that a `headersEnv` stands for. */
export function secretHeadersOf(named: Record<string, string> = {}): [string, string][] {
  return Object.entries(named).map(([header, variable]) => {
    const value = process.env[variable]?.trim();
    if (!value) throw new Error(`${variable} is not set. Set it for this role's workers.`);
    if (/[^ -~]/.test(value)) {
      throw new Error(
        `${variable} holds a line break or a character outside ASCII. Copy it again.`,
      );
    }
    return [header, value];
  });
}

/** A server may quote a token without its "Bearer" or by one of its words, and in JSON or in a URL. */
function formsOf(headerValue: string): string[] {
  const token = headerValue.trim().replace(/^\w+ +/, '');
  const words = token.split(/\s+/).filter(({ length }) => length >= SHORTEST_SECRET);
  const escaped = [JSON.stringify(token).slice(1, -1), encodeURIComponent(token)];
  return [...new Set([token, ...words, ...escaped])];
}

/** A header is a secret however short it is, unless `shortestHeader` says otherwise. */
export function secretsOf(
  { headersEnv = {}, passEnv = [] }: NamedSecrets,
  shortestHeader = 1,
): Secrets {
  const passed = variablesOf(passEnv).filter(([, value]) => value.length >= SHORTEST_SECRET);
  const sent = variablesOf(Object.values(headersEnv))
    .filter(([, value]) => value.trim().length >= shortestHeader)
    .flatMap(([name, value]) => formsOf(value).map((form): [string, string] => [name, form]));
  return new Secrets([...passed, ...sent]);
}
