import { Inject, Module, type DynamicModule } from '@nestjs/common';
import type { Bus } from '@reeve/bus';
import type { Logger } from '@reeve/contracts';
import { BUS, LOGGER } from '@reeve/service';
import { registerGauges } from './gauges';
import { Supervisor, type SupervisorSettings } from './supervisor';
import { PUBLIC_URL, SupervisorController } from './supervisor.controller';

@Module({ controllers: [SupervisorController] })
export class SupervisorModule {
  constructor(@Inject(BUS) bus: Bus) {
    registerGauges(bus);
  }

  static with(settings: SupervisorSettings, publicUrl?: string): DynamicModule {
    const supervisor = {
      provide: Supervisor,
      inject: [BUS, LOGGER],
      useFactory: (bus: Bus, logger: Logger) => new Supervisor(bus, logger, settings),
    };
    const address = { provide: PUBLIC_URL, useValue: publicUrl ?? null };
    return { module: SupervisorModule, providers: [supervisor, address] };
  }
}
