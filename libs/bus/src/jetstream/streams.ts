import { isAtLeast, UsageError, type Environment, type QueueDepth } from '@reeve/contracts';
import { nanos } from 'nats';
import type { LogPlace, QueuePlace } from '../wire';
import { API_ERROR, failureOf, type JetStreamApi } from './api';

/** How long a dead holder keeps a message. Recovery takes this long. */
export const LEASE_MS = 3000;

/** Before this version, both of two conditional appends to a replicated stream can win. */
const FIRST_SAFE_CLUSTER = '2.11';

export function replicasFrom({ REEVE_STREAM_REPLICAS: setting }: Environment): number | undefined {
  if (!setting) return undefined;
  if (/^[1-5]$/.test(setting)) return Number(setting);
  throw new UsageError(`REEVE_STREAM_REPLICAS is "${setting}". Give a number from 1 to 5.`);
}

export function requireSafeReplication(serverVersion: string, replicas: number): void {
  if (replicas === 1 || isAtLeast(serverVersion, FIRST_SAFE_CLUSTER)) return;
  throw new UsageError(
    `Replicated streams need NATS ${FIRST_SAFE_CLUSTER} or later, and this is ${serverVersion}. Upgrade it, or set REEVE_STREAM_REPLICAS=1.`,
  );
}

/** An existing stream is left as it is, since an operator may have set limits or placement on it. */
async function declareStream(
  api: JetStreamApi,
  config: { name: string; subjects: [string]; [setting: string]: unknown },
): Promise<void> {
  const { name, subjects } = config;
  let reply = await api.manage<{ config: { subjects?: string[] } }>('STREAM.INFO', name);
  if (reply.error?.err_code === API_ERROR.noSuchStream) {
    // `discard: new` makes a full stream refuse a record, rather than lose an old one.
    reply = await api.manage('STREAM.CREATE', name, { storage: 'file', discard: 'new', ...config });
  }
  if (reply.error) throw failureOf(name, reply.error);
  if (!reply.config.subjects?.includes(subjects[0])) {
    throw new UsageError(
      `Stream ${name} exists for other subjects than ${subjects[0]}. Rename the team.`,
    );
  }
}

export function declareLog(api: JetStreamApi, log: LogPlace, replicas: number): Promise<void> {
  const source = `${log.subject}.>`;
  return declareStream(api, {
    name: log.stream,
    subjects: [source],
    num_replicas: replicas,
    max_msgs_per_subject: log.latestOnly ? 1 : -1,
    republish: log.announceOn && { src: source, dest: `${log.announceOn}.>` },
  });
}

interface ConsumerInfo {
  num_pending: number;
  num_ack_pending: number;
}

export async function depthOf(
  api: JetStreamApi,
  { stream }: QueuePlace,
): Promise<QueueDepth | undefined> {
  const reply = await api.manage<ConsumerInfo>('CONSUMER.INFO', stream, undefined, `.${stream}`);
  if (!reply.error) return { queued: reply.num_pending, running: reply.num_ack_pending };

  const absent: number[] = [API_ERROR.noSuchStream, API_ERROR.noSuchConsumer];
  if (absent.includes(reply.error.err_code)) return undefined;
  throw failureOf(stream, reply.error);
}

export async function declareQueue(
  api: JetStreamApi,
  queue: QueuePlace,
  replicas: number,
): Promise<void> {
  const { stream, subject } = queue;
  await declareStream(api, {
    name: stream,
    subjects: [subject],
    retention: 'workqueue',
    num_replicas: replicas,
  });
  if (await depthOf(api, queue)) return;

  const config = {
    durable_name: stream,
    ack_policy: 'explicit',
    ack_wait: nanos(LEASE_MS),
    // By default, delivery stops at 1,000 held messages. Slots and journals set the real bounds.
    max_ack_pending: -1,
    max_deliver: -1,
    max_waiting: 10_000,
  };
  const { error } = await api.manage(
    'CONSUMER.DURABLE.CREATE',
    stream,
    { stream_name: stream, config },
    `.${stream}`,
  );
  // Two supervisors may start at once, and one of them is told that it came second.
  if (error && !(await depthOf(api, queue))) throw failureOf(stream, error);
}
