import { EvalCase, isObject, preview, UsageError, type Matcher } from '@reeve/contracts';
import { checkMatcher, under, type Problem } from '@reeve/engine';
import { z } from 'zod';
import { refuseAny, type Source } from './problems';
import { checkJson } from './shape/check-json';
import { parseSource } from './shape/parse';
import { parseYaml, readYamlText } from './source/yaml';

const CasesFile = z.strictObject({ cases: z.array(EvalCase).min(1, 'Give at least one case') });

/** It need not be valid, so that a fault in the first line is reported as one. */
function isObjectLine(line: string): boolean {
  return line.startsWith('{') && line.trimEnd().endsWith('}');
}

/** By its content, since such files are as often named .json or .txt. */
function readJsonLines(text: string, file: string): Source | undefined {
  const lines = text
    .split('\n')
    .map((content, linesAbove) => ({ content, linesAbove }))
    .filter(({ content }) => !/^\s*(#|\/\/|$)/.test(content));
  const [first = '', second = ''] = lines.slice(0, 2).map(({ content }) => content.trimStart());
  if (!isObjectLine(first) || !second.startsWith('{')) return undefined;

  const sources = lines.map(({ content, linesAbove }) => parseYaml(content, file, linesAbove));
  return {
    value: sources.map(({ value }) => value),
    locate: ([index, ...path]) => sources[Number(index)]?.locate(path) ?? file,
  };
}

/** Reads one case, or a bare list of them, as if it stood under `cases`. */
function withCasesKey(source: Source): Source {
  const { value, locate } = source;
  if (Array.isArray(value)) return { value: { cases: value }, locate: (at) => locate(at.slice(1)) };
  if (isObject(value) && 'cases' in value) return source;
  return { value: { cases: [value] }, locate: (at) => locate(at.slice(2)) };
}

function checkMatchers({ expected, workers }: EvalCase): Problem[] {
  const check = (path: Problem['path'], matcher: Matcher = {}): Problem[] =>
    under(path, checkMatcher(matcher));
  const { output, answer, writes = [] } = expected;
  return [
    ...check(['expected', 'output'], output),
    ...check(['expected'], answer === undefined ? {} : { answer }),
    ...writes.flatMap(({ args }, index) => check(['expected', 'writes', index, 'args'], args)),
    ...Object.entries(workers).flatMap(([role, worker]) =>
      check(['workers', role, 'output'], worker.output),
    ),
  ];
}

function checkCases(cases: EvalCase[]): Problem[] {
  const ids = new Set<string>();
  return cases.flatMap((evalCase, index) => {
    const problems = checkMatchers(evalCase);
    if (ids.has(evalCase.case_id)) {
      const message = `An earlier case is named ${preview(evalCase.case_id)} too. Rename one.`;
      problems.push({ path: ['case_id'], message });
    }
    ids.add(evalCase.case_id);
    return under(['cases', index], problems);
  });
}

/** One case, a list of them or `{ cases }`, as YAML or JSON; or JSON Lines. */
export async function loadCases(file: string): Promise<EvalCase[]> {
  const text = await readYamlText(file);
  const written = readJsonLines(text, file) ?? parseYaml(text, file);
  if (typeof written.value !== 'object') {
    throw new UsageError(`${file}: This is no case. Write one such as { "goal": "…" }.`);
  }
  const source = withCasesKey(written);
  refuseAny(checkJson(source.value), source.locate);

  const cases = parseSource(CasesFile, source).cases.map((evalCase, index) => ({
    ...evalCase,
    case_id: String(evalCase.case_id ?? `case_${index + 1}`),
  }));
  refuseAny(checkCases(cases), source.locate);
  return cases;
}
