// One HTTP request of a tool, and what its ending says about a write.
import { Declined, isDeclined, LIMITS, messageOf, shorten, toMs } from '@reeve/contracts';
import type { HttpRequest, Secrets, ToolContext } from '@reeve/contracts';
import { toolSetting } from '@reeve/engine';
import { causeOf, outboundFetch, readBounded, whyUnreached } from '@reeve/outbound';
import { secretHeadersOf } from '../environment';
import type { Session } from '../session';

const DEFAULT_TIMEOUT = '30s';
const REDIRECTS = [301, 302, 303, 307, 308];
const NOT_NOW = [408, 429];
const QUOTED_CHARACTERS = 1500;
const ATTACHABLE = /^(image\/(png|jpeg|gif|webp)|application\/pdf)\b/i;

export interface HttpCall {
  tool: string;
  request: HttpRequest;
  isRead: boolean;
  headersEnv?: Record<string, string>;
  /** The header of a write that carries its idempotency key. */
  keyHeader?: string;
  /** It may post a web form, whose server says "done" with a 302. */
  mayPostForms?: boolean;
  /** Why a redirect may not lead there. */
  refusalOfUrl(url: URL): string | undefined;
}

export interface HttpReply {
  status: number;
  url: string;
  headers: Record<string, string>;
  body?: string;
  binary?: true;
  /** An image or a PDF. */
  file?: Blob;
  truncated: boolean;
}

function headersOf(call: HttpCall, idempotencyKey: string): Headers {
  const { request, isRead, headersEnv, keyHeader = 'Idempotency-Key' } = call;
  try {
    const all = new Headers(request.headers);
    if (!isRead && !all.has(keyHeader)) all.set(keyHeader, idempotencyKey);
    for (const [header, value] of secretHeadersOf(headersEnv)) all.set(header, value);
    return all;
  } catch (error) {
    throw new Declined(messageOf(error));
  }
}

/** After a 301 or a 302, a POST would become a GET that passes for the write, and a DELETE would hit another address. */
function refusalOfStatus(call: HttpCall, method: string, status: number): string | undefined {
  if (call.isRead || status >= 303 || method === 'GET') return undefined;
  if (call.mayPostForms && method === 'POST' && status === 302) return undefined;
  return `Status ${status} does not say that the write was made. Check its address and its credentials.`;
}

/**
 * Follows redirects by hand, since each one must be allowed. A server that redirects may have
 * acted, so nothing after that shows that the request did nothing.
 */
async function send(
  call: HttpCall,
  headers: Headers,
  signal: AbortSignal,
): Promise<{ response: Response; isRedirected: boolean }> {
  let { method, body } = call.request;
  let url = new URL(call.request.url);

  for (let redirects = 0; ; redirects++) {
    const options = { method, headers, body: body || undefined, signal };
    const response = await outboundFetch(url, { ...options, redirect: 'manual' }).catch(
      (error: unknown) => {
        const why = redirects === 0 ? whyUnreached(error) : undefined;
        throw why ? new Declined(`${url.host} cannot be reached (${why}).`) : error;
      },
    );
    const location = REDIRECTS.includes(response.status) && response.headers.get('location');
    if (!location) return { response, isRedirected: redirects > 0 };
    await response.body?.cancel();

    const next = new URL(location, url);
    const refusal =
      redirects < LIMITS.httpRedirects
        ? (call.refusalOfUrl(next) ?? refusalOfStatus(call, method, response.status))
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

async function replyOf(response: Response, secrets: Secrets): Promise<HttpReply> {
  const isFile = ATTACHABLE.test(response.headers.get('content-type') ?? '');
  const mostBytes = isFile ? LIMITS.attachmentBytes : LIMITS.httpBodyBytes;
  const { bytes, truncated } = await readBounded(response, mostBytes);
  // A cookie is a credential, and the receipt is stored.
  const headers = Object.fromEntries(
    [...response.headers].filter(([name]) => name !== 'set-cookie'),
  );
  const reply = { status: response.status, url: response.url, headers, truncated };

  if (isFile && bytes.length > 0 && !truncated) {
    return { ...reply, binary: true, file: new Blob([new Uint8Array(bytes)]) };
  }
  if (bytes.includes(0) || (isFile && truncated)) return { ...reply, binary: true };
  const text = bytes.toString();
  return { ...reply, body: truncated ? secrets.maskUnfinished(text) : text };
}

function describeStatus({ status, body = '' }: HttpReply): string {
  return `The server answered with status ${status}. ${shorten(body, QUOTED_CHARACTERS)}`.trim();
}

export function failureOfStatus(
  reply: HttpReply,
): { message: string; mayPass: boolean } | undefined {
  if (reply.status < 400) return undefined;
  return {
    message: describeStatus(reply),
    mayPass: reply.status >= 500 || NOT_NOW.includes(reply.status),
  };
}

/** A read gives its reply whatever the status. A write is done only if the server says so. */
export async function callOverHttp(
  call: HttpCall,
  { deployed, secrets }: Session,
  { signal, idempotencyKey }: ToolContext,
): Promise<HttpReply> {
  const timeout = toolSetting(deployed.team, call.tool, 'timeout') ?? DEFAULT_TIMEOUT;
  const deadline = AbortSignal.timeout(toMs(timeout));
  try {
    const either = AbortSignal.any([signal, deadline]);
    const { response, isRedirected } = await send(call, headersOf(call, idempotencyKey), either);
    const reply = await replyOf(response, secrets);
    const failure = call.isRead ? undefined : failureOfStatus(reply);
    if (!failure) return reply;
    throw new (reply.status >= 500 || isRedirected ? Error : Declined)(failure.message);
  } catch (error) {
    if (isDeclined(error)) throw error;
    const reason = messageOf(causeOf(error));
    const message = deadline.aborted ? `No whole answer within ${timeout}.` : reason;
    throw new Error(message, { cause: error });
  }
}
