import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { channelsOf, type QueueDepth, type Stop } from '@reeve/contracts';
import { Events, MsgHdrsImpl, type NatsConnection } from 'nats';
import { Stalls } from '../stalls';
import type {
  Consumer,
  Extent,
  Found,
  Hint,
  Leased,
  LogPlace,
  Packet,
  QueuePlace,
  Settlement,
  Stored,
  Wire,
} from '../wire';
import { inboxOf, userNameOf, type Principal } from './access';
import { API_ERROR, failureOf, isDiskFault, JetStreamApi, type ApiReply } from './api';
import { BusClock, timeOf } from './bus-clock';
import { openConnection, type BusAddress } from './connection';
import { Layout } from './layout';
import { Leases, leaseSubjects, overhear } from './leases';
import { fromHeaders, Mailbox } from './mailbox';
import { declareInMemory, suitsMemoryQueues } from './memory-queues';
import { PullConsumer } from './pull-consumer';
import { PullRefusals } from './pull-refusals';
import { Requests } from './requests';
import { StandIn } from './stand-in';
import { declareLogs, declareQueue, depthOf, requireSafeReplication } from './streams';

const NONCE_HEADER = 'Reeve-Nonce';
/** Leaves room for headers, and for the base64 in which a stored message is read back. */
const USABLE_SHARE_OF_PAYLOAD = 0.7;
const CLUSTER_REPLICAS = 3;
const LAST_FLUSH_MS = 1000;

export interface WireOptions {
  team: string;
  principal: Principal;
  /** How long one request is repeated before it fails. Services never give up. */
  patienceMs: number;
  /** Of new streams. By default three on a cluster, else one. */
  replicas?: number;
}

interface StateReply {
  state: { first_seq: number; last_seq: number };
  cluster?: { leader?: string };
}

interface StoredReply {
  message: { subject: string; seq: number; time: string; data?: string; hdrs?: string };
}

export class JetStreamWire implements Wire {
  readonly maxBodyBytes: number;
  readonly serverVersion: string;
  readonly clock: BusClock;
  readonly stalls = new Stalls();
  readonly #isClustered: boolean;
  readonly #mailbox: Mailbox;
  readonly #leases: Leases;
  readonly #requests: Requests;
  readonly #api: JetStreamApi;
  readonly #layout: Layout;
  /** By team. A supervisor also sends to the teams of child runs and of their parents. */
  readonly #layouts = new Map<string, Layout>();
  readonly #watchers = new Set<() => void>();
  #isConnected = true;

  static async connect(address: BusAddress, options: WireOptions): Promise<JetStreamWire> {
    const { team, principal } = options;
    const { connection, settings } = await openConnection(address, userNameOf(team, principal));
    return new JetStreamWire(connection, new StandIn(settings), options);
  }

  private constructor(
    private readonly connection: NatsConnection,
    standIn: StandIn,
    private readonly options: WireOptions,
  ) {
    this.#mailbox = new Mailbox(connection);
    this.#leases = new Leases(this.#mailbox, standIn);
    this.#requests = new Requests(this.#mailbox, inboxOf(options.team, options.principal));
    this.#api = new JetStreamApi(this.#requests, options.patienceMs, this.stalls);
    this.#layout = new Layout(this.#api, options.team);
    this.#layouts.set(options.team, this.#layout);
    const { stream } = channelsOf(options.team).versions;
    this.clock = new BusClock(() => timeOf(this.#api, stream, options.principal === 'supervisor'));
    // Read now, since the library forgets it for as long as it reconnects.
    const { max_payload = 0, version = '0.0', cluster } = connection.info ?? {};
    this.maxBodyBytes = Math.floor(max_payload * USABLE_SHARE_OF_PAYLOAD);
    this.serverVersion = version;
    this.#isClustered = Boolean(cluster);
    void this.#trackStatus();
    void connection.closed().then(() => {
      this.#requests.close();
      this.#leases.close();
      this.clock.stop();
    });
  }

  isConnected(): boolean {
    return this.#isConnected && !this.connection.isClosed();
  }

  /** A write would get no answer at all. Deleting a message that cannot exist gets the cause. */
  async diskFaultOf(stream: string): Promise<string | undefined> {
    const nothing = { seq: Number.MAX_SAFE_INTEGER, no_erase: true };
    const { error } = await this.#manage('STREAM.MSG.DELETE', stream, nothing);
    if (error?.err_code === API_ERROR.noSuchStream) throw failureOf(stream, error);
    return error && isDiskFault(error) ? error.description : undefined;
  }

  async declareLog(log: LogPlace): Promise<void> {
    const replicas = this.replicas();
    await declareLogs(this.#api, await this.#layout.homeOf(log, replicas), replicas);
  }

  async declareQueue(queue: QueuePlace): Promise<void> {
    const replicas = this.replicas();
    const home = await this.#layout.homeOf(queue, replicas);
    if (queue.isDerived && suitsMemoryQueues(this.serverVersion, this.#isClustered)) {
      await declareInMemory(this.#api, queue, this.clock.now());
    }
    await declareQueue(this.#api, home, queue, replicas);
  }

  async depthOf(queue: QueuePlace): Promise<QueueDepth | undefined> {
    return depthOf(this.#api, await this.#streamOf(queue), queue);
  }

  async append(
    log: LogPlace,
    key: string,
    expected: number,
    packet: Packet,
  ): Promise<number | undefined> {
    const stream = await this.#streamOf(log);
    const subject = `${log.subject}.${key}`;
    // Not a message id: with one, the server would call a losing append a duplicate, and acknowledge it.
    const nonce = randomUUID();
    const headers = {
      'Nats-Expected-Last-Subject-Sequence': String(expected),
      [NONCE_HEADER]: nonce,
      ...packet.headers,
    };

    let isInDoubt = false;
    const reply = await this.#api.send<{ seq: number }>({
      stream,
      subject,
      packet: { data: packet.data, headers },
      onDoubt: () => (isInDoubt = true),
    });
    if (!reply.error) return reply.seq;
    if (reply.error.err_code !== API_ERROR.wrongLastSequence) throw failureOf(stream, reply.error);
    if (!isInDoubt) return undefined;

    // We may have lost to our own first try.
    const winner = await this.next(stream, subject, expected);
    return winner?.headers[NONCE_HEADER] === nonce ? winner.seq : undefined;
  }

  next(stream: string, subject: string, seq: number): Promise<Found | undefined> {
    return this.#get(stream, { seq: seq + 1, next_by_subj: subject });
  }

  last(stream: string, subject: string): Promise<Stored | undefined> {
    return this.#get(stream, { last_by_subj: subject });
  }

  async remove(stream: string, seq: number): Promise<void> {
    const { error } = await this.#manage('STREAM.MSG.DELETE', stream, { seq, no_erase: true });
    const alreadyGone: number[] = [
      API_ERROR.deletedMessage,
      API_ERROR.deleteFailed,
      API_ERROR.noSuchMessage,
    ];
    if (!error || (alreadyGone.includes(error.err_code) && !isDiskFault(error))) return;
    throw failureOf(stream, error);
  }

  async extentOf(stream: string): Promise<Extent> {
    const reply = await this.#manage<StateReply>('STREAM.INFO', stream);
    if (reply.error) throw failureOf(stream, reply.error);
    const { state, cluster } = reply;
    if (!this.#isClustered || !cluster || cluster.leader) {
      return { first: state.first_seq, last: state.last_seq };
    }
    // During an election any replica answers, and it may lag. A read waits for the new leader.
    await this.#get(stream, { seq: 1 });
    return this.extentOf(stream);
  }

  async purge(stream: string, subject: string, seq: number): Promise<void> {
    // The server takes a bound of 1 for no bound at all.
    if (seq === 0) return;
    const { error } = await this.#manage('STREAM.PURGE', stream, {
      filter: subject,
      seq: seq + 1,
    });
    if (error) throw failureOf(stream, error);
  }

  broadcast(subject: string, data: Uint8Array): void {
    if (this.isConnected()) this.#mailbox.publish(subject, { data, headers: {} });
  }

  watch(subject: string, onHint: (hint?: Hint) => void): Stop {
    const onReconnect = (): void => onHint();
    this.#watchers.add(onReconnect);
    const listening = this.#mailbox.subscribe(subject, (error, message) => {
      if (error) return onHint();
      const headers = fromHeaders(message.headers);
      onHint({
        seq: Number(headers['Nats-Sequence']),
        previous: Number(headers['Nats-Last-Sequence']),
        data: message.data,
        headers,
      });
    });
    return () => {
      this.#watchers.delete(onReconnect);
      listening.stop();
    };
  }

  async enqueue(queue: QueuePlace, { data, headers }: Packet, id?: string): Promise<number> {
    const { subject } = queue;
    const stream = await this.#streamOf(queue);
    const packet = {
      data,
      // Queues that share a stream also share its memory of ids.
      headers: id === undefined ? headers : { ...headers, 'Nats-Msg-Id': `${subject}.${id}` },
    };
    const reply = await this.#api.send<{ seq: number }>({ stream, subject, packet });
    if (reply.error) throw failureOf(stream, reply.error);
    return reply.seq;
  }

  consume(
    queue: QueuePlace,
    slots: number,
    handle: (message: Leased) => Promise<Settlement>,
  ): Consumer {
    const inbox = inboxOf(this.options.team, this.options.principal);
    const refusals = new PullRefusals(queue.stream, this.stalls);
    const consumer = `${this.#layout.knownName(queue.stream)}.${queue.stream}`;
    return new PullConsumer(this.#mailbox, this.#leases, refusals, inbox, consumer, slots, handle);
  }

  isRenewed({ stream }: QueuePlace, seq: number): Promise<boolean> {
    const subjects = leaseSubjects(this.#layout.knownName(stream), stream, `*.${seq}.>`);
    return overhear(this.#mailbox, subjects);
  }

  /** Sends the last acknowledgements first, if the server is there to take them. */
  async close(): Promise<void> {
    if (this.isConnected()) {
      this.#mailbox.sendNow();
      const flushed = this.connection.flush().catch(() => undefined);
      await Promise.race([flushed, sleep(LAST_FLUSH_MS, undefined, { ref: false })]);
    }
    await this.connection.close();
  }

  async #manage<T>(operation: string, stream: string, body?: object): Promise<ApiReply<T>> {
    return this.#api.manage(operation, await this.#layout.nameOf(stream), body);
  }

  #streamOf({ stream, subject }: LogPlace | QueuePlace): Promise<string> {
    const [, team = ''] = subject.split('.', 2);
    const layout = this.#layouts.get(team) ?? new Layout(this.#api, team);
    this.#layouts.set(team, layout);
    return layout.nameOf(stream);
  }

  /** The stream's leader serves this read. A direct get could come from a replica that lags. */
  async #get(stream: string, query: object): Promise<Found | undefined> {
    const reply = await this.#manage<StoredReply>('STREAM.MSG.GET', stream, query);
    if (reply.error?.err_code === API_ERROR.noSuchMessage) return undefined;
    if (reply.error) throw failureOf(stream, reply.error);

    const { subject, seq, time, data = '', hdrs } = reply.message;
    const headers = hdrs ? fromHeaders(MsgHdrsImpl.decode(Buffer.from(hdrs, 'base64'))) : {};
    return { subject, seq, storedAt: Date.parse(time), data: Buffer.from(data, 'base64'), headers };
  }

  /** Of new streams. Throws if this server cannot replicate them safely. */
  replicas(): number {
    const replicas = this.options.replicas ?? (this.#isClustered ? CLUSTER_REPLICAS : 1);
    requireSafeReplication(this.serverVersion, replicas);
    return replicas;
  }

  async #trackStatus(): Promise<void> {
    for await (const { type, permissionContext: forbidden } of this.connection.status()) {
      if (forbidden?.operation === 'publish') this.#requests.forbid(forbidden.subject);
      if (type === Events.Disconnect) this.#isConnected = false;
      if (type !== Events.Reconnect) continue;
      this.#isConnected = true;
      for (const onReconnect of this.#watchers) onReconnect();
    }
  }
}
