import {
  isFinal,
  numberOfQuestion,
  required,
  type Answer,
  type EventOf,
  type Question,
  type RequestRefusal,
  type Team,
} from '@reeve/contracts';
import { faultOfDuty } from '../duties/duties';
import { rulesOf } from '../gate/rules';
import type { Decision } from '../run/decision';
import { taskOf, type Run } from '../run/state';
import { roleNameOf, type Task } from '../run/task';
import { describeAnswer } from '../run/vetoes';
import { violationOf } from '../values/json-schema';
import { refusalOfConflicts } from '../workspace/merging';
import { leavesOpen, refusalOfApprover } from './approvers';
import { choicesAmong } from './disagreements';
import { denyTask, failTask } from './failures';
import { giveVerdict } from './reports';

const VALUE_CHOICES: Partial<Record<Question['kind'], string>> = {
  escalation: 'provide',
  unknown_outcome: 'done',
};

/** Why an answer cannot be taken. Clients ask this too, to tell the person before sending it. */
export function refusalOfAnswer(
  team: Team,
  run: Run,
  answer: Omit<EventOf<'answer'>, 'type'>,
  now: number,
): RequestRefusal | undefined {
  const { questionId: id } = answer;
  const question = run.questions.get(id)?.question;
  if (!question) {
    const wasAsked = numberOfQuestion(id) <= run.questionsAsked;
    return { kind: wasAsked ? 'conflict' : 'unknown', message: whyNotOpen(run, id) };
  }
  if (now >= question.expiresAt) {
    return { kind: 'conflict', message: `Question ${id} has expired.` };
  }

  const message = faultOfAnswer(team, run, question, answer);
  if (message !== undefined) return { kind: 'invalid', message };
  return refusalOfApprover(run, question, answer);
}

function whyNotOpen(run: Run, id: string): string {
  const earlier = run.answers.get(id);
  if (earlier) {
    return `Question ${id} was already answered "${earlier.choice}"${earlier.by ? ` by ${earlier.by}` : ''}.`;
  }
  const state = isFinal(run.status) ? `its run has ended as ${run.status}` : 'nothing waits for it';
  return `Question ${id} is not open: ${state}. "reeve inbox" lists the open ones.`;
}

function faultOfAnswer(
  team: Team,
  run: Run,
  question: Question,
  { questionId: id, choice, value }: Answer,
): string | undefined {
  if (!question.choices.includes(choice)) {
    return `"${choice}" is not a choice of ${id}. Choose from: ${question.choices.join(', ')}.`;
  }

  const takesValue = VALUE_CHOICES[question.kind] === choice;
  if (!takesValue && value !== undefined) {
    return `"${choice}" takes no value. Only "provide" and "done" do.`;
  }
  if (!takesValue || choice !== 'provide') return undefined;
  if (value === undefined) return '"provide" needs the output of the task. Give it with --value.';

  const { spec } = taskOf(run, question.task ?? '');
  const fault = spec.duty && faultOfDuty(team, spec.duty, value);
  if (fault) return fault;

  const { schema, schemaName } = rulesOf(team, spec, spec.role);
  const violation = schema && violationOf(schema, value);
  return violation && `The value does not fit ${schemaName}: ${violation}.`;
}

export function applyAnswer(decision: Decision, answer: EventOf<'answer'>): void {
  const { run } = decision;
  const { choice, by, note } = answer;
  const { question, subject = '' } = required(run.questions.get(answer.questionId), 'the question');
  const isPartial = leavesOpen(question, answer) || undefined;
  decision.emit({ ...answer, isPartial });
  if (isPartial) return;

  if (question.kind === 'disagreement') {
    const { positions } = required(run.disputes.get(subject), 'the disagreement');
    const value = choicesAmong(positions).get(choice);
    const resolution = { value, by: 'person', answeredBy: by, note } as const;
    return decision.emit({ type: 'disagreement_resolved', id: subject, resolution });
  }

  const task = taskOf(run, question.task ?? '');
  const taskId = task.id;
  if (task.spec.kind === 'ask') {
    return decision.emit({
      type: 'task_ended',
      taskId,
      state: 'succeeded',
      output: { choice, note, by },
    });
  }

  const reason = describeAnswer(answer);
  if (question.kind === 'conflict') return settleConflict(decision, task, choice, reason);
  if (choice === 'fail') return failTask(decision, task, `${reason} ${question.text}`);
  if (question.kind === 'changed_result') return giveVerdict(decision, task, undefined);
  const isOneCall = task.spec.kind === 'call' || task.spec.kind === 'child';
  if (choice === 'deny' && isOneCall) return denyTask(decision, task, reason);
  if (choice === 'skip') {
    return decision.emit({ type: 'task_ended', taskId, state: 'skipped', reason });
  }
  if (choice === 'provide' || (choice === 'done' && question.kind === 'escalation')) {
    return decision.emit({
      type: 'task_ended',
      taskId,
      state: 'succeeded',
      reason,
      output: answer.value,
    });
  }
  if (question.kind === 'escalation') {
    decision.emit({ type: 'task_retried', taskId, role: task.spec.role, afresh: true });
  }
  // Any other answer is a ruling on one call, which the resumed attempt carries to its worker.
}

/** Whoever asks for a retry gets one, however many attempts the task has had. */
function settleConflict(decision: Decision, task: Task, choice: string, reason: string): void {
  if (choice === 'keep' || choice === 'replace') return giveVerdict(decision, task, undefined);

  const { id: taskId, attempts: attempt } = task;
  const refusal = refusalOfConflicts(task, reason);
  decision.emit({ type: 'merge_decision', taskId, attempt, accepted: false, ...refusal });
  if (choice === 'fail') return failTask(decision, task, refusal.message);
  decision.emit({ type: 'task_retried', taskId, role: roleNameOf(task), afresh: false });
}
