import { LIMITS, messageOf, preview, toMs, type BuiltInArgs } from '@reeve/contracts';
import { toolSetting } from '@reeve/engine';
import { readBounded } from '../responses';
import { secretHeadersOf, secretsOf, type Secrets } from '../secrets';
import type { Session } from '../session';
import type { Family } from './family';

const TOOL = 'http.request';
const DEFAULT_TIMEOUT = '30s';
const READING_METHODS = ['GET', 'HEAD'];
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_PORTS: Record<string, string> = { 'http:': '80', 'https:': '443' };

type HttpRequest = BuiltInArgs<typeof TOOL>;

/** A host without a port stands for the usual port of the URL's scheme. */
function isHost(allowed: string, url: URL): boolean {
  const [, name = '', port] = /^(.*?)(?::(\d+))?$/.exec(allowed.toLowerCase()) ?? [];
  const usual = DEFAULT_PORTS[url.protocol];
  if ((port ?? usual) !== (url.port || usual)) return false;
  return name.startsWith('*.') ? url.hostname.endsWith(name.slice(1)) : url.hostname === name;
}

function refusalOfUrl(text: string, { today }: Session): string | undefined {
  const url = URL.parse(text);
  if (!url || !(url.protocol in DEFAULT_PORTS) || url.username !== '' || url.password !== '') {
    return 'Give an http or https URL, without a user or password.';
  }

  const hosts = toolSetting(today.team, TOOL, 'hosts') ?? [];
  if (hosts.some((host) => isHost(host, url))) return undefined;
  const allowed = hosts.length > 0 ? hosts.join(', ') : 'none';
  return `${preview(url.host)} is not among the tool's "hosts" in the team file (${allowed}).`;
}

function refusalOf({ url, method, body }: HttpRequest, session: Session): string | undefined {
  const isReading = READING_METHODS.includes(method);
  if (!isReading && session.today.tools.get(TOOL)?.effect === 'read') {
    return 'This team lets the tool only read. Use GET or HEAD.';
  }
  if (isReading && body) return `${method} takes no body. Leave it out.`;
  return refusalOfUrl(url, session);
}

/** Follows redirects by hand, since each one must pass `hosts`. */
async function send(
  request: HttpRequest,
  secretHeaders: [name: string, value: string][],
  session: Session,
  signal: AbortSignal,
): Promise<Response> {
  let { method, body } = request;
  let url = new URL(request.url);
  let headers = new Headers(request.headers);
  for (const [header, value] of secretHeaders) headers.set(header, value);

  for (let redirects = 0; ; redirects++) {
    const options = { method, headers, body: body || undefined, signal };
    const response = await fetch(url, { ...options, redirect: 'manual' });
    const location = REDIRECTS.includes(response.status) && response.headers.get('location');
    if (!location) return response;
    await response.body?.cancel();

    const next = new URL(location, url);
    const refusal =
      redirects < LIMITS.httpRedirects
        ? refusalOfUrl(next.href, session)
        : `It comes after ${LIMITS.httpRedirects} others.`;
    if (refusal) {
      throw new Error(`The server answered with a redirect, which was not followed. ${refusal}`);
    }

    const becomesGet = response.status === 303 || (response.status < 303 && method === 'POST');
    if (becomesGet && method !== 'HEAD') [method, body] = ['GET', undefined];
    if (next.origin !== url.origin) headers = new Headers();
    url = next;
  }
}

async function replyOf(response: Response, secrets: Secrets): Promise<object> {
  const { bytes, truncated } = await readBounded(response, LIMITS.httpBodyBytes);
  const text = bytes.toString();
  const body = truncated ? secrets.maskCut(text, 'end') : secrets.mask(text);
  // A cookie is a credential, and the receipt is stored.
  const headers = [...response.headers]
    .filter(([name]) => name !== 'set-cookie')
    .map(([name, value]): [string, string] => [name, secrets.mask(value)]);
  return {
    status: response.status,
    url: secrets.mask(response.url),
    headers: Object.fromEntries(headers),
    ...(bytes.includes(0) ? { binary: true } : { body }),
    truncated,
  };
}

export const HTTP_TOOLS: Family<typeof TOOL> = {
  [TOOL]: {
    refusalOf,
    async run(request, session, { signal }) {
      const headersEnv = toolSetting(session.today.team, TOOL, 'headersEnv');
      const secretHeaders = secretHeadersOf(headersEnv);
      const secrets = secretsOf({ headersEnv });
      const timeout = toolSetting(session.today.team, TOOL, 'timeout') ?? DEFAULT_TIMEOUT;
      const deadline = AbortSignal.timeout(toMs(timeout));
      try {
        const either = AbortSignal.any([signal, deadline]);
        return await replyOf(await send(request, secretHeaders, session, either), secrets);
      } catch (error) {
        // `fetch` says only "fetch failed", and keeps the reason in the cause.
        const reason = messageOf((error instanceof Error && error.cause) || error);
        const message = deadline.aborted ? `No whole answer within ${timeout}.` : reason;
        throw new Error(secrets.mask(message), { cause: error });
      }
    },
  },
};
