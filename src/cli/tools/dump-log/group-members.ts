import { CONSUMER_PROTOCOL_TYPE } from '../../../protocol/consumer-protocol';
import { array, bytes, int32, nullableString, string, struct } from '../../../protocol/schema/fields';
import { MalformedMessageError } from '../../../protocol/wire/wire-errors';
import { UnreadableRecordError } from '../../../coordinator/runtime/state-machine';
import { CLASSIC_GROUP_RECORD_TYPE } from '../../internal-records/consumer-offsets';
import type { InternalRecord } from '../../internal-records/internal-record';
import { JsonLayout } from '../../internal-records/json-layout';
import type { Json, JsonObject } from '../../internal-records/json-text';

/** A later version only adds fields at the end. */
const VERSIONS = { newest: Infinity, firstFlexible: Infinity };

const partitions = struct({ topic: string(), partitions: array(int32()) });
const userData = { ...bytes(), nullableSince: 0 };

const subscription = new JsonLayout(
  'Subscription',
  {
    topics: array(string()),
    userData,
    ownedPartitions: array(partitions, { since: 1 }),
    generationId: int32({ since: 2 }),
    rackId: nullableString({ since: 3 }),
  },
  VERSIONS,
);

const assignment = new JsonLayout('Assignment', { assignedPartitions: array(partitions), userData }, VERSIONS);

/** A classic group stores what its members sent as bytes. Those of consumers have a known form. */
export function withDecodedMembers(record: InternalRecord | undefined): InternalRecord | undefined {
  if (record?.key.type !== CLASSIC_GROUP_RECORD_TYPE || record.value?.data.protocolType !== CONSUMER_PROTOCOL_TYPE) {
    return record;
  }
  const { version, data } = record.value;
  const members = (data.members as JsonObject[]).map((member) => ({
    ...member,
    subscription: decodedOrKept(subscription, member.subscription as string),
    assignment: decodedOrKept(assignment, member.assignment as string),
  }));
  return { key: record.key, value: { version, data: { ...data, members } } };
}

function decodedOrKept(layout: JsonLayout, base64: string): Json {
  try {
    return layout.decode(Buffer.from(base64, 'base64')).data;
  } catch (error) {
    if (error instanceof MalformedMessageError || error instanceof UnreadableRecordError) return base64;
    throw error;
  }
}
