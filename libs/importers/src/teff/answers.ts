// An `interrupt` takes any value. Most are approvals. One whose value is put to use is an answer.
import { isObject } from '@reeve/contracts';
import { decidesFirst, type Step, valuesWithin } from './steps';

function mentions({ config }: Step, key: string): boolean {
  return valuesWithin(config.value).some(
    ([name, value]) =>
      (typeof value === 'string' && value.includes(`{${key}}`)) ||
      (name === 'input_key' && value === key) ||
      (name === 'sections' && isObject(value) && Object.hasOwn(value, key)),
  );
}

function isSteeredBy({ config }: Step, key: string): boolean {
  return valuesWithin(config.value).some(([name, value]) => name === 'key' && value === key);
}

/** Unless Reeve can follow all that the value steers, it stays an approval: a refusal must not be passed over. */
function isAnswer({ kind, config }: Step, later: Step[]): boolean {
  if (kind !== 'interrupt' || config.get('strategy').isGiven) return false;
  const key = config.get('key').value;
  if (typeof key !== 'string' || !/^\w+$/.test(key)) return false;

  const [steered, another] = later.filter((step) => isSteeredBy(step, key));
  const isRead = later.some((step) => mentions(step, key));
  if (!steered) return isRead;
  if (another || steered !== later[0] || steered.config.get('key').value !== key) return false;
  return steered.kind === 'branch' || (steered.kind === 'loop' && decidesFirst(steered) && isRead);
}

export function withAnswers(steps: Step[]): Step[] {
  return steps.map((step, index) =>
    isAnswer(step, steps.slice(index + 1)) ? { ...step, kind: 'answer' } : step,
  );
}
