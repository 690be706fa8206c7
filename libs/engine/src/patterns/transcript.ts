import { shorten, type Remark } from '@reeve/contracts';
import type { Task } from '../run/task';
import { condensedBy, summaryStepOf, type Condensed } from '../tasks/summaries';
import { asText, LONGEST_RELAYED } from '../values/text';
import type { Flow, Steps } from './flow';

const MOST_REMARKS = 30;
/** Each assignment is logged with the whole outputs that it refers to. Once they reach this, older ones are left out. */
const MOST_REFERENCED = 10_000_000;

interface SpokenTurn {
  task: Task;
  whole: string;
  signal?: string;
  /** Set once a later turn has needed it. */
  condensed?: Condensed;
}

/** What later turns see of earlier ones. It stays small, however long they are and however many. */
export class Transcript {
  readonly #entries: SpokenTurn[] = [];

  constructor(private readonly flow: Flow) {}

  add(task: Task, signal?: string): void {
    if (task.state === 'succeeded') {
      this.#entries.push({ task, whole: asText(task.output), signal });
    }
  }

  *latest(): Steps<{ transcript: Remark[]; omitted: number }> {
    const shown = this.#entries.slice(-MOST_REMARKS);
    const transcript: Remark[] = [];
    let room = MOST_REFERENCED;
    for (const entry of shown.reverse()) {
      const { task, whole, signal } = entry;
      const remark: Remark = { from: task.spec.role, text: whole, signal };
      if (whole.length > LONGEST_RELAYED) {
        entry.condensed ??= yield* this.#condense(entry);
        Object.assign(remark, entry.condensed);
        if (room > 0) remark.reference = task.id;
        else remark.characters = whole.length;
        room -= whole.length;
      }
      transcript.unshift(remark);
    }
    return { transcript, omitted: this.#entries.length - shown.length };
  }

  *#condense({ task, whole }: SpokenTurn): Steps<Condensed> {
    const step = summaryStepOf(this.flow.team, task, whole);
    const summary = step && (yield* this.flow.one(step));
    return condensedBy(summary, whole) ?? { text: shorten(whole, LONGEST_RELAYED) };
  }
}
