import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { openStateFolder } from '../../../src/platform/state/state-folder';
import type { Entry, KeyValueFile } from '../../../src/ports/key-value-store';
import { silentLogger } from '../../../src/ports/logger';
import { ByteStore } from '../../../src/streams/state/byte-store';
import { encodeTime } from '../../../src/streams/state/byte-strings';
import { DATA, endOf, TIME_ORDER, timeOrderKeyOf, windowPrefix } from '../../../src/streams/state/key-spaces';
import { temporaryFolder } from '../../support/temporary-folder';

/** In order. Some are prefixes of others, and there are enough for several pages of a scan. */
const KEYS = Array.from({ length: 50 }, (_, index) => DATA + String.fromCharCode(index * 5)).flatMap((stem) => [
  stem,
  `${stem}\0`,
  `${stem}\xff`,
]);
const place = fc.nat(KEYS.length - 1);

const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant('put'),
      first: place,
      count: fc.oneof(fc.constant(1), fc.nat(KEYS.length)),
      value: fc.option(fc.constantFrom('', 'a', '\0\xff', 'long'.repeat(30)), { freq: 3 }),
    }),
  },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('scan'), from: place, to: place, isReverse: fc.boolean() }) },
  { weight: 5, arbitrary: fc.record({ kind: fc.constant('read'), count: fc.nat(25) }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom('commit', 'checkpoint', 'checkpoint', 'crash') }) },
);
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

interface OpenScan {
  readonly entries: Iterator<Entry, void>;
  /** The keys that it has yet to pass, in its order. */
  ahead: string[];
  /** It may miss these, which were absent at some time since it began. */
  readonly optional: Set<string>;
}

async function play(steps: Step[], openFile: () => Promise<KeyValueFile | undefined>) {
  let file = await openFile();
  let store = new ByteStore('changelog', false, file);
  let model = new Map<string, string>();
  let committed = new Map(model);
  const changelog: ReturnType<ByteStore['takeUnlogged']> = [];
  let scan: OpenScan | undefined;

  for (const step of steps) {
    if (step.kind === 'put') {
      for (const key of KEYS.slice(step.first, step.first + step.count)) {
        store.put(key, step.value);
        if (step.value !== null) model.set(key, step.value);
        else if (model.delete(key)) scan?.optional.add(key);
      }
    } else if (step.kind === 'scan') {
      const [from, to] = [Math.min(step.from, step.to), Math.max(step.from, step.to)];
      const ahead = step.isReverse ? KEYS.slice(from, to).reverse() : KEYS.slice(from, to);
      const optional = new Set(KEYS.filter((key) => !model.has(key)));
      scan = { entries: store.scan(KEYS[from], KEYS[to], step.isReverse), ahead, optional };
    } else if (step.kind === 'read') {
      for (let count = 0; scan && count < step.count; count++) {
        const entry: Entry | void = scan.entries.next().value;
        const index: number = entry ? scan.ahead.indexOf(entry[0]) : scan.ahead.length;
        expect(index).toBeGreaterThanOrEqual(0);
        expect(scan.ahead.slice(0, index).filter((key) => !scan!.optional.has(key))).toEqual([]);
        if (entry) expect(entry[1]).toBe(model.get(entry[0]));
        scan = entry ? { ...scan, ahead: scan.ahead.slice(index + 1) } : undefined;
      }
    } else if (step.kind === 'crash') {
      await file?.close();
      file = await openFile();
      store = new ByteStore('changelog', false, file);
      for (const [key, value] of changelog.slice(Number(file?.checkpoint ?? 0))) store.restore(key, value);
      model = new Map(committed);
      scan = undefined;
    } else {
      while (store.unloggedBytes > 0) changelog.push(...store.takeUnlogged(40));
      committed = new Map(model);
      if (step.kind === 'checkpoint') await store.checkpoint(String(changelog.length));
    }
    expect(KEYS.filter((key) => store.get(key) !== model.get(key))).toEqual([]);
  }
  const all = KEYS.filter((key) => model.has(key)).map((key) => [key, model.get(key)]);
  expect([...store.scan(DATA, endOf(DATA))]).toEqual(all);
  expect([...store.scan(DATA, endOf(DATA), true)]).toEqual(all.toReversed());
  await file?.close();
}

async function newFolder() {
  const folder = await openStateFolder(temporaryFolder(), silentLogger);
  onTestFinished(() => folder.close());
  return folder;
}

const histories = fc.array(step, { maxLength: 40, size: 'max' });

test('a store in memory agrees with a map through scans, commits and restores', async () => {
  await fc.assert(fc.asyncProperty(histories, (steps) => play(steps, async () => undefined)));
});

test('a store on disk agrees with a map through scans, checkpoints and reopening', async () => {
  const folder = await newFolder();
  let count = 0;
  const property = fc.asyncProperty(histories, (steps) => {
    const name = `store${count++}`;
    return play(steps, () => folder.open('0_0', name));
  });
  await fc.assert(property, { numRuns: 50 });
}, 60_000);

test("a window's place in time order comes and goes with it, on disk too, and is not logged", async () => {
  const file = await (await newFolder()).open('0_0', 'windows');
  const store = new ByteStore('changelog', true, file);
  const [early, late] = [10, 20].map((end) => windowPrefix('k') + encodeTime(end) + encodeTime(end - 10));
  const storedKeys = () => file.scan(DATA, endOf(TIME_ORDER), 10, false).map(([key]) => key);

  for (const key of [late, early, early]) store.put(key, 'v');
  expect(store.takeUnlogged().map(([key]) => key)).toEqual([late, early]);
  await store.checkpoint('2');
  expect(storedKeys()).toEqual([early, late, timeOrderKeyOf(early), timeOrderKeyOf(late)]);

  store.put(early, null);
  expect(store.takeUnlogged()).toEqual([[early, null]]);
  await store.checkpoint('3');
  expect(storedKeys()).toEqual([late, timeOrderKeyOf(late)]);
  expect(store.cachedBytes).toBe(0);
});

test('a changelog record in an unknown format is refused', () => {
  expect(() => new ByteStore('app-counts-changelog', false).restore('\x09key', 'v')).toThrow(
    /app-counts-changelog has a record that a newer Millrace/,
  );
});
