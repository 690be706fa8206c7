import type { Bus } from '@reeve/bus';
import type {
  Assignment,
  DeclaredTool,
  JournalRecord,
  LoadedTeam,
  Redaction,
  Role,
  Secrets,
  Team,
} from '@reeve/contracts';
import type { Journal } from '@reeve/engine';
import type { JournalClaim } from './claim';
import { Lifetime } from './lifetime';
import type { Servers } from './mcp/servers';
import { Workspace } from './workspace';

/** One delivery of an assignment: what it is, where it is recorded, and how long it may go on. */
export class Session {
  readonly life: Lifetime;
  readonly files: Workspace;
  /** The deployed team's, and those of the MCP servers that this attempt uses, once they are listed. */
  readonly tools: Map<string, DeclaredTool>;
  /** The keys of the writes that this delivery began, and whose outcome is not settled. */
  readonly writesAtRisk = new Set<string>();
  /** The keys of the calls that the role has come to in this delivery. */
  readonly keysMet = new Set<string>();
  /** What calls, steps and a guest's model have answered in this delivery so far, replayed or not. */
  readonly answers: unknown[] = [];

  constructor(
    readonly assignment: Assignment,
    /** The version that the run started with. */
    readonly team: Team,
    readonly role: Role,
    /** This process's own team file and code. */
    readonly deployed: LoadedTeam,
    readonly bus: Bus,
    readonly servers: Servers,
    private readonly claim: JournalClaim,
  ) {
    this.life = new Lifetime(bus.clock);
    this.tools = new Map(deployed.tools);
    this.files = new Workspace(this);
    claim.onLoss = (error) => this.life.interrupt({ kind: 'lost', error });
  }

  get journal(): Journal {
    return this.claim.journal;
  }

  get redaction(): Redaction {
    return this.claim.redaction;
  }

  get secrets(): Secrets {
    return this.deployed.secrets;
  }

  /** Resolves once the record is stored. Nothing that depends on it may happen before. */
  record(record: JournalRecord): Promise<void> {
    return this.#journaling(() => this.claim.append(record));
  }

  /** The role need not wait for this record: if it is lost, its call is harmless to make again. */
  recordSoon(record: JournalRecord): Promise<void> {
    return this.#journaling(() => this.claim.appendSoon(record));
  }

  /** Comes before any effect that has no record ahead of it. */
  async flush(): Promise<void> {
    await this.#journaling(() => this.claim.flush());
    this.life.throwIfOver();
  }

  /** The directory of this assignment's own copy of the workspace, made on first use. */
  async workspace(): Promise<string> {
    this.life.throwIfOver();
    return (await this.files.open()).directory;
  }

  /** Whatever the role left running can no longer reach the journal, and its commands end. */
  close(): void {
    this.life.close();
    this.files.remove();
  }

  async #journaling(action: () => Promise<void>): Promise<void> {
    if (this.life.isClosed) this.life.throwIfOver();
    try {
      await action();
    } catch (error) {
      this.life.interrupt({ kind: 'lost', error });
      throw error;
    }
  }
}
