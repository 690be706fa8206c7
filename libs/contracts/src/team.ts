import { z } from 'zod';
import { CheckSpec } from './check-spec';
import { EnvName, Name, ToolPattern } from './names';
import { Pattern, Sections } from './patterns';
import { ReasoningEffort, RoleSkill, Skill, Trait } from './personas';
import { Matcher, MergePolicy, OnFailure, TaskSpec } from './task';
import { PROVIDERS } from './providers';
import { Duration } from './time';
import { Count, JsonObject } from './values';

export const Confidence = z.enum(['low', 'medium', 'high']);
export type Confidence = z.infer<typeof Confidence>;

export const Effect = z.enum(['read', 'idempotent', 'write']);
export type Effect = z.infer<typeof Effect>;

export const ModelSettings = z.strictObject({
  /** Empty leaves the model switched off, so that a team can treat it as optional. */
  model: z.string(),
  /** Stands for its `baseUrl` and `apiKeyEnv`. */
  provider: z.enum(Object.keys(PROVIDERS)).optional(),
  /** Empty means OpenAI itself. */
  baseUrl: z.string().default(''),
  apiKeyEnv: EnvName.optional(),
  maxOutputTokens: Count.default(4096),
  /** Of one call. Without it, only the attempt's own timeout ends a slow one. */
  timeout: Duration.optional(),
  /** Per million tokens, in the currency of `budget.cost`. */
  price: z
    .strictObject({ input: z.number().nonnegative(), output: z.number().nonnegative() })
    .optional(),
  fallback: Name.optional(),
});
export type ModelSettings = z.infer<typeof ModelSettings>;

const Host = z
  .string()
  .regex(
    /^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-fA-F:]+\])(:\d{1,5})?$/,
    'Give a host such as api.example.com, *.example.com or localhost:8080, without a scheme or path',
  );

const HeaderName = z.string().regex(/^[\w-]+$/, "Give a header's name, such as Authorization");

const ToolSettings = z.strictObject({
  effect: Effect.optional(),
  approval: z.union([z.boolean(), Matcher]).optional(),
  hosts: z.array(Host).optional(),
  headersEnv: z.record(HeaderName, EnvName).optional(),
  passEnv: z.array(EnvName).optional(),
  timeout: Duration.optional(),
});

/** It has either a `command` to start, or a `url` to reach. */
export const McpServer = z.strictObject({
  command: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  cwd: z.string().optional(),
  env: z.record(EnvName, z.string()).optional(),
  passEnv: z.array(EnvName).optional(),
  url: z.string().optional(),
  transport: z.enum(['http', 'sse']).optional(),
  headersEnv: z.record(HeaderName, EnvName).optional(),
  trustHints: z.boolean().optional(),
});
export type McpServer = z.infer<typeof McpServer>;

export const Grounding = z.strictObject({
  tool: ToolPattern.optional(),
  path: z.string().optional(),
  quote: z.boolean().optional(),
});
export type Grounding = z.infer<typeof Grounding>;

/** With `skills`, its `prompt` and effort are the first one's, and its `tools` those of them all. */
export const Role = z.strictObject({
  description: z.string().optional(),
  prompt: z.string().min(1).optional(),
  model: Name.optional(),
  skills: z.array(Name).optional(),
  /** What it may switch between, if it has several skills. */
  repertoire: z.array(RoleSkill).optional(),
  trait: Name.optional(),
  reasoningEffort: ReasoningEffort.optional(),
  maxTurns: Count.default(20),
  handler: z.string().optional(),
  /** Its work is done by an A2A agent, whose address each worker has from its own file. */
  isRemote: z.literal(true).optional(),
  tools: z.array(ToolPattern).default([]),
  forbiddenTools: z.array(ToolPattern).default([]),
  output: z.string().optional(),
  grounded: z.record(z.string(), Grounding).default({}),
  mustCite: z.array(ToolPattern).optional(),
  minConfidence: Confidence.default('medium'),
  checks: z.array(CheckSpec).default([]),
  acceptanceCriteria: z.array(z.string()).default([]),
  judge: z.boolean().optional(),
  /** The slots that it sees under `route`. */
  sections: Sections.optional(),
  timeout: Duration.default('60s'),
  attempts: Count.default(2),
  fallback: Name.optional(),
  onFailure: OnFailure.default('fail'),
  concurrency: Count.default(8),
});
export type Role = z.infer<typeof Role>;

/** Whether a role can be given a task in words, rather than only a tool call. */
export function takesObjectives(role: Role): boolean {
  return (role.prompt ?? role.handler ?? role.isRemote) !== undefined;
}

export const RemoteAgent = z.strictObject({
  url: z.string(),
  headersEnv: z.record(HeaderName, EnvName).default({}),
  /** With `read`, nobody is asked before it is sent the same work again. */
  effect: Effect.exclude(['idempotent']).default('write'),
  /** Of each request that is safe to send again. */
  retries: z.int().min(0).default(3),
});
export type RemoteAgent = z.infer<typeof RemoteAgent>;

const WrittenRole = Role.omit({ isRemote: true, repertoire: true }).extend({
  a2a: z.union([z.string(), RemoteAgent]).optional(),
});
export type WrittenRole = z.infer<typeof WrittenRole>;

const Coordinator = Role.pick({ model: true, concurrency: true }).extend({
  prompt: z.string().min(1).default('You coordinate a team of specialists.'),
  timeout: Duration.default('2m'),
  attempts: Count.default(3),
  /** A thread's history is condensed above this. */
  historyTokens: Count.default(8000),
});

/** What a goal may lower. */
export const BudgetLimits = z.strictObject({
  assignments: Count.optional(),
  tokens: Count.optional(),
  cost: z.number().positive().optional(),
  time: Duration.optional(),
  wait: Duration.optional(),
});

const Budget = BudgetLimits.extend({
  assignments: Count.default(1000),
  tokens: Count.default(2_000_000),
  time: Duration.default('1h'),
  wait: Duration.default('7d'),
});

export const BreakerSettings = z.strictObject({
  failures: Count.default(5),
  window: Duration.default('1m'),
  cooldown: Duration.default('30s'),
});
export type BreakerSettings = z.infer<typeof BreakerSettings>;

const Notify = z.strictObject({
  urlEnv: EnvName,
  events: z.array(z.enum(['question', 'failed'])).default(['question', 'failed']),
});

/** How a `POST /v1/runs?goal=` becomes a run. `id` and `when` read `goal` and `input`. */
const Webhook = z.strictObject({
  id: z.string().optional(),
  when: Matcher.optional(),
  secretEnv: EnvName.optional(),
});

export const TeamFile = z.strictObject({
  name: Name,
  owner: z.string().min(1).optional(),
  models: z.record(Name, ModelSettings).default({}),
  modules: z.array(z.string()).default([]),
  mcp: z.record(Name, McpServer).default({}),
  tools: z.record(ToolPattern, ToolSettings).default({}),
  schemas: z.record(z.string(), JsonObject).default({}),
  skills: z.record(Name, Skill).default({}),
  traits: z.record(Name, Trait).default({}),
  roles: z.record(Name, WrittenRole),
  coordinator: Coordinator.prefault({}),
  forbiddenTools: z.array(ToolPattern).default([]),
  pattern: Pattern.optional(),
  tasks: z.array(TaskSpec).default([]),
  merge: MergePolicy.optional(),
  output: z.string().optional(),
  /** `setup` is a shell command that prepares each copy. */
  workspace: z.strictObject({ setup: z.string().trim().min(1).optional() }).optional(),
  budget: Budget.prefault({}),
  breaker: BreakerSettings.prefault({}),
  webhook: Webhook.optional(),
  notify: Notify.optional(),
  retention: Duration.default('30d'),
});
export type TeamFile = z.infer<typeof TeamFile>;

/**
 * What a run is decided by, and what is stored as a team version. Endpoints and code stay with each
 * process, so that nothing read from the bus can send a key elsewhere.
 */
export const Team = TeamFile.omit({
  models: true,
  modules: true,
  mcp: true,
  coordinator: true,
  skills: true,
  traits: true,
}).extend({
  owner: z.string(),
  roles: z.record(Name, Role),
  toolNames: z.array(z.string()),
  /** Those whose effect is not `read`. */
  writingTools: z.array(z.string()),
  /** Those that no module defines. */
  builtInTools: z.array(z.string()),
  /** The MCP servers. Only a worker learns their tools, so `toolNames` has none of them. */
  serverNames: z.array(z.string()),
  handlerNames: z.array(z.string()),
  historyTokens: Coordinator.shape.historyTokens,
  checkNames: z.array(z.string()),
  modelNames: z.array(z.string()),
});
export type Team = z.infer<typeof Team>;

/** One record of the team's log: from here on, new runs use this version. */
export const Activation = z.object({ version: z.string(), at: z.number(), team: Team });
export type Activation = z.infer<typeof Activation>;

export const DEFAULT_MODEL = 'default';
