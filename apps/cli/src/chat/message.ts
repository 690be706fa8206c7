// The grammar of a line: a command, a mode, mentions and then text, each of them optional.
import { type Team, UsageError } from '@reeve/contracts';
import { suggest } from '@reeve/engine';
import { distance } from 'fastest-levenshtein';
import { folded } from './mentions';

export const COMMANDS = ['/call', '/team', '/goal', '/help'] as const;
const MODES = ['round-robin', 'orchestrated', 'pipeline', 'hybrid', 'debate'] as const;

/** What may follow `/team`: the names of the team's lineups, and the collaborations. */
export function modesOf(team: Team | undefined): string[] {
  return [...new Set([...Object.keys(team?.lineups ?? {}), ...MODES])];
}

export interface Message {
  command?: (typeof COMMANDS)[number];
  mode?: string;
  /** Without their `@`. */
  mentions: string[];
  text: string;
}

// Each must be a whole word, so that `/etc/hosts` and `@types/node` are text.
const COMMAND = /^(\/[\w-]*)(?:\s+|$)/;
const MENTION = /^@([\p{L}\p{M}\p{N}_-]+)(?:[,;!?]+\s*|[.:]*(?:\s+|$))/u;
const WORD = /^([\w-]+)(?:\s+|$)/;
/** Such as `Audit-only:`. A task seldom starts so, but often with a plain word such as `Review`. */
const COMPOUND = /^([a-z\d]+[_-][\w-]+)[,:;.]?(?:\s+|$)/i;
const MOST_TYPOS = 2;

function oneOf<T extends string>(known: readonly T[], kind: string, word: string): T {
  const found = known.find((name) => name === word);
  if (found !== undefined) return found;
  throw new UsageError(`There is no ${kind} "${word}". ${suggest(word, known)}`);
}

/** The mode that a compound spells in another way. A typo of one is refused. */
function modeSpelt(word: string, modes: string[]): string | undefined {
  const typos = (mode: string): number => distance(folded(word), folded(mode));
  const near = modes.filter((mode) => COMPOUND.test(mode) && typos(mode) <= MOST_TYPOS);
  if (near.length === 0) return undefined;
  const same = near.filter((mode) => typos(mode) === 0);
  return same.length === 1 ? same[0] : oneOf(modes, 'mode', word);
}

export function readMessage(line: string, modes: string[]): Message {
  let text = line;

  function take(pattern: RegExp): string | undefined {
    const [whole = '', word] = pattern.exec(text) ?? [];
    text = text.slice(whole.length);
    return word;
  }

  /** A word before a mention can only be meant as a mode. Any other may be the task's first. */
  function takeMode(): string | undefined {
    const [, compound] = COMPOUND.exec(text) ?? [];
    const spelt = compound === undefined ? undefined : modeSpelt(compound, modes);
    if (spelt !== undefined) return take(COMPOUND) && spelt;

    const [, word] = WORD.exec(text) ?? [];
    if (word === undefined) return undefined;
    const isMode = modes.includes(word) || MENTION.test(text.replace(WORD, ''));
    return isMode ? oneOf(modes, 'mode', take(WORD) ?? word) : undefined;
  }

  const typed = take(COMMAND);
  const command = typed === undefined ? undefined : oneOf(COMMANDS, 'command', typed);
  const mode = command === '/team' ? takeMode() : undefined;

  const mentions: string[] = [];
  // A plan chooses its own roles, so its mentions are left for the coordinator to read.
  if (command !== '/goal') {
    for (let name = take(MENTION); name !== undefined; name = take(MENTION)) mentions.push(name);
  }
  return { command, mode, mentions, text };
}
