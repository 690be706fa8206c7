import { Bell, Stalls } from '@reeve/bus';
import { LEASE_MS } from '../../libs/bus/src/jetstream/streams';

const RESEND_AFTER_MS = 2000;

/** A network on which nothing goes wrong. */
export const CALM = { delayMs: () => 1, loses: () => false, step: () => {} };

/**
 * One process's connection to a `MemoryServer`. `weather` decides how long each message takes and
 * which are lost, and at each `step` may do anything to the process.
 */
export class MemoryWire {
  stalls = new Stalls();

  constructor(
    private readonly server,
    private readonly host,
    private readonly weather,
    readonly maxBodyBytes = 700_000,
  ) {}

  isConnected() {
    return !this.host.isDead;
  }

  async diskFaultOf() {}

  declareLog(log) {
    return Promise.resolve(this.server.declareLog(log));
  }

  declareQueue(queue) {
    return Promise.resolve(this.server.declareQueue(queue));
  }

  depthOf({ stream }) {
    return this.#request(() => this.server.streams.get(stream)?.depth());
  }

  append(log, key, expected, packet) {
    return this.#request(() => this.server.append(log, key, expected, packet));
  }

  next(stream, subject, seq) {
    return this.#request(() => this.server.stream(stream).next(subject, seq));
  }

  last(stream, subject) {
    return this.#request(() => this.server.stream(stream).last(subject));
  }

  remove(stream, seq) {
    return this.#request(() => this.server.stream(stream).remove(seq));
  }

  extentOf(stream) {
    return this.#request(() => this.server.stream(stream).extent());
  }

  purge(stream, subject, seq) {
    return this.#request(() => this.server.stream(stream).purge(subject, seq));
  }

  broadcast(subject, data) {
    if (!this.host.isDead) this.server.announce(subject, { data, headers: {} });
  }

  watch(subject, onHint) {
    let isWatching = true;
    const hear = (hint?) => {
      if (this.weather.loses('hint')) return;
      this.host.after(this.weather.delayMs(), () => isWatching && onHint(hint));
    };
    const stop = this.server.watch(subject, hear);
    this.server.onRestart.add(hear);
    return () => {
      isWatching = false;
      this.server.onRestart.delete(hear);
      stop();
    };
  }

  async enqueue({ stream, subject }, packet, id) {
    // A sender that hears no acknowledgement sends again.
    let seq;
    do seq = await this.#request(() => this.server.stream(stream).enqueue(subject, packet, id));
    while (this.weather.loses('acknowledgement'));
    return seq;
  }

  consume({ stream }, slots, handle) {
    const { host, weather, server } = this;
    const queue = server.streams.get(stream);
    const held = new Set();
    const inSlots = new Set();
    const slotFreed = new Bell();
    let isStopping = false;

    async function hold(leased) {
      await host.sleep(weather.delayMs());
      const freeSlot = () => inSlots.delete(leased.seq) && queue.deliver();
      // A simulated process can freeze, but has no event loop to block.
      const settlement = await handle({ ...leased, async outlast() {}, freeSlot });
      weather.step(host);
      await host.sleep(0);
      if (!weather.loses('acknowledgement')) queue.settle(leased.seq, settlement);
      held.delete(leased.seq);
      inSlots.delete(leased.seq);
      slotFreed.ring();
      queue.deliver();
    }

    const isAwake = () => !host.isDead && !host.isFrozen;
    queue.consumers.push({
      canTake: () => isAwake() && !isStopping && inSlots.size < slots,
      renews: (seq) => isAwake() && held.has(seq),
      take(leased) {
        if (held.has(leased.seq)) return;
        held.add(leased.seq);
        inSlots.add(leased.seq);
        void hold(leased);
      },
    });
    host.onThaw.push(() => queue.deliver());
    queue.deliver();

    return {
      async stop() {
        isStopping = true;
        while (held.size > 0) await slotFreed.wait();
      },
    };
  }

  async isRenewed({ stream }, seq) {
    await this.host.sleep(LEASE_MS / 3);
    return this.server.streams.get(stream).consumers.some((consumer) => consumer.renews(seq));
  }

  async close() {
    this.host.kill();
  }

  /** The process may die before the request leaves, or after it took effect and before it hears so. */
  #request(effect) {
    const { host, weather, server } = this;
    return new Promise((resolve, reject) => {
      weather.step(host);
      const arrive = () => {
        try {
          const reply = effect();
          weather.step(host);
          host.after(weather.delayMs(), () => resolve(reply));
        } catch (error) {
          host.after(weather.delayMs(), () => reject(error));
        }
      };
      const leave = () => {
        if (weather.loses('request')) host.after(RESEND_AFTER_MS, leave);
        else server.time.after(weather.delayMs(), arrive);
      };
      if (host.isFrozen) host.after(0, leave);
      else if (!host.isDead) leave();
    });
  }
}
