import type { Client } from '@reeve/client';
import { type Answer, type Outcome, UsageError } from '@reeve/contracts';
import { EXIT, EXIT_OF_STATUS } from '../exit-codes';
import { answererOf } from '../identity';
import type { CommonOptions } from '../options';
import { BLANK, indented, styled, wrapped } from '../terminal/line';
import { print, say } from '../terminal/output';
import { commandLine } from '../views/command-line';
import { outcomeView } from '../views/outcome';
import { tasksView } from '../views/tasks';
import { ask, canAsk } from './ask';
import { type Progress, startProgress } from './progress';

async function watch(
  client: Client,
  runId: string,
  signal: AbortSignal,
  progress: Progress,
): Promise<Outcome> {
  try {
    return await client.follow(runId, {
      signal,
      onProgress: progress.update,
      onTokens: progress.hear,
    });
  } finally {
    progress.end();
  }
}

/** Nobody can settle a disagreement without seeing what each side found. */
function showDisputants({ disagreements, tasks }: Outcome): void {
  const open = disagreements.filter(({ resolution }) => resolution === null);
  const disputants = new Set(open.flatMap(({ positions }) => positions.map(({ task }) => task)));
  say(...tasksView(tasks.filter(({ id }) => disputants.has(id))), BLANK);
}

/** Someone else may have answered first, or the value may not fit. The run then shows what is open. */
async function offer(client: Client, answer: Omit<Answer, 'answerId'>): Promise<boolean> {
  try {
    await client.answer(answer);
    return true;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    say(wrapped(styled('yellow', error.message)), BLANK);
    return false;
  }
}

/**
 * Goes on until the run ends, or waits for an answer that nobody here gives. A question that this
 * person has `answered` may stay open for other approvers.
 */
export async function attend(
  client: Client,
  runId: string,
  interrupt: AbortController,
  start: (runId: string, answered?: string) => Progress,
  options: CommonOptions,
  answered = new Set<string | undefined>(),
): Promise<Outcome> {
  for (;;) {
    const outcome = await watch(
      client,
      runId,
      interrupt.signal,
      start(runId, [...answered].at(-1)),
    );
    const question = outcome.questions.find(({ id }) => !answered.has(id));
    if (outcome.status !== 'needs_human' || !question || !canAsk()) return outcome;

    if (question.kind === 'disagreement') showDisputants(outcome);
    const decision = await ask(question, interrupt);
    interrupt.signal.throwIfAborted();
    if (!decision) return outcome;
    const answer = { questionId: question.id, ...decision, ...answererOf(options) };
    if (await offer(client, answer)) answered.add(question.id);
  }
}

export function printOutcome(outcome: Outcome, options: CommonOptions): void {
  print(options, outcome, () => outcomeView(outcome, options));
}

/** Follows a run, prints its outcome and gives the exit code. Ctrl-C ends only the following. */
export async function followRun(
  client: Client,
  runId: string,
  options: CommonOptions,
  answered?: string,
): Promise<number> {
  const interrupt = new AbortController();
  const onInterrupt = (): void => interrupt.abort();
  process.once('SIGINT', onInterrupt);

  try {
    const outcome = await attend(
      client,
      runId,
      interrupt,
      startProgress,
      options,
      new Set([answered]),
    );
    printOutcome(outcome, options);
    return EXIT_OF_STATUS[outcome.status];
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
    say(
      wrapped('Stopped following. The run is not cancelled; pick it up again with'),
      ...indented([commandLine(options, 'show', [runId], ['--wait'])]),
    );
    return EXIT.interrupted;
  } finally {
    process.off('SIGINT', onInterrupt);
  }
}
