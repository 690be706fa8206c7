import {
  formatInstant,
  preview,
  required,
  type LoggedEvent,
  type Outcome,
  type TaskOutcome,
  type Tokens,
} from '@reeve/contracts';
import { truncate } from '../terminal/columns';
import { clipped, dim, indented, type Line, widthOf } from '../terminal/line';
import { say } from '../terminal/output';
import { sanitise } from '../terminal/sanitise';
import { describeEvent, taskOf } from '../views/events';
import { tally } from '../views/states';
import { selectTasks, taskRows } from '../views/tasks';
import { Drafts } from './drafts';
import { canRedraw, LiveRegion, roomFor } from './live-region';

export interface Progress {
  update: (events: LoggedEvent[], outcome: () => Outcome) => void;
  hear?: (tokens: Tokens) => void;
  end: () => void;
}

const MOST_ROWS = 10;
const WORDS_LABEL = '  unchecked: ';
const FEWEST_WORDS_COLUMNS = 8;
const MOST_WORDS_CHARACTERS = 500;
/** Reading a large run is slow, so this many times as long passes before the next reading. */
const REST_PER_READING = 10;

const CONCERNS = [
  (task: TaskOutcome) => task.state === 'waiting',
  (task: TaskOutcome) => task.state === 'in_progress',
  (task: TaskOutcome) => task.state === 'failed',
  (task: TaskOutcome) => task.state === 'denied',
  (task: TaskOutcome) => task.parent === undefined,
];

function endingOf(text: string, columns: number): string {
  const words = sanitise(text.slice(-MOST_WORDS_CHARACTERS).replace(/\s+/g, ' '));
  return truncate(words, columns, { position: 'start' });
}

function withWait(row: Line, { wait }: TaskOutcome): Line {
  if (!wait) return row;
  const signal = wait.signal === undefined ? '' : ` for ${preview(wait.signal)}, at most`;
  return { ...row, body: [...row.body, dim(`${signal} until ${formatInstant(wait.until)}`)] };
}

function withWords(row: Line, words: string | undefined): Line {
  const room = process.stderr.columns - widthOf([...row.lead, ...row.body, WORDS_LABEL]);
  if (!words || !(room >= FEWEST_WORDS_COLUMNS)) return row;
  return { ...row, body: [...row.body, dim(WORDS_LABEL + endingOf(words, room))] };
}

/** What a run waits for, if it has not started: its thread, a limit or room. */
export function whyQueued({ status, reason = 'queued' }: Outcome): string | undefined {
  return status === 'queued' ? reason.replace(/^W(.*)\.$/, 'w$1') : undefined;
}

/** The parent only waits while its child asks a person, so nothing else here would tell of that. */
function inboxHint(team: string | undefined): Line[] {
  if (team === undefined) return [];
  return [clipped(dim(`  if team ${team} asks a person: reeve inbox --child ${team}`))];
}

/** A few rows that are redrawn in place, and gone when the outcome is printed. */
function liveProgress(runId: string): Progress {
  const drafts = new Drafts();
  let unread: (() => Outcome) | undefined;
  let nextReadingAt = 0;
  let summary = 'waiting for a supervisor';
  let shown: TaskOutcome[] = [];
  let hint: Line[] = [];

  function read(outcome: () => Outcome): void {
    const before = performance.now();
    const latest = outcome();
    const { tasks } = latest;
    summary = whyQueued(latest) ?? (tally(tasks) || 'working');
    shown = [...selectTasks(tasks, roomFor(MOST_ROWS), CONCERNS)];
    hint = inboxHint(tasks.find(({ state, child }) => child && state === 'waiting')?.child?.team);
    unread = undefined;
    nextReadingAt = before + (performance.now() - before) * REST_PER_READING;
  }

  const region: LiveRegion = new LiveRegion(() => {
    if (unread && performance.now() >= nextReadingAt) read(unread);

    const words = new Map(drafts.all.map(({ taskId, text }) => [taskId, text]));
    const rows = indented(taskRows(shown)).map((row, index) => {
      const task = required(shown[index], 'the task of a row');
      return withWords(withWait(row, task), words.get(task.id));
    });
    return [region.status(summary, runId), ...rows, ...hint];
  });

  return {
    update(events, outcome) {
      unread = outcome;
      drafts.see(events);
    },
    hear: (tokens) => drafts.hear(tokens),
    end: () => region.end(),
  };
}

/** Leaves out bookkeeping, skips, and the `forEach` items that go well, of which there may be thousands. */
export function isNews(event: LoggedEvent, next: LoggedEvent | undefined): boolean {
  const isItem = taskOf(event)?.includes(']') ?? false;
  switch (event.type) {
    case 'assignment':
    case 'child_started':
      return !isItem;
    case 'task_ended':
      return ['failed', 'denied'].includes(event.state) || (!isItem && event.state !== 'skipped');
    case 'merge_decision':
      if (event.accepted) return !isItem;
      // A last rejection is followed by the failure or the question that quotes it.
      return next?.type === 'task_retried';
    case 'worker_suspended':
      return event.need.kind === 'breaker' || event.need.kind === 'limit';
    case 'stop':
      return event.status === 'waiting';
    case 'signal':
    case 'task_expanded':
    case 'warning':
    case 'disagreement':
    case 'disagreement_resolved':
    case 'question':
    case 'answer':
      return true;
    default:
      return false;
  }
}

/** Lines that only ever add up, for a log or a pipe. */
function plainProgress(runId: string, answered?: string): Progress {
  say(clipped(`following run ${runId}`));
  const hinted = new Set<string>();
  let isPast = answered !== undefined;
  const isTheAnswer = (event: LoggedEvent): boolean =>
    event.type === 'answer' && event.questionId === answered;
  return {
    update(logged, outcome) {
      const first = isPast ? logged.findIndex(isTheAnswer) : 0;
      isPast = first < 0;
      if (isPast) return;

      const events = logged.slice(first);
      const wait = events.at(-1)?.type === 'queued' && whyQueued(outcome());
      if (wait) say(clipped(wait));
      const news = events.filter((event, index) => isNews(event, events[index + 1]));
      for (const event of news) say(clipped(describeEvent(event)));
      for (const event of events) {
        if (event.type !== 'child_started' || hinted.has(event.order.team)) continue;
        hinted.add(event.order.team);
        say(...inboxHint(event.order.team));
      }
    },
    end() {},
  };
}

/** Whoever has `answered` a question has seen what came before it. */
export function startProgress(runId: string, answered?: string): Progress {
  return canRedraw() ? liveProgress(runId) : plainProgress(runId, answered);
}
