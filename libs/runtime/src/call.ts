import {
  asStored,
  copyOf,
  isObject,
  LIMITS,
  signatureOf,
  UnknownPlaceholderError,
  type JsonObject,
  type MediaPart,
  type ToolCall,
} from '@reeve/contracts';
import { denialOf, type CallEnding } from '@reeve/engine';
import { AttemptFailure, CallError } from './errors';
import { KnownWrites } from './known-writes';
import { permitForTool } from './permits';
import { approvalOwed, denialByPerson } from './questions';
import { receivedArgs } from './received-args';
import { Recorder, type Call, type Caller } from './recorder';
import { CallRules } from './rules/call-rules';
import { needsIntent } from './run-tool';
import type { Session } from './session';
import type { GrantedTool, Toolbox } from './toolbox';
import { traceToolCall } from './tracing';
import { makeWrite, type CallPath } from './write';

export interface Called {
  ref: string;
  value: unknown;
  media?: MediaPart[];
}

/** Only the tool gets `unmasked`: a handler may have put a secret there. */
type Request = ToolCall & { id: string; signature: string; caller: Caller; unmasked: JsonObject };

/** The arguments, with the real value for each placeholder. */
function argumentsOf(session: Session, tool: string, given: unknown): JsonObject {
  const { redaction, secrets, assignment } = session;
  const what = `The arguments of ${tool}`;
  let args = asStored(what, given);
  try {
    if (redaction.isOn) args = asStored(what, redaction.reveal(args));
  } catch (error) {
    throw error instanceof UnknownPlaceholderError
      ? new CallError(error.message, 'invalid')
      : error;
  }
  if (!isObject(args)) throw new CallError(`${what} must be an object.`, 'invalid');
  // An undo must name the very thing that was written. Another call may only be quoting a masked text.
  const mask = secrets.maskIn(args, assignment.isUndo ? 'anywhere' : 'alone');
  if (mask !== undefined) {
    const message = `${mask} only masks a secret, so ${tool} would get a wrong value. A tool must read a secret itself.`;
    throw new CallError(message, 'invalid');
  }
  redaction.learn(args);
  return args;
}

function saidIn(ending: CallEnding): unknown {
  if (ending.type === 'receipt') return ending.value;
  return ending.type === 'denial' ? ending.reason : ending.error;
}

function callOf(request: Request, key: string, tool: GrantedTool, args: unknown): Call {
  const { signature, caller, unmasked, ...record } = request;
  const effect = tool.effectOf?.(args) ?? tool.effect;
  return { record, signature, caller, key, args, tool: { ...tool, effect } };
}

/** A key that the tool never gets, or a default that is spelled out, makes no other write. */
function asReceived({ secrets }: Session, call: Call, given: JsonObject): Call {
  const { record, tool } = call;
  const args = secrets.mask(receivedArgs(tool.input, given, call.args));
  const signature = signatureOf({ tool: record.tool, args });
  if (signature === call.signature) return call;
  return { ...call, signature, record: { ...record, receivedAs: signature } };
}

/** The one path to a tool: grant, rules, approval, intent, run, receipt. */
export class Calls {
  readonly #path: CallPath;
  /** By tool, over all attempts at the task. */
  readonly #made: Map<string, number>;
  /** By signature: how many such calls there have been, and the latest. */
  readonly #alike = new Map<string, { count: number; latest: Promise<unknown> }>();
  #calls = 0;

  constructor(
    private readonly session: Session,
    readonly toolbox: Toolbox,
  ) {
    const recorder = new Recorder(session);
    const rules = new CallRules(session, recorder);
    this.#path = { session, known: new KnownWrites(session), rules, recorder };
    this.#made = new Map(session.assignment.handover.callsMade);
    for (const [tool, calls] of session.journal.callsMade) this.#count(tool, calls);
  }

  async call(tool: string, given: unknown, caller: Caller): Promise<Called> {
    this.session.life.throwIfOver();
    if (++this.#calls > LIMITS.callsPerAttempt) {
      throw new AttemptFailure(
        `An attempt may make ${LIMITS.callsPerAttempt} calls. Split the task.`,
        'hopeless',
      );
    }
    const unmasked = argumentsOf(this.session, tool, given);
    const args = this.session.secrets.mask(unmasked);

    // Identical calls go one after another, since each one's key depends on how the last one ended.
    const signature = signatureOf({ tool, args });
    const before = this.#alike.get(signature);
    const count = (before?.count ?? 0) + 1;
    const request = { id: `${signature}.${count}`, tool, args, signature, caller, unmasked };
    const ended = Promise.resolve(before?.latest).then(() => this.#end(request));
    this.#alike.set(signature, { count, latest: ended.catch(() => undefined) });

    const ending = await ended;
    this.session.answers.push(saidIn(ending));
    if (ending.type === 'denial') {
      throw new CallError(ending.reason, ending.refusal ? 'declined' : 'denied');
    }
    if (ending.type === 'tool_error') {
      throw new CallError(ending.error, ending.isFinal ? 'declined' : 'failed');
    }
    return { ref: ending.ref, value: ending.value, media: ending.media };
  }

  /** A call that the journal already holds ends as it did then, unless it is a read that went stale. */
  async #end(request: Request): Promise<CallEnding> {
    const { session, known: writes } = this.#path;
    const { id, tool, args, signature } = request;
    const key = this.toolbox.find(tool)?.keyOf?.(args) ?? writes.keyOf(signature);
    writes.meet(tool, key);

    const replayed = session.journal.endings.get(id);
    if (replayed) await session.files.restore(replayed);
    const again = session.journal.staleReads.has(id) ? await this.#reread(request, key) : undefined;
    const ending =
      again ?? replayed ?? (await traceToolCall(session, request, () => this.#make(request, key)));
    writes.hear(signature, key, ending);
    return ending;
  }

  async #make(request: Request, key: string): Promise<CallEnding> {
    const { signature, caller, unmasked, ...record } = request;
    const { session, known, recorder } = this.#path;
    const { team, assignment, tools } = session;
    const tool = this.toolbox.find(record.tool);
    const parsed = await tool?.parse(copyOf(unmasked));
    session.life.throwIfOver();

    // Nothing is awaited from here until the call is counted, so parallel calls cannot share a place.
    const earlier = known.get(key);
    const denial =
      denialOf(team, assignment, record, earlier ? undefined : this.#made) ??
      this.toolbox.whyWithheld(record.tool);
    if (denial !== undefined || !tool || !parsed) {
      const lack = tools.has(record.tool) ? 'is no longer granted to this role' : 'does not exist';
      return recorder.deny(record, denial ?? `${record.tool} ${lack}.`, false);
    }
    if ('problem' in parsed) {
      throw new CallError(
        `The arguments of ${record.tool} are not valid: ${parsed.problem}`,
        'invalid',
      );
    }
    const asked = { key, tries: earlier?.tries ?? 0, ...record };
    const refusal = denialByPerson(session, asked);
    if (refusal !== undefined) return recorder.deny(record, refusal, true);
    if (!earlier) this.#count(record.tool);

    const call = callOf(request, key, tool, parsed.args);
    const ending = await (needsIntent(call.tool)
      ? session.life.letFinish(makeWrite(this.#path, asReceived(session, call, unmasked)))
      : this.#run(call));
    // A call that was refused leaves its place to the corrected one.
    if (ending.type === 'denial' && !earlier) this.#count(record.tool, -1);
    return ending;
  }

  async #run(call: Call): Promise<CallEnding> {
    const { session, rules, recorder } = this.#path;
    if (call.tool.readsContext) return recorder.run(call, (ran) => recorder.end(call, ran));

    const screening = await rules.screen(call);
    if ('refusal' in screening) return recorder.refuse(call, screening);

    session.life.throwIfOver();
    const need = approvalOwed(session, call, 0);
    if (need) session.life.suspend(need);
    await permitForTool(session, call.tool.name);
    return recorder.run(call, (ran) => recorder.end(call, ran));
  }

  /** It was granted and approved the first time. Gives nothing for what a wait cannot change. */
  async #reread(request: Request, key: string): Promise<CallEnding | undefined> {
    const tool = this.toolbox.find(request.tool);
    if (!tool || tool.staysInCopy) return undefined;
    const parsed = await tool.parse(copyOf(request.unmasked));
    const call = 'args' in parsed ? callOf(request, key, tool, parsed.args) : undefined;
    if (call?.tool.effect !== 'read') return undefined;
    return traceToolCall(this.session, request, () => this.#path.recorder.read(call));
  }

  #count(tool: string, calls = 1): void {
    this.#made.set(tool, (this.#made.get(tool) ?? 0) + calls);
  }
}
