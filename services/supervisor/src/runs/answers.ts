// An answer from the bus, on its way to the engine. Its name counts only if a token proves it.
import {
  proofOfAnswer,
  refusalKeyOf,
  type Command,
  type EventOf,
  type Logger,
  type RequestRefusal,
  type Team,
} from '@reeve/contracts';
import { refusalOfAnswer } from '@reeve/engine';
import { translateSignals } from '@reeve/markers';
import { isSameSecret, type Holder } from '../token-holders';
import type { Context, Source } from './context';
import type { RunLog } from './run-log';

type Sent = Extract<Command, { type: 'answer' }>;

const UNKNOWN_TOKEN: RequestRefusal = {
  kind: 'forbidden',
  message:
    "The supervisor does not know this token. Give one from its REEVE_API_TOKEN, without the token's name.",
};

export function warnOfMembersWithoutToken(team: Team, holders: Holder[], logger: Logger): void {
  const names = new Set(holders.map(({ name }) => name));
  for (const [group, all] of Object.entries(team.approvers ?? {})) {
    const members = all.filter((member) => !names.has(member));
    if (members.length === 0) continue;
    logger.warn(
      { group, members },
      'These approvers have no token, so they cannot approve. Add NAME:TOKEN for each to REEVE_API_TOKEN',
    );
  }
}

/** Offers the answer to the run. Only the supervisor knows whose token it is, so it tells of a refusal. */
export async function takeAnswer(
  { bus, logger, holders }: Context,
  log: RunLog,
  { runId, proof, ...given }: Sent,
  source: Source,
): Promise<void> {
  const question = log.run.questions.get(given.questionId)?.question;
  const signer =
    question && proof !== undefined
      ? holders.find(({ token }) =>
          isSameSecret(proof, proofOfAnswer(token, bus.team, question, given)),
        )
      : undefined;
  const answer: EventOf<'answer'> = {
    ...given,
    ...(signer && { by: signer.name, isVerified: true }),
    translation: translateSignals({ output: given.value }),
  };

  // Another replica may have named a token that this one lacks, which is enough where any name is.
  const isStranger = question && proof !== undefined && !signer;
  const isUnknown = isStranger && (given.by === undefined || question.approvers !== undefined);
  if (!isUnknown) await log.submitUntilTaken(answer, source);
  if (log.run.answerIds.has(answer.answerId)) return;

  const refusal = isUnknown
    ? UNKNOWN_TOKEN
    : refusalOfAnswer(await log.team(), log.run, answer, bus.clock.now());
  if (!refusal) return;
  const { kind, message: reason } = refusal;
  logger.warn(
    { runId, questionId: answer.questionId, by: signer?.name, kind },
    'Refused an answer',
  );
  bus.refusals.send(refusalKeyOf(answer), { runId, sequence: source.message, reason, kind });
}
