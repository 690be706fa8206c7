// A rejected result may have told the truth about a write, which a better-looking one would then hide.
import { canonical, preview, REMOTE_CALLS, type Write } from '@reeve/contracts';
import type { Decision } from '../run/decision';
import type { Task } from '../run/task';
import { cancelTask } from '../run/stopping';

const CHOICES = ['accept', 'fail'];
const WRITES_SHOWN = 10;
const VALUE_CHARACTERS = 500;

function describeWrite({ tool, args, state }: Write): string {
  const doubt = state === 'done' ? '' : ', which may or may not have taken effect';
  return `It called ${tool} with ${preview(args, VALUE_CHARACTERS)}${doubt}.`;
}

/** Whether a result that has passed the gate must wait for a person. */
export function askAboutChangedResult(decision: Decision, task: Task): boolean {
  const { team, run } = decision;
  if (run.start.goal.dryRun) return false;

  // A person approves a second message to a remote agent. A rejected command's files are dropped.
  const counts = ({ tool }: Write): boolean =>
    tool !== REMOTE_CALLS.send && !(tool === 'command.run' && team.builtInTools.includes(tool));
  const output = task.reported?.result.output;
  const changed = run.ledger.reportsOf(task.id).flatMap((report) => {
    const rejection = task.rejections.find(({ attempt }) => attempt === report.attempt);
    const writes = report.writes.filter(counts);
    const differs =
      rejection && writes.length > 0 && canonical(report.output) !== canonical(output);
    return differs ? { ...report, rejection, writes } : [];
  });
  const [first] = changed;
  if (!first) return false;

  if (run.stopping) {
    cancelTask(decision, task, run.stopping.reason ?? run.stopping.stopReason);
    return true;
  }
  const writes = run.ledger.standingWritesOf(task.id).filter(counts);
  const { attempt, rejection } = first;
  const text = [
    `Task ${task.id} wrote in an attempt that was rejected, and now gives another result.`,
    ...writes.slice(0, WRITES_SHOWN).map(describeWrite),
    ...(writes.length > WRITES_SHOWN
      ? [`It made ${writes.length - WRITES_SHOWN} more writes.`]
      : []),
    `Attempt ${attempt} reported ${preview(first.output, VALUE_CHARACTERS)}, which was rejected as ${rejection.code}.`,
    `Attempt ${task.attempts} reports ${preview(output, VALUE_CHARACTERS)}.`,
    'Accept this result, or fail the task. Neither undoes a write.',
  ].join('\n');
  decision.ask({ kind: 'changed_result', task: task.id, text, choices: CHOICES });
  return true;
}
