import {
  own,
  Review,
  takesObjectives,
  type CheckSpec,
  type Confidence,
  type Grounding,
  type JsonObject,
  type Step,
  type Team,
} from '@reeve/contracts';
import { z } from 'zod';
import { roleOf } from '../run/decision';

const REVIEW_SCHEMA = 'reeve.review.v1';

const BUILT_IN_SCHEMAS: Record<string, JsonObject> = {
  [REVIEW_SCHEMA]: z.toJSONSchema(Review, { io: 'input', target: 'draft-7' }),
};

export function schemaOf(team: Team, name: string): JsonObject | undefined {
  return own(team.schemas, name) ?? own(BUILT_IN_SCHEMAS, name);
}

/** What the gate demands of one role's result for one task. */
export interface Rules {
  schemaName?: string;
  schema?: JsonObject;
  grounded: Record<string, Grounding>;
  mustCite: string[];
  /** With no `mustCite`, a model that has tools and a schema must still show that it used one. */
  needsAnyReceipt: boolean;
  minConfidence: Confidence;
  checks: CheckSpec[];
}

/** Whether a step decides, comments on or merges the work of others. */
export function isAside({ duty }: Step): boolean {
  if (duty?.kind === 'turn') return duty.isAside === true;
  return duty?.kind === 'route' || duty?.kind === 'merge_files';
}

export function rulesOf(team: Team, spec: Step, roleName: string): Rules {
  const role = roleOf(team, roleName);
  const taskChecks = spec.checks ?? [];
  // A role's rules describe its own work, which neither a `tool:` task nor an aside is.
  const isCall = spec.tool !== undefined && takesObjectives(role);
  if (isCall || isAside(spec)) {
    return {
      grounded: {},
      mustCite: [],
      needsAnyReceipt: false,
      minConfidence: 'low',
      checks: taskChecks,
    };
  }

  // Dependents expect the first role's shape, whoever stands in for it.
  const declared = role.output ?? roleOf(team, spec.role).output;
  const schemaName = declared ?? (spec.duty?.kind === 'review' ? REVIEW_SCHEMA : undefined);
  return {
    schemaName,
    schema: schemaName === undefined ? undefined : schemaOf(team, schemaName),
    grounded: role.grounded,
    mustCite: role.mustCite ?? [],
    needsAnyReceipt: !role.mustCite && role.prompt !== undefined && declared !== undefined,
    minConfidence: role.minConfidence,
    checks: [...role.checks, ...taskChecks],
  };
}
