// A deployment, and the means to watch it from outside: its module's notes and a plain NATS client.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { connect } from 'nats';
import { deploy } from '../support/deployment';
import { onlookerOf } from './onlooker';

export { eventually } from './onlooker';

/** For teams whose breakers are not the subject. */
export const NO_BREAKER = { failures: 1000 };

/** Takes the options of `deploy`. */
export async function stage(options) {
  const deployment = await deploy(options);
  const connection = await connect({
    servers: deployment.nats.url,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 100,
  });
  const manager = await connection.jetstreamManager();

  async function stored(stream, subject) {
    const records = [];
    for (let seq = 1; ;) {
      const query = JSON.stringify({ seq, next_by_subj: `reeve.test.${subject}` });
      const reply = await connection.request(`$JS.API.STREAM.MSG.GET.reeve_test_${stream}`, query, {
        timeout: 30_000,
      });
      const { message } = reply.json();
      if (!message) return records;
      records.push(JSON.parse(Buffer.from(message.data, 'base64').toString()));
      seq = message.seq + 1;
    }
  }

  function consumer(queue) {
    return manager.consumers.info(`reeve_test_${queue}`, `reeve_test_${queue}`);
  }

  return {
    ...deployment,
    connection,
    consumer,
    ...onlookerOf(deployment),

    journal: async (role, runId, number = 1) =>
      (await stored(`journal_${role}`, `journal.${role}.${runId}.${number}`)).flat(),
    storedOutcomes: (runId = '*') => stored('outcomes', `stored.outcomes.${runId}`),
    /** What an autoscaler reads. */
    async backlog(queue) {
      const info = await consumer(queue);
      return info.num_pending + info.num_ack_pending;
    },
    /** A list that grows with what a plain subscriber hears. */
    async listen(subject, onMessage?) {
      const heard = [];
      connection.subscribe(`reeve.test.${subject}`, {
        callback(_error, message) {
          heard.push(message.json());
          onMessage?.(heard.at(-1), message.subject);
        },
      });
      await connection.flush();
      return heard;
    },

    async stop() {
      await connection.close();
      await deployment.stop();
    },
  };
}

/** A stage that ends with its test. */
export async function stageFor({ onTestFinished }, options) {
  const team = await stage(options);
  onTestFinished(team.stop);
  return team;
}

/** Takes JSON posts on loopback until its test ends. `statusFor(body)` may take for ever. */
export async function receiverFor({ onTestFinished }, statusFor?) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    // A sender that was killed in mid-post has said nothing.
    if (body === undefined) return;
    posts.push({ path: request.url, body });
    response.writeHead((await statusFor?.(body)) ?? 200, { 'content-type': 'application/json' });
    response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, posts };
}

export function ofType(records, type) {
  return records.filter((record) => record.type === type);
}

/** Each task's state, by its id. */
export function statesOf({ tasks }) {
  return Object.fromEntries(tasks.map(({ id, state }) => [id, state]));
}
