import { asStored, copyOf, preview, type HandlerContext } from '@reeve/contracts';
import { sourcesOf, untracedFormsIn } from '../rules/values';
import type { Session } from '../session';

/** A handler's `step`. Like a call, one is found again by what it is and by its occurrence. */
export function stepsOf(session: Session): HandlerContext['step'] {
  const { assignment, journal, life, secrets } = session;
  const earlier = new Map(assignment.handover.steps?.map((step) => [step.id, step]));
  const counts = new Map<string, number>();

  return async <Value>(name: string, make: () => Value | Promise<Value>): Promise<Value> => {
    if (typeof name !== 'string' || typeof make !== 'function') {
      throw new TypeError("step takes a name and a function, as in step('now', () => Date.now())");
    }
    life.throwIfOver();
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    const id = `${secrets.mask(name)}.${count}`;

    let step = earlier.get(id) ?? journal.steps.get(id);
    if (!step) {
      await session.flush();
      const made = await make();
      // `make` may have caught the interruption, and given a value that stands for it.
      life.throwIfOver();
      const value =
        made === undefined ? made : secrets.mask(asStored(`Step ${preview(name)}`, made));
      step = { id, value, untraced: untracedFormsIn(session, value) };
      await session.record({ type: 'step', ...step });
    }
    if (step.untraced) sourcesOf(session).noteUntraced(step.untraced);
    session.answers.push(step.value);
    return copyOf(step.value) as Value;
  };
}
