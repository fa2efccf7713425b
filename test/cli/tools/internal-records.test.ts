import { expect, test } from 'vitest';
import { decodeConsumerOffsetsRecord } from '../../../src/cli/internal-records/consumer-offsets';
import { jsonText } from '../../../src/cli/internal-records/json-text';
import { decodeTransactionStateRecord } from '../../../src/cli/internal-records/transaction-state';
import { GroupRecordFormat } from '../../../src/coordinator/group-record-format';
import { hex } from '../../support/hex';

function offsetRecord(changes: object = {}) {
  const topicId = 'AAAAAAAAAAAAAAAAAAAAAA';
  const value = { offset: 7n, leaderEpoch: 3, metadata: '', commitTimestamp: 9, expireTimestamp: -1, topicId };
  const names = { groupId: 'billing', topic: 'orders', partition: 2 };
  const encoded = new GroupRecordFormat().encode({ type: 'offset', ...names, value: { ...value, ...changes } });
  return [encoded.key!, encoded.value!] as const;
}

test('an offset keeps all its bits, and has the fields of its version', () => {
  expect(jsonText(decodeConsumerOffsetsRecord(...offsetRecord({ offset: 2n ** 63n - 1n }))!)).toBe(
    '{"key":{"type":1,"data":{"group":"billing","topic":"orders","partition":2}},' +
      '"value":{"version":4,"data":{"offset":9223372036854775807,"leaderEpoch":3,"metadata":"","commitTimestamp":9}}}',
  );
  expect(decodeConsumerOffsetsRecord(...offsetRecord({ expireTimestamp: 50 }))!.value).toEqual({
    version: 1,
    data: { offset: 7n, metadata: '', commitTimestamp: 9n, expireTimestamp: 50n },
  });
});

test('a tagged field shows once it differs from its default', () => {
  const topicId = 'BBBBBBBBBBBBBBBBBBBBBA';
  expect(decodeConsumerOffsetsRecord(...offsetRecord({ topicId }))!.value!.data).toMatchObject({ topicId });
});

test.each([
  [3, '0000 00000002 01 00 08 8000000000000001', '{"epoch":2,"metadataHash":-9223372036854775807}'],
  [4, '0000 01 00', '{"topics":[]}'],
  [6, '0000 00000002 00', '{"assignmentEpoch":2}'],
  [7, '0000 01 00', '{"topicPartitions":[]}'],
  [16, '0000 02 0261 0000000000000003 0000000000000009 00', '{"topics":["a"],"version":3,"timestamp":9}'],
])('a record of the consumer protocol is read: type %i', (type, value, json) => {
  const key = Buffer.concat([Buffer.from([0, type]), hex('0001 67 0001 6d')]);
  expect(jsonText(decodeConsumerOffsetsRecord(key, hex(value))!.value!.data)).toBe(json);
});

test('a tombstone has no value, an unknown type no record, and malformed bytes throw', () => {
  const [key, value] = offsetRecord();
  expect(decodeConsumerOffsetsRecord(key, null)!.value).toBeNull();
  expect(decodeConsumerOffsetsRecord(hex('0063'), value)).toBeUndefined();
  expect(() => decodeConsumerOffsetsRecord(key, value.subarray(0, 6))).toThrow('needs at least 8 bytes');
  expect(() => decodeConsumerOffsetsRecord(key, hex('0009'))).toThrow('has version 9');
  expect(() => decodeConsumerOffsetsRecord(hex('00'), null)).toThrow('needs at least 2 bytes');
});

test('a transaction is read in the version from before tagged fields', () => {
  const times = '0000000000000009 0000000000000008';
  const value = hex(`0000 0000000000000005 0001 0000ea60 01 00000001 0001 61 00000001 00000004 ${times}`);
  expect(jsonText(decodeTransactionStateRecord(hex('0000 0001 74'), value)!)).toBe(
    '{"key":{"type":0,"data":{"transactionalId":"t"}},"value":{"version":0,"data":{"producerId":5,"producerEpoch":1,' +
      '"transactionTimeoutMs":60000,"transactionStatus":1,"transactionPartitions":[{"topic":"a","partitionIds":[4]}],' +
      '"transactionLastUpdateTimestampMs":9,"transactionStartTimestampMs":8}}}',
  );
});

test('escapes are in capitals, and text that only looks like one is left alone', () => {
  expect(jsonText(['\x1b\n', '\\u001b'])).toBe('["\\u001B\\n","\\\\u001b"]');
});
