// What a run on a thread remembers, and what it leaves for the next.
import { COORDINATOR, own, type Message, type Recall, type Team } from '@reeve/contracts';
import { resultOf } from '../run/outcome';
import type { Run, RunFacts } from '../run/state';
import { outwardFrom, roleNameOf, type Task } from '../run/task';
import { asText, excerptOf } from '../values/text';
import type { Flow, Steps } from './flow';
import { patternOf } from './pattern-of';

export const NO_RECALL: Recall = { messages: [], roles: {}, variables: {} };

const CONDENSING = '@condense';
const CHARACTERS_PER_TOKEN = 3;
/** Of the room for history, a summary takes about this share, and so do the messages kept beside it. */
const SHARE_KEPT = 0.25;
/** Where nobody condenses, the oldest messages go once the history is this many times too long. */
const OVERFLOW_KEPT = 4;

function roomOf(team: Team): number {
  return team.historyTokens * CHARACTERS_PER_TOKEN;
}

/** The latest messages that fit. */
function latest(messages: Message[], room: number): Message[] {
  const kept: Message[] = [];
  let length = 0;
  for (const message of messages.toReversed()) {
    length += message.text.length;
    if (length > room) break;
    kept.push(message);
  }
  return kept.reverse();
}

function split(
  team: Team,
  { recall = NO_RECALL }: RunFacts,
): { older: Message[]; recent: Message[] } {
  const recent = latest(recall.messages, roomOf(team) * SHARE_KEPT);
  return { older: recall.messages.slice(0, recall.messages.length - recent.length), recent };
}

/** Has the coordinator sum up the older part of a history that has outgrown its room. */
export function* condenseHistory(flow: Flow): Steps<void> {
  const { team, run } = flow;
  const { messages } = run.recall ?? NO_RECALL;
  const fits = latest(messages, roomOf(team)).length === messages.length;
  if (fits || own(team.roles, COORDINATOR)?.prompt === undefined) return;

  const tokens = Math.ceil(team.historyTokens * SHARE_KEPT);
  yield* flow.coordinate(
    CONDENSING,
    { kind: 'condense', tokens },
    { history: split(team, run).older, onFailure: 'continue' },
  );
}

function condensed(team: Team, run: RunFacts): Message[] {
  const condensing = run.root.tasks.get(CONDENSING);
  if (condensing?.state !== 'succeeded') return run.recall?.messages ?? [];
  const text = asText(condensing.output).slice(0, roomOf(team) / 2);
  return [{ from: 'summary', text }, ...split(team, run).recent];
}

/** The user's conversation with the team, as the coordinator is given it. */
export function historyOf(team: Team, run: RunFacts): Message[] {
  return latest(condensed(team, run), roomOf(team));
}

/** A role's own conversation: on this thread, then in these tasks. */
export function conversationOf(
  team: Team,
  run: RunFacts,
  role: string,
  tasks: Task[] = [],
): Message[] {
  const longest = roomOf(team) * SHARE_KEPT;
  const exchanges = tasks
    .filter((task) => roleNameOf(task) === role)
    .flatMap(({ reported, spec, output }) => [
      {
        from: 'user',
        text: excerptOf(reported?.assignment?.objective ?? spec.objective ?? '', longest),
      },
      { from: role, text: excerptOf(output, longest) },
    ]);
  return latest([...(own(run.recall?.roles ?? {}, role) ?? []), ...exchanges], roomOf(team));
}

/** Whether a task is part of its role's conversation. */
function converses(task: Task): boolean {
  const { spec } = task;
  return (
    ![...outwardFrom(task)].some((one) => one.origin && (one === task || one.spec.graph)) &&
    !spec.isolated &&
    !spec.id.startsWith('@') &&
    spec.kind === 'work' &&
    spec.forEach === undefined
  );
}

/** For a task whose pattern has given it no history. A route's graphs share its one conversation. */
export function recalledFor(team: Team, run: Run, task: Task): Message[] {
  if (!run.recall || !converses(task)) return [];
  const isRouted = patternOf(team, run.start.goal).type === 'route';
  return isRouted ? historyOf(team, run) : conversationOf(team, run, roleNameOf(task));
}

/** What the next run on an ended run's thread starts with. */
export function recallLeftBy(team: Team, run: Run): Recall {
  const { output, answer } = resultOf(run, run.stop ?? {});
  const reply = answer ?? (output === null ? undefined : asText(output));
  const replies =
    run.stop?.said ?? (reply === undefined ? [] : [{ from: COORDINATOR, text: reply }]);
  const ending =
    run.status === 'succeeded'
      ? []
      : [{ from: COORDINATOR, text: `(${run.status}) ${run.stop?.reason}` }];
  const said = [{ from: 'user', text: run.start.goal.goal }, ...replies, ...ending];

  const spoken = [...run.tasks.values()].filter(
    (task) => task.state === 'succeeded' && converses(task),
  );
  const roles = new Set([...Object.keys(run.recall?.roles ?? {}), ...spoken.map(roleNameOf)]);
  const heard = said.map(({ from, text }) => ({ from, text: excerptOf(text, roomOf(team)) }));
  const recall = {
    messages: latest([...condensed(team, run), ...heard], roomOf(team) * OVERFLOW_KEPT),
    roles: Object.fromEntries(
      [...roles].map((role) => [role, conversationOf(team, run, role, spoken)]),
    ),
    variables: Object.fromEntries(run.root.variables),
  };
  const untraced = run.invented.within(recall);
  return { ...recall, untraced, redacted: run.redaction.within(recall) };
}
