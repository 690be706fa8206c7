// Writes the type declarations of `reeve` and `reeve/testing`. That takes longer than all the
// bundling, so it is done only when one of their sources has changed.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';

const LIBRARIES = ['contracts', 'define', 'testing'];
const OWN_IMPORT = /(from |import\()(['"])(\.\/|@reeve\/)([\w-]+)\2/g;

/** The types name Node's own, which a program no longer gets unless something asks for them. */
const NEEDS_NODE = '/// <reference types="node" />\n';

function sourcesOf(library) {
  const names = readdirSync(`libs/${library}/src`).filter((name) => !name.endsWith('.test.ts'));
  return names.map((name) => `libs/${library}/src/${name}`);
}

/** An installed package has none of our path aliases, and Node's resolution wants extensions. */
function withPortableImports(text, file, outDir) {
  return text.replace(OWN_IMPORT, (_, lead, quote, kind, name) => {
    const target =
      kind === './' ? `./${name}` : relative(dirname(file), join(outDir, name, 'src/index'));
    return `${lead}${quote}${target.replaceAll('\\', '/')}.js${quote}`;
  });
}

function emit(sources, outDir) {
  const ts = createRequire(import.meta.url)('typescript');
  const { compilerOptions } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8'));
  const paths = LIBRARIES.map((name) => [`@reeve/${name}`, [resolve(`libs/${name}/src/index.ts`)]]);
  const { options } = ts.convertCompilerOptionsFromJson(
    {
      ...compilerOptions,
      // The other libraries are behind no public type, so they need not be read.
      paths: Object.fromEntries(paths),
      noEmit: false,
      noCheck: true,
      declaration: true,
      emitDeclarationOnly: true,
      rootDir: 'libs',
      outDir,
    },
    process.cwd(),
  );
  const program = ts.createProgram(sources, options);
  function write(file, text) {
    const heading = file.endsWith('index.d.ts') ? NEEDS_NODE : '';
    ts.sys.writeFile(file, heading + withPortableImports(text, file, outDir));
  }
  for (const source of sources) {
    const [fault] = program.emit(program.getSourceFile(source), write).diagnostics;
    if (fault) {
      throw new Error(`${source}: ${ts.flattenDiagnosticMessageText(fault.messageText, '\n')}`);
    }
  }
}

export function writeDeclarations(outDir) {
  const sources = [...LIBRARIES.flatMap(sourcesOf), 'libs/sdk/src/index.ts', 'libs/sdk/src/api.ts'];
  const hash = createHash('sha256');
  for (const file of [...sources, 'package.json', import.meta.filename]) {
    hash.update(readFileSync(file));
  }
  const stamp = join(outDir, `.${hash.digest('hex').slice(0, 16)}`);
  if (existsSync(stamp)) return;

  rmSync(outDir, { recursive: true, force: true });
  emit(sources, outDir);
  writeFileSync(stamp, '');
}
