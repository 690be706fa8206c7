// The executors that are one call of a built-in tool.
import { isObject, stringifyJson, type JsonObject } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import { addressIn, bodyWithoutSecrets, withoutCredentials, withoutSecrets } from '../secrets';

export interface Call {
  tool: 'http.request' | 'command.run';
  inputs: JsonObject;
  /** In seconds, as a duration. */
  timeout?: string;
  host?: string;
}

function pairsOf(entry: SourceValue): [string, string][] {
  const given = isObject(entry.value) ? withoutSecrets(entry.take(), entry) : {};
  return Object.entries(given as JsonObject).flatMap(([name, value]) =>
    [value ?? ''].flat().map((item): [string, string] => {
      return [name, typeof item === 'string' ? item : stringifyJson(item)];
    }),
  );
}

function bodyOf(inputs: SourceValue): { body?: string; type?: string } {
  const [json, data] = [inputs.get('json'), inputs.get('data')];
  if (json.value !== undefined && json.value !== null) {
    return { body: stringifyJson(withoutSecrets(json.take(), json)), type: 'application/json' };
  }
  if (!isObject(data.value)) {
    return { body: data.isGiven ? bodyWithoutSecrets(String(data.take()), data) : undefined };
  }
  const body = new URLSearchParams(pairsOf(data)).toString();
  return { body, type: 'application/x-www-form-urlencoded' };
}

function requestOf(inputs: SourceValue): Call | undefined {
  const address = addressIn(inputs.get('url'));
  if (address === undefined) return undefined;
  const url = new URL(address);
  for (const pair of pairsOf(inputs.get('params'))) url.searchParams.append(...pair);

  const method = inputs.get('method').text()?.toUpperCase() ?? 'GET';
  const headers = pairsOf(inputs.get('headers'));
  const { body, type } = ['GET', 'HEAD'].includes(method) ? {} : bodyOf(inputs);
  if (type && !headers.some(([name]) => name.toLowerCase() === 'content-type')) {
    headers.push(['Content-Type', type]);
  }
  inputs.get('auth').lose('This was left out. Give http.request the header under "headersEnv".');

  const given = { url: withoutCredentials(url.href, inputs.get('params')), method, body };
  return {
    tool: 'http.request',
    inputs: headers.length > 0 ? { ...given, headers: Object.fromEntries(headers) } : given,
    host: url.host,
  };
}

function commandOf(inputs: SourceValue): Call | undefined {
  const command = inputs.get('command').text();
  if (command === undefined) return undefined;
  inputs.get('command').warn("This runs with no sandbox, in the run's own folder. Read it first.");
  return { tool: 'command.run', inputs: { command } };
}

/** Nothing for another executor, or if the address or command comes from a dependency. */
export function callOf(executor: string | undefined, inputs: SourceValue): Call | undefined {
  const read = executor === 'rest_executor' ? requestOf : commandOf;
  const call = /^(rest|command)_executor$/.test(executor ?? '') ? read(inputs) : undefined;
  return call && { ...call, timeout: inputs.get('timeout').seconds() };
}
