// Finds the journal's record of a request that a guest makes again, at another time and with other random ids.
import { fingerprint, UnknownPlaceholderError } from '@reeve/contracts';
import type { Session } from '../session';
import { isCurrent, isTime, volatileIn, withoutVolatile } from './volatile';

const MARK_LENGTH = 10;

function markOf(word: string): string {
  return fingerprint(word).slice(0, MARK_LENGTH);
}

function marksIn(value: unknown): string[] {
  return volatileIn(value).map(markOf);
}

/** Says whether a mark is that of an id in a reply, a call or a result of the journal. */
function usesOf({ journal, redaction }: Session): (mark: string) => boolean {
  const { turns, endings, writes } = journal;
  let said;
  try {
    said = redaction.reveal([...turns.values()].map(({ text, calls }) => [text, calls]));
  } catch (error) {
    if (!(error instanceof UnknownPlaceholderError)) throw error;
    // It may stand for any id.
    return () => true;
  }
  const words = volatileIn([said, [...endings.values()], [...writes.values()]]);
  const spellings = words.flatMap((word) => [word, word.toLowerCase(), word.toUpperCase()]);
  const used = new Set([...new Set(spellings)].map(markOf));
  return (mark) => used.has(mark);
}

/** A volatile word of a request, with its mark and the one that a recorded request has in its place. */
interface Place {
  word: string;
  mark: string;
  recorded: string;
}

/** Whether ids are equal in one request just where they are in the other. */
function keepsTies(places: Place[]): boolean {
  const ids = places.filter(({ word }) => !isTime(word));
  const kinds = (of: (place: Place) => string): number => new Set(ids.map(of)).size;
  const pairs = kinds(({ mark, recorded }) => mark + recorded);
  return pairs === kinds(({ mark }) => mark) && pairs === kinds(({ recorded }) => recorded);
}

/** A request's id is its shape, which leaves times and ids out, and its occurrence. */
export class Replay {
  /** By shape: the journal's calls that no request of this delivery has been matched with. */
  readonly #unmatched = new Map<string, string[]>();
  readonly #counts = new Map<string, number>();
  /** The marks of what the task was given, and of the first `#answersRead` answers to it. */
  #data?: Set<string>;
  #answersRead = 0;
  #isUsed?: (mark: string) => boolean;

  constructor(private readonly session: Session) {
    const { modelCalls, turns } = session.journal;
    // A request that failed may have been sent again, and then it is that reply which counts.
    const answered = [...modelCalls.keys()].filter((id) => turns.has(id));
    for (const id of new Set([...answered, ...modelCalls.keys()])) {
      const [shape = '', occurrence] = id.split('.');
      const ids = this.#unmatched.get(shape) ?? [];
      this.#unmatched.set(shape, ids);
      ids.push(id);
      this.#counts.set(shape, Math.max(this.#counts.get(shape) ?? 0, Number(occurrence)));
    }
  }

  /** `asked` is what a request adds to the turn that it `follows`. */
  identify(follows: string | undefined, asked: unknown): { id: string; marks?: string[] } {
    const shape = fingerprint([follows, withoutVolatile(asked)]);
    const words = volatileIn(asked);
    const marks = words.map(markOf);
    const id = this.#takeClosest(shape, words, marks) ?? this.#newId(shape);
    return { id, marks: marks.length > 0 ? marks : undefined };
  }

  /** Requests that run side by side may come in any order, so the closest is taken, and not the first. */
  #takeClosest(shape: string, words: string[], marks: string[]): string | undefined {
    const ids = this.#unmatched.get(shape) ?? [];
    let closest: { index: number; changes: number } | undefined;
    for (const [index, id] of ids.entries()) {
      const recorded = this.session.journal.modelCalls.get(id)?.marks;
      const places = marks.map((mark, at) => ({
        word: words[at] ?? '',
        mark,
        recorded: recorded?.[at] ?? '',
      }));
      const changed = places.filter((place) => place.mark !== place.recorded);
      if (changed.length >= (closest?.changes ?? Infinity)) continue;
      if (!changed.every(this.#mayDiffer) || !keepsTies(places)) continue;
      closest = { index, changes: changed.length };
      if (closest.changes === 0) break;
    }
    return closest && ids.splice(closest.index, 1)[0];
  }

  /** An id tells a model nothing by itself. So a reply holds for another id, unless the old one was put to use. */
  readonly #mayDiffer = ({ word, mark, recorded }: Place): boolean => {
    if (this.#isData(mark)) return false;
    if (isTime(word)) return isCurrent(word, this.session.bus.clock.now());
    return !(this.#isUsed ??= usesOf(this.session))(recorded);
  };

  /**
   * A time or an id that the guest has been given is no clock and no chance. What it has yet to come
   * to does not count, since a later result may well hold today's date.
   */
  #isData(mark: string): boolean {
    const { assignment, answers } = this.session;
    const data = (this.#data ??= new Set(marksIn({ ...assignment, handover: undefined })));
    for (const one of marksIn(answers.slice(this.#answersRead))) data.add(one);
    this.#answersRead = answers.length;
    return data.has(mark);
  }

  #newId(shape: string): string {
    const occurrence = (this.#counts.get(shape) ?? 0) + 1;
    this.#counts.set(shape, occurrence);
    return `${shape}.${occurrence}`;
  }
}
