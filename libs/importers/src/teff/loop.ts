import type { SourceValue } from '../source-value';
import { withAnswers } from './answers';
import { isIdiom, type Step, stepOf, stepsOf } from './steps';

export const FINISH = 'finish';

/** A decider and its routes, whichever way they were written. */
export interface Loop {
  /** Where the decider's settings are looked for, in order. */
  settings: [SourceValue, ...SourceValue[]];
  routes: Map<string, Step[]>;
  /** What `route_keys` is if it is not given. */
  usualKeys: Map<string, string>;
  token: string;
  finish: Step[];
}

/** The steps up to the first decider. Those after it are part of its `finish`. */
export interface Outline {
  before: Step[];
  loop?: Loop;
}

function teamLoop({ config }: Step): Loop {
  const routes = new Map<string, Step[]>();
  const usualKeys = new Map<string, string>();
  for (const [route, role] of config.get('roles').pairs()) {
    const agentOf = (whole: SourceValue): Step => ({
      kind: 'agent',
      id: route,
      whole,
      config: whole,
    });
    if (Array.isArray(role.value)) {
      const steps = role.list().map((item) => (isIdiom(item) ? stepOf(item) : agentOf(item)));
      routes.set(route, steps);
    } else {
      routes.set(route, [agentOf(role)]);
      usualKeys.set(route, role.get('output_key').text() ?? route);
    }
  }

  const finish = stepsOf(config.get('finish'));
  return {
    settings: [config.get('leader', 'lead'), config],
    routes,
    usualKeys,
    token: FINISH,
    finish,
  };
}

/** `wiring` holds the routes: the decider itself, or a `supervise` step. */
function supervisorLoop({ config }: Step, wiring: SourceValue): Loop {
  wiring.get('key').take();
  const agents = wiring.get('agents').pairs();
  return {
    settings: [config],
    routes: new Map(agents.map(([route, chain]) => [route, stepsOf(chain)])),
    usualKeys: new Map(),
    token: FINISH,
    finish: stepsOf(wiring.get('finish')),
  };
}

export function outlineOfFlow(steps: Step[]): Outline {
  const position = steps.findIndex(({ kind }) => kind === 'team' || kind === 'supervisor');
  const decider = steps[position];
  if (!decider) return { before: withAnswers(steps) };

  const after = steps.slice(position + 1);
  const isWired = decider.kind === 'team' || decider.config.get('agents').isGiven;
  const wiring = isWired ? undefined : after.find(({ kind }) => kind === 'supervise');
  const loop =
    decider.kind === 'team'
      ? teamLoop(decider)
      : supervisorLoop(decider, (wiring ?? decider).config);
  loop.finish.push(...after.filter((step) => step !== wiring));
  return { before: steps.slice(0, position), loop };
}
