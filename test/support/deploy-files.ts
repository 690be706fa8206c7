// Runs `reeve deploy` in a scratch folder, and reads what it wrote.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseEnv } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { warmReeve } from './warm';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const REFUND_DESK = 'examples/refund-desk/team.handlers.yaml';

/** Names that a team may have and Kubernetes may not, some of which would become one if tidied. */
export const AWKWARD_TEAM = {
  name: `9_Lives-${'X'.repeat(56)}`,
  roles: Object.fromEntries(
    [
      ...['fact-check', 'fact_check', 'Fact-Check', 'fact--check', 'fact-check-'],
      ...['supervisor', 'client', 'nats', 'jaeger', 'on', '007', '1e3'],
      ...[`${'a'.repeat(63)}1`, `${'a'.repeat(63)}2`, 'a'.repeat(24)],
    ].map((role) => [role, { tools: ['orders.get'] }]),
  ),
};

export function objectsIn(text) {
  return parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());
}

/** A folder laid out like the repository: it has refund-desk, and a Dockerfile. */
export function createWorkspace() {
  const folder = mkdtempSync(join(tmpdir(), 'reeve-deploy-'));
  const example = 'examples/refund-desk';
  cpSync(join(ROOT, example), join(folder, example), { recursive: true });
  writeFileSync(join(folder, 'Dockerfile'), '');

  const path = (...parts) => join(folder, ...parts);
  const read = (...parts) => readFileSync(path(...parts), 'utf8');

  return {
    folder,
    path,
    read,
    /** `team` is a file, or a definition that may use refund-desk's tools. */
    deploy(target, team, out, args = [], env = {}) {
      const file = typeof team === 'string' ? team : `${example}/written.json`;
      if (file !== team) {
        const tasks = [{ id: 'get', role: Object.keys(team.roles)[0], tool: 'orders.get' }];
        writeFileSync(path(file), JSON.stringify({ modules: ['./tools.ts'], tasks, ...team }));
      }
      return warmReeve(['deploy', target, '--team', file, '--out', out, ...args], {
        cwd: folder,
        env,
      });
    },
    secrets: (out) => parseEnv(read(out, '.env')),
    /** Everything but the secrets, by file name. */
    files: (out) =>
      Object.fromEntries(
        readdirSync(path(out))
          .filter((name) => name !== '.env')
          .map((name) => [name, read(out, name)]),
      ),
    /** The Kubernetes objects that the folder's kustomization lists. */
    objects(out) {
      const [{ resources }] = objectsIn(read(out, 'kustomization.yaml'));
      return resources.flatMap((file) => objectsIn(read(out, file)));
    },
    remove: () => rmSync(folder, { recursive: true, force: true }),
  };
}

export function ofKind(objects, kind) {
  return objects.filter((object) => object.kind === kind);
}
