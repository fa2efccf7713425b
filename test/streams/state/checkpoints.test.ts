import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStateFolder } from '../../../src/platform/state/state-folder';
import { silentLogger } from '../../../src/ports/logger';
import { counting, newApplication, useCluster } from '../runtime-rig';

useCluster();

/** Its changelog has three keys. Its file has a wrong fourth, and a checkpoint with these fields changed. */
async function withCheckpoint(changes: object) {
  const app = await newApplication(counting, {}, [1]);
  const first = await app.start();
  await app.send('abc');
  await app.drained();
  await first.close();
  const folder = await openStateFolder(join(app.folders[0]!, app.applicationId), silentLogger);
  const file = await folder.open('0_0', 'counts');
  await file.write([['\x01x', file.get('\x01a')!]], JSON.stringify({ ...JSON.parse(file.checkpoint!), ...changes }));
  await folder.close();
  return app;
}

test.for([
  { name: 'is recent', changes: { offsets: { 0: 1 } }, keys: 'abcx', reasons: [] },
  { name: 'is old, and lacks nothing', changes: { asOfMs: 0 }, keys: 'abcx', reasons: [] },
  { name: 'is old and behind', changes: { asOfMs: 0, offsets: { 0: 1 } }, keys: 'abc', reasons: ['so old'] },
  { name: "is past its changelog's end", changes: { offsets: { 0: 9 } }, keys: 'abc', reasons: ['offset 9'] },
])('a file whose checkpoint $name gives the keys $keys', async ({ changes, keys, reasons }) => {
  const app = await withCheckpoint(changes);
  const instance = await app.start();
  expect(Array.from(instance.keyValueStore('counts').all(), ([key]) => key).join('')).toBe(keys);
  const warnings = app.logger.entries.filter(({ level }) => level === 'warn');
  expect(warnings.map(({ fields }) => fields.reason)).toEqual(reasons.map((each) => expect.stringContaining(each)));
});

test("a newer version's checkpoint is refused", async () => {
  const app = await withCheckpoint({ version: 2 });
  await expect(app.start()).rejects.toMatchObject({ code: 'NEWER_FORMAT', message: expect.stringContaining('counts') });
});
