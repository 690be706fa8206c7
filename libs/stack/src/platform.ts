import { UsageError } from '@reeve/contracts';

export function requireSupportedPlatform(): void {
  if (process.platform === 'win32') {
    throw new UsageError('The local stack needs Linux, macOS or WSL. Use one, or set NATS_URL.');
  }
}
