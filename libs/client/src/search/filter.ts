// Whether a run or a question meets a search. The index and a scan of the store both ask here.
import {
  describeIssues,
  parseBound,
  RequestError,
  SearchQuery,
  type Filter,
  type Question,
  type RunStatus,
  type RunSummary,
} from '@reeve/contracts';

/** A question's text starts with its task and its call. */
const QUESTION_LENGTH = 600;
const AMOUNT = /^-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/;
/** What comes along when a word is copied out of a sentence or a call. */
const PUNCTUATION_AROUND = /^["'“‘(]+|["'”’),.;?]+$/g;

/** All that a filter reads of a run. */
export interface Facts {
  status: RunStatus;
  startedAt: number;
  caller?: string;
  submitter?: string;
  /** A line for each label, then one with all else that a search reads. */
  text: string;
  /** Where in `text` words are looked for, if not from its start. */
  wordsFrom?: number;
}

export interface QuestionFacts {
  askedAt: number;
  text: string;
}

/** Neither case nor the way in which a letter is encoded counts. Both ways, so that ß equals SS. */
function fold(text: string): string {
  // The lower case of İ is an i with a second dot.
  return text.normalize('NFKC').toLowerCase().replaceAll('i\u0307', 'i').toUpperCase();
}

/** `1,250.50` as JSON writes it, which is `1250.5`. Nothing if that is no different. */
function asJsonNumber(text: string): string | undefined {
  if (!AMOUNT.test(text)) return undefined;
  const plain = text.replaceAll(',', '').replace(/\.0+$|(\.\d*[1-9])0+$/, '$1');
  return plain === text ? undefined : plain;
}

function spellingsOfLabel(term: string): string[] {
  const [name = '', ...rest] = fold(term).split('=');
  const value = rest.join('=').trim();
  return [value, asJsonNumber(value) ?? []].flat().map((one) => `\n${name.trim()}=${one}\n`);
}

function spellingsOfWord(typed: string): string[] {
  const word = typed.replace(PUNCTUATION_AROUND, '') || typed;
  const number = asJsonNumber(word);
  // Only as the whole value of a label or an argument, so that 100.00 does not find 1004.
  return number ? [word, `=${number}\n`, `":${number},`, `":${number}}`] : [word];
}

export function factsOf(run: RunSummary & { mayHoldSecrets?: boolean }): Facts {
  const { runId, goal, searchText = goal, labels = {}, thread, status, startedAt } = run;
  const { caller, submitter } = run;
  const lines = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  // One line, so that no goal can pass for a label.
  const rest = [runId, searchText, thread, caller].join(' ').replaceAll('\n', ' ');
  const text = fold(['', ...lines, rest].join('\n'));
  // A word matches any part of a label, so a hidden one could be guessed letter by letter.
  const wordsFrom = run.mayHoldSecrets ? text.lastIndexOf('\n') : undefined;
  return { status, startedAt, caller, submitter, text, wordsFrom };
}

export function factsOfQuestion({ id, text, searchText = text, askedAt }: Question): QuestionFacts {
  return { askedAt, text: fold(`${id} ${searchText.slice(0, QUESTION_LENGTH)}`) };
}

/** Throws if the query is not valid. */
export function filterOf(
  given: SearchQuery & Pick<Filter, 'status' | 'submitter'>,
  now: number,
): Filter {
  const { data, error } = SearchQuery.strip().safeParse(given);
  if (!data) {
    throw new RequestError('invalid', `The search is not valid: ${describeIssues(error)}.`);
  }

  const { label = [], search = '', caller, since, until } = data;
  const labels = label.map(spellingsOfLabel);
  const words = fold(search).split(/\s+/).filter(Boolean).map(spellingsOfWord);
  return {
    status: given.status,
    submitter: given.submitter,
    labels: labels.length > 0 ? labels : undefined,
    words: words.length > 0 ? words : undefined,
    caller: caller || undefined,
    since: since === undefined ? undefined : parseBound(since, 'since', now),
    until: until === undefined ? undefined : parseBound(until, 'until', now),
  };
}

/** Whether it asks for more than a status. */
export function isSearch({ status: _status, ...terms }: Filter): boolean {
  return Object.values(terms).some((term) => term !== undefined);
}

/** A question is judged by its run, but by its own time and with its own text as well. */
export function matches(filter: Filter, run: Facts, question?: QuestionFacts): boolean {
  const { status, submitter, caller, since = -Infinity, until = Infinity, labels, words } = filter;
  const at = question?.askedAt ?? run.startedAt;
  const isInRun = (text: string): boolean => run.text.includes(text);
  const isInEither = (text: string): boolean =>
    run.text.includes(text, run.wordsFrom) || !!question?.text.includes(text);
  return (
    (status === undefined || status === run.status) &&
    (submitter === undefined || submitter === run.submitter) &&
    (caller === undefined || caller === run.caller || caller === run.submitter) &&
    at >= since &&
    at < until &&
    (labels?.every((spellings) => spellings.some(isInRun)) ?? true) &&
    (words?.every((spellings) => spellings.some(isInEither)) ?? true)
  );
}
