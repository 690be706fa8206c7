import { UsageError } from './errors';

/** The supervisor's address as its callers know it, with no slash at its end. */
export function parsePublicUrl(source: string, text: string | undefined): string | undefined {
  if (!text) return undefined;

  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new UsageError(
      `${source} is not a plain http or https URL. Write one such as https://agents.example.com/desk, with no user or query.`,
    );
  }
  return url.href.replace(/\/$/, '');
}
