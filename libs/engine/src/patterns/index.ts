import { required } from '@reeve/contracts';
import type { Decision } from '../run/decision';
import { resultOf } from '../run/outcome';
import type { Run } from '../run/state';
import type { Scope } from '../run/task';
import { cancelTask, conclude } from '../run/stopping';
import { denyTask, failTask } from '../tasks/failures';
import { debate, hybrid, pipeline, rounds } from './collaboration';
import { converse } from './converse';
import { Flow, type Conclusion, type Steps } from './flow';
import { declaredGraph } from './graph';
import { patternOf } from './pattern-of';
import { plan } from './plan';
import { repeat } from './repeat';
import { route } from './route';
import { condenseHistory } from './thread';

function* stepsOf(flow: Flow): Steps<Conclusion> {
  const { holder } = flow.scope;
  if (!holder) yield* condenseHistory(flow);

  if (holder?.spec.repeat) return yield* repeat(flow, holder.spec, holder.spec.repeat);
  const pattern = holder
    ? required(holder.spec.pattern, 'the pattern that a task holds')
    : patternOf(flow.team, flow.run.start.goal);
  switch (pattern.type) {
    case 'tasks':
      return yield* declaredGraph(flow, pattern);
    case 'plan':
      return yield* plan(flow, pattern);
    case 'route':
      return yield* route(flow, pattern);
    case 'converse':
      return yield* converse(flow, pattern);
    case 'debate':
      return yield* debate(flow, pattern);
    case 'round-robin':
    case 'orchestrated':
      return yield* rounds(flow, pattern);
    case 'pipeline':
      return yield* pipeline(flow, pattern);
    case 'hybrid':
      return yield* hybrid(flow, pattern);
  }
}

/** A run that succeeds in spite of a denial still shows it at a glance. */
function withDenial(conclusion: Conclusion, run: Run): Conclusion {
  if (conclusion.status !== 'succeeded') return conclusion;
  const veto = [...run.tasks.values()].find((task) => task.veto?.state === 'denied')?.veto;
  return veto ? { ...conclusion, stopReason: 'denied', reason: veto.reason } : conclusion;
}

/** Asks a pattern whose tasks have all ended what comes next. It adds tasks, or it concludes. */
export function advanceScope(decision: Decision, scope: Scope): void {
  const { done, value: conclusion } = stepsOf(new Flow(decision, scope)).next();
  if (!done) return;

  const { holder } = scope;
  if (!holder) return conclude(decision, withDenial(conclusion, decision.run));

  const { status, stopReason, reason, answer } = conclusion;
  if (stopReason === 'denied') return denyTask(decision, holder, required(reason, 'its reason'));
  // A graph's reason names the task at fault, however deep that lies.
  const cause = holder.spec.graph && reason ? reason : `${stopReason}: ${reason}`;
  if (status === 'cancelled') return cancelTask(decision, holder, cause);
  if (status !== 'succeeded') return failTask(decision, holder, cause);
  const output =
    answer === undefined ? resultOf(decision.run, conclusion).output : { text: answer };
  decision.emit({ type: 'task_ended', taskId: holder.id, state: 'succeeded', output });
}
