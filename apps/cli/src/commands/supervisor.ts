import { runSupervisor } from '@reeve/supervisor';
import { loadServedTeam, requireBusAddress, type ServiceOptions } from '../served-team';

export default async function supervisor(
  options: ServiceOptions & { activate?: boolean },
): Promise<void> {
  const { host, port, activate = false } = options;
  const address = requireBusAddress('supervisor');
  await runSupervisor({ loaded: await loadServedTeam(options), address, host, port, activate });
}
