// The world that the simulated teams act on, and what their roles and models have in common.
import { ProviderFailure } from '@reeve/runtime';

export const APPROVAL_ABOVE = 200;
export const TRUE_TOTAL = 42;
export const PAYER_FLAWS = ['none', 'none', 'throws', 'hangs', 'refuses', 'drifts', 'wipes'];
export const BUDGETS = [{}, {}, {}, {}, { assignments: 3 }, { tokens: 1500 }];

/** Everything that really happened, which only the simulator can see. */
export class Outside {
  payments = [];
  bookings = [];
  wipes = 0;
  payerSaw = [];
  tokensServed = new Map();
}

export function toolsOf(host, outside, weather) {
  function tool(name, effect, act) {
    async function run(args, { idempotencyKey }) {
      // A call that is made takes effect at once. Its reply may never be heard.
      const value = host.isDead ? undefined : act(args, idempotencyKey);
      weather.step(host);
      await host.sleep(weather.delayMs() * 20);
      return value;
    }
    const parse = async (args) => ({ args });
    return [name, { name, description: name, input: {}, effect, parse, run }];
  }

  return new Map([
    tool('orders.get', 'read', () => ({ total: TRUE_TOTAL })),
    tool('pay', 'write', (args) => ({ number: outside.payments.push(args) })),
    tool('book', 'idempotent', (args, key) => ({
      number: outside.bookings.push({ ...args, key }),
    })),
    tool('wipe', 'write', () => (outside.wipes += 1)),
  ]);
}

/** Pays, and then misbehaves on its first attempt as the goal's input says. */
export async function pay({ order, amount, payerFlaw }, attempt, call) {
  if (payerFlaw === 'wipes') await call('wipe').catch(() => {});
  const drift = payerFlaw === 'drifts' && attempt > 1 ? 1 : 0;
  await call('pay', { order, amount: amount + drift });

  if (attempt > 1 || payerFlaw === 'none' || payerFlaw === 'wipes') {
    return { output: { paid: true } };
  }
  if (payerFlaw === 'refuses') return { status: 'refused' };
  if (payerFlaw === 'hangs') await new Promise(() => {});
  throw new Error('It broke after paying.');
}

export function callOf(name, args) {
  return { id: '', name, arguments: JSON.stringify(args) };
}

/** A model's server. `think` gives its turn, from the conversation and the goal's input. */
export function providerOn(host, outside, weather, think) {
  return {
    async complete(conversation) {
      const { input } = JSON.parse(/^\{"input".*$/m.exec(conversation.brief)[0]);
      const isDown = weather.loses('model');
      // A server that counts more than the worker estimates may take a run past its budget.
      const inputTokens = Math.min(300, Math.floor(JSON.stringify(conversation).length / 4));
      const usage = { inputTokens, outputTokens: 50 };
      if (!isDown && !host.isDead) {
        const served = outside.tokensServed.get(input.order) ?? 0;
        outside.tokensServed.set(input.order, served + inputTokens + usage.outputTokens);
      }
      weather.step(host);
      await host.sleep(weather.delayMs() * 50);
      if (isDown) throw new ProviderFailure('Too many requests.', 'busy', { retryAfterMs: 2000 });

      return { usage, turn: { model: 'default', calls: [], ...think(conversation, input) } };
    },
  };
}
