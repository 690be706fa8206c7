// One operation as a tool.
import { messageOf, type DeclaredTool, type JsonObject } from '@reeve/contracts';
import {
  asDigitsIfWanted,
  mapNumbersByType,
  violationOf,
  withIntegersOfTexts,
} from '@reeve/engine';
import { listIn, mapIn, UnusableError, type Document } from './document';
import { bodyOf, FORM_TYPE, JSON_TYPE, MULTIPART_TYPE, parametersOf } from './operations';
import type { Body, Listed, Parameter } from './operations';
import { BODY, requestOf, type Layout, type Withheld } from './request';
import { alternativesOf, describe, withoutGaps, type Schemas, type Uses } from './schemas';
import { baseUrlFor } from './servers';

const READING_METHODS = ['GET', 'HEAD'];
const IDEMPOTENCY_HEADER = /idempoten(cy|ce)[-_]?(key|token)$/i;

export interface Api {
  name: string;
  document: Document;
  schemas: Schemas;
  baseUrl: URL;
  isWithheld: Withheld;
}

/** Some models take no `$` or `[` in an argument's name, and a dot would break a rule's path. */
function argumentOf({ name }: Parameter): string {
  return (name.match(/[\w-]+/g) ?? ['value']).join('_');
}

function byArgument(parameters: Parameter[], reserved: string[]): Map<string, Parameter> {
  const named = new Map<string, Parameter>();
  for (const parameter of parameters) {
    let name = argumentOf(parameter);
    while (named.has(name) || reserved.includes(name)) name = `${parameter.place}_${name}`;
    named.set(name, parameter);
  }
  return named;
}

const takesFields = ({ mediaType }: Body): boolean =>
  [JSON_TYPE, FORM_TYPE, MULTIPART_TYPE].some((type) => type.test(mediaType));

/** Its fields are arguments of their own if it has no others, and none has a parameter's name. */
function layoutOfBody(body: Body, parameters: Parameter[], { schemas }: Api): Layout['body'] {
  const schema = schemas.flattened(body.schema);
  const fields = mapIn(schema.properties);
  const names = Object.keys(fields);
  const isSpread =
    takesFields(body) &&
    names.length > 0 &&
    !schema.additionalProperties &&
    alternativesOf(schema).length === 0 &&
    listIn(schema.required).every((name) => names.includes(String(name))) &&
    !parameters.some((parameter) => names.includes(argumentOf(parameter)));

  const isFile = (field: unknown): boolean => {
    const { type, format, contentMediaType, items } = schemas.flattened(field);
    const isBinary = [format, schemas.flattened(items).format].includes('binary');
    return type === 'file' || isBinary || contentMediaType !== undefined;
  };
  const isMultipart = MULTIPART_TYPE.test(body.mediaType);
  return { ...body, isSpread, files: names.filter((name) => isMultipart && isFile(fields[name])) };
}

function inputOf({ parameters, body }: Layout, { schemas }: Api): JsonObject {
  const uses: Uses = new Set();
  const properties = new Map<string, unknown>();
  const required: unknown[] = [];
  function add(name: string, given: unknown, description: unknown, isRequired = false): void {
    const flat = schemas.flattened(given);
    const described = { ...flat, description: describe(description, flat.description) };
    properties.set(name, schemas.inPlace(described, uses));
    if (isRequired) required.push(name);
  }

  for (const [name, { schema, description, isRequired }] of parameters) {
    add(name, schema, description, isRequired);
  }
  if (body?.isSpread) {
    const whole = schemas.inPlace(body.schema, uses);
    for (const field of Object.entries(mapIn(whole.properties))) properties.set(...field);
    if (body.isRequired !== false) required.push(...listIn(whole.required));
  } else if (body && takesFields(body)) {
    add(BODY, body.schema, body.description, body.isRequired);
  } else if (body) {
    const text = { type: 'string', description: `Sent as ${body.mediaType}.` };
    add(BODY, text, body.description, body.isRequired);
  }

  return withoutGaps({
    type: 'object',
    properties: Object.fromEntries(properties),
    required: required.length > 0 ? required : undefined,
    additionalProperties: false,
    $defs: schemas.definitionsFor(uses),
  });
}

export function toolOf(api: Api, operation: Listed): DeclaredTool {
  const { document, isWithheld } = api;
  const baseUrl = baseUrlFor(document, operation, api.baseUrl);
  const { name, method, path, written } = operation;
  const isReading = READING_METHODS.includes(method);
  const given = bodyOf(document, operation);
  if (isReading && given?.isRequired) {
    throw new UnusableError(`it needs a body, which a ${method} cannot carry.`);
  }

  const all = parametersOf(document, operation);
  const keyHeader = all.find((one) => one.place === 'header' && IDEMPOTENCY_HEADER.test(one.name));
  const offered = all.filter((one) => one !== keyHeader && !isWithheld(one.place, one.name));
  const body = given && !isReading ? layoutOfBody(given, offered, api) : undefined;
  const parameters = byArgument(offered, body && !body.isSpread ? [BODY] : []);
  const layout = { baseUrl, method, path, parameters, body };
  const input = inputOf(layout, api);

  function problemOf(args: JsonObject): string | undefined {
    try {
      return violationOf(input, args) ?? void requestOf(layout, args, isWithheld);
    } catch (error) {
      return messageOf(error);
    }
  }

  return {
    name: `${api.name}.${name}`,
    description: describe(written.summary, written.description) ?? `${method} ${path}`,
    input,
    effect: isReading ? 'read' : 'write',
    parse(asked) {
      const args = mapNumbersByType(input, withIntegersOfTexts(input, asked), asDigitsIfWanted);
      const problem = problemOf(args);
      return Promise.resolve(problem === undefined ? { args } : { problem });
    },
    operation: {
      api: api.name,
      keyHeader: keyHeader?.name,
      requestOf: (args) => requestOf(layout, args, isWithheld),
    },
  };
}
