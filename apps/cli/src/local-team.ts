import { type Environment, type LoadedTeam, UsageError } from '@reeve/contracts';
import { fieldWarnings, loadTeam, readTeamName } from '@reeve/team';
import { Console } from 'node:console';
import { existsSync } from 'node:fs';
import { type CommonOptions, DEFAULT_TEAM_FILE, teamFileOf } from './options';
import { sayAside } from './terminal/output';

function readTeamFile<T>(
  options: CommonOptions,
  read: (file: string, environment: Environment) => T,
): T {
  const file = teamFileOf(options);
  if (file === DEFAULT_TEAM_FILE && !existsSync(file)) {
    throw new UsageError(
      `There is no ${file} here. Write one with "reeve init", or name a team with --team FILE.`,
    );
  }

  // What a team's modules log must not mix with the result on stdout.
  globalThis.console = new Console(process.stderr);
  return read(file, process.env);
}

export function loadLocalTeam(options: CommonOptions): Promise<LoadedTeam> {
  return readTeamFile(options, loadTeam);
}

/** A misspelt field would turn an agreement or a condition off, and no run would show it. */
export async function loadTeamToRun(options: CommonOptions): Promise<LoadedTeam> {
  const loaded = await loadLocalTeam(options);
  for (const warning of fieldWarnings(loaded.team)) sayAside(warning);
  return loaded;
}

export function localTeamName(options: CommonOptions): Promise<string> {
  return readTeamFile(options, readTeamName);
}
