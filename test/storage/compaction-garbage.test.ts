import { describe, expect, test, vi } from 'vitest';
import { systemCompression } from '../../src/platform/compression/compression';
import { KeyedRecords } from '../../src/storage/compaction/keyed-records';
import { Pacer } from '../../src/storage/compaction/pacer';
import { compressWith } from '../support/batches';
import { FakeClock } from '../support/fake-clock';
import { range } from '../support/storage-rig';
import { clean, contentOf, keyed, openCompacted, putSegment } from './compaction-rig';

const newPacer = () =>
  new Pacer(
    new FakeClock(),
    () => Infinity,
    () => true,
  );

describe.each(['gzip', 'snappy', 'lz4', 'zstd'] as const)('small batches in %s', (codec) => {
  test('are cleaned without the decoder that allocates for large ones', async () => {
    const { log } = await openCompacted();
    await putSegment(log, ...range(0, 5).map((value) => keyed(`a=${value}`, { codec })));
    const decompress = vi.spyOn(systemCompression.codec(codec), 'decompress');
    await clean(log);
    expect(decompress).not.toHaveBeenCalled();
    expect(await contentOf(log)).toBe('4:a=4');
  });

  test('keep their records while the codec serves somebody else', async () => {
    const records = await KeyedRecords.of(keyed('a=mine', { codec }), 0, systemCompression, newPacer());
    systemCompression.codec(codec).decompressSync(compressWith(codec, Buffer.alloc(100, 'x')), 100);
    expect(records.bytes.toString()).toContain('mine');
  });
});

test('a slice ends after 64 decoders, however little they decode', async () => {
  const pacer = newPacer();
  const batch = keyed('a=1', { codec: 'gzip' });
  const isDue = [];
  for (let count = 0; count < 64; count++) {
    await KeyedRecords.of(batch, 0, systemCompression, pacer);
    isDue.push(pacer.work(0));
  }
  expect(isDue.indexOf(true)).toBe(63);
});

test('gzip allocates no large chunk for a small batch, in either direction', async () => {
  const gzip = systemCompression.codec('gzip');
  const content = Buffer.alloc(500, 'text');
  const packed = await gzip.compress(content);
  const unpacked = gzip.decompressSync(packed, content.length) as Buffer;
  expect(unpacked).toEqual(content);
  const poolBytes = Buffer.allocUnsafe(1).buffer.byteLength;
  expect(Math.max(packed.buffer.byteLength, unpacked.buffer.byteLength)).toBeLessThanOrEqual(poolBytes);
});
