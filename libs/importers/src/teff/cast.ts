import { HUMAN, isObject, type JsonObject, type Link } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import { Models } from '../models';
import { roleNames } from '../names';
import { paragraphsOf, WITHOUT_TOOLS } from '../system';
import { modelOf } from './providers';
import type { Step } from './steps';

const AGENTS = ['agent', 'agent_step', 'react_agent'];
const CALLS = ['llm', 'llm_chat'];

/** Python's format strings: a doubled brace, or the name of a value in the state. */
const FORMAT = /\{\{|\}\}|\{(\w+)\}/g;
const PLACEHOLDERS = 'A name in braces stands for the value of that name in your inputs.';

/** A step that a role does. */
export interface Part {
  step: Step;
  role: string;
  /** The slot that it fills. */
  slot: string;
  /** Labels, by the slot that it reads. */
  reads: Map<string, string>;
}

export function sectionsIn(config: SourceValue): Map<string, string> {
  const sections = config.get('sections').pairs();
  return new Map(sections.map(([slot, label]) => [slot, label.text() ?? slot]));
}

export function promptIn(entry: SourceValue): string | undefined {
  const text = entry.text();
  if (/\$\{\w+\}/.test(text ?? '')) {
    entry.warn('teff fills in ${…} from the environment. Here it stays as it is written.');
  }
  return text;
}

/** Settings that only say how teff passes messages between steps. */
export function takeWiring(config: SourceValue): void {
  const key = config.get('messages_key');
  if (key.value === 'messages') key.take();
}

function callPrompt(config: SourceValue, reads: Map<string, string>): string {
  const written = paragraphsOf(promptIn(config.get('system')), promptIn(config.get('prompt')));
  const text = written.replace(FORMAT, (match, slot: string | undefined, offset: number) => {
    if (slot === undefined) return match.charAt(0);
    if (written[offset - 1] !== '$') reads.set(slot, slot);
    return match;
  });
  return paragraphsOf(text, reads.size > 0 ? PLACEHOLDERS : undefined);
}

function agentPrompt(config: SourceValue): string {
  const tools = config.get('use_tools', 'tools');
  const lacksTools = tools.isGiven && tools.value !== false;
  if (lacksTools) {
    const names = tools.list().flatMap(({ value }) => (typeof value === 'string' ? value : []));
    const which = Array.isArray(tools.value) && names.length > 0 ? ` (${names.join(', ')})` : '';
    tools.lose(
      `The code of these tools${which} is not here. Give the role tools from a module or MCP.`,
    );
  } else {
    tools.take();
  }
  return paragraphsOf(promptIn(config.get('system')), lacksTools ? WITHOUT_TOOLS : undefined);
}

function standInPrompt({ kind, whole }: Step): string {
  whole.warn('The code of this step is not here, so a model without tools stands in for it.');
  return paragraphsOf(`Do the work of a "${kind}" step.`, WITHOUT_TOOLS);
}

/** The roles that a workflow's steps become. */
export class Cast {
  readonly models = new Models();
  readonly roles: Record<string, JsonObject> = {};
  readonly schemas: Record<string, JsonObject> = {};
  /** Those of the graphs in a route too, which would otherwise share a role's slot. */
  readonly names = roleNames();
  /** The settings of each role's step. */
  private readonly configs = new Map<string, SourceValue>();

  constructor(readonly root: SourceValue) {}

  modelFor(config: SourceValue): string | undefined {
    return this.models.use(modelOf(config, this.root));
  }

  /** `nameOf` may choose another name for the role than the step's own. */
  add(step: Step, nameOf: (usual: string, slot: string) => string = (usual) => usual): Part {
    const { kind, id, config } = step;
    const slot = config.get('output_key').text() ?? id ?? 'output';
    const wanted = nameOf(id ?? slot, slot);
    const role = this.names.unique(wanted, wanted === id ? step.whole : undefined);

    const reads = sectionsIn(config);
    const input = config.get('input_key').text();
    if (input !== undefined) reads.set(input, input);
    takeWiring(config);

    let prompt: string;
    if (CALLS.includes(kind)) prompt = callPrompt(config, reads);
    else prompt = AGENTS.includes(kind) ? agentPrompt(config) : standInPrompt(step);
    this.roles[role] = { prompt: prompt || `You are ${role}.`, model: this.modelFor(config) };
    this.configs.set(role, config);
    return { step, role, slot, reads };
  }

  tell(role: string, sentence: string): void {
    const prompt = String(this.roles[role]?.prompt);
    if (prompt.includes(sentence)) return;
    this.roles[role] = { ...this.roles[role], prompt: paragraphsOf(prompt, sentence) };
  }

  /** Gives a role the output schema that a reader of its output, or of a field, counts on. */
  demand({ role, field }: { role?: string; field?: string }, type?: 'string' | 'array'): void {
    if (role === undefined) return;
    const schema = this.schemas[role] ?? this.declaredSchemaOf(role);
    this.roles[role] = { ...this.roles[role], output: role };
    if (field === undefined) {
      this.schemas[role] = schema.type === type ? schema : { type };
      return;
    }

    const properties = { ...(schema.properties as Record<string, JsonObject> | undefined) };
    if (type && properties[field]?.type !== type) properties[field] = { type };
    const required = new Set([
      ...(Array.isArray(schema.required) ? schema.required.map(String) : []),
      field,
    ]);
    this.schemas[role] = { ...schema, type: 'object', properties, required: [...required] };
  }

  private declaredSchemaOf(role: string): JsonObject {
    const config = this.configs.get(role);
    config?.get('parse').take();
    const declared = config?.get('json_schema', 'output_type');
    const isSchema =
      isObject(declared?.value) && ['object', 'array'].includes(String(declared.value.type));
    return isSchema ? (declared.take() as JsonObject) : {};
  }

  /** For a gate that no one role comes directly before. It gives the person something to decide on. */
  addHerald(gate: Step): string {
    const role = this.names.unique('request');
    gate.whole.warn(
      `No role comes directly before it, so the role "${role}" first says what is asked.`,
    );
    const prompt = 'Say in a few sentences what is asked for. A person then decides on it.';
    this.roles[role] = { prompt };
    return role;
  }

  /** For a route of which no step is left. */
  addStandIn(route: string, written: SourceValue): string {
    written.warn(`No step of the route "${route}" is left, so a model without tools stands in.`);
    const role = this.names.unique(route);
    this.roles[role] = { prompt: paragraphsOf(`You are ${route}.`, WITHOUT_TOOLS) };
    return role;
  }
}

export function gateOf({ whole, config, question }: Step): Link {
  if (question !== undefined) return { human: question };
  const prompt = promptIn(config.get('prompt'));
  config.get('key').take();
  whole.warn('A person can only approve or deny here, and a denial ends the run.');
  return prompt === undefined ? HUMAN : { human: prompt };
}

export function losePlumbing({ kind, whole }: Step): void {
  whole.lose(`Reeve has no "${kind}" step here, so it is left out. A handler can do its work.`);
}

export function warnOfUnfilled({ step, reads }: Part, filled: ReadonlySet<string>): void {
  const lacking = [...reads.keys()].filter((slot) => !filled.has(slot));
  if (lacking.length > 0) step.whole.warn(`It reads what no role gives it: ${lacking.join(', ')}.`);
}
