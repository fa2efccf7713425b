import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { checkSeal, writeSeal } from '../../../src/platform/state/seal';
import { openStateFolder } from '../../../src/platform/state/state-folder';
import { MAX_STORED_KEY_BYTES, type Entry, type KeyValueFile } from '../../../src/ports/key-value-store';
import { Program } from '../../interop/peers/program';
import { recordingLogger } from '../../support/recording-logger';
import { temporaryFolder } from '../../support/temporary-folder';

const ENTRIES = Array.from({ length: 2000 }, (_, index): Entry => [String(index).padStart(4, '0'), 'v'.repeat(50)]);

async function open(path = temporaryFolder()) {
  const logger = recordingLogger();
  const folder = await openStateFolder(path, logger);
  onTestFinished(() => folder.close());
  const file = await folder.open('0_0', 'counts');
  const [data, seal] = ['mdb', 'checkpoint'].map((extension) => join(path, '0_0', `counts.${extension}`));
  return { path, logger, folder, file, data, seal };
}

async function closedStore() {
  const store = await open();
  await store.file.write(ENTRIES, '7');
  await store.folder.close();
  return store;
}

const entriesOf = (file: KeyValueFile) => file.scan('', '\xff\xff', Infinity, false);

function overwrite(path: string, start: number, end?: number) {
  writeFileSync(path, readFileSync(path).fill(0x5a, start, end));
}

test('any bytes, the longest key and a large value are there after reopening', async () => {
  const { path, folder, file } = await open();
  const longest = 'k'.repeat(MAX_STORED_KEY_BYTES);
  const entries: Entry[] = [
    ['\0', ''],
    ['\0\0', '\0\x80\xff'],
    [longest, '\xe9'.repeat(3_000_000)],
    ['\xff', 'last'],
  ];
  await file.write(entries, 'a "checkpoint"\nwith ü');
  await folder.close();

  const { file: again, logger } = await open(path);

  expect(again.checkpoint).toBe('a "checkpoint"\nwith ü');
  expect(entries.map(([key]) => [key, again.get(key)])).toEqual(entries);
  expect(entriesOf(again)).toEqual(entries);
  const keysOf = (from: string, to: string, isReverse: boolean) =>
    again.scan(from, to, 1, isReverse).map(([key]) => key);
  expect(keysOf(`${longest}\0`, '\xff\xff', false)).toEqual(['\xff']);
  expect(keysOf('', `${longest}\0`, true)).toEqual([longest]);
  expect(keysOf('', longest, true)).toEqual(['\0\0']);
  expect(keysOf('', '\0\0', true)).toEqual(['\0']);
  expect(logger.entries).toEqual([]);
});

test('a long write lets other work run, and a close waits for it', async () => {
  const { path, folder, file } = await open();
  const writing = file.write(ENTRIES, '7');
  while (file.get('0000') === undefined) await new Promise(setImmediate);
  expect([file.get('1999'), file.checkpoint]).toEqual([undefined, undefined]);

  await Promise.all([folder.close(), writing]);

  expect(() => file.get('0000')).toThrow(/counts.mdb is closed/);
  expect(entriesOf((await open(path)).file)).toEqual(ENTRIES);
});

test('clearing a store and removing a task last, and leave other folders alone', async () => {
  const { path, folder, file } = await open((await closedStore()).path);
  mkdirSync(join(path, 'lost+found'));
  await (await folder.open('0_1', 'counts')).close();
  expect(folder.taskIds().sort()).toEqual(['0_0', '0_1']);

  await file.clear();
  await folder.remove('0_1');
  expect([file.checkpoint, entriesOf(file)]).toEqual([undefined, []]);
  await folder.close();

  const again = await open(path);
  expect([again.file.checkpoint, entriesOf(again.file), again.folder.taskIds()]).toEqual([undefined, [], ['0_0']]);
});

test('a second instance in this process is refused until the first closes', async () => {
  const { path, folder } = await open();

  await expect(open(path)).rejects.toMatchObject({ fault: 'locked', message: expect.stringContaining(path) });
  await folder.close();
  await open(path);
});

test('a process killed during a write leaves no lock, and the old checkpoint with every key', async () => {
  const path = temporaryFolder();
  const script = fileURLToPath(new URL('stalled-writer.ts', import.meta.url));
  const writer = new Program(process.execPath, ['--import', 'tsx', script, path]);
  onTestFinished(async () => void (await writer.end('SIGKILL')));
  await Promise.race([once(writer.child.stdout, 'data'), writer.ended]);
  expect(writer.log).toContain('halfway');
  await expect(open(path)).rejects.toMatchObject({ fault: 'locked' });

  await writer.end('SIGKILL');
  const { file, logger } = await open(path);

  expect([file.checkpoint, file.get('0000'), file.get('4999')]).toEqual(['old', 'new', 'old']);
  expect(entriesOf(file)).toHaveLength(5000);
  expect(logger.entries).toEqual([]);
}, 60_000);

test('a newer format is refused, and left as it is', async () => {
  const { path } = await closedStore();
  writeFileSync(join(path, '.format-2'), '');
  const before = readdirSync(path, { recursive: true });

  await expect(open(path)).rejects.toMatchObject({
    fault: 'newer-format',
    message: expect.stringMatching(/has format 2, and this Millrace reads up to 1. Upgrade/),
  });
  expect(readdirSync(path, { recursive: true })).toEqual(before);
});

test('a path that is no folder is refused by name', async () => {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, '');

  await expect(open(path)).rejects.toMatchObject({ fault: 'unusable', message: expect.stringContaining(path) });
});

test('a write that fails halfway gives no checkpoint, then or later', async () => {
  const { path, folder, file } = await open((await closedStore()).path);

  await expect(file.write([...ENTRIES, ['k'.repeat(3000), '']], '8')).rejects.toMatchObject({ fault: 'unusable' });
  await expect(file.write([], '9')).rejects.toMatchObject({ fault: 'unusable' });
  await folder.close();

  const again = (await open(path)).file;
  expect([again.checkpoint, entriesOf(again)]).toEqual([undefined, []]);
});

test('a file that has grown, shrunk and reused its pages is not taken for damaged', async () => {
  const path = temporaryFolder();
  for (let round = 0; round < 8; round++) {
    const { folder, file, logger } = await open(path);
    expect([logger.entries, file.checkpoint]).toEqual([[], round === 0 ? undefined : String(round - 1)]);
    const valueAt = (index: number) =>
      round % 4 === 3 || index % 3 === round % 3 ? null : 'v'.repeat((index * (round + 7)) % 9000);
    await file.write(
      ENTRIES.slice(0, 700).map(([key], index) => [key, valueAt(index)]),
      String(round),
    );
    await folder.close();
  }
  expect((await open(path)).file.checkpoint).toBe('7');
});

const DAMAGES: Record<string, (store: Awaited<ReturnType<typeof open>>) => unknown> = {
  'is missing': ({ data }) => rmSync(data),
  'is empty': ({ data }) => truncateSync(data, 0),
  'has lost its last page': ({ data }) => truncateSync(data, statSync(data).size - 4096),
  'is all noise': ({ data }) => overwrite(data, 0),
  'has a damaged meta page': ({ data }) => overwrite(data, 4096 + 100, 4096 + 140),
  'has noise after its meta pages': ({ data }) => overwrite(data, 8192),
  'has one damaged page': ({ data }) => {
    const start = Math.floor(readFileSync(data).indexOf('1700v') / 4096) * 4096;
    overwrite(data, start + 24, start + 512);
  },
  'has a damaged checkpoint': ({ seal }) => overwrite(seal, 24, 25),
  'has an empty checkpoint': ({ seal }) => truncateSync(seal, 0),
  'is older than its checkpoint': async ({ path, data }) => {
    cpSync(data, `${data}.old`);
    const { file, folder } = await open(path);
    await file.write([], '8');
    await file.write([['0000', 'later']], '9');
    await folder.close();
    cpSync(`${data}.old`, data);
  },
  'was being written when the system went down': async ({ seal, data }) =>
    writeSeal(seal, { ...(await checkSeal(seal, data)).seal!, writingInBoot: 'an earlier one' }),
};

test.each(Object.keys(DAMAGES))('a store that %s is emptied, with a warning, and works again', async (name) => {
  const store = await closedStore();
  await DAMAGES[name](store);

  const { file, folder, logger } = await open(store.path);

  expect([file.checkpoint, entriesOf(file)]).toEqual([undefined, []]);
  expect(logger.entries).toMatchObject([{ level: 'warn', fields: { path: store.data } }]);
  await file.write([['k', 'v']], '1');
  await folder.close();
  expect(entriesOf((await open(store.path)).file)).toEqual([['k', 'v']]);
});
