import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { isAbsolute, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fixture, folderWith } from '../libs/importers/src/test/importing';
import { inMemory } from './support/in-memory';
import { block, promptOf } from './support/led-team';
import { warmReeve } from './support/warm';
import { calling, saying, startModel, toolCall } from 'reeve/testing';

/** Imports a fixture. What was written then runs with nothing but a model's settings. */
async function imported(path, script) {
  const cwd = folderWith();
  const model = await startModel(script);
  onTestFinished(model.stop);
  const source = isAbsolute(path) ? path : fixture(path);
  const importing = await warmReeve(['import', source, '--out', '.'], { cwd });
  expect(importing.code, importing.stderr).toBe(0);

  const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'any', REEVE_MODEL: 'scripted' };
  const team = await inMemory({ onTestFinished }, join(cwd, 'team.yaml'), undefined, env);
  return { team, requests: model.requests };
}

async function importAndRun(path, script) {
  const { team, requests } = await imported(path, script);
  const outcome = await team.run({ goal: 'Do the work' });
  expect(outcome.status, outcome.reason).toBe('succeeded');
  return { outcome, requests };
}

test('the losses are on stderr, in the JSON and in the file', async () => {
  const cwd = folderWith();
  const result = await warmReeve(['import', fixture('cuga'), '--out', 'a/b', '--json'], { cwd });
  expect(result.json()).toMatchObject({
    system: 'CUGA',
    team: 'library',
    roles: ['catalogue', 'coordinator'],
    warnings: expect.arrayContaining([
      { file: 'settings.toml', key: 'telemetry', message: 'Not carried over.' },
    ]),
  });
  expect(result.stderr).toContain('settings.toml: telemetry');
  expect(readFileSync(result.json().file, 'utf8')).toMatch(/^# +settings\.toml: telemetry$/m);
  expect(existsSync(join(cwd, 'a/b/.reeve'))).toBe(false);
});

test('nothing is written over a file, through a link, or for a wrong file', async () => {
  const cwd = folderWith({ 'taken/team.yaml': 'mine', 'linked/notes.json': {} });
  symlinkSync(join(cwd, 'elsewhere'), join(cwd, 'linked/team.yaml'));

  for (const out of ['taken', 'linked']) {
    const { code, stderr } = await warmReeve(['import', fixture('cuga'), '--out', out], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringContaining('team.yaml exists')]);
  }
  expect((await warmReeve(['import', 'linked/notes.json', '--out', 'new'], { cwd })).code).toBe(2);
  expect(readFileSync(join(cwd, 'taken/team.yaml'), 'utf8')).toBe('mine');
  expect(['elsewhere', 'new'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});

test('a team from CUGA runs', async () => {
  const { outcome, requests } = await importAndRun('cuga', (request) => {
    if (request.system.includes('Look titles up.')) return saying('Shelf 12.');
    if (promptOf(request).includes('Shelf 12.')) return saying('It is on shelf 12.');
    return block("print(await delegate_to_catalogue('Find the atlas'));");
  });
  expect(outcome.answer).toBe('It is on shelf 12.');
  expect(requests[0].system).toContain('Ask the catalogue before you promise a book.');
  expect(requests[1].system).toContain('as ${amount}, never as {{amount}}.');
});

test('a team from TSUKA runs', async () => {
  const { outcome, requests } = await importAndRun('tsuka/teams/newsletter.json', ({ system }) => {
    const summary = system.includes('You are Fern.') ? 'Sow beens.' : 'Sow beans.';
    return calling(toolCall('report_status', { status: 'completed', summary }));
  });
  expect(outcome.answer).toBe('Sow beans.');
  expect(requests[0].system).toContain('Explain how plants grow.\n\nWrite as to a neighbour.');
  expect(promptOf(requests[1])).toContain('Sow beens.');
});

test('a team from teff runs', async () => {
  const { outcome, requests } = await importAndRun('teff/graph.yaml', ({ system }) => {
    if (system.includes('Write the recipe.')) return saying('Flour and water.');
    return saying(system.includes('Price it.') ? 'Three euros.' : 'baker');
  });
  expect(outcome.answer).toBe('Three euros.');
  expect(requests).toHaveLength(3);
  expect(requests[2].brief).toContain('Flour and water.');
});

test("nothing after teff's interrupt runs until a person approves", async () => {
  const { team, requests } = await imported('teff/approval.yaml', ({ system }) =>
    saying(system.includes('Read the invoice.') ? 'It is 40.' : 'It is sound.'),
  );
  const outcome = await team.run({ goal: 'Do the work' });
  expect(outcome.status, outcome.reason).toBe('needs_human');
  const briefTo = (words) => requests.find(({ system }) => system.includes(words))?.brief;
  expect(outcome.questions).toMatchObject([{ text: expect.stringMatching(/^Pay it.*sound/) }]);
  expect(briefTo('Check {invoice}')).toContain('It is 40.');
  expect(briefTo('Pay by')).toBeUndefined();

  const approved = await team.answer(outcome, 'approve');
  expect(approved.status, approved.reason).toBe('succeeded');
  expect(briefTo('Pay by')).toContain('It is sound.');
});

test('a team from aipartnerupflow runs', async () => {
  const weather = createServer((_, response) => response.end('Nine degrees.'));
  await once(weather.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void weather.close());
  const tree = readFileSync(fixture('aipartnerupflow/forecast.json'), 'utf8').replace(
    'https://weather.example.com',
    `http://127.0.0.1:${weather.address().port}`,
  );

  const folder = folderWith({ 'forecast.json': tree });
  const { outcome, requests } = await importAndRun(folder, () => saying('Take a coat.'));
  expect(outcome.answer).toBe('Take a coat.');
  expect(requests[0].brief).toContain('Nine degrees.');
  expect(requests[0].brief).toContain('Keep {{town}} and ${HOME} as they are.');
});
