import { ZERO_UUID } from '../base/uuid';
import { array, bigInt64, bytes, int32, int64, nullableString, string, struct, uuid } from '../protocol/schema/fields';
import { Reader } from '../protocol/wire/reader';
import { ConsumerRecordFormat } from './consumer-group/consumer-record-format';
import { type CommittedOffset, type GroupRecord, NO_TIMESTAMP, type StoredGroup } from './group-record';
import { KEY_VERSIONS, Layout } from './record-layout';
import { type RecordBytes, type RecordFormat, UnreadableRecordError } from './runtime/state-machine';

/** A key starts with its record's type, and a value with its version. */
const KeyType = { OLD_OFFSET: 0, OFFSET: 1, CLASSIC_GROUP: 2 } as const;
export const VALUE_VERSIONS = { newest: 4, firstFlexible: 4 };
/** The versions that Kafka 4.2 writes. */
const OFFSET_VERSION = 4;
const EXPIRING_OFFSET_VERSION = 1;
const GROUP_VERSION = 3;

/** The only version with an expiry time has no topic id. A header carries it, and Kafka's readers pass over that. */
const TOPIC_ID_HEADER = 'topicId';

const offsetKey = { groupId: string(), topic: string(), partition: int32() };

export const offsetValue = {
  offset: bigInt64(),
  leaderEpoch: int32({ since: 3, default: -1, ignorable: true }),
  metadata: string(),
  commitTimestamp: int64(),
  expireTimestamp: int64({ since: 1, until: 1, default: NO_TIMESTAMP }),
  topicId: uuid({ since: 4, tag: 0, ignorable: true }),
};

const groupKey = { groupId: string() };

const member = {
  memberId: string(),
  groupInstanceId: nullableString({ since: 3, default: null }),
  clientId: string(),
  clientHost: string(),
  rebalanceTimeoutMs: int32({ since: 1, default: -1 }),
  sessionTimeoutMs: int32(),
  subscription: bytes(),
  assignment: bytes(),
};

export const groupValue = {
  protocolType: string(),
  generation: int32(),
  protocol: nullableString(),
  leader: nullableString(),
  currentStateTimestamp: int64({ since: 2, default: NO_TIMESTAMP }),
  members: array(struct(member)),
};

/** Kafka's own layouts for `__consumer_offsets`, which its formatters and lag exporters read. */
export class GroupRecordFormat implements RecordFormat<GroupRecord> {
  private readonly reader = new Reader();
  private readonly offsetKey = new Layout('OffsetCommitKey', offsetKey, KEY_VERSIONS);
  private readonly offsetValue = new Layout('OffsetCommitValue', offsetValue, VALUE_VERSIONS);
  private readonly groupKey = new Layout('GroupMetadataKey', groupKey, KEY_VERSIONS);
  private readonly groupValue = new Layout('GroupMetadataValue', groupValue, VALUE_VERSIONS);
  private readonly consumerRecords = new ConsumerRecordFormat();

  encode(record: GroupRecord): RecordBytes {
    if (record.type === 'classic-group') {
      return {
        key: this.groupKey.encode(KeyType.CLASSIC_GROUP, record),
        value: record.value && this.groupValue.encode(GROUP_VERSION, record.value),
      };
    }
    if (record.type !== 'offset') return this.consumerRecords.encode(record);
    const key = this.offsetKey.encode(KeyType.OFFSET, record);
    const { value } = record;
    if (value === null || value.expireTimestamp === NO_TIMESTAMP) {
      return { key, value: value && this.offsetValue.encode(OFFSET_VERSION, value) };
    }
    return {
      key,
      value: this.offsetValue.encode(EXPIRING_OFFSET_VERSION, value),
      headers: [{ key: TOPIC_ID_HEADER, value: Buffer.from(value.topicId) }],
    };
  }

  decode({ key, value, headers }: RecordBytes): GroupRecord {
    if (key === null) throw new UnreadableRecordError('the record has no key');
    const type = this.reader.reset(key).int16();
    this.reader.reset(key);
    switch (type) {
      case KeyType.OLD_OFFSET:
      case KeyType.OFFSET: {
        const { groupId, topic, partition } = this.offsetKey.decode(this.reader);
        return { type: 'offset', groupId, topic, partition, value: value && this.decodeOffset(value, headers) };
      }
      case KeyType.CLASSIC_GROUP: {
        const { groupId } = this.groupKey.decode(this.reader);
        return { type: 'classic-group', groupId, value: value && this.decodeGroup(value) };
      }
      default:
        return this.consumerRecords.decode(type, key, value);
    }
  }

  private decodeOffset(value: Buffer, headers: RecordBytes['headers']): CommittedOffset {
    const committed = this.offsetValue.decode(this.reader.reset(value));
    if (committed.topicId !== ZERO_UUID) return committed;
    const topicId = headers?.find(({ key }) => key === TOPIC_ID_HEADER)?.value?.toString() ?? ZERO_UUID;
    return { ...committed, topicId };
  }

  private decodeGroup(value: Buffer): StoredGroup {
    const group = this.groupValue.decode(this.reader.reset(value));
    if (group.members.length > 0 && group.protocol === null) {
      throw new UnreadableRecordError('the group has members but no protocol');
    }
    return group;
  }
}
