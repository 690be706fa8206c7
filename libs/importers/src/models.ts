import {
  canonical,
  DEFAULT_MODEL,
  type Endpoint,
  EnvName,
  type JsonObject,
  own,
  PROVIDERS,
} from '@reeve/contracts';
import type { SourceValue } from './source-value';
import { Names } from './names';
import { addressIn } from './secrets';

const OPENAI_KEY = 'OPENAI_API_KEY';

export interface ModelChoice extends Endpoint {
  model?: string;
  temperature?: number;
  maxOutputTokens?: number;
  /** Why there is no `baseUrl`, where its absence must not be taken to mean OpenAI. */
  noAddress?: { entry: SourceValue; reason: string };
}

export function knownEndpoint(provider: string): Endpoint | undefined {
  return own(PROVIDERS, provider.toLowerCase());
}

/** The endpoint of the provider that an entry names, unless the files give an address or a key. */
export function endpointOf(
  provider: SourceValue,
  address?: SourceValue,
  key?: SourceValue,
): ModelChoice {
  const name = provider.text();
  const known = name === undefined ? undefined : knownEndpoint(name);
  const apiKeyEnv = (key && keyVariableIn(key)) ?? known?.apiKeyEnv;

  function unknown(entry: SourceValue, reason: string): ModelChoice {
    return { apiKeyEnv, noAddress: { entry, reason } };
  }

  if (address?.isGiven) {
    const baseUrl = addressIn(address);
    if (baseUrl === undefined) return unknown(address, 'This is no http or https address.');
    return { baseUrl, apiKeyEnv };
  }
  if (known) return { baseUrl: known.baseUrl, apiKeyEnv };
  if (name !== undefined) return unknown(provider, 'Reeve has no address for this provider.');
  if (key && !isOpenAiOrNone(apiKeyEnv)) return unknown(key, 'No provider is named for this key.');
  return { apiKeyEnv };
}

export function modelNameIn(entry: SourceValue): string | undefined {
  const name = entry.text();
  if (name === undefined || !/[{}]/.test(name)) return name;
  entry.warn('This is a variable, not a name. Set REEVE_MODEL.');
  return undefined;
}

function keyVariableIn(entry: SourceValue): string | undefined {
  const name = entry.text();
  if (name === undefined || EnvName.safeParse(name).success) return name;
  entry.warn('This is not the name of a variable, so it was left out. Set apiKeyEnv.');
  return undefined;
}

function isOpenAiOrNone(key: string | undefined): boolean {
  return key === undefined || key === OPENAI_KEY;
}

/** The team's `models`. The first that is used becomes the default. */
export class Models {
  private readonly used = new Map<string, [name: string, settings: JsonObject]>();
  private readonly names = new Names('model');
  private readonly addressVariables = new Map<string, string>();

  /** What to write as a role's `model`: nothing for the default. */
  use(choice: ModelChoice): string | undefined {
    const settings = this.settingsOf(choice);
    const key = canonical(settings);
    const wanted = this.used.size === 0 ? DEFAULT_MODEL : (choice.model ?? 'unnamed');
    const name = this.used.get(key)?.[0] ?? this.names.unique(wanted);
    this.used.set(key, [name, settings]);
    return name === DEFAULT_MODEL ? undefined : name;
  }

  written(): JsonObject {
    return Object.fromEntries(
      this.used.size > 0 ? this.used.values() : [[DEFAULT_MODEL, this.settingsOf({})]],
    );
  }

  private settingsOf(choice: ModelChoice): JsonObject {
    return {
      // Without a name the model is switched off, and `reeve check` says so.
      model: `\${REEVE_MODEL:-${choice.model ?? ''}}`,
      ...this.endpointSettingsOf(choice),
      temperature: choice.temperature,
      maxOutputTokens: choice.maxOutputTokens,
    };
  }

  private endpointSettingsOf({ baseUrl = '', apiKeyEnv, noAddress }: ModelChoice): Endpoint {
    if (noAddress) {
      const variable = this.addressVariableFor(noAddress.entry, apiKeyEnv);
      noAddress.entry.warn(`${noAddress.reason} Set ${variable} to an OpenAI-compatible address.`);
      // No default, since an empty address means OpenAI.
      return { baseUrl: `\${${variable}}`, apiKeyEnv };
    }

    const key = baseUrl === '' ? (apiKeyEnv ?? OPENAI_KEY) : apiKeyEnv;
    // OPENAI_BASE_URL may be set for other reasons, and must not draw another provider's key there.
    const variable = isOpenAiOrNone(key) ? 'OPENAI_BASE_URL' : 'REEVE_BASE_URL';
    return { baseUrl: `\${${variable}:-${baseUrl}}`, apiKeyEnv: key };
  }

  /** One for each unknown server: a variable that has to be set must not move other models too. */
  private addressVariableFor(entry: SourceValue, apiKeyEnv: string | undefined): string {
    const server = canonical({ written: entry.value, apiKeyEnv });
    const next = `REEVE_BASE_URL_${this.addressVariables.size + 1}`;
    const variable = this.addressVariables.get(server) ?? next;
    this.addressVariables.set(server, variable);
    return variable;
  }
}
