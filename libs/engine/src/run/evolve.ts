import {
  formatInstant,
  isFinal,
  required,
  type EventOf,
  type RunEvent,
  type RunRecord,
  type WaitOutput,
} from '@reeve/contracts';
import { abandonChild, closeChild, openChild, promptChild, reuseChild } from '../children/evolve';
import { describeUnsupported } from '../provenance/invented-values';
import { withAnswer } from '../tasks/approvers';
import {
  openAttempt,
  recordProgress,
  recordResult,
  recordSuspension,
  resumeAttempt,
  retryTask,
} from './evolve-attempts';
import {
  addTasks,
  awaitFileMerge,
  awaitSummary,
  endTask,
  expandTask,
  startPattern,
} from './evolve-graph';
import { settleDoubtBeforeUndo, subjectBeforeUndo } from './evolve-undo';
import { learnFrom } from './redacted';
import { newRun, taskOf, type Run } from './state';
import { roleNameOf, type Task } from './task';
import { noteAnswer } from './vetoes';
import { closeQuestion, makeReady, makeWait, openQuestion } from './waiting';

/** Applies one fact, without judging it again. It changes `run` in place: a copy would cost O(tasks). */
export function evolve(run: Run, event: RunEvent, at: number): void {
  const sinceLastMs = at - run.updatedAt;
  run.updatedAt = at;
  learnFrom(run.redaction, event);
  switch (event.type) {
    case 'goal':
    case 'cancel':
    case 'deadline':
    case 'admitted':
    case 'abort':
      break;
    case 'queue_time':
      run.backlogMs += event.until - run.idleSince;
      run.idleSince = event.until;
      break;
    case 'limits':
      run.limits = event;
      break;
    case 'tasks_added':
      addTasks(run, event);
      break;
    case 'pattern_started':
      startPattern(run, event);
      break;
    case 'queued':
      run.status = 'queued';
      break;
    case 'thread_turn':
      run.recall = event.recall;
      run.invented.add(event.recall.untraced);
      for (const [name, value] of Object.entries(event.recall.variables)) {
        run.root.variables.set(name, value);
      }
      break;
    case 'task_expanded':
      expandTask(run, taskOf(run, event.taskId), event.items);
      break;
    case 'wait_started':
      startWait(run, event);
      break;
    case 'signal':
      run.signals.keep(event);
      run.invented.vouch(event.value);
      break;
    case 'child_started':
      openChild(run, event, at);
      break;
    case 'child_prompted':
      promptChild(run, event, at);
      break;
    case 'child_posted':
      run.unposted.delete(taskOf(run, event.taskId));
      break;
    case 'child_ended':
      closeChild(run, event);
      break;
    case 'child_reused':
      reuseChild(run, event);
      break;
    case 'task_reused':
      reuseResult(run, event);
      break;
    case 'task_disputed':
      joinDispute(run, event);
      break;
    case 'task_retried':
      retryTask(run, event);
      break;
    case 'task_ended':
      if (event.state === 'succeeded') succeedWithoutResult(run, event);
      if (taskOf(run, event.taskId).child) abandonChild(run, taskOf(run, event.taskId));
      endTask(run, event);
      break;
    case 'assignment':
      openAttempt(run, event.assignment);
      break;
    case 'assignment_resumed':
      resumeAttempt(run, event);
      break;
    case 'assignment_withdrawn':
      required(taskOf(run, event.taskId).attempt, 'the attempt').withdrawn = event.reason;
      break;
    case 'worker_result':
      recordResult(run, event);
      break;
    case 'worker_suspended':
      recordSuspension(run, event, at);
      break;
    case 'merge_decision':
      recordVerdict(run, event);
      break;
    case 'warning': {
      const { taskId: task, code, message } = event;
      run.warnings.set(task, { task, code, message });
      break;
    }
    case 'file_merge_queued':
      awaitFileMerge(run, taskOf(run, event.taskId));
      break;
    case 'summary_awaited':
      awaitSummary(run, event);
      break;
    case 'disagreement':
      openDispute(run, event);
      break;
    case 'disagreement_resolved':
      resolveDispute(run, event);
      break;
    case 'question':
      ask(run, event);
      break;
    case 'answer':
      takeAnswer(run, event);
      break;
    case 'stopping':
      run.stopping = event;
      run.isWithdrawn = !event.letFinish;
      break;
    case 'stop':
      run.status = event.status;
      run.stop = event;
      if (isFinal(event.status)) run.questions.clear();
      break;
    case 'restored':
      run.queuedMs += sinceLastMs;
      run.idleSince += sinceLastMs;
      break;
    case 'resumed':
      if (run.status === 'queued') run.queuedMs = at - run.startedAt;
      else run.waitedMs += sinceLastMs;
      run.status = 'running';
      run.stop = undefined;
      run.lease += 1;
      break;
  }
}

/** Applies a record of the log. The first one opens the run. */
export function applyRecord(run: Run | undefined, { at, events }: Omit<RunRecord, 'source'>): Run {
  const start = events[0]?.type === 'goal' ? events[0] : undefined;
  const current = run ?? newRun(required(start, "the goal in a run's first record"), at);
  for (const event of events) evolve(current, event, at);
  return current;
}

function recordVerdict(run: Run, event: EventOf<'merge_decision'>): void {
  const task = taskOf(run, event.taskId);
  const { attempt, code, message = '' } = event;
  task.atGate = undefined;
  if (task.spec.mustProgress) recordProgress(task, event);
  if (!code) return accept(run, event.taskId, event.merged);

  task.rejections.push({ attempt, code, message });
  run.tallies.noteRejection(roleNameOf(task), code);
  task.reused = undefined;
  run.ledger.noteReuse(task.id, false);
  // Another attempt would meet the same conflict, unless it starts from what is accepted by now.
  if (code === 'conflict') task.seen = run.files.everything;
}

function startWait(run: Run, { taskId, until, signal }: EventOf<'wait_started'>): void {
  const sooner = signal === undefined ? '' : ` for the signal "${signal}", at most`;
  const reason = `Waiting${sooner} until ${formatInstant(until)}.`;
  makeWait(run, taskOf(run, taskId), { on: 'time', until, signal }, reason);
}

/** Such as by a provided output, or at the end of a wait. */
function succeedWithoutResult(run: Run, { taskId, output }: EventOf<'task_ended'>): void {
  const task = taskOf(run, taskId);
  task.reported = undefined;
  if (task.wait?.on !== 'time') return;

  const { signal } = output as WaitOutput;
  task.isFresh = true;
  if (signal !== null) run.signals.take(signal);
}

function reuseResult(run: Run, { taskId }: EventOf<'task_reused'>): void {
  const task = taskOf(run, taskId);
  if (task.spec.kind === 'wait') {
    const { output } = required(run.inherited.outputs.get(taskId), 'the output to reuse');
    return endTask(run, { taskId, state: 'succeeded', output });
  }
  task.reused = required(run.inherited.results.get(taskId), 'the result to reuse');
  run.ledger.noteReuse(taskId, true);
  task.hasWritten = task.reused.hasWritten;
  task.reported = task.reused;
  task.roles = [task.reused.result.workerRole];
  // Changes may have to be merged first, so a verdict follows.
  if (!task.reused.changes) accept(run, taskId);
}

function accept(run: Run, taskId: string, merged?: EventOf<'merge_decision'>['merged']): void {
  const task = taskOf(run, taskId);
  const { result, tracing, changes } = required(task.reported, 'the accepted result');
  run.invented.accept(result, tracing);
  warnOfFigures(run, taskId, tracing?.unsupported);
  if (changes) task.seen = run.files.accept(taskId, task.seen, changes, merged);
  for (const [name, value] of Object.entries(result.variables ?? {})) {
    task.scope.variables.set(name, value);
  }
  endTask(run, { taskId, state: 'succeeded', output: result.output });
}

function warnOfFigures({ warnings }: Run, task: string, figures: string[] | undefined): void {
  const key = `${task} figures`;
  if (!figures) return void warnings.delete(key);
  warnings.set(key, { task, code: 'unsupported_figure', message: describeUnsupported(figures) });
}

function openDispute(run: Run, { id, field, positions }: EventOf<'disagreement'>): void {
  const heard = new Map(positions.map(({ task, value }) => [task, value]));
  const sets = { moved: new Set<string>(), blocked: new Set<Task>() };
  const dispute = { id, field, positions, heard, resolution: null, ...sets };
  run.disputes.set(id, dispute);
  for (const { task } of positions) taskOf(run, task).scope.disputes.add(dispute);
}

function joinDispute(run: Run, { taskId, disagreement }: EventOf<'task_disputed'>): void {
  const task = taskOf(run, taskId);
  const dispute = required(run.disputes.get(disagreement), 'the disagreement');
  task.disputes.add(dispute);
  if (dispute.resolution) return;

  dispute.blocked.add(task);
  makeWait(run, task, { on: 'disagreement' }, `Waiting for a decision on "${dispute.field}".`);
}

function resolveDispute(run: Run, { id, resolution }: EventOf<'disagreement_resolved'>): void {
  const dispute = required(run.disputes.get(id), 'the disagreement');
  dispute.resolution = resolution;
  if (resolution.by === 'person') run.invented.vouch(resolution.value);
  for (const task of dispute.blocked) {
    if ([...task.disputes].every((other) => other.resolution !== null)) makeReady(run, task);
  }
  dispute.blocked.clear();
}

function ask(run: Run, { question, subject }: EventOf<'question'>): void {
  openQuestion(run, { question, subject });
  if (question.kind === 'disagreement') {
    required(run.disputes.get(subject ?? ''), 'the disagreement').questionId = question.id;
    return;
  }
  const task = taskOf(run, question.task ?? '');
  makeWait(
    run,
    task,
    { on: 'person', questionId: question.id },
    `Waiting for an answer to ${question.id}.`,
  );
}

function takeAnswer(run: Run, answer: EventOf<'answer'>): void {
  const open = required(run.questions.get(answer.questionId), 'the question');
  open.question = withAnswer(open.question, answer);
  run.answerIds.add(answer.answerId);
  if (answer.isPartial) return;

  const { question, subject } = open;
  closeQuestion(run, question.id);
  run.answers.set(question.id, answer);
  const approved = answer.choice === 'approve' ? question.call?.args : undefined;
  // A denial may well quote the value that it objects to.
  if (answer.choice !== 'deny') run.invented.vouch([answer.note, answer.value, approved]);
  if (question.task !== undefined) noteAnswer(taskOf(run, question.task), question, answer);
  if (answer.translation && question.task !== undefined) {
    taskOf(run, question.task).providedTranslation = answer.translation;
  }
  if (question.kind === 'conflict') {
    required(taskOf(run, question.task ?? '').atGate, 'the merge').choice = answer.choice;
  }
  if (!question.call || subject === undefined) return;

  const task = taskOf(run, question.task ?? '');
  const { undoes } = task.spec;
  if (undoes && subject === subjectBeforeUndo(undoes)) settleDoubtBeforeUndo(run, task, answer);
  const { choice, note, value } = answer;
  task.rulings.push({ subject, choice, note, value, approvedBy: question.approvedBy });
  makeReady(run, task);
}
