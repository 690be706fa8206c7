// The port on which a worker's guests reach their model and their tools.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { formatBytes, LIMITS, messageOf, stringifyJson } from '@reeve/contracts';

export interface GuestRequest {
  method: string;
  path: string;
  headers: Headers;
  body: string;
  /** Aborts if the guest stops waiting for the answer. */
  signal: AbortSignal;
}

export type Serve = (request: GuestRequest) => Promise<Response>;

/** A token for one delivery. */
export interface Pass {
  origin: string;
  token: string;
  revoke(): void;
}

export type Admit = (serve: Serve) => Pass;

export interface Gateway {
  /** What `open` gave, once it has. */
  readonly admit?: Admit;
  open(): Promise<Admit>;
  close(): void;
}

/** As OpenAI words a refusal. Its SDKs heed the header, and do not send the request again. */
export function refusal(status: number, message: string, code?: string): Response {
  const error = { message, type: 'invalid_request_error', param: null, code: code ?? null };
  const headers = { 'content-type': 'application/json', 'x-should-retry': 'false' };
  return new Response(stringifyJson({ error }), { status, headers });
}

export function passExpired(): Response {
  return refusal(
    401,
    "This token is not valid. A token lasts for one delivery of one task, so take it from the handler's context each time.",
  );
}

/** Gives nothing for a body past the limit, which is read to its end so that the guest hears why. */
async function bodyOf(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) <= LIMITS.valueBytes) chunks.push(chunk);
  }
  return bytes > LIMITS.valueBytes ? undefined : Buffer.concat(chunks).toString();
}

/** It listens from the first handler on, and never keeps its process alive. */
export class LoopbackGateway implements Gateway {
  admit?: Admit;
  readonly #guests = new Map<string, Serve>();
  #server?: Server;
  #opened?: Promise<Admit>;

  open(): Promise<Admit> {
    return (this.#opened ??= this.#listen().then((admit) => (this.admit = admit)));
  }

  close(): void {
    this.#server?.close().closeAllConnections();
  }

  async #listen(): Promise<Admit> {
    // Without a limit on idle connections, none is closed just as a client sends on it.
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      this.#serve(request, response).catch(() => response.destroy());
    });
    this.#server = server.on('connection', (socket) => socket.unref());
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

    return (serve) => {
      const token = `reeve-${randomBytes(24).toString('hex')}`;
      this.#guests.set(token, serve);
      return { origin, token, revoke: () => void this.#guests.delete(token) };
    };
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.on('close', () => response.writableFinished || gone.abort());
    const answer = await this.#answer(request, gone.signal).catch((error: unknown) =>
      refusal(400, messageOf(error)),
    );
    const body = await answer.text();
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(body);
  }

  async #answer(request: IncomingMessage, signal: AbortSignal): Promise<Response> {
    const { method = '', url = '', headers } = request;
    const serve = this.#guests.get(headers.authorization?.replace(/^bearer +/i, '') ?? '');
    if (!serve) return passExpired();

    const body = await bodyOf(request);
    if (body === undefined) {
      return refusal(413, `A request may have ${formatBytes(LIMITS.valueBytes)}. Send less.`);
    }
    const path = url.replace(/\/*(\?.*)?$/, '');
    return serve({
      method,
      path,
      headers: new Headers(headers as Record<string, string>),
      body,
      signal,
    });
  }
}
