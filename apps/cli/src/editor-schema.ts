// An editor finds the schema beside the team file, so that it needs no network and no path of this machine.
import { constants, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { INSTALLATION } from './installation';

const SCHEMA_FILE = 'team.schema.json';

export function withModeline(teamText: string): string {
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}\n\n${teamText}`;
}

/** One that is there already stays, since another team file may use it. */
export function writeSchemaIn(directory: string): void {
  const file = join(directory, SCHEMA_FILE);
  try {
    copyFileSync(join(INSTALLATION, SCHEMA_FILE), file, constants.COPYFILE_EXCL);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}
