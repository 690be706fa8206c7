import type { Problem } from '@reeve/engine';
import type { z } from 'zod';
import { refusal, refuseAny, type Source } from '../problems';
import { withAnchorHint, withoutAnchorKeys } from './anchor-keys';
import { checkShape } from './check-shape';

/**
 * Parses a source, or refuses it. `known` problems are reported too, and what the schema says
 * about the same values is left out as a mere consequence.
 */
export function parseSource<T>(schema: z.ZodType<T>, source: Source, known: Problem[] = []): T {
  const shape = checkShape(schema, withoutAnchorKeys(source.value));
  if ('data' in shape) {
    refuseAny(known, source.locate);
    return shape.data;
  }

  const explained = new Set(known.map(({ path }) => JSON.stringify(path)));
  const fresh = shape.problems.filter(
    ({ path }) => !path.some((_, end) => explained.has(JSON.stringify(path.slice(0, end + 1)))),
  );
  const problems = [...known, ...fresh.map((problem) => withAnchorHint(schema, problem))];
  throw refusal(problems, ({ path }) => source.locate(path));
}
