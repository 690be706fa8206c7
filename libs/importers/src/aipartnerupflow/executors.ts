import { canonical, type JsonObject, own, toMs } from '@reeve/contracts';
import type { TreeTask } from '@reeve/task-trees';
import type { SourceValue } from '../source-value';
import { knownEndpoint, type ModelChoice, modelNameIn, Models } from '../models';
import { roleNames } from '../names';
import { paragraphsOf, WITHOUT_TOOLS } from '../system';
import type { Call } from './calls';
import { type Crew, CREW_ENVIRONMENT, CREW_PROGRAM, CREW_PROGRAM_FILE } from './crew';

const LLM = 'llm_executor';
const LLM_PROMPT =
  'Continue the conversation under "messages" in your inputs. The other inputs hold the results of earlier tasks.';

const USUAL_TIMEOUT = { 'http.request': '30s', 'command.run': '10m' };
const NEAREST_TOOLS = { rest_executor: 'http.request', command_executor: 'command.run' };

/** LiteLLM puts the provider before the model, and means OpenAI without one. */
function modelOf(entry: SourceValue): ModelChoice {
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
  const lack = tool ? 'Its address or command' : `The code of ${executor}`;
  return `${lack} is not here, so a model without tools stands in. Give its role ${remedy}.`;
}

/** A role for each executor, and for each model that the LLM executor is given. */
export class Executors {
  readonly models = new Models();
  readonly roles: JsonObject = {};
  /** The settings of built-in tools. */
  readonly tools: Partial<Record<Call['tool'], { hosts?: string[]; timeout?: string }>> = {};
  readonly files: Record<string, string> = {};
  private readonly names = roleNames();
  private readonly known = new Map<string, string>();

  roleOf({ executor }: TreeTask, written: SourceValue): string {
    if (executor === LLM) {
      const model = this.models.use(modelOf(written.get('inputs').get('model')));
      return this.add(LLM, { prompt: LLM_PROMPT, model });
    }

    written.warn(warningOf(executor));
    const duty = executor === undefined ? 'Do the task.' : `Do the task in place of ${executor}.`;
    return this.add(executor ?? 'worker', { prompt: paragraphsOf(duty, WITHOUT_TOOLS) });
  }

  /** All calls of a tool share its `timeout`, so it gets the longest. */
  roleOfCall(executor: string, { tool, host, timeout }: Call): string {
    const settings = (this.tools[tool] ??= {});
    if (host !== undefined) settings.hosts = [...new Set([...(settings.hosts ?? []), host])];
    if (timeout && toMs(timeout) > toMs(settings.timeout ?? USUAL_TIMEOUT[tool])) {
      settings.timeout = timeout;
    }
    return this.add(executor, { tools: [tool] });
  }

  roleOfCrew({ text, model }: Crew): string {
    const name = this.names.unique('crew');
    Object.assign(this.files, { [CREW_PROGRAM_FILE]: CREW_PROGRAM, [`${name}.json`]: text });
    this.roles[name] = {
      command: ['python', CREW_PROGRAM_FILE, `${name}.json`],
      model: this.models.use(model ? modelOf(model) : {}),
      env: CREW_ENVIRONMENT,
      timeout: '10m',
    };
    return name;
  }

  private add(executor: string, role: JsonObject): string {
    const key = canonical([executor, role]);
    const name = this.known.get(key) ?? this.names.unique(executor);
    this.known.set(key, name);
    this.roles[name] = role;
    return name;
  }
}
