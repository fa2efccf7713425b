import { deleteRecordsApi } from '../../protocol/apis/delete-records';
import { EARLIEST, LATEST, MAX_TIMESTAMP } from '../../protocol/apis/list-offsets';
import type { Outcome } from '../api/admin';
import type { DeletedRecords, FoundOffset, OffsetSpec, PartitionSelection, RecordDeletion } from '../api/admin-topics';
import type { IsolationLevel, TopicPartition } from '../api/common';
import { checkChoice, checkNames, checkPartition, checkWhole, isObject } from '../arguments';
import { listOffsetsAt } from '../cluster/list-offsets';
import { byTopic, nameOf } from '../partitions';
import { checkItems } from './admin-arguments';
import type { Call } from './call';
import { runErrand } from './errand';
import { continueWith, valuesOf } from './outcomes';
import { leaderCode, toLeaders } from './routes';
import { orNull, partitionReply, select } from './selection';

/** What a request carries for each. The last three are about Kafka's tiered storage. */
export const NAMED_TIMES: Readonly<Record<Extract<OffsetSpec, string>, number>> = {
  earliest: EARLIEST,
  latest: LATEST,
  'max-timestamp': MAX_TIMESTAMP,
  'earliest-local': -4,
  'latest-tiered': -5,
  'earliest-pending-upload': -6,
};
export const TIME_NAMES = Object.keys(NAMED_TIMES) as Extract<OffsetSpec, string>[];
const HIGH_WATERMARK = -1;

export function checkIsolation(caller: string, level: IsolationLevel = 'read_uncommitted'): IsolationLevel {
  return checkChoice(caller, 'isolationLevel', level, ['read_uncommitted', 'read_committed']);
}

export async function listOffsets(
  call: Call,
  selection: PartitionSelection,
  at: OffsetSpec,
  isolationLevel: IsolationLevel | undefined,
): Promise<FoundOffset[]> {
  const timestamp = checkSpec(call.name, at);
  const isolation = checkIsolation(call.name, isolationLevel);
  const selected = await select(call, selection);
  return valuesOf(await continueWith(selected, (partitions) => findOffsets(call, partitions, timestamp, isolation)));
}

export function findOffsets(
  call: Call,
  partitions: readonly TopicPartition[],
  timestamp: number,
  isolation: IsolationLevel,
): Promise<Outcome<FoundOffset>[]> {
  return runErrand<TopicPartition, FoundOffset>(call, partitions, {
    doing: 'look up an offset in',
    nameOf,
    route: toLeaders(),
    async ask(link, led) {
      const queries = led.map((each) => ({ ...each, timestamp }));
      return (await listOffsetsAt(call.cluster, link, queries, isolation)).map((found) =>
        partitionReply(
          found.topic,
          found.partition,
          { errorCode: leaderCode(found.errorCode) },
          {
            offset: orNull(found.offset),
            timestamp: orNull(found.timestamp),
            leaderEpoch: orNull(found.leaderEpoch),
          },
        ),
      );
    },
  });
}

export async function deleteRecords(call: Call, given: readonly RecordDeletion[]): Promise<DeletedRecords[]> {
  const check = (each: RecordDeletion): TopicPartition & { offset: number } => ({
    ...checkPartition(call.name, each),
    offset: each.beforeOffset === 'latest' ? HIGH_WATERMARK : checkWhole(call.name, 'beforeOffset', each.beforeOffset),
  });
  const outcomes = await runErrand(call, checkItems(call.name, 'deletions', given, check, nameOf), {
    doing: 'delete records from',
    nameOf,
    route: toLeaders('data'),
    async ask(link, led: ReturnType<typeof check>[]) {
      const timeoutMs = call.brokerWaitMs;
      const topics = byTopic(led, ({ partition, offset }) => ({ partitionIndex: partition, offset }));
      const reply = await link.request(deleteRecordsApi, { topics, timeoutMs }, call.patience);
      return reply.topics.flatMap(({ name, partitions }) =>
        partitions.map(({ partitionIndex, errorCode, lowWatermark }) =>
          partitionReply(name, partitionIndex, { errorCode: leaderCode(errorCode) }, { lowWatermark }),
        ),
      );
    },
  });
  return valuesOf(outcomes);
}

function checkSpec(caller: string, at: OffsetSpec): number {
  if (!isObject(at)) return NAMED_TIMES[checkChoice(caller, 'at, unless it is { timestamp },', at, TIME_NAMES)];
  checkNames(caller, at, ['timestamp']);
  return checkWhole(caller, 'timestamp', at.timestamp);
}
