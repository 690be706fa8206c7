// Markers are read at the edge: by a worker, with an answer, and as a record of format 1 is opened.
import { channelsOf, stringifyJson } from '@reeve/contracts';
import { replay } from '@reeve/engine';
import { describe, expect, test } from 'vitest';
import { led } from '../libs/engine/src/test/led-history';
import { inMemory } from './support/in-memory';

const pipeline = (edit) => ({
  pattern: { type: 'pipeline', members: ['editor'] },
  roles: { editor: { handler: edit, attempts: 1, onFailure: 'escalate' } },
});
const FAILED = { stopReason: 'reported_failure', warnings: [{ code: 'text_marker' }] };

test("a marker in a handler's output is its signal", async (context) => {
  const { client } = await inMemory(
    context,
    pipeline(() => ({ output: 'No disk.\nSTATO: FALLITO' })),
  );
  expect(await client.follow(await client.submit({ goal: 'Edit' }))).toMatchObject(FAILED);
});

test('so is one in an output that a person provides', async (context) => {
  const { client } = await inMemory(
    context,
    pipeline(() => ({ status: 'failed', errors: ['No disk.'] })),
  );
  const { runId, questions } = await client.follow(await client.submit({ goal: 'Edit' }));
  await client.answer({ questionId: questions[0].id, choice: 'provide', value: 'STATUS: failed' });
  expect(await client.follow(runId)).toMatchObject(FAILED);
});

describe('format 1, which stored no translation', () => {
  async function store(bus, spec, key, records) {
    let seq = 0;
    for (const record of records) {
      const json = JSON.stringify(record, (key, value) =>
        key === 'translation' ? undefined : value,
      );
      const packet = { data: Buffer.from(json), headers: { 'Reeve-Format': '1' } };
      seq = await bus.wire.append(spec, key, seq, packet);
    }
  }

  const orchestrated = () =>
    led({ pattern: { type: 'orchestrated', members: ['finder', 'payer'], orchestrator: 'critic' } })
      .says('@route.1', 'AGENTE: @Payer')
      .says('payer', 'Paid.', { signal: { status: 'COMPLETATO' } })
      .says('@route.2', 'AGENTE: @nobody', { signal: { agent: '@nobody now' } })
      .says('finder', '**STATO:** DA_CONTINUARE');
  const planned = () => led({}).says('@plan', 'AGENTE: @Finder — Find it\nFINE');

  test.for([
    ['signals', orchestrated],
    ['signals that a rerun took over', () => orchestrated().cancels().rerun()],
    ['a text plan', planned],
  ])('replays %s', async ([, history], context) => {
    const { bus } = await inMemory(
      context,
      pipeline(() => ({})),
    );
    const run = history();
    await store(bus, channelsOf(bus.team).runs, 'old', run.stored());

    const records = [];
    for await (const { record } of bus.runs.entries('old')) records.push(record);
    expect(stringifyJson(records)).toContain('"translation"');
    expect(replay(run.team, records).difference).toBeNull();
  });

  test('gives its signal to a result that only a journal holds', async (context) => {
    const { bus } = await inMemory(
      context,
      pipeline(() => ({})),
    );
    const { result } = planned().resultOf('finder', { output: 'VOTO: RIFIUTO' });
    const ending = { type: 'result', result, problems: [] };
    await store(bus, channelsOf(bus.team).journals('editor'), 'old.1', [ending]);

    const { value } = await bus.journals('editor').entries('old.1').next();
    expect(value.record.result.translation).toEqual({ marker: { vote: 'reject' } });
  });
});
