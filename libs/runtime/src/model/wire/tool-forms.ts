// A tool is offered whole, and more plainly only as far as its server refuses it.
import { canonical, fingerprint, stringifyJson, type ToolDescription } from '@reeve/contracts';
import { parametersOf } from './simple-schema';

/** `bare` has no schema, and describes its arguments in words. */
const FORMS = ['whole', 'simple', 'bare', 'omitted'] as const;
type Form = (typeof FORMS)[number];

/** By the fingerprint of a tool, for those that are not offered whole. */
export type ToolForms = Record<string, Form>;

export const ABOUT_SCHEMAS =
  /schema|grammar|function.?declarations|\btools[.[]\d|function\.parameters|unknown name "|\$ref|\$defs/i;
const PLACE =
  /(?:function.?declarations\[|\btools\[|\btools\.|["']tools["'], ?)(\d+)(?!\d|\]\.function.?decl)/gi;

function formOf(tool: ToolDescription, forms: ToolForms): Form {
  return forms[fingerprint(tool)] ?? 'whole';
}

function inForm(tool: ToolDescription, form: Form): ToolDescription | undefined {
  switch (form) {
    case 'whole':
      return tool;
    case 'simple':
      return { ...tool, input: parametersOf(tool.input) };
    case 'bare':
      return {
        name: tool.name,
        description: `${tool.description}\nIts arguments follow this JSON Schema: ${stringifyJson(tool.input)}`,
        input: { type: 'object', properties: {} },
      };
    case 'omitted':
      return undefined;
  }
}

export function offered(tools: ToolDescription[], forms: ToolForms): ToolDescription[] {
  if (Object.keys(forms).length === 0) return tools;
  return tools.flatMap((tool) => inForm(tool, formOf(tool, forms)) ?? []);
}

/** Takes each of these tools to its next form that differs, as far as `last`. Nothing, if none has one. */
function stepped(tools: ToolDescription[], forms: ToolForms, last: Form): ToolForms | undefined {
  const steps = tools.flatMap((tool) => {
    const form = formOf(tool, forms);
    const sent = canonical(inForm(tool, form));
    const next = FORMS.slice(FORMS.indexOf(form) + 1, FORMS.indexOf(last) + 1).find(
      (later) => canonical(inForm(tool, later)) !== sent,
    );
    return next ? [[fingerprint(tool), next] as const] : [];
  });
  return steps.length > 0 ? { ...forms, ...Object.fromEntries(steps) } : undefined;
}

export function allSimple(tools: ToolDescription[], forms: ToolForms): ToolForms | undefined {
  return stepped(tools, forms, 'simple');
}

/** After a refusal that is about schemas, changes as few tools as its words allow. */
export function formsAfter(
  reason: string,
  tools: ToolDescription[],
  forms: ToolForms,
): ToolForms | undefined {
  const sent = tools.filter((tool) => formOf(tool, forms) !== 'omitted');
  const places = [...reason.matchAll(PLACE)].map(([, place]) => Number(place));
  const quoted = [...reason.matchAll(/(?<=["'`])[\w$-]+(?=\\?["'`])/g)].map(([word]) => word);
  const named = sent.filter(({ name }, place) =>
    places.length > 0 ? places.includes(place) : quoted.includes(name),
  );
  // A server that refuses every tool has no quarrel with one of them.
  if (named.length > 0) {
    return stepped(named, forms, named.length < sent.length ? 'omitted' : 'bare');
  }

  const suspects = sent.filter((tool) => {
    const schema = canonical(inForm(tool, formOf(tool, forms))?.input);
    return quoted.some((word) => schema.includes(`"${word}"`));
  });
  return (
    allSimple(suspects, forms) ??
    allSimple(sent, forms) ??
    stepped(suspects, forms, 'bare') ??
    stepped(sent, forms, 'bare')
  );
}
