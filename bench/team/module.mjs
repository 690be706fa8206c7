import { doPart, joinParts } from './tasks.mjs';

export const tools = [
  {
    name: 'parts.ship',
    description: 'Stands for a write that a person must approve.',
    input: { type: 'object' },
    effect: 'write',
    run: () => ({ shipped: true }),
  },
];

export const handlers = {
  async partOrJoin({ taskId, inputs }, { call }) {
    if (taskId !== 'join') return { output: await doPart(inputs.item) };

    if (inputs.input.ship) await call('parts.ship', {});
    return { output: await joinParts(inputs.part.results) };
  },

  countLink({ inputs: { input, ...earlier } }) {
    const [previous = { links: 0 }] = Object.values(earlier);
    return { output: { links: previous.links + 1 } };
  },
};
