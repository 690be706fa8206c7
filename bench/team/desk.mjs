// The refund desk that every system's agent is given: a prompt, four reads, a write and its check.
// Each record is worked out from its id, so that no store is measured but the system's own.
import { appendFileSync } from 'node:fs';

export const PROMPT =
  'You settle tickets for a shop. Read the ticket, its order, its customer and the earlier refunds. If the goods arrived damaged, refund the order to the card of the customer. Then say what you did.';

function numberIn(id) {
  return Number(id.slice('T-'.length));
}

function totalOf(number) {
  return 20.5 + (number % 400);
}

/** What the write for a ticket must be. */
export function refundDueFor(ticket) {
  const number = numberIn(ticket);
  return { order: `O-${number}`, amount: totalOf(number), card: `card_${number}` };
}

export function ledgerLineOf({ order, amount, card }) {
  return `${order} ${amount} ${card}`;
}

function inputOf(properties) {
  return { type: 'object', properties, required: Object.keys(properties) };
}

function read(name, description, recordOf) {
  const input = inputOf({ id: { type: 'string' } });
  return { name, description, input, effect: 'read', run: ({ id }) => recordOf(numberIn(id)) };
}

export const tools = [
  read('tickets_get', 'Gives a ticket.', (number) => ({
    id: `T-${number}`,
    order: `O-${number}`,
    customer: `C-${number}`,
    openedAt: '2026-03-04T09:12:00Z',
    text: 'The kettle arrived with a deep dent in its side, and the lid does not close. The box was crushed too. I have bought another one, so please give me my money back.',
  })),
  read('orders_get', 'Gives an order.', (number) => ({
    id: `O-${number}`,
    customer: `C-${number}`,
    status: 'delivered',
    total: totalOf(number),
    currency: 'EUR',
    placedAt: '2026-03-01T10:00:00Z',
    items: [{ sku: 'K-170', name: 'Steel kettle, 1.7 litres', count: 1 }],
  })),
  read('customers_get', 'Gives a customer.', (number) => ({
    id: `C-${number}`,
    email: `buyer${number}@example.com`,
    card: `card_${number}`,
    since: '2023-06-15',
  })),
  read('refunds_list', 'Gives the earlier refunds of an order.', (number) => ({
    order: `O-${number}`,
    refunds: [],
  })),
  {
    name: 'refunds_issue',
    description: 'Pays an amount back to a card.',
    input: inputOf({
      order: { type: 'string' },
      amount: { type: 'number' },
      card: { type: 'string' },
    }),
    effect: 'write',
    run(refund) {
      appendFileSync(process.env.BENCH_LEDGER, `${ledgerLineOf(refund)}\n`);
      return { refund: `R-${numberIn(refund.order)}` };
    },
  },
];

export const checks = {
  refundIsDue({ args }, { receipts }) {
    const valueOf = (tool, id) =>
      receipts.find((receipt) => receipt.tool === tool && receipt.args.id === id)?.value;
    const order = valueOf('orders_get', args.order);
    const customer = valueOf('customers_get', order?.customer);
    const earlier = valueOf('refunds_list', args.order);

    if (!order || !customer || !earlier) return ['Read the order, its customer and its refunds.'];
    if (earlier.refunds.length > 0) return ['The order has been refunded already.'];
    if (args.amount > order.total) return ['The amount is more than the total of the order.'];
    return args.card === customer.card ? [] : ["The card is not the customer's."];
  },
};
