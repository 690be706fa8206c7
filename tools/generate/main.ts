// `npm run generate`: writes the files that follow from the team file's schema.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from './files';

for (const [path, text] of await generatedFiles()) writeFileSync(path, text);
