import { type Team, UsageError } from '@reeve/contracts';
import { specialistsOf, suggest } from '@reeve/engine';

/** Case and the marks between words do not tell two names apart. */
export function folded(name: string): string {
  return name.normalize().toLowerCase().replace(/[_-]/g, '');
}

/** A role's display name as one word, and its skills. */
function aliasesOf(team: Team, name: string): string[] {
  const { displayName = '', skills = [] } = team.roles[name] ?? {};
  const words = displayName.match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  return words ? [words.join('_'), ...skills] : skills;
}

/** The roles that a mention may mean. A role's own name comes before any alias. */
function rolesCalled(team: Team, name: string): string[] {
  const roles = specialistsOf(team).map((role) => role.name);
  if (roles.includes(name)) return [name];

  const isMeant = (other: string): boolean => folded(other) === folded(name);
  const named = roles.filter(isMeant);
  return named.length > 0 ? named : roles.filter((role) => aliasesOf(team, role).some(isMeant));
}

/** The mentions to offer, with their roles: the roles' names, and the aliases that only one has. */
export function mentionsOf(team: Team): Map<string, string> {
  const roles = specialistsOf(team).map(({ name }) => name);
  const mentions = new Map(roles.map((role) => [`@${role}`, role]));
  for (const role of roles) {
    for (const alias of aliasesOf(team, role)) {
      const isOwn = folded(alias) !== folded(role) && rolesCalled(team, alias).join() === role;
      if (isOwn) mentions.set(`@${alias}`, role);
    }
  }
  return mentions;
}

export function roleMentioned(team: Team, name: string): string {
  const roles = rolesCalled(team, name);
  const [role, another] = roles;
  if (role !== undefined && another === undefined) return role;

  const choices = roles.map((one) => `@${one}`).join(', ');
  throw new UsageError(
    roles.length > 0
      ? `Several roles answer to @${name}. Name one of them: ${choices}.`
      : `There is no role or skill @${name} to talk to. ${suggest(`@${name}`, [...mentionsOf(team).keys()])}`,
  );
}
