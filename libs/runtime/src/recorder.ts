import type { FileEntry, RefusalKind, ToolCall } from '@reeve/contracts';
import type { CallEnding } from '@reeve/engine';
import type { Returned } from './attachments/returned';
import { permitForTool } from './permits';
import { failureOfTool, needsIntent, runTool, type Invocation, type ToolFailure } from './run-tool';
import type { Session } from './session';
import type { GrantedTool } from './toolbox';
import type { Capture } from './workspace';

/**
 * Who wrote a call: a model, a handler or the runtime, or a `tool` task. `relay` is a handler that
 * acts on its model's tool call, and may have added values of its own.
 */
export type Caller = 'model' | 'relay' | 'code' | 'task';

/** Whether a model reads how the call ends, and can correct it. */
export function answersToModel(caller: Caller): boolean {
  return caller === 'model' || caller === 'relay';
}

/** A call that its grant allows. */
export interface Call extends Invocation {
  tool: GrantedTool;
  /** As the journal names it. */
  record: ToolCall & { id: string; isForCheck?: boolean; receivedAs?: string };
  signature: string;
  caller: Caller;
}

/** How one run of a tool ended, and what it changed in the copy of the workspace. */
export type Ran = { files?: FileEntry[] } & (
  (Returned & { reused?: boolean; leftFiles?: string }) | (ToolFailure & { didNothing?: boolean })
);

/** Runs tools, and stores in the journal how their calls end. */
export class Recorder {
  #receipts: number;

  constructor(private readonly session: Session) {
    this.#receipts = session.journal.receiptsIssued;
  }

  /** `store` runs within the change, so that the journal has changes in the order that they were made. */
  async run<T>(call: Call, store: (ran: Ran) => Promise<T>): Promise<T> {
    const { files } = this.session;
    const restoring = files.restore();
    if (restoring) await restoring;
    if (call.tool.effect !== 'read' && !needsIntent(call.tool)) await this.session.flush();

    const runAndStore = async (capture?: Capture): Promise<T> => {
      const ran = await this.#runTool(call);
      if (!capture) return store(ran);
      const changed = { ...ran, files: await capture() };
      const isBound = 'value' in changed && needsIntent(call.tool);
      return store(isBound ? { ...changed, leftFiles: files.fingerprint } : changed);
    };
    return call.tool.changesWorkspace ? files.change(runAndStore) : runAndStore();
  }

  /** A read that leaves the copy of the workspace where the replay of the journal has it. */
  async read(call: Call): Promise<CallEnding> {
    await permitForTool(this.session, call.tool.name);
    return this.end(call, await this.#runTool(call));
  }

  end({ record, tool, key }: Call, ran: Ran): Promise<CallEnding> {
    const traces = { key: needsIntent(tool) ? key : undefined, isRepeatable: tool.isRepeatable };
    if ('error' in ran) {
      const { isDeclined, ...failure } = ran;
      return this.#store({ type: 'tool_error', ...record, ...failure, ...traces }, tool);
    }
    const ref = `receipt:${this.session.assignment.number}.${++this.#receipts}`;
    const simulated = tool.isSimulated;
    return this.#store({ type: 'receipt', ref, simulated, ...record, ...ran, ...traces }, tool);
  }

  deny(record: Call['record'], reason: string, byPerson: boolean): Promise<CallEnding> {
    return this.#store({ type: 'denial', ...record, reason, byPerson });
  }

  refuse({ record }: Call, refused: { refusal: RefusalKind; reason: string }): Promise<CallEnding> {
    const redacted = this.session.redaction.within(refused.reason);
    return this.#store({ type: 'denial', ...record, ...refused, byPerson: false, redacted });
  }

  async #runTool(call: Call): Promise<Ran> {
    const { session } = this;
    const { tool, args } = call.record;
    return judged(call, await session.life.waitFor(tool, runTool(session, call), args));
  }

  /** `ran` is the tool, if it did. */
  async #store(ending: CallEnding, ran?: GrantedTool): Promise<CallEnding> {
    const hadEffect = ran !== undefined && (ran.effect !== 'read' || needsIntent(ran));
    await (hadEffect ? this.session.record(ending) : this.session.recordSoon(ending));
    return ending;
  }
}

/** In a `tool` task nobody reads an exit code or a status, so a bad one is an error. */
function judged({ tool, caller }: Call, ran: Ran): Ran {
  const failure = caller === 'task' && 'value' in ran ? tool.failureIn?.(ran.value) : undefined;
  return failure ? { error: failureOfTool(tool, failure.message), isFinal: !failure.mayPass } : ran;
}
