import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { CURRENT, FORMATS, openArchive, pathIn, readJson } from './archive';
import { compileConsumers, runConsumer } from './consumer';
import { schemaLines } from './schema-lines';
import { surfaceOf } from './surface';
import { BREAKS, lostLines, readSurface } from './surface-file';

test.concurrent('no part of the surface is lost by accident', async ({ onTestFinished }) => {
  const archive = await openArchive(CURRENT, { cold: true });
  onTestFinished(() => archive.stop());
  await archive.startSupervisor();
  await archive.startWorker('clerk');

  expect(lostLines(readSurface(), await surfaceOf(archive)), BREAKS).toEqual([]);
});

const text = z.string();

test.each([
  ['read', 'may gain an optional key', { a: text }, { a: text, b: text.optional() }, true],
  ['read', 'may stop needing a key', { a: text }, { a: text.optional() }, true],
  ['read', 'may not come to need a key', { a: text.optional() }, { a: text }, false],
  ['read', 'may not need a new key', { a: text }, { a: text, b: text }, false],
  ['given', 'may gain a key', { a: text }, { a: text, b: text }, true],
  ['given', 'may not come to lack a key', { a: text }, { a: text.optional() }, false],
])('a value that is %s %s', (use, _, before, after, holds) => {
  const linesOf = (shape) => schemaLines(z.toJSONSchema(z.object(shape)), 'value', use);
  expect(lostLines(linesOf(before), linesOf(after)).length === 0).toBe(holds);
});

describe('the program of', () => {
  let project;
  afterAll(() => rmSync(project, { recursive: true, force: true }));
  beforeAll(async () => {
    project = mkdtempSync(join(tmpdir(), 'reeve-consumer-'));
    mkdirSync(join(project, 'node_modules'));
    symlinkSync(join(import.meta.dirname, '../..'), join(project, 'node_modules/reeve'));
    expect(await compileConsumers(FORMATS, project, 'nodenext')).toBe('');
  });

  test.concurrent.for(FORMATS)('%s compiles and runs', async (format) => {
    expect(await runConsumer(format, project)).toEqual(
      readJson(pathIn(format, 'consumer.out.json')),
    );
  });
});
