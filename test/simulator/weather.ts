import { LEASE_MS } from '../../libs/bus/src/jetstream/streams';

/** After this many, processes are left alone, so that every run has a chance to end. */
const MOST_BLOWS = 8;

/** The faults of one history. Each seed has a climate of its own, from calm to hostile. */
export class Weather {
  blows = { crash: 0, freeze: 0, drain: 0, busRestart: 0, powerLoss: 0 };
  losses = { request: 0, hint: 0, acknowledgement: 0, model: 0 };
  #blowsLeft = MOST_BLOWS;
  #services = new Set();

  constructor(
    private readonly random,
    private readonly server,
  ) {
    this.blowRate = random.pick([0, 0.005, 0.02, 0.02, 0.06]);
    this.lossRate = random.pick([0, 0.02, 0.1, 0.3]);
    this.lateRate = random.pick([0, 0.02, 0.1]);
    server.hasMemoryQueues = random.chance(0.7);
  }

  delayMs() {
    return this.random.chance(this.lateRate)
      ? this.random.between(10, 150)
      : this.random.between(1, 3);
  }

  loses(what) {
    // A history has hundreds of requests, and each lost one costs seconds.
    const isLost = this.random.chance(what === 'request' ? this.lossRate / 10 : this.lossRate);
    if (isLost) this.losses[what] += 1;
    return isLost;
  }

  /** Called between any two steps of a process. Only services, which can be restarted, are struck. */
  step(host) {
    if (host.service) this.#services.add(host.service);
    const canStrike = host.service && !host.isDead && !host.isFrozen && this.#blowsLeft > 0;
    if (!canStrike || !this.random.chance(this.blowRate)) return;

    const blow = this.random.pick([
      'crash',
      'crash',
      'crash',
      'freeze',
      'freeze',
      'drain',
      'busRestart',
      'powerLoss',
    ]);
    this.#blowsLeft -= 1;
    this.blows[blow] += 1;
    if (blow === 'crash') host.service.crash();
    if (blow === 'freeze') host.freeze(this.random.between(LEASE_MS / 3, LEASE_MS * 10));
    if (blow === 'drain') host.after(0, host.service.drain);
    if (blow === 'powerLoss') for (const { crash } of this.#services) crash();
    if (blow === 'busRestart' || blow === 'powerLoss') this.server.restart();
  }
}
