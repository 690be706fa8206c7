// A teff loop as the pattern `route`.
import { HUMAN, type JsonObject, type Link } from '@reeve/contracts';
import type { SourceValue } from '../source-value';
import { unless } from '../system';
import { type Cast, gateOf, losePlumbing, type Part } from './cast';
import { promptIn, sectionsIn, takeWiring, warnOfUnfilled } from './cast';
import { FINISH, type Loop } from './loop';
import { graphOf, type RouteGraph, slotsWanted } from './route-graph';
import { CONTROLS, inOrder, isPlumbing, type Step } from './steps';

/** The same in both, though teff counts the forced finish as a round and Reeve does not. */
const DEFAULT_ROUNDS = 6;

/** A route is one word. */
function wordOf(route: string): string {
  return route.trim().replace(/\s+/g, '_');
}

class Routing {
  readonly graphs: RouteGraph[] = [];
  private readonly parts: Part[] = [];
  private readonly chains = new Map<string, Link[]>();
  /** Slots by route. A route here runs only while its slot is empty. */
  private readonly guards = new Map<string, string>();

  constructor(
    private readonly loop: Loop,
    private readonly cast: Cast,
    /** Only the pattern of a team can name a graph. */
    private readonly isTeams: boolean,
  ) {}

  pattern(): JsonObject {
    const { routes, usualKeys, token, finish } = this.loop;
    const written = this.setting('route_keys');
    if (!written.isGiven) usualKeys.forEach((slot, route) => this.guards.set(route, slot));
    for (const [route, slot] of written.pairs()) {
      if (this.isRoute(route, slot)) this.guards.set(route, slot.requiredText());
    }

    for (const [route, steps] of routes) this.addRoute(route, steps);
    const finishChain = this.chainOf(finish);
    const slots = new Set([
      ...[...this.parts, ...this.graphs].map(({ slot }) => slot),
      ...this.guards.values(),
    ]);
    for (const part of this.parts) this.giveSections(part, slots);
    for (const [part, given] of this.graphs.flatMap((graph) => [...graph.given])) {
      warnOfUnfilled(part, new Set([...given, ...slots]));
    }

    const fallback = this.setting('fallback_agent', 'fallback');
    const limit = this.setting('max_rounds');
    const rounds = limit.count() || DEFAULT_ROUNDS;
    if (rounds === 1) limit.warn('In teff this lets no route run. In Reeve one may.');
    return {
      type: 'route',
      agents: Object.fromEntries(
        [...this.chains].map(([route, chain]) => [route, chain.length === 1 ? chain[0] : chain]),
      ),
      routeKeys: this.routeKeys(),
      fillOrder: this.fillOrder(),
      fallbackAgent: this.routeIn(fallback),
      doneKeys: this.doneKeys(slots),
      doneMode: unless('all', this.setting('done_mode').oneOf('all', 'any')),
      sections: Object.fromEntries(sectionsIn(this.loop.settings[0])),
      finish: unless(FINISH, wordOf(token)),
      finishChain,
      maxRounds: unless(DEFAULT_ROUNDS, Math.max(rounds - 1, 1)),
    };
  }

  private setting(key: string, ...others: string[]): SourceValue {
    const found = this.loop.settings.map((settings) => settings.get(key, ...others));
    return found.find(({ isGiven }) => isGiven) ?? this.loop.settings[0].get(key);
  }

  private isRoute(route: string, entry: SourceValue): boolean {
    if (this.loop.routes.has(route)) return true;
    entry.take();
    entry.warn('This names no route, so it is left out.');
    return false;
  }

  private routeIn(entry: SourceValue): string | undefined {
    const route = entry.text();
    return route !== undefined && this.isRoute(route, entry) ? wordOf(route) : undefined;
  }

  private addRoute(route: string, steps: Step[]): void {
    const [first] = steps;
    const chain = this.chainOf(steps, route);
    // The decider's prompt still offers the route.
    if (chain.length === 0) {
      chain.push(this.cast.addStandIn(route, first?.whole ?? this.loop.settings[0]));
    }
    if (wordOf(route) !== route) first?.whole.warn(`Its route is "${wordOf(route)}" in Reeve.`);
    this.chains.set(wordOf(route), chain);

    const last = this.parts.find(
      ({ role }) => role === chain.findLast((link) => typeof link === 'string' && link !== HUMAN),
    );
    const guard = this.guards.get(route);
    if (last && guard !== undefined && guard !== last.slot) {
      last.step.whole.warn(`In Reeve it fills "${guard}", which route_keys gives its route.`);
    }
  }

  /** The slots of a route's steps that the decider or another chain reads. */
  private wantedOf(route: string, steps: Step[]): string[] {
    const { routes, finish } = this.loop;
    const chains = [...routes].flatMap(([name, chain]) => (name === route ? [] : chain));
    const settings = ['done_keys', 'fill_order', 'sections'].map((key) => this.setting(key).value);
    const others = [...chains, ...finish].map(({ config }) => config.value);
    return slotsWanted(steps, [...others, ...settings, ...this.guards.values()]);
  }

  /** Without a `route`, it is the finish. A graph fills one slot, so steps that must fill more stay a chain. */
  private chainOf(steps: Step[], route?: string): Link[] {
    const isLast = route === undefined;
    if (this.isTeams && steps.some(({ kind }) => CONTROLS.includes(kind))) {
      const [wanted, another] = isLast ? [] : this.wantedOf(route, steps);
      if (another === undefined) {
        const graph = graphOf(this.cast, route ?? FINISH, steps, { isLast, wanted });
        if (graph) this.graphs.push(graph);
        return graph ? [{ graph: graph.id }] : [];
      }
    }
    return inOrder(steps, isLast).flatMap((step) => {
      if (step.kind === 'interrupt') return [gateOf(step)];
      if (!isPlumbing(step)) return [this.roleOf(step)];
      losePlumbing(step);
      return [];
    });
  }

  private roleOf(step: Step): string {
    const known = this.parts.find((part) => part.step === step);
    if (known) return known.role;

    // `routeKeys` holds routes and roles alike. Naming a role's slot there must not guard a route.
    const part = this.cast.add(step, (name, slot) => {
      const isClear = !this.loop.routes.has(name) || (this.guards.get(name) ?? name) === slot;
      return isClear ? name : `${name}-agent`;
    });
    this.parts.push(part);
    return part.role;
  }

  private giveSections(part: Part, slots: ReadonlySet<string>): void {
    warnOfUnfilled(part, slots);
    const role = this.cast.roles[part.role];
    this.cast.roles[part.role] = { ...role, sections: Object.fromEntries(part.reads) };
  }

  private routeKeys(): JsonObject {
    const named = this.parts.filter(({ role, slot }) => role !== slot);
    return Object.fromEntries<string>([
      ...named.map(({ role, slot }) => [role, slot] as const),
      ...this.graphs.map(({ id, slot }) => [id, slot] as const),
      ...[...this.guards].map(([route, slot]) => [wordOf(route), slot] as const),
    ]);
  }

  private fillOrder(): string[][] {
    return this.setting('fill_order')
      .list()
      .flatMap((pair) => {
        const [route, slot] = pair.texts();
        if (route === undefined || slot === undefined) return pair.fail('Give [agent, slot].');
        return this.isRoute(route, pair) ? [[wordOf(route), slot]] : [];
      });
  }

  private doneKeys(slots: ReadonlySet<string>): string[] {
    const written = this.setting('done_keys');
    const keys = written.texts();
    const lacking = keys.filter((key) => !slots.has(key));
    if (lacking.length === 0) return keys;

    // With fewer keys to wait for, the loop would end too early.
    const isAny = this.setting('done_mode').oneOf('all', 'any') === 'any';
    written.warn(
      `No role fills ${lacking.join(', ')}, so ${isAny ? 'that is' : 'all are'} left out.`,
    );
    return isAny ? keys.filter((key) => slots.has(key)) : [];
  }
}

/** `isTeams` says that it is the team's pattern, and not a task's. */
export function routeOf(
  loop: Loop,
  cast: Cast,
  isTeams: boolean,
): { coordinator: JsonObject; pattern: JsonObject; graphs: JsonObject[] } {
  const [decider] = loop.settings;
  if (loop.routes.size === 0) decider.fail('This decider has no routes. Give it agents or edges.');

  takeWiring(decider);
  decider.get('output_key').take();
  const coordinator = { prompt: promptIn(decider.get('system')), model: cast.modelFor(decider) };
  const routing = new Routing(loop, cast, isTeams);
  const pattern = routing.pattern();
  return { coordinator, pattern, graphs: routing.graphs.map(({ task }) => task) };
}
