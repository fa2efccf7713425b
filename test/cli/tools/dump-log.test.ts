import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { GroupRecordFormat } from '../../../src/coordinator/group-record-format';
import { NodeDisk } from '../../../src/platform/disk/node-disk';
import { BatchField } from '../../../src/protocol/records/batch-header';
import { inTransaction, keyed, marker, put } from '../../storage/compaction-rig';
import { ALL_CODECS, editBatch, makeBatch, withRecordBytes } from '../../support/batches';
import { openLog, range } from '../../support/storage-rig';
import { temporaryFolder } from '../../support/temporary-folder';
import { fileWith, runTool, startTool } from '../run-tool';

const ZERO = '0'.repeat(20);
const segmentWith = (...batches: Buffer[]) => fileWith(Buffer.concat(batches), `${ZERO}.log`);
const dump = (file: string, ...flags: string[]) => runTool(['dump-log', '--files', file, ...flags]);
const jsonLines = (stdout: string) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Batches of one size, each of one record whose timestamp is 1000 more than its offset. */
const numbered = (count: number) =>
  range(0, count).map((baseOffset) => makeBatch(['value'], { baseOffset, timestamp: 1000 + baseOffset }));
const BATCH_BYTES = numbered(1)[0]!.length;

function changed(bytes: Buffer, change: (copy: Buffer) => unknown) {
  const copy = Buffer.from(bytes);
  change(copy);
  return copy;
}

/** Beside a segment of five numbered batches. Each number takes four bytes. */
function indexWith(kind: string, numbers: number[], extraBytes = 0) {
  const bytes = Buffer.alloc(4 * numbers.length + extraBytes);
  numbers.forEach((number, index) => bytes.writeInt32BE(number, 4 * index));
  const path = join(dirname(segmentWith(...numbered(5))), `${ZERO}.${kind}`);
  writeFileSync(path, bytes);
  return path;
}

/** A stopped log with every kind of file. */
async function storedPartition() {
  const folder = temporaryFolder();
  const { log, close } = await openLog({ disk: new NodeDisk(), paths: [folder], config: { indexIntervalBytes: 0 } });
  put(
    log,
    'a=1',
    keyed('b=2 c=', { codec: 'gzip' }),
    inTransaction(keyed('d=4', { producerId: 8 })),
    marker(8, 'abort'),
  );
  await close();
  const names = readdirSync(join(folder, 'orders-0'));
  return (kind: string) =>
    join(
      folder,
      'orders-0',
      names.findLast((name) => name.endsWith(`.${kind}`))!,
    );
}

describe('a sound segment', () => {
  test.each(ALL_CODECS)('shows its batch and records in %s', async (codec) => {
    const records = [
      {
        key: 'k',
        value: 'größe',
        headers: [
          ['a', 'x'],
          ['b', null],
        ] as [string, string | null][],
      },
      null,
    ];
    const batch = makeBatch(records, {
      codec,
      baseOffset: 2 ** 32,
      producerId: 7,
      baseSequence: 2 ** 31 - 1,
      timestamp: 5,
    });
    const file = segmentWith(batch);
    expect(await dump(file, '--print-data-log')).toEqual({
      exitCode: 0,
      stderr: '',
      stdout:
        `Dumping ${file}\nLog starting offset: 0\n` +
        'baseOffset: 4294967296 lastOffset: 4294967297 count: 2 baseSequence: 2147483647 lastSequence: 0 producerId: 7 ' +
        'producerEpoch: 0 partitionLeaderEpoch: -1 isTransactional: false isControl: false ' +
        `deleteHorizonMs: OptionalLong.empty position: 0 CreateTime: 5 size: ${batch.length} magic: 2 ` +
        `compresscodec: ${codec === 'uncompressed' ? 'none' : codec} crc: ${batch.readUInt32BE(BatchField.crc)} isvalid: true\n` +
        '| offset: 4294967296 CreateTime: 5 keySize: 1 valueSize: 7 sequence: 2147483647 headerKeys: [a,b] key: k payload: größe\n' +
        '| offset: 4294967297 CreateTime: 5 keySize: -1 valueSize: -1 sequence: 0 headerKeys: []\n',
    });
  });

  test('is read across many windows, and past a batch that is larger than one', async () => {
    const sizes = [700_000, 700_000, 3_000_000, 10, 1_048_000, 10];
    const file = segmentWith(
      ...sizes.map((size, baseOffset) => makeBatch([Buffer.alloc(size, baseOffset)], { baseOffset })),
    );
    const { stdout, stderr } = await dump(file, '--deep-iteration', '--json');
    expect(stderr).toBe('');
    expect(jsonLines(stdout).flatMap((line) => line.valueBytes ?? [])).toEqual(sizes);
  });

  test('--max-bytes stops at the last batch that fits', async () => {
    const result = await dump(segmentWith(...numbered(5)), '--max-bytes', String(3 * BATCH_BYTES - 1));
    expect(result).toMatchObject({ exitCode: 0, stderr: '' });
    expect(result.stdout.match(/^baseOffset: \d/gm)).toEqual(['baseOffset: 0', 'baseOffset: 1']);
  });

  test('control characters reach a pipe, and not a terminal', async () => {
    const file = segmentWith(makeBatch([{ key: '\r', value: '\x1b[2J\n\u009b', headers: [['\x07', null]] }]));
    const args = ['dump-log', '--files', file, '--print-data-log'];
    expect((await runTool(args)).stdout).toContain('[\x07] key: \r payload: \x1b[2J\n\u009b\n');
    expect((await runTool(args, { isTerminal: true })).stdout).toContain(
      '[\\u0007] key: \\u000d payload: \\u001b[2J\\u000a\\u009b\n',
    );
  });

  test('--json keeps bytes that are no text, and every bit of a number', async () => {
    const batch = makeBatch([{ key: 'k', value: Buffer.from([0xff, 0]), headers: [['h', 'v']] }], { timestamp: 5 });
    const file = segmentWith(editBatch(batch, (copy) => copy.writeBigInt64BE(2n ** 63n - 1n, BatchField.producerId)));
    const { stdout } = await dump(file, '--print-data-log', '--json');
    expect(stdout).toContain('"producerId":9223372036854775807,');
    expect(jsonLines(stdout)).toEqual([
      expect.objectContaining({ type: 'batch', file, baseOffset: 0, count: 1, deleteHorizonMs: null, isValid: true }),
      {
        ...{ type: 'record', file, offset: 0, timestamp: 5, keyBytes: 1, valueBytes: 2, sequence: -1 },
        ...{ headers: [{ key: 'h', value: 'v' }], controlType: null, coordinatorEpoch: null },
        ...{ key: 'k', value: { base64: '/wA=' } },
      },
    ]);
  });

  test('a closed pipe and Ctrl-C end it early, and Ctrl-C does not pass the files as sound', async () => {
    const args = ['dump-log', '--files', segmentWith(...numbered(3000))];
    const [piped, interrupted] = [startTool(args), startTool(args)];
    piped.breakOutput();
    interrupted.interrupt();
    expect(await piped.ended).toEqual({ exitCode: 0, stdout: '', stderr: '' });
    expect(await interrupted.ended).toMatchObject({
      exitCode: 1,
      stdout: expect.not.stringContaining('2999'),
      stderr: 'millrace: Stopped before all of the files were checked.\n',
    });
  });
});

describe('decoders', () => {
  test('numbers are decoded, and a record that is none is reported while the rest go on', async () => {
    const file = segmentWith(makeBatch(['short', { key: Buffer.from([0, 0, 1, 0]), value: Buffer.alloc(8, 0xff) }]));
    const classes = ['--key-decoder-class', 'IntegerDecoder', '--value-decoder-class', 'kafka.serializer.LongDecoder'];
    expect(await dump(file, '--skip-record-metadata', ...classes)).toEqual({
      exitCode: 1,
      stdout: expect.stringMatching(/\n\| key: Error at offset 0, skipping\. .*\n\| key: 256 payload: -1\n$/),
      stderr: `millrace: ${file}: at position 0, the record at offset 0 can't be decoded: the number must have 8 bytes, and has 5.\n`,
    });
  });

  test('--offsets-decoder shows a deletion, and passes over an unknown type', async () => {
    const { key } = new GroupRecordFormat().encode({ type: 'classic-group', groupId: 'g', value: null });
    const file = segmentWith(makeBatch([{ key }, { key: Buffer.from([0, 99]) }]));
    const { stdout, exitCode } = await dump(file, '--offsets-decoder', '--skip-record-metadata');
    expect(exitCode).toBe(0);
    expect(stdout.split('\n').slice(3, -1)).toEqual([
      '| key: {"type":"2","data":{"group":"g"}} payload: <DELETE>',
      '| key: Unknown record type 99 at offset 1, skipping.',
    ]);
    expect(jsonLines((await dump(file, '--offsets-decoder', '--json')).stdout).slice(1)).toMatchObject([
      { key: { type: 2, data: { group: 'g' } }, value: null },
      { error: 'the record has the unknown type 99' },
    ]);
  });
});

describe('a damaged segment', () => {
  const [first, second, third] = numbered(3) as [Buffer, Buffer, Buffer];
  const withLength = (length: number) => changed(second, (copy) => copy.writeInt32BE(length, BatchField.length));
  const withCount = (count: number) => editBatch(second, (copy) => copy.writeInt32BE(count, BatchField.recordCount));
  const withCodec = (codec: number) => editBatch(second, (copy) => copy.writeInt16BE(codec, BatchField.attributes));

  test.each([
    ['a changed byte', changed(second, (copy) => copy.write('X', 68)), "doesn't match its checksum", true],
    ['a lower offset', first, 'is out of order, as offset 1 or later should come next', true],
    ['a later magic', changed(second, (copy) => (copy[BatchField.magic] = 3)), 'has the unknown magic 3', true],
    ['an unknown codec', withCodec(7), 'has an unknown codec', true],
    ['the wrong codec', withCodec(1), "can't be decompressed", true],
    ['too high a count', withCount(2 ** 31 - 1), 'has only 1 readable records of the 2147483647', true],
    ['a negative count', withCount(-1), 'has more bytes than the -1 records', true],
    ['broken records', withRecordBytes(second, Buffer.alloc(20, 0xff), 'lz4'), 'has only 0 readable records', true],
    ['an old magic', changed(second, (copy) => (copy[BatchField.magic] = 1)), 'from before Kafka 0.11', false],
    ['a huge length', withLength(2 ** 31 - 1), 'claims 2147483659 bytes, but the file has only', false],
    ['a negative length', withLength(-12), 'claims 0 bytes, which is less than its header', false],
  ])('%s is named with its position', async (_what, damaged, problem, goesOn) => {
    const file = segmentWith(first, damaged, third);
    const { exitCode, stdout, stderr } = await dump(file, '--deep-iteration');
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(`millrace: ${file}: at position ${BATCH_BYTES}, `);
    expect(stderr).toMatch(problem);
    expect(stdout).toContain(
      goesOn ? '| offset: 2 ' : `Found ${2 * BATCH_BYTES} invalid bytes at the end of ${ZERO}.log\n`,
    );
  });

  test.each([
    [second.subarray(0, 9), 'the last 9 bytes are too few for a batch'],
    [second.subarray(0, 40), `a batch claims ${BATCH_BYTES} bytes, but the file has only 40 more`],
    [Buffer.alloc(4096), 'the last 4096 bytes are all zeros'],
  ])('a torn tail is measured: %#', async (tail, problem) => {
    const file = segmentWith(first, tail);
    expect(await dump(file)).toEqual({
      exitCode: 1,
      stdout: expect.stringContaining(`isvalid: true\nFound ${tail.length} invalid bytes`),
      stderr: `millrace: ${file}: at position ${BATCH_BYTES}, ${problem}.\n`,
    });
  });

  test('a false length that fits the file is not read into memory', async () => {
    const file = segmentWith(withLength(200 * 2 ** 20));
    truncateSync(file, 201 * 2 ** 20);
    expect((await dump(file)).stderr).toContain('over the limit of 128 MiB');
  });

  test('only the first hundred problems are listed', async () => {
    const { stderr } = await dump(segmentWith(...Array<Buffer>(151).fill(first)));
    expect(stderr.trimEnd().split('\n')).toHaveLength(101);
    expect(stderr).toMatch(/: 50 more problems are not shown\.\n$/);
  });
});

describe('indexes', () => {
  const offsets = [1, BATCH_BYTES, 3, 3 * BATCH_BYTES];
  const times = [0, 1001, 1, 0, 1003, 3];

  test.each([
    ['index', offsets, `offset: 1 position: ${BATCH_BYTES}\noffset: 3 position: ${3 * BATCH_BYTES}\n`],
    ['timeindex', times, 'timestamp: 1001 offset: 1\ntimestamp: 1003 offset: 3\n'],
    ['index', [], 'offset: 0 position: 0\n'],
    ['timeindex', [], 'timestamp: 0 offset: 0\n'],
  ])('the room that Kafka sets aside in a %s is no damage: %j', async (kind, numbers, lines) => {
    const file = indexWith(kind, numbers, 2400);
    const printed = (text: string) => ({ exitCode: 0, stderr: '', stdout: `Dumping ${file}\n${text}` });
    expect(await dump(file)).toEqual(printed(lines));
    expect(await dump(file, '--verify-index-only')).toEqual(printed(''));
    expect(await dump(file, '--index-sanity-check')).toEqual(printed(`${file} passed sanity check.\n`));
  });

  test.each([
    ['index', [2, BATCH_BYTES], 0, /position 0, .*offset 2 .* the batch there ends at offset 1/, 0],
    ['index', [1, BATCH_BYTES, 2, 9999], 0, /position 8, .*byte 9999 .* the segment has only/, 0],
    ['index', [3, 3 * BATCH_BYTES, 1, BATCH_BYTES], 0, /position 8, .* is out of order/, 1],
    ['index', [1, -4], 0, /position 0, .* is out of order/, 1],
    ['index', [1, BATCH_BYTES, 0, 0, 3, 3], 0, /position 8, an entry is all zeros/, 1],
    ['index', offsets, 3, /position 16, the last entry has only 3 of its 8 bytes/, 1],
    ['timeindex', [0, 1002, 1], 0, /position 0, .*timestamp 1002 for offset 1, but its batch has 1001/, 0],
    ['timeindex', [0, 1001, 1, 0, 1009, 9], 0, /position 12, .*no batch of the segment ends there/, 0],
    ['timeindex', [0, 0, 0], 0, /position 0, .*but its batch has 1000/, 0],
  ])('a wrong %s is found: %j', async (kind, numbers, extraBytes, problem, sanityExitCode) => {
    const file = indexWith(kind, numbers, extraBytes);
    expect(await dump(file, '--verify-index-only', '--json')).toEqual({
      exitCode: 1,
      stdout: expect.stringMatching(/^\{"type":"check",.*"isValid":false\}\n$/),
      stderr: expect.stringMatching(problem),
    });
    const sanity = await dump(file, '--index-sanity-check');
    expect([sanity.exitCode, sanity.stdout.includes('passed')]).toEqual([sanityExitCode, sanityExitCode === 0]);
  });

  test('an index without its segment is printed, but not verified', async () => {
    expect(await dump(fileWith(readFileSync(indexWith('index', offsets)), '00000000000000000100.index'))).toEqual({
      exitCode: 1,
      stdout: expect.stringContaining('offset: 103 position'),
      stderr: expect.stringMatching(/can't be verified without its segment.*100\.log.*no such file/),
    });
  });
});

describe("a broker's own files", () => {
  const KINDS = ['log', 'index', 'timeindex', 'txnindex', 'snapshot'];

  test('are all read, and none is changed', async () => {
    const files = KINDS.map(await storedPartition());
    const before = files.map((file) => readFileSync(file));
    const { stdout, stderr } = await runTool(['dump-log', '--files', ...files, '--deep-iteration', '--json']);
    expect(stderr).toBe('');
    expect(jsonLines(stdout)).toEqual(
      expect.arrayContaining(
        [
          { type: 'record', offset: 4, controlType: 'ABORT', coordinatorEpoch: 0 },
          { type: 'offset-index', offset: 2, position: keyed('a=1').length },
          { type: 'time-index', offset: 0, timestamp: 1_700_000_000_000 },
          { type: 'abort', producerId: 8, firstOffset: 3, lastOffset: 4, lastStableOffset: 5 },
          {
            type: 'producer',
            producerId: 8,
            currentTxnFirstOffset: null,
            batch: expect.objectContaining({ lastOffset: 3 }),
          },
        ].map((line) => expect.objectContaining(line)),
      ),
    );
    expect(files.map((file) => readFileSync(file))).toEqual(before);
  });

  test.each(KINDS)('a %s that is cut or changed anywhere gets a position, or is sound', async (kind) => {
    const file = (await storedPartition())(kind);
    const sound = readFileSync(file);
    const place = fc.nat(sound.length - 1);
    const damage = fc.oneof(
      place.map((length) => sound.subarray(0, length)),
      fc.tuple(place, fc.nat(255)).map(([at, byte]) => changed(sound, (copy) => (copy[at] = byte))),
    );
    const property = fc.asyncProperty(damage, async (bytes) => {
      writeFileSync(file, bytes);
      const { exitCode, stderr } = await dump(file, '--print-data-log');
      expect(stderr).toMatch(exitCode === 0 ? /^$/ : /^(millrace: \S+: at position \d+, .*\n)+$/);
      if (kind === 'snapshot') expect(exitCode).toBe(bytes.equals(sound) ? 0 : 1);
    });
    await fc.assert(property, { numRuns: 40 });
  });
});

test("a file that can't be read is named, and the others are still dumped", async () => {
  const folder = temporaryFolder();
  execFileSync('mkfifo', [join(folder, 'pipe.log')]);
  const others = [
    fileWith('', 'flush-mark'),
    fileWith('12345678', 'copy.index'),
    fileWith(numbered(1)[0]!, 'copy.log'),
  ];
  const { exitCode, stdout, stderr } = await dump(
    [`${folder}/gone.log`, folder, `${folder}/pipe.log`, ...others].join(),
  );
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/copy\.log\nbaseOffset: 0 /);
  expect(stderr.trimEnd().split('\n')).toEqual(
    [/no such file/, /is a folder/, /not a regular file/, /warning: .*Passed over/, /number in its name/].map(
      (problem) => expect.stringMatching(problem),
    ),
  );
});

test.each([
  [[], 'dump-log needs --files.'],
  [['--files', ','], '--files names no file.'],
  [['--files', 'a.log', '--cluster-metadata-decoder'], 'is for KRaft metadata'],
  [['--files', 'a.log', '--value-decoder-class', 'com.example.Avro'], "is a Java class that can't be loaded"],
  [['--files', 'a.log', '--offsets-decoder', '--transaction-log-decoder'], 'cannot be used with'],
])('%j is refused', async (args, problem) => {
  expect(await runTool(['dump-log', ...args])).toEqual({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining(problem),
  });
});
