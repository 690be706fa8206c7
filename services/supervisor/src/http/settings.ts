import type { BusAddress } from '@reeve/bus';
import type { Environment, Team } from '@reeve/contracts';

export interface HttpSettings {
  /** As this replica's own file has it. */
  team: Team;
  address: BusAddress;
  environment: Environment;
  publicUrl?: string;
}

export const HTTP_SETTINGS = Symbol('HttpSettings');
