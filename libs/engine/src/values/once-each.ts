/** Remembers what `derive` gives for each object, which must never change, for as long as that lives. */
export function onceEach<Key extends object, Value extends object>(
  derive: (key: Key) => Value,
): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    let value = known.get(key);
    if (!value) {
      value = derive(key);
      known.set(key, value);
    }
    return value;
  };
}
