// Thousands of runs at once, each waiting for a scripted model.
import { setTimeout as sleep } from 'node:timers/promises';
import { saying, startModel } from 'reeve/testing';
import type { Options, Report } from './lib/benchmark';
import { outputOf } from './lib/caller';
import { timed } from './lib/load';
import { mapValues } from './lib/map-values';
import { peakMegabytesOf } from './lib/processes';
import { itemsUpTo, startReeve } from './lib/reeve';
import { interleave } from './lib/rounds';
import { medianOf } from './lib/statistics';
import { stoppingAfter } from './lib/system';
import { MODEL_TEAM } from './team/teams';

const MODEL_MS = 2000;

interface Trial {
  seconds: number;
  /** The most runs that had a task assigned and no outcome. */
  mostAssigned: number;
  /** By process. */
  peakMegabytes: Record<string, number>;
}

async function repeatTicket({ brief }: { brief: string }) {
  await sleep(MODEL_MS);
  return saying(/ticket-\d+/.exec(brief)![0]);
}

function runTrial(model: { url: string }, runs: number): Promise<Trial> {
  return stoppingAfter(startReeve({ team: MODEL_TEAM, model }), async (reeve) => {
    let assigned = 0;
    let mostAssigned = 0;
    reeve.caller.onAssignment(() => (mostAssigned = Math.max(mostAssigned, ++assigned)));

    async function runGoal(index: number): Promise<void> {
      const ticket = `ticket-${index}`;
      const { text } = outputOf<{ text: string }>(await reeve.caller.run({ input: { ticket } }));
      if (text !== ticket) throw new Error(`The run for ${ticket} was answered with ${text}.`);
      assigned -= 1;
    }

    const { ms } = await timed(() => Promise.all(itemsUpTo(runs).map(runGoal)));
    const peakMegabytes = mapValues(reeve.processes, peakMegabytesOf);
    return { seconds: ms / 1000, mostAssigned, peakMegabytes };
  });
}

export async function inFlight({ rounds, size: runs = 5000 }: Options): Promise<Report> {
  const { 'in-flight': trials } = await interleave(['in-flight'], rounds, () =>
    stoppingAfter(startModel(repeatTicket), (model) => runTrial(model, runs)),
  );

  const peakOf = (name: string) => Math.max(...trials.map((trial) => trial.peakMegabytes[name]!));
  const row = {
    'runs, all succeeded': runs,
    'most under way': medianOf(trials, (trial) => trial.mostAssigned),
    seconds: medianOf(trials, (trial) => trial.seconds),
    'peak MB, supervisor': peakOf('supervisor'),
    'peak MB, worker': peakOf('worker'),
    'peak MB, nats-server': peakOf('nats-server'),
  };
  const targets = [
    {
      name: 'Runs under way at once',
      measured: row['most under way'],
      atLeast: runs,
      unit: 'runs',
    },
    { name: 'Peak of the supervisor', measured: peakOf('supervisor'), atMost: 500, unit: 'MB' },
  ];
  return { tables: [[row]], targets, trials };
}
