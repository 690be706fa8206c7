/** An `AbortController` that is made only if its signal is asked for: most never are, and each is costly. */
export class Switch {
  #controller?: AbortController;
  #why?: string;

  get isOff(): boolean {
    return this.#why !== undefined;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    this.#abortIfOff();
    return this.#controller.signal;
  }

  /** The first reason stands. */
  turnOff(why: string): void {
    this.#why ??= why;
    this.#abortIfOff();
  }

  #abortIfOff(): void {
    if (this.isOff && this.#controller?.signal.aborted === false) {
      this.#controller.abort(new Error(this.#why));
    }
  }
}
