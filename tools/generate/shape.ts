// The team file's zod schema as plain data, from which both generated files are made.
import { TeamFile } from '@reeve/contracts';
import { z } from 'zod';

/** The JSON Schema that zod writes, with the metadata of `libs/contracts` in it. */
export interface Shape {
  $ref?: string;
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  defaultText?: string;
  /** A bare string stands for a map with this one key. */
  shorthand?: string;
  /** A bare item stands for a list of one. */
  takesSingle?: boolean;
  const?: string;
  enum?: string[];
  pattern?: string;
  minimum?: number;
  exclusiveMinimum?: number;
  maximum?: number;
  properties?: Record<string, Shape>;
  required?: string[];
  propertyNames?: Shape;
  additionalProperties?: Shape | false;
  items?: Shape | Shape[];
  anyOf?: Shape[];
  /** Maps that are told apart by their `type`. */
  oneOf?: Shape[];
  [keyword: string]: unknown;
}

/** Gives each schema with a title of its own an id, so that zod writes it once, as a definition. */
class TitlesAsIds extends z.core.$ZodRegistry<z.GlobalMeta> {
  override get(schema: z.core.$ZodType): z.GlobalMeta {
    const { title, ...meta } = z.globalRegistry.get(schema) ?? {};
    const { parent } = schema._zod;
    const isInherited = parent && z.globalRegistry.get(parent)?.title === title;
    if (title === undefined || isInherited) return meta;
    return { ...meta, title, id: title.toLowerCase().replaceAll(' ', '-') };
  }
}

function tidy(source: z.core.$ZodType, shape: Shape): void {
  if (shape.maximum === Number.MAX_SAFE_INTEGER) delete shape.maximum;
  if (source instanceof z.ZodString && shape.pattern !== undefined) {
    // No pattern takes a space, so this finds the loader's own words for a mismatch.
    shape.patternErrorMessage = source.safeParse(' ').error?.issues[0]?.message;
  }
}

/** Draft-07 ignores what stands beside a `$ref`, so zod wraps it. That is in the way until the end. */
function unwrapReference(_key: string, value: unknown): unknown {
  const { allOf, ...rest } = (value ?? {}) as { allOf?: Shape[] };
  return allOf ? { ...allOf[0], ...rest } : value;
}

const written = z.toJSONSchema(TeamFile, {
  io: 'input',
  target: 'draft-07',
  metadata: new TitlesAsIds(),
  override: ({ zodSchema, jsonSchema }) => tidy(zodSchema, jsonSchema as Shape),
});

export const { definitions: DEFINITIONS, ...ROOT } = JSON.parse(
  JSON.stringify(written),
  unwrapReference,
) as Shape & { definitions: Record<string, Shape> };

export const REFERENCE_PREFIX = '#/definitions/';

/** The definition that a shape refers to, or else the shape itself. */
export function resolved(shape: Shape): Shape {
  return DEFINITIONS[shape.$ref?.slice(REFERENCE_PREFIX.length) ?? ''] ?? shape;
}
