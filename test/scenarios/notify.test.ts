import { randomUUID } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { stageInMemoryFor } from '../support/memory-stage';
import { eventually, NO_BREAKER, receiverFor, stageFor } from './stage';

/** Whoever knows the path of a chat service's webhook can post to it. */
const SECRET_PATH = '/hooks/s3cr3t-t0k3n';

const module = `
  export const tools = [
    { name: 'pay', run: () => ({ paid: true }) },
    {
      name: 'fetch',
      effect: 'read',
      run() {
        throw new Error('The archive is down. <!channel>');
      },
    },
  ];`;

const asking = { tasks: [{ id: 'pay', role: 'clerk', tool: 'pay', inputs: { order: 'A-1' } }] };
const failing = { tasks: [{ id: 'fetch', role: 'clerk', tool: 'fetch' }] };

async function notifying(context, { statusFor, events, env, on = stageInMemoryFor } = {}) {
  const { url, posts } = await receiverFor(context, statusFor);
  // Supervisors in this process all read its environment.
  const urlEnv = `CHAT_WEBHOOK_${randomUUID().slice(0, 8).toUpperCase()}`;
  vi.stubEnv(urlEnv, url + SECRET_PATH);
  const team = await on(context, {
    module,
    env: { [urlEnv]: url + SECRET_PATH, REEVE_PUBLIC_URL: 'https://reeve.test', ...env },
    team: {
      owner: 'support-ops',
      tools: { pay: { approval: true } },
      roles: { clerk: { tools: ['pay', 'fetch'] } },
      notify: { urlEnv, events },
      breaker: NO_BREAKER,
    },
  });
  const untilAllTaken = () => eventually(async () => expect(await team.backlog('notices')).toBe(0));
  return { team, posts, untilAllTaken };
}

describe.concurrent('notify', () => {
  test('posts each question and each failure once, and no success', async (context) => {
    const { team, posts, untilAllTaken } = await notifying(context, {
      on: stageFor,
      env: { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' },
    });

    const [question] = (await team.run({ id: 'asked', ...asking })).questions;
    await untilAllTaken();
    expect((await team.answer(question, 'approve')).status).toBe('succeeded');
    await team.run({ id: 'broken', ...failing });
    await untilAllTaken();

    expect(posts.map(({ path }) => path)).toEqual([SECRET_PATH, SECRET_PATH]);
    const [asked, failed] = posts.map(({ body }) => body);
    expect(asked).toMatchObject({ event: 'question', runId: 'asked' });
    expect(asked.text).toContain('A-1');
    expect(asked.text).toContain(`reeve answer ${question.id} approve|deny`);
    expect(failed).toMatchObject({ event: 'failed', runId: 'broken', owner: 'support-ops' });
    expect(failed.text).toContain('The archive is down. &lt;!channel&gt;');
  });

  test('quotes no arguments and no error, unless content is captured', async (context) => {
    const { team, posts, untilAllTaken } = await notifying(context);

    const [question] = (await team.run(asking)).questions;
    await untilAllTaken();
    await team.run({ id: 'broken', ...failing });
    await untilAllTaken();

    expect(posts.map(({ body }) => body.text.split('\n')[0])).toEqual([
      `test needs a person. Task pay calls pay (approval). Answer with: reeve answer ${question.id} approve|deny`,
      expect.stringMatching(/^test failed run broken \(\w+\). See why with: reeve show broken$/),
    ]);
  });

  test('posts only the events that the team names', async (context) => {
    const { team, posts, untilAllTaken } = await notifying(context, { events: ['failed'] });

    expect((await team.run(asking)).status).toBe('needs_human');
    await team.run(failing);
    await untilAllTaken();

    expect(posts).toMatchObject([{ body: { event: 'failed' } }]);
  });

  test('posts again after a 500, also from the next supervisor, and logs no URL', async (context) => {
    let isDown = true;
    const taken = [];
    function statusFor(body) {
      if (isDown) return 500;
      taken.push(body);
      return 200;
    }
    const { team, posts, untilAllTaken } = await notifying(context, { on: stageFor, statusFor });

    await team.run(failing);
    await eventually(() => expect(posts.length).toBeGreaterThanOrEqual(2));
    const [supervisor] = team.services('supervisor');
    await supervisor.kill('SIGTERM');
    isDown = false;
    await team.startSupervisor();
    await untilAllTaken();

    expect(taken).toEqual([posts[0].body]);
    const log = supervisor.output.stdout + supervisor.output.stderr;
    expect(log).toContain('posted again');
    expect(log).not.toContain(SECRET_PATH);
  });

  test('holds up no run while the receiver hangs', async (context) => {
    const { team, posts } = await notifying(context, { statusFor: () => new Promise(() => {}) });

    // More than a supervisor posts at once.
    const failures = await Promise.all(Array.from({ length: 10 }, () => team.run(failing)));
    await eventually(() => expect(posts).not.toEqual([]));
    const { questions } = await team.run(asking);
    const outcome = await team.answer(questions[0], 'approve');

    expect(failures).toMatchObject(Array(10).fill({ status: 'failed' }));
    expect(outcome.status).toBe('succeeded');
    // Not one post has even timed out yet, so no run can have waited for one.
    const [{ logs }] = team.services('supervisor');
    expect(JSON.stringify(logs)).not.toContain('posted again');
    expect(await team.backlog('notices')).toBe(11);
  });
});
