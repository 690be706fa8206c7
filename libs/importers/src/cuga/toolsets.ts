import { canonical, isObject, type JsonObject } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import { Names } from '../names';
import { addressIn, argumentsIn } from '../secrets';
import type { Registry } from './registry';

type Section = 'mcp' | 'openapi';

function mcpSettingsOf(server: SourceValue): JsonObject | undefined {
  const transport = server.get('transport');
  const url = addressIn(server.get('url'));
  if (url !== undefined) {
    const spoken = transport.text()?.toLowerCase();
    return { url, transport: spoken && (spoken === 'sse' ? 'sse' : 'http') };
  }

  const command = server.get('command').text();
  if (command === undefined) return undefined;
  transport.oneOf('stdio');

  const env = server.get('env');
  const passEnv = env.pairs().map(([variable]) => variable);
  env.lose('The values were left out. Set these variables where the worker runs.');
  return { command, args: argumentsIn(server.get('args')), passEnv };
}

function apiSettingsOf(app: SourceValue): JsonObject | undefined {
  const spec = addressIn(app.get('url'));
  return spec === undefined || app.get('tools').isGiven ? undefined : { spec };
}

function headersEnvOf(auth: SourceValue, name: string): Record<string, string> | undefined {
  if (!auth.isGiven) return undefined;
  const type = auth.get('type').text()?.toLowerCase() ?? '';
  const isScheme = ['bearer', 'basic'].includes(type);
  const header = isScheme ? 'Authorization' : type === 'header' && auth.get('key').text();
  if (!header) {
    auth.lose('This way to log in was left out. Give the credentials under "headersEnv".');
    return undefined;
  }

  const variable = `${name.replace(/^(?=\d)|-/g, '_').toUpperCase()}_AUTH`;
  const form = isScheme ? `, which starts with "${type === 'basic' ? 'Basic' : 'Bearer'} "` : '';
  auth.lose(`The secret was left out. Set ${variable} to the whole header's value${form}.`);
  return { [header]: variable };
}

/** Gathers the APIs and MCP servers that agents name. */
export class Toolsets {
  readonly sections: Record<Section, JsonObject> = { mcp: {}, openapi: {} };
  /** Their tools start with their names, as the built-in ones do with these. */
  private readonly names = new Names('server', ['workspace', 'command', 'http', 'memory']);
  private readonly known = new Map<string, string>();

  constructor(private readonly registry: Registry) {}

  /** For an item of `apps` or `mcp_servers`: a name in the registry, or a server's own settings. */
  grantsOf(item: SourceValue): string[] {
    const written = isObject(item.value) ? item.get('name') : item;
    const wanted = written.text() ?? 'server';
    const own = isObject(item.value) ? mcpSettingsOf(item) : undefined;
    const app = own ? { entry: item, isMcp: true } : this.registry.find(wanted);
    const settings = own ?? (app && (app.isMcp ? mcpSettingsOf : apiSettingsOf)(app.entry));
    if (!app || !settings) {
      item.warn(
        'No address of this app is here. Put CUGA\'s mcp_servers.yaml beside this file and import again, or add the app under "openapi" or "mcp" and grant it.',
      );
      item.take();
      return [];
    }

    const auth = app.entry.get('auth');
    const key = canonical([wanted, settings, auth.value]);
    const name = this.known.get(key) ?? this.names.unique(wanted, written);
    this.known.set(key, name);
    const headersEnv = 'command' in settings ? undefined : headersEnvOf(auth, name);
    this.sections[app.isMcp ? 'mcp' : 'openapi'][name] = { ...settings, headersEnv };
    if (!own) app.entry.get('description').take();

    // The agent's own list is the narrower one.
    const list = [item, app.entry]
      .filter(({ value }) => isObject(value))
      .flatMap((entry) => ['include', 'tools', 'allowed_tools'].map((key) => entry.get(key)))
      .find(({ isGiven, value }) => isGiven || Array.isArray(value));
    const only = list?.texts() ?? ['*'];
    if (only.length === 0) {
      list?.warn(`This list is empty, so no tool is granted. For all of them, grant "${name}.*".`);
    }
    return only.map((tool) => `${name}.${tool.replace(/[^\w.*-]+/g, '_')}`);
  }
}
