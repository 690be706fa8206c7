// What tells two writes apart: their arguments, as far as the tool can see a difference.
import { canonical, isContainer, isObject, type JsonObject } from '@reeve/contracts';
import { onceEach } from '@reeve/engine';

/** By the name of a property, at any depth: the JSON of each default that the schema has for it. */
type Defaults = Map<string, Set<string>>;

const defaultsOf = onceEach((schema: JsonObject): Defaults => {
  const defaults: Defaults = new Map();
  function collect(node: unknown): void {
    if (!isContainer(node)) return;
    for (const [name, child] of Object.entries(node)) {
      if (isObject(child) && 'default' in child) {
        defaults.set(name, (defaults.get(name) ?? new Set<string>()).add(canonical(child.default)));
      }
      collect(child);
    }
  }
  collect(schema);
  return defaults;
});

/** Adds to `dropped` the name of each key that the tool never gets. */
function asReceived(
  given: unknown,
  parsed: unknown,
  defaults: Defaults,
  dropped?: Set<string>,
): unknown {
  if (Array.isArray(given)) {
    if (!Array.isArray(parsed) || parsed.length !== given.length) return given;
    return given.map((item, index) => asReceived(item, parsed[index], defaults, dropped));
  }
  if (!isObject(given)) {
    return ['string', 'number', 'boolean'].includes(typeof parsed) ? parsed : given;
  }

  // A transform has built something else, and any key may have gone into that.
  const isPlain = isObject(parsed) && Object.getPrototypeOf(parsed) === Object.prototype;
  const keys = isPlain ? Object.keys(parsed) : [];
  if (!isPlain || keys.some((key) => !(key in given) && !defaults.has(key))) return given;

  for (const key of Object.keys(given)) if (!Object.hasOwn(parsed, key)) dropped?.add(key);
  const entries = keys.flatMap((key) => {
    if (!(key in given)) return [];
    const value = asReceived(given[key], parsed[key], defaults, dropped);
    const known = defaults.get(key);
    const isDefault = known && [given[key], value].some((one) => known.has(canonical(one)));
    return isDefault ? [] : [[key, value]];
  });
  return Object.fromEntries(entries);
}

/**
 * The `given` arguments as the schema has `parsed` them, less its defaults. Those are left out and
 * not filled in, since one such as a random id is new in each call.
 */
export function receivedArgs(schema: JsonObject, given: JsonObject, parsed: unknown): JsonObject {
  return asReceived(given, parsed, defaultsOf(schema)) as JsonObject;
}

/** The names of the `given` keys, at any depth, that parsing has left out. */
export function droppedKeys(schema: JsonObject, given: JsonObject, parsed: unknown): string[] {
  const dropped = new Set<string>();
  asReceived(given, parsed, defaultsOf(schema), dropped);
  return [...dropped].sort();
}
