import {
  array,
  bytes,
  int32,
  int64,
  int8,
  nullableString,
  nullableStruct,
  string,
  struct,
  uuid,
} from '../../protocol/schema/fields';
import { Reader } from '../../protocol/wire/reader';
import { protocolsOf } from '../classic-group/protocol-selection';
import { KEY_VERSIONS, Layout } from '../record-layout';
import { type RecordBytes, UnreadableRecordError } from '../runtime/state-machine';
import type { ConsumerProfile, ConsumerRecord, Progress } from './consumer-record';
import { assignmentOf, listOf } from './partition-sets';

const KEY_TYPES = {
  'group-epoch': 3,
  'member-profile': 5,
  'target-epoch': 6,
  'member-target': 7,
  'member-progress': 8,
} as const;

const VERSION = 0;
const VERSIONS = { newest: VERSION, firstFlexible: VERSION };
/** Far from Kafka's own tags. Its readers pass over it. */
const CHANGED_AT_TAG = 10_000;

const partitions = array(struct({ topicId: uuid(), partitions: array(int32()) }));

export const epochValue = {
  epoch: int32(),
  topicsHash: int64({ tag: 0 }),
  changedAtMs: int64({ tag: CHANGED_AT_TAG }),
};

export const profileValue = {
  instanceId: nullableString(),
  rackId: nullableString(),
  clientId: string(),
  clientHost: string(),
  topicNames: array(string()),
  pattern: nullableString(),
  rebalanceTimeoutMs: int32(),
  assignor: nullableString(),
  classic: nullableStruct(
    { sessionTimeoutMs: int32(), protocols: array(struct({ name: string(), metadata: bytes() })) },
    { tag: 0, default: null },
  ),
};

export const progressValue = {
  epoch: int32(),
  previousEpoch: int32(),
  stage: int8(),
  assigned: partitions,
  revoking: partitions,
};

/** Kafka's layouts for the groups of the consumer protocol. */
export class ConsumerRecordFormat {
  private readonly reader = new Reader();
  private readonly groupKey = new Layout('ConsumerGroupKey', { groupId: string() }, KEY_VERSIONS);
  private readonly memberKey = new Layout('MemberKey', { groupId: string(), memberId: string() }, KEY_VERSIONS);
  private readonly epoch = new Layout('ConsumerGroupMetadataValue', epochValue, VERSIONS);
  private readonly targetEpoch = new Layout('TargetAssignmentMetadataValue', { epoch: int32() }, VERSIONS);
  private readonly profile = new Layout('MemberMetadataValue', profileValue, VERSIONS);
  private readonly target = new Layout('TargetAssignmentMemberValue', { partitions }, VERSIONS);
  private readonly progress = new Layout('CurrentMemberAssignmentValue', progressValue, VERSIONS);

  encode(record: ConsumerRecord): RecordBytes {
    const keyType = KEY_TYPES[record.type];
    const key = 'memberId' in record ? this.memberKey.encode(keyType, record) : this.groupKey.encode(keyType, record);
    return { key, value: this.encodeValue(record) };
  }

  decode(keyType: number, key: Buffer, value: Buffer | null): ConsumerRecord {
    const group = (): { groupId: string } => this.groupKey.decode(this.reader.reset(key));
    const member = (): { groupId: string; memberId: string } => this.memberKey.decode(this.reader.reset(key));
    switch (keyType) {
      case KEY_TYPES['group-epoch']:
        return { type: 'group-epoch', ...group(), value: value && this.epoch.decode(this.reader.reset(value)) };
      case KEY_TYPES['target-epoch']: {
        const epoch = value && this.targetEpoch.decode(this.reader.reset(value)).epoch;
        return { type: 'target-epoch', ...group(), value: epoch };
      }
      case KEY_TYPES['member-profile']:
        return { type: 'member-profile', ...member(), value: value && this.decodeProfile(value) };
      case KEY_TYPES['member-target']: {
        const target = value && assignmentOf(this.target.decode(this.reader.reset(value)).partitions);
        return { type: 'member-target', ...member(), value: target };
      }
      case KEY_TYPES['member-progress']:
        return { type: 'member-progress', ...member(), value: value && this.decodeProgress(value) };
      default:
        throw new UnreadableRecordError(`the record has the unknown type ${keyType}`);
    }
  }

  private encodeValue({ type, value }: ConsumerRecord): Buffer | null {
    if (value === null) return null;
    switch (type) {
      case 'group-epoch':
        return this.epoch.encode(VERSION, value);
      case 'target-epoch':
        return this.targetEpoch.encode(VERSION, { epoch: value });
      case 'member-profile': {
        const { classic } = value;
        const protocols = [...(classic?.protocols ?? [])].map(([name, metadata]) => ({ name, metadata }));
        return this.profile.encode(VERSION, { ...value, classic: classic && { ...classic, protocols } });
      }
      case 'member-target':
        return this.target.encode(VERSION, { partitions: listOf(value) });
      case 'member-progress':
        return this.progress.encode(VERSION, {
          ...value,
          assigned: listOf(value.assigned),
          revoking: listOf(value.revoking),
        });
    }
  }

  private decodeProfile(value: Buffer): ConsumerProfile {
    const { classic, pattern, ...rest } = this.profile.decode(this.reader.reset(value));
    return {
      ...rest,
      pattern: pattern ?? '',
      classic: classic && { ...classic, protocols: protocolsOf(classic.protocols) },
    };
  }

  private decodeProgress(value: Buffer): Progress {
    const progress = this.progress.decode(this.reader.reset(value));
    return { ...progress, assigned: assignmentOf(progress.assigned), revoking: assignmentOf(progress.revoking) };
  }
}
