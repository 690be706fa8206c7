// Offers the context of one request to the Python function that serves it.
import { Attachment, type CallCheckContext, type HandlerContext } from '@reeve/contracts';
import type { JsonObject } from '@reeve/contracts';
import type { Question } from '../protocol';

type Context = Partial<HandlerContext & CallCheckContext>;

const FACTS = ['assignment', 'receipts', 'tools', 'workspace', 'model', 'mcp'] as const;

interface Step {
  resolve(value: unknown): void;
  reject(error: Error): void;
  recorded: Promise<unknown>;
}

export class RemoteContext {
  /** By question. The runtime tells by an error's class whether another attempt can help. */
  readonly #errors = new Map<unknown, unknown>();
  /** By question, the steps whose function Python is running. */
  readonly #steps = new Map<unknown, Step>();

  constructor(private readonly context: Context) {}

  readonly serve = async (question: Question): Promise<unknown> => {
    try {
      return await this.#answer(question);
    } catch (error) {
      this.#errors.set(question.id, error);
      throw error;
    }
  };

  errorOf(question: unknown): unknown {
    return this.#errors.get(question);
  }

  close(): void {
    for (const step of this.#steps.values()) step.reject(new Error('Its handler has ended.'));
  }

  #member<Name extends keyof Context>(name: Name): NonNullable<Context[Name]> {
    const member = this.context[name];
    if (member === undefined) throw new Error(`The context of this function has no "${name}".`);
    return member;
  }

  async #answer({ id, method, params }: Question): Promise<unknown> {
    const fact = FACTS.find((name) => name === params.name);
    if (method === 'get' && fact) return this.#member(fact);
    if (method === 'call' || method === 'read') {
      return this.#member(method)(String(params.tool), params.args as JsonObject);
    }
    if (method === 'readAttachment') {
      const bytes = await this.#member(method)(Attachment.parse(params.attachment));
      return Buffer.from(bytes).toString('base64');
    }
    if (method === 'beginStep') return this.#beginStep(id, String(params.name));
    if (method === 'endStep') return this.#endStep(params);
    throw new Error(`A context has no "${method}".`);
  }

  /** Gives the recorded value, or else the id under which Python is to bring one. */
  #beginStep(id: string, name: string): Promise<{ value: unknown } | { step: string }> {
    return new Promise((answer, fail) => {
      const recorded: Promise<unknown> = this.#member('step')(name, async () => {
        // Until `recorded` is set.
        await Promise.resolve();
        return new Promise((resolve, reject) => {
          this.#steps.set(id, { resolve, reject, recorded });
          answer({ step: id });
        });
      });
      // As an `await` would, or a step that Python has given up would count as one that it forgot.
      Promise.resolve(recorded).then((value = null) => answer({ value }), fail);
    });
  }

  async #endStep({ step: id, value, error }: JsonObject): Promise<{ value: unknown }> {
    const step = this.#steps.get(id);
    this.#steps.delete(id);
    if (!step) throw new Error('This step was not begun.');
    if (typeof error === 'string') step.reject(new Error(error));
    else step.resolve(value);
    return { value: (await step.recorded) ?? null };
  }
}
