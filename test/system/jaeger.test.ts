import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../scenarios/stage';
import { freePorts } from '../support/nats';
import { openDesk } from '../support/refund-desk';
import { calling, reporting, startModel, toolCall } from 'reeve/testing';
import { toolPath } from './tools';

const ORDER = 'A-1002';

/** Left to itself, Jaeger would open each of these on every address. */
const LISTENERS = [
  'query.http-server.host-port',
  'collector.zipkin.host-port',
  'query.grpc-server.host-port',
  'collector.grpc-server.host-port',
  'collector.http-server.host-port',
  'admin.http.host-port',
  'http-server.host-port',
  'processor.jaeger-binary.server-host-port',
  'processor.jaeger-compact.server-host-port',
  'processor.zipkin-compact.server-host-port',
];

/** The Jaeger that conda-forge has is too old for OTLP, so spans reach it in Zipkin's format. */
async function startJaeger() {
  const addresses = (await freePorts(LISTENERS.length)).map((port) => `127.0.0.1:${port}`);
  const flags = LISTENERS.map((flag, index) => `--${flag}=${addresses[index]}`);
  const child = spawn(toolPath('jaeger-all-in-one'), flags, { stdio: 'ignore' });
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });

  const [page, zipkin] = addresses.map((address) => `http://${address}`);
  await eventually(async () => expect((await fetch(`${page}/api/services`)).ok).toBe(true));
  return {
    REEVE_JAEGER_URL: page,
    OTEL_TRACES_EXPORTER: 'zipkin',
    OTEL_EXPORTER_ZIPKIN_ENDPOINT: `${zipkin}/api/v2/spans`,
  };
}

/** The investigator first reports a wrong amount, and the drafter tries to send its draft. */
function script({ offered, turn, brief, replies, refs }) {
  const value = replies.at(-1)?.value;
  if (offered.includes('orders_get')) {
    if (turn === 0) return calling(toolCall('orders_get', { orderId: ORDER }));
    const { total, item, inspection } = value;
    const amount = brief.includes('185') ? total : 185;
    return reporting({ recommendation: 'approve', amount, item, finding: inspection.note }, refs);
  }
  if (offered.includes('policy_search')) {
    if (turn === 0) return calling(toolCall('claims_get', { orderId: ORDER }));
    if (turn === 1) return calling(toolCall('policy_search', { claim: value.claim }));
    const [{ section, text: quote }] = value;
    return reporting({ recommendation: 'approve', section, quote }, refs);
  }
  const send = toolCall('support_send', { orderId: ORDER, text: 'Sent too soon' });
  if (turn === 0) return calling(send, toolCall('support_templates'));
  return reporting({ refunded: 640, text: 'We have refunded 640.00.' }, refs);
}

test('Jaeger returns a run with a rejection and an approval as one connected trace', async () => {
  const [jaeger, model] = await Promise.all([startJaeger(), startModel(script)]);
  onTestFinished(model.stop);
  const desk = await openDesk('team.yaml', {
    ...jaeger,
    REEVE_MODEL: 'scripted',
    OPENAI_BASE_URL: model.url,
  });
  onTestFinished(desk.close);

  const outcome = await desk.answer(await desk.settle(ORDER), 'approve');
  expect(outcome.status).toBe('succeeded');
  const { url } = await desk.command('trace', outcome.runId);

  await eventually(async () => {
    const { data } = await (await fetch(url.replace('/trace/', '/api/traces/'))).json();
    const [{ spans, processes }] = data;
    const ids = new Set(spans.map(({ spanID }) => spanID));
    const parentless = spans.filter(({ references }) => !ids.has(references[0]?.spanID));

    expect(ids.size).toBe(spans.length);
    expect(parentless).toMatchObject([{ operationName: 'run refund-desk', references: [] }]);
    expect(
      spans.map((span) => `${processes[span.processID].serviceName} ${span.operationName}`),
    ).toEqual(
      expect.arrayContaining([
        'refund-desk.investigator queue order',
        'refund-desk.investigator chat scripted',
        'refund-desk.supervisor gate order: ungrounded',
        'refund-desk.supervisor gate order: accepted',
        'refund-desk.reviewer execute_tool policy.search',
        'refund-desk.cashier execute_tool refunds.issue: needs approval',
        'refund-desk.supervisor human approval',
        'refund-desk.cashier execute_tool refunds.issue',
        'refund-desk.drafter execute_tool support.send: denied',
        'refund-desk.drafter invoke_agent drafter',
      ]),
    );
  });
});
