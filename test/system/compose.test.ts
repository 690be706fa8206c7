import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { AWKWARD_TEAM, createWorkspace, REFUND_DESK, ROOT } from '../support/deploy-files';
import { createContainers } from './containers';
import { toolPath } from './tools';

const CHECKED_IN = join(ROOT, 'docker-compose.yml');
const workspace = createWorkspace();

function config(file, secrets, ...args) {
  const command = ['-f', file, '--env-file', secrets, 'config', ...args];
  return spawnSync(toolPath('docker-compose'), command, { encoding: 'utf8', env: {} });
}

function servicesOf(file, secrets) {
  const { status, stdout, stderr } = config(file, secrets, '--format', 'json');
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout).services;
}

beforeAll(() => workspace.deploy('compose', REFUND_DESK, '.', ['--build']));
afterAll(() => workspace.remove());

it('accepts the checked-in file, once there are passwords', () => {
  expect(config(CHECKED_IN, workspace.path('.env'), '-q')).toMatchObject({ status: 0, stderr: '' });

  const { status, stderr } = config(CHECKED_IN, '/dev/null', '-q');
  expect(status).not.toBe(0);
  expect(stderr).toContain('Run reeve deploy compose');
});

it('publishes ports on loopback only, and none that would stop --scale', () => {
  const services = Object.entries(servicesOf(CHECKED_IN, workspace.path('.env')));
  const published = services.flatMap(([name, { ports = [] }]) =>
    ports.map((port) => `${name} ${port.host_ip}:${port.published || 'any'}`),
  );
  expect(published.sort()).toEqual([
    'jaeger 127.0.0.1:16686',
    'nats 127.0.0.1:4222',
    'supervisor 127.0.0.1:any',
  ]);
  expect(services.filter(([, service]) => service.container_name)).toEqual([]);
});

it('accepts a team with awkward names, on an existing NATS and collector', async () => {
  const args = ['--nats-url', 'nats://bus.test:4222', '--otlp-endpoint', 'http://traces.test'];
  await workspace.deploy('compose', AWKWARD_TEAM, 'awkward', args);
  const { supervisor, ...workers } = servicesOf(
    workspace.path('awkward/docker-compose.yml'),
    workspace.path('awkward/.env'),
  );
  expect(supervisor.command[0]).toBe('supervisor');
  const roles = Object.values(workers).map(({ command }) => command[2]);
  expect(roles.sort()).toEqual(Object.keys(AWKWARD_TEAM.roles).sort());
});

it("completes a goal with the file's own commands, environment and NATS configuration", async () => {
  const { nats, jaeger, ...services } = servicesOf(CHECKED_IN, workspace.path('.env'));
  expect(jaeger).toBeDefined();
  const containers = await createContainers(workspace);
  onTestFinished(() => containers.stop());
  // Nothing listens there, which must not hinder a run.
  containers.addHost('jaeger');

  async function start(name, { environment, healthcheck }, container) {
    const [, port, path] = /127\.0\.0\.1:(\d+)(\/\w+)/.exec(healthcheck.test.at(-1));
    await containers.start(name, { env: environment, ...container }).untilAnswers(port, path);
  }

  const [configFile, store] = nats.volumes;
  await start('nats', nats, {
    command: nats.command,
    files: { [configFile.target]: readFileSync(configFile.source, 'utf8') },
    volumes: [store.target],
  });
  await Promise.all(
    Object.entries(services).map(([name, service]) => {
      const volumes = service.tmpfs.map((mount) => mount.split(':')[0]);
      return start(name, service, { command: ['reeve', ...service.command], volumes });
    }),
  );

  const goal = ['run', 'Settle this claim', '--input', JSON.stringify({ orderId: 'A-1001' })];
  const result = await containers.asClient('nats://nats:4222', workspace.secrets('.'), goal);
  expect(result.code, result.stderr).toBe(0);
  expect(result.json()).toMatchObject({ status: 'succeeded', output: { refunded: 48.5 } });
});
