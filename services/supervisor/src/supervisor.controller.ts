import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Controller, Inject, type OnModuleDestroy } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Delivery, Settlement } from '@reeve/bus';
import type { Command, Notice, Timer, Wake } from '@reeve/contracts';
import { OnQueue } from '@reeve/service';
import { Supervisor } from './supervisor';

export const PUBLIC_URL = Symbol('PublicUrl');

const LOOPBACK = '127.0.0.1';

@Controller()
export class SupervisorController implements OnModuleDestroy {
  constructor(
    @Inject(Supervisor) private readonly supervisor: Supervisor,
    @Inject(HttpAdapterHost) private readonly http: HttpAdapterHost,
    @Inject(PUBLIC_URL) private readonly publicUrl: string | null,
  ) {}

  @OnQueue('goals')
  goal(delivery: Delivery<Uint8Array>): Promise<Settlement> {
    return this.supervisor.goal(delivery);
  }

  @OnQueue('wakes')
  wake(delivery: Delivery<Wake>): Promise<Settlement> {
    return this.supervisor.wake(delivery);
  }

  @OnQueue('commands')
  command(delivery: Delivery<Command>): Promise<Settlement> {
    return this.supervisor.command(delivery);
  }

  @OnQueue('timers')
  timer(delivery: Delivery<Timer>): Promise<Settlement> {
    return this.supervisor.timer(delivery);
  }

  @OnQueue('notices')
  notice(delivery: Delivery<Notice>): Promise<Settlement> {
    return this.supervisor.notice(delivery, this.publicUrl ?? this.#localUrl());
  }

  /** Runs before the transport closes, which then waits for what this hands back. */
  onModuleDestroy(): void {
    this.supervisor.drain();
  }

  /** Beyond loopback, the address that it listens on says little about how people reach it. */
  #localUrl(): string | undefined {
    const server = this.http.httpAdapter.getHttpServer() as Server;
    const { address, port } = server.address() as AddressInfo;
    return address === LOOPBACK ? `http://${address}:${port}` : undefined;
  }
}
