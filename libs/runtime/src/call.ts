import {
  asStored,
  fingerprint,
  isObject,
  LIMITS,
  messageOf,
  own,
  shorten,
  TooLargeError,
  type Entry,
  type Tool,
  type ToolCall,
  type Write,
} from '@reeve/contracts';
import {
  allowsTool,
  contextToolsOf,
  denialOf,
  narrowTools,
  needsApproval,
  roleHasTool,
  type CallEnding,
} from '@reeve/engine';
import { runnable } from './built-in';
import { Ledger } from './ledger';
import { discoverTools } from './mcp/discover';
import { LostCallError } from './mcp/errors';
import { AttemptFailure, type Session } from './session';
import { traceToolCall } from './tracing';

/** A call gave no receipt. The role may go on without it. */
export class CallError extends Error {
  constructor(
    message: string,
    readonly kind: 'denied' | 'invalid' | 'failed',
  ) {
    super(message);
  }
}

interface Call extends ToolCall {
  id: string;
}

/** The one path to a tool: grant, approval, intent, run, receipt. */
export class Calls {
  /** What the assignment grants, as far as today's team file still does. */
  granted: Tool[] = [];
  readonly #ledger: Ledger;
  /** By signature: how many such calls there have been, and the latest. */
  readonly #alike = new Map<string, { count: number; latest: Promise<unknown> }>();
  readonly #writing = new Set<Promise<unknown>>();
  #withheld = new Map<string, string>();
  #calls = 0;
  #receipts: number;

  constructor(private readonly session: Session) {
    this.#ledger = new Ledger(session);
    this.#receipts = session.journal.receipts.length;
  }

  /** Finds the granted tools. It comes before any call. */
  async open(): Promise<void> {
    const { session } = this;
    const { assignment, team, today, tools } = session;
    for (const tool of await discoverTools(session)) tools.set(tool.name, tool);

    const role = own(today.team.roles, assignment.workerRole);
    const allowed = narrowTools(assignment.allowedTools, [...tools.keys()]).filter(
      (name) => role && roleHasTool(today.team, role, name) && allowsTool(team, assignment, name),
    );
    this.granted = [...new Set([...allowed, ...contextToolsOf(assignment)])]
      .flatMap((name) => tools.get(name) ?? [])
      .map((tool) => runnable(tool, session));
  }

  readonly call = async (
    tool: string,
    given: unknown = {},
  ): Promise<{ ref: string; value: unknown }> => {
    this.session.throwIfOver();
    if (++this.#calls > LIMITS.callsPerAttempt) {
      throw new AttemptFailure(
        `An attempt may make ${LIMITS.callsPerAttempt} calls. Split the task.`,
        'hopeless',
      );
    }
    const args = asStored(`The arguments of ${tool}`, given);
    if (!isObject(args)) {
      throw new CallError(`The arguments of ${tool} must be an object.`, 'invalid');
    }

    // Identical calls go one after another, since each one's key depends on how the last one ended.
    const signature = fingerprint([tool, args]);
    const before = this.#alike.get(signature);
    const count = (before?.count ?? 0) + 1;
    const call = { id: `${signature}.${count}`, tool, args };
    const ended = Promise.resolve(before?.latest).then(() => this.#end(call, signature));
    this.#alike.set(signature, { count, latest: ended.catch(() => undefined) });

    const ending = await ended;
    if (ending.type === 'denial') throw new CallError(ending.reason, 'denied');
    if (ending.type === 'tool_error') throw new CallError(ending.error, 'failed');
    return { ref: ending.ref, value: ending.value };
  };

  /** Denies these tools, though they are granted, until others are withheld in their place. */
  withhold(tools: string[], why: string): void {
    this.#withheld = new Map(tools.map((tool) => [tool, `${tool} ${why}`]));
  }

  get offered(): Tool[] {
    return this.granted.filter(({ name }) => !this.#withheld.has(name));
  }

  /** Counts work as a write under way, which an interrupted attempt waits for. */
  asWrite<T>(writing: Promise<T>): Promise<T> {
    this.#writing.add(writing);
    return writing.finally(() => this.#writing.delete(writing));
  }

  /** Resolves once no write is under way. */
  async writesSettled(): Promise<void> {
    while (this.#writing.size > 0) await Promise.allSettled(this.#writing);
  }

  /** A call that the journal already holds ends as it did then. */
  async #end(call: Call, signature: string): Promise<CallEnding> {
    const key = this.#ledger.keyOf(signature);
    const replayed = this.session.journal.endings.get(call.id);
    if (replayed) await this.session.files.restore(replayed);
    const ending =
      replayed ?? (await traceToolCall(this.session, call, () => this.#make(call, key)));
    this.#ledger.note(signature, ending);
    return ending;
  }

  async #make(call: Call, key: string): Promise<CallEnding> {
    const tool = this.granted.find(({ name }) => name === call.tool);
    const parsed = await tool?.parse(structuredClone(call.args));
    this.session.throwIfOver();

    // Nothing is awaited from here until the call is counted, so parallel calls cannot share a place.
    const earlier = this.#ledger.writeOf(key);
    const { team, assignment, tools } = this.session;
    const denial =
      denialOf(team, assignment, call, earlier ? undefined : this.#ledger.callsMade) ??
      this.#withheld.get(call.tool);
    if (denial !== undefined || !tool || !parsed) {
      const lack = tools.has(call.tool) ? 'is no longer granted to this role' : 'does not exist';
      return this.#deny(call, denial ?? `${call.tool} ${lack}.`, false);
    }
    if ('problem' in parsed) {
      throw new CallError(
        `The arguments of ${call.tool} are not valid: ${parsed.problem}`,
        'invalid',
      );
    }

    const settled = earlier
      ? this.#settleRepeat(call, tool, earlier)
      : this.#seekApproval(call, tool, key);
    if (settled) return settled;
    if (!earlier) this.#ledger.count(call.tool);
    if (!needsIntent(tool)) return this.#run(call, tool, parsed.args, key);

    return this.asWrite(this.#write(call, tool, parsed.args, key, (earlier?.tries ?? 0) + 1));
  }

  /** How a write that was begun before ends, unless it is to run again. */
  #settleRepeat(call: Call, tool: Tool, earlier: Write): Promise<CallEnding> | undefined {
    const { key, state, error } = earlier;
    if (state === 'done') return this.#receipt(call, { key, value: earlier.value, reused: true });
    if (tool.effect !== 'write') return undefined;
    if (state === 'failed') throw new CallError(error ?? `${call.tool} failed.`, 'failed');

    const ruling = this.#ledger.rulingOnOutcome(earlier);
    if (!ruling) {
      const how = error ? `ended with "${shorten(error, 300)}".` : 'left no receipt.';
      return this.#ledger.askOutcome(earlier, `The same call was begun before and ${how}`);
    }
    if (ruling.choice === 'retry') return undefined;
    return this.#receipt(call, { key, value: ruling.value ?? null, reused: true });
  }

  /** How a call that a person refused ends. It suspends the attempt while nobody has been asked. */
  #seekApproval(call: Call, tool: Tool, key: string): Promise<CallEnding> | undefined {
    const { team, today } = this.session;
    const subject = `approval:${key}`;
    const ruling = this.#ledger.rulingOn(subject);
    if (ruling?.choice === 'approve') return undefined;
    if (ruling) {
      return this.#deny(
        call,
        `A person denied ${call.tool}${ruling.note ? `: ${ruling.note}` : '.'}`,
        true,
      );
    }

    const mayRepeat = needsIntent(tool) && this.#ledger.mayRepeat(call);
    if (!mayRepeat && !needsApproval(team, call) && !needsApproval(today.team, call)) {
      return undefined;
    }
    const reason = mayRepeat
      ? 'This task has used that tool before with other arguments, so this may repeat a write. Approve it?'
      : 'Approve it?';
    return this.session.suspend({ kind: 'approval', subject, call: toolCallOf(call), reason });
  }

  async #write(
    call: Call,
    tool: Tool,
    args: unknown,
    key: string,
    tries: number,
  ): Promise<CallEnding> {
    // Stored first: a fenced worker fails here, and a crash from here on leaves a trace.
    await this.session.record({ type: 'intent', ...call, key, tries });
    try {
      return await this.#run(call, tool, args, key);
    } catch (error) {
      if (!(error instanceof LostCallError)) throw error;
      // The intent stays without an ending, as after a crash.
      if (tool.effect === 'write') this.#ledger.askOutcome({ ...call, key, tries }, error.message);
      throw new AttemptFailure(`${tool.name} may or may not have run: ${error.message}`);
    }
  }

  async #run(call: Call, tool: Tool, args: unknown, key: string): Promise<CallEnding> {
    const { files } = this.session;
    const restoring = files.restore();
    if (restoring) await restoring;
    return tool.changesWorkspace
      ? files.change((capture) => this.#runTool(call, tool, args, key, capture))
      : this.#runTool(call, tool, args, key);
  }

  async #runTool(
    call: Call,
    tool: Tool,
    args: unknown,
    idempotencyKey: string,
    capture?: () => Promise<Entry[] | undefined>,
  ): Promise<CallEnding> {
    const key = needsIntent(tool) ? idempotencyKey : undefined;
    const signal = needsIntent(tool) ? this.session.writeSignal : this.session.signal;

    let value: unknown;
    try {
      const returned: unknown = this.#isSimulated(call)
        ? await (tool.simulate ? tool.simulate(args) : { simulated: true })
        : await tool.run(args, { idempotencyKey, signal });
      value = asStored(`The result of ${tool.name}`, returned);
    } catch (error) {
      // We cut it short, so its error says nothing about what it did.
      if (signal.aborted) throw error;
      if (error instanceof LostCallError && needsIntent(tool)) throw error;
      const cause = shorten(messageOf(error), LIMITS.messageCharacters);
      if (error instanceof TooLargeError) throw new AttemptFailure(cause, 'hopeless');
      return this.#store({
        type: 'tool_error',
        ...call,
        key,
        error: `${tool.name} failed: ${cause}`,
        files: capture && (await capture()),
      });
    }
    return this.#receipt(call, { key, value, files: capture && (await capture()) });
  }

  #receipt(
    call: Call,
    fields: { key?: string; value: unknown; reused?: boolean; files?: Entry[] },
  ): Promise<CallEnding> {
    const ref = `receipt:${this.session.assignment.number}.${++this.#receipts}`;
    const simulated = this.#isSimulated(call) || undefined;
    return this.#store({ type: 'receipt', ...call, ref, ...fields, simulated });
  }

  #isSimulated(call: Call): boolean {
    if (!this.session.assignment.dryRun) return false;
    const tool = this.granted.find(({ name }) => name === call.tool);
    return tool?.effect !== 'read' && !tool?.staysInCopy;
  }

  #deny(call: Call, reason: string, byPerson: boolean): Promise<CallEnding> {
    return this.#store({ type: 'denial', ...call, reason, byPerson });
  }

  async #store(ending: CallEnding): Promise<CallEnding> {
    await this.session.record(ending);
    return ending;
  }
}

/** Any other call may be cut short and made again, without anybody being asked. */
function needsIntent({ effect, isRepeatable }: Tool): boolean {
  return effect !== 'read' && !isRepeatable;
}

function toolCallOf({ tool, args }: Call): ToolCall {
  return { tool, args };
}
