// What a handler has done with the promise of a call.

type Callback<From, To> = ((from: From) => To | PromiseLike<To>) | null;

/** Shared by a promise and all that is chained to it. */
export interface Uses {
  isHeard?: boolean;
  /** Code is to run on its value. */
  hasSequel?: boolean;
  /** By `await`, or by `Promise.race` and its kin. */
  isAwaited?: boolean;
}

/** As the language passes one, to settle a promise of its own. */
function isResolver(callback: (value: never) => unknown): boolean {
  return callback.name === '' && String(callback).endsWith('{ [native code] }');
}

/** What libraries look for in a promise of somebody else's. */
const PROBED = /^(cancel|clear|abort|__.*|\$.*)$/;

export class WatchedPromise<T> extends Promise<T> {
  uses: Uses = {};

  /** Or else a forgotten `await` would put "undefined" or "[object Promise]" into a write. */
  forbidUseAsResult(onUse: () => never): void {
    void Object.defineProperties(this, {
      // Enumerable, so that spreading the promise counts.
      value: { get: onUse, enumerable: true },
      ref: { get: onUse },
      toJSON: { value: onUse },
      [Symbol.toPrimitive]: { value: onUse },
    });
  }

  /** Those that no promise has. */
  forbidFields(onUse: () => never): void {
    const watching = new Proxy(WatchedPromise.prototype, {
      get(promise, key, receiver): unknown {
        if (typeof key === 'string' && !(key in promise) && !PROBED.test(key)) onUse();
        return Reflect.get(promise, key, receiver);
      },
    });
    Object.setPrototypeOf(this, watching);
  }

  override then<A = T, B = never>(
    onValue?: Callback<T, A>,
    onError?: Callback<unknown, B>,
  ): Promise<A | B> {
    const { uses } = this;
    uses.isHeard = true;
    if (onValue) uses[isResolver(onValue) ? 'isAwaited' : 'hasSequel'] = true;
    return Object.assign(super.then(onValue, onError), { uses });
  }

  override finally(onEnd?: (() => void) | null): Promise<T> {
    // It passes `then` what looks like a resolver.
    const { isAwaited } = this.uses;
    const next = super.finally(onEnd);
    this.uses.isAwaited = isAwaited;
    return next;
  }

  /** Takes no part in `uses`. */
  watch(onEnd: () => void, onError: (error: unknown) => void): void {
    void super.then(onEnd, (error) => {
      onError(error);
      onEnd();
    });
  }
}
