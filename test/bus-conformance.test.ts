// One suite for both wires, so that what the simulator shows also holds on JetStream.
import { JetStreamWire, MissingStreamError } from '@reeve/bus';
import { sleep, systemClock } from '@reeve/contracts';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { LEASE_MS } from '../libs/bus/src/jetstream/streams';
import { eventually } from './scenarios/stage';
import { Host } from './simulator/host';
import { MemoryServer } from './simulator/memory-server';
import { CALM, MemoryWire } from './simulator/memory-wire';
import { startNats, startNatsProcess } from './support/nats';

async function inMemory() {
  const server = new MemoryServer(systemClock);
  return {
    connect: async () => new MemoryWire(server, new Host('test', systemClock), CALM),
    stop() {},
  };
}

async function onJetStream() {
  const { url, stop } = await startNats();
  return {
    connect: () =>
      JetStreamWire.connect({ url }, { team: 'test', principal: 'client', patienceMs: 30_000 }),
    stop,
  };
}

const packet = (text, headers = {}) => ({ data: Buffer.from(text), headers });
const textOf = (message) => message && Buffer.from(message.data).toString();

describe.concurrent.each([
  ['in memory', inMemory],
  ['on JetStream', onJetStream],
])('the wire %s', (_, start) => {
  const wires = [];
  let server;
  let wire;
  let places = 0;

  async function connect() {
    const connected = await server.connect();
    wires.push(connected);
    return connected;
  }

  beforeAll(async () => {
    server = await start();
    wire = await connect();
  });

  afterAll(async () => {
    await Promise.all(wires.map((open) => open.close()));
    await server.stop();
  });

  async function newLog(settings = {}) {
    const name = `log${++places}`;
    const log = { stream: name, subject: name, announceOn: `hints.${name}`, ...settings };
    await wire.declareLog(log);
    return log;
  }

  async function newQueue(...texts) {
    const name = `queue${++places}`;
    const queue = { stream: name, subject: name };
    await wire.declareQueue(queue);
    for (const text of texts) await wire.enqueue(queue, packet(text));
    return queue;
  }

  /** Lists each delivery, with the function that settles it. */
  async function holderOf(queue, slots = 1) {
    const own = await connect();
    const taken = [];
    const consumer = own.consume(
      queue,
      slots,
      (leased) => new Promise((settle) => taken.push({ ...leased, settle })),
    );
    const untilTaken = (count) => eventually(() => expect(taken).toHaveLength(count));
    return { taken, untilTaken, stop: () => consumer.stop(), die: () => own.close() };
  }

  function untilEmpty({ stream, subject }) {
    return eventually(async () => expect(await wire.next(stream, subject, 0)).toBeUndefined());
  }

  test('a broadcast reaches those who watch its key, or every key', async () => {
    const heard = [];
    for (const key of ['a', 'b', '*']) wire.watch(`broadcasts.${key}`, () => heard.push(key));
    wire.broadcast('broadcasts.a', Buffer.from('hello'));
    await eventually(() => expect(heard.sort()).toEqual(['*', 'a']));
  });

  describe('a log', () => {
    test("stores a record only after the key's last one", async () => {
      const log = await newLog();
      const first = await wire.append(log, 'a', 0, packet('one'));
      expect(await wire.append(log, 'b', 0, packet('other'))).toBe(first + 1);
      expect(await wire.append(log, 'a', 0, packet('stale'))).toBeUndefined();
      expect(await wire.append(log, 'a', first + 1, packet('astray'))).toBeUndefined();
      expect(await wire.append(log, 'a', first, packet('two'))).toBe(first + 2);
    });

    test('lets one of twenty racing writers win', async () => {
      const log = await newLog();
      const writers = Array.from({ length: 20 }, (_, index) => `writer ${index}`);
      const seqs = await Promise.all(writers.map((text) => wire.append(log, 'a', 0, packet(text))));
      const winners = writers.filter((_, index) => seqs[index] !== undefined);
      expect(winners).toEqual([textOf(await wire.last(log.stream, `${log.subject}.a`))]);
    });

    test('reads forwards by key or across keys, with headers, past what was removed', async () => {
      const log = await newLog();
      const read = (key, seq) => wire.next(log.stream, `${log.subject}.${key}`, seq);
      await wire.append(log, 'a', 0, packet('one', { Tag: 'x' }));
      await wire.append(log, 'b', 0, packet('other'));
      await wire.append(log, 'a', 1, packet('two'));

      expect(await read('a', 0)).toMatchObject({ seq: 1, headers: { Tag: 'x' } });
      expect(textOf(await read('a', 1))).toBe('two');
      expect(await read('a', 3)).toBeUndefined();
      expect(textOf(await read('>', 1))).toBe('other');

      await wire.remove(log.stream, 2);
      await wire.remove(log.stream, 2);
      expect(textOf(await read('>', 1))).toBe('two');
    });

    test("purges one key up to a bound, after which the key's log starts afresh", async () => {
      const log = await newLog();
      const read = (key) => wire.next(log.stream, `${log.subject}.${key}`, 0);
      const purge = (key, seq) => wire.purge(log.stream, `${log.subject}.${key}`, seq);
      await wire.append(log, 'a', 0, packet('one'));
      await wire.append(log, 'b.1', 0, packet('other'));
      await wire.append(log, 'a', 1, packet('two'));

      await purge('a', 0);
      expect(textOf(await read('a'))).toBe('one');
      await purge('a', 2);
      expect([textOf(await read('a')), textOf(await read('b.1'))]).toEqual(['two', 'other']);
      await purge('a', (await wire.extentOf(log.stream)).last);
      await purge('b.>', 3);
      expect(await read('>')).toBeUndefined();
      expect(await wire.append(log, 'a', 0, packet('anew'))).toBe(4);
      await purge('a', 3);
      expect(textOf(await read('a'))).toBe('anew');
    });

    test('keeps only the last record of a key, if told to', async () => {
      const log = await newLog({ latestOnly: true });
      await wire.append(log, 'a', 0, packet('old'));
      await wire.append(log, 'a', 1, packet('new'));
      expect(textOf(await wire.next(log.stream, `${log.subject}.a`, 0))).toBe('new');
    });

    test('hints at each stored record and the one before it, and at no losing append', async () => {
      const log = await newLog();
      const hints = [];
      wire.watch(`${log.announceOn}.a`, (hint) =>
        hints.push([textOf(hint), hint.seq, hint.previous]),
      );
      await wire.append(log, 'a', 0, packet('one'));
      await wire.append(log, 'b', 0, packet('other'));
      await wire.append(log, 'a', 0, packet('loser'));
      await wire.append(log, 'a', 1, packet('two'));

      await eventually(() => expect(hints).toHaveLength(2));
      expect(hints).toEqual([
        ['one', 1, 0],
        ['two', 3, 1],
      ]);
    });

    test('that was never declared is missing, not empty', async () => {
      const log = { stream: 'absent', subject: 'absent' };
      await expect(wire.last('absent', 'absent.a')).rejects.toThrow(MissingStreamError);
      await expect(wire.append(log, 'a', 0, packet('one'))).rejects.toThrow(MissingStreamError);
      expect(await wire.depthOf(log)).toBeUndefined();
    });
  });

  describe.concurrent('a queue', () => {
    test('fills the free slots in order, and forgets what is done', async () => {
      const queue = await newQueue('one', 'two', 'three');
      const holder = await holderOf(queue, 2);
      await holder.untilTaken(2);
      expect(await wire.depthOf(queue)).toEqual({ queued: 1, running: 2 });
      const other = await holderOf(queue);
      await other.untilTaken(1);
      expect([holder.taken.map(textOf), other.taken.map(textOf)]).toEqual([
        ['one', 'two'],
        ['three'],
      ]);

      for (const { settle } of [...holder.taken, ...other.taken]) settle('done');
      await untilEmpty(queue);
    });

    test('gives a freed slot to the next message, once, and keeps the lease', async () => {
      const queue = await newQueue('one', 'two', 'three');
      const holder = await holderOf(queue);
      await holder.untilTaken(1);
      holder.taken[0].freeSlot();
      await holder.untilTaken(2);
      holder.taken[0].freeSlot();
      const other = await holderOf(queue, 3);
      await other.untilTaken(1);

      await sleep(systemClock, LEASE_MS * 1.5);
      expect(await wire.depthOf(queue)).toEqual({ queued: 0, running: 3 });
      expect([holder.taken.map(textOf), other.taken.map(textOf)]).toEqual([
        ['one', 'two'],
        ['three'],
      ]);
      for (const { settle } of [...holder.taken, ...other.taken]) settle('done');
      await untilEmpty(queue);
    });

    test('drops a second message with the same id', async () => {
      const queue = await newQueue();
      await wire.enqueue(queue, packet('one'), 'id');
      await wire.enqueue(queue, packet('copy'), 'id');
      expect(textOf(await wire.last(queue.stream, queue.subject))).toBe('one');
    });

    test.for([{ retryInMs: 0 }, { retryInMs: 200 }, 'abandon'])(
      'delivers the same message again after %j',
      async (settlement) => {
        const holder = await holderOf(await newQueue('one'));
        await holder.untilTaken(1);
        const [{ seq, storedAt, settle }] = holder.taken;
        const settledAt = Date.now();
        settle(settlement);

        await holder.untilTaken(2);
        expect(holder.taken[1]).toMatchObject({ seq, storedAt, delivery: 2 });
        expect(Date.now() - settledAt).toBeGreaterThanOrEqual(settlement.retryInMs ?? 0);
      },
    );

    test('shows that a holder renews its message, until it has settled that', async () => {
      const queue = await newQueue('one');
      const holder = await holderOf(queue);
      await holder.untilTaken(1);
      const [{ seq, settle }] = holder.taken;
      await eventually(async () => expect(await wire.isRenewed(queue, seq)).toBe(true));
      expect(await wire.isRenewed(queue, seq + 1)).toBe(false);
      expect(await wire.extentOf(queue.stream)).toEqual({ first: seq, last: seq });

      settle('done');
      await eventually(async () => expect(await wire.isRenewed(queue, seq)).toBe(false));
      expect(await wire.extentOf(queue.stream)).toEqual({ first: seq + 1, last: seq });
    });

    test('leaves a message with its holder for many leases, and hands it on when that dies', async () => {
      const queue = await newQueue('one');
      const holder = await holderOf(queue);
      await holder.untilTaken(1);
      const successor = await holderOf(queue);
      // Only time can show that nothing happens.
      await sleep(systemClock, 2.5 * LEASE_MS);
      expect(successor.taken).toEqual([]);

      await holder.die();
      await successor.untilTaken(1);
      expect(successor.taken[0]).toMatchObject({ seq: holder.taken[0].seq, delivery: 2 });
    });

    test('stops by taking no more, and waiting for what is in hand', async () => {
      const queue = await newQueue('one');
      const holder = await holderOf(queue, 5);
      await holder.untilTaken(1);
      const onStopped = vi.fn();
      const stopped = holder.stop().then(onStopped);

      await wire.enqueue(queue, packet('two'));
      const successor = await holderOf(queue);
      await successor.untilTaken(1);
      expect(onStopped).not.toHaveBeenCalled();

      holder.taken[0].settle('done');
      await stopped;
      expect(holder.taken.map(textOf)).toEqual(['one']);
    });
  });
});

test('a wire still knows what it may replicate while it reconnects', async ({ onTestFinished }) => {
  const nats = await startNatsProcess('', '2.11');
  onTestFinished(nats.stop);
  const options = { team: 'test', principal: 'supervisor', patienceMs: 30_000, replicas: 3 };
  const wire = await JetStreamWire.connect({ url: nats.url }, options);
  onTestFinished(() => wire.close());

  await nats.stop();
  await eventually(() => expect(wire.connection.info).toBeUndefined());
  expect(wire.replicas()).toBe(3);
});
