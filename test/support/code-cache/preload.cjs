// Runs the built command from the scripts of `prepare.ts`, and keeps what V8 compiles for the next start.
// Node 22 and later do the like by themselves.
require('../v8-flags.cjs');

const { existsSync, readFileSync, realpathSync, renameSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { basename, join, resolve } = require('node:path');
const { pathToFileURL } = require('node:url');
const v8 = require('node:v8');
const { Script } = require('node:vm');

const DIST = resolve(__dirname, '../../../dist');
const ENTRY = join(DIST, 'reeve.js');
const SCRIPTS = resolve(__dirname, '../../../node_modules/.cache/reeve-scripts');
const SOURCE_OF_SCRIPTS = join(SCRIPTS, 'entry.txt');
/** Tests end services with SIGKILL, so the exit is too late for those. */
const SAVE_AFTER_MS = 3000;

const [, program = '', command = ''] = process.argv;
/** Each command has its own cache, which holds the functions that it calls. So has each set of flags. */
const CACHE_NAME = `${command.replace(/\W/g, '').slice(0, 20)}.${v8.cachedDataVersionTag()}.cache`;
const unsaved = new Map();
const modules = new Map();

function runScript(file, source, scope) {
  const cache = join(SCRIPTS, `${basename(file)}.${CACHE_NAME}`);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const wrapped = `(function (${Object.keys(scope)}) {${source}\n})`;
  const script = new Script(wrapped, { filename: file, cachedData });
  if (!cachedData) unsaved.set(cache, script);
  script.runInThisContext()(...Object.values(scope));
}

function save() {
  for (const [cache, script] of unsaved) {
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
    renameSync(`${cache}.${process.pid}`, cache);
  }
  unsaved.clear();
}

function load(name) {
  if (!name.startsWith('./')) return require(name);
  if (!modules.has(name)) {
    const [file, module] = [join(DIST, name), { exports: {} }];
    const importMeta = { url: pathToFileURL(file).href, dirname: DIST, filename: file };
    modules.set(name, module);
    const source = readFileSync(join(SCRIPTS, name), 'utf8');
    runScript(file, source, { require: load, module, importMeta });
  }
  return modules.get(name).exports;
}

/** Jiti brings a compiler, which each new team's folder needs. */
function loadCommonJs(module, file) {
  if (!/jiti.dist/.test(file)) return Module._extensions['.js'](module, file);
  const scope = { require: Module.createRequire(file), module, exports: module.exports };
  runScript(file, readFileSync(file, 'utf8'), scope);
}

/** The entry names its chunks by their hashes, so it stands for the whole build. */
function areScriptsCurrent() {
  return (
    existsSync(SOURCE_OF_SCRIPTS) && readFileSync(SOURCE_OF_SCRIPTS).equals(readFileSync(ENTRY))
  );
}

/** Gives a function that starts the command anew, or nothing if there are no scripts of this build. */
function useScripts() {
  if (!areScriptsCurrent()) return undefined;
  // V8 refuses code that it compiled under other flags. The one that services set only paces its collector.
  v8.setFlagsFromString = () => {};
  Module._extensions['.cjs'] = loadCommonJs;
  process.once('exit', save);
  setTimeout(save, SAVE_AFTER_MS).unref();
  return () => (modules.delete('./reeve.js'), load('./reeve.js'));
}

if (existsSync(program) && realpathSync(program) === ENTRY) {
  Module.runMain = useScripts() ?? Module.runMain;
}

module.exports = { useScripts };
