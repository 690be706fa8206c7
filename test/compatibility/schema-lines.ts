// A JSON Schema as lines, so that a schema that only gains keys or values keeps all its lines.

function* linesAt(schema, path, follow) {
  if (schema.$ref) yield* follow(schema.$ref, path);
  if ('default' in schema) yield `${path} defaults to ${JSON.stringify(schema.default)}`;

  const values = schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  for (const value of values ?? []) yield `${path}: ${JSON.stringify(value)}`;
  if (!values) for (const type of [schema.type ?? []].flat()) yield `${path}: ${type}`;

  for (const option of [schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => list ?? [])) {
    const tag = option.properties?.type?.const;
    yield* linesAt(option, tag ? `${path}(${tag})` : path, follow);
  }
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    const lines = [...linesAt(property, `${path}.${key}`, follow)];
    yield* lines.length > 0 ? lines : [`${path}.${key}: any`];
  }
  if (schema.items) yield* linesAt(schema.items, `${path}[]`, follow);
  if (schema.additionalProperties) yield* linesAt(schema.additionalProperties, `${path}.*`, follow);
}

/** A reference into `$defs` is followed. Any other stands for a schema that has lines of its own. */
export function schemaLines(schema, name) {
  const open = new Set();
  function* follow(ref, path) {
    const key = ref.split('/').at(-1);
    if (!schema.$defs?.[key]) return yield `${path}: ${key}`;
    if (open.has(key)) return;
    open.add(key);
    yield* linesAt(schema.$defs[key], path, follow);
    open.delete(key);
  }
  return [...linesAt(schema, name, follow)];
}
