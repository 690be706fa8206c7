import { messageOf, UsageError } from '@reeve/contracts';
import type { Socket } from 'node:net';
import { type BusOptions, LocalBus } from './bus';
import type { Observer } from './kept-process';
import type { LogFile } from './log-file';
import {
  type Hosted,
  type JoinRequest,
  type KeeperMessage,
  receive,
  send,
  type ServicesRequest,
} from './protocol';
import { Services } from './services';

/** A command that has stopped reading misses log lines, rather than filling our memory. */
const UNREAD_BYTES = 4 * 1024 * 1024;

export interface KeeperOptions extends BusOptions {
  log: LogFile;
  /** Called once every process has ended. */
  onEnded: () => Promise<void>;
}

/** Runs the bus while any command is connected, and the services while any of them needs those. */
export class Keeper {
  private readonly members = new Map<Socket, JoinRequest>();
  private readonly bus: LocalBus;
  /** By team. */
  private readonly services = new Map<string, Services>();
  private servicesStopped: Promise<unknown> = Promise.resolve();
  /** The command that started us needs time to connect. */
  private awaitsStarter = true;
  private isEnding = false;

  constructor(private readonly options: KeeperOptions) {
    this.bus = new LocalBus(options, {
      output: (line) => options.log.write(line),
      notice: (line) => this.notify(line),
      gaveUp: (reason) => {
        this.tell({ type: 'failed', reason }, () => true);
        void this.end();
      },
    });
    // Each command that joins hears of this failure, and then leaves.
    this.bus.ready.catch((error: unknown) => options.log.write(messageOf(error)));
  }

  accept(socket: Socket): void {
    receive<JoinRequest>(socket, (request) => void this.admit(socket, request));
    for (const event of ['end', 'close']) socket.once(event, () => void this.dismiss(socket));
  }

  starterLetGo(): void {
    this.awaitsStarter = false;
    void this.stopWhatNobodyNeeds();
  }

  async end(): Promise<void> {
    if (this.isEnding) return;
    this.isEnding = true;
    // Services store their last results while they drain, so the bus goes last.
    await this.stopServices();
    await this.bus.stop();
    await this.options.onEnded();
  }

  private async admit(socket: Socket, request: JoinRequest): Promise<void> {
    // Its connection closes when we exit, and it then starts the next keeper.
    if (this.isEnding) return;

    this.members.set(socket, request);
    send(socket, { type: 'admitted' });
    try {
      this.requireRoomFor(request);
      await this.bus.ready;
      await this.bus.relate(request.childrenByTeam ?? {});
      // First, or a run that goes on at once would find its child's team missing.
      const childPorts = await this.provideChildren(socket, request);
      const { team } = this.options;
      const services = this.servicesFor(request);
      const supervisorPort = services && (await this.provide(socket, team, services));
      const hosted = request.hosts && (await this.loginsFor(request.hosts));
      await this.bus.admit([], request.clientOf);
      const bus = this.bus.accessOf('client', request.clientOf);
      const supervisorLogin = this.bus.accessOf('supervisor');
      const { apiToken } = this.bus;
      send(socket, {
        type: 'ready',
        bus,
        supervisorLogin,
        supervisorPort,
        childPorts,
        apiToken,
        hosted,
      });
    } catch (error) {
      if (!this.isEnding) send(socket, { type: 'failed', reason: messageOf(error) });
    }
  }

  private requireRoomFor(request: JoinRequest): void {
    const isHosted = this.anyMember((member) => member !== request && member.hosts !== undefined);
    const isServed = isHosted || this.anyMember(({ isUp }) => isUp);
    if (request.unlessServed !== undefined && !isServed) throw new UsageError(request.unlessServed);

    // A program's inline code is in no team version, so nothing shows that other workers would do the same.
    const wouldShare = request.hosts
      ? isHosted || this.anyMember(needsServices)
      : isHosted && needsServices(request);
    if (wouldShare) {
      throw new UsageError(
        `A ${isHosted ? 'program' : 'command'} is already running team ${this.options.team} here. Wait for it to end, reach it with connect(), or use another REEVE_HOME.`,
      );
    }
  }

  /** Other commands keep to the scale of `reeve up`, which may have left a role without workers on purpose. */
  private servicesFor({ services, isUp }: JoinRequest): ServicesRequest | undefined {
    const up = [...this.members.values()].find((member) => member.isUp)?.services;
    return services && up && !isUp ? { ...services, replicas: up.replicas } : services;
  }

  private async loginsFor(roles: string[]): Promise<Hosted> {
    await this.bus.admit(roles);
    await this.servicesStopped;
    return {
      supervisor: this.bus.accessOf('supervisor'),
      roles: Object.fromEntries(roles.map((role) => [role, this.bus.accessOf({ role })])),
    };
  }

  private async provideChildren(
    socket: Socket,
    { children = {} }: JoinRequest,
  ): Promise<Record<string, number>> {
    const ports = Object.entries(children).map(
      async ([name, request]) => [name, (await this.provide(socket, name, request)) ?? 0] as const,
    );
    return Object.fromEntries(await Promise.all(ports));
  }

  /** Gives the port of the team's supervisor, unless the command has left. */
  private async provide(
    socket: Socket,
    name: string,
    request: ServicesRequest,
  ): Promise<number | undefined> {
    await this.bus.admit(Object.keys(request.replicas), name);
    await this.servicesStopped;
    if (this.isEnding || !this.members.has(socket)) return undefined;
    const services =
      this.services.get(name) ??
      new Services({ ...request, name }, this.bus, this.servicesObserver());
    this.services.set(name, services);
    return services.provide(request);
  }

  private servicesObserver(): Observer {
    return {
      output: (line) => {
        this.options.log.write(line);
        this.tell({ type: 'log', line }, ({ isUp }) => isUp);
      },
      notice: (line) => this.notify(line),
      gaveUp: (reason) => {
        this.tell({ type: 'failed', reason }, needsProcesses);
        void this.stopServices();
      },
    };
  }

  private async dismiss(socket: Socket): Promise<void> {
    const request = this.members.get(socket);
    this.members.delete(socket);
    if (request) await this.stopWhatNobodyNeeds();
    // Otherwise our exit closes it, which tells the command that nothing is left.
    if (!this.isEnding) socket.destroy();
  }

  private async stopWhatNobodyNeeds(): Promise<void> {
    if (this.members.size === 0 && !this.awaitsStarter) await this.end();
    else if (!this.anyMember(needsProcesses)) await this.stopServices();
  }

  private stopServices(): Promise<unknown> {
    const stopping = [...this.services.values()].map((services) => services.stop());
    this.services.clear();
    this.servicesStopped = Promise.all([this.servicesStopped, ...stopping]).then(() => undefined);
    return this.servicesStopped;
  }

  private anyMember(test: (request: JoinRequest) => boolean): boolean {
    return [...this.members.values()].some(test);
  }

  private notify(line: string): void {
    this.options.log.write(line);
    this.tell({ type: 'notice', line }, () => true);
  }

  private tell(message: KeeperMessage, concerns: (request: JoinRequest) => boolean): void {
    for (const [socket, request] of this.members) {
      const isSkipped = message.type === 'log' && socket.writableLength > UNREAD_BYTES;
      if (concerns(request) && !isSkipped) send(socket, message);
    }
  }
}

function needsServices(request: JoinRequest): boolean {
  return request.services !== undefined;
}

/** A program that hosts its own team still leaves those of its child runs to the keeper. */
function needsProcesses(request: JoinRequest): boolean {
  return needsServices(request) || Object.keys(request.children ?? {}).length > 0;
}
