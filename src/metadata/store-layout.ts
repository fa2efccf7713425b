import { MillraceError } from '../base/millrace-error';
import type { Uuid } from '../base/uuid';
import type { MetadataSession, StoredNode, StoreOperation } from '../ports/metadata-store';
import {
  badFieldOf,
  isBetween,
  isFlag,
  isInteger,
  isText,
  isUuid,
  listOf,
  objectOf,
  optional,
  recordOf,
  type Check,
  type Shape,
} from './value-checks';

const LAYOUT_VERSION = 1;

/** The place of a node, and the type of the JSON that it holds beside its `version`. */
export type NodePath<Value> = string & { readonly holds?: Value };

export interface ConfigValue {
  config: Record<string, string>;
}

interface BrokerValue {
  /** Of the first listener, for tools that only look for a broker. */
  host: string;
  port: number;
  endpoints: { listener: string; host: string; port: number }[];
  rack: string | null;
  continuity_id: string;
  incarnation_id: string;
}

/** A broker's last registration that the controller has dealt with. */
export interface RosterEntry {
  readonly epoch: number;
  readonly continuity_id: string;
  readonly stopping: boolean;
}

interface ControllerEpochValue {
  epoch: number;
  /** Tells the write that set the node from any other, should its answer be lost. */
  write_id?: string;
}

interface TopicValue {
  topic_id: Uuid;
  /** With 0 the topic doesn't exist: it is being created or deleted. */
  partition_count: number;
  /** There may be nodes of partitions beyond the count. */
  unfinished?: true;
}

/** The optional lists are left out when empty. */
export interface PartitionStateValue {
  leader: number;
  leader_epoch: number;
  partition_epoch: number;
  replicas: readonly number[];
  isr: readonly number[];
  eligible?: readonly number[];
  last_eligible?: readonly number[];
  offline?: readonly number[];
  adding?: readonly number[];
  removing?: readonly number[];
  last_leader?: number;
  original_replicas?: readonly number[];
  former_replicas?: readonly number[];
}

export const CLUSTER_ID: NodePath<{ id: string }> = '/cluster/id';
export const CONTROLLER: NodePath<{ brokerid: number; broker_epoch: number }> = '/controller';
/** Every write of a controller sets it, so its version counts them. */
export const CONTROLLER_EPOCH: NodePath<ControllerEpochValue> = '/controller_epoch';
export const ROSTER: NodePath<{ brokers: Record<string, RosterEntry> }> = '/brokers/roster';
export const PRODUCER_IDS: NodePath<{ next_id: number }> = '/latest_producer_id_block';
export const BROKERS = '/brokers/ids';
export const TOPICS = '/brokers/topics';
export const BROKER_CONFIGS = '/config/brokers';
export const GROUP_CONFIGS = '/config/groups';
export const DELETIONS = '/admin/delete_topics';
/** The keys of the credentials that settings have asked for, oldest first. */
export const INITIAL_CREDENTIALS: NodePath<{ keys: readonly string[] }> = '/scram_initial';
/** What a broker shows the controller to be given the image. */
export const FEED_KEY: NodePath<{ key: string }> = '/feed_key';
export const ALL_BROKERS_NODE_NAME = '<default>';
const TOPIC_CONFIGS = '/config/topics';

export const brokerPath = (id: number | string): NodePath<BrokerValue> => `${BROKERS}/${id}`;
export const topicPath = (name: string): NodePath<TopicValue> => `${TOPICS}/${name}`;
export const partitionsPath = (name: string): string => `${TOPICS}/${name}/partitions`;
export const partitionPath = (name: string, index: number | string): string => `${partitionsPath(name)}/${index}`;
export const partitionStatePath = (name: string, index: number | string): NodePath<PartitionStateValue> =>
  `${partitionPath(name, index)}/state`;
export const topicConfigPath = (name: string): NodePath<ConfigValue> => `${TOPIC_CONFIGS}/${name}`;
export const brokerConfigPath = (name: string): NodePath<ConfigValue> =>
  `${BROKER_CONFIGS}/${name === '' ? ALL_BROKERS_NODE_NAME : name}`;
export const groupConfigPath = (nodeName: string): NodePath<ConfigValue> => `${GROUP_CONFIGS}/${nodeName}`;
export const deletionPath = (topicId: Uuid): NodePath<{ name: string; pending_brokers: readonly number[] }> =>
  `${DELETIONS}/${topicId}`;

/** A group's id can be any text, and a node's name can't: it has no slash, and is neither `.` nor `..`. */
export function groupNodeName(groupId: string): string {
  return encodeURIComponent(groupId).replace(/^\./, '%2E');
}

export function groupIdOfNode(nodeName: string): string {
  const groupId = percentDecoded(nodeName);
  if (groupId === undefined || groupNodeName(groupId) !== nodeName) {
    throw unusable(groupConfigPath(nodeName), "isn't named by a percent-encoded group id");
  }
  return groupId;
}

function percentDecoded(name: string): string | undefined {
  try {
    return decodeURIComponent(name);
  } catch {
    return undefined;
  }
}

const ANY_NAME = '[^/]+';
const isInt32 = isBetween(-1, 2 ** 31 - 1);
const isCount = isBetween(0, Number.MAX_SAFE_INTEGER);
const isIdList = listOf(isInt32);

function shapeAt<Value>(path: NodePath<Value>, shape: Shape<NoInfer<Value>>): [RegExp, Record<string, Check>] {
  return [new RegExp(`^${path}$`), shape];
}

/** In ZooKeeper a node can be edited by hand, and each broker in turn would read it as the controller. */
const SHAPES = [
  shapeAt(partitionStatePath(ANY_NAME, ANY_NAME), {
    leader: isInt32,
    leader_epoch: isInt32,
    partition_epoch: isCount,
    replicas: isIdList,
    isr: isIdList,
    eligible: optional(isIdList),
    last_eligible: optional(isIdList),
    offline: optional(isIdList),
    adding: optional(isIdList),
    removing: optional(isIdList),
    last_leader: optional(isInt32),
    original_replicas: optional(isIdList),
    former_replicas: optional(isIdList),
  }),
  shapeAt(topicPath(ANY_NAME), {
    topic_id: isUuid,
    partition_count: isBetween(0, 2 ** 31 - 1),
    unfinished: optional(isFlag),
  }),
  shapeAt(topicConfigPath(ANY_NAME), { config: recordOf(isText) }),
  shapeAt(brokerConfigPath(ANY_NAME), { config: recordOf(isText) }),
  shapeAt(groupConfigPath(ANY_NAME), { config: recordOf(isText) }),
  shapeAt(deletionPath(ANY_NAME), { name: isText, pending_brokers: isIdList }),
  shapeAt(brokerPath(ANY_NAME), {
    host: isText,
    port: isInt32,
    endpoints: listOf(objectOf({ listener: isText, host: isText, port: isInt32 })),
    rack: (value) => value === null || isText(value),
    continuity_id: isText,
    incarnation_id: isText,
  }),
  shapeAt(ROSTER, { brokers: recordOf(objectOf({ epoch: isInteger, continuity_id: isText, stopping: isFlag })) }),
  shapeAt(CLUSTER_ID, { id: isText }),
  shapeAt(CONTROLLER, { brokerid: isInt32, broker_epoch: isInteger }),
  shapeAt(CONTROLLER_EPOCH, { epoch: isInt32, write_id: optional(isText) }),
  shapeAt(PRODUCER_IDS, { next_id: isCount }),
  shapeAt(FEED_KEY, { key: isText }),
  shapeAt(INITIAL_CREDENTIALS, { keys: listOf(isText) }),
];

export function nodeWith<Value>(path: NodePath<Value>, value: NoInfer<Value>): { path: string; data: string } {
  return { path, data: JSON.stringify({ version: LAYOUT_VERSION, ...value }) };
}

export function createBranch(path: string): StoreOperation {
  return { type: 'create', path, data: '' };
}

/** All that a new cluster's store holds. */
export function newClusterNodes(clusterId: string): StoreOperation[] {
  const branches = ['/cluster', '/brokers', BROKERS, TOPICS, '/config', TOPIC_CONFIGS, BROKER_CONFIGS, '/admin'];
  return [
    ...[...branches, GROUP_CONFIGS, DELETIONS].map(createBranch),
    { type: 'create', ...nodeWith(CLUSTER_ID, { id: clusterId }) },
    { type: 'create', ...nodeWith(CONTROLLER_EPOCH, { epoch: 0 }) },
    { type: 'create', ...nodeWith(ROSTER, { brokers: {} }) },
    { type: 'create', ...nodeWith(PRODUCER_IDS, { next_id: 0 }) },
  ];
}

export function unusable(path: string, cause: string): MillraceError {
  return new MillraceError(
    'METADATA_UNUSABLE',
    `The metadata node ${path} ${cause}. Undo any change made to it by hand, or restore the metadata from a backup.`,
  );
}

/** No message shows what the node holds, which may be a secret. */
export function parseNode<Value>(path: string, data: string, shape: Shape<Value>): Value {
  let value: { version?: unknown } | null;
  try {
    value = JSON.parse(data) as typeof value;
  } catch {
    throw unusable(path, 'holds no JSON');
  }
  if (typeof value?.version !== 'number') throw unusable(path, 'has no version');
  if (value.version > LAYOUT_VERSION) {
    throw new MillraceError(
      'NEWER_FORMAT',
      `The metadata node ${path} has version ${value.version}, and this Millrace reads up to ${LAYOUT_VERSION}. Run a newer Millrace.`,
    );
  }
  const badField = badFieldOf(value, shape);
  if (badField !== undefined) throw unusable(path, `has no valid ${badField}`);
  return value as Value;
}

export interface NodeValue<Value> {
  readonly value: Value;
  readonly node: StoredNode;
}

export async function readIfPresent<Value>(
  session: MetadataSession,
  path: NodePath<Value>,
): Promise<NodeValue<Value> | undefined> {
  const node = await session.read(path);
  const shape = (SHAPES.find(([paths]) => paths.test(path))?.[1] ?? {}) as Shape<Value>;
  return node && { value: parseNode(path, node.data, shape), node };
}

export function missingNode(path: string): MillraceError {
  return unusable(path, 'is missing');
}

export async function readNode<Value>(session: MetadataSession, path: NodePath<Value>): Promise<NodeValue<Value>> {
  const found = await readIfPresent(session, path);
  if (found === undefined) throw missingNode(path);
  return found;
}
