// Most processes of the tests are short, and share their cores with others. Later versions of Node
// lack some of these flags.
const FLAGS = [
  // Optimize only what is far hotter than usual, since compiling would not pay.
  '--interrupt-budget=1500000',
  '--wasm-tiering-budget=100000000',
  // Collect young objects less often, and on one thread.
  '--semi-space-growth-factor=16',
  '--no-parallel-scavenge',
  // Leave an idle process idle.
  '--no-memory-reducer',
];

if (process.versions.node.startsWith('20.')) require('node:v8').setFlagsFromString(FLAGS.join(' '));
