import { COORDINATOR, HUMAN } from '@reeve/contracts';
import type { SourceValue } from './source-value';

/** Leaves room for a number that tells two names apart. */
const LONGEST_STEM = 58;

export function validName(text: string, fallback: string): string {
  const unaccented = text.normalize('NFKD').replace(/\p{M}/gu, '');
  const joined = (unaccented.match(/[\w-]+/g) ?? []).join('-');
  return joined.replace(/^[_-]+/, '').slice(0, LONGEST_STEM) || fallback;
}

/** Kubernetes ignores case, and `delegate_to_` reads `-` as `_`. */
function folded(name: string): string {
  return name.toLowerCase().replaceAll('-', '_');
}

/** Hands out valid names, no two alike. */
export class Names {
  private readonly taken: Set<string>;

  constructor(
    private readonly kind: string,
    reserved: string[] = [],
  ) {
    this.taken = new Set(reserved.map(folded));
  }

  /** If the name is one that the user wrote, at `written`, they are told of a change. */
  unique(wanted: string, written?: SourceValue): string {
    const stem = validName(wanted, this.kind);
    let name = stem;
    for (let number = 2; this.taken.has(folded(name)); number++) name = `${stem}-${number}`;
    this.taken.add(folded(name));

    if (name !== wanted) written?.warn(`The ${this.kind} is named "${name}" in Reeve.`);
    return name;
  }
}

export function roleNames(): Names {
  return new Names('role', [COORDINATOR, HUMAN]);
}
