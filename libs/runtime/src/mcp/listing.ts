import { describeIssues, JsonObject, LIMITS } from '@reeve/contracts';
import { z } from 'zod';

const Listed = z.object({
  name: z.string().min(1),
  description: z.string().catch(''),
  inputSchema: JsonObject.catch({ type: 'object' }),
  annotations: JsonObject.catch({}),
  execution: JsonObject.catch({}),
});
export type Listed = z.infer<typeof Listed>;

const Page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** Reads every page. An entry without a name is left out, as is a tool that runs only as an MCP task. */
export async function listTools(ask: (params: JsonObject) => Promise<unknown>): Promise<Listed[]> {
  const tools: Listed[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < LIMITS.mcpTools; pages += 1) {
    const { data: page, error } = Page.safeParse(await ask({ cursor }));
    if (!page) throw new Error(`sent a list of tools that is not valid: ${describeIssues(error)}`);
    if (tools.length + page.tools.length > LIMITS.mcpTools) break;

    const named = page.tools.flatMap((tool) => Listed.safeParse(tool).data ?? []);
    tools.push(...named.filter(({ execution }) => execution.taskSupport !== 'required'));
    if (!page.nextCursor) return tools;
    cursor = page.nextCursor;
  }
  throw new Error(`lists more than ${LIMITS.mcpTools} tools, or pages of them`);
}
