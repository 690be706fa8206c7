import type { Fault } from '@reeve/contracts';

/** A call gave no receipt. The role may go on without it. */
export class CallError extends Error {
  constructor(
    message: string,
    /** A rule `declined` it too, if it refused it. Only one that `failed` may go better in a retry. */
    readonly kind: 'denied' | 'invalid' | 'declined' | 'failed',
  ) {
    super(message);
  }
}

/** Ends an attempt as failed, for a cause that the runtime knows better than the role. */
export class AttemptFailure extends Error {
  constructor(
    message: string,
    readonly fault?: Fault,
  ) {
    super(message);
  }
}

export function teamChanged(what: string): AttemptFailure {
  return new AttemptFailure(
    `team_changed: ${what} is no longer in the team. Rerun the goal.`,
    'hopeless',
  );
}

export function outOfTurns(maxTurns: number, isRepeating = false): AttemptFailure {
  const remedy = isRepeating
    ? 'It was repeating one call. Say in its prompt when to stop, or use another model.'
    : 'Raise maxTurns, or narrow the task.';
  return new AttemptFailure(`The model gave no result in ${maxTurns} turns. ${remedy}`);
}
