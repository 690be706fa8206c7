import { UsageError } from '@reeve/contracts';
import { withClient } from '../connection';
import type { CommonOptions } from '../options';
import { verbatim } from '../terminal/line';
import { print, sayAside } from '../terminal/output';
import { traceLinkOf } from '../views/trace-link';

export default async function trace(runId: string, options: CommonOptions): Promise<void> {
  const { traceId } = await withClient(options, 'bus', (client) => client.outcome(runId));
  if (traceId === '') {
    throw new UsageError(
      `Run ${runId} is still queued, so it has no trace yet. Try again once a supervisor has started it.`,
    );
  }

  const url = traceLinkOf(traceId);
  if (!url) sayAside("Set REEVE_JAEGER_URL to the address of Jaeger's page to get a link.");
  print(options, { runId, traceId, url: url ?? null }, () => [verbatim(url ?? traceId)]);
}
