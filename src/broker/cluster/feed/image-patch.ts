import type { Uuid } from '../../../base/uuid';
import { EMPTY_ACCESS } from '../../../metadata/access-image';
import {
  isSameList,
  isSameOverrides,
  isSamePartition,
  NO_CONTROLLER,
  type ClusterImage,
  type ConfigOverrides,
  type PartitionImage,
  type TopicDeletion,
  type TopicImage,
} from '../../../metadata/cluster-image';
import { LayeredMap } from '../../../metadata/layered-map';
import { topicNameProblem } from '../../../protocol/topic-name';
import type { ImagePatch, ImagePatchInput } from '../../../protocol/internal/fetch-image';
import { accessPatch, patchedAccess } from './access-patch';

type TopicPatch = ImagePatch['topics'][number];
type GroupPatch = ImagePatch['groupConfigs'][number];
type WireConfigs = NonNullable<TopicPatch['configs']>;

/** What a broker knows of its cluster before it has heard from a controller. */
export function blankImage(clusterId: string): ClusterImage {
  return {
    clusterId,
    controllerId: NO_CONTROLLER,
    controllerEpoch: -1,
    brokers: new Map(),
    topics: new Map(),
    topicsById: new Map(),
    deletions: new Map(),
    brokerConfigs: new Map(),
    groupConfigs: new Map(),
    access: EMPTY_ACCESS,
  };
}

function wireConfigs(configs: ConfigOverrides): WireConfigs {
  return [...configs].map(([name, value]) => ({ name, value: Buffer.from(value) }));
}

function topicPatch(from: TopicImage | undefined, to: TopicImage): NonNullable<ImagePatchInput['topics']>[number] {
  const partitions: { index: number; state: PartitionImage }[] = [];
  to.partitions.forEach((state, index) => {
    if (state !== from?.partitions[index]) partitions.push({ index, state });
  });
  return {
    id: to.id,
    name: to.name,
    configs: to.configs === from?.configs ? null : wireConfigs(to.configs),
    partitions,
  };
}

function groupConfigPatches({ groupConfigs: from }: ClusterImage, { groupConfigs: to }: ClusterImage): GroupPatch[] {
  if (from === to) return [];
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((groupId) => from.get(groupId) !== to.get(groupId))
    .map((groupId) => ({ groupId, configs: wireConfigs(to.get(groupId) ?? new Map()) }));
}

/** Every topic, deletion and access entry in which two images may differ. */
interface Touched {
  readonly topicIds: Iterable<Uuid>;
  readonly accessPaths: Iterable<string>;
}

/** What leads from one image to a later one. */
export function patchBetween(from: ClusterImage, to: ClusterImage, touched: Touched): ImagePatchInput {
  const ids = [...new Set(touched.topicIds)];
  const changed = <T>(before: ReadonlyMap<Uuid, T>, after: ReadonlyMap<Uuid, T>): T[] =>
    ids.flatMap((id) => (after.get(id) === before.get(id) ? [] : (after.get(id) ?? [])));
  return {
    isSnapshot: false,
    controllerId: to.controllerId,
    controllerEpoch: to.controllerEpoch,
    brokers: to.brokers === from.brokers ? null : [...to.brokers.values()],
    brokerConfigs:
      to.brokerConfigs === from.brokerConfigs
        ? null
        : [...to.brokerConfigs].map(([name, configs]) => ({ name, configs: wireConfigs(configs) })),
    groupConfigs: groupConfigPatches(from, to),
    removedTopics: ids.filter((id) => from.topicsById.has(id) && !to.topicsById.has(id)),
    topics: changed(from.topicsById, to.topicsById).map((topic) => topicPatch(from.topicsById.get(topic.id), topic)),
    removedDeletions: ids.filter((id) => from.deletions.has(id) && !to.deletions.has(id)),
    deletions: changed(from.deletions, to.deletions),
    ...accessPatch(from.access, to.access, touched.accessPaths),
  };
}

export function snapshotOf(image: ClusterImage): ImagePatchInput {
  const topicIds = [...image.topicsById.keys(), ...image.deletions.keys()];
  const all = { topicIds, accessPaths: image.access.entries.keys() };
  return { ...patchBetween(blankImage(image.clusterId), image, all), isSnapshot: true };
}

function overridesOf(wire: WireConfigs, known: ConfigOverrides | undefined): ConfigOverrides {
  const configs = new Map(wire.map(({ name, value }) => [name, value.toString()]));
  return known && isSameOverrides(known, configs) ? known : configs;
}

function patchedTopic(
  base: TopicImage | undefined,
  known: TopicImage | undefined,
  patch: TopicPatch,
): TopicImage | undefined {
  const { id, name } = patch;
  const configs = patch.configs === null ? base?.configs : overridesOf(patch.configs, known?.configs);
  if (configs === undefined || (known ? known.name !== name : topicNameProblem(name) !== undefined)) return undefined;
  const partitions = [...(base?.partitions ?? [])];
  for (const { index, state } of patch.partitions) {
    if (index < 0 || index > partitions.length) return undefined;
    const knownState = known?.partitions[index];
    partitions[index] = knownState && isSamePartition(knownState, state) ? knownState : state;
  }
  if (partitions.length === 0) return undefined;
  return known?.configs === configs && isSameList(known.partitions, partitions)
    ? known
    : { name, id, partitions, configs };
}

/**
 * Undefined for a patch that doesn't fit. Whatever equals its counterpart in `known` is that very object, after a
 * snapshot too, so that those who follow images can skip it.
 */
export function applyPatch(known: ClusterImage, patch: ImagePatch): ClusterImage | undefined {
  const base = patch.isSnapshot ? blankImage(known.clusterId) : known;
  const access = patchedAccess(known.access, patch);
  if (access === undefined) return undefined;
  const topics = new Map<string, TopicImage | null>();
  const topicsById = new Map<Uuid, TopicImage | null>();
  for (const id of patch.removedTopics) {
    const removed = base.topicsById.get(id);
    if (removed === undefined) return undefined;
    topics.set(removed.name, null);
    topicsById.set(id, null);
  }
  for (const each of patch.topics) {
    const topic = patchedTopic(base.topicsById.get(each.id), known.topicsById.get(each.id), each);
    const namesake = (topics.has(each.name) ? topics : base.topics).get(each.name);
    if (topic === undefined || topicsById.has(each.id) || (namesake && namesake.id !== each.id)) return undefined;
    topics.set(topic.name, topic);
    topicsById.set(topic.id, topic);
  }
  const deletions = new Map<Uuid, TopicDeletion | null>(patch.removedDeletions.map((id) => [id, null]));
  for (const deletion of patch.deletions) deletions.set(deletion.id, deletion);
  const brokerConfigs = patch.brokerConfigs?.map(
    ({ name, configs }) => [name, overridesOf(configs, known.brokerConfigs.get(name))] as const,
  );
  const groupConfigs = patch.groupConfigs.map(
    ({ groupId, configs }) =>
      [groupId, configs.length === 0 ? null : overridesOf(configs, known.groupConfigs.get(groupId))] as const,
  );
  return {
    clusterId: known.clusterId,
    controllerId: patch.controllerId,
    controllerEpoch: patch.controllerEpoch,
    brokers: patch.brokers ? new Map(patch.brokers.map((broker) => [broker.id, broker])) : base.brokers,
    brokerConfigs: brokerConfigs ? new Map(brokerConfigs) : base.brokerConfigs,
    groupConfigs: LayeredMap.changed(base.groupConfigs, new Map(groupConfigs)),
    topics: LayeredMap.changed(base.topics, topics),
    topicsById: LayeredMap.changed(base.topicsById, topicsById),
    deletions: LayeredMap.changed(base.deletions, deletions),
    access,
  };
}
