// Today's build, on a bus where a later release has written.
import { FORMAT_VERSION, isObject } from '@reeve/contracts';
import { expect, test } from 'vitest';
import { eventually } from '../scenarios/stage';
import { CURRENT, openArchive, pathIn, readJson } from './archive';
import { loadStreams, readBus, restoreBus } from './streams';

const RECORDED = pathIn(CURRENT, 'recorded/bus');
const NEWER = FORMAT_VERSION + 1;
const REFUSAL = `A newer Reeve stored a record in format ${NEWER}, and this one reads up to format ${FORMAT_VERSION}. Upgrade Reeve here.`;

/** The recorded bus, on which each message under one of these subjects claims a newer format. */
async function archiveWithNewer({ onTestFinished }, subjects) {
  const isNewer = ({ subject }) =>
    subjects.some((start) => `${subject}.`.startsWith(`reeve.archive.${start}.`));
  const newerOf = (streams) => streams.flatMap(({ messages }) => messages.filter(isNewer));
  const streams = loadStreams(RECORDED);
  for (const message of newerOf(streams)) {
    expect(message.headers['Reeve-Format']).toBe(String(FORMAT_VERSION));
    message.headers['Reeve-Format'] = String(NEWER);
  }

  const archive = await openArchive(CURRENT);
  onTestFinished(() => archive.stop());
  await restoreBus(archive.nats.url, streams);
  return {
    ...archive,
    async expectRefusal(...args) {
      const { code, stderr } = await archive.reeve(args);
      expect({ code, stderr: stderr.trim() }).toEqual({ code: 2, stderr: REFUSAL });
    },
    async expectAllKept() {
      const kept = newerOf(await readBus(archive.nats.url));
      expect(kept).toEqual(expect.arrayContaining(newerOf(streams)));
    },
  };
}

/** A second refusal of one queue's message shows that the first did not drop it. */
function untilRefusedTwice({ output }, queue) {
  return eventually(() => {
    const refusals = output.stdout.split('\n').filter((line) => line.includes(REFUSAL));
    const ofQueue = refusals.filter((line) => line.includes(`"reeve.archive.${queue}"`));
    expect(ofQueue.length).toBeGreaterThan(1);
  });
}

test.concurrent('a newer run, journal or blob is refused and kept', async (context) => {
  const subjects = ['runs.in-flight', 'journal.clerk.in-flight', 'blobs.chunks', 'blobs.workspace'];
  const archive = await archiveWithNewer(context, subjects);
  await archive.expectRefusal('show', 'in-flight');
  await archive.expectRefusal('show', 'chunks');
  await archive.expectRefusal('show', 'workspace', '--diff');

  const [supervisor, worker] = await Promise.all([
    archive.startSupervisor(),
    archive.startWorker('clerk'),
  ]);
  await untilRefusedTwice(supervisor, 'goals');
  await untilRefusedTwice(worker, 'work.clerk');
  expect((await archive.client.follow('untaken')).status).toBe('succeeded');
  await archive.expectAllKept();
});

test.concurrent('a newer queued message is refused and kept', async (context) => {
  const archive = await archiveWithNewer(context, ['work.clerk']);
  await untilRefusedTwice(await archive.startWorker('clerk'), 'work.clerk');
  await archive.expectAllKept();
});

test.concurrent('a newer team version is refused and kept', async (context) => {
  const archive = await archiveWithNewer(context, ['versions']);
  await archive.expectRefusal('explain', 'tasks');
  await archive.expectRefusal('supervisor', '--port', '0');
  await untilRefusedTwice(await archive.startWorker('clerk'), 'work.clerk');
  await archive.expectAllKept();
});

test.concurrent(
  'keys that a later release adds within a format are passed over',
  async (context) => {
    const holders = ['team', 'budget', 'breaker', 'merge', 'goal', 'pattern', 'spec', 'assignment'];
    const lists = ['tasks', 'dependsOn', 'grants', 'events'];
    const withLaterKey = (value) => (isObject(value) ? { ...value, later: 1 } : value);
    const streams = JSON.parse(JSON.stringify(loadStreams(RECORDED)), (key, value) => {
      if (lists.includes(key) && Array.isArray(value)) return value.map(withLaterKey);
      return holders.includes(key) ? withLaterKey(value) : value;
    });
    // A goal in its queue is what somebody typed, and is refused for an unknown key.
    const isGoals = ({ config }) => config.name === 'reeve_archive_goals';
    const bus = [...streams.filter((one) => !isGoals(one)), loadStreams(RECORDED).find(isGoals)];

    const archive = await openArchive(CURRENT);
    context.onTestFinished(() => archive.stop());
    await restoreBus(archive.nats.url, bus);
    for (const runId of ['tasks', 'route']) {
      expect(await archive.command('replay', runId)).toMatchObject({ difference: null });
    }
    await Promise.all([archive.startSupervisor(), archive.startWorker('clerk')]);
    expect(await archive.client.follow('in-flight')).toMatchObject({ status: 'succeeded' });
    const said = readJson(pathIn(CURRENT, 'recorded/said.json'));
    expect((await archive.rpc('tasks.tree', { task_id: 'root' })).result).toMatchObject(said.tree);
  },
);
