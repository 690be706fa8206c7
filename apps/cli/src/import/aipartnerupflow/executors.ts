import { canonical, type JsonObject, own } from '@reeve/contracts';
import type { TreeTask } from '@reeve/task-trees';
import type { Entry } from '../entry';
import { knownEndpoint, type ModelChoice, modelNameIn, Models } from '../models';
import { roleNames } from '../names';
import { paragraphsOf, WITHOUT_TOOLS } from '../system';

const LLM = 'llm_executor';
const LLM_PROMPT =
  'Continue the conversation under "messages" in your inputs. The other inputs hold the results of earlier tasks.';

const NEAREST_TOOLS = { rest_executor: 'http.request', command_executor: 'command.run' };

/** LiteLLM puts the provider before the model, and means OpenAI without one. */
function modelOf(entry: Entry): ModelChoice {
  const name = modelNameIn(entry);
  const [provider = '', ...rest] = name?.split('/') ?? [];
  const endpoint = rest.length > 0 ? knownEndpoint(provider) : undefined;
  if (endpoint) return { ...endpoint, model: rest.join('/') };

  if (name === undefined || /^(gpt-|o\d)/.test(name)) return { model: name };
  return { model: name, noAddress: { entry, reason: 'Reeve has no address for this model.' } };
}

function warningOf(executor: string | undefined): string {
  if (executor === undefined) return 'It names no executor, so a model without tools does it.';

  const tool = own(NEAREST_TOOLS, executor);
  const remedy = tool ? `the tool ${tool}` : 'a handler or tools';
  return `The code of ${executor} is not here, so a model without tools stands in. Give its role ${remedy}.`;
}

/** A role for each executor, and for each model that the LLM executor is given. */
export class Executors {
  readonly models = new Models();
  readonly roles: JsonObject = {};
  private readonly names = roleNames();
  private readonly known = new Map<string, string>();

  roleOf({ executor }: TreeTask, written: Entry): string {
    if (executor === LLM) {
      const model = this.models.use(modelOf(written.get('inputs').get('model')));
      return this.add(LLM, { prompt: LLM_PROMPT, model });
    }

    written.warn(warningOf(executor));
    const duty = executor === undefined ? 'Do the task.' : `Do the task in place of ${executor}.`;
    return this.add(executor ?? 'worker', { prompt: paragraphsOf(duty, WITHOUT_TOOLS) });
  }

  private add(executor: string, role: JsonObject): string {
    const key = canonical([executor, role]);
    const name = this.known.get(key) ?? this.names.claim(executor);
    this.known.set(key, name);
    this.roles[name] = role;
    return name;
  }
}
