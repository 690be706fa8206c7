import { isObject, type Duty, type DutyOf, type Reply } from '@reeve/contracts';
import { changedVariables } from '@reeve/engine';
import { shownAssignment } from '../model/boundary';
import { contentOf, userMessage } from '../model/conversation';
import { holdDialogue, type Listener } from '../model/dialogue';
import { attachedParts } from '../model/replies';
import type { Means } from '../performers/performer';
import type { Session } from '../session';
import { performFileMerge } from '../workspace';
import { historyOf } from './conversation';
import { codeListener, toolsListener } from './converse';
import { submissionListener, textListener } from './listeners';
import {
  briefOf,
  codePrompt,
  condensePrompt,
  handoffPrompt,
  judgePrompt,
  PLAN_TOOL,
  planPrompt,
  PROMPTS_VERSION,
  routePrompt,
  summarizePrompt,
  synthesizePrompt,
  toolsPrompt,
  VERDICT_TOOL,
  type Prompt,
} from './prompts';

/** A review and a turn are work for the tool loop, like any task. */
type CoordinatorDuty = Exclude<Duty, DutyOf<'review' | 'turn'>>;
type ModelDuty = Exclude<CoordinatorDuty, DutyOf<'block' | 'merge_files'>>;

/** Gives the duty's answer as the model gave it. Whether it holds is for the gate to say. */
export async function performDuty(session: Session, { calls, complete }: Means): Promise<Reply> {
  const duty = session.assignment.duty as CoordinatorDuty;
  if (duty.kind === 'merge_files') return performFileMerge(session, duty);
  if (duty.kind === 'block') {
    // Only a process that runs a block loads the parser and the sandbox.
    const { runBlock } = await import('../sandbox/block');
    // Code could print a value piece by piece, so it gets only placeholders.
    const variables = session.redaction.hide(duty.variables);
    const delegated = duty.delegated.map(({ value, error }) =>
      error === undefined
        ? { value: session.redaction.hide(value) }
        : { error: session.redaction.hideText(error) },
    );
    const ran = await runBlock({ ...duty, variables, delegated }, session.life.signal);
    const { printed, error, delegations } = ran.output;
    return {
      ...ran,
      output: { printed, error, delegations: session.redaction.reveal(delegations) },
      variables: session.redaction.reveal(ran.variables),
    };
  }

  const [{ instructions, material, tools = [] }, listener] = approachTo(duty);
  const brief = userMessage(
    briefOf(shownAssignment(session), material),
    ...(await attachedParts(session, calls)),
  );
  const opening = {
    system: `${session.role.prompt ?? ''}\n\n${instructions}`.trim(),
    tools,
    messages:
      duty.kind === 'converse' ? historyOf(contentOf(brief), duty, session.redaction) : [brief],
    promptsVersion: PROMPTS_VERSION,
  };
  const reply = await holdDialogue(session, complete, opening, listener);
  const shown = duty.kind === 'converse' && changedVariables(duty);
  return shown && isObject(reply.output) ? { ...reply, output: { ...reply.output, shown } } : reply;
}

/** How to ask, and how to read the reply. */
function approachTo(duty: ModelDuty): [Prompt, Listener] {
  switch (duty.kind) {
    case 'plan':
      return [planPrompt(duty), submissionListener(PLAN_TOOL)];
    case 'judge':
      return [judgePrompt(duty), submissionListener(VERDICT_TOOL)];
    case 'handoff':
      return [handoffPrompt(duty), textListener()];
    case 'synthesize':
      return [synthesizePrompt(duty), textListener()];
    case 'condense':
      return [condensePrompt(duty), textListener()];
    case 'summarize':
      return [summarizePrompt(duty), textListener()];
    case 'route':
      // The routing rules say what a reply that names no route means.
      return [routePrompt(duty), textListener({ mayBeEmpty: true })];
    case 'converse':
      return duty.delegation === 'code'
        ? [codePrompt(duty), codeListener()]
        : [toolsPrompt(duty), toolsListener(duty.roles.map(({ name }) => name))];
  }
}
