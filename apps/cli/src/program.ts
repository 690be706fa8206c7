import { Command, Option } from 'commander';
import {
  collect,
  collectTeam,
  parseChildImage,
  parseLimit,
  parsePort,
  parseScale,
} from './options';

/** A command takes its arguments, then its options, and may give an exit code. */
type Action = (...parameters: never[]) => number | void | Promise<number | void>;

/** Loads a command's code only when it is called, so that `--help` stays quick. */
function lazily(load: () => Promise<{ default: Action }>): (this: Command) => Promise<void> {
  return async function () {
    const { default: action } = await load();
    const parameters = [...(this.processedArgs as unknown[]), this.optsWithGlobals()];
    process.exitCode = (await action(...(parameters as never[]))) ?? undefined;
  };
}

function hostOption(): Option {
  return new Option('--host <host>', 'the address to listen on').default('127.0.0.1');
}

function portOption(fallback: number): Option {
  return new Option('--port <n>', 'the HTTP port; 0 picks a free one')
    .argParser(parsePort)
    .default(fallback);
}

function contenderOption(): Option {
  return new Option('--contender <name>').choices(['team', 'baseline']).hideHelp();
}

function tokenOption(): Option {
  return new Option('--token <token>', 'the API token to answer with; default: REEVE_TOKEN');
}

function limitOption(): Option {
  return new Option('--limit <n>', 'the most to list').argParser(parseLimit).default(50);
}

/** `what` is what the times are those of. */
function withSearch(command: Command, what: string): Command {
  return command
    .option('--label <name=value>', 'only those with this label; may be repeated', collect)
    .option('--search <words>', 'only those that hold all these words')
    .option('--caller <name>', 'only those of this caller or token')
    .option('--since <time>', `only those ${what} since a date, a time, or an age such as 2h`)
    .option('--until <time>', `only those ${what} until then`);
}

/** Leaves out `[options]`, so that each command and its description fit on one line. */
function termOf(command: Command): string {
  return `${command.name()} ${command.usage().replace('[options]', '').trim()}`;
}

function addTeamCommands(program: Command): void {
  program.commandsGroup('Make a team:');
  program
    .command('init')
    .description('write a team that runs at once')
    .argument('[dir]', 'where to write it', '.')
    .option('--example <name>', 'the example to copy', 'starter')
    .action(lazily(() => import('./commands/init')));
  program
    .command('import')
    .description('write a team from CUGA, TSUKA, teff or aipartnerupflow')
    .argument('<path>', "the other system's file or folder")
    .requiredOption('--out <dir>', 'where to write team.yaml')
    .action(lazily(() => import('./commands/import')));
  program
    .command('check')
    .description('validate the team file and its modules')
    .action(lazily(() => import('./commands/check')));
  program
    .command('doctor')
    .description('check the team, its bus, its models and its tools')
    .action(lazily(() => import('./commands/doctor')));
  program
    .command('eval')
    .description('score the team on cases, against a single agent')
    .argument('<file>', 'the cases, as YAML, JSON or JSON Lines')
    .option('--input <json|@file>', 'the input of each case that has none')
    .option('--repeat <n>', 'how often to run each case', parseLimit, 1)
    .option('--baseline', 'run the single agent too; the default, unless writes are real')
    .option('--no-baseline', 'run only the team')
    .option('--strict', 'also fail if an expectation cannot be measured')
    .option('--allow-writes', 'really run the tools that write')
    .addOption(new Option('--format <name>', 'default: table').choices(['table', 'json', 'junit']))
    .action(lazily(() => import('./commands/eval')));
}

function addRunCommands(program: Command): void {
  program.commandsGroup('Run and steer:');
  program
    .command('run')
    .description('submit a goal and follow it to its outcome')
    .argument('<goal>', 'what the team is to do')
    .option('--input <json|@file>', 'data for the goal, which tasks read as {{input}}')
    .option('--attach <file>', 'an image or a PDF for the goal; may be repeated', collect)
    .option('--tasks <file>', 'the tasks, for a team that declares none')
    .option('--id <id>', "the run's id; the same goal under it again joins that run")
    .option('--thread <id>', 'the conversation that the goal belongs to')
    .addOption(
      new Option('--priority <n>', 'the lowest goes first; default: 2').choices([
        '0',
        '1',
        '2',
        '3',
      ]),
    )
    .option('--workspace <dir>', 'files for the team to work on; prints the diff at the end')
    .option('--apply', 'write the changes to that directory, if the run succeeds')
    .option('--detach', 'print the id and return; needs `reeve up` or NATS_URL')
    .addOption(tokenOption())
    .action(lazily(() => import('./commands/run')));
  program
    .command('chat')
    .description('talk to the team, a goal for each message')
    .option('--thread <id>', 'the conversation to go on with; default: a new one')
    .option('--workspace <dir>', 'files for the team to work on; prints the diff of each turn')
    .option('--apply', 'write the changes of each turn that succeeds to that directory')
    .addOption(tokenOption())
    .action(lazily(() => import('./commands/chat')));
  program
    .command('answer')
    .description('answer a question, then follow its run')
    .argument('<question>', "the question's id")
    .argument('<choice>', 'one of its choices')
    .option('--note <text>', 'a remark to record with the answer')
    .option('--value <json|@file>', 'the output, for the choice `provide`')
    .addOption(tokenOption())
    .action(lazily(() => import('./commands/answer')));
  program
    .command('signal')
    .description('send a run the signal that a task waits for')
    .argument('<run>', "the run's id")
    .argument('<name>', "the signal's name")
    .option('--value <json|@file>', 'what the waiting task gets; default: null')
    .option('--id <id>', 'signals of one name and id count once; default: the value')
    .action(lazily(() => import('./commands/signal')));
  program
    .command('cancel')
    .description('stop a run, or one of its tasks')
    .argument('<run>', "the run's id")
    .option('--task <id>', 'stop only this task')
    .action(lazily(() => import('./commands/cancel')));
  program
    .command('rerun')
    .description('start a new run that reuses what still holds')
    .argument('<run>', 'the id of an ended run')
    .option(
      '--from <task>',
      'do this task again, even if its result holds; may be repeated',
      collect,
    )
    .option('--id <id>', "the new run's id; the same rerun under it again joins that run")
    .option('--plan', 'list the tasks that it would do again, and start nothing')
    .addOption(tokenOption())
    .action(lazily(() => import('./commands/rerun')));
  program
    .command('purge')
    .description('erase an ended run, and free its id')
    .argument('<run>', 'the id of an ended run')
    .action(lazily(() => import('./commands/purge')));
}

function addReadingCommands(program: Command): void {
  program.commandsGroup('Look:');
  withSearch(program.command('runs'), 'started')
    .description('list runs, newest first')
    .option('--status <status>', 'only those with this status, such as waiting')
    .addOption(limitOption())
    .action(lazily(() => import('./commands/runs')));
  program
    .command('show')
    .description("print a run's outcome so far")
    .argument('<run>', "the run's id")
    .option('--wait', 'follow the run first')
    .option('--diff', 'print only what it has changed in its workspace')
    .addOption(tokenOption())
    .action(lazily(() => import('./commands/show')));
  program
    .command('events')
    .description("print a run's log")
    .argument('<run>', "the run's id")
    .action(lazily(() => import('./commands/events')));
  program
    .command('explain')
    .description('show why each result of a run passed or failed')
    .argument('<run>', "the run's id")
    .action(lazily(() => import('./commands/explain')));
  program
    .command('transcript')
    .description("show what a run's models were sent, and what they said")
    .argument('<run>', "the run's id")
    .option('--task <id>', 'only this task, those within it, and its judges')
    .option('--full', 'print each request whole, and not only what is new in it')
    .action(lazily(() => import('./commands/transcript')));
  program
    .command('replay')
    .description("decide a run again under today's team file")
    .argument('<run>', "the run's id")
    .action(lazily(() => import('./commands/replay')));
  program
    .command('trace')
    .description("print the link to a run's trace in Jaeger")
    .argument('<run>', "the run's id")
    .action(lazily(() => import('./commands/trace')));
  withSearch(program.command('inbox'), 'asked')
    .description('list the questions that wait for a person')
    .addOption(limitOption())
    .action(lazily(() => import('./commands/inbox')));
  program
    .command('roles')
    .description('show the replicas and the queue of each role')
    .action(lazily(() => import('./commands/roles')));
  program
    .command('schedules')
    .description('show each schedule, with its next instant and its last run')
    .action(lazily(() => import('./commands/schedules')));
  program
    .command('breakers')
    .description('show the breakers of roles and models')
    .action(lazily(() => import('./commands/breakers')));
}

function addServiceCommands(program: Command): void {
  program.commandsGroup('Serve:');
  program
    .command('up')
    .description('run the bus, the supervisor and the workers')
    .addOption(portOption(0))
    .option('--scale <role=n>', 'processes for a role; may be repeated', parseScale)
    .action(lazily(() => import('./commands/up')));
  program
    .command('supervisor')
    .description('run one supervisor on the bus at NATS_URL')
    .addOption(hostOption())
    .addOption(portOption(8080))
    .option('--activate', 'go back to this team file, though a later version replaced it')
    .addOption(contenderOption())
    .action(lazily(() => import('./commands/supervisor')));
  program
    .command('worker')
    .description('run one worker on the bus at NATS_URL')
    .requiredOption('--role <role>', 'the role to serve')
    .addOption(hostOption())
    .addOption(portOption(0))
    .addOption(contenderOption())
    .action(lazily(() => import('./commands/worker')));
  program
    .command('backup')
    .description('save all that the team has stored, while it runs')
    .argument('<file>', 'the file to create')
    .action(lazily(() => import('./commands/backup')));
  program
    .command('restore')
    .description('put a backup on a bus that is empty')
    .argument('<file>', 'what `reeve backup` wrote')
    .action(lazily(() => import('./commands/restore')));
}

function addTarget(deploy: Command, name: string, description: string): Command {
  return deploy
    .command(name)
    .description(description)
    .requiredOption('--out <dir>', 'where to write')
    .option('--image <name>', "the team's image; default: reeve-TEAM:local")
    .option('--child-image <team=name>', 'the image of a team under `teams`', parseChildImage)
    .option(
      '--parent <team>',
      'a team deployed apart that starts runs here; may be repeated',
      collectTeam,
    )
    .option('--nats-url <urls>', 'use an existing NATS, and deploy none')
    .option('--public-url <url>', "the supervisor's address, for links in notices")
    .option('--otlp-endpoint <url>', 'where to send traces, by OTLP over HTTP');
}

function addDeployCommand(program: Command): void {
  const deploy = program
    .command('deploy')
    .usage('k8s|compose')
    .description('write the files that deploy the team');
  addTarget(deploy, 'k8s', 'write Kubernetes manifests')
    .option('--namespace <name>', 'an existing namespace; default: a new one')
    .option('--nats-monitor <url>', "an existing NATS's monitoring endpoint, for KEDA")
    .option('--nats-account <name>', "the team's account there", '$G')
    .option('--keda-namespace <name>', 'where KEDA runs', 'keda')
    .option('--max-replicas <n>', 'the most workers for each role', parseLimit, 10)
    .action(lazily(async () => ({ default: (await import('./commands/deploy')).kubernetes })));
  addTarget(deploy, 'compose', 'write a Docker Compose file')
    .option('--build', "build the image too; --out must hold Reeve's Dockerfile and the team")
    .action(lazily(async () => ({ default: (await import('./commands/deploy')).compose })));
}

/** The commands that can deal with the runs of a child's team, too. */
const FOR_CHILDREN =
  'answer breakers cancel events explain inbox purge rerun roles runs show signal trace transcript';

function addChildOption({ commands }: Command): void {
  const names = FOR_CHILDREN.split(' ');
  for (const command of commands.filter((one) => names.includes(one.name()))) {
    command.option('--child <name>', "act on a team that this one's child runs go to");
  }
}

export function createProgram(version: string): Command {
  const program = new Command('reeve')
    .description('Runs a team of AI agents under a supervisor that checks their evidence.')
    .option('--team <file>', 'the team file; else $REEVE_TEAM or ./team.yaml')
    .option('--json', 'print one JSON document on stdout')
    .version(version, '--version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .helpCommand(false)
    .configureHelp({ showGlobalOptions: true, subcommandTerm: termOf })
    // These messages repeat what was typed, so they go out the way that all other text does.
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  addTeamCommands(program);
  addRunCommands(program);
  addReadingCommands(program);
  addServiceCommands(program);
  addDeployCommand(program);
  addChildOption(program);
  return program;
}
