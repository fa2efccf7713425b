import {
  array,
  boolean,
  int32,
  int64,
  nullableArray,
  nullableString,
  nullableStruct,
  string,
  struct,
  uuid,
  type DecodedOf,
  type Field,
  type Fields,
  type InputOf,
} from '../schema/fields';
import { defineCall, verdict, verdicts, type Body } from './call-api';

const broker = struct({ id: int32(), epoch: int64() });
const replica = { topicId: uuid(), partition: int32(), leaderEpoch: int32() };

function topicRun<Item extends Fields>(
  item: Item,
): Body<{ topic: Field<string, string>; items: Field<DecodedOf<Item>[], readonly InputOf<Item>[]> }> {
  return struct({ topic: string(), items: array(struct(item)) });
}

const newTopic = struct({
  name: string(),
  partitionCount: int32(),
  replicationFactor: int32(),
  assignments: array(struct({ partitionIndex: int32(), brokerIds: array(int32()) })),
  configs: array(struct({ name: string(), value: nullableString() })),
});

export const createTopicsCallApi = defineCall(
  2,
  'ControllerCreateTopics',
  { topics: array(newTopic), validateOnly: boolean() },
  { results: array(struct({ ...verdict, id: uuid(), partitionCount: int32(), replicationFactor: int32() })) },
);

export const deleteTopicsCallApi = defineCall(
  3,
  'ControllerDeleteTopics',
  { topics: array(struct({ name: nullableString({ default: null }), id: uuid() })) },
  { results: array(struct({ ...verdict, name: string(), id: uuid() })) },
);

const growth = struct({ name: string(), partitionCount: int32(), assignments: nullableArray(array(int32())) });

export const createPartitionsCallApi = defineCall(
  4,
  'ControllerCreatePartitions',
  { growths: array(growth), validateOnly: boolean() },
  { results: verdicts },
);

const configEdit = struct({ operation: string(), name: string(), value: string() });

export const alterConfigsCallApi = defineCall(
  5,
  'ControllerAlterConfigs',
  {
    resource: struct({ type: string(), name: string() }),
    change: struct({ replacesAll: boolean(), edits: array(configEdit) }),
    validateOnly: boolean(),
  },
  verdict,
);

export const electLeadersCallApi = defineCall(
  6,
  'ControllerElectLeaders',
  { type: string(), partitions: nullableArray(topicRun({ partition: int32() })) },
  { ...verdict, results: array(topicRun({ partition: int32(), ...verdict })) },
);

export const reassignPartitionsCallApi = defineCall(
  7,
  'ControllerReassignPartitions',
  {
    reassignments: array(topicRun({ partition: int32(), replicas: nullableArray(int32()) })),
    mayChangeReplicationFactor: boolean(),
  },
  { ...verdict, results: verdicts },
);

const proposal = struct({ ...replica, partitionEpoch: int64(), isr: array(int32()), joiners: array(broker) });

export const alterIsrsCallApi = defineCall(
  8,
  'ControllerAlterIsrs',
  { leader: broker, proposals: array(proposal) },
  { outcomes: array(string()) },
);

const report = struct({ ...replica, logEnd: nullableStruct({ lastBatchEpoch: int32(), offset: int64() }) });

export const reportReplicasCallApi = defineCall(9, 'ControllerReportReplicas', { broker, reports: array(report) }, {});

export const prepareStopCallApi = defineCall(10, 'ControllerPrepareStop', { broker }, verdict);

export const confirmDeletionCallApi = defineCall(
  11,
  'ControllerConfirmDeletion',
  { brokerId: int32(), topicId: uuid() },
  verdict,
);

export const allocateProducerIdsCallApi = defineCall(
  12,
  'ControllerAllocateProducerIds',
  {},
  { ...verdict, firstId: int64(), count: int32() },
);
