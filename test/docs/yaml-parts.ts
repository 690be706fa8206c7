import { EvalCase, TaskSpec, TeamFile, WrittenRole } from '@reeve/contracts';
import { z } from 'zod';
import { withoutAnchorKeys } from '../../libs/team/src/shape/anchor-keys';
import { checkShape } from '../../libs/team/src/shape/check-shape';
import { expandVariables } from '../../libs/team/src/variables';
import { parseYaml } from '../../libs/team/src/source/yaml';

const PARTS = {
  'keys of a team': TeamFile.partial(),
  'keys of a role': WrittenRole,
  'keys of a task': TaskSpec.partial(),
  tasks: z.array(TaskSpec),
  'cases to evaluate': z.array(EvalCase),
};

/** Nothing if the text is a part of a team or cases file. Otherwise, why it is none of them. */
export function faultsOfYaml({ text, place }) {
  const everyVariable = Object.fromEntries(
    [...text.matchAll(/\$\{(\w+)/g)].map(([, name]) => [name, 'any']),
  );
  const { value, problems } = expandVariables(parseYaml(text, place).value, everyVariable);
  if (problems.length > 0) return problems.map(({ message }) => message);

  const faults = [];
  for (const [part, schema] of Object.entries(PARTS)) {
    const shape = checkShape(schema, withoutAnchorKeys(value));
    if ('data' in shape) return [];
    faults.push(`As ${part}: ${shape.problems[0].message}`);
  }
  return faults;
}
