import { z } from 'zod';

/** A wrong name aborts, or a list of many would be searched to its end, and each fault kept. */
function textOfForm(form: RegExp, error: string): z.ZodString {
  return z.string().regex(form, { error, abort: true });
}

/** Teams, roles and models. They appear in subjects and stream names. */
export const Name = textOfForm(
  /^[A-Za-z0-9][\w-]{0,63}$/,
  'Use 1 to 64 of A-Z a-z 0-9 _ -, starting with a letter or digit',
).meta({
  title: 'Name',
  description: '1 to 64 of `A-Z a-z 0-9 _ -`, starting with a letter or digit',
});

export const RunId = textOfForm(/^[\w-]{1,128}$/, 'Use 1 to 128 of A-Z a-z 0-9 _ -');

/** Names that templates and inputs already use. */
const RESERVED_TASK_IDS = ['goal', 'input', 'item', 'disagreements', '__proto__'];

export const TaskId = textOfForm(
  /^[\p{L}\p{M}\p{N}_-]{1,128}$/u,
  'Use 1 to 128 letters, digits, _ or -',
)
  .refine((id) => !RESERVED_TASK_IDS.includes(id), {
    error: `This name is reserved, as are ${RESERVED_TASK_IDS.join(', ')}. Choose another`,
  })
  .meta({
    title: 'Task id',
    description: `1 to 128 letters of any script, digits, \`_\` or \`-\`. Reserved are \`${RESERVED_TASK_IDS.join(' ')}\``,
    not: { enum: RESERVED_TASK_IDS },
  });

export const ToolName = textOfForm(
  /^[\w.-]{1,256}$/,
  'Use 1 to 256 of A-Z a-z 0-9 _ - and dots',
).meta({ title: 'Tool name', description: '1 to 256 of `A-Z a-z 0-9 _ - .`' });

export const ToolPattern = textOfForm(
  /^[\w.*-]{1,256}$/,
  "Use a tool's name, with * for any characters",
).meta({
  title: 'Tool pattern',
  description: "A tool's name, in which `*` stands for any characters, dots included",
});

export const EnvName = textOfForm(
  /^[A-Za-z_]\w*$/,
  'Give the name of an environment variable, not its value',
).meta({
  title: 'Variable name',
  description: 'The name of an environment variable, such as `API_KEY`, and not `${API_KEY}`',
});

const HeaderName = textOfForm(/^[\w-]+$/, "Give a header's name, such as Authorization");

export const HeadersEnv = z.record(HeaderName, EnvName);

/** A question's id starts with its run's, so that the id alone finds it. */
export function questionId(runId: string, number: number): string {
  return `${runId}.q${number}`;
}

export function numberOfQuestion(id: string): number {
  return Number(id.slice(id.lastIndexOf('q') + 1));
}

export function runOfQuestion(id: string): string | undefined {
  return /^([\w-]{1,128})\.q\d+$/.exec(id)?.[1];
}
