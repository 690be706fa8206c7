import { existsSync, readFileSync } from 'node:fs';
import { UsageError } from '@reeve/contracts';

const PEERS = new URL('../peers/', import.meta.url);

function readJson<Value>(file: URL): Value {
  return JSON.parse(readFileSync(file, 'utf8')) as Value;
}

function installedVersionOf(name: string): string | undefined {
  const manifest = new URL(`node_modules/${name}/package.json`, PEERS);
  return existsSync(manifest) ? readJson<{ version: string }>(manifest).version : undefined;
}

/** Each package with its version. They must be installed as their manifest pins them. */
export function peerPackages(): string[] {
  const manifest = new URL('package.json', PEERS);
  const { dependencies } = readJson<{ dependencies: Record<string, string> }>(manifest);

  return Object.entries(dependencies).map(([name, version]) => {
    if (installedVersionOf(name) === version) return `${name} ${version}`;
    throw new UsageError(
      `The peers need ${name} ${version}, which is not installed. Run: npm ci --prefix bench/peers`,
    );
  });
}
