import { Bus } from '@reeve/bus';
import { Client } from '@reeve/client';
import { systemClock } from '@reeve/contracts';
import { expect, test } from 'vitest';
import { teamOf } from '../../../../libs/engine/src/test/history';
import { Host } from '../../../../test/simulator/host';
import { MemoryServer } from '../../../../test/simulator/memory-server';
import { CALM, MemoryWire } from '../../../../test/simulator/memory-wire';
import { openRun } from './intake';
import { RunLog } from './run-log';

test('a goal on which the engine throws fails, and is not tried for ever', async () => {
  // No loader lets this team through: its task has no such role.
  const team = teamOf({ tasks: [{ id: 'work', role: 'absent' }] });
  const wire = new MemoryWire(new MemoryServer(systemClock), new Host('test', systemClock), CALM);
  const bus = new Bus(wire, team.name, systemClock);
  await bus.declare([]);
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const context = { bus, logger, versions: { active: { version: 'v1', team } } };

  const source = { queue: 'goals', message: 1, delivery: 1 };
  await openRun(
    context,
    new RunLog(context, 'run'),
    { runId: 'run', goal: { goal: 'Go' } },
    source,
  );

  expect(await new Client(bus).outcome('run')).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('role absent'),
  });
});
