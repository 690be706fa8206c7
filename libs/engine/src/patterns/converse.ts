// `converse`: the coordinator takes turns, and delegates from code blocks or by tool calls.
import {
  BlockResult,
  LIMITS,
  Move,
  required,
  stringifyJson,
  type Delegated,
  type DutyOf,
  type Ending,
  type Exchange,
  type JsonObject,
  type PatternOf,
} from '@reeve/contracts';
import { variablesOf } from '../run/task';
import { excerptOf } from '../values/text';
import { Delegations } from './delegations';
import { specialistsOf, withCaveats } from './findings';
import { COMPLETED, endingAt, type Conclusion, type Flow, type Steps } from './flow';
import { historyOf } from './thread';

type Options = PatternOf<'converse'>;

const BROKEN_BLOCKS_IN_A_ROW = 3;
const VARIABLES_SHOWN = 20;
const VARIABLE_LENGTH = 120;
const NAME = /[\p{L}\p{N}_$-]+/gu;

export function* converse(flow: Flow, options: Options): Steps<Conclusion> {
  const delegations = new Delegations(flow, options);
  const { answer = '', ...ending } = yield* talk(flow, options, delegations);
  const text = withCaveats(answer, flow.scope, delegations.unmet);
  return { ...ending, answer: text === '' ? undefined : text };
}

function* talk(flow: Flow, options: Options, delegations: Delegations): Steps<Conclusion> {
  const { team, run } = flow;
  const { delegation, maxRounds } = options;
  const history = historyOf(team, run);
  const roles = specialistsOf(team);
  let earlier: Exchange[] = [];
  let latest: Exchange[] = [];
  let brokenBlocks = 0;

  for (let round = 1; round <= maxRounds; round++) {
    const id = `@turn.${round}`;
    const isPast = flow.hasPassed(id);
    const variables = isPast ? {} : summaryOf(variablesOf(flow.scope));
    const exchanges = isPast ? [] : [...earlier, ...latest];
    const moved = yield* flow.coordinate(
      id,
      { kind: 'converse', delegation, roles, variables, exchanges },
      { history },
    );
    if (moved.state !== 'succeeded') return endingAt(moved, 'invalid_reply');

    const { turn, shown, code, calls = [] } = Move.parse(moved.output);
    if (code === undefined && calls.length === 0) return { ...COMPLETED, answer: turn.text };

    const delegated = delegations.count;
    const told =
      code === undefined
        ? yield* answerCalls(calls, delegations)
        : yield* runBlock(flow, round, code, delegations);
    if ('status' in told) return told;
    if (told.error !== undefined) delegations.abandonSince(delegated);
    // The stored ones, so that all turns share them in memory.
    earlier = (moved.spec.duty as DutyOf<'converse'>).exchanges;
    latest = [{ turn, shown, replies: told.replies, reminder: told.reminder }];

    brokenBlocks = told.error === undefined ? 0 : brokenBlocks + 1;
    if (brokenBlocks === BROKEN_BLOCKS_IN_A_ROW) {
      const reason = `${brokenBlocks} blocks in a row failed. The last: ${told.error}`;
      return { status: 'failed', stopReason: 'invalid_code', reason };
    }
  }
  const reason = `The coordinator gave no answer in ${maxRounds} turns. Raise maxRounds, or narrow the goal.`;
  return { status: 'failed', stopReason: 'max_rounds', reason };
}

type Told = Omit<Exchange, 'turn'> & { error?: string };

function* answerCalls(
  calls: Required<Move>['calls'],
  delegations: Delegations,
): Steps<Told | Ending> {
  const results = yield* delegations.run(calls.filter((call) => 'role' in call));
  if (!Array.isArray(results)) return results;

  const replies = calls.map((call) => {
    if ('reply' in call) return call.reply;
    const { value, error } = required(results.shift(), "a delegation's result");
    return stringifyJson(error === undefined ? { value: excerptOf(value) } : { error });
  });
  return { replies };
}

/** A block cannot be kept waiting in a worker, so it runs again from its top with each new result. */
function* runBlock(
  flow: Flow,
  round: number,
  code: string,
  delegations: Delegations,
): Steps<Told | Ending> {
  const isStarted = flow.hasPassed(`@block.${round}.1`);
  let duty: DutyOf<'block'> = {
    kind: 'block',
    code,
    roles: specialistsOf(flow.team).map(({ name }) => name),
    variables: isStarted ? {} : mentionedIn(code, variablesOf(flow.scope)),
    delegated: [],
    // The same in a rerun, which then finds its blocks unchanged.
    now: flow.run.start.inheritance?.firstStartedAt ?? flow.run.startedAt,
  };

  for (let pass = 1; ; pass++) {
    const block = yield* flow.coordinate(`@block.${round}.${pass}`, duty);
    if (block.state !== 'succeeded') return endingAt(block, 'invalid_code');
    const { printed, error, delegations: asked } = BlockResult.parse(block.output);
    if (asked.length === 0) return toldOf(printed, error);

    // As it was stored: the run's variables have moved on since.
    const stored = block.spec.duty as DutyOf<'block'>;
    if (stored.delegated.length + asked.length > LIMITS.delegationsPerBlock) {
      return toldOf(printed, `A block may delegate ${LIMITS.delegationsPerBlock} times.`);
    }
    const results: Delegated[] | Ending = yield* delegations.run(asked);
    if (!Array.isArray(results)) return results;
    duty = { ...stored, delegated: [...stored.delegated, ...results] };
  }
}

function mentionedIn(code: string, variables: ReadonlyMap<string, unknown>): JsonObject {
  const mentioned = new Set(code.match(NAME)?.flatMap((name) => [name, ...name.split('-')]));
  return Object.fromEntries([...variables].filter(([name]) => mentioned.has(name)));
}

function toldOf(printed: string, error: string | undefined): Told {
  const lines = [
    `The block printed:\n${printed || '(nothing)'}`,
    ...(error ? [`Then it failed: ${error}`] : []),
  ];
  return { replies: [], reminder: lines.join('\n'), error };
}

/** A line about each of the latest variables. */
function summaryOf(variables: ReadonlyMap<string, unknown>): Record<string, string> {
  const latest = [...variables].slice(-VARIABLES_SHOWN);
  return Object.fromEntries(
    latest.map(([name, value]) => [name, excerptOf(stringifyJson(value), VARIABLE_LENGTH)]),
  );
}
