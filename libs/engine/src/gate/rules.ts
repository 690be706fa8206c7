import {
  canonical,
  own,
  Review,
  takesObjectives,
  type CheckSpec,
  type Confidence,
  type Grounding,
  type JsonObject,
  type Role,
  type Step,
  type Team,
} from '@reeve/contracts';
import { z } from 'zod';
import { isAside } from '../duties/duties';
import { fallbacksFrom, roleOf } from '../roles';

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
  /** With no `mustCite`, a model that has tools, and a schema or a task of a graph, must still show that it used one. */
  needsAnyReceipt: boolean;
  minConfidence: Confidence;
  checks: CheckSpec[];
}

/** What the last of these roles is held to. Its own `mustCite`, and its own rule for a field, come first. */
export function inheritedRulesOf(roles: Role[]): Pick<Role, 'grounded' | 'mustCite' | 'checks'> {
  const checks = roles.flatMap((role) => role.checks);
  return {
    grounded: Object.fromEntries(roles.flatMap(({ grounded }) => Object.entries(grounded))),
    mustCite: roles.findLast(({ mustCite }) => mustCite)?.mustCite,
    checks: [...new Map(checks.map((check) => [canonical(check), check])).values()],
  };
}

export function rulesOf(team: Team, spec: Step, roleName: string): Rules {
  const role = roleOf(team, roleName);
  // A role's rules describe its own work, which neither a `tool:` task nor an aside is.
  const isWorkOf = (one: Role): boolean =>
    !isAside(spec) && !(spec.tool !== undefined && takesObjectives(one));
  const chain = fallbacksFrom(team, spec.role);
  const before = chain.slice(0, Math.max(0, chain.indexOf(roleName)));
  const roles = [...before.map((name) => roleOf(team, name)), role].filter(isWorkOf);
  const { grounded, mustCite, checks } = inheritedRulesOf(roles);
  const rules = { grounded, mustCite: mustCite ?? [], checks: [...checks, ...(spec.checks ?? [])] };
  if (!isWorkOf(role)) return { needsAnyReceipt: false, minConfidence: 'low', ...rules };

  // Dependents expect the first role's shape, whoever stands in for it.
  const declared = role.output ?? roleOf(team, spec.role).output;
  const schemaName = declared ?? (spec.duty?.kind === 'review' ? REVIEW_SCHEMA : undefined);
  // Any other step is a turn in a conversation, which may well need no tool.
  const isOfGraph = spec.isPlanned === true || !spec.isLiteral;
  return {
    schemaName,
    schema: schemaName === undefined ? undefined : schemaOf(team, schemaName),
    needsAnyReceipt:
      !mustCite && role.prompt !== undefined && (declared !== undefined || isOfGraph),
    minConfidence: role.minConfidence,
    ...rules,
  };
}
