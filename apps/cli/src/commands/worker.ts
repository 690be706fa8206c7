import { runWorker } from '@reeve/workers';
import { requireBusAddress } from '../bus-address';
import { loadServedTeam, type ServiceOptions } from '../local-team';

export default async function worker(options: ServiceOptions & { role: string }): Promise<void> {
  const { host, port, role } = options;
  const address = requireBusAddress('worker');
  await runWorker({ loaded: await loadServedTeam(options), address, host, port, role });
}
