// A caller of the HTTP API.
import { createParser } from 'eventsource-parser';

/** `target` is a base URL, or a supervisor. */
export function apiOf(target, token?) {
  const base = typeof target === 'string' ? target : `http://127.0.0.1:${target.port}`;

  function request(path, { headers = {}, ...init } = {}) {
    const authorization = token && { authorization: `Bearer ${token}` };
    return fetch(base + path, { ...init, headers: { ...authorization, ...headers } });
  }

  async function read(path, init) {
    const response = await request(path, init);
    const { status, headers } = response;
    const text = await response.text();
    return { status, headers, body: text ? JSON.parse(text) : undefined };
  }

  return {
    request,
    get: (path, headers?) => read(path, { headers }),
    /** Text, bytes and streams are sent as they are. */
    post(path, body?, headers?) {
      const isJson = body?.constructor === Object;
      const sent = isJson ? JSON.stringify(body) : body;
      return read(path, { method: 'POST', body: sent, duplex: 'half', headers });
    },
    /** Resolves once the server has answered. */
    async stream(runId, after?) {
      const headers = after ? { 'last-event-id': after } : {};
      return framesOf(await request(`/v1/runs/${runId}/events`, { headers }));
    },
  };
}

/** Each is `{ id?, event, data }`, or `{ comment }`. */
async function* framesOf(response) {
  const frames = [];
  const parser = createParser({
    onEvent: ({ id, event, data }) => frames.push({ id, event, data: JSON.parse(data) }),
    onComment: (comment) => frames.push({ comment }),
  });
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    parser.feed(text);
    yield* frames.splice(0);
  }
}

/** The events of a stream until it ends, or until it has given `most`, when it is dropped. */
export async function collect(frames, most = Infinity) {
  const events = [];
  for await (const frame of frames) {
    if (!frame.comment && events.push(frame) === most) break;
  }
  return events;
}
