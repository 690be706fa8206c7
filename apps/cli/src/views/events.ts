import {
  formatCall,
  formatInstant,
  formatMs,
  type LoggedEvent,
  preview,
  type RunEvent,
} from '@reeve/contracts';
import { dim, type Line, table } from '../terminal/line';
import { brief, counted, formatNumber } from './wording';

function because(what: string, why: string | undefined): string {
  return why ? `${what}: ${why}` : what;
}

function byWhom(what: string, who: string | undefined): string {
  return who ? `${what} by ${who}` : what;
}

/** What happened. */
export function describe(event: RunEvent): string {
  switch (event.type) {
    case 'goal':
      return because(preview(event.goal.goal), event.refusal);
    case 'limits':
      return `${counted(event.assignments, 'assignment')}, ${formatNumber(event.tokens)} tokens, ${formatMs(event.timeMs)}`;
    case 'tasks_added':
      return event.undoOf === undefined
        ? counted(event.tasks.length, 'task')
        : `${counted(event.tasks.length, 'write')} of ${event.undoOf} to undo`;
    case 'queued':
      return 'waits for its turn';
    case 'admitted':
      return 'its turn';
    case 'queue_time':
      return 'had waited for a busy worker';
    case 'thread_turn':
      return `its turn, with ${counted(event.recall.messages.length, 'earlier message')}`;
    case 'pattern_started':
      return 'started its tasks';
    case 'wait_started': {
      const signal = event.signal === undefined ? '' : ` for ${preview(event.signal)}, at most`;
      return `waits${signal} until ${formatInstant(event.until)}`;
    }
    case 'signal':
      return byWhom(`signal ${preview(event.name)}`, event.by);
    case 'child_started':
      return `starts run ${event.order.parent.childId} of team ${event.order.team}`;
    case 'child_prompted':
      return event.withdrawn
        ? because('cancels its child run', event.withdrawn.reason)
        : 'asks how its child run stands';
    case 'child_posted':
      return "its child run's team has the order";
    case 'child_ended':
      return because(`its child run has ended as ${event.end.status}`, event.end.reason);
    case 'child_reused':
      return 'reuses the child run that succeeded';
    case 'task_expanded':
      return `expanded into ${counted(event.items.length, 'item')}`;
    case 'task_reused':
      return 'reused from the earlier run';
    case 'task_disputed':
      return 'depends on a disagreement';
    case 'task_retried':
      return `to be tried again by ${event.role}`;
    case 'task_ended':
      return because(event.state, event.reason);
    case 'assignment':
      return `assigned to ${event.assignment.workerRole}, attempt ${event.assignment.attempt}`;
    case 'assignment_resumed':
      return 'resumed';
    case 'assignment_withdrawn':
      return because('withdrawn', event.reason);
    case 'worker_result':
      return because(`reported ${event.result.status}`, event.result.errors.join('; '));
    case 'worker_suspended': {
      const { need } = event;
      if (need.kind === 'budget') return 'asks for more budget';
      if (need.kind === 'limit' || need.kind === 'remote') return need.reason;
      if (need.kind === 'breaker') return because('waits for a breaker', need.reason);
      return because(need.kind, formatCall(need.call));
    }
    case 'merge_decision':
      return event.accepted ? 'accepted' : because(`rejected, ${event.code}`, event.message);
    case 'warning':
      return because('warning', event.message);
    case 'file_merge_queued':
      return 'waits for its turn to merge files';
    case 'summary_awaited':
      return `waits for a summary of ${event.of}`;
    case 'disagreement': {
      const positions = event.positions.map(({ task, value }) => `${task} ${preview(value)}`);
      return because(`disagreement on ${event.field}`, positions.join(', '));
    }
    case 'disagreement_resolved':
      return byWhom(`resolved as ${preview(event.resolution.value)}`, event.resolution.by);
    case 'question':
      return because(event.question.id, event.question.text);
    case 'answer':
      return because(
        byWhom(
          `${event.questionId} ${event.isPartial ? 'approved in part' : `answered ${event.choice}`}`,
          event.by,
        ),
        event.note,
      );
    case 'cancel':
      return byWhom('cancelled', event.by);
    case 'abort':
      return because(event.stopReason, event.reason);
    case 'stopping':
    case 'stop':
      return because(`${event.status}, ${event.stopReason}`, event.reason);
    case 'restored':
      return 'from a backup';
    case 'deadline':
      return 'a deadline has passed';
    case 'resumed':
      return 'the wait is over';
  }
}

export function taskOf(event: RunEvent): string | undefined {
  return 'taskId' in event ? event.taskId : undefined;
}

/** What happened, and to which task. */
export function describeEvent(event: RunEvent): string {
  const task = taskOf(event);
  return brief(task === undefined ? describe(event) : `${task} ${describe(event)}`);
}

export function eventsView(events: LoggedEvent[]): Line[] {
  const start = events[0]?.at ?? 0;
  const rows = events.map((event) => [
    dim(`+${((event.at - start) / 1000).toFixed(3)}s`),
    event.type,
    describeEvent(event),
  ]);
  return table(rows);
}
