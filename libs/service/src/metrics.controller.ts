import { Controller, Get, Header, Inject, type OnApplicationShutdown } from '@nestjs/common';
import type { Bus } from '@reeve/bus';
import { STALL_CAUSES } from '@reeve/contracts';
import { Gauge, register } from 'prom-client';
import { BUS } from './tokens';

/** Serves every metric that this process has defined. */
@Controller()
export class MetricsController implements OnApplicationShutdown {
  constructor(@Inject(BUS) { wire }: Bus) {
    new Gauge({
      name: 'reeve_stalled',
      help: '1 for each cause that keeps this process from working, and 0 for the others.',
      labelNames: ['cause'],
      collect() {
        for (const cause of STALL_CAUSES) this.set({ cause }, 0);
        for (const { cause } of wire.stalls.current) this.set({ cause }, 1);
      },
    });
  }

  @Get('metrics')
  @Header('content-type', register.contentType)
  metrics(): Promise<string> {
    return register.metrics();
  }

  /** The gauges read a bus that is closing, and their names would block a later service in this process. */
  onApplicationShutdown(): void {
    register.clear();
  }
}
