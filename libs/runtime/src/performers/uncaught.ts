// Only Node can tell that an error has ended an async function that nobody awaits.

const watched = new Map<unknown, (promise: Promise<unknown>) => void>();
const caughtLate = new WeakSet<Promise<unknown>>();

function noteCaught(promise: Promise<unknown>): void {
  caughtLate.add(promise);
}

function noteRejection(error: unknown, promise: Promise<unknown>): void {
  const note = watched.get(error) ?? watched.get((error as Error | undefined)?.cause);
  if (note) return note(promise);
  // Somebody else's, which would have ended the process but for this listener.
  if (process.listenerCount('unhandledRejection') === 1) throw error;
}

/** For an error that is being thrown now. From the next task on, the answer says whether nothing has caught it. */
export function watchForUncaught(error: unknown): () => boolean {
  const rejected: Promise<unknown>[] = [];
  if (watched.size === 0) process.on('unhandledRejection', noteRejection);
  watched.set(error, (promise) => {
    rejected.push(promise);
    process.off('rejectionHandled', noteCaught).on('rejectionHandled', noteCaught);
  });
  setImmediate(() => {
    watched.delete(error);
    if (watched.size === 0) process.off('unhandledRejection', noteRejection);
  });
  return () => rejected.some((promise) => !caughtLate.has(promise));
}
