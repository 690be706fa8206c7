import { addressFrom, type BusAddress } from '@reeve/bus';
import { UsageError } from '@reeve/contracts';

/** The bus of a single service, which never starts one. */
export function requireBusAddress(command: string): BusAddress {
  const address = addressFrom(process.env);
  if (address) return address;
  throw new UsageError(
    `\`reeve ${command}\` needs a bus. Set NATS_URL, or use \`reeve up\` to run everything here.`,
  );
}
