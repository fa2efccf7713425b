import { alterPartitionReassignmentsApi } from '../../protocol/apis/alter-partition-reassignments';
import { electLeadersApi } from '../../protocol/apis/elect-leaders';
import { listPartitionReassignmentsApi } from '../../protocol/apis/list-partition-reassignments';
import { ErrorCode } from '../../protocol/error-codes';
import type { Outcome } from '../api/admin';
import type { Election, ElectionType, Reassignment, ReplicaPlacement } from '../api/admin-cluster';
import type { PartitionSelection } from '../api/admin-topics';
import type { TopicPartition } from '../api/common';
import { checkChoice, checkPartition, invalidArgument } from '../arguments';
import { NO_LEADER } from '../cluster/topic-view';
import { byTopic, comparePartitions, nameOf } from '../partitions';
import { checkBrokerIds, checkFlag, checkItems } from './admin-arguments';
import type { Call } from './call';
import { askOne, runErrand, unlessRepeated } from './errand';
import { untilSpread } from './every-broker';
import { continueWith, successesOf, valuesOf } from './outcomes';
import { metadataAt, toController, topicsByName } from './routes';
import { partitionReply, partitionsIn, refusedAll, select } from './selection';
import { existingTopics } from './topic-descriptions';

/** By their codes. */
const ELECTION_TYPES: readonly ElectionType[] = ['preferred', 'unclean'];

/** Null replicas cancel the move. */
type Move = TopicPartition & { readonly replicas: readonly number[] | null };

export async function electLeaders(
  call: Call,
  type: ElectionType,
  selection: PartitionSelection | undefined,
): Promise<Election[]> {
  const electionType = ELECTION_TYPES.indexOf(checkChoice(call.name, 'type', type, ELECTION_TYPES));
  const elect = (partitions: TopicPartition[]): Promise<Outcome<Election>[]> =>
    holdElections(call, electionType, partitions);
  const outcomes = await (selection === undefined
    ? elect(await allPartitions(call))
    : continueWith(await select(call, selection), elect));
  await untilLed(
    call,
    type,
    successesOf(outcomes).filter(({ wasNeeded }) => wasNeeded),
  );
  return valuesOf(outcomes);
}

async function allPartitions(call: Call): Promise<TopicPartition[]> {
  const topics = [...(await existingTopics(call, null))];
  return topics.flatMap(([topic, told]) => partitionsIn(topic, told)).sort(comparePartitions);
}

function holdElections(call: Call, electionType: number, partitions: TopicPartition[]): Promise<Outcome<Election>[]> {
  return runErrand<TopicPartition, Election>(call, partitions, {
    doing: 'elect a leader for',
    nameOf,
    route: toController,
    async ask(link, asked) {
      const timeoutMs = call.brokerWaitMs;
      const topicPartitions = byTopic(asked, ({ partition }) => partition).map((each) => ({
        topic: each.name,
        partitions: each.partitions,
      }));
      const reply = await link.request(electLeadersApi, { electionType, topicPartitions, timeoutMs }, call.patience);
      if (reply.errorCode !== ErrorCode.NONE) return refusedAll(asked, reply);
      return reply.replicaElectionResults.flatMap(({ topic, partitionResult }) =>
        partitionResult.map(({ partitionId, ...result }) => {
          const wasNeeded = result.errorCode !== ErrorCode.ELECTION_NOT_NEEDED;
          return partitionReply(topic, partitionId, wasNeeded ? result : { errorCode: ErrorCode.NONE }, { wasNeeded });
        }),
      );
    },
  });
}

async function untilLed(call: Call, type: ElectionType, elected: readonly TopicPartition[]): Promise<void> {
  if (elected.length === 0) return;
  const names = new Set(elected.map(nameOf));
  await untilSpread(call, async (link) => {
    const shown = topicsByName(
      await metadataAt(
        link,
        elected.map(({ topic }) => topic),
      ),
    );
    return [...shown].every(([topic, { partitions }]) =>
      partitions
        .filter(({ partitionIndex }) => names.has(nameOf({ topic, partition: partitionIndex })))
        .every(({ leaderId, replicaNodes }) =>
          type === 'preferred' ? leaderId === replicaNodes[0] : leaderId !== NO_LEADER,
        ),
    );
  });
}

export async function alterReassignments(
  call: Call,
  targets: readonly ReplicaPlacement[],
  allowReplicationFactorChange: boolean | undefined,
): Promise<TopicPartition[]> {
  const check = (target: ReplicaPlacement): Move => {
    const partition = checkPartition(call.name, target);
    const replicas = checkBrokerIds(call.name, 'replicas', target.replicas);
    if (replicas.length === 0) throw invalidArgument(call.name, `the replicas of ${nameOf(partition)} can't be empty.`);
    return { ...partition, replicas };
  };
  const moves = checkItems(call.name, 'targets', targets, check, nameOf);
  const mayResize = checkFlag(call.name, 'allowReplicationFactorChange', allowReplicationFactorChange, true);
  return valuesOf(await reassign(call, 'reassign', moves, mayResize));
}

export async function cancelReassignments(call: Call, selection: PartitionSelection): Promise<TopicPartition[]> {
  const outcomes = await continueWith(await select(call, selection), (partitions) => {
    const moves = partitions.map((each) => ({ ...each, replicas: null }));
    return reassign(call, 'cancel the reassignment of', moves, true);
  });
  return valuesOf(outcomes);
}

function reassign(
  call: Call,
  doing: string,
  moves: readonly Move[],
  allowReplicationFactorChange: boolean,
): Promise<Outcome<TopicPartition>[]> {
  return runErrand<Move, TopicPartition>(call, moves, {
    doing,
    nameOf,
    route: toController,
    async ask(link, asked, isInDoubt) {
      const timeoutMs = call.brokerWaitMs;
      const topics = byTopic(asked, ({ partition, replicas }) => ({ partitionIndex: partition, replicas }));
      const request = { timeoutMs, allowReplicationFactorChange, topics };
      const reply = await link.request(alterPartitionReassignmentsApi, request, call.patience);
      if (reply.errorCode !== ErrorCode.NONE) return refusedAll(asked, reply);
      return reply.responses
        .flatMap(({ name, partitions }) =>
          partitions.map((each) => partitionReply(name, each.partitionIndex, each, {})),
        )
        .map((each) => ({
          ...each,
          errorCode: unlessRepeated(each.errorCode, ErrorCode.NO_REASSIGNMENT_IN_PROGRESS, isInDoubt(each.name)),
        }));
    },
  });
}

export function listReassignments(call: Call): Promise<Reassignment[]> {
  return askOne(call, { doing: 'list the reassignments', route: toController }, async (link) => {
    const timeoutMs = call.brokerWaitMs;
    const reply = await link.request(listPartitionReassignmentsApi, { timeoutMs }, call.patience);
    const moves = reply.topics.flatMap(({ name, partitions }) =>
      partitions.map(({ partitionIndex, ...replicas }) => ({ topic: name, partition: partitionIndex, ...replicas })),
    );
    return { ...reply, value: moves.sort(comparePartitions) };
  });
}
