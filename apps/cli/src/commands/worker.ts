import { runWorker } from '@reeve/workers';
import { loadServedTeam, requireBusAddress, type ServiceOptions } from '../served-team';

export default async function worker(options: ServiceOptions & { role: string }): Promise<void> {
  const { host, port, role } = options;
  const address = requireBusAddress('worker');
  await runWorker({ loaded: await loadServedTeam(options), address, host, port, role });
}
