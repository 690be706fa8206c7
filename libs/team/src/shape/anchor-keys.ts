// As in a Compose file, a key at the top that starts with `x-` is only a place for YAML anchors.
import { isObject, preview } from '@reeve/contracts';
import type { Problem } from '@reeve/engine';
import type { z } from 'zod';
import { keysAt } from './schema-at';

const PREFIX = 'x-';

export function withoutAnchorKeys(root: unknown): unknown {
  if (!isObject(root)) return root;
  return Object.fromEntries(Object.entries(root).filter(([key]) => !key.startsWith(PREFIX)));
}

/** Points the way for an unknown key at the top that does not look like a slip of the hand. */
export function withAnchorHint(schema: z.ZodType, { path, message }: Problem): Problem {
  const key = String(path[0]);
  const isUnknown = path.length === 1 && !keysAt(schema, []).includes(key);
  if (!isUnknown || !message.includes('Choose from')) return { path, message };
  return {
    path,
    message: `${message} If it only holds anchors, name it ${preview(PREFIX + key)}.`,
  };
}
