export function mapValues<Key extends string, From, To>(
  record: Record<Key, From>,
  change: (value: From, key: Key) => To,
): Record<Key, To> {
  const entries = Object.entries(record) as [Key, From][];
  const changed = entries.map(([key, value]) => [key, change(value, key)]);
  return Object.fromEntries(changed) as Record<Key, To>;
}
