import type { Partitioner } from '../../client/api/producer';
import { partitionOfKey } from '../../client/producer/murmur2';
import { topicName } from './graph';
import type { BuiltTopology } from './topology';

/** On the serde of a windowed key: how many of its last bytes are the window's. */
export const WINDOW_SUFFIX_BYTES = Symbol('window suffix bytes');

function suffixBytesOf(keySerde: object | undefined): number {
  return (keySerde as { [WINDOW_SUFFIX_BYTES]?: number } | undefined)?.[WINDOW_SUFFIX_BYTES] ?? 0;
}

/** As in Kafka Streams, a window goes where its key does, which keeps a key's windows in order. */
export function partitionOf(key: Uint8Array, keySerde: object | undefined, partitionCount: number): number {
  return partitionOfKey(key, Math.max(0, key.length - suffixBytesOf(keySerde)), partitionCount);
}

/** For the producer. Undefined if its own does for every topic. */
export function partitionerOf({ subTopologies }: BuiltTopology, applicationId: string): Partitioner | undefined {
  const windowed = new Map<string, object | undefined>();
  for (const node of subTopologies.flatMap(({ nodes }) => nodes)) {
    if (node.kind !== 'sink' || typeof node.topic === 'function' || suffixBytesOf(node.key) === 0) continue;
    windowed.set(topicName(node.topic, applicationId), node.key);
  }
  if (windowed.size === 0) return undefined;
  return ({ topic, key, partitionCount }) =>
    key !== null && windowed.has(topic) ? partitionOf(key, windowed.get(topic), partitionCount) : undefined;
}
