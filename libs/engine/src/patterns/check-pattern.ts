import {
  COORDINATOR,
  FINISH,
  HUMAN,
  own,
  type Link,
  type Pattern,
  type PatternOf,
  type Team,
} from '@reeve/contracts';
import { bare } from '../duties/proposals';
import { checkAmong, under, type Problem } from '../values/problems';
import { specialistsOf } from './findings';
import { graphAt, linksOf, routesOf, slotOf, workerAt } from './route-rules';

/** What a pattern needs of the coordinator: its model, only its process for handlers, or nothing. */
export function coordinatorNeedOf(
  pattern: Pattern,
  roles: string[],
): 'model' | 'process' | undefined {
  if (pattern.type === 'plan' || pattern.type === 'converse') return 'model';
  if ('orchestrator' in pattern && pattern.orchestrator === COORDINATOR) return 'model';
  if (pattern.type !== 'route') return undefined;

  const { decider, needsModel, decide } = pattern;
  if (decider === COORDINATOR) return 'model';
  const isHandler = decider !== HUMAN && !roles.includes(decider);
  return isHandler || (needsModel ?? decide) !== undefined ? 'process' : undefined;
}

function checkSpecialist(team: Team, path: Problem['path'], name: string | undefined): Problem[] {
  return checkAmong(
    path,
    'role with a prompt or handler',
    name,
    specialistsOf(team).map((role) => role.name),
  );
}

function checkChain(team: Team, options: PatternOf<'route'>, chain: Link[] = []): Problem[] {
  const graphs = options === team.pattern ? team.tasks.map(({ id }) => id) : [];
  const ifNone = 'Only the pattern of a team can name a graph, which is then one of its "tasks".';
  return chain.flatMap((link, index) =>
    typeof link === 'string'
      ? checkSpecialist(team, [index], workerAt(link))
      : checkAmong([index, 'graph'], 'task', graphAt(link), graphs, ifNone),
  );
}

/** A route says when its graph runs, and with what. */
const KEYS_SET_BY_A_ROUTE = ['dependsOn', 'when', 'forEach', 'inputs', 'objective'] as const;

/** The `tasks` of a team whose pattern is `route`. Paths start at the task's index. */
export function checkGraphsOfRoute(team: Team, options: PatternOf<'route'>): Problem[] {
  const named = new Set(linksOf(options).map(graphAt));
  return team.tasks.flatMap((task, index) => {
    const { id } = task;
    const key = KEYS_SET_BY_A_ROUTE.find((name) =>
      name === 'dependsOn' ? task[name].length > 0 : task[name] !== undefined,
    );
    const faults = [
      !named.has(id) && `No route has task ${id}. Add { graph: ${id} } to a chain, or remove it.`,
      !task.tasks && `Under "route", task ${id} must hold a graph. Give it "tasks".`,
      own(team.roles, id) && `Task ${id} and role ${id} would share a slot. Rename one.`,
      key && `A graph in a route cannot have "${key}". Set that on a task within it.`,
    ];
    return faults.flatMap((message) => (message ? [{ path: [index], message }] : []));
  });
}

function checkRoute(team: Team, options: PatternOf<'route'>): Problem[] {
  const { decider, agents, routeKeys, fillOrder, finish, finishChain = [] } = options;
  const routes = routesOf(team, options);
  const names = [...routes.keys()];
  const roles = [...routes.values(), finishChain].flat().flatMap((link) => workerAt(link) ?? []);
  const slots = [...names, ...roles].map((name) => slotOf(options, name) ?? name);
  const deciders = [
    COORDINATOR,
    HUMAN,
    ...specialistsOf(team).map(({ name }) => name),
    ...team.handlerNames,
  ];
  const words = [...names, finish].map(bare);

  const problems = [
    ...[...routes].flatMap(([name, chain]) =>
      under(
        agents ? ['agents', name] : [],
        checkChain(team, options, chain).map((problem) =>
          agents ? problem : { ...problem, path: [] },
        ),
      ),
    ),
    ...under(['finishChain'], checkChain(team, options, finishChain)),
    ...checkAmong(['decider'], 'decider', decider, deciders),
    ...checkAmong(['needsModel'], 'handler', options.needsModel, team.handlerNames),
    ...checkAmong(['decide'], 'handler', options.decide, team.handlerNames),
    ...checkAmong(['fallbackAgent'], 'route', options.fallbackAgent, names),
    ...fillOrder.flatMap(([agent], index) =>
      checkAmong(['fillOrder', index], 'route', agent, names),
    ),
    ...Object.keys(routeKeys).flatMap((agent) =>
      checkAmong(['routeKeys', agent], 'route or role', agent, [...names, ...roles]),
    ),
    ...options.doneKeys.flatMap((key, index) =>
      checkAmong(['doneKeys', index], 'slot', key, slots),
    ),
  ];
  if (new Set(words).size < words.length) {
    problems.push({
      path: [],
      message: 'Two routes, or a route and the finish token, read as the same word. Rename one.',
    });
  }
  return problems;
}

type Seated = Extract<Pattern, { members: string[] }>;

function faultOfMember(
  team: Team,
  pattern: Seated,
  name: string,
  index: number,
): string | undefined {
  const { type, members } = pattern;
  if (type !== 'pipeline' && members.indexOf(name) < index) {
    return `Role ${name} is a member twice. Remove one.`;
  }
  const { mustCite = [], grounded = {} } = own(team.roles, name) ?? {};
  if (type === 'debate' && (mustCite.length > 0 || Object.keys(grounded).length > 0)) {
    return `Role ${name} must cite tools, and a debate gives it none. Choose a role without "mustCite" and "grounded".`;
  }
  const isRouted = 'orchestrator' in pattern && pattern.orchestrator !== undefined;
  const readAs = [...members, FINISH].findLast((word) => word.toLowerCase() === name.toLowerCase());
  if (isRouted && (name === FINISH || readAs !== name)) {
    return `To an orchestrator, "${name}" reads as another member or as the word to finish. Rename the role.`;
  }
  return undefined;
}

function checkMembers(team: Team, pattern: Seated): Problem[] {
  const problems = pattern.members.flatMap((name, index) => {
    const path = ['members', index];
    const message = faultOfMember(team, pattern, name, index);
    return message ? [{ path, message }] : checkSpecialist(team, path, name);
  });
  if ('orchestrator' in pattern && pattern.orchestrator !== COORDINATOR) {
    problems.push(...checkSpecialist(team, ['orchestrator'], pattern.orchestrator));
  }
  return problems;
}

function checkOptions(team: Team, pattern: Pattern): Problem[] {
  if (pattern.type === 'route') return checkRoute(team, pattern);
  if (pattern.type === 'converse') return [];
  if ('members' in pattern) return checkMembers(team, pattern);

  const problems = checkSpecialist(team, ['review'], pattern.review);
  if (pattern.type === 'plan' && pattern.handoff && pattern.strategy === 'parallel') {
    problems.push({
      path: ['handoff'],
      message:
        'A handoff comes between steps that run in turn. Remove it, or the parallel strategy.',
    });
  }
  return problems;
}

export function lackOfCoordinator(team: Team, what: string, need: 'model' | 'process'): Problem[] {
  const coordinator = own(team.roles, COORDINATOR);
  if (coordinator && (need === 'process' || coordinator.prompt !== undefined)) return [];
  const message = `${what} needs the coordinator, which has no model. Add "default" under "models", or set coordinator.model.`;
  return [{ path: [], message }];
}

/** Everything that can be known to be wrong before a pattern runs. */
export function checkPattern(team: Team, pattern: Pattern): Problem[] {
  const need = coordinatorNeedOf(pattern, Object.keys(team.roles));
  return [
    ...(need ? lackOfCoordinator(team, `The pattern "${pattern.type}"`, need) : []),
    ...checkOptions(team, pattern),
  ];
}

/** A pattern that comes with a goal may use the team's roles, but not run its code outside them. */
export function checkNamesNoHandler(team: Team, pattern: Pattern): Problem[] {
  if (pattern.type !== 'route') return [];
  const { decider, needsModel, decide } = pattern;
  const isHandler = !own(team.roles, decider) && team.handlerNames.includes(decider);
  if (!isHandler && (needsModel ?? decide) === undefined) return [];
  return [
    { path: [], message: "A goal's pattern cannot name a handler. Put it in the team file." },
  ];
}

/** The safeguards of a team's own pattern. A goal that brings another way of working would drop them. */
export function safeguardsOf(pattern: Pattern | undefined): string[] {
  if (pattern?.type === 'route') {
    const links = [...linksOf(pattern), pattern.decider];
    return links.some((link) => workerAt(link) === undefined) ? ['human gate'] : [];
  }
  const options: Record<string, unknown> = pattern ?? {};
  return ['approval', 'review', 'judge', 'voting'].filter((key) => options[key]);
}
