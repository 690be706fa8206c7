// Copies a bus to text files and back, with a plain NATS client and none of Reeve's code. A file is
// one stream: its settings on the first line, then a message on each.
import { isUtf8 } from 'node:buffer';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect, headers as newHeaders } from 'nats';

/** It held for the bus that was recorded, and would be checked again. */
const CONDITION = 'Nats-Expected-Last-Subject-Sequence';

async function withBus(url, use) {
  const connection = await connect({ servers: url });
  async function api(path, body = {}) {
    const reply = await connection.request(`$JS.API.${path}`, JSON.stringify(body), {
      timeout: 30_000,
    });
    return reply.json();
  }
  try {
    return await use(connection, api);
  } finally {
    await connection.close();
  }
}

function succeeded(reply) {
  if (reply.error) throw new Error(reply.error.description);
  return reply;
}

/** The most readable form that gives the same bytes back. */
function bodyOf(data) {
  if (!isUtf8(data)) return { base64: data.toString('base64') };
  const text = data.toString();
  try {
    const json = JSON.parse(text);
    return JSON.stringify(json) === text ? { json } : { text };
  } catch {
    return { text };
  }
}

function bytesOf({ base64, text, json }) {
  return base64 ? Buffer.from(base64, 'base64') : Buffer.from(text ?? JSON.stringify(json));
}

function headersOf(block = '') {
  const lines = Buffer.from(block, 'base64')
    .toString()
    .matchAll(/^([\w-]+): ?(.*)$/gm);
  const fields = [...lines].map(([, name, value]) => [name, value]);
  return Object.fromEntries(fields.filter(([name]) => name !== CONDITION));
}

async function readStream(api, { config, state }) {
  const { consumers } = succeeded(await api(`CONSUMER.LIST.${config.name}`));
  const messages = [];
  for (let seq = 1; seq <= state.last_seq; seq++) {
    const { message } = await api(`STREAM.MSG.GET.${config.name}`, { seq });
    if (!message) continue;
    const body = bodyOf(Buffer.from(message.data ?? '', 'base64'));
    messages.push({ seq, subject: message.subject, headers: headersOf(message.hdrs), ...body });
  }
  return {
    config,
    lastSeq: state.last_seq,
    consumers: consumers.map(({ config, delivered }) => ({
      config,
      deliveredUpTo: delivered.stream_seq,
    })),
    messages,
  };
}

/** Every stream on a bus. */
export function readBus(url) {
  return withBus(url, async (_, api) => {
    const { streams } = succeeded(await api('STREAM.LIST'));
    return Promise.all(streams.map((info) => readStream(api, info)));
  });
}

export function saveStreams(streams, folder) {
  mkdirSync(folder, { recursive: true });
  for (const { messages, ...settings } of streams) {
    const lines = [settings, ...messages].map((line) => `${JSON.stringify(line)}\n`);
    writeFileSync(join(folder, `${settings.config.name}.jsonl`), lines.join(''));
  }
}

export function loadStreams(folder) {
  return readdirSync(folder).map((file) => {
    const lines = readFileSync(join(folder, file), 'utf8').trimEnd().split('\n');
    const [settings, ...messages] = lines.map((line) => JSON.parse(line));
    return { ...settings, messages };
  });
}

async function publish(connection, message) {
  const headers = newHeaders();
  for (const [name, value] of Object.entries(message.headers ?? {})) headers.set(name, value);
  const options = { headers, timeout: 30_000 };
  return succeeded((await connection.request(message.subject, bytesOf(message), options)).json());
}

/** Records name each other by sequence, so a message that was removed leaves the same gap. */
async function restoreMessages(connection, api, { config, lastSeq, messages }) {
  const bySeq = new Map(messages.map((message) => [message.seq, message]));
  const filler = { subject: config.subjects[0].replace('>', 'gap'), text: '' };
  for (let seq = 1; seq <= lastSeq; seq++) {
    await publish(connection, bySeq.get(seq) ?? filler);
    if (bySeq.has(seq)) continue;
    succeeded(await api(`STREAM.MSG.DELETE.${config.name}`, { seq, no_erase: true }));
  }
}

/** A message that somebody held is handed out and given back, so that its next delivery is a second one. */
async function restoreConsumer(connection, api, stream, { config, deliveredUpTo }) {
  const path = `${stream.config.name}.${config.durable_name}`;
  succeeded(
    await api(`CONSUMER.DURABLE.CREATE.${path}`, { stream_name: stream.config.name, config }),
  );
  const consumer = await connection.jetstream().consumers.get(...path.split('.'));
  const held = stream.messages.filter(({ seq }) => seq <= deliveredUpTo);
  const deliveries = await Promise.all(held.map(() => consumer.next()));
  for (const delivery of deliveries) delivery.nak();
  await connection.flush();
}

export function restoreBus(url, streams) {
  return withBus(url, (connection, api) => {
    const restored = streams.map(async (stream) => {
      succeeded(await api(`STREAM.CREATE.${stream.config.name}`, stream.config));
      await restoreMessages(connection, api, stream);
      for (const consumer of stream.consumers) {
        await restoreConsumer(connection, api, stream, consumer);
      }
    });
    return Promise.all(restored);
  });
}
