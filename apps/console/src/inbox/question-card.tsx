import type { Question, Receipt } from '@reeve/contracts';
import { stringifyJson } from '@reeve/contracts/json';
import { useCallback, useContext, useEffect, useRef, useState, type ReactNode } from 'react';
import { Holder, useMayOperate } from '../api/holder';
import { get } from '../api/request';
import { useLoaded } from '../api/use-resource';
import type { Run } from '../api/use-run';
import { Empty } from '../parts/empty';
import { Loading } from '../parts/loading';
import { LongText } from '../parts/long-text';
import { Problem } from '../parts/problem';
import { Text } from '../parts/text';
import { Time } from '../parts/time';
import { linkTo } from '../route';
import { AnswerForm } from './answer-form';
import { QuestionAnswers } from './question-answers';
import { QuestionEvidence } from './question-evidence';
import { titleOf } from './titles';
import { ValueSources } from './value-sources';

export interface QuestionProps {
  id: string;
  run: Run;
  next?: () => void;
  onAnswered?: () => void;
}

interface OpenProps {
  question: Question;
  run: Run;
  onAnswered: () => void;
}

/** The buttons come last, and only once all the evidence is on the page. */
function EvidenceAndAnswer({ question, run, onAnswered }: OpenProps): ReactNode {
  const { id } = question;
  const [holder, mayAnswer] = [useContext(Holder), useMayOperate()];
  const load = useCallback(
    async (signal: AbortSignal) => {
      return mayAnswer ? get<Receipt[]>(`questions/${id}/receipts`, signal) : undefined;
    },
    [id, mayAnswer],
  );
  const receipts = useLoaded(load);

  if (holder && !mayAnswer) {
    return <p className="notice neutral">This token may submit and watch runs, but not answer.</p>;
  }
  if (receipts.error) {
    return (
      <>
        <Problem message={receipts.error} />
        <button onClick={receipts.reload}>Try again</button>
      </>
    );
  }
  if (!receipts.data || !run.log.history.questions.has(id)) return <Loading what="the evidence" />;
  return (
    <>
      <QuestionEvidence question={question} receipts={receipts.data} run={run} />
      <AnswerForm question={question} onAnswered={onAnswered} />
    </>
  );
}

/** A question, open or closed. */
export function QuestionCard({ id, run, next, onAnswered }: QuestionProps): ReactNode {
  const card = useRef<HTMLElement>(null);
  const nextButton = useRef<HTMLButtonElement>(null);
  const [hasAnswered, setHasAnswered] = useState(false);
  // The list of questions may load after the answer.
  const canMoveOn = hasAnswered && next !== undefined;
  useEffect(() => {
    const focus = document.activeElement;
    const isFree = focus === document.body || card.current?.contains(focus);
    if (canMoveOn && isFree) nextButton.current?.focus();
  }, [canMoveOn]);

  const open = run.outcome.questions.find((one) => one.id === id);
  const question = open ?? run.log.history.questions.get(id)?.question;
  if (!question) {
    if (!run.log.history.start) return <Loading what="the question" />;
    return (
      <Empty title="This run has no such question">
        <a href={linkTo('inbox')}>Go to the open ones</a>
      </Empty>
    );
  }

  function moveOn(): void {
    setHasAnswered(true);
    onAnswered?.();
  }

  const { task, text, call, settled = [], misfit, expiresAt } = question;
  return (
    <article
      ref={card}
      className={`card stack question ${open ? 'waiting' : 'neutral'}`}
      aria-label={titleOf(question)}
    >
      <header className="task-header">
        <h2>{titleOf(question)}</h2>
        {run.outcome.dryRun && <span className="badge busy">Dry run</span>}
        <span className="facts">
          {task && !task.startsWith('@') && <span>Task {task}</span>}
          {open ? (
            <span>
              Expires <Time at={expiresAt} />
            </span>
          ) : (
            <strong>Closed</strong>
          )}
        </span>
        <p>
          <LongText>{text}</LongText>
        </p>
      </header>
      {call && (
        <section aria-label="The exact call">
          <h3 className="label">The exact call</h3>
          <pre className="call">
            <strong>
              <Text exact>{call.tool}</Text>
            </strong>{' '}
            <Text exact>{stringifyJson(call.args, 2)}</Text>
          </pre>
        </section>
      )}
      {settled.map((settlement, index) => (
        <p key={index} className="notice waiting">
          <strong>After a disagreement.</strong> <LongText>{settlement}</LongText>
        </p>
      ))}
      <QuestionAnswers id={id} log={run.log} />
      <Problem message={misfit} />
      {open && <ValueSources sources={open.sources} />}
      {open && <EvidenceAndAnswer question={open} run={run} onAnswered={moveOn} />}
      {next && (
        <button ref={nextButton} className="next" onClick={next}>
          Next question
        </button>
      )}
    </article>
  );
}
