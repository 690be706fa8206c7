import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CURRENT, FORMATS, openArchive, pathIn, readJson } from './archive';
import { compileConsumer, runConsumer } from './consumer';
import { SURFACE_FILE, surfaceOf } from './surface';

const ONLY_ADD =
  'These lines of surface.txt no longer hold. A later version may add to the public surface, and never remove or change a part of it. See docs/compatibility.md';

test.concurrent('all of the released surface is still there', async ({ onTestFinished }) => {
  const archive = await openArchive(CURRENT);
  onTestFinished(() => archive.stop());
  await archive.startSupervisor();
  await archive.startWorker('clerk');

  const today = new Set(await surfaceOf(archive));
  const released = readFileSync(SURFACE_FILE, 'utf8').trimEnd().split('\n');
  const lost = released.filter((line) => !today.has(line));
  expect(lost, ONLY_ADD).toEqual([]);
});

test.concurrent.for(FORMATS)('the program of %s compiles and runs', async (format, context) => {
  const project = mkdtempSync(join(tmpdir(), 'reeve-consumer-'));
  context.onTestFinished(() => rmSync(project, { recursive: true, force: true }));
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(join(import.meta.dirname, '../..'), join(project, 'node_modules/reeve'));

  expect(await compileConsumer(format, project, 'nodenext')).toBe('');
  expect(await runConsumer(project)).toEqual(readJson(pathIn(format, 'consumer.out.json')));
});
