import { own, required, type LoadedTeam, type Tool } from '@reeve/contracts';
import type { Caller, Server } from './server';

/** A process's MCP servers. Nothing is started, and the SDK is not loaded, before one is asked for. */
export class Servers {
  readonly #servers = new Map<string, Server>();

  constructor(private readonly today: LoadedTeam) {}

  async toolsOf(name: string, caller: Caller): Promise<Tool[]> {
    const { Server } = await import('./server');
    const settings = required(own(this.today.mcp, name), `MCP server ${name}`);
    const server = this.#servers.get(name) ?? new Server(name, settings, this.today);
    this.#servers.set(name, server);
    return server.toolsFor(caller);
  }

  /** A process need not call this before it ends: its servers end with it. */
  close(): void {
    for (const server of this.#servers.values()) server.close();
  }
}
