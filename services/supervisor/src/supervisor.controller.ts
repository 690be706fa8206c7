import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Controller, Inject, type OnModuleDestroy } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Delivery, Settlement } from '@reeve/bus';
import type { Command, Notice, Timer, Wake } from '@reeve/contracts';
import { OnQueue } from '@reeve/service';
import { consoleUrlOf } from './notices';
import { Supervisor } from './supervisor';

@Controller()
export class SupervisorController implements OnModuleDestroy {
  constructor(
    @Inject(Supervisor) private readonly supervisor: Supervisor,
    @Inject(HttpAdapterHost) private readonly http: HttpAdapterHost,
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
    const server = this.http.httpAdapter.getHttpServer() as Server;
    const { port } = server.address() as AddressInfo;
    return this.supervisor.notice(delivery, consoleUrlOf(process.env.REEVE_CONSOLE_URL, port));
  }

  /** Runs before the transport closes, which then waits for what this hands back. */
  onModuleDestroy(): void {
    this.supervisor.drain();
  }
}
