// A JSON Schema as lines, so that a schema that only gains keys or values keeps all its lines.
import { demandsLine } from './surface-file';

/** What is read may come to need fewer keys. What is given may come to have more. */
const PRESENCE = {
  read: (path, required) => [demandsLine(path, required)],
  given: (path, required) => required.map((key) => `${path}.${key} is always given`),
};

function* linesAt(schema, path, walk) {
  if (schema.$ref) yield* walk.follow(schema.$ref, path);
  if (schema.properties) yield* PRESENCE[walk.use](path, schema.required ?? []);
  if ('default' in schema) yield `${path} defaults to ${JSON.stringify(schema.default)}`;

  const values = schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  for (const value of values ?? []) yield `${path}: ${JSON.stringify(value)}`;
  if (!values) for (const type of [schema.type ?? []].flat()) yield `${path}: ${type}`;

  for (const option of [schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => list ?? [])) {
    const tag = option.properties?.type?.const;
    yield* linesAt(option, tag ? `${path}(${tag})` : path, walk);
  }
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    const lines = [...linesAt(property, `${path}.${key}`, walk)];
    yield* lines.length > 0 ? lines : [`${path}.${key}: any`];
  }
  if (schema.items) yield* linesAt(schema.items, `${path}[]`, walk);
  if (schema.additionalProperties) yield* linesAt(schema.additionalProperties, `${path}.*`, walk);
}

/** A reference into `$defs` is followed. Any other stands for a schema that has lines of its own. */
export function schemaLines(schema, name, use = 'read') {
  const open = new Set();
  const walk = { follow, use };
  function* follow(ref, path) {
    const key = ref.split('/').at(-1);
    if (!schema.$defs?.[key]) return yield `${path}: ${key}`;
    if (open.has(key)) return;
    open.add(key);
    yield* linesAt(schema.$defs[key], path, walk);
    open.delete(key);
  }
  return [...linesAt(schema, name, walk)];
}
