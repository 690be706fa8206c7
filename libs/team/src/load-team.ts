import {
  COORDINATOR,
  fillVariables,
  fingerprint,
  isObject,
  READ_OUTPUT,
  TeamFile,
} from '@reeve/contracts';
import { toolSetting } from '@reeve/engine';
import type { Environment, JsonObject, LoadedTeam, Team } from '@reeve/contracts';
import type { Site } from '@reeve/guests';
import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { builtInToolsOf } from './built-in-tools';
import { checkTeam } from './checks/check-team';
import { coordinatorOf } from './coordinator';
import { liftInlineCode } from './modules/inline';
import { loadGuests, pythonOf, type Python } from './modules/load-guests';
import { applyEffects, loadModules, type Code } from './modules/load-modules';
import { loadApis } from './openapi';
import { refuseAny, type Source } from './problems';
import { withProviders } from './providers';
import { splitRoles } from './remotes';
import { holdsSecret, secretsOf } from './secrets';
import { checkJson } from './shape/check-json';
import { parseSource } from './shape/parse';
import { readTeamSource, sourceInCode, withRoles } from './source/team-source';
import { manifestOf } from './tool-manifest';
import { checkUses, expandVariables, type Use } from './variables';

function parseTeam<T>(
  schema: z.ZodType<T>,
  source: Source,
  environment: Environment,
): { written: T; uses: Use[] } {
  const { locate } = source;
  refuseAny(checkJson(source.value), locate);

  const { value, uses, problems } = expandVariables(source.value, environment);
  return { written: parseSource(schema, { value, locate }, problems), uses };
}

function siteOf(file: string, written: TeamFile, uses: Use[], environment: Environment): Site {
  const filled = uses.filter((use) => use.isFilledLater).map(({ name }) => name);
  return {
    folder: resolve(dirname(file)),
    environment,
    fill: (text) => fillVariables(text, environment),
    secrets: secretsOf(written, splitRoles(written).remotes, filled, environment),
  };
}

function assemble(
  file: string,
  written: TeamFile,
  code: Code,
  apis: LoadedTeam['apis'],
  site: Site,
  python: Python | undefined,
): LoadedTeam {
  const {
    $schema,
    models,
    modules,
    python: pythonSettings,
    mcp,
    openapi,
    coordinator,
    skills,
    traits,
    secrets = [],
    teams,
    ...settings
  } = written;
  const { roles, remotes, programs } = splitRoles(written);
  const builtIn = coordinatorOf(written);
  const builtInTools = builtInToolsOf({ ...written, roles }, code.tools);
  const operations = Object.values(apis).flatMap((api) => api.tools);
  const tools = new Map(
    [...code.tools.values(), ...operations, ...builtInTools].map((tool) => [tool.name, tool]),
  );
  const grantable = builtInTools.map(({ name }) => name).filter((name) => name !== READ_OUTPUT);
  const writing = [...tools.values()].filter(({ effect }) => effect !== 'read');
  const team: Team = {
    ...settings,
    owner: settings.owner ?? settings.name,
    toolNames: [...code.tools.keys(), ...operations.map(({ name }) => name), ...grantable].sort(),
    builtInTools: grantable.sort(),
    roles: builtIn ? { ...roles, [COORDINATOR]: builtIn } : roles,
    historyTokens: coordinator.historyTokens,
    writingTools: writing.map(({ name }) => name).sort(),
    toolManifest: manifestOf(tools.values()),
    serverNames: Object.keys(mcp).sort(),
    apiNames: openapi && Object.keys(openapi).sort(),
    handlerNames: [...code.handlers.keys()].sort(),
    checkNames: [...code.checks.keys()].sort(),
    modelNames: Object.keys(models).sort(),
    teamNames: teams && Object.keys(teams).sort(),
  };
  const verified = writing.filter(
    (tool) => 'verify' in tool && tool.verify && toolSetting(team, tool.name, 'undo'),
  );
  if (verified.length > 0) team.verifiedTools = verified.map(({ name }) => name).sort();
  return {
    file: resolve(file),
    team,
    version: fingerprint(team),
    models: withProviders(models),
    mcp,
    apis,
    remotes,
    programs,
    python: python?.settings,
    teamFiles: Object.fromEntries(
      Object.entries(teams ?? {}).map(([name, path]) => [name, resolve(dirname(file), path)]),
    ),
    secretNames: secrets,
    secrets: site.secrets,
    fill: (text, fill) => fillVariables(text, site.environment, fill),
    close: () => python?.modules.close(),
    ...code,
    tools,
  };
}

/**
 * Loads a team file, or a definition, which counts as a file in the working directory.
 * Each stage reports all that it finds. A later one would only echo an earlier one's problems.
 */
export async function loadTeam(
  team: string | object,
  environment: Environment,
  addedRoles?: JsonObject,
): Promise<LoadedTeam> {
  const isFile = typeof team === 'string';
  const file = isFile ? team : 'team';
  const given = isFile ? await readTeamSource(file) : sourceInCode(team, 'The team');
  const { source, code } = liftInlineCode(addedRoles ? withRoles(given, addedRoles) : given);
  const { written, uses } = parseTeam(TeamFile, source, environment);

  const ofModules = await loadModules(written, dirname(file), code);

  // Only now, since a module may set variables as it loads, as dotenv does.
  const site = siteOf(file, written, uses, { ...process.env, ...environment });
  const python = pythonOf(written, site);
  refuseAny([...ofModules, ...(await loadGuests(written, site, python, code))], source.locate);
  applyEffects(written, code);
  const { apis, problems } = await loadApis(written, dirname(file), code.tools.keys());
  refuseAny(problems, source.locate);

  const loaded = assemble(file, written, code, apis, site, python);
  refuseAny(
    checkUses(uses, (name) => holdsSecret(loaded, name, environment)),
    source.locate,
  );
  refuseAny(checkTeam(loaded, written), source.locate);
  return loaded;
}

/** All that a client of the bus needs, so the rest of the file may be absent or unusable here. */
export async function readTeamName(file: string, environment: Environment): Promise<string> {
  const { value, locate } = await readTeamSource(file);
  const named = isObject(value) ? { name: value.name } : value;
  return parseTeam(TeamFile.pick({ name: true }), { value: named, locate }, environment).written
    .name;
}

/** The environment variables that every process reads as it loads the file, whether or not they are set. */
export async function readVariableNames(file: string): Promise<string[]> {
  const { source } = liftInlineCode(await readTeamSource(file));
  const uses = expandVariables(source.value, {}).uses.filter((use) => !use.isFilledLater);
  return [...new Set(uses.map(({ name }) => name))];
}
