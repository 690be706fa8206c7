// Which type a schema asks for in the place of each number.
import {
  isContainer,
  isLongNumber,
  isNumber,
  isObject,
  numberOf,
  own,
  type AnyNumber,
  type JsonObject,
} from '@reeve/contracts';

/** The names in `type`. A schema that names none adds `any`. */
export type Types = ReadonlySet<unknown>;
type Path = (string | number)[];

const NUMERIC = ['number', 'integer', 'bigint', 'any'];

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function targetOf(reference: string, root: JsonObject): unknown {
  const keys = reference.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  if (keys.shift() !== '#') return {};
  return keys.reduce<unknown>(
    (holder, key) => (isContainer(holder) ? own(holder as JsonObject, key) : undefined),
    root,
  );
}

function partsOf({ $ref, allOf, anyOf, oneOf }: JsonObject, root: JsonObject): unknown[] {
  const referred = typeof $ref === 'string' ? [targetOf($ref, root)] : [];
  return [...referred, ...[allOf, anyOf, oneOf].flatMap(listIn)];
}

/** A member of a tagged union that the value's tag rules out. */
function isOtherKind({ properties }: JsonObject, value: unknown): boolean {
  if (!isObject(properties) || !isObject(value)) return false;
  return Object.entries(properties).some(([key, rule]) => {
    const tag = own(value, key);
    return typeof tag === 'string' && isObject(rule) && (rule.const ?? tag) !== tag;
  });
}

/** These schemas and all that they refer to or combine, each once. */
function unfolded(schemas: unknown[], value: unknown, root: JsonObject): JsonObject[] {
  const found = new Set(schemas);
  const fitting: JsonObject[] = [];
  for (const schema of found) {
    if (!isObject(schema) || isOtherKind(schema, value)) continue;
    fitting.push(schema);
    for (const part of partsOf(schema, root)) found.add(part);
  }
  return fitting;
}

function childOf(schema: JsonObject, key: string | number): unknown {
  const { properties, patternProperties, additionalProperties, prefixItems, items } = schema;
  // Before 2020, a tuple was a list under `items`.
  if (typeof key === 'number') return listIn(prefixItems ?? items)[key] ?? items;
  const named = isObject(properties) ? own(properties, key) : undefined;
  return named ?? (patternProperties ? undefined : additionalProperties);
}

function typesOf(schema: JsonObject, root: JsonObject): unknown[] {
  if (schema.type !== undefined) return [schema.type].flat();
  return partsOf(schema, root).length > 0 ? [] : ['any'];
}

/** The value, with each leaf that the schema describes as `change` gives it. It is left as it was. */
function mapByType<T, Leaf>(
  root: JsonObject,
  whole: T,
  isLeaf: (value: unknown) => value is Leaf,
  change: (leaf: Leaf, types: Types, path: Path) => unknown,
): T {
  /** Looks one level down, which spares a million rows the search for their schemas. */
  function mayHoldLeaf(value: unknown): value is Leaf | object {
    if (!isContainer(value)) return isLeaf(value);
    return Object.values(value).some((child) => isLeaf(child) || isContainer(child));
  }

  function visit(value: unknown, given: unknown[], path: Path): unknown {
    if (!mayHoldLeaf(value)) return value;
    const schemas = unfolded(given, value, root);
    if (schemas.length === 0) return value;
    if (isLeaf(value)) {
      return change(value, new Set(schemas.flatMap((schema) => typesOf(schema, root))), path);
    }

    const visitChild = (child: unknown, key: string | number): unknown =>
      visit(
        child,
        schemas.map((schema) => childOf(schema, key)),
        [...path, key],
      );
    if (Array.isArray(value)) return value.map(visitChild);
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, visitChild(child, key)]),
    );
  }
  return visit(whole, [root], []) as T;
}

export function mapNumbersByType<T>(
  root: JsonObject,
  whole: T,
  change: (number: AnyNumber, types: Types, path: Path) => unknown,
): T {
  return mapByType(root, whole, isNumber, change);
}

/** Many APIs answer with an int64 as text, and a caller passes that on. */
export function withIntegersOfTexts<T>(root: JsonObject, whole: T): T {
  const isDigits = (value: unknown): value is string =>
    typeof value === 'string' && /^(0|-?[1-9]\d{0,19})$/.test(value);
  return mapByType(root, whole, isDigits, (digits, types) =>
    types.has('integer') && !types.has('string') && !types.has('any') ? numberOf(digits) : digits,
  );
}

/** A short fraction stays a number, since 3.10 has become 3.1 by now. */
export function asDigitsIfWanted(number: AnyNumber, types: Types): AnyNumber | string {
  const wantsText = types.has('string') && !NUMERIC.some((type) => types.has(type));
  const hasItsDigits = isLongNumber(number) || Number.isSafeInteger(number);
  return wantsText && hasItsDigits ? String(number) : number;
}
