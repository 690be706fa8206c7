// Reading what any HTTP server answers.

const LONGEST_PAUSE_MS = 3_600_000;

export async function readBounded(
  { body }: Response,
  mostBytes: number,
): Promise<{ bytes: Buffer; truncated: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > mostBytes) break;
  }
  const bytes = Buffer.concat(chunks).subarray(0, mostBytes);
  return { bytes, truncated: size > bytes.length };
}

/** `Retry-After` is seconds or a date. */
export function retryAfterOf(headers: Headers | undefined): number | undefined {
  const value = headers?.get('retry-after');
  if (!value) return undefined;
  const delayMs = Number.isNaN(Number(value))
    ? Date.parse(value) - Date.now()
    : Number(value) * 1000;
  return delayMs > 0 ? Math.min(delayMs, LONGEST_PAUSE_MS) : undefined;
}
