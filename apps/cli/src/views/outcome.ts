import {
  isFinal,
  LIMITS,
  preview,
  shorten,
  stringifyJson,
  type Disagreement,
  type Outcome,
  type Usage,
} from '@reeve/contracts';
import { yamlDocumentOf } from '@reeve/team';
import type { CommonOptions } from '../options';
import {
  BLANK,
  clipped,
  dim,
  fields,
  indented,
  type Line,
  paragraphs,
  section,
  styled,
  table,
  verbatim,
  wrapped,
} from '../terminal/line';
import { commandLine } from './command-line';
import { openQuestionView } from './questions';
import { markOf, nameOf } from './states';
import { tasksView } from './tasks';
import { traceLinkOf } from './trace-link';
import {
  atMost,
  brief,
  counted,
  describeRun,
  formatDuration,
  formatNumber,
  glance,
  sentence,
} from './wording';

const MOST_DISAGREEMENTS = 5;
const MOST_CHANGES = 20;
const MOST_POSITIONS = 8;
const MOST_QUESTIONS = 3;
const MOST_SIGNALS = 3;
const MOST_WARNINGS = 10;

export function headline({
  status,
  stopReason,
  reason,
  tolerated,
}: Pick<Outcome, 'status' | 'stopReason' | 'reason' | 'tolerated'>): Line[] {
  const why = stopReason === null ? '' : ` · ${stopReason}`;
  const but = tolerated ? styled('yellow', ` · ${counted(tolerated, 'task')} did not succeed`) : '';
  // The reason of a waiting run is the text of a question, which is shown in full.
  const explanation = status === 'needs_human' ? [] : sentence(reason);
  return [wrapped(markOf(status), ' ', nameOf(status), dim(why), but), ...indented(explanation)];
}

const THE_REST = wrapped(dim('… --json prints the rest'));

/** Wrapping drops the spaces that a line starts with, so they go in its margin. */
function keepingIndent(line: string): Line[] {
  const text = line.trimStart();
  const indent = line.slice(0, line.length - text.length).replaceAll('\t', '    ');
  return text === '' ? [BLANK] : indented([wrapped(text.trimEnd())], indent.length);
}

function excerpt(text: string, mostLines: number): Line[] {
  const whole = text.trimEnd();
  const start = whole.slice(0, LIMITS.printedCharacters).split(/(?<=\n)/, mostLines);
  const lines = start.flatMap(keepingIndent);
  return start.join('').length === whole.length ? lines : [...lines, THE_REST];
}

function result({ answer, output }: Outcome): Line[] {
  if (answer) return section('Answer', excerpt(answer, LIMITS.printedAnswerLines));
  if (output === null || output === undefined) return [];

  const isLarge = stringifyJson(output).length > LIMITS.printedCharacters;
  if (isLarge) return section('Output', [wrapped(glance(output)), THE_REST]);
  return section(
    'Output',
    excerpt(yamlDocumentOf(output).toString({ lineWidth: 0 }), LIMITS.printedOutputLines),
  );
}

function resolutionOf({ resolution }: Disagreement): Line {
  if (!resolution) return wrapped(styled('yellow', 'unresolved'));

  const { value, by, answeredBy, note } = resolution;
  const decider = by === 'person' ? (answeredBy ?? 'a person') : `the policy ${by}`;
  const remark = note ? `: ${note}` : '';
  return wrapped(brief(`resolved as ${preview(value)} by ${decider}${remark}`));
}

export function disagreementView(disagreement: Disagreement): Line[] {
  const rows = disagreement.positions.map(({ task, value }) => [dim(task), preview(value)]);
  const positions = atMost(MOST_POSITIONS, table(rows), (line) => line);
  return [wrapped(disagreement.field), ...indented([...positions, resolutionOf(disagreement)])];
}

function warningsView({ warnings }: Outcome): Line[] {
  const lines = atMost(MOST_WARNINGS, warnings, ({ task, message }) =>
    wrapped(styled('yellow', task), ' ', brief(message)),
  );
  return section('Warnings', lines);
}

function changesView({ changes = [] }: Outcome): Line[] {
  const rows = changes.map(({ path, change }) => [dim(change), path]);
  return atMost(MOST_CHANGES, table(rows), (line) => line);
}

function questionsView({ questions }: Outcome, options: CommonOptions): Line[] {
  const lines = atMost(MOST_QUESTIONS, questions, (question) => [
    ...(question === questions[0] ? [] : [BLANK]),
    ...openQuestionView(question, options),
  ]);
  return questions.length > MOST_QUESTIONS ? [...lines, commandLine(options, 'inbox', [])] : lines;
}

export function usageOf(usage: Usage, durationMs: number | undefined): string {
  const { inputTokens, outputTokens, cachedInputTokens, cost, unpricedTokens } = usage;
  const mark = usage.estimatedCalls ? '~' : '';
  const cached = cachedInputTokens ? ` (${formatNumber(cachedInputTokens)} cached)` : '';
  const parts = [
    ...(durationMs === undefined ? [] : [formatDuration(durationMs)]),
    inputTokens + outputTokens === 0
      ? 'no tokens'
      : `${mark}${formatNumber(inputTokens)} tokens in${cached}, ${mark}${formatNumber(outputTokens)} out`,
  ];
  if (cost) {
    const figure = Number(cost.toPrecision(4));
    const isHigh = Boolean(usage.callsPricedHigh);
    parts.push(isHigh ? `cost ~${figure} (set price.cachedInput)` : `cost ${mark}${figure}`);
    if (unpricedTokens) parts.push(`partial: ${counted(unpricedTokens, 'token')} had no price`);
  }
  if (usage.callsWithoutEffort) parts.push('the server refused a reasoningEffort');
  return parts.join(' · ');
}

function signalCommands({ runId, tasks }: Outcome, options: CommonOptions): Line[] {
  const names = new Set(tasks.flatMap(({ wait }) => wait?.signal ?? []));
  return atMost(MOST_SIGNALS, [...names], (name) => commandLine(options, 'signal', [runId, name]));
}

/** Whoever sees only the failure would send the goal again, and a new run knows of no earlier write. */
function writesView(outcome: Outcome, options: CommonOptions): Line[] {
  const { dryRun, status, tasks, runId, parent } = outcome;
  if (dryRun) return sentence('simulated, since this is a dry run');
  if (status !== 'failed' && status !== 'cancelled') return [];

  const states = tasks.flatMap(({ writes = [] }) => writes.map(({ state }) => state));
  const counts = ['done', 'unknown'].flatMap((wanted) => {
    const count = states.filter((state) => state === wanted).length;
    return count > 0 ? [`${formatNumber(count)} ${wanted}`] : [];
  });
  if (counts.length === 0) return [];
  if (parent) return sentence(counts.join(', '));
  return [
    wrapped(
      styled('yellow', counts.join(', ')),
      '. Sending the goal again would repeat that work. To go on from here:',
    ),
    commandLine(options, 'rerun', [runId]),
  ];
}

function footer(outcome: Outcome, options: CommonOptions): Line[] {
  const { goal, owner, parent, schedule, runId, rerunOf, rerunAs, traceId, status } = outcome;
  const isMoving = !isFinal(status) && status !== 'needs_human';
  const link = traceLinkOf(traceId);
  const child = outcome.tasks.find((task) => task.child && task.state !== 'succeeded')?.child;

  return fields([
    [dim('goal'), [clipped(shorten(goal, 200))]],
    [dim('owner'), sentence(owner)],
    [
      dim('schedule'),
      sentence(schedule && `${schedule.name}, for ${new Date(schedule.at).toISOString()}`),
    ],
    [dim('writes'), writesView(outcome, options)],
    [dim('usage'), sentence(usageOf(outcome.usage, outcome.usage.durationMs))],
    [dim('run'), [verbatim(runId, dim(rerunOf ? `, a rerun of ${rerunOf}` : ''))]],
    [dim('parent'), sentence(parent && `${describeRun(parent)}, task ${parent.taskId}`)],
    [
      dim('child'),
      child ? [commandLine({ ...options, child: child.team }, 'show', [child.runId])] : [],
    ],
    [dim('rerun'), rerunAs === undefined ? [] : [verbatim(rerunAs)]],
    [dim('trace'), link ? [verbatim(link)] : sentence(traceId)],
    [
      dim('diff'),
      outcome.changes?.length ? [commandLine(options, 'show', [runId], ['--diff'])] : [],
    ],
    [dim('signal'), signalCommands(outcome, options)],
    [dim('follow'), isMoving ? [commandLine(options, 'show', [runId], ['--wait'])] : []],
  ]);
}

/** What matters most comes last, where a terminal leaves it in sight. */
export function outcomeView(outcome: Outcome, options: CommonOptions): Line[] {
  return paragraphs([
    section('Tasks', tasksView(outcome.tasks, outcome)),
    section('Disagreements', atMost(MOST_DISAGREEMENTS, outcome.disagreements, disagreementView)),
    section('Changes', changesView(outcome)),
    result(outcome),
    warningsView(outcome),
    section('Questions', questionsView(outcome, options)),
    headline(outcome),
    footer(outcome, options),
  ]);
}

/** What the team says in a conversation: its whole answer, or else the output of its run. */
export function replyView(outcome: Outcome): Line[] {
  const { answer } = outcome;
  return answer ? answer.trimEnd().split('\n').flatMap(keepingIndent) : result(outcome);
}

/** The files that a turn of a conversation changed, and the command that shows how. */
export function changedFilesView(outcome: Outcome, options: CommonOptions): Line[] {
  const command = commandLine(options, 'show', [outcome.runId], ['--diff']);
  return section('Changes', [...changesView(outcome), command]);
}

/** What a conversation adds to a reply. A run that succeeded with one, undisputed, needs nothing. */
export function troubleView(outcome: Outcome, options: CommonOptions): Line[] {
  const { status, runId, disagreements } = outcome;
  if (status === 'cancelled') return [wrapped(markOf(status), ' ', nameOf(status))];

  const isToldByReply = status === 'succeeded' && !outcome.tolerated && result(outcome).length > 0;
  return [
    ...section('Disagreements', atMost(MOST_DISAGREEMENTS, disagreements, disagreementView)),
    ...warningsView(outcome),
    ...section('Questions', questionsView(outcome, options)),
    ...(isToldByReply ? [] : headline(outcome)),
    ...(status === 'failed' ? indented([commandLine(options, 'show', [runId])]) : []),
  ];
}
