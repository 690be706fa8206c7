import { preview, type RemoteAgent, type Role } from '@reeve/contracts';
import type { Problem } from '@reeve/engine';
import { urlFault } from './url-fault';

const REFUSED_TRANSPORTS: [RegExp, string][] = [
  [/^wss?:/i, 'WebSocket'],
  [/^stdio\b/i, 'stdio'],
];

function addressFault(text: string): string | undefined {
  const [, transport] = REFUSED_TRANSPORTS.find(([scheme]) => scheme.test(text)) ?? [];
  if (transport) return `A2A over ${transport} is not supported. Give the agent's HTTP address.`;

  return urlFault('a2a', text, { example: 'https://agent.example.com', secretsKey: 'headersEnv' });
}

export function checkRemote(name: string, role: Role, remote: RemoteAgent | undefined): Problem[] {
  if (!remote) return [];

  const ownWork = { prompt: role.prompt, handler: role.handler, tools: role.tools[0] };
  const problems = Object.entries(ownWork)
    .filter(([, value]) => value !== undefined)
    .map(([key]) => ({
      path: [key],
      message: `Role ${preview(name)} is a remote agent, which cannot use "${key}". Remove that, or "a2a".`,
    }));
  const message = addressFault(remote.url);
  return message ? [...problems, { path: ['a2a'], message }] : problems;
}
