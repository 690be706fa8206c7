import {
  describeIssues,
  messageOf,
  parseJson,
  stringifyJson,
  TooLargeError,
} from '@reeve/contracts';
import type { z } from 'zod';
import { BrokenBlobError, type Blobs } from './blobs';
import { FORMAT_HEADER, OWN_FORMAT, refuseNewerFormat } from './format';
import type { Packet, Wire } from './wire';

const REF_HEADER = 'Reeve-Ref';
const UTF8 = new TextDecoder();

type Parent = Record<PropertyKey, unknown> | undefined;

/** A message is not what its subject carries. No reader will ever make sense of it. */
export class MalformedMessageError extends Error {}

/** Values to packets and back. One too large for a message travels by reference, unnoticed. */
export class Codec {
  constructor(
    private readonly wire: Wire,
    private readonly blobs: Blobs,
  ) {}

  async encode(owner: string, value: unknown, headers: Packet['headers'] = {}): Promise<Packet> {
    const data = toBytes(value);
    // On hot paths a spread comes last: keys added after one cost Node 20 eight times as much.
    const stamped = { [FORMAT_HEADER]: OWN_FORMAT, ...headers };
    if (data.length <= this.wire.maxBodyBytes) return { data, headers: stamped };

    const ref = await this.blobs.put(owner, data);
    return { data: toBytes({ ref }), headers: { ...stamped, [REF_HEADER]: ref } };
  }

  /** Nothing unless the packet travels by reference. It erases all that `owner` has. */
  eraserOf({ headers }: Packet, owner: string): (() => Promise<void>) | undefined {
    if (headers[REF_HEADER] === undefined) return undefined;
    return async () => (await this.blobs.eraser())(owner);
  }

  /** The whole body of a record that this version can read. */
  async bodyOf(packet: Packet): Promise<Uint8Array> {
    refuseNewerFormat(packet);
    return this.bytesOf(packet);
  }

  /** A reference that leads nowhere is as malformed as any other garbage. */
  async bytesOf({ data, headers }: Packet): Promise<Uint8Array> {
    const ref = headers[REF_HEADER];
    try {
      return ref === undefined ? data : await this.blobs.get(ref);
    } catch (error) {
      throw error instanceof BrokenBlobError ? new MalformedMessageError(error.message) : error;
    }
  }
}

export function toBytes(value: unknown): Uint8Array {
  try {
    return Buffer.from(stringifyJson(value));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new TooLargeError('A record is too large to be written at all. Pass less between tasks.');
  }
}

export function parse<T>(
  schema: z.ZodType<T>,
  body: Uint8Array,
  migrate = (json: unknown) => json,
): T {
  let json: unknown;
  try {
    json = migrate(parseJson(UTF8.decode(body)));
  } catch (error) {
    throw new MalformedMessageError(messageOf(error));
  }
  let parsed = schema.safeParse(json);
  if (!parsed.success) {
    dropUnknownKeys(json, parsed.error);
    restoreDoubles(json, parsed.error);
    parsed = schema.safeParse(json);
  }
  if (!parsed.success) throw new MalformedMessageError(describeIssues(parsed.error));
  return parsed.data;
}

/** Records share schemas with what people type, and those refuse the keys that a later release adds. */
function dropUnknownKeys(json: unknown, { issues }: z.ZodError): void {
  for (const issue of issues) {
    if (issue.code !== 'unrecognized_keys') continue;
    const holder = valueAt(json, issue.path);
    for (const key of issue.keys) delete holder?.[key];
  }
}

/** A large double of our own, such as a budget of 1e18, is written as digits and reads back as a bigint. */
function restoreDoubles(json: unknown, { issues }: z.ZodError): void {
  for (const issue of issues) {
    if (issue.code !== 'invalid_type' || issue.expected !== 'number') continue;
    const [holder, key = ''] = [valueAt(json, issue.path.slice(0, -1)), issue.path.at(-1)];
    if (typeof holder?.[key] === 'bigint') holder[key] = Number(holder[key]);
  }
}

function valueAt(json: unknown, path: PropertyKey[]): Parent {
  return path.reduce((value, key) => value?.[key] as Parent, json as Parent);
}
