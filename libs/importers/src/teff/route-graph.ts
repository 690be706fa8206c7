// A route's steps as a graph, where they repeat, spread or choose.
import type { JsonObject } from '@reeve/contracts';
import type { Cast, Part } from './cast';
import { addSteps } from './control';
import { type Step, valuesWithin } from './steps';
import { Tasks } from './tasks';

export interface RouteGraph {
  id: string;
  /** The one slot of the route that it fills. */
  slot: string;
  task: JsonObject;
  /** The slots that each of its roles gets from within it. */
  given: Map<Part, ReadonlySet<string>>;
}

/** Those that these steps fill, and that these other values name. */
export function slotsWanted(steps: Step[], others: unknown[]): string[] {
  const filled = valuesWithin(steps.map(({ id, config }) => [{ id }, config.value])).flatMap(
    ([name, value]) =>
      ['output_key', 'id'].includes(name) && typeof value === 'string' ? value : [],
  );
  const texts = valuesWithin(others)
    .filter(([name]) => name !== 'output_key' && name !== 'id')
    .flat()
    .filter((text) => typeof text === 'string');
  return [...new Set(filled)].filter((slot) =>
    texts.some((text) => text === slot || text.includes(`{${slot}}`)),
  );
}

/** The latest that is work, and not a verdict or a list that steers other steps. */
function resultOf({ at, cast }: Tasks): string | undefined {
  const work = [...at.slots].filter(([, sources]) =>
    sources.some(({ role }) => role === undefined || !Object.hasOwn(cast.schemas, role)),
  );
  return work.at(-1)?.[0];
}

/** Nothing, if no step is left. */
export function graphOf(
  cast: Cast,
  name: string,
  steps: Step[],
  { isLast, wanted }: { isLast: boolean; wanted?: string },
): RouteGraph | undefined {
  const tasks = new Tasks(cast);
  const given = (tasks.givenInRoute = new Map<Part, ReadonlySet<string>>());
  addSteps(tasks, steps, isLast);
  if (tasks.list.length === 0) return undefined;

  const id = cast.names.unique(`${name}-steps`);
  const slot = wanted ?? resultOf(tasks) ?? id;
  const output = tasks.soleSourceOf(slot)?.task;
  if (output === undefined) {
    steps[0]?.whole.warn(`In Reeve "${slot}" holds the outputs of this chain's last steps.`);
  }
  return { id, slot, given, task: { id, tasks: tasks.list, output } };
}
