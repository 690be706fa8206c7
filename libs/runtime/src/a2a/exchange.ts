import {
  fingerprint,
  messageOf,
  REMOTE_CALLS,
  type JsonObject,
  type RejectionCode,
  type RemoteAgent,
  type Reply,
  type Write,
} from '@reeve/contracts';
import { schemaOf } from '@reeve/engine';
import { AttemptFailure } from '../errors';
import { Ledger } from '../ledger';
import type { Session } from '../session';
import { traceparentOf } from '../tracing';
import { requestOf } from './message';
import { Peer } from './peer';
import { PeerError } from './peer-error';
import { replyOf, Standing } from './standing';

/** After a cancel or a timeout, a send has this long to name the task that is to be cancelled. */
const LAST_WORD_MS = 10_000;
/** An attempt that ended so has not had a reply judged, and its remote task may still give one. */
const UNJUDGED: RejectionCode[] = ['needs_human', 'failed', 'timed_out'];
const NOT_AGAIN = 'The message may have arrived, so it is not sent again.';

interface Cited {
  ref: string;
  standing: Standing;
}

/** What a person gave in place of a reply stands in later attempts too, whatever the gate made of it. */
function vouchedIn({ value }: Write): Standing | undefined {
  const { data: standing } = Standing.safeParse(value);
  return standing?.isVouched ? standing : undefined;
}

/**
 * One attempt's dealings with a remote agent. Whatever its effect, a send has an intent and a receipt,
 * so that later deliveries and attempts know of the task that it began.
 */
export class Exchange {
  readonly #peer: Peer;
  readonly #ledger: Ledger;
  readonly #schema?: JsonObject;
  /** The remote task that may be at work for us. */
  #taskId?: string;

  constructor(
    private readonly session: Session,
    private readonly remote: RemoteAgent,
  ) {
    const { assignment, team, signal } = session;
    const { schema } = assignment.expectedOutput;
    this.#peer = new Peer(remote, signal, traceparentOf(assignment));
    this.#ledger = new Ledger(session);
    this.#schema = schema === null ? undefined : schemaOf(team, schema);
  }

  async run(): Promise<Reply> {
    try {
      const { ref, standing } = await this.#settle();
      return replyOf(standing, ref, this.#schema !== undefined);
    } catch (error) {
      if (this.#taskId !== undefined && !this.#isHandedOn()) await this.#peer.cancel(this.#taskId);
      throw error instanceof PeerError ? new Error(this.#describe(error)) : error;
    }
  }

  /** Whether another delivery goes on with this attempt. A journal with a result was sealed instead. */
  #isHandedOn(): boolean {
    const { interruption, journal } = this.session;
    return interruption?.kind === 'drain' || (interruption?.kind === 'lost' && !journal.result);
  }

  async #settle(): Promise<Cited> {
    const latest = this.session.journal.receipts.at(-1);
    const begun = latest
      ? { ref: latest.ref, standing: Standing.parse(latest.value) }
      : ((await this.#takeUp()) ?? (await this.#send()));

    const { taskId, state } = begun.standing;
    if (state !== 'working' || taskId === undefined) return begun;
    return this.#recordLookup(await this.#follow(taskId));
  }

  /** The same role and task have the same digest in every attempt, and in a rerun. */
  #digest(): string {
    const { workerRole, objective, inputs } = this.session.assignment;
    return fingerprint([workerRole, objective, inputs]);
  }

  #earlierSend(): Write | undefined {
    const digest = this.#digest();
    return this.session.assignment.handover.writes.findLast(
      ({ tool, args }) => tool === REMOTE_CALLS.send && args.digest === digest,
    );
  }

  /** Nothing, if there is no earlier task that can still give a reply. */
  async #takeUp(): Promise<Cited | undefined> {
    const { assignment, journal } = this.session;
    const isUnjudged = assignment.feedback && UNJUDGED.includes(assignment.feedback.code);
    const taskId = Standing.safeParse(this.#earlierSend()?.value).data?.taskId;
    if (!isUnjudged || taskId === undefined || journal.writes.size > 0) return undefined;

    const standing = await this.#follow(taskId).catch((error: unknown) => {
      if (!(error instanceof PeerError && error.kind === 'missing')) throw error;
    });
    const isDead = !standing || ['failed', 'canceled', 'rejected'].includes(standing.state);
    return isDead ? undefined : this.#recordLookup(standing);
  }

  async #follow(taskId: string): Promise<Standing> {
    this.#taskId = taskId;
    const standing = await this.#peer.follow(taskId);
    this.#taskId = undefined;
    return standing;
  }

  /**
   * A message that got no reply keeps its id, so that an agent which did get it can tell. So does one
   * that was turned away, and with it any approval.
   */
  #messageId(): string {
    const earlier = this.#earlierSend();
    if (earlier && (earlier.state !== 'done' || vouchedIn(earlier))) return earlier.key;
    const { runId, parentSpanId, taskId, handover } = this.session.assignment;
    return fingerprint([runId, parentSpanId, taskId, this.#digest(), handover.writes.length]);
  }

  async #send(): Promise<Cited> {
    const { session } = this;
    const isWrite = this.remote.effect === 'write';
    const messageId = this.#messageId();
    const args = { role: session.assignment.workerRole, messageId, digest: this.#digest() };
    const call = { id: messageId, tool: REMOTE_CALLS.send, args };
    const keyed = { ...call, key: messageId };

    const earlier = this.#ledger.writeOf(messageId);
    if (earlier && !earlier.turnedAway && isWrite) {
      const vouched = vouchedIn(earlier) ?? this.#settleDoubt(earlier);
      if (vouched) return this.#recordReceipt({ ...keyed, reused: true }, vouched);
    } else {
      const reason = this.#ledger.seekApproval(call, messageId, { isWrite, isGuarded: false });
      if (reason !== undefined) {
        await session.record({ type: 'denial', ...call, reason, byPerson: true });
        throw new AttemptFailure(reason, 'hopeless');
      }
    }

    const request = requestOf(messageId, session.assignment, this.#schema, await this.#peer.card());
    const tries = (earlier?.tries ?? 0) + 1;
    session.throwIfOver();
    await session.record({ type: 'intent', ...keyed, tries });

    const giveUp = new AbortController();
    void session.halted.then(() => setTimeout(() => giveUp.abort(), LAST_WORD_MS).unref());
    let standing: Standing;
    try {
      standing = await this.#peer.send(request, giveUp.signal);
    } catch (error) {
      if (error instanceof PeerError && error.mayHaveArrived) {
        if (!isWrite) throw error;
        throw new AttemptFailure(`${this.#describe(error)} ${NOT_AGAIN}`, 'hopeless');
      }
      // It was turned away, or the attempt ended in a pause between tries.
      await session.record({
        type: 'tool_error',
        ...keyed,
        error: messageOf(error),
        turnedAway: earlier === undefined || earlier.turnedAway,
      });
      throw error;
    }

    this.#taskId = standing.taskId;
    return this.#recordReceipt(keyed, standing);
  }

  /**
   * An agent need not look at a message's id, so only a person may have one sent again. Gives the
   * reply that they vouch for, or nothing if it is to be sent.
   */
  #settleDoubt(earlier: Write): Standing | undefined {
    const { assignment, journal } = this.session;
    // An agent that hangs fails its task, like one that breaks off.
    if (assignment.feedback?.code === 'timed_out' && !journal.writes.has(earlier.key)) {
      throw new AttemptFailure(`The agent did not answer in time. ${NOT_AGAIN}`, 'hopeless');
    }

    const doubt = 'This message was sent to the remote agent before, and no reply was recorded.';
    const { choice, value } =
      this.#ledger.rulingOnOutcome(earlier) ?? this.#ledger.askOutcome(earlier, doubt);
    if (choice === 'retry') return undefined;
    const content = typeof value === 'string' ? { text: value } : { text: '', data: value ?? null };
    return { state: 'completed', isVouched: true, ...content };
  }

  #recordLookup(standing: Standing): Promise<Cited> {
    const call = {
      id: REMOTE_CALLS.get,
      tool: REMOTE_CALLS.get,
      args: { taskId: standing.taskId },
    };
    return this.#recordReceipt(call, standing);
  }

  async #recordReceipt(
    call: { id: string; key?: string; tool: string; args: JsonObject; reused?: boolean },
    standing: Standing,
  ): Promise<Cited> {
    const ref = this.#ledger.nextRef();
    await this.session.record({ type: 'receipt', ...call, ref, value: standing });
    return { ref, standing };
  }

  #describe({ message }: PeerError): string {
    return `The agent at ${new URL(this.remote.url).origin} failed. ${message}`;
  }
}
