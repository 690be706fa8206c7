// team.schema.json: all that the loader takes, shorthands and variables included.
import { DEFINITIONS, REFERENCE_PREFIX, resolved, ROOT, type Shape } from './shape';

const VARIABLE = String.raw`\$\{[A-Za-z_]\w*(:-[^{}]*)?\}`;
/** `${KEY}` alone would put the secret where its name belongs. */
const NOT_A_BARE_VARIABLE = String.raw`^(?!\$\{\w+\}$).*${VARIABLE}`;

const VARIABLES: Record<string, Shape> = {
  variable: { type: 'string', pattern: `^${VARIABLE}$` },
  'text-with-variable': { type: 'string', pattern: VARIABLE },
};
const WHOLE_VARIABLE = { $ref: `${REFERENCE_PREFIX}variable` };
const TEXT_WITH_VARIABLE = { $ref: `${REFERENCE_PREFIX}text-with-variable` };

function mapValues(
  shapes: Record<string, Shape>,
  change: (shape: Shape) => Shape,
): Record<string, Shape> {
  return Object.fromEntries(Object.entries(shapes).map(([key, shape]) => [key, change(shape)]));
}

/** An editor cannot follow a link into the docs. */
function sentenceOf({ description = '' }: Shape): string {
  return `${description.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1')}.`;
}

/** An editor shows one description, and no default, so all goes into that. */
function hoverOf(shape: Shape): Shape {
  const { $ref, defaultText, default: value } = shape;
  const isTelling = value !== undefined && !['[]', '{}'].includes(JSON.stringify(value));
  const byDefault = defaultText ?? (isTelling ? `\`${JSON.stringify(value)}\`` : undefined);

  const paragraphs = [sentenceOf(shape)];
  if (byDefault !== undefined) paragraphs.push(`Default: ${byDefault}.`);
  const type = resolved({ $ref });
  if (type.description !== undefined && !type.properties) {
    paragraphs.push(`${type.title}: ${sentenceOf(type)}`);
  }

  const text = paragraphs.join('\n\n');
  const plain = text.replaceAll('`', '');
  return { description: plain, markdownDescription: plain === text ? undefined : text };
}

function withVariables(shape: Shape): Shape {
  if (shape.pattern !== undefined) {
    const variable = shape.title === 'Variable name' ? NOT_A_BARE_VARIABLE : VARIABLE;
    return { ...shape, pattern: `${shape.pattern}|${variable}` };
  }
  if (shape.enum) return { anyOf: [shape, TEXT_WITH_VARIABLE] };
  const isTyped = ['number', 'integer', 'boolean'].includes(String(shape.type));
  return isTyped ? { anyOf: [shape, WHOLE_VARIABLE] } : shape;
}

function typeOf(variant: Shape): string {
  return resolved(variant).properties?.type?.const ?? '';
}

function choiceAmong(variants: Shape[]): Shape {
  const hints = variants.map((variant) => sentenceOf(resolved(variant)));
  return withVariables({
    type: 'string',
    enum: variants.map(typeOf),
    markdownEnumDescriptions: hints,
  });
}

/** With `if`, a mistake is reported against the variant that was named, and not against them all. */
function byType(variants: Shape[]): Shape {
  return {
    type: 'object',
    required: ['type'],
    properties: { type: choiceAmong(variants) },
    allOf: variants.map((variant) => ({
      if: { required: ['type'], properties: { type: { const: typeOf(variant) } } },
      then: variant,
    })),
  };
}

function bareFormOf(shape: Shape, key: string): Shape {
  if (!shape.oneOf) return convert(resolved(shape).properties?.[key] ?? {});
  return choiceAmong(shape.oneOf.filter((variant) => resolved(variant).required?.length === 1));
}

function withChildren(shape: Shape): Shape {
  const { properties, propertyNames, additionalProperties, items, anyOf, oneOf } = shape;
  if (oneOf) return byType(oneOf);

  // A key is never expanded.
  const { pattern, patternErrorMessage } = resolved(propertyNames ?? {});
  return {
    ...shape,
    properties: properties && mapValues(properties, convert),
    propertyNames:
      pattern === undefined ? undefined : { type: 'string', pattern, patternErrorMessage },
    additionalProperties: additionalProperties && convert(additionalProperties),
    items: Array.isArray(items) ? items.map(convert) : items && convert(items),
    anyOf: anyOf?.map(convert),
  };
}

function withShorthand({ shorthand, takesSingle, ...shape }: Shape): Shape {
  const full = withVariables(withChildren(shape));
  if (shorthand !== undefined) return { anyOf: [bareFormOf(shape, shorthand), full] };
  return takesSingle ? { anyOf: [full.items as Shape, full] } : full;
}

function convert(shape: Shape): Shape {
  const { description, defaultText, default: value, ...rules } = shape;
  const converted = withShorthand(rules);
  if (description === undefined) return converted;

  // Draft-07 ignores what stands beside a `$ref`.
  const body = converted.$ref === undefined ? converted : { allOf: [{ $ref: converted.$ref }] };
  return { ...hoverOf(shape), default: value, ...body };
}

/** An editor would show a definition's own words in place of those of the key that uses it. */
function definitionOf(shape: Shape): Shape {
  return { ...withShorthand(shape), title: undefined, description: undefined };
}

export function editorSchema(): Shape {
  return {
    $schema: ROOT.$schema,
    ...convert(ROOT),
    patternProperties: { '^x-': { description: 'A place for YAML anchors.' } },
    definitions: { ...mapValues(DEFINITIONS, definitionOf), ...VARIABLES },
  };
}
