// Submits goals as any NATS client would, and hears what becomes of them.
import { randomUUID } from 'node:crypto';
import { connect, type Subscription } from 'nats';
import type { Outcome, Question, RunSummary } from '@reeve/contracts';

const SILENCE_LIMIT_MINUTES = 5;

export interface Caller {
  /** Returns once the bus has the goal. */
  send: (fields: object) => Promise<unknown>;
  /** Ask before the goal is sent. */
  outcomeOf: (id: string) => Promise<Outcome>;
  /** Gives the outcome. */
  run: (fields?: object) => Promise<Outcome>;
  /** Gives the question at which the run stops. */
  runUntilAsked: (fields: object) => Promise<Question>;
  /** Returns once the run rests with the status `waiting`. */
  runUntilWaiting: (fields: object) => Promise<unknown>;
  /** Resolves once a supervisor has stored this many runs. */
  untilStored: (runs: number) => Promise<void>;
  close: () => Promise<void>;
}

interface Waiter {
  topic: string;
  resolve: (message: never) => void;
  reject: (error: Error) => void;
}

export async function connectCaller(url: string, team: string): Promise<Caller> {
  const connection = await connect({ servers: url.split(',') });
  const jetstream = connection.jetstream({ timeout: SILENCE_LIMIT_MINUTES * 60_000 });
  const waiters = new Map<string, Waiter>();
  let summaries: Subscription | undefined;

  // One timer for all goals: one for each would cost CPU time that is counted.
  const silence = setTimeout(() => {
    const error = new Error(`No run has ended for ${SILENCE_LIMIT_MINUTES} minutes.`);
    waiters.forEach(({ reject }) => reject(error));
  }, SILENCE_LIMIT_MINUTES * 60_000);

  for (const topic of ['outcomes', 'questions']) {
    connection.subscribe(`reeve.${team}.${topic}.*`, {
      callback(_error, message) {
        const body = message.json<{ runId: string }>();
        const waiter = waiters.get(body.runId);
        waiters.delete(body.runId);
        silence.refresh();

        if (waiter?.topic === topic) waiter.resolve(body as never);
        else waiter?.reject(new Error(`A run was not meant for ${topic}: ${message.string()}`));
      },
    });
  }

  function hearSummaries(): void {
    summaries ??= connection.subscribe(`reeve.${team}.hints.summaries.*`, {
      callback(_error, message) {
        const { runId, status } = message.json<RunSummary>();
        const waiter = waiters.get(runId);
        if (status !== 'waiting' || waiter?.topic !== 'summaries') return;
        waiter.resolve(undefined as never);
        waiters.delete(runId);
        silence.refresh();
      },
    });
  }

  function send(fields: object): Promise<unknown> {
    const goal = JSON.stringify({ goal: 'Measure', ...fields });
    return jetstream.publish(`reeve.${team}.goals`, goal);
  }

  function submit<Message>(topic: string, fields = {}): Promise<Message> {
    const id = randomUUID();
    return new Promise((resolve, reject) => {
      waiters.set(id, { topic, resolve, reject });
      send({ id, ...fields }).catch(reject);
    });
  }

  return {
    send,
    outcomeOf: (id) =>
      new Promise((resolve, reject) => waiters.set(id, { topic: 'outcomes', resolve, reject })),
    run: (fields) => submit('outcomes', fields),
    runUntilAsked: (fields) => submit('questions', fields),
    runUntilWaiting(fields) {
      hearSummaries();
      return submit('summaries', fields);
    },
    async untilStored(runs) {
      const stored = new Set<string>();
      for await (const { subject } of connection.subscribe(`reeve.${team}.hints.runs.*`)) {
        if (stored.add(subject).size === runs) return;
      }
    },
    close() {
      clearTimeout(silence);
      return connection.close();
    },
  };
}

export function outputOf<Output>({ status, reason, output }: Outcome): Output {
  if (status !== 'succeeded') throw new Error(`A run ended as ${status}: ${reason}`);
  return output as Output;
}
