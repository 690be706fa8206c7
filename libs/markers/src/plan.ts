// A plan that a model wrote as lines of text, in place of calling submit_plan.
import { preview, type Outline } from '@reeve/contracts';
import { plain, withoutListMarkers } from './markdown';

const STEP =
  /^[*_]{0,3}agente?[*_ ]{0,4}:[*_\s]{0,8}@?\*{0,3}([a-z\d](?:[\w-]{0,62}[a-z\d])?)[*_]{0,3}(?:\s{0,8}[—–:]|\s{1,8}--?\s)(?:\*{1,3}\s)?(.*)$/is;
/** A line that was meant as a step. */
const STEP_LIKE = /^agente?\b|\bagente? ?: ?@|\bagente ?:|^@\w/i;
const TOOLS = /^[*_]{0,3}(?:tools?|strumenti)[*_ ]{0,4}:(?:[*_]{1,3}(?=\s))?(.*)$/is;
/** A line that was meant to limit a step's tools. Passed over, it would leave the step with more. */
const TOOLS_LIKE = [
  /(?:^`?|[([])(?:allowed )?(?:tools?|strumenti)(?: (?:allowed|permitted|needed|required))? ?:/i,
  /\b(?:TOOLS?|STRUMENTI) ?:/,
];
/** The end of bold type, or of a sentence. One star is a wildcard. */
const CLOSING = /\.?(?:\*\*|__)?\.?$/;
const TOOL_NAME = /[^\s,`]+/g;
const KEYWORD = /^(?:(?<open>parallelo?)|(?<close>(?:fine|end) parallelo?)|fine|end)[:.]?$/i;
/** Blank lines, rules and fences. */
const DECORATION = /^(?:[-=_*]*|```\w*)$/;

const FORM =
  'Write each step as "AGENTE: @role — task", with "TOOLS: a, b" under it if it must write, or call submit_plan.';

type Stage = Outline[number];

class PlanReader {
  readonly stages: Outline = [];
  #block?: Stage;
  /** The step that a line of prose would continue. */
  #current?: Stage[number];
  #isOver = false;

  get isInBlock(): boolean {
    return this.#block !== undefined;
  }

  get #isAroundPlan(): boolean {
    return this.#isOver || (this.stages.length === 0 && !this.isInBlock);
  }

  /** Gives what is wrong with the line, if anything. */
  read(line: string): string | undefined {
    if (DECORATION.test(line.trim())) return undefined;

    const [, name, objective = ''] = STEP.exec(withoutListMarkers(line)) ?? [];
    const words = plain(line);
    const hasTools = TOOLS_LIKE.some((form) => form.test(words));
    if (name !== undefined) {
      if (hasTools) return 'has its tools on the line of the step';
      return this.#isOver ? 'is a step after FINE' : this.#add(name, objective.trim());
    }
    const [, tools] = TOOLS.exec(withoutListMarkers(line)) ?? [];
    if (tools !== undefined && !this.#isAroundPlan) return this.#grant(tools);
    if (hasTools && !this.#isAroundPlan) return 'cannot be read as a list of tools';
    if (STEP_LIKE.test(words)) return 'cannot be read as a step';

    const keyword = KEYWORD.exec(words)?.groups;
    if (keyword) {
      this.#current = undefined;
      if (keyword.open) return this.#open();
      if (keyword.close) return this.#close();
      this.#isOver = true;
      return undefined;
    }

    if (this.#current) this.#current.objective += `\n${line.trim()}`;
    return this.#current || this.#isAroundPlan ? undefined : 'belongs to no step';
  }

  #grant(list: string): string | undefined {
    if (!this.#current) return 'belongs to no step';
    const names = list.trim().replace(CLOSING, '').match(TOOL_NAME);
    if (!names) return 'names no tool';

    this.#current.tools ??= [];
    if (/^(none|nessuno)$/i.test(names.join())) return undefined;
    for (const name of names) this.#current.tools.push(name);
    return undefined;
  }

  #add(role: string, objective: string): undefined {
    this.#current = { role, objective };
    if (this.#block) this.#block.push(this.#current);
    else this.stages.push([this.#current]);
  }

  #open(): string | undefined {
    if (this.#block) return 'opens a block inside another';
    this.#block = [];
    return undefined;
  }

  #close(): string | undefined {
    if (!this.#block) return 'closes no block';
    if (this.#block.length > 0) this.stages.push(this.#block);
    this.#block = undefined;
    return undefined;
  }
}

/** The plan, or what is wrong with it. Nothing, if the text has no step. */
export function planIn(text: string): Outline | string | undefined {
  const reader = new PlanReader();
  for (const [index, line] of text.split('\n').entries()) {
    const fault = reader.read(line);
    if (fault) return `Line ${index + 1}, ${preview(line.trim())}, ${fault}. ${FORM}`;
  }
  if (reader.isInBlock) return 'A PARALLELO block is not closed. Add "FINE PARALLELO".';
  return reader.stages.length > 0 ? reader.stages : undefined;
}
