// The real supervisor and workers, in the test's own process and on whichever bus it gives.
import { ServiceRunner } from '@reeve/bus';
import { connectOverHttp, Worker } from '@reeve/runtime';
import { Supervisor } from '@reeve/supervisor/core';

/** `role` may be `supervisor`. `logs` gets each line. `close` ends the service without a drain. */
export function serviceOn(bus, loaded, role, { logs = [], environment = {}, activate = false }) {
  const at = (level) => (fields, msg) => void logs.push({ ...fields, level, msg });
  const logger = { debug() {}, info: at('info'), warn: at('warn'), error: at('error') };
  const service =
    role === 'supervisor'
      ? new Supervisor(bus, logger, { ...loaded, activate, environment })
      : new Worker(bus, loaded, role, logger, connectOverHttp(environment));
  const runner = new ServiceRunner(service, bus.clock, logger);
  return { start: () => runner.start(), stop: () => runner.stop(), close: () => service.close() };
}
