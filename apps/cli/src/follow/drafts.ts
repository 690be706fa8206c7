import type { LoggedEvent, Tokens } from '@reeve/contracts';

export type Draft = Pick<Tokens, 'taskId' | 'role' | 'text'>;

/** Plans, routes and verdicts are written for the engine, and a block of code for the sandbox. */
function proseOf({ duty, text }: Tokens): string {
  if (duty === 'converse') return text.replace(/(```.*|`{1,2})$/s, '');
  return duty === undefined || duty === 'synthesize' ? text : '';
}

/** What each task's model is writing for people to read, until the gate has ruled on it. */
export class Drafts {
  readonly #turns = new Map<string, Tokens>();

  hear(tokens: Tokens): void {
    const earlier = this.#turns.get(tokens.taskId);
    const start = earlier?.turn === tokens.turn ? earlier.text : '';
    this.#turns.set(tokens.taskId, { ...tokens, text: start + tokens.text });
  }

  see(events: LoggedEvent[]): void {
    for (const event of events) {
      if (event.type === 'task_ended') this.#turns.delete(event.taskId);
      // The words of the next attempt can overtake the verdict on the last.
      if (event.type === 'merge_decision') {
        const isJudged = this.#turns.get(event.taskId)?.attempt === event.attempt;
        if (isJudged) this.#turns.delete(event.taskId);
      }
    }
  }

  get all(): Draft[] {
    return [...this.#turns.values()]
      .map((tokens) => ({ ...tokens, text: proseOf(tokens).trimEnd() }))
      .filter(({ text }) => text !== '');
  }
}
