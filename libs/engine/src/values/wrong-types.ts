// Tells a value that a rule cannot judge from one that it judges false.
import { isObject, own, preview, type JsonObject, type Matcher } from '@reeve/contracts';
import { schemaFault } from './json-schema';
import { impliedTypes, typeOf, verdictsOf, withImpliedTypes } from './matchers';
import { segmentsOf, valueAt } from './paths';

interface WrongType {
  path: string;
  value: unknown;
  wanted: string[];
}

const schemasIn = (list: unknown): unknown[] => (Array.isArray(list) ? list : []);

/** Each schema that must hold for the value or for a part of it. */
function* partsOf(
  schema: JsonObject,
  value: unknown,
  path: string,
): Generator<[schema: unknown, value: unknown, path: string]> {
  for (const part of [...schemasIn(schema.allOf), schema.if]) yield [part, value, path];
  if (Array.isArray(value)) {
    const leading = schemasIn(schema.prefixItems);
    for (const [index, item] of value.entries()) {
      yield [leading[index] ?? schema.items ?? schema.contains, item, `${path}[${index}]`];
    }
  } else if (isObject(value) && isObject(schema.properties)) {
    for (const [key, part] of Object.entries(schema.properties)) {
      yield [part, own(value, key), `${path}.${key}`];
    }
  }
}

function wrongTypeFor(schema: unknown, value: unknown, path: string): WrongType | undefined {
  if (!isObject(schema) || value === undefined || value === null) return undefined;

  const implied = impliedTypes(schema);
  const stated = [schema.type ?? []].flat().map((type) => (type === 'integer' ? 'number' : type));
  const wanted = implied.length > 0 ? implied : (stated as string[]);
  if (wanted.length > 0 && !wanted.includes(typeOf(value))) return { path, value, wanted };

  const choices = schemasIn(schema.anyOf ?? schema.oneOf).map((choice) =>
    wrongTypeFor(choice, value, path),
  );
  if (choices.length > 0 && !choices.includes(undefined)) return choices.find(wantsAValue);

  for (const part of partsOf(schema, value, path)) {
    const found = wrongTypeFor(...part);
    if (wantsAValue(found)) return found;
  }
  return undefined;
}

/** A rule that wants `null` asks whether there is a value, and any value answers that. */
function wantsAValue(found: WrongType | undefined): found is WrongType {
  return found?.wanted.some((type) => type !== 'null') ?? false;
}

/** The value that a path runs into, where it expects an object or a list. */
function obstacleOn(path: string, subject: unknown): WrongType | undefined {
  const segments = segmentsOf(path);
  let value = subject;
  for (const [index, segment] of segments.entries()) {
    if (value === undefined || value === null) return undefined;
    const wanted = /^\d+$/.test(segment) ? ['array', 'object'] : ['object'];
    if (!wanted.includes(typeOf(value))) {
      return { path: segments.slice(0, index).join('.'), value, wanted };
    }
    value = valueAt(value, segment);
  }
  return undefined;
}

/** Why a rule whose templates are filled in can judge no value at all. */
export function ruleFaultOf(path: string, rule: Matcher[string]): string | undefined {
  return isObject(rule) && schemaFault(withImpliedTypes(rule) as JsonObject)
    ? `a template gives the rule for ${path} a value of the wrong type: ${preview(rule)}`
    : undefined;
}

/** Why a rule that does not match could not have judged its value. `null` counts as missing. */
function typeFaultOf(path: string, rule: Matcher[string], subject: unknown): string | undefined {
  const value = valueAt(subject, path);
  const schema = isObject(rule) ? rule : { const: rule };
  const fault = ruleFaultOf(path, rule);
  if (fault && value !== undefined && value !== null) return fault;

  const asksForTheType = Object.keys(schema).join() === 'type';
  const found =
    obstacleOn(path, subject) ?? (asksForTheType ? undefined : wrongTypeFor(schema, value, path));
  if (!wantsAValue(found)) return undefined;
  const needed = found.wanted.filter((type) => type !== 'null').join(' or ');
  const reader = found.path === path ? 'its rule' : `the rule for ${path}`;
  return `${found.path} is the ${typeOf(found.value)} ${preview(found.value)}, and ${reader} needs the type ${needed}`;
}

/** Why a condition does not hold. With `typeFault`, it might have held had the value been well typed. */
export interface Unmet {
  path: string;
  typeFault?: string;
}

/** One rule that is plainly false settles it, so other rules may be about data of one kind only. */
export function unmetRuleOf(
  when: Matcher,
  subject: unknown,
  hasAnyType: (path: string) => boolean = () => false,
): Unmet | undefined {
  const unmet = verdictsOf(when, subject)
    .filter(([, verdict]) => verdict !== 'matches')
    .map(([path]) => ({
      path,
      typeFault: hasAnyType(path) ? undefined : typeFaultOf(path, when[path] ?? null, subject),
    }));
  return unmet.find(({ typeFault }) => typeFault === undefined) ?? unmet[0];
}
