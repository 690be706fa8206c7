import { readFileSync } from 'node:fs';
import { createProgram } from '../../apps/cli/src/program';

const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));

const WORD = /"[^"]*"|'[^']*'|#.*|\n|[^\s"']+/g;
const ENDS_COMMAND = /^(#|\n|&&|\|)/;

/** The words of each command in a script, without the variables that are set before it. */
function commandsIn(script) {
  const commands = [[]];
  for (const [word] of script.replaceAll('\\\n', ' ').matchAll(WORD)) {
    const command = commands.at(-1);
    const isVariable = command.length === 0 && /^\w+=/.test(word);
    if (ENDS_COMMAND.test(word)) commands.push([]);
    else if (!isVariable) command.push(word.replace(/^(["'])(.*)\1$/s, '$2'));
  }
  return commands;
}

function disarm(command) {
  command.configureOutput({ writeOut() {}, writeErr() {} });
  if (command.commands.length === 0) command.action(() => {});
  command.commands.forEach(disarm);
  return command;
}

/** The commands that this project defines: those of `reeve`, and its npm scripts. */
export function ownCommandsIn(script) {
  return commandsIn(script).filter(
    ([program, first]) =>
      program === 'reeve' || (program === 'npm' && ['run', 'start', 'test'].includes(first)),
  );
}

/** What the real parser says against a command, if anything. Nothing is run. */
export function faultOf([program, ...args]) {
  if (program === 'npm') {
    const script = args[0] === 'run' ? args[1] : args[0];
    return script in scripts ? undefined : new Error(`There is no script "${script}"`);
  }
  try {
    disarm(createProgram('0')).parse(args, { from: 'user' });
  } catch (error) {
    return error.exitCode === 0 ? undefined : error;
  }
}
