import { type Principal, relativesOf, userNameOf, usersConfig, usersOf } from '@reeve/bus';
import { type ChildProcess, spawn } from 'node:child_process';
import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { KeptProcess, type Observer } from './kept-process';
import type { BusAccess } from './protocol';

const HOST = '127.0.0.1';
const CONFIG_FILE = 'nats.conf';
const SECRET_FILE = 'secret';

export interface BusOptions {
  team: string;
  natsServer: string;
  lockDescriptor: number;
}

/** nats-server, on the store in the working directory, with a user for each kind of process. */
export class LocalBus {
  readonly ready: Promise<unknown>;
  /** Every password is derived from it, so each stays the same from one start to the next. */
  private readonly secret = storedSecret();
  private readonly rolesByTeam = new Map<string, string[]>();
  private readonly childrenByTeam = new Map<string, string[]>();
  private readonly server: KeptProcess;
  private child?: ChildProcess;
  private configured: Promise<unknown>;
  private onConfigured?: () => void;

  constructor(
    private readonly options: BusOptions,
    observer: Observer,
  ) {
    this.rolesByTeam.set(options.team, []);
    this.writeConfig();
    const program = { name: 'nats-server', spawn: this.spawn.bind(this) };
    this.server = new KeptProcess(program, 0, observer);
    this.ready = this.configured = this.server.ready;
  }

  accessOf(principal: Principal, team = this.options.team): BusAccess {
    const user = userNameOf(team, principal);
    return { url: `nats://${HOST}:${this.server.port}`, user, password: this.passwordOf(user) };
  }

  /** Of the stack's HTTP API. No user has this name, since theirs all hold a dot. */
  get apiToken(): string {
    return this.passwordOf('api');
  }

  /** Resolves once these roles have users. The bus may have started for a command that knew none. */
  admit(roles: string[], team = this.options.team): Promise<void> {
    return this.extend(this.rolesByTeam, team, roles);
  }

  /** Resolves once these teams may start child runs in those, and hear of their ends. */
  async relate(childrenByTeam: Record<string, string[]>): Promise<void> {
    for (const [team, children] of Object.entries(childrenByTeam)) {
      if (children.length > 0) await this.extend(this.childrenByTeam, team, children);
    }
  }

  private async extend(
    byTeam: Map<string, string[]>,
    team: string,
    names: string[],
  ): Promise<void> {
    this.configured = this.configured.then(() => {
      const known = byTeam.get(team);
      if (known && names.every((name) => known.includes(name))) return;
      byTeam.set(team, [...new Set([...(known ?? []), ...names])]);
      this.writeConfig();
      this.child?.kill('SIGHUP');
      return new Promise<void>((done) => (this.onConfigured = done));
    });
    await this.configured;
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  private passwordOf(user: string): string {
    return createHmac('sha256', this.secret).update(user).digest('hex').slice(0, 48);
  }

  private writeConfig(): void {
    const users = [...this.rolesByTeam].flatMap(([team, roles]) =>
      usersOf(team, roles, relativesOf(team, this.childrenByTeam)),
    );
    const list = usersConfig(users, ({ name }) => JSON.stringify(this.passwordOf(name)));
    // By default NATS syncs every two minutes, and a power cut would forget writes that were begun.
    const sync = process.env.REEVE_NATS_SYNC === 'off' ? '' : ', sync_interval: always';
    writePrivately(
      CONFIG_FILE,
      `jetstream { store_dir: "."${sync} }\nauthorization {\n${list}\n}\n`,
    );
  }

  private spawn(port: number, onReady: (port: number) => void): ChildProcess {
    const { natsServer, lockDescriptor } = this.options;
    const args = ['--config', resolve(CONFIG_FILE), '--addr', HOST, '--port', String(port || -1)];
    // It holds the lock for as long as it lives, so no second server can open its store.
    const child = spawn(natsServer, args, { stdio: ['ignore', 'ignore', 'pipe', lockDescriptor] });

    createInterface(child.stderr!).on('line', (line) => {
      const listening = /Listening for client connections on \S+:(\d+)$/.exec(line);
      if (listening) onReady(Number(listening[1]));
      if (listening || line.includes('Reloaded server configuration')) this.onConfigured?.();
    });
    this.child = child;
    return child;
  }
}

function storedSecret(): Buffer {
  if (!existsSync(SECRET_FILE)) writePrivately(SECRET_FILE, randomBytes(32).toString('hex'));
  return readFileSync(SECRET_FILE);
}

function writePrivately(file: string, text: string): void {
  const draft = `${file}.draft`;
  writeFileSync(draft, text, { mode: 0o600, flush: true });
  renameSync(draft, file);
}
