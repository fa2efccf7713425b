import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../../support/temporary-folder';
import { CACHE_FOLDER, cachedFolder } from './cache';
import { run } from './program';

test('a missing toolchain is a failure that says what to install', async () => {
  const emptyPath = { env: { PATH: temporaryFolder() } };

  await expect(run('mvn', ['--version'], emptyPath)).rejects.toThrow(/not installed[^]*install Maven/);
});

test('callers that fetch a peer at once get one whole copy, which lasts until its pin changes', async () => {
  const name = randomUUID();
  const entries = async () => (await readdir(CACHE_FOLDER)).filter((entry) => entry.startsWith(name));
  onTestFinished(async () => {
    for (const entry of await entries()) await rm(join(CACHE_FOLDER, entry), { recursive: true });
  });
  const pin = join(temporaryFolder(), 'pin');
  const fetch = (content: string) => cachedFolder(name, [pin], (draft) => writeFile(join(draft, 'peer'), content));
  const contentOf = (folder: string) => readFile(join(folder, 'peer'), 'utf8');
  await writeFile(pin, '1.0');

  await expect(cachedFolder(name, [pin], () => Promise.reject(new Error('no registry')))).rejects.toThrow(
    'no registry',
  );
  const [first, second] = await Promise.all([fetch('old'), fetch('old')]);

  expect(second).toBe(first);
  expect(await entries()).toEqual([basename(first)]);
  expect(await contentOf(await fetch('again'))).toBe('old');
  await writeFile(pin, '2.0');
  expect(await contentOf(await fetch('new'))).toBe('new');
});
