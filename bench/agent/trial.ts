import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { endWith, measure, type Trial, type TrialInput } from '../contest/measure';
import { scriptInput, startScript } from '../lib/script';
import { type Agent, stoppingAfter } from '../lib/system';
import { ledgerLineOf, refundDueFor } from '../team/desk.mjs';
import { AGENTS } from './systems';

export interface AgentTrial extends Trial {
  /** It is no part of `cpuMsPerGoal`. */
  modelCpuMsPerGoal: number;
}

/** Every id then has as many digits. */
const FIRST_TICKET = 100_000;

const { name, seconds } = scriptInput<TrialInput>();
const ledger = join(mkdtempSync(join(tmpdir(), 'ledger-')), 'refunds.txt');
process.env.BENCH_LEDGER = ledger;
const model = await startScript<string>(new URL('model.ts', import.meta.url), {});
const tickets: string[] = [];

async function settleNext(agent: Agent): Promise<void> {
  const number = FIRST_TICKET + tickets.length;
  const ticket = `T-${number}`;
  tickets.push(ticket);
  const answer = await agent.settle(ticket);
  if (answer !== `Settled ${ticket} with refund R-${number}.`) {
    throw new Error(`The answer for ${ticket} was: ${answer}`);
  }
}

function requireOneRefundEach(): void {
  const due = new Set(tickets.map((ticket) => ledgerLineOf(refundDueFor(ticket))));
  for (const line of readFileSync(ledger, 'utf8').trimEnd().split('\n')) {
    if (!due.delete(line)) throw new Error(`A refund was wrong, or was made twice: ${line}`);
  }
  if (due.size > 0) throw new Error(`${due.size} of ${tickets.length} refunds were not made.`);
}

async function runTrial(agent: Agent): Promise<AgentTrial> {
  const processes = { ...agent.processes, model: model.child.pid! };
  const trial = await measure({ ...agent, processes }, seconds, () => settleNext(agent));
  const { model: modelCpuMsPerGoal, ...cpuMsPerGoal } = trial.cpuMsPerGoal;
  return { ...trial, cpuMsPerGoal, modelCpuMsPerGoal: modelCpuMsPerGoal! };
}

const trial = await stoppingAfter(AGENTS[name]!(model.message), runTrial);
requireOneRefundEach();
endWith(trial);
