import { describe, expect, test } from 'vitest';
import { crc32c } from '../../../src/platform/checksum';
import { systemCompression } from '../../../src/platform/compression/compression';
import { withPayload } from '../../../src/protocol/records/batch-builder';
import { setMaxTimestamp } from '../../../src/protocol/records/batch-header';
import { readRecords } from '../../../src/protocol/records/record-reader';
import { firstRecordAtOrAfter, recordWithMaxTimestamp } from '../../../src/protocol/records/time-search';
import { ALL_CODECS, editBatch, makeBatch, withRecordBytes } from '../../support/batches';
import { FakeClock } from '../../support/fake-clock';

const host = { clock: new FakeClock(), compression: systemCompression };
const BASE = 2 ** 32 - 2;

describe.each(ALL_CODECS)('inside a %s batch', (codec) => {
  const batch = makeBatch(
    [20, 10, 40, 30, 40].map((timestamp) => ({ timestamp })),
    { codec, baseOffset: BASE },
  );
  const bytes = Buffer.concat([Buffer.alloc(7), batch, makeBatch(['the next batch'])]);

  test('a look-up by time finds the first record at or after it, not the nearest', async () => {
    const found = (timestamp: number, minOffset = 0) => firstRecordAtOrAfter(host, bytes, 7, timestamp, minOffset);

    expect(await found(10)).toEqual({ offset: BASE, timestamp: 20 });
    expect(await found(20)).toEqual({ offset: BASE, timestamp: 20 });
    expect(await found(21)).toEqual({ offset: BASE + 2, timestamp: 40 });
    expect(await found(21, BASE + 3)).toEqual({ offset: BASE + 3, timestamp: 30 });
    expect(await found(21, BASE + 5)).toBeUndefined();
    expect(await found(41)).toBeUndefined();
  });

  test('the max timestamp belongs to the first record that has it', async () => {
    expect(await recordWithMaxTimestamp(host, bytes, 7, 0)).toEqual({ offset: BASE + 2, timestamp: 40 });
  });

  test('records before the given offset have no part in the max timestamp, or in a look-up', async () => {
    const falling = makeBatch(
      [90, 10, 30, 30, 20].map((timestamp) => ({ timestamp })),
      { codec },
    );

    expect(await recordWithMaxTimestamp(host, falling, 0, 1)).toEqual({ offset: 2, timestamp: 30 });
    expect(await firstRecordAtOrAfter(host, falling, 0, 31, 1)).toBeUndefined();
  });

  test("under LogAppendTime every record has the batch's time", async () => {
    const stamped = editBatch(batch, (copy) => setMaxTimestamp(copy, 0, 99, true));

    expect(await firstRecordAtOrAfter(host, stamped, 0, 50, BASE + 1)).toEqual({ offset: BASE + 1, timestamp: 99 });
  });

  test('the records can be read', async () => {
    expect(await readRecords(bytes, 7, systemCompression)).toMatchObject(
      [20, 10, 40, 30, 40].map((timestamp, index) => ({ offset: BASE + index, timestamp })),
    );
  });

  test('damaged records or payloads are reported', async () => {
    const junk = Buffer.from('junk');

    for (const damaged of [withRecordBytes(batch, junk, codec), withPayload(batch, codec, junk, crc32c)]) {
      expect(await readRecords(damaged, 0, systemCompression)).toBe('corrupt');
      expect(await recordWithMaxTimestamp(host, damaged, 0, 0)).toBe('corrupt');
    }
  });
});
