import { z } from 'zod';
import { Name } from './names';
import { CoordinatorSettings, Role } from './role-spec';
import { TeamFile } from './team-file';
import { Effect } from './tool-settings';
import { JsonObject } from './values';

/** The tools of modules, APIs and Reeve itself, by name. */
export const ToolManifest = z.array(
  z.object({
    name: z.string(),
    effect: Effect,
    /** Its JSON Schema, without annotations. An API may have thousands, so theirs are only hashed. */
    input: z.union([JsonObject, z.string()]),
  }),
);
export type ToolManifest = z.infer<typeof ToolManifest>;

/**
 * What a run is decided by, and what is stored as a team version. Endpoints and code stay with each
 * process, so that nothing read from the bus can send a key elsewhere.
 */
export const Team = TeamFile.omit({
  $schema: true,
  models: true,
  modules: true,
  python: true,
  mcp: true,
  openapi: true,
  coordinator: true,
  skills: true,
  traits: true,
  secrets: true,
  teams: true,
}).extend({
  owner: z.string(),
  roles: z.record(Name, Role),
  toolNames: z.array(z.string()),
  /** Those whose effect is not `read`. */
  writingTools: z.array(z.string()),
  /** Those that have both an `undo` and a `verify`, if any. */
  verifiedTools: z.array(z.string()).optional(),
  /** Absent in format 1. */
  toolManifest: ToolManifest.optional(),
  /** Those that no module defines. */
  builtInTools: z.array(z.string()),
  /** The MCP servers. Only a worker learns their tools, so `toolNames` has none of them. */
  serverNames: z.array(z.string()),
  /** Those under `openapi`. Their tools are in `toolNames`. */
  apiNames: z.array(z.string()).optional(),
  handlerNames: z.array(z.string()),
  historyTokens: CoordinatorSettings.shape.historyTokens,
  checkNames: z.array(z.string()),
  modelNames: z.array(z.string()),
  /** Those under `teams`. */
  teamNames: z.array(z.string()).optional(),
});
export type Team = z.infer<typeof Team>;

/** One record of the team's log: from here on, new runs use this version. */
export const Activation = z.object({ version: z.string(), at: z.number(), team: Team });
export type Activation = z.infer<typeof Activation>;

/** The teams that its runs can start child runs in: those under `teams`, and those that its tasks name. */
export function childTeamsOf({ teamNames = [], tasks }: Team): string[] {
  const namedIn = (list: Team['tasks'] = []): string[] =>
    list.flatMap((task) => task.team ?? namedIn(task.tasks));
  return [...new Set([...teamNames, ...namedIn(tasks)])];
}
