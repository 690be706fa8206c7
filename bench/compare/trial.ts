import { endWith, measure, type Trial, type TrialInput } from '../contest/measure';
import { after, msOneAtATime } from '../lib/load';
import { scriptInput } from '../lib/script';
import { median } from '../lib/statistics';
import { checkedFanOut, DIAMOND_WIDTH, stoppingAfter, type System } from '../lib/system';
import { SYSTEMS } from './systems';

export interface FanOutTrial extends Trial {
  fanOutMs: number;
}

const { name, seconds, fanOutWidth } = scriptInput<TrialInput & { fanOutWidth: number }>();

async function runTrial(system: System): Promise<FanOutTrial> {
  const trial = await measure(system, seconds, () => checkedFanOut(system, DIAMOND_WIDTH));

  // A narrower one first, to warm the code that only wide goals reach.
  await checkedFanOut(system, Math.ceil(fanOutWidth / 5));
  const fanOuts = await msOneAtATime(after(seconds / 2), () => checkedFanOut(system, fanOutWidth));
  return { ...trial, fanOutMs: median(fanOuts) };
}

endWith(await stoppingAfter(SYSTEMS[name]!(), runTrial));
