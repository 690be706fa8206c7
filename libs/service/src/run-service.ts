import 'reflect-metadata';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { Module, type DynamicModule, type INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  Bus,
  JetStreamWire,
  replicasFrom,
  ServiceRunner,
  untilDisconnected,
  type BusAddress,
  type Principal,
  type Service,
} from '@reeve/bus';
import { messageOf, UsageError, type LoadedTeam, type Logger } from '@reeve/contracts';
import { HealthController } from './health.controller';
import { JsonAdapter } from './json-adapter';
import { createLogger, forNest } from './logger';
import { MetricsController } from './metrics.controller';
import { startTelemetry } from './telemetry';
import { BUS, LOGGER, RUNNER } from './tokens';
import { JetStreamTransport } from './transport';

/** Above the minute that proxies commonly keep an idle connection, so that none reuses one as it closes. */
const KEEP_ALIVE_MS = 65_000;

/** On a machine with much memory, V8 would let garbage grow to three times the live heap. */
const HEAP_GROWTH = '--heap-growing-percent=60';

const LOOPBACK = '127.0.0.1';

export interface ServiceOptions {
  loaded: LoadedTeam;
  address: BusAddress;
  host: string;
  port: number;
}

export interface Surroundings {
  bus: Bus;
  logger: Logger;
  /** Nothing beyond loopback, where the address that it listens on says little about how people reach it. */
  localUrl: () => string | undefined;
}

export interface ServiceProcess {
  /** In logs and traces. */
  name: string;
  principal: Principal;
  /** It is started once the probes answer. */
  create(surroundings: Surroundings): Service;
  /** What it serves over HTTP, beside its probes and metrics. */
  module?: DynamicModule;
}

@Module({})
class ServiceModule {}

/** Runs a service until it is told to stop, and resolves once it has drained. */
export async function runService(options: ServiceOptions, service: ServiceProcess): Promise<void> {
  setFlagsFromString(HEAP_GROWTH);
  const {
    secrets,
    team: { name: team, redact },
  } = options.loaded;
  const logger = createLogger(team, service.name, secrets);
  // A promise that a team's code forgot must not take the other assignments down with it.
  process.on('unhandledRejection', (error) => {
    // It belongs to no run, so nothing tells which of its words are redacted values.
    const cause = redact ? undefined : secrets.maskMessage(error);
    logger.error({ cause }, 'Unhandled rejection');
  });

  const stopRequested = untilStopRequested();
  const stopTelemetry = await startTelemetry(team, service.name);
  const wire = await JetStreamWire.connect(options.address, {
    team,
    principal: service.principal,
    patienceMs: Infinity,
    replicas: replicasFrom(process.env),
  });

  const bus = new Bus(wire, team, wire.clock);
  let localUrl: string | undefined;
  const created = service.create({ bus, logger, localUrl: () => localUrl });
  const runner = new ServiceRunner(created, bus.clock, logger);
  const app = await createApp(bus, logger, runner, service.module);

  async function start(): Promise<void> {
    const { address, port } = await listen(app, options);
    if (address === LOOPBACK) localUrl = `http://${address}:${port}`;
    logger.info({ host: options.host, port }, 'Listening');

    await app.startAllMicroservices();
    logger.info({ port, teamVersion: options.loaded.version }, 'Ready');
    // For a parent that started us with an IPC channel, as the local stack does.
    if (process.connected) process.send?.({ ready: true, port });
  }

  try {
    await Promise.race([stopRequested, start().then(() => stopRequested)]);
    logger.info({}, 'Draining');
  } finally {
    // Nest would stop the transport only after the HTTP responses have ended.
    await Promise.all([runner.stop(untilDisconnected(wire)), app.close()]);
    await wire.close();
    await stopTelemetry();
  }
}

async function createApp(
  bus: Bus,
  logger: Logger,
  runner: ServiceRunner,
  module?: DynamicModule,
): Promise<INestApplication<Server>> {
  const root: DynamicModule = {
    module: ServiceModule,
    global: true,
    imports: module ? [module] : [],
    controllers: [HealthController, MetricsController],
    providers: [
      { provide: BUS, useValue: bus },
      { provide: LOGGER, useValue: logger },
      { provide: RUNNER, useValue: runner },
    ],
    exports: [BUS, LOGGER],
  };
  const app = await NestFactory.create<INestApplication<Server>>(root, new JsonAdapter(), {
    logger: forNest(logger),
    abortOnError: false,
    bodyParser: false,
    forceCloseConnections: true,
  });
  app.getHttpServer().keepAliveTimeout = KEEP_ALIVE_MS;
  app.connectMicroservice({ strategy: new JetStreamTransport(runner) });
  return app;
}

async function listen(
  app: INestApplication<Server>,
  { host, port }: ServiceOptions,
): Promise<AddressInfo> {
  await app.init();
  await app.listen(port, host).catch((error: unknown) => {
    throw new UsageError(
      `Cannot listen on ${host}:${port}: ${messageOf(error)}. Choose another --port or --host.`,
    );
  });
  return app.getHttpServer().address() as AddressInfo;
}

function untilStopRequested(): Promise<void> {
  return new Promise((resolve) => {
    process.once('SIGTERM', resolve).once('SIGINT', resolve).once('disconnect', resolve);
    if (process.send && !process.connected) resolve();
  });
}
