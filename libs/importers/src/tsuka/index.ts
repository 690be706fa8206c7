import { isObject, type JsonObject, UsageError } from '@reeve/contracts';
import { dirname, join } from 'node:path';
import type { SourceValue } from '../source-value';
import { endpointOf, modelNameIn, Models } from '../models';
import { Names } from '../names';
import { isFile, isFolder, type Sources } from '../sources';
import type { Draft, System } from '../system';
import { Cast } from './cast';
import { Library, stemOf } from './library';
import { patternOfTeam } from './pattern';

export function isTsukaFolder(path: string): boolean {
  return isFolder(join(path, 'characters'));
}

function recognises(value: unknown): boolean {
  return isObject(value) && 'members' in value;
}

async function configIn(folder: string, sources: Sources): Promise<SourceValue | undefined> {
  const file = join(folder, 'tsuka.config.json');
  return isFile(file) ? sources.open(file) : undefined;
}

function modelsOf(config: SourceValue | undefined): Models {
  const models = new Models();
  const active = config?.get('activeProvider').text();
  if (config && active !== undefined) {
    const provider = config.get('providers').get(active);
    const endpoint = endpointOf(config.get('activeProvider'), provider.get('baseUrl'));
    models.use({ ...endpoint, model: modelNameIn(provider.get('model')) });
  }
  return models;
}

async function convert(team: SourceValue, sources: Sources): Promise<Draft> {
  const beside = dirname(team.origin.file);
  const folder = isTsukaFolder(beside) ? beside : join(beside, '..');
  const config = await configIn(folder, sources);
  const cast = new Cast(new Library(folder), sources);
  const pattern = await patternOfTeam(team, cast, config?.get('teamMaxRounds'));
  return {
    name: team.get('name').text(),
    description: team.get('description').text(),
    models: modelsOf(config),
    settings: { pattern, ...cast.settings() },
  };
}

/** Every character, under a coordinator that picks among them as TSUKA's /goal does. Its teams become lineups. */
export async function convertFolder(folder: string, sources: Sources): Promise<Draft> {
  const library = new Library(folder);
  const characters = library.files('characters');
  if (characters.length === 0) {
    throw new UsageError(`${join(folder, 'characters')} holds no .json file. Check the path.`);
  }

  const cast = new Cast(library, sources);
  for (const file of characters) await cast.character(file);
  for (const file of library.files('roles')) await cast.skill(file);
  for (const file of library.files('traits')) await cast.trait(file);

  const config = await configIn(folder, sources);
  const names = new Names('lineup');
  const lineups: JsonObject = {};
  for (const file of library.files('teams')) {
    const team = await sources.open(file);
    if (team.get('acceptance', 'stations').isGiven) {
      team.lose(
        'Its checks would bind these roles in every team. To have this team, import its own file.',
      );
    } else {
      const name = names.unique(team.get('name').text() ?? stemOf(file), team);
      lineups[name] = await patternOfTeam(team, cast, config?.get('teamMaxRounds'));
    }
  }
  return { models: modelsOf(config), settings: { pattern: 'plan', lineups, ...cast.settings() } };
}

export const tsuka: System = { name: 'TSUKA', recognises, convert };
