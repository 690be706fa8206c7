// Does by hand what a kubelet and KEDA would do with the manifests.
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { createWorkspace, objectsIn, ofKind, REFUND_DESK } from '../support/deploy-files';
import { createContainers } from './containers';

const PATIENCE = { timeout: 30_000, interval: 250 };

const workspace = createWorkspace();
let containers;
let objects;
let secrets;
let readyNodes;

function find(kind, name) {
  return ofKind(objects, kind).find(({ metadata }) => metadata.name === name);
}

function expand(text, env) {
  return text.replace(/\$\((\w+)\)/g, (reference, name) => env[name] ?? reference);
}

function environmentOf(container, podName) {
  const sources = (container.envFrom ?? []).filter(({ secretRef }) => !secretRef?.optional);
  const env = Object.assign(
    {},
    ...sources.map(({ configMapRef }) => find('ConfigMap', configMapRef.name).data),
  );
  for (const { name, value, valueFrom } of container.env) {
    if (valueFrom?.secretKeyRef) env[name] = secrets[valueFrom.secretKeyRef.key];
    else if (valueFrom?.fieldRef.fieldPath === 'metadata.name') env[name] = podName;
    else env[name] = expand(value, env);
  }
  return env;
}

function mountsOf(container, pod) {
  const mounts = { files: {}, volumes: [] };
  for (const { name, mountPath } of container.volumeMounts) {
    const { configMap } = pod.volumes.find((volume) => volume.name === name) ?? {};
    if (!configMap) {
      mounts.volumes.push(mountPath);
      continue;
    }
    for (const [file, text] of Object.entries(find('ConfigMap', configMap.name).data)) {
      mounts.files[`${mountPath}/${file}`] = text;
    }
  }
  return mounts;
}

/** Resolves once the pod has passed each of its probes. */
async function startPod(workload, podName, host = podName) {
  const pod = workload.spec.template.spec;
  const [container] = pod.containers;
  const env = environmentOf(container, podName);
  const command = [...(container.command ?? ['reeve']), ...(container.args ?? [])];
  const started = containers.start(host, {
    command: command.map((word) => expand(word, env)),
    env,
    ...mountsOf(container, pod),
  });

  for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe']) {
    const { port, path } = container[probe].httpGet;
    const { containerPort } = container.ports.find(({ name }) => name === port);
    await started.untilAnswers(containerPort, path);
  }
  return started;
}

function startReplicas(workload, count, domain = '') {
  const names = Array.from({ length: count }, (_, index) => `${workload.metadata.name}-${index}`);
  for (const name of names) containers.addHost(name + domain);
  return Promise.all(names.map((name) => startPod(workload, name, name + domain)));
}

async function monitor(host, path) {
  const reply = await fetch(containers.resolve(`http://${host}${path}`));
  return reply.json();
}

/** The endpoint's Service leads to any node that is ready. */
function hostBehind(endpoint) {
  const [, name, port] = /^([\w-]+)\.reeve-refund-desk-handlers\.svc:(\d+)$/.exec(endpoint);
  const { selector, ports, publishNotReadyAddresses } = find('Service', name).spec;
  expect(ofKind(objects, 'StatefulSet')[0].spec.template.metadata.labels).toMatchObject(selector);
  expect(ports).toContainEqual(expect.objectContaining({ port: Number(port) }));
  expect(publishNotReadyAddresses).toBeUndefined();
  return `${readyNodes[0].host}:${port}`;
}

async function consumerAt(endpoint, { account, stream, consumer }) {
  const query = new URLSearchParams({ acc: account, consumers: 'true', config: 'true' });
  const { account_details: accounts } = await monitor(endpoint, `/jsz?${query}`);
  return accounts
    .find(({ name }) => name === account)
    .stream_detail.find(({ name }) => name === stream)
    .consumer_detail.find(({ name }) => name === consumer);
}

/**
 * KEDA's search for the consumer's leader: it asks each advertised node in turn, at the endpoint's
 * port, and fails at the first that does not answer.
 */
async function lagOf(scaler) {
  const { metadata } = scaler.spec.triggers[0];
  const entry = hostBehind(metadata.natsServerMonitoringEndpoint);
  const { connect_urls: advertised } = await monitor(entry, '/varz');
  for (const address of advertised) {
    const node = `${address.split(':')[0]}:${entry.split(':')[1]}`;
    const { server_name: name } = await monitor(node, '/varz');
    const consumer = await consumerAt(node, metadata);
    if (consumer.cluster.leader === name) return consumer.num_pending + consumer.num_ack_pending;
  }
  throw new Error(`No node leads ${metadata.consumer}.`);
}

/** Lags are not compared, since a takeover sends an assignment again that no worker has claimed. */
async function rolesWithWork() {
  const scalers = ofKind(objects, 'ScaledObject');
  const roles = scalers.map(async (scaler) => {
    const { args } = find('Deployment', scaler.spec.scaleTargetRef.name).spec.template.spec
      .containers[0];
    return (await lagOf(scaler)) === 0 ? [] : args[args.indexOf('--role') + 1];
  });
  return (await Promise.all(roles)).flat().sort();
}

function untilWorkFor(roles) {
  return vi.waitFor(async () => expect(await rolesWithWork()).toEqual(roles), PATIENCE);
}

async function asClient(...args) {
  const { NATS_URL } = find('ConfigMap', 'refund-desk-handlers-variables').data;
  const result = await containers.asClient(NATS_URL, secrets, args);
  expect(result.code, result.stderr).toBe(0);
  return result.json();
}

beforeAll(async () => {
  await workspace.deploy('k8s', REFUND_DESK, 'k8s');
  objects = workspace.objects('k8s');
  secrets = workspace.secrets('k8s');
  containers = await createContainers(workspace);

  const [nats] = ofKind(objects, 'StatefulSet');
  const [{ namespace }] = objectsIn(workspace.read('k8s/kustomization.yaml'));
  const { name } = find('Service', nats.spec.serviceName).metadata;
  readyNodes = await startReplicas(nats, nats.spec.replicas, `.${name}.${namespace}.svc`);
  const supervisor = find('Deployment', 'refund-desk-handlers-supervisor');
  await startReplicas(supervisor, supervisor.spec.replicas);
});

afterAll(async () => {
  await containers?.stop();
  workspace.remove();
});

it('forms a cluster of three that syncs each write, and whose account fills before a node does', async () => {
  const { metadata } = ofKind(objects, 'ScaledObject')[0].spec.triggers[0];
  const node = hostBehind(metadata.natsServerMonitoringEndpoint);
  const server = await monitor(node, '/varz');
  expect(server.jetstream.config).toMatchObject({ sync_always: true, max_storage: 9 * 2 ** 30 });
  expect(server.auth_required).toBe(true);
  const { account_details: accounts } = await monitor(node, `/jsz?acc=${metadata.account}`);
  expect(accounts).toMatchObject([{ reserved_storage: 3 * 8 * 2 ** 30 }]);
  expect(server.connect_urls).toHaveLength(3);

  // A node may not have learnt of the new consumer's leader yet.
  await vi.waitFor(async () => {
    const { leader, replicas } = (await consumerAt(node, metadata)).cluster;
    expect(leader).toBeDefined();
    expect(replicas).toHaveLength(2);
  }, PATIENCE);
});

it('shows each scaler the work of its role, also with a node down, and completes a goal from zero workers', async () => {
  await untilWorkFor([]);
  const input = JSON.stringify({ orderId: 'A-1001' });
  const { runId } = await asClient('run', 'Settle this claim', '--input', input, '--detach');
  await untilWorkFor(['investigator', 'reviewer']);
  await readyNodes.shift().kill();

  for (const roles of [['investigator', 'reviewer'], ['cashier'], ['drafter']]) {
    await untilWorkFor(roles);
    const deployments = roles.map((role) =>
      find('Deployment', `refund-desk-handlers-role-${role}`),
    );
    await Promise.all(deployments.map((deployment) => startReplicas(deployment, 1)));
  }

  const outcome = await asClient('show', runId, '--wait');
  expect(outcome).toMatchObject({ status: 'succeeded', output: { refunded: 48.5 } });
  expect(outcome.tasks.filter(({ attempts }) => attempts > 1)).toEqual([]);
  await untilWorkFor([]);

  const logs = containers.logs();
  expect(logs).not.toMatch(/violation/i);
  for (const password of Object.values(secrets)) expect(logs).not.toContain(password);
});
