import {
  isRefusal,
  type ConfigChange,
  type ConfigEdit,
  type ConfigResource,
  type CreatedTopic,
  type DeletedTopic,
  type ElectionResult,
  type ElectionType,
  type NewTopic,
  type PartitionName,
  type Reassignment,
  type Refusal,
  type TopicGrowth,
  type TopicReference,
} from '../../../controller/controller-api';
import {
  alterConfigsCallApi,
  createPartitionsCallApi,
  createTopicsCallApi,
  deleteTopicsCallApi,
  electLeadersCallApi,
  reassignPartitionsCallApi,
} from '../../../protocol/internal/controller-calls';
import { callOf, isOneOf, onePer, outcomeOf, refusalOf } from './controller-call';
import { itemsOf, runsOf, type TopicRun } from './topic-runs';

/** A change that is made twice would be refused the second time, or undo what came between. A dry run changes nothing. */
export const ADMIN = {
  lane: 'admin',
  spreads: true,
  isRepeatable: (input: object) => 'validateOnly' in input && input.validateOnly === true,
} as const;

export const createTopicsCall = callOf(createTopicsCallApi)<
  { topics: readonly NewTopic[]; validateOnly: boolean },
  (CreatedTopic | Refusal)[]
>({
  ...ADMIN,
  run: (controller, { topics, validateOnly }) => controller.createTopics(topics, validateOnly),
  refuse: (refused, { topics }) => topics.map(() => refused),
  decodeInput: (wire) => wire,
  encodeOutput: (results) => ({ results }),
  decodeOutput: ({ results }, { topics }) => onePer(topics, results.map(outcomeOf)),
});

export const deleteTopicsCall = callOf(deleteTopicsCallApi)<
  { topics: readonly TopicReference[] },
  (DeletedTopic | Refusal)[]
>({
  ...ADMIN,
  run: (controller, { topics }) => controller.deleteTopics(topics),
  refuse: (refused, { topics }) => topics.map(() => refused),
  decodeInput: ({ topics }) => ({ topics: topics.map(({ name, id }) => (name === null ? { id } : { name })) }),
  encodeOutput: (results) => ({ results }),
  decodeOutput: ({ results }, { topics }) => onePer(topics, results.map(outcomeOf)),
});

export const createPartitionsCall = callOf(createPartitionsCallApi)<
  { growths: readonly TopicGrowth[]; validateOnly: boolean },
  (Refusal | undefined)[]
>({
  ...ADMIN,
  run: (controller, { growths, validateOnly }) => controller.createPartitions(growths, validateOnly),
  refuse: (refused, { growths }) => growths.map(() => refused),
  decodeInput: (wire) => wire,
  encodeOutput: (results) => ({ results: results.map((result) => result ?? {}) }),
  decodeOutput: ({ results }, { growths }) => onePer(growths, results.map(refusalOf)),
});

function editOf({ operation, name, value }: { operation: string; name: string; value: string }): ConfigEdit | [] {
  if (operation === 'delete') return { operation, name };
  return isOneOf(['set', 'append', 'subtract'], operation) ? { operation, name, value } : [];
}

export const alterConfigsCall = callOf(alterConfigsCallApi)<
  { resource: ConfigResource; change: ConfigChange; validateOnly: boolean },
  Refusal | undefined
>({
  ...ADMIN,
  run: (controller, { resource, change, validateOnly }) => controller.alterConfigs(resource, change, validateOnly),
  refuse: (refused) => refused,
  decodeInput(wire) {
    const { type, name } = wire.resource;
    const edits = wire.change.edits.flatMap(editOf);
    if (!isOneOf(['topic', 'broker', 'group'], type) || edits.length < wire.change.edits.length) return undefined;
    return { ...wire, resource: { type, name }, change: { ...wire.change, edits } };
  },
  encodeOutput: (refused) => refused ?? {},
  decodeOutput: refusalOf,
});

export const electLeadersCall = callOf(electLeadersCallApi)<
  { type: ElectionType; partitions: readonly TopicRun<Omit<PartitionName, 'topic'>>[] | null },
  ElectionResult[] | Refusal
>({
  ...ADMIN,
  run: (controller, { type, partitions }) => controller.electLeaders(type, partitions && itemsOf(partitions)),
  refuse: (refused) => refused,
  decodeInput: ({ type, partitions }) => (isOneOf(['preferred', 'unclean'], type) ? { type, partitions } : undefined),
  encodeOutput: (output) =>
    isRefusal(output) ? output : { results: runsOf(output.map(({ refusal, ...name }) => ({ ...name, ...refusal }))) },
  decodeOutput: (wire) =>
    refusalOf(wire) ??
    itemsOf(wire.results).map(({ topic, partition, ...verdict }) => ({
      topic,
      partition,
      refusal: refusalOf(verdict) ?? null,
    })),
});

export const reassignPartitionsCall = callOf(reassignPartitionsCallApi)<
  { reassignments: readonly TopicRun<Omit<Reassignment, 'topic'>>[]; mayChangeReplicationFactor: boolean },
  (Refusal | undefined)[] | Refusal
>({
  ...ADMIN,
  run: (controller, input) =>
    controller.reassignPartitions(itemsOf(input.reassignments), input.mayChangeReplicationFactor),
  refuse: (refused) => refused,
  decodeInput: (wire) => wire,
  encodeOutput: (output) => (isRefusal(output) ? output : { results: output.map((result) => result ?? {}) }),
  decodeOutput: (wire, { reassignments }) =>
    refusalOf(wire) ?? onePer(itemsOf(reassignments), wire.results.map(refusalOf)),
});
