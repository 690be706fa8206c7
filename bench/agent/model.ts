// The scripted model, in a process of its own. It tells its parent its address.
import {
  calling,
  type ModelReply,
  type ModelRequest,
  reporting,
  saying,
  startModel,
  toolCall,
} from 'reeve/testing';
import { scriptInput } from '../lib/script';

/** Each call is made of what earlier calls gave, so a system that loses a result fails. */
function replyTo({ turn, brief, replies, offered, refs }: ModelRequest): ModelReply {
  const refusal = replies.find(({ error }) => error !== undefined);
  if (refusal) throw new Error(refusal.error);

  const [ticket, order, customer, , issued] = replies.map(
    ({ value }) => value as Record<string, unknown>,
  );
  switch (turn) {
    case 0:
      return calling(toolCall('tickets_get', { id: /\bT-\d+/.exec(brief)![0] }));
    case 1:
      return calling(
        toolCall('orders_get', { id: ticket!.order }),
        toolCall('customers_get', { id: ticket!.customer }),
      );
    case 2:
      return calling(toolCall('refunds_list', { id: order!.id }));
    case 3:
      return calling(
        toolCall('refunds_issue', { order: order!.id, amount: order!.total, card: customer!.card }),
      );
    case 4: {
      const text = `Settled ${ticket!.id} with refund ${issued!.refund}.`;
      return offered.includes('report_result') ? reporting({ text }, refs) : saying(text);
    }
    default:
      throw new Error('The answer of the fifth turn was not accepted.');
  }
}

scriptInput();
const model = await startModel((request) => {
  // It would keep them all.
  model.requests.length = 0;
  return replyTo(request);
});
process.send!(model.url);
