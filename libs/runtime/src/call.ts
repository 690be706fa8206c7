import {
  asStored,
  fingerprint,
  isObject,
  LIMITS,
  shorten,
  type Entry,
  type ToolCall,
  type Write,
} from '@reeve/contracts';
import { denialOf, needsApproval, type CallEnding } from '@reeve/engine';
import { AttemptFailure, CallError } from './errors';
import { Ledger } from './ledger';
import { LostCallError } from './mcp/errors';
import { needsIntent, runTool } from './run-tool';
import type { Session } from './session';
import type { GrantedTool, Toolbox } from './toolbox';
import { traceToolCall } from './tracing';
import type { Capture } from './workspace';

interface Call extends ToolCall {
  id: string;
}

/** The one path to a tool: grant, approval, intent, run, receipt. */
export class Calls {
  readonly #ledger: Ledger;
  /** By signature: how many such calls there have been, and the latest. */
  readonly #alike = new Map<string, { count: number; latest: Promise<unknown> }>();
  #calls = 0;

  constructor(
    private readonly session: Session,
    readonly toolbox: Toolbox,
  ) {
    this.#ledger = new Ledger(session);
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
    const tool = this.toolbox.find(call.tool);
    const parsed = await tool?.parse(structuredClone(call.args));
    this.session.throwIfOver();

    // Nothing is awaited from here until the call is counted, so parallel calls cannot share a place.
    const earlier = this.#ledger.writeOf(key);
    const { team, assignment, tools } = this.session;
    const denial =
      denialOf(team, assignment, call, earlier ? undefined : this.#ledger.callsMade) ??
      this.toolbox.whyWithheld(call.tool);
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

    const tries = (earlier?.tries ?? 0) + 1;
    return this.session.asWrite(this.#write(call, tool, parsed.args, key, tries));
  }

  /** How a write that was begun before ends, unless it is to run again. */
  #settleRepeat(call: Call, tool: GrantedTool, earlier: Write): Promise<CallEnding> | undefined {
    const { key, state, error } = earlier;
    if (state === 'done') {
      return this.#receipt(call, tool, { key, value: earlier.value, reused: true });
    }
    if (tool.effect !== 'write') return undefined;
    if (state === 'failed') throw new CallError(error ?? `${call.tool} failed.`, 'failed');

    const ruling = this.#ledger.rulingOnOutcome(earlier);
    if (!ruling) {
      const how = error ? `ended with "${shorten(error, 300)}".` : 'left no receipt.';
      return this.#ledger.askOutcome(earlier, `The same call was begun before and ${how}`);
    }
    if (ruling.choice === 'retry') return undefined;
    return this.#receipt(call, tool, { key, value: ruling.value ?? null, reused: true });
  }

  /** How a call that a person refused ends. It suspends the attempt while nobody has been asked. */
  #seekApproval(call: Call, tool: GrantedTool, key: string): Promise<CallEnding> | undefined {
    const { team, today } = this.session;
    const refusal = this.#ledger.seekApproval(call, key, {
      isWrite: needsIntent(tool),
      isGuarded: needsApproval(team, call) || needsApproval(today.team, call),
    });
    return refusal === undefined ? undefined : this.#deny(call, refusal, true);
  }

  async #write(
    call: Call,
    tool: GrantedTool,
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

  async #run(call: Call, tool: GrantedTool, args: unknown, key: string): Promise<CallEnding> {
    const { files } = this.session;
    const restoring = files.restore();
    if (restoring) await restoring;

    const runAndStore = async (capture?: Capture): Promise<CallEnding> => {
      const ran = await runTool(this.session, tool, args, key);
      const traces = {
        key: needsIntent(tool) ? key : undefined,
        files: capture && (await capture()),
      };
      return 'error' in ran
        ? this.#store({ type: 'tool_error', ...call, ...ran, ...traces })
        : this.#receipt(call, tool, { ...ran, ...traces });
    };
    // Stored within the change, so that the journal has changes in the order that they were made.
    return tool.changesWorkspace ? files.change(runAndStore) : runAndStore();
  }

  #receipt(
    call: Call,
    { isSimulated: simulated }: GrantedTool,
    fields: { key?: string; value: unknown; reused?: boolean; files?: Entry[] },
  ): Promise<CallEnding> {
    const ref = this.#ledger.nextRef();
    return this.#store({ type: 'receipt', ...call, ref, ...fields, simulated });
  }

  #deny(call: Call, reason: string, byPerson: boolean): Promise<CallEnding> {
    return this.#store({ type: 'denial', ...call, reason, byPerson });
  }

  async #store(ending: CallEnding): Promise<CallEnding> {
    await this.session.record(ending);
    return ending;
  }
}
