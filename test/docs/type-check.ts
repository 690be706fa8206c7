import { resolve } from 'node:path';
import ts from 'typescript';

/** What the text around a sample has introduced. A sample's own declaration hides one of these. */
const GIVEN = `
import type * as Nats from 'nats';
import type * as Reeve from 'reeve';

declare global {
  const { defineRole, defineTool, start, z }: typeof Reeve;
  const team: Reeve.StartedTeam;
  const question: Reeve.Question;
  const nats: Nats.NatsConnection;
  const streams: Nats.StreamAPI;
  const outcome: { ref: string };
  const id: string;
  const home: string;
}`;

const OPTIONS = {
  module: ts.ModuleKind.NodeNext,
  moduleDetection: ts.ModuleDetectionKind.Force,
  target: ts.ScriptTarget.ES2023,
  lib: ['lib.es2023.d.ts'],
  types: ['node'],
  // Some are JavaScript.
  strict: false,
  skipLibCheck: true,
  noEmit: true,
};

/** A module's exports get the types that Reeve calls them with. */
function asTypeScript(text) {
  return text.replace(
    'export const handlers =',
    "export const handlers: Record<string, import('reeve').Handler> =",
  );
}

/** Checks samples against the built package, in one program. */
export function typeErrorsOf(samples) {
  const files = new Map([
    [resolve('test/docs/given.ts'), GIVEN],
    ...samples.map(({ place, text }) => [resolve(`${place}.ts`), asTypeScript(text)]),
  ]);
  const host = ts.createCompilerHost(OPTIONS);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseForTypeErrors;
  host.readFile = (file) => files.get(file) ?? ts.sys.readFile(file);

  const program = ts.createProgram([...files.keys()], OPTIONS, host);
  const errors = [...files.keys()].flatMap((file) => {
    const source = program.getSourceFile(file);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
  });
  return errors.map((error) => ts.formatDiagnostic(error, host));
}
