// A document's schemas as JSON Schema 2020-12, for what is sent to the API.
import { isNumber, isObject, LIMITS, shorten, type JsonObject } from '@reeve/contracts';
import { onceEach } from '@reeve/engine';
import { listIn, mapIn, textIn, type Document } from './document';

const TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
const BOUNDS = /^((min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$/;
const DESCRIPTION_CHARACTERS = 1000;

/** A schema that several places may share, or that may hold itself. */
interface Definition {
  name: string;
  source: JsonObject;
}
export type Uses = Set<Definition>;

export function describe(...texts: unknown[]): string | undefined {
  const all = [...new Set(texts.flatMap((text) => textIn(text) ?? []))].join('\n');
  return shorten(all, DESCRIPTION_CHARACTERS) || undefined;
}

export function withoutGaps(map: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined));
}

/** A `discriminator` lets several members of a `oneOf` fit, so that counts as `anyOf`. */
export const alternativesOf = ({ anyOf, oneOf }: JsonObject): unknown[] => listIn(anyOf ?? oneOf);

function typeAndValuesOf(schema: JsonObject): JsonObject {
  const named = [schema.type].flat().map((type) => (type === 'file' ? 'string' : type));
  const types = named.filter((type) => TYPES.includes(type));
  // YAML makes a number of the 1 in `enum: [1, 2a]`.
  const isText = types.length === 1 && types[0] === 'string';
  const values = ('const' in schema ? [schema.const] : listIn(schema.enum)).map((value) =>
    isText && (isNumber(value) || typeof value === 'boolean') ? String(value) : value,
  );
  if (schema.nullable === true || schema['x-nullable'] === true) {
    if (types.length > 0) types.push('null');
    if (values.length > 0) values.push(null);
  }
  return {
    type: types.length > 1 ? [...new Set(types)] : types[0],
    enum: values.length > 0 ? [...new Set(values)] : undefined,
  };
}

function boundsOf(schema: JsonObject): JsonObject {
  const bounds = Object.fromEntries(
    Object.entries(schema).filter(([key, value]) => BOUNDS.test(key) && isNumber(value)),
  );
  // Before OpenAPI 3.1, these were flags on the other two.
  const { minimum, maximum } = bounds;
  return {
    ...bounds,
    ...(schema.exclusiveMinimum === true && { minimum: undefined, exclusiveMinimum: minimum }),
    ...(schema.exclusiveMaximum === true && { maximum: undefined, exclusiveMaximum: maximum }),
  };
}

/**
 * Keeps only the keywords that are safe to enforce. Formats and patterns come in many dialects, so
 * they are put in words and left to the server. Examples go, or their values would count as sourced.
 */
export class Schemas {
  readonly #definitions = new Map<JsonObject, Definition>();
  readonly #names = new Set<string>();
  readonly #converted = onceEach(({ source }: Definition) => {
    const uses: Uses = new Set();
    return { schema: this.inPlace(source, uses), uses };
  });
  readonly #flattened = onceEach((source: JsonObject) => this.#flatten(source));

  constructor(private readonly document: Document) {}

  /** The schema with its `$ref` followed and its `allOf` flattened, and only the fields that are sent. */
  flattened(given: unknown): JsonObject {
    const { $ref, ...beside } = mapIn(given);
    const flat = this.#flattened(this.document.follow(given));
    return typeof $ref === 'string' ? { ...flat, ...beside } : flat;
  }

  inPlace(given: unknown, uses: Uses): JsonObject {
    const schema = this.flattened(given);
    const { description, format, pattern, items, properties, additionalProperties } = schema;
    const nested = (child: unknown): JsonObject => this.#nested(child, uses);
    const alternatives = alternativesOf(schema).map(nested);
    if (alternatives.length > 0 && schema.nullable === true) alternatives.push({ type: 'null' });
    const fields = Object.entries(mapIn(properties));
    const required = [...new Set(listIn(schema.required).map(String))];
    const isClosed = additionalProperties === false && alternatives.length === 0;

    return withoutGaps({
      description: describe(
        description,
        textIn(format) && schema.type === 'string' && `Format: ${textIn(format)}.`,
        textIn(pattern) && `Pattern: ${textIn(pattern)}`,
      ),
      ...typeAndValuesOf(schema),
      ...boundsOf(schema),
      default: schema.default,
      items: isObject(items) && !schema.prefixItems ? nested(items) : undefined,
      properties:
        fields.length > 0
          ? Object.fromEntries(fields.map(([name, field]) => [name, nested(field)]))
          : undefined,
      required: required.length > 0 ? required : undefined,
      ...(isObject(additionalProperties) && { additionalProperties: nested(additionalProperties) }),
      ...(isClosed && !schema.patternProperties && { additionalProperties: false }),
      anyOf: alternatives.length > 0 ? alternatives : undefined,
    });
  }

  /** The `$defs` for these uses, the nearest first. Those past the limit take any value. */
  definitionsFor(uses: Uses): JsonObject | undefined {
    const entries: [string, JsonObject][] = [];
    const reached = new Set(uses);
    for (const definition of reached) {
      const isShown = entries.length < LIMITS.openApiDefinitions;
      const { schema = {}, uses: further = [] } = isShown ? this.#converted(definition) : {};
      entries.push([definition.name, schema]);
      for (const next of further) reached.add(next);
    }
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }

  #nested(given: unknown, uses: Uses): JsonObject {
    const { $ref, allOf, description, nullable } = mapIn(given);
    if (typeof $ref !== 'string' && !Array.isArray(allOf)) return this.inPlace(given, uses);

    const source = this.document.follow(given);
    const reference = textIn($ref ?? mapIn(listIn(allOf)[0]).$ref);
    const definition = this.#definitions.get(source) ?? this.#define(source, reference);
    uses.add(definition);
    const pointer = { $ref: `#/$defs/${definition.name}` };
    const schema = nullable === true ? { anyOf: [pointer, { type: 'null' }] } : pointer;
    return withoutGaps({ ...schema, description: describe(description) });
  }

  #define(source: JsonObject, reference = 'Value'): Definition {
    const stem = reference.slice(reference.lastIndexOf('/') + 1).replace(/\W/g, '') || 'Value';
    const name = this.#names.has(stem) ? `${stem}-${this.#names.size}` : stem;
    const definition = { name, source };
    this.#names.add(name);
    this.#definitions.set(source, definition);
    return definition;
  }

  /** Bases come first. Each counts once, since a base and its kinds often name each other. */
  #partsOf(schema: JsonObject, seen = new Set<JsonObject>()): JsonObject[] {
    if (seen.has(schema)) return [];
    seen.add(schema);
    const bases = listIn(schema.allOf).map((base) => this.document.follow(base));
    return [...bases.flatMap((base) => this.#partsOf(base, seen)), schema];
  }

  #flatten(source: JsonObject): JsonObject {
    const parts = this.#partsOf(source);
    const { allOf, ...all } = Object.fromEntries(parts.flatMap((part) => Object.entries(part)));
    const fields = new Map(parts.flatMap(({ properties }) => Object.entries(mapIn(properties))));
    const isSent = (name: unknown): boolean => !this.#isReadOnly(fields.get(String(name)));
    // The alternatives of a base are its kinds, and this is one of them already.
    const isKind = alternativesOf(all).some((kind) => parts.includes(this.document.follow(kind)));
    return {
      ...all,
      ...(isKind && { anyOf: undefined, oneOf: undefined }),
      properties: Object.fromEntries([...fields].filter(([name]) => isSent(name))),
      required: parts.flatMap(({ required }) => listIn(required)).filter(isSent),
    };
  }

  #isReadOnly(field: unknown): boolean {
    return mapIn(field).readOnly === true || this.document.follow(field).readOnly === true;
  }
}
