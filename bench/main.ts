// npm run bench -- [NAME ...] [OPTIONS]
// npm run bench -- policy FILE
// npm run bench -- live [OPTIONS]
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import {
  isObject,
  type JsonObject,
  messageOf,
  parseJson,
  stringifyJson,
  UsageError,
} from '@reeve/contracts';
import { agent } from './agent';
import { beside } from './beside';
import { compare } from './compare';
import { history } from './history';
import { inFlight } from './in-flight';
import type { Benchmark, Options, BenchmarkReport } from './lib/benchmark';
import { describeMachine } from './lib/machine';
import { markdownOf } from './lib/markdown';
import { exitOnSignals } from './lib/script';
import { longLoop, takeover } from './long-runs';
import { overload } from './overload';
import { live } from './live';
import type { Settings } from './live/suites';
import { policy } from './policy';
import { python } from './python';
import { rules } from './rules';
import { rollingRestart, scaling } from './scaling';
import { search } from './search';
import { shortOfCpu } from './short-of-cpu';
import { size } from './size';
import { start } from './start';
import { storage } from './storage';
import { tracing } from './tracing';
import { waiting } from './waiting';
import { workspace } from './workspace';

const BENCHMARKS: Record<string, Benchmark> = {
  compare,
  agent,
  beside,
  size,
  'long-loop': longLoop,
  takeover,
  history,
  storage,
  search,
  'in-flight': inFlight,
  waiting,
  tracing,
  start,
  scaling,
  'rolling-restart': rollingRestart,
  'short-of-cpu': shortOfCpu,
  overload,
  workspace,
  rules,
  python,
};

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function distinctNames(text: string): string[] {
  return [...new Set(text.split(','))];
}

function jsonObject(text: string): JsonObject {
  try {
    const value = parseJson(text);
    if (isObject(value)) return value;
  } catch {
    // The remedy is the same.
  }
  throw new InvalidArgumentError('Give a JSON object.');
}

/** npm runs a script in the project's folder, wherever its user stands. */
function userPath(text: string): string {
  return resolve(process.env.INIT_CWD ?? '', text);
}

/** Every process then keeps its storage in one folder, which goes however the benchmark ends. */
function useScratchFolder(): void {
  const scratch = mkdtempSync(join(tmpdir(), 'reeve-bench-'));
  // Postgres may run as another user.
  chmodSync(scratch, 0o711);
  process.env.TMPDIR = scratch;
  process.once('exit', () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
  exitOnSignals();
}

async function runBenchmarks(names: string[], options: Options & { json?: string }): Promise<void> {
  if (process.platform !== 'linux') {
    throw new UsageError('The benchmarks read /proc. Run them on Linux.');
  }
  useScratchFolder();
  // Node would read these at every start, which hides the difference between two programs.
  delete process.env.NODE_EXTRA_CA_CERTS;

  const machine = await describeMachine();
  const reports: Record<string, BenchmarkReport> = {};
  function save(): void {
    if (!options.json) return;
    writeFileSync(options.json, `${JSON.stringify({ machine, options, reports }, null, 2)}\n`);
  }

  // A path that cannot be written is better found now than after the work.
  save();
  console.log(`${machine}.`);
  for (const name of names.length > 0 ? names : Object.keys(BENCHMARKS)) {
    reports[name] = await BENCHMARKS[name]!(options);
    console.log(`\n${markdownOf(name, reports[name])}`);
    save();
  }
}

async function runLive(settings: Settings): Promise<void> {
  const { json } = program.opts<{ json?: string }>();
  useScratchFolder();
  if (json) writeFileSync(json, '');
  const report = await live(settings, console.error);
  console.log(markdownOf('live', report));
  if (json) writeFileSync(json, `${stringifyJson({ settings, report })}\n`);
}

program
  .name('npm run bench --')
  .addArgument(new Argument('[name...]', 'default: all').choices(Object.keys(BENCHMARKS)))
  .option('--rounds <n>', 'how many trials each median is taken from', count, 3)
  .option('--seconds <n>', 'how long to warm up, and then to measure throughput', count, 5)
  .option(
    '--size <n>',
    'tasks in the largest goal, runs in history, waiting, in-flight, short-of-cpu and overload, receipts in rules, or calls in python',
    count,
  )
  .option(
    '--systems <a,b>',
    'what compare or agent measures (default: all with fsync)',
    distinctNames,
  )
  .option('--json <file>', 'save every trial there', userPath)
  .action(runBenchmarks);

program
  .command('policy')
  .description("count the recorded writes that an airline's policy stops")
  .argument('<file>', "recorded runs of tau-bench's airline tasks, as JSON", userPath)
  .showHelpAfterError()
  .action(async (file: string) => console.log(await policy(file)));

program
  .command('live')
  .description('run the model that REEVE_MODEL names, in Reeve and in a bare tool loop')
  .option('--cases <a,b>', 'the ids of the cases to run (default: all)', distinctNames)
  .option('--model <json>', "keys to add to the model's settings", jsonObject)
  .option('--role <json>', 'keys to add to each role that the model plays', jsonObject)
  .action(runLive);

try {
  await program.parseAsync();
} catch (error) {
  const isUsage = error instanceof UsageError;
  console.error(isUsage ? messageOf(error) : error);
  process.exit(isUsage ? 2 : 1);
}
