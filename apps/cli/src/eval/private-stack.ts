import type { Client } from '@reeve/client';
import type { LoadedTeam } from '@reeve/contracts';
import { joinStack } from '@reeve/stack';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { useBusAt, within } from '../connection';
import { sayAside } from '../terminal/output';
import { type Contender, contenderOf } from './contenders';

/** Runs `use` against a stack that shares nothing with the team's own, and then erases that stack. */
export async function withPrivateStack<T>(
  written: LoadedTeam,
  contender: Contender,
  use: (client: Client) => Promise<T>,
): Promise<T> {
  const loaded = contenderOf(written, contender);
  const home = await mkdtemp(join(tmpdir(), 'reeve-eval-'));
  try {
    const stack = await joinStack({
      teamFile: loaded.file,
      teamName: loaded.team.name,
      services: { loaded, flags: ['--contender', contender] },
      home,
      say: sayAside,
    });
    const { url, user, password } = stack;
    return await within(stack, () => useBusAt({ url, user, password }, loaded.team.name, use));
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
