// Names of tools, in which `*` stands for any characters.

export function matchesWildcard(pattern: string, name: string): boolean {
  if (!pattern.includes('*')) return pattern === name;
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop() ?? '';
  if (!name.startsWith(head)) return false;

  let position = head.length;
  for (const part of parts) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return name.slice(position).endsWith(tail);
}

export function matchesTool(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => matchesWildcard(pattern, name));
}

/** Whether some name fits both patterns. */
export function overlap(a: string, b: string): boolean {
  if (!a.includes('*') || !b.includes('*')) return matchesWildcard(a, b) || matchesWildcard(b, a);

  const head = Math.min(a.indexOf('*'), b.indexOf('*'));
  const tail = Math.min(a.length - a.lastIndexOf('*'), b.length - b.lastIndexOf('*')) - 1;
  return (
    a.slice(0, head) === b.slice(0, head) && a.slice(a.length - tail) === b.slice(b.length - tail)
  );
}

/**
 * What is left of names and patterns within others. Where two patterns only overlap, the first
 * stays whole, so the result may be too wide: `denialOf` has the last word on each call.
 */
export function narrowTools(tools: readonly string[], within: readonly string[]): string[] {
  const narrowed = tools.flatMap((tool) => {
    if (!tool.includes('*')) return matchesTool(within, tool) ? [tool] : [];
    return within
      .filter((pattern) => overlap(tool, pattern))
      .map((pattern) => (matchesWildcard(tool, pattern) ? pattern : tool));
  });
  return [...new Set(narrowed)];
}
