// Drives QuickJS for one block, on a thread that ends with it, so nothing here is disposed of.
// It is JavaScript because Node starts it by this name, both here and beside the bundle.
import { parentPort, workerData } from 'node:worker_threads';
import { newQuickJSWASMModuleFromVariant, newVariant, RELEASE_SYNC } from 'quickjs-emscripten';

const PAGE_BYTES = 64 * 1024;
/** The least that this build of QuickJS starts with. */
const FIRST_PAGES = 256;
/** JS_EVAL_FLAG_ASYNC: a script that may await, and whose value is a promise. */
const ASYNC_SCRIPT = 1 << 7;
const JOBS_PER_BATCH = 100;

/** @type {import('./thread').Job} */
const { guest, setup, script, limits } = workerData.job;

/** @param {import('./thread').Notice} notice */
function tell(notice) {
  parentPort.postMessage(notice);
}

// QuickJS's own memory limit misses large allocations. A memory that cannot grow does not.
const wasmMemory = new WebAssembly.Memory({
  initial: FIRST_PAGES,
  maximum: limits.memoryBytes / PAGE_BYTES,
});
const variant = newVariant(RELEASE_SYNC, { wasmMemory, wasmModule: workerData.wasmModule });
const quickJs = await newQuickJSWASMModuleFromVariant(variant);
const runtime = quickJs.newRuntime({ maxStackSizeBytes: limits.stackBytes });
const context = runtime.newContext();

let room = limits.printedCharacters + 1;
const emit = context.newFunction('emit', (handle) => {
  const text = `${context.getString(handle)}\n`;
  if (room >= 0) tell({ printed: text.slice(0, room + 1) });
  room -= text.length;
  return room >= 0 ? context.true : context.false;
});

tell({ hasStarted: true });
const start = context.evalCode(`(${guest})`, 'guest.js', { type: 'global' }).unwrap();
const inside = context
  .callFunction(start, context.undefined, context.newString(setup), emit)
  .unwrap();
// Looked up now, since the block may leave no memory to do it with.
const [watch, fail, answer, report] = ['watch', 'fail', 'answer', 'report'].map((name) => {
  const method = context.getProp(inside, name);
  return (...args) => context.callFunction(method, inside, ...args);
});

const deadline = performance.now() + limits.ms;
const isLate = () => performance.now() > deadline;

/** Runs the block as far as it goes, and gives what it threw past its own promise, if anything. */
function advance() {
  const block = context.evalCode(script, 'block.js', ASYNC_SCRIPT);
  let error = block.error ?? watch(block.value).error;
  while (!error && !isLate()) {
    if (runtime.hasPendingJob()) {
      error = runtime.executePendingJobs(JOBS_PER_BATCH).error;
      continue;
    }
    const answered = answer();
    if (answered.error || !context.dump(answered.value)) return answered.error;
  }
  return error;
}

runtime.setInterruptHandler(isLate);
const error = advance();
runtime.removeInterruptHandler();

const ranLate = isLate();
if (error || ranLate) fail(error ?? context.undefined);
const json = context.getString(report().unwrap());
tell({ ranLate, report: json.length <= limits.reportCharacters ? json : '' });
