import { toBytes } from '@reeve/bus';
import type { Assignment, Team } from '@reeve/contracts';
import { citedReceiptsOf, handersOf, hasCallRules, type Task } from '@reeve/engine';
import type { Context } from './context';

/** A task's receipts are stored once, however many tasks or items they are handed to. */
const stored = new WeakMap<Task, Promise<string>>();

function store({ bus }: Context, runId: string, task: Task): Promise<string> {
  const ref = stored.get(task) ?? bus.blobs.put(runId, toBytes(citedReceiptsOf(task)));
  stored.set(task, ref);
  ref.catch(() => stored.delete(task));
  return ref;
}

/** The assignment as its worker gets it. Only the rules on its calls need its dependencies' receipts. */
export async function withHandedReceipts(
  context: Context,
  team: Team,
  task: Task,
  assignment: Assignment,
): Promise<Assignment> {
  const active = context.versions.active?.team ?? team;
  if (!hasCallRules(team, assignment) && !hasCallRules(active, assignment)) return assignment;

  const handers = handersOf(task).filter((hander) => citedReceiptsOf(hander).length > 0);
  const refs = handers.map((hander) => store(context, assignment.runId, hander));
  return { handedReceipts: await Promise.all(refs), ...assignment };
}
