// Only Node can tell that an error has ended an async function that nobody awaits.

/** Stands for an error that is not known yet. */
export const ANY_ERROR = Symbol('any error');

export interface Rejection {
  error: unknown;
  promise: Promise<unknown>;
}

const watched = new Map<unknown, Rejection[]>();
const caughtLate = new WeakSet<Promise<unknown>>();

function noteCaught(promise: Promise<unknown>): void {
  caughtLate.add(promise);
}

function noteRejection(error: unknown, promise: Promise<unknown>): void {
  const rejections =
    watched.get(error) ??
    watched.get((error as Error | undefined)?.cause) ??
    watched.get(ANY_ERROR);
  if (rejections) {
    rejections.push({ error, promise });
    process.off('rejectionHandled', noteCaught).on('rejectionHandled', noteCaught);
  } else if (process.listenerCount('unhandledRejection') === 1) {
    // Somebody else's, which would have ended the process but for this listener.
    throw error;
  }
}

/** For an error that is thrown in this task. From the next one on, the answer has it, unless something caught it. */
export function watchForUncaught(error: unknown): () => Rejection | undefined {
  const rejections = watched.get(error) ?? [];
  if (watched.size === 0) process.on('unhandledRejection', noteRejection);
  watched.set(error, rejections);
  setImmediate(() => {
    watched.delete(error);
    if (watched.size === 0) process.off('unhandledRejection', noteRejection);
  });
  return () => rejections.find(({ promise }) => !caughtLate.has(promise));
}
