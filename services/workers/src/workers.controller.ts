import {
  Controller,
  Inject,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import type { Delivery, Settlement } from '@reeve/bus';
import type { Assignment } from '@reeve/contracts';
import { Worker } from '@reeve/runtime';
import { OnQueue } from '@reeve/service';

@Controller()
export class WorkersController implements OnModuleDestroy, OnApplicationShutdown {
  constructor(@Inject(Worker) private readonly worker: Worker) {}

  @OnQueue('work')
  serve(delivery: Delivery<Assignment>): Promise<Settlement> {
    return this.worker.serve(delivery);
  }

  /** Runs before the transport closes, which then waits for what this hands back. */
  onModuleDestroy(): void {
    this.worker.drain();
  }

  onApplicationShutdown(): Promise<void> {
    return this.worker.close();
  }
}
