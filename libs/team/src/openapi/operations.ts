// The operations of a document, in one form for Swagger 2 and OpenAPI 3.
import { fingerprint, isObject, own, type JsonObject } from '@reeve/contracts';
import { listIn, mapIn, textIn, UnusableError, type Document } from './document';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete'];
const LONGEST_NAME = 128;
const PLACES: unknown[] = ['path', 'query', 'header'];
const SEPARATORS = {
  ...{ csv: ',', ssv: ' ', tsv: '\t', pipes: '|' },
  ...{ spaceDelimited: ' ', pipeDelimited: '|' },
};

export const JSON_TYPE = /^application\/([\w.-]+\+)?json\b|^text\/json\b/i;
export const FORM_TYPE = /^application\/x-www-form-urlencoded\b/i;
export const MULTIPART_TYPE = /^multipart\/form-data\b/i;
export const PATH_VARIABLE = /\{([^{}]+)\}/g;

export interface Listed {
  name: string;
  method: string;
  path: string;
  /** The path item, which may hold parameters for all of its operations. */
  item: JsonObject;
  written: JsonObject;
}

/** How a list or a map is written, in the words of OpenAPI 3. `json` is for a parameter with `content`. */
export interface Style {
  style: string;
  explode: boolean;
  separator: string;
}

export interface Parameter extends Style {
  name: string;
  place: 'path' | 'query' | 'header';
  isRequired: boolean;
  description: unknown;
  schema: unknown;
}

export interface Body {
  mediaType: string;
  schema: unknown;
  description?: unknown;
  /** Many documents do not say. */
  isRequired?: boolean;
  /** Of a form's fields. */
  styles: Map<string, Style>;
}

function plain(text: string, kept: RegExp): string {
  return (text.normalize('NFKD').replace(/\p{M}/gu, '').match(kept) ?? [])
    .join('_')
    .slice(0, LONGEST_NAME);
}

/** All that share a name get the next one, so no order in the document decides what a rule binds. */
function named(operations: Omit<Listed, 'name'>[]): Listed[] {
  const byPath = ({ method, path }: Omit<Listed, 'name'>): string =>
    plain(`${method.toLowerCase()} ${path}`, /[\w-]+/g);
  const byDigest = (one: Listed): string => `${byPath(one)}_${fingerprint(one.path).slice(0, 6)}`;

  const listed = operations.map((operation) => {
    const { operationId = '' } = operation.written;
    const id = plain(String((operationId as string | null) ?? ''), /[\w.-]+/g);
    return { ...operation, name: /[a-z\d]/i.test(id) ? id : byPath(operation) };
  });
  for (const rename of [byPath, byDigest]) {
    const uses = new Map<string, number>();
    for (const { name } of listed) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const one of listed) if (uses.get(one.name) !== 1) one.name = rename(one);
  }
  return listed;
}

/** `onUnusable` hears of a path whose operations cannot even be listed. */
export function operationsOf(
  document: Document,
  onUnusable: (path: string, error: UnusableError) => void,
): Listed[] {
  const paths = Object.entries(mapIn(document.root.paths)).filter(([key]) => !key.startsWith('x-'));
  const operations = paths.flatMap(([path, given]) => {
    try {
      const item = document.follow(given);
      return Object.entries(item)
        .filter(([key, written]) => METHODS.includes(key.toLowerCase()) && isObject(written))
        .map(([key, written]) => {
          return { method: key.toUpperCase(), path, item, written: document.follow(written) };
        });
    } catch (error) {
      if (!(error instanceof UnusableError)) throw error;
      onUnusable(path, error);
      return [];
    }
  });
  return named(operations);
}

export function styleOf(written: JsonObject, usual = 'form'): Style {
  const style = written.content ? 'json' : (textIn(written.style) ?? usual);
  // Swagger 2 has `type` on the parameter itself, and joins a list unless it says otherwise.
  const format = written.type === 'array' ? (textIn(written.collectionFormat) ?? 'csv') : undefined;
  const explode = format ? format === 'multi' : (written.explode ?? style === 'form') === true;
  return { style, explode, separator: own(SEPARATORS, format ?? style) ?? ',' };
}

/** An operation's own replace those of its path. */
function writtenParametersOf(document: Document, { item, written }: Listed): JsonObject[] {
  const all = [item, written].flatMap(({ parameters }) => listIn(parameters).map(document.follow));
  return [...new Map(all.map((one) => [`${textIn(one.in)} ${textIn(one.name)}`, one])).values()];
}

export function parametersOf(document: Document, operation: Listed): Parameter[] {
  const written = writtenParametersOf(document, operation);
  // The path says which it has. Documents forget some, and keep others that it has lost.
  const variables = new Set([...operation.path.matchAll(PATH_VARIABLE)].map(([, name]) => name));
  const inPath = [...variables].map(
    (name): JsonObject =>
      written.find((one) => one.in === 'path' && one.name === name) ?? { name, in: 'path' },
  );
  const others = written.filter((one) => one.in !== 'path' && PLACES.includes(one.in));

  return [...inPath, ...others].map((one) => ({
    name: String(one.name),
    place: one.in as Parameter['place'],
    isRequired: one.in === 'path' || one.required === true,
    description: one.description,
    schema: one.schema ?? mapIn(Object.values(mapIn(one.content))[0]).schema ?? one,
    ...styleOf(one, one.in === 'query' ? 'form' : 'simple'),
  }));
}

function preferred(mediaTypes: string[]): string {
  const usable = mediaTypes.filter((type) => !type.includes('*'));
  const liked = [/^application\/json\b/i, JSON_TYPE, FORM_TYPE, MULTIPART_TYPE];
  const [best] = liked.flatMap((form) => usable.filter((type) => form.test(type)));
  return best ?? usable[0] ?? 'application/json';
}

function swaggerBodyOf(document: Document, operation: Listed): Body | undefined {
  const written = writtenParametersOf(document, operation);
  const consumes = listIn(operation.written.consumes ?? document.root.consumes).map(String);
  const whole = written.find((one) => one.in === 'body');
  if (whole) {
    const { schema, description, required } = whole;
    const isRequired = required as boolean | undefined;
    return { mediaType: preferred(consumes), schema, description, isRequired, styles: new Map() };
  }

  const fields = written.filter((one) => one.in === 'formData');
  if (fields.length === 0) return undefined;
  const isMultipart =
    fields.some(({ type }) => type === 'file') ||
    MULTIPART_TYPE.test(preferred(consumes.filter((type) => !JSON_TYPE.test(type))));
  return {
    mediaType: isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded',
    schema: {
      properties: Object.fromEntries(fields.map((field) => [String(field.name), field])),
      required: fields.filter(({ required }) => required === true).map(({ name }) => name),
    },
    styles: new Map(fields.map((field) => [String(field.name), styleOf(field)])),
  };
}

export function bodyOf(document: Document, operation: Listed): Body | undefined {
  const { requestBody } = operation.written;
  if (!requestBody) return swaggerBodyOf(document, operation);

  const { content, description, required } = document.follow(requestBody);
  const byType = mapIn(content);
  const mediaType = preferred(Object.keys(byType));
  const { schema, encoding } = mapIn(own(byType, mediaType) ?? Object.values(byType)[0]);
  const styles = Object.entries(mapIn(encoding)).map(
    ([name, style]) => [name, styleOf(mapIn(style))] as const,
  );
  const isRequired = required as boolean | undefined;
  return { mediaType, schema, description, isRequired, styles: new Map(styles) };
}

/** The first address that the document gives for its API. It may be relative. */
export function serverOf({ root }: Document): string {
  const { host, basePath = '/', schemes } = root;
  if (root.swagger !== undefined) {
    const listed = listIn(schemes);
    const scheme = listed.includes('http') && !listed.includes('https') ? 'http' : 'https';
    return `${textIn(host) ? `${scheme}://${textIn(host)}` : ''}${textIn(basePath) ?? '/'}`;
  }
  return addressesIn(root.servers)[0] ?? '/';
}

export function addressesIn(servers: unknown): string[] {
  return listIn(servers)
    .map(mapIn)
    .map(({ url, variables }) =>
      (textIn(url) ?? '/').replace(PATH_VARIABLE, (whole, name: string) =>
        String((mapIn(own(mapIn(variables), name)).default as string | undefined) ?? whole),
      ),
    );
}

/** The headers and query parameters that the document says are credentials, in lower case. */
export function credentialsOf(document: Document): string[] {
  const { components, securityDefinitions } = document.root;
  const schemes = Object.values(mapIn(mapIn(components).securitySchemes ?? securityDefinitions));
  return schemes
    .map(mapIn)
    .filter(({ type }) => type === 'apiKey')
    .map((scheme) => `${textIn(scheme.in)} ${textIn(scheme.name)}`.toLowerCase());
}
