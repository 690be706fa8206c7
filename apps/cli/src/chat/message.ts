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
const MENTION = /^@([\p{L}\p{M}\p{N}_-]+)(?:[,:;!?]+\s*|\.*(?:\s+|$))/u;
const WORD = /^([\w-]+)[,:;.]?(?:\s+|$)/;
const MOST_TYPOS = 2;

function oneOf<T extends string>(known: readonly T[], kind: string, word: string): T {
  const found = known.find((name) => name === word);
  if (found !== undefined) return found;
  throw new UsageError(`There is no ${kind} "${word}". ${suggest(word, known)}`);
}

/** No word of a task looks like `audit_onyl`. */
function isMistyped(word: string, mode: string): boolean {
  return /[_-]/.test(word) && distance(folded(word), folded(mode)) <= MOST_TYPOS;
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
    const [, word] = WORD.exec(text) ?? [];
    if (word === undefined) return undefined;
    const named =
      modes.find((mode) => mode === word) ?? modes.find((mode) => folded(mode) === folded(word));
    const isMode =
      named !== undefined ||
      modes.some((mode) => isMistyped(word, mode)) ||
      MENTION.test(text.replace(WORD, ''));
    if (!isMode) return undefined;
    take(WORD);
    return oneOf(modes, 'mode', named ?? word);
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
