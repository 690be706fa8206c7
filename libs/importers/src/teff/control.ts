// teff's control steps as the keys of tasks. Each gives false if Reeve cannot get at the value that steers it.
import type { JsonObject } from '@reeve/contracts';
import { escapeTemplates } from '@reeve/engine';
import type { SourceValue } from '../source-value';
import { withoutSecrets } from '../secrets';
import { losePlumbing } from './cast';
import {
  CONTROLS,
  decidesFirst,
  inOrder,
  isPlumbing,
  type Step,
  stepsOf,
  withGatesAtJumps,
} from './steps';
import { type Dependencies, pathOf, type Position, type Source, Tasks } from './tasks';

/** teff's, for a loop that is a node of a graph. */
const DEFAULT_ROUNDS = 10;
const ASKING = ['interrupt', 'answer'];
const PICKING: unknown[] = ['json_get', 'pick'];

/** Reads a key without counting it as used, since its step may yet be left out. */
function peek(config: SourceValue, key: string): string | undefined {
  const { value } = config.get(key);
  return typeof value === 'string' ? value : undefined;
}

function take(config: SourceValue, ...keys: string[]): void {
  for (const key of keys) config.get(key).take();
}

function isRole(step: Step): boolean {
  return !ASKING.includes(step.kind) && !isPlumbing(step) && !CONTROLS.includes(step.kind);
}

function slotOf(step: Step): string | undefined {
  const usual = isRole(step) ? (step.id ?? 'output') : undefined;
  return peek(step.config, ASKING.includes(step.kind) ? 'key' : 'output_key') ?? usual;
}

/** The field that a `transform` takes out of a slot, if that is all it does. */
function pickOf({ kind, config }: Step): { from: string; field: string } | undefined {
  if (kind !== 'transform' || !PICKING.includes(config.get('action').value)) return undefined;
  const [from, field = ''] = [peek(config, 'input_key'), peek(config, 'field')];
  return from !== undefined && /^\w+$/.test(field) ? { from, field } : undefined;
}

/** Whether a role or an answer among these steps has the last word on a slot, or on the slot that it is picked from. */
function decides(steps: Step[], slot: string, mayBePicked = true): boolean {
  const index = steps.findLastIndex((step) => slotOf(step) === slot);
  const step = steps[index];
  const pick = step && mayBePicked ? pickOf(step) : undefined;
  return pick
    ? decides(steps.slice(0, index), pick.from, false)
    : step !== undefined && (isRole(step) || step.kind === 'answer');
}

/** teff ignores case and closing punctuation, and takes a comma for "or". */
function ruleFor(written: string[]): JsonObject {
  const words = written.flatMap((text) => text.split(',')).map((word) => word.trim());
  const forms = words.map((word) =>
    word.replace(/[$()*+.?[\\\]^{|}]|\p{L}/gu, (mark) => {
      if (!/\p{L}/u.test(mark)) return `\\${mark}`;
      return `[${mark.toUpperCase()}${mark.toLowerCase()}]`;
    }),
  );
  return { pattern: `^\\s*(${forms.join('|')})[\\s.,!?;:]*$` };
}

/** The position, for a task that also needs a source to meet a rule. */
function provided(tasks: Tasks, at: Position, source: Source, rule: JsonObject): Position {
  tasks.cast.demand(source, 'string');
  const after = new Map(at.after);
  const path = tasks.read(source, after);
  const earlier = at.when?.[path];
  return {
    ...at,
    after,
    when: { ...at.when, [path]: earlier ? { allOf: [earlier, rule] } : rule },
  };
}

/** Where ways meet again, of which each may have been skipped. */
function afterEither(start: Position, ends: Position[]): Position {
  const after: Dependencies = new Map(start.after);
  const slots = new Map(start.slots);
  for (const end of ends) {
    for (const id of end.after.keys()) after.set(id, after.get(id) ?? false);
    for (const [slot, sources] of end.slots) {
      const added = sources.filter((source) => !start.slots.get(slot)?.includes(source));
      const optional = added.map((source) => ({ ...source, isOptional: true }));
      slots.set(slot, [...(slots.get(slot) ?? []), ...optional]);
    }
  }
  return { after, when: start.when, slots };
}

function walk(tasks: Tasks, from: Position, steps: SourceValue): Position {
  tasks.at = { ...from };
  addSteps(tasks, stepsOf(steps), false);
  return tasks.at;
}

function addParallel(tasks: Tasks, { config }: Step): boolean {
  const start = tasks.at;
  const ends = config
    .get('branches')
    .list()
    .map((branch) => walk(tasks, start, branch));
  const changed = ends.flatMap(({ slots }) =>
    [...slots].filter(([slot, sources]) => sources !== start.slots.get(slot)),
  );
  const joined = {
    after: new Map([...start.after, ...ends.flatMap(({ after }) => [...after])]),
    when: Object.assign({}, start.when, ...ends.map(({ when }) => when)) as JsonObject,
    slots: new Map([...start.slots, ...changed]),
  };
  walk(tasks, joined, config.get('converge'));
  return true;
}

function addBranch(tasks: Tasks, { config }: Step): boolean {
  const source = tasks.soleSourceOf(peek(config, 'key'));
  if (!source || (source.role === undefined && !source.isAnswer)) return false;
  take(config, 'key');

  const start = tasks.at;
  const values: string[] = [];
  const ends = config
    .get('cases')
    .list()
    .map((one) => {
      const value = String(one.get('value').take());
      const from = provided(tasks, start, source, ruleFor([value]));
      values.push(value);
      return walk(tasks, from, one.get('steps'));
    });

  const otherwise = config.get('default');
  const anyCase = ruleFor(values);
  if (otherwise.isGiven) {
    ends.push(walk(tasks, provided(tasks, start, source, { not: anyCase }), otherwise));
  }
  // Without a default, teff's flow ends where no case fits.
  const onward = otherwise.isGiven ? start : provided(tasks, start, source, anyCase);
  walk(tasks, afterEither(onward, ends), config.get('converge'));
  return true;
}

/** The lists that a `map` goes through side by side, as one list, if the file gives them all. */
function itemsWritten({ cast }: Tasks, keys: string[]): unknown[] | undefined {
  const initial = cast.root.get('state').get('initial');
  const lists = keys.map((key) => initial.get(key).value);
  if (!lists.every((list) => Array.isArray(list))) return undefined;
  take(initial, ...keys);

  const length = Math.min(...lists.map((list) => list.length));
  const items = Array.from({ length }, (_, index) =>
    Object.fromEntries(keys.map((key, column) => [key, lists[column]?.[index] as unknown])),
  );
  return escapeTemplates(withoutSecrets(items, initial)) as unknown[];
}

function addMap(tasks: Tasks, step: Step): boolean {
  const { config } = step;
  const [processor, another] = stepsOf(config.get('processor'));
  const keys = config.get('input_keys').texts();
  const [key, ...others] = keys;
  if (!processor || another || !isRole(processor) || key === undefined) return false;

  const source = others.length === 0 ? tasks.soleSourceOf(key) : undefined;
  const isComputed = keys.some((one) => tasks.at.slots.has(one));
  const items = isComputed ? undefined : itemsWritten(tasks, keys);
  if (!source && !items) return false;

  const reads: Dependencies = new Map();
  if (source) tasks.cast.demand(source, 'array');
  const forEach = source ? `{{${tasks.read(source, reads)}}}` : items;
  const given = Object.fromEntries(
    keys.map((one) => [one, source ? '{{item}}' : `{{item.${one}}}`]),
  );
  const slot = config.get('output_key').text() ?? step.id ?? 'results';
  const task = tasks.addTaskFor(tasks.cast.add(processor), slot, given, reads);
  task.forEach = forEach;
  tasks.fill(slot, [{ list: tasks, task: task.id, field: 'results' }]);
  return true;
}

function addRounds(tasks: Tasks, step: Step, steps: Step[], key: string, rule: JsonObject): void {
  const kept = steps.filter((one) => !isPlumbing(one) || pickOf(one));
  const inner = new Tasks(tasks.cast, tasks, new Set(kept.flatMap((one) => slotOf(one) ?? [])));
  addSteps(inner, steps, false);
  inner.closeRound();
  const decision = inner.soleSourceOf(key);
  if (decision?.list !== inner) step.whole.fail(`Reeve cannot tell which step sets "${key}" here.`);
  tasks.cast.demand(decision, 'string');

  const max = step.config.get('max_rounds').count() || DEFAULT_ROUNDS;
  step.whole.warn(`The run fails if this loop has not ended after ${max} round(s).`);
  const repeat = { max, until: { [pathOf(decision)]: rule } };
  const holder = tasks.add(step.id ?? 'rounds', { repeat, tasks: inner.list }, inner.outer);
  for (const [slot, sources] of inner.at.slots) {
    if (sources === tasks.at.slots.get(slot)) continue;
    const passed = sources.filter(({ list, isOptional }) => list === inner && !isOptional);
    tasks.fill(
      slot,
      passed.map((source) => ({
        ...source,
        list: tasks,
        task: holder.id,
        expose: () =>
          (holder.output ??= source.task) === source.task && source.expose?.() !== false,
      })),
    );
  }
}

function addLoop(tasks: Tasks, step: Step, before: Step | undefined): boolean {
  const { config, whole } = step;
  const key = peek(config, 'key') ?? '';
  const body = stepsOf(config.get('body'));
  const asksFirst = decidesFirst(step);
  const setsKey = body.some((one) => slotOf(one) === key);
  const round = asksFirst && before && !setsKey ? [...body, before] : body;

  if (asksFirst && before?.kind === 'interrupt' && slotOf(before) === key) {
    whole.warn('A person can only approve or deny here, so the steps that rework are left out.');
    take(config, 'body', 'until');
  } else if (decides(round, key)) {
    const rule = ruleFor([String(config.get('until').take())]);
    const first = asksFirst ? tasks.soleSourceOf(key) : undefined;
    const start = tasks.at;
    if (first) tasks.at = provided(tasks, start, first, { not: rule });
    addRounds(tasks, step, round, key, rule);
    if (first) tasks.at = afterEither(start, [tasks.at]);
  } else {
    return false;
  }
  take(config, 'key');
  addSteps(tasks, stepsOf(config.get('done')), false);
  return true;
}

function addPick(tasks: Tasks, step: Step): boolean {
  const [pick, slot] = [pickOf(step), slotOf(step)];
  const source = pick && tasks.soleSourceOf(pick.from);
  if (!pick || slot === undefined || source?.role === undefined || source.field) return false;

  take(step.config, 'action', 'input_key', 'field', 'output_key', 'raw');
  const picked = { ...source, field: pick.field };
  tasks.cast.demand(picked);
  tasks.fill(slot, [picked]);
  return true;
}

function addControl(tasks: Tasks, step: Step, before: Step | undefined): boolean {
  switch (step.kind) {
    case 'parallel':
      return addParallel(tasks, step);
    case 'branch':
      return addBranch(tasks, step);
    case 'map':
      return addMap(tasks, step);
    case 'loop':
      return addLoop(tasks, step, before);
    default:
      return addPick(tasks, step);
  }
}

function addPlain(tasks: Tasks, step: Step): void {
  if (isRole(step)) return tasks.addRole(step);
  if (step.kind === 'answer') return tasks.addAnswer(step);
  if (step.kind === 'interrupt') tasks.addGate(step);
  else losePlumbing(step);
  // Whatever a role had put there is not the value that teff would see.
  const slot = slotOf(step);
  if (slot !== undefined) tasks.fill(slot, []);
}

/** `isLast` says that no work follows these steps. */
export function addSteps(tasks: Tasks, steps: Step[], isLast: boolean): void {
  const all = withGatesAtJumps(steps, isLast);
  for (const [index, step] of all.entries()) {
    if (addControl(tasks, step, all[index - 1])) continue;
    for (const one of CONTROLS.includes(step.kind) ? inOrder([step], false) : [step]) {
      addPlain(tasks, one);
    }
  }
}
