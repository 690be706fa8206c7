import type { JsonObject } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import { endpointOf, modelNameIn, type ModelChoice, type Models } from '../models';
import { roleNames } from '../names';
import { addressIn } from '../secrets';
import { paragraphsOf, unless, WITHOUT_TOOLS } from '../system';
import { AGENT_PROGRAM, AGENT_PROGRAM_FILE, programRoleOf } from './program';
import type { Toolsets } from './toolsets';

const DEFAULT_RETRIES = 3;
const DEFAULT_TIMEOUT = '60s';

export function modelOf(entry: SourceValue): ModelChoice {
  if (typeof entry.value === 'string') return { model: modelNameIn(entry) };

  const provider = entry.get('provider', 'platform');
  return {
    ...endpointOf(provider, entry.get('base_url', 'url'), entry.get('apikey_name')),
    model: modelNameIn(entry.get('model_name', 'model')),
    maxOutputTokens: entry.get('max_tokens').count() || undefined,
  };
}

function isOfKnownType(agent: SourceValue): boolean {
  return ['internal', 'external'].includes(agent.get('type').text()?.toLowerCase() ?? 'internal');
}

/** Turns CUGA's agents into roles. */
export class Agents {
  readonly roles: JsonObject = {};
  readonly files: Record<string, string> = {};
  private readonly names = roleNames();

  constructor(
    private readonly models: Models,
    private readonly toolsets: Toolsets,
    /** What holds for every remote agent. */
    private readonly communication: SourceValue,
  ) {}

  add(agent: SourceValue): void {
    const written = agent.get('name');
    const name = this.names.unique(written.requiredText(), written);
    const description = agent.get('description').text();
    if (!isOfKnownType(agent)) {
      agent.get('type').warn('Reeve does not know this type, so only the other keys were read.');
    }
    this.roles[name] = {
      description,
      ...(this.remote(agent) ?? this.program(agent) ?? this.local(agent, name)),
    };
  }

  private remote(agent: SourceValue): JsonObject | undefined {
    const type = agent.get('type');
    const isExternal = type.text()?.toLowerCase() === 'external';
    const direct = agent.get('a2a_protocol');
    const protocol = direct.isGiven ? direct : agent.get('config').get('a2a_protocol');
    if (!protocol.isGiven) {
      if (isExternal) type.warn('It has no a2a_protocol, so a model stands in for it.');
      return undefined;
    }
    if (protocol.get('enabled').flag() === false) {
      protocol.lose('It is switched off, so a model plays this agent.');
      return undefined;
    }

    const endpoint = protocol.get('endpoint');
    const scheme = /^wss?:/i.test(String(endpoint.value)) ? 'websocket' : undefined;
    const usual = this.communication.get('type').text();
    const transport = (protocol.get('transport').text() ?? scheme ?? usual ?? 'http').toLowerCase();
    if (!['http', 'https', 'sse'].includes(transport)) {
      protocol.lose(
        `Reeve does not speak A2A over ${transport}, so a model stands in. Serve the agent over HTTP, and give its role "a2a".`,
      );
      return undefined;
    }

    const url = addressIn(endpoint);
    if (url === undefined) {
      protocol.lose('Its endpoint is no http or https address, so a model stands in.');
      return undefined;
    }

    const usualTimeout = this.communication.get('timeout').seconds();
    const timeout = protocol.get('timeout').seconds() ?? usualTimeout;
    const policy = this.communication.get('retry_policy');
    const retries = unless(DEFAULT_RETRIES, policy.get('max_retries').count());
    return {
      a2a: retries === undefined ? url : { url, retries },
      timeout: unless(DEFAULT_TIMEOUT, timeout),
    };
  }

  private program(agent: SourceValue): JsonObject | undefined {
    const role = programRoleOf(agent.get('import_from'));
    if (role) this.files[AGENT_PROGRAM_FILE] = AGENT_PROGRAM;
    return role;
  }

  private local(agent: SourceValue, name: string): JsonObject {
    const remedy = 'Give its role tools from a module or an MCP server.';
    agent.get('tools').lose(`The code of these tools is not here. ${remedy}`);
    agent
      .get('import_from')
      .lose('This names no Python object, so a model without tools stands in for it.');

    const apps = ['apps', 'mcp_servers'].flatMap((key) => agent.get(key).list());
    const tools = [...new Set(apps.flatMap((app) => this.toolsets.grantsOf(app)))];
    const instructions =
      agent.get('special_instructions').text() ??
      paragraphsOf(`You are ${name}.`, agent.get('description').text());
    const needs = agent.get(
      'apps',
      'tools',
      'mcp_servers',
      'import_from',
      'a2a_protocol',
      'config',
    );
    const isStandIn = (needs.isGiven || !isOfKnownType(agent)) && tools.length === 0;

    const model = agent.get('model');
    return {
      prompt: paragraphsOf(instructions, isStandIn ? WITHOUT_TOOLS : undefined),
      model: model.isGiven ? this.models.use(modelOf(model)) : undefined,
      tools,
    };
  }
}
