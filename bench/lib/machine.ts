import { availableParallelism, cpus, loadavg, release, totalmem, type } from 'node:os';
import { versionOf } from '@reeve/stack';
import { reeve } from '../../test/support/reeve';
import { figure } from './markdown';
import { natsServerProgram } from './reeve';

/** The hardware and the versions, and how busy the machine already was. */
export async function describeMachine(): Promise<string> {
  const facts = [
    `${availableParallelism()} cores of ${cpus()[0]?.model}`,
    `${figure(totalmem() / 1e9)} GB`,
    `${type()} ${release()}`,
    `load average ${figure(loadavg()[0]!)}`,
    `Reeve ${(await reeve(['--version'])).stdout.trim()}`,
    `Node ${process.versions.node}`,
    `nats-server ${await versionOf(await natsServerProgram())}`,
  ];
  return facts.join(', ');
}
