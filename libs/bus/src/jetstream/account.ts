// What a managed NATS allows an account.
import { failureOf, type JetStreamApi } from './api';
import { toPacket } from './mailbox';

/** With this many streams or fewer, a few teams would use them up. */
const FEW_STREAMS = 100;
/** The streams among which storage is divided at most: those of a team with 12 roles. */
const MOST_SHARES = 32;
/** Where the account sets no bound. The server reserves this for each stream. */
const DEFAULT_STREAM_BYTES = 256 * 1024 * 1024;

/** A bound of 0 or less is none. */
export interface AccountLimits {
  max_storage: number;
  /** Here 0 means none at all. */
  max_memory: number;
  max_streams: number;
  storage_max_stream_bytes?: number;
  max_bytes_required?: boolean;
}

interface AccountInfo {
  limits: AccountLimits;
  tiers?: Record<string, { limits: AccountLimits }>;
}

/** For streams with this many replicas. Its `max_storage` counts each record once. */
export async function limitsOf(
  api: JetStreamApi,
  stream: string,
  replicas: number,
): Promise<AccountLimits> {
  const request = { stream, subject: '$JS.API.INFO', packet: toPacket('') };
  const reply = await api.send<AccountInfo>(request);
  if (reply.error) throw failureOf(stream, reply.error);
  const { limits, tiers } = reply;
  return (
    tiers?.[`R${replicas}`]?.limits ?? { ...limits, max_storage: limits.max_storage / replicas }
  );
}

export function isRationed({ max_streams, max_bytes_required }: AccountLimits): boolean {
  return max_bytes_required === true || (max_streams > 0 && max_streams <= FEW_STREAMS);
}

function orNone(bound = 0): number {
  return bound > 0 ? bound : Infinity;
}

/** Nothing unless the account demands it, since one full stream stops work while others have room. */
export function maxBytesUnder(limits: AccountLimits): number | undefined {
  if (!limits.max_bytes_required) return undefined;
  const share = orNone(limits.max_storage) / Math.min(orNone(limits.max_streams), MOST_SHARES);
  const bytes = Math.min(share, orNone(limits.storage_max_stream_bytes));
  return bytes < Infinity ? Math.floor(bytes) : DEFAULT_STREAM_BYTES;
}
