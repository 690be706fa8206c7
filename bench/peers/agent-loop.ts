// The desk's agent in plain code. Each peer makes the model's turns and the tool calls durable in its own way.
import OpenAI from 'openai';
import { checks, PROMPT, tools } from '../team/desk.mjs';

export type Message = OpenAI.ChatCompletionMessageParam;
export type Turn = OpenAI.ChatCompletionMessage;
export type Call = OpenAI.ChatCompletionMessageFunctionToolCall;

interface Receipt {
  tool: string;
  args: object;
  value: unknown;
}

interface Steps {
  askModel: (messages: Message[]) => Promise<Turn>;
  runTools: (calls: Call[], messages: Message[]) => Promise<Message[]>;
}

const OFFERED = tools.map(({ name, description, input }) => ({
  type: 'function' as const,
  function: { name, description, parameters: input },
}));

/** With the package that Reeve uses. */
export function modelAt(baseURL: string): Steps['askModel'] {
  const client = new OpenAI({ baseURL, apiKey: 'none' });
  return async (messages) => {
    const request = { model: 'scripted', messages, tools: OFFERED };
    return (await client.chat.completions.create(request)).choices[0]!.message;
  };
}

export function openingFor(ticket: string): Message[] {
  return [
    { role: 'system', content: PROMPT },
    { role: 'user', content: `Settle ticket ${ticket}.` },
  ];
}

export function callsIn(message: Message): Call[] {
  return message.role === 'assistant' ? ((message.tool_calls ?? []) as Call[]) : [];
}

function receiptsIn(messages: Message[]): Receipt[] {
  const calls = new Map(messages.flatMap(callsIn).map((call) => [call.id, call.function]));
  return messages.flatMap((message) => {
    if (message.role !== 'tool') return [];
    const { name, arguments: args } = calls.get(message.tool_call_id)!;
    const { value } = JSON.parse(message.content as string);
    return value === undefined ? [] : { tool: name, args: JSON.parse(args), value };
  });
}

function leavesOf(value: unknown): unknown[] {
  return typeof value === 'object' && value ? Object.values(value).flatMap(leavesOf) : [value];
}

/** As Reeve does: the team's check, and then a source for each value. */
function problemsWith(args: object, receipts: Receipt[]): string[] {
  const seen = new Set(leavesOf(receipts.map(({ value }) => value)));
  const unseen = leavesOf(args).filter((value) => !seen.has(value));
  return [
    ...checks.refundIsDue({ args }, { receipts }),
    ...unseen.map((value) => `No tool gave ${value}.`),
  ];
}

export async function runTool(call: Call, messages: Message[]): Promise<Message> {
  const tool = tools.find(({ name }) => name === call.function.name)!;
  const args = JSON.parse(call.function.arguments);
  const problems = tool.effect === 'write' ? problemsWith(args, receiptsIn(messages)) : [];
  const reply = problems.length > 0 ? { error: problems.join(' ') } : { value: tool.run(args) };
  return { role: 'tool', tool_call_id: call.id, content: JSON.stringify(reply) };
}

export async function agentLoop(ticket: string, { askModel, runTools }: Steps): Promise<string> {
  const messages = openingFor(ticket);
  for (;;) {
    const turn = await askModel(messages);
    messages.push(turn);
    const calls = callsIn(turn);
    if (calls.length === 0) return turn.content ?? '';
    messages.push(...(await runTools(calls, messages)));
  }
}
