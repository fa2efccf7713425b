import { describe, expect, test } from 'vitest';
import type { DiskFile } from '../../src/ports/disk';
import { apiVersionsApi } from '../../src/protocol/apis/api-versions';
import { createTopicsApi } from '../../src/protocol/apis/create-topics';
import { deleteGroupsApi } from '../../src/protocol/apis/delete-groups';
import { describeLogDirsApi } from '../../src/protocol/apis/describe-log-dirs';
import { fetchApi } from '../../src/protocol/apis/fetch';
import { heartbeatApi } from '../../src/protocol/apis/heartbeat';
import { listOffsetsApi } from '../../src/protocol/apis/list-offsets';
import { metadataApi } from '../../src/protocol/apis/metadata';
import { produceApi } from '../../src/protocol/apis/produce';
import { syncGroupApi } from '../../src/protocol/apis/sync-group';
import { ErrorCode, errorNameOf, isRetriable } from '../../src/protocol/error-codes';
import {
  finishRequestHeader,
  readRequestHeader,
  readResponseHeader,
  writeRequestHeader,
  writeResponseHeader,
} from '../../src/protocol/headers';
import type { Api, RequestInputOf, RequestOf } from '../../src/protocol/schema/api';
import { compileDecoder } from '../../src/protocol/schema/decoder-compiler';
import { compileEncoder } from '../../src/protocol/schema/encoder-compiler';
import { int8, nullableStruct } from '../../src/protocol/schema/fields';
import { MAX_REQUEST_ELEMENTS } from '../../src/protocol/wire/limits';
import { Reader } from '../../src/protocol/wire/reader';
import { MalformedMessageError, UnencodableValueError } from '../../src/protocol/wire/wire-errors';
import { Writer } from '../../src/protocol/wire/writer';
import { hex } from '../support/hex';

const reading = (bytes: Buffer) => new Reader().reset(bytes);

function written(write: (writer: Writer) => void) {
  const writer = new Writer();
  write(writer);
  return writer.buffer.subarray(0, writer.length);
}

function encode<A extends Api>(api: A, version: number, request: RequestInputOf<A>) {
  return written((writer) => api.codec(version).encodeRequest(writer, request));
}

function decode<A extends Api>(api: A, version: number, bytes: Buffer) {
  return api.codec(version).decodeRequest(reading(bytes)) as RequestOf<A>;
}

describe('layout', () => {
  test('classic versions have fixed-size lengths, and flexible ones varints and a count of tagged fields', () => {
    const request = { groupId: 'g', generationId: 7, memberId: 'é', groupInstanceId: null };
    expect(encode(heartbeatApi, 3, request)).toEqual(hex('0001 67 00000007 0002 c3a9 ffff'));
    expect(encode(heartbeatApi, 4, request)).toEqual(hex('02 67 00000007 03 c3a9 00 00'));
  });

  test('a tagged field is sent only when it is not at its default', () => {
    const bare = encode(fetchApi, 15, {});
    expect(encode(fetchApi, 15, { clusterId: null, replicaState: { replicaId: -1 } })).toEqual(bare);
    expect(encode(fetchApi, 15, { replicaState: { replicaId: 2 } }).subarray(bare.length - 1)).toEqual(
      hex('01 01 0d 00000002 ffffffffffffffff 00'),
    );
  });

  test.each([
    [{ plain: null, tagged: null }, 'ff 01 00 01 00'],
    [{ plain: { id: 7 }, tagged: { id: 8 } }, '01 07 00 01 00 03 01 08 00'],
  ])('a null struct is −1, but 0 among the tagged fields: %j', (value, bytes) => {
    const fields = { plain: nullableStruct({ id: int8() }), tagged: nullableStruct({ id: int8() }, { tag: 0 }) };
    expect(written((writer) => compileEncoder('Both', fields, 0, true)(writer, value))).toEqual(hex(bytes));
    expect(compileDecoder('Both', fields, 0, true)(reading(hex(bytes)))).toEqual(value);
  });

  test('unknown tagged fields are skipped, beside known ones too', () => {
    expect(decode(heartbeatApi, 4, hex('02 67 00000007 01 00 02 05 01 aa 8001 00')).generationId).toBe(7);
    const untagged = encode(fetchApi, 12, {}).subarray(0, -1);
    expect(decode(fetchApi, 12, Buffer.concat([untagged, hex('02 09 02 aabb 00 02 0263')])).clusterId).toBe('c');
  });

  test('a tagged field that is not of its declared size is malformed', () => {
    const untagged = encode(fetchApi, 12, {}).subarray(0, -1);
    expect(() => decode(fetchApi, 12, Buffer.concat([untagged, hex('01 00 01 0263')]))).toThrow(/declared size/);
  });

  test('a file region is noted where its bytes belong, and not copied', () => {
    const region = { file: {} as DiskFile, position: 9, length: 300 };
    const reply = (records: Buffer | typeof region) => ({ responses: [{ partitions: [{ records }, { records }] }] });
    const writer = new Writer();
    fetchApi.codec(12).encodeResponse(writer, reply(region));
    expect(writer.splicedBytes).toBe(600);

    const contents = Buffer.alloc(300, 'r');
    const edges = [0, ...writer.splices.map((splice) => splice.position), writer.length];
    const pieces = edges.slice(1).map((end, index) => writer.buffer.subarray(edges[index], end));
    expect(Buffer.concat(pieces.flatMap((piece) => [contents, piece]).slice(1))).toEqual(
      written((other) => fetchApi.codec(12).encodeResponse(other, reply(contents))),
    );
    expect(writer.reset()).toMatchObject({ length: 0, splices: [], splicedBytes: 0 });
  });

  test('records are views of the input, and other bytes outlive it', () => {
    const produce = encode(produceApi, 9, { topicData: [{ partitionData: [{ records: hex('0102') }] }] });
    const sync = encode(syncGroupApi, 5, { assignments: [{ assignment: hex('0102') }] });
    const { records } = decode(produceApi, 9, produce).topicData[0].partitionData[0];
    const { assignment } = decode(syncGroupApi, 5, sync).assignments[0];
    produce.fill(0);
    sync.fill(0);
    expect(records).toEqual(hex('0000'));
    expect(assignment).toEqual(hex('0102'));
    expect(assignment.buffer.byteLength).toBe(2);
  });
});

describe('what a version cannot carry', () => {
  test('is refused when it matters', () => {
    expect(() => encode(listOffsetsApi, 1, { isolationLevel: 1 })).toThrow(
      new UnencodableValueError("ListOffsetsRequest.isolationLevel can't be set in version 1"),
    );
    expect(() => encode(fetchApi, 6, { forgottenTopicsData: [{}] })).toThrow(UnencodableValueError);
    expect(() => encode(fetchApi, 14, { replicaState: { replicaEpoch: 1 } })).toThrow(UnencodableValueError);
    expect(() => encode(metadataApi, 0, { topics: null })).toThrow("MetadataRequest.topics can't be null in version 0");
  });

  test('is dropped when it is ignorable or at its default', () => {
    expect(encode(listOffsetsApi, 1, { isolationLevel: 0, timeoutMs: 5 })).toEqual(encode(listOffsetsApi, 1, {}));
  });

  test.each([
    ['int8', 128],
    ['int16', -32_769],
    ['int32', 2 ** 31],
    ['int32', 0.5],
    ['int64', 2 ** 64],
    ['int64', NaN],
    ['bigInt64', 2n ** 63n],
    ['uuid', 'orders'],
  ] as const)('%s does not wrap or round %s', (type, value) => {
    expect(() => new Writer()[type](value as never)).toThrow(UnencodableValueError);
  });
});

describe('whatever was decoded can be echoed', () => {
  test.each(['7fffffffffffffff', '8000000000000000', 'ffffffffffffffff', '00000000ffffffff', '001fffffffffffff'])(
    'the int64 %s',
    (bytes) => expect(written((writer) => writer.int64(reading(hex(bytes)).int64()))).toEqual(hex(bytes)),
  );

  test('invalid UTF-8 is replaced, unless that would outgrow a string', () => {
    const named = (bytes: number) =>
      written((writer) => {
        writer.int32(1);
        writer.int16(bytes);
        const at = writer.reserve(bytes);
        writer.buffer.fill(0xff, at, at + bytes);
      });
    const request = decode(deleteGroupsApi, 0, named(10_922));
    expect(request.groupsNames).toEqual(['\ufffd'.repeat(10_922)]);
    expect(encode(deleteGroupsApi, 0, request)).toHaveLength(6 + 32_766);
    expect(() => decode(deleteGroupsApi, 0, named(10_923))).toThrow(MalformedMessageError);
  });

  test('a compact string is no longer than a classic one', () => {
    expect(reading(Buffer.alloc(40_000, 'a')).string(32_767)).toHaveLength(32_767);
    expect(() => reading(Buffer.alloc(40_000, 'a')).string(32_768)).toThrow(MalformedMessageError);
    expect(() => new Writer().string('é'.repeat(16_384), true)).toThrow(UnencodableValueError);
  });

  test('an error message that quotes the longest name is cut short', () => {
    const name = `${'€'.repeat(10_922)}a`;
    const codec = createTopicsApi.codec(4);
    const bytes = written((writer) => codec.encodeResponse(writer, { topics: [{ name, errorMessage: `No ${name}` }] }));
    const [topic] = codec.decodeResponse(reading(bytes)).topics;
    expect(topic.name).toBe(name);
    expect(topic.errorMessage).toMatch(/^No €+…$/);
  });

  test('a reader that remembers recent strings and ids never confuses two', () => {
    const reader = new Reader();
    const names = Array.from({ length: 500 }, (_, index) => `t${index % 250}`);
    expect(names.map((name) => reader.reset(Buffer.from(name)).string(name.length))).toEqual(names);
    const ids = Array.from({ length: 32 }, (_, index) => Buffer.alloc(16).fill(1, 0, 1 + (index >> 1)));
    expect(ids.map((id) => reader.reset(id).uuid())).toEqual(ids.map((id) => id.toString('base64url')));
  });
});

describe('hostile lengths', () => {
  test.each([
    ['an array longer than the message', 0, '7fffffff 0000', /needs at least 2147483647 bytes/],
    ['a compact array longer than the message', 2, 'ffffffff0f 01', /needs at least 4294967294 bytes/],
    ['a null array', 0, 'ffffffff', /null/],
    ['a null string', 2, '02 00 00', /null/],
    ['an endless varint', 2, '8080808080 01', /varint/],
    ['more tagged fields than bytes', 2, '01 ff7f 0000', /needs at least/],
  ])('%s is malformed', (_, version, bytes, message) => {
    expect(() => decode(deleteGroupsApi, version, hex(bytes))).toThrow(message);
  });

  test('the limit on elements holds for all the arrays of a request together, and afresh for the next', () => {
    const reader = new Reader();
    const decodeWith = (count: number) => {
      const topic = { partitions: new Array<number>(count).fill(0) };
      const bytes = encode(describeLogDirsApi, 4, { topics: [topic, topic] });
      return describeLogDirsApi.codec(4).decodeRequest(reader.reset(bytes)).topics;
    };
    expect(() => decodeWith(MAX_REQUEST_ELEMENTS / 2)).toThrow(/limit of 250000 array elements/);
    expect(decodeWith(MAX_REQUEST_ELEMENTS / 2 - 1)).toHaveLength(2);
  });
});

describe('headers', () => {
  test('the client id keeps its two-byte length in flexible versions', () => {
    const header = (version: number, clientId: string | null) =>
      written((writer) => writeRequestHeader(writer, metadataApi.codec(version), -2, clientId));
    expect(header(8, null)).toEqual(hex('0003 0008 fffffffe ffff'));
    expect(header(9, 'c')).toEqual(hex('0003 0009 fffffffe 0001 63 00'));
  });

  test("a request header's tagged fields are skipped", () => {
    const reader = reading(hex('0003 0009 00000005 0001 63 01 07 01 aa 2a'));
    expect(readRequestHeader(reader)).toEqual({ apiKey: 3, apiVersion: 9, correlationId: 5, clientId: 'c' });
    finishRequestHeader(reader, metadataApi.codec(9));
    expect(reader.int8()).toBe(42);
  });

  test.each([
    ['a classic reply', metadataApi.codec(8), '00000005'],
    ['a flexible reply', metadataApi.codec(9), '00000005 00'],
    ['ApiVersions, which stays classic', apiVersionsApi.codec(4), '00000005'],
  ])('the header of %s', (_, codec, bytes) => {
    expect(written((writer) => writeResponseHeader(writer, codec, 5))).toEqual(hex(bytes));
    const reader = reading(hex(bytes));
    expect([readResponseHeader(reader, codec), reader.remaining]).toEqual([5, 0]);
  });
});

test('an error code has a name and a retriability, and one from a newer peer has neither', () => {
  expect([errorNameOf(6), isRetriable(6)]).toEqual(['NOT_LEADER_OR_FOLLOWER', true]);
  expect(isRetriable(ErrorCode.MESSAGE_TOO_LARGE)).toBe(false);
  expect([errorNameOf(9999), isRetriable(9999)]).toEqual([undefined, false]);
});
