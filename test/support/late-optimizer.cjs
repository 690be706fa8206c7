// Most processes of the tests end before optimized code has paid for its compiling. So V8 is told to
// optimize only what is ten times as hot. Later versions of Node lack this flag.
if (process.versions.node.startsWith('20.')) {
  require('node:v8').setFlagsFromString('--interrupt-budget=1500000');
}
