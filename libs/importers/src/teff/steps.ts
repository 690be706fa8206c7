// teff writes a step in three ways. Here they become one.
import { isContainer, isObject } from '@reeve/contracts';
import type { SourceValue } from '../source-value';

export interface Step {
  kind: string;
  id?: string;
  /** All of it, for warnings. */
  whole: SourceValue;
  config: SourceValue;
  /** Of a gate that stands in for a condition. */
  question?: string;
}

/** The keys that name a step in a flow, as in `- llm: {…}`. */
const IDIOMS = [
  ...['llm', 'agent', 'agent_step', 'interrupt', 'team', 'supervisor', 'supervise'],
  ...['transform', 'context_builder', 'append_assistant'],
  ...['parallel', 'map', 'loop', 'branch', 'route', 'type'],
];

/** These move data or control about, which no model should be asked to imitate. */
const PLUMBING = [
  ...['transform', 'context_builder', 'append_assistant', 'validate', 'tool_exec'],
  ...['route', 'command', 'branch', 'gate', 'team', 'supervisor', 'supervise'],
];

/** These hold other steps. */
export const CONTROLS = ['loop', 'map', 'parallel', 'branch'];

const JUMPS = ['route', 'command'];

export const ALWAYS_ASKED = 'Reeve cannot follow the way to this approval, so it always asks.';

export function isPlumbing({ kind }: Step): boolean {
  return PLUMBING.includes(kind);
}

function isWork(step: Step): boolean {
  return step.kind === 'branch' || (step.kind !== 'interrupt' && !isPlumbing(step));
}

/** Without `max_rounds`, the step before a loop decides first, and again after each round. */
export function decidesFirst({ config }: Step): boolean {
  return !config.get('max_rounds').isGiven && config.get('done').isGiven;
}

/** Each value at any depth, with its key. Looking at them does not count as reading them. */
export function valuesWithin(value: unknown): [string, unknown][] {
  if (!isContainer(value)) return [];
  return Object.entries(value).flatMap((entry) => [entry, ...valuesWithin(entry[1])]);
}

export function isIdiom(entry: SourceValue): boolean {
  const [first, ...others] = isObject(entry.value) ? entry.pairs() : [];
  return (
    first !== undefined &&
    others.length === 0 &&
    IDIOMS.includes(first[0]) &&
    isObject(first[1].value)
  );
}

/** `{ id, type, config }`, or with the settings beside the type. */
function typedStep(whole: SourceValue, written: SourceValue): Step {
  const id = written.get('id').text();
  const type = written.get('type');
  const kind = type.text() ?? whole.fail('This step is of no kind that teff knows. Check its key.');
  const config = written.get('config').isGiven ? written.get('config') : written;

  const build = config.get('build');
  if (kind !== 'subflow' || !build.isGiven) return { kind, id, whole, config };
  return { kind: build.get('type').requiredText(), id, whole, config: build };
}

export function stepOf(whole: SourceValue): Step {
  const [idiom] = isIdiom(whole) ? whole.pairs() : [];
  if (!idiom) return typedStep(whole, whole);

  const [kind, config] = idiom;
  if (kind === 'type') return typedStep(whole, config);
  return { kind, id: config.get('id').text(), whole, config };
}

export function stepsOf(entry: SourceValue): Step[] {
  return entry.list().map(stepOf);
}

/** The steps inside one that repeats or spreads them. Reeve runs each once, in order. */
function unrolled(step: Step): Step[] {
  const { kind, whole, config } = step;
  if (kind === 'loop') {
    whole.warn('This loop is not repeated: its steps run once.');
    return [...stepsOf(config.get('body')), ...stepsOf(config.get('done'))].flatMap(unrolled);
  }
  if (kind === 'map') {
    whole.warn('This runs once, and not once for each item.');
    return stepsOf(config.get('processor')).flatMap(unrolled);
  }
  if (kind === 'parallel') {
    whole.warn('These branches run one after another.');
    const branches = config.get('branches').list().flatMap(stepsOf);
    return [...branches, ...stepsOf(config.get('converge'))].flatMap(unrolled);
  }
  if (kind === 'interrupt') return [step];
  const gates = interruptsOf(step);
  for (const gate of gates) gate.whole.warn(ALWAYS_ASKED);
  return [...gates, step];
}

function partsOf(entry: SourceValue): SourceValue[] {
  if (Array.isArray(entry.value)) return entry.list();
  return isObject(entry.value) ? entry.pairs().map(([, part]) => part) : [];
}

/** At any depth of a step whose inside Reeve does not follow, such as a `branch`. */
function interruptsIn(entry: SourceValue): SourceValue[] {
  return partsOf(entry).flatMap((part) => {
    const { type, interrupt } = isObject(part.value) ? part.value : {};
    const isInterrupt = type === 'interrupt' || (isIdiom(part) && interrupt !== undefined);
    return isInterrupt ? [part] : interruptsIn(part);
  });
}

export function interruptsOf(step: Step): Step[] {
  return step.kind === 'interrupt' ? [step] : interruptsIn(step.config).map(stepOf);
}

/** Reeve cannot tell whether the flow would have turned off at `step`, so a person says. */
export function gateFor(step: Step, conditions: unknown[]): Step {
  step.whole.warn('A condition may turn the flow away here. In Reeve a person is asked instead.');
  const written = conditions.filter((condition) => typeof condition === 'string').join(' or ');
  const question = `teff would look at ${written || 'a condition'} here, and might not go on. Go on?`;
  return { ...step, kind: 'interrupt', question };
}

/** No work gets past a jump unasked. `isLast` says that no work follows these steps. */
export function withGatesAtJumps(all: Step[], isLast: boolean): Step[] {
  const lastWork = isLast ? all.findLastIndex((step) => isWork(step)) : all.length;
  let isApproved = false;
  return all.flatMap((step, index) => {
    const needsGate = JUMPS.includes(step.kind) && index < lastWork && !isApproved;
    if (needsGate || step.kind === 'interrupt') isApproved = true;
    if (isWork(step)) isApproved = false;
    if (!needsGate) return [step];
    const routes = step.config.get('routes').list();
    const conditions = routes.map((route) => route.get('when').value);
    return [gateFor(step, conditions), step];
  });
}

/** As one chain, where Reeve cannot repeat, spread or choose. No approval is lost. */
export function inOrder(steps: Step[], isLast: boolean): Step[] {
  return withGatesAtJumps(steps.flatMap(unrolled), isLast);
}
