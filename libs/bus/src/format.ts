import { FORMAT_VERSION, UsageError } from '@reeve/contracts';
import type { Packet } from './wire';

export const FORMAT_HEADER = 'Reeve-Format';
export const OWN_FORMAT = String(FORMAT_VERSION);
export const RESTORED_HEADER = 'Reeve-Restored';

export function formatOf({ headers }: Packet): number {
  return Number(headers[FORMAT_HEADER] ?? FORMAT_VERSION);
}

/** When `reeve restore` stored this message, if it did. */
export function restoredAtOf({ headers }: Pick<Packet, 'headers'>): number | undefined {
  return Number(headers[RESTORED_HEADER]) || undefined;
}

/** What a later release stored is not garbage: it stays where it is, for a process that can read it. */
export function refuseNewerFormat(packet: Packet): void {
  const format = formatOf(packet);
  if (format > FORMAT_VERSION) {
    throw new UsageError(
      `A newer Reeve stored a record in format ${format}, and this one reads up to format ${FORMAT_VERSION}. Upgrade Reeve here.`,
    );
  }
}
