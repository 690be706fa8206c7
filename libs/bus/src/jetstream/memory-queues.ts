// A single server syncs its disk for each message that enters or leaves a queue on file. A queue whose
// messages follow from the logs is spared that, in memory.
import { isAtLeast } from '@reeve/contracts';
import { ForbiddenError, type QueuePlace } from '../wire';
import { isRationed, limitsOf } from './account';
import { API_ERROR, type JetStreamApi } from './api';

const FIRST_VERSION = '2.11';
const LEAST_ACCOUNT_MEMORY = 256 * 1024 * 1024;
/** More than any queue takes in a millisecond, on average. */
const SEQS_PER_MS = 100;

interface StreamInfo {
  config: { subjects?: string[]; storage: string; max_bytes: number; first_seq?: number };
  state: { messages: number };
}

/** Replicas share their syncs. And a cluster would make a lost stream again by itself, with the same `seq`s. */
export function suitsMemoryQueues(serverVersion: string, isClustered: boolean): boolean {
  return !isClustered && isAtLeast(serverVersion, FIRST_VERSION);
}

/** Creates the queue's stream, or moves an idle one from its file. Where it cannot, a file will do. */
export async function declareInMemory(
  api: JetStreamApi,
  queue: QueuePlace,
  now: number,
): Promise<void> {
  const { stream: name, subject } = queue;
  const found = await api.manage<StreamInfo>('STREAM.INFO', name);
  const isMissing = found.error?.err_code === API_ERROR.noSuchStream;
  if (!isMissing && (found.error || !isMovable(found, queue))) return;

  const limits = await limitsOf(api, name, 1);
  const hasMemory = limits.max_memory < 0 || limits.max_memory >= LEAST_ACCOUNT_MEMORY;
  if (!hasMemory || isRationed(limits)) return;
  if (!isMissing && !(await remove(api, name))) return;

  const config = {
    name,
    subjects: [subject],
    retention: 'workqueue',
    discard: 'new',
    // Claims and acknowledgements name a message by its `seq`, and outlive the queue.
    first_seq: Math.round(now) * SEQS_PER_MS,
  };
  const { error } = await api.manage('STREAM.CREATE', name, { ...config, storage: 'memory' });
  // The server may have no memory for streams. Its `first_seq` shows that this one need not be moved.
  if (error) await api.manage('STREAM.CREATE', name, { ...config, storage: 'file' });
}

/** One with a limit is as an operator wants it. */
function isMovable({ config, state }: StreamInfo, { subject }: QueuePlace): boolean {
  const isOurs = config.subjects?.join() === subject && config.storage === 'file';
  return isOurs && !config.first_seq && config.max_bytes < 0 && state.messages === 0;
}

async function remove(api: JetStreamApi, stream: string): Promise<boolean> {
  try {
    return !(await api.manage('STREAM.DELETE', stream)).error;
  } catch (error) {
    if (error instanceof ForbiddenError) return false;
    throw error;
  }
}
