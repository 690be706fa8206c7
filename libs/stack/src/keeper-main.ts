// The process that owns a team's local stack. A command starts it as the leader of a new process
// group, in the stack's directory, with the path of nats-server and the team's name as arguments.
import { messageOf } from '@reeve/contracts';
import { type DirectoryLock, lockDirectory } from './lock';
import { Keeper } from './keeper';
import { LOG_FILE, LogFile } from './log-file';
import type { LaunchReport } from './protocol';
import { startWatchdog } from './watchdog';

function keep([natsServer = '', team = '']: string[], { server, descriptor }: DirectoryLock): void {
  const log = new LogFile(LOG_FILE);
  process.on('uncaughtExceptionMonitor', (error) => log.write(error.stack ?? error.message));
  const dismissWatchdog = startWatchdog();

  const keeper = new Keeper({
    team,
    natsServer,
    lockDescriptor: descriptor,
    log,
    async onEnded() {
      await dismissWatchdog();
      server.close();
      // Ends this process together with anything that a service left running.
      process.kill(-process.pid, 'SIGKILL');
    },
  });

  server.on('connection', (socket) => keeper.accept(socket));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void keeper.end());
  if (process.connected) process.once('disconnect', () => keeper.starterLetGo());
  else keeper.starterLetGo();
}

/** Resolves even if the command is gone. */
function report(message: LaunchReport): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

try {
  const lock = await lockDirectory();
  if (lock) keep(process.argv.slice(2), lock);
  await report({});
} catch (error) {
  await report({ failure: messageOf(error) });
  process.exit(1);
}
