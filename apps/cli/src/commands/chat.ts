import { randomBytes } from 'node:crypto';
import { checkWorkspace, type WorkspaceOptions } from '../changes';
import { Chat } from '../chat/chat';
import { pipedInput, terminalInput } from '../chat/input';
import { findTarget, withClient } from '../connection';
import { canAsk } from '../follow/ask';
import { checkedGoal } from '../goal';
import { BLANK, dim, indented, styled, wrapped } from '../terminal/line';
import { print, say } from '../terminal/output';
import { commandLine } from '../views/command-line';

interface ChatOptions extends WorkspaceOptions {
  thread?: string;
}

function flagsToGoOn(thread: string, { workspace, apply }: ChatOptions): string[] {
  const files = workspace === undefined ? [] : ['--workspace', workspace];
  return ['--thread', thread, ...files, ...(apply ? ['--apply'] : [])];
}

export default async function chat(options: ChatOptions): Promise<number> {
  const { thread = `chat-${randomBytes(5).toString('hex')}` } = options;
  await checkWorkspace(options);
  const target = await findTarget(options, 'services');
  // A bad thread would spoil every message, so it is refused before any process starts.
  checkedGoal({ goal: 'Hello', thread }, undefined);

  return withClient(
    options,
    'services',
    async (client) => {
      if (canAsk()) {
        say(
          wrapped(styled('bold', target.name), dim(` · thread ${thread} · /help · Ctrl-D leaves`)),
          BLANK,
        );
      }
      const conversation = new Chat(client, thread, options);
      try {
        return await conversation.hold(canAsk() ? terminalInput() : pipedInput());
      } finally {
        if (options.json) print(options, conversation.outcomes, () => []);
        say(
          wrapped(dim('To come back to this conversation:')),
          ...indented([commandLine(options, 'chat', [], flagsToGoOn(thread, options))]),
        );
      }
    },
    target,
  );
}
