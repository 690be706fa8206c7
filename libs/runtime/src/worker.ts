import {
  answerRollCalls,
  Breakers,
  subscribe,
  Versions,
  type Bus,
  type Delivery,
  type Service,
  type Settlement,
} from '@reeve/bus';
import {
  modelsOf,
  overdueAfterMs,
  own,
  required,
  type Assignment,
  type JournalRecord,
  type LoadedTeam,
  type Logger,
  type Stop,
  type Team,
} from '@reeve/contracts';
import { failureOf } from '@reeve/engine';
import { runAttempt } from './attempt';
import { JournalClaim, FencedError } from './claim';
import { LoopbackGateway, type Gateway } from './guest/gateway';
import { Servers } from './mcp/servers';
import { Models } from './model/models';
import type { Connect } from './model/provider';
import { Observer } from './observer';
import { Quarantine } from './quarantine';
import { Session } from './session';
import { slowCallsOf } from './slow-calls';

/** One crash hits every assignment in its process. One that meets a second is suspected of causing it. */
const SUSPECT_AFTER_CRASHES = 2;
/** Two more, with the process to itself. */
const POISON_AFTER_CRASHES = 4;
const DEFERRAL_MS = 1000;
/** Work that has waited this long has no newer replica to go to. */
const OUTDATED_AFTER_MS = 5000;

/** Serves the assignments of one role. */
export class Worker implements Service {
  readonly subscriptions: Service['subscriptions'];
  readonly #concurrency: number;
  readonly #versions: Versions;
  readonly #breakers: Breakers;
  readonly #models: Models;
  readonly #observer: Observer;
  readonly #servers: Servers;
  readonly #quarantine = new Quarantine();
  readonly #sessions = new Set<Session>();
  /** The end of each attempt, by its message. */
  readonly #inHand = new Map<number, Promise<unknown>>();
  #stopFollowing?: Stop;
  #stopAnswering?: Stop;
  #endOutdated?: Stop;
  #fencedAt = -Infinity;
  #isDraining = false;

  constructor(
    private readonly bus: Bus,
    private readonly deployed: LoadedTeam,
    private readonly role: string,
    private readonly logger: Logger,
    connect: Connect,
    private readonly gateway: Gateway = new LoopbackGateway(),
  ) {
    this.#concurrency = required(own(deployed.team.roles, role), `role ${role}`).concurrency;
    this.subscriptions = {
      work: subscribe(bus.work(role), this.#concurrency, (delivery) => this.#serve(delivery)),
    };
    this.#versions = new Versions(bus, () => this.#breakers.forget());
    this.#breakers = new Breakers(bus, 'model', logger);
    this.#servers = new Servers(deployed);
    this.#observer = new Observer(bus, logger);
    this.#models = new Models({
      connect,
      breakers: this.#breakers,
      clock: bus.clock,
      tokens: bus.tokens,
      logger,
    });
  }

  /** Answers the roll calls of `reeve roles`, until it drains. */
  start(): Promise<void> {
    this.bus.wire.stalls.logTo(this.logger);
    const role = required(own(this.deployed.team.roles, this.role), `role ${this.role}`);
    const models = modelsOf(this.deployed.models, role).flatMap(({ name, model }) =>
      model ? name : [],
    );
    this.#stopAnswering = answerRollCalls(this.bus, this.role, () => ({
      teamVersion: this.deployed.version,
      concurrency: this.#concurrency,
      busy: this.#sessions.size,
      models,
      slowCalls: slowCallsOf(this.#sessions, this.bus.clock.now()),
    }));
    return Promise.resolve();
  }

  /** Hands back what is in progress, once its writes and model calls have finished. */
  drain(): void {
    this.#isDraining = true;
    this.#stopFollowing?.();
    this.#stopAnswering?.();
    this.#breakers.stop();
    for (const session of this.#sessions) session.life.interrupt({ kind: 'drain' });
  }

  /** Ends its MCP servers and its gateway, once it has drained. */
  close(): Promise<void> {
    this.gateway.close();
    return this.#servers.close();
  }

  async #serve(delivery: Delivery<Assignment>): Promise<Settlement> {
    const assignment = delivery.body;
    const team = await this.#versions.team(assignment.teamVersion);
    // Not before: a worker may start ahead of the supervisor that creates the log.
    this.#stopFollowing ??= this.#versions.follow(this.logger, () => {
      if (this.#versions.isSuperseded(this.deployed.version)) return;
      this.#endOutdated?.();
      this.#endOutdated = undefined;
    });
    // Its code may lack what the assignment needs, and a newer replica is on its way.
    if (this.#versions.isOlder(this.deployed.version, assignment.teamVersion)) {
      return this.#defer(delivery);
    }

    // This worker was away when the queue lost a message. Taking over from itself would cut a write short.
    const replaced = assignment.replaces && this.#inHand.get(assignment.replaces);
    if (replaced) {
      delivery.freeSlot();
      await Promise.allSettled([replaced]);
    }

    const claim = new JournalClaim(this.bus, delivery);
    // Otherwise the journal is almost surely empty, and if it is not, taking the claim finds out.
    if (delivery.delivery > 1 || assignment.dispatch > 1) await claim.read();
    const isSuspect = claim.crashes >= SUSPECT_AFTER_CRASHES;
    const settlement =
      claim.verdict() ??
      (await this.#quarantine.run(isSuspect, () => this.#tryClaim(claim, delivery, team)));
    // The run may have been purged meanwhile, seal and all. Only a new delivery shows that it was not.
    return settlement ?? claim.verdict() ?? { retryInMs: 0 };
  }

  #defer({ body, storedAt }: Delivery<Assignment>): Settlement {
    const { clock, wire } = this.bus;
    if (clock.now() - storedAt > OUTDATED_AFTER_MS) {
      this.#endOutdated ??= wire.stalls.begin(
        'outdated_worker',
        `This worker has team version ${this.deployed.version}, and its work needs the later ${body.teamVersion}. Update the workers. After a rollback, start a supervisor with --activate.`,
      );
    }
    return { retryInMs: DEFERRAL_MS };
  }

  /** Gives nothing if the journal had moved on before it could be claimed. */
  async #tryClaim(
    claim: JournalClaim,
    delivery: Delivery<Assignment>,
    team: Team,
  ): Promise<Settlement | undefined> {
    if (this.#isDraining) return { retryInMs: 0 };
    const assignment = delivery.body;
    const { crashes } = claim;
    const taken = await claim.take(this.#fencedAt);
    if (!taken) return undefined;
    // A handler that blocks the event loop is alive. If it stays so, the supervisor ends the attempt.
    await delivery.outlast(overdueAfterMs(assignment));

    const { redaction } = claim;
    const hide = (content: unknown): unknown => redaction.hide(this.deployed.secrets.mask(content));
    try {
      const ended = this.#observer.around(delivery, taken, hide, async () => {
        const record =
          crashes >= POISON_AFTER_CRASHES
            ? failureOf(
                assignment,
                'failed',
                poisonMessage(crashes, claim.journal.lastCrash),
                'poison',
              )
            : await this.#attempt(claim, assignment, team);
        await claim.append(record);
        return record;
      });
      this.#inHand.set(delivery.message, ended);
      const ending = await ended;
      // Acknowledging any earlier would lose the work if this process died in between.
      return ending.type === 'release' ? { retryInMs: 0 } : 'done';
    } catch (error) {
      if (!(error instanceof FencedError)) throw error;
      this.#fencedAt = this.bus.clock.now();
      const { runId, taskId, parentTraceId: traceId } = assignment;
      this.logger.info({ runId, taskId, traceId }, error.message);
      return claim.verdict() ?? 'abandon';
    } finally {
      this.#inHand.delete(delivery.message);
    }
  }

  async #attempt(claim: JournalClaim, assignment: Assignment, team: Team): Promise<JournalRecord> {
    if (this.#isDraining) return { type: 'release' };

    const role = required(own(team.roles, assignment.workerRole), 'the role of an assignment');
    const { deployed, bus } = this;
    const session = new Session(assignment, team, role, deployed, bus, this.#servers, claim);
    this.#sessions.add(session);
    try {
      return await runAttempt(session, claim, this.bus.clock, {
        models: this.#models,
        gateway: this.gateway,
        logger: this.logger,
      });
    } finally {
      this.#sessions.delete(session);
    }
  }
}

function poisonMessage(crashes: number, lastCrash?: string): string {
  if (lastCrash) return `poison: ${crashes} processes died while they held this task. ${lastCrash}`;
  return `poison: ${crashes} workers died or froze while they held this task. See their logs.`;
}
