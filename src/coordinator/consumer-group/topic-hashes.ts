import type { ClusterImage, TopicImage } from '../../metadata/cluster-image';
import type { Crc32c } from '../../ports/checksum';

type Topics = ClusterImage['topics'];

// Images never change, so all groups share what has been worked out from them.
const hashByTopic = new WeakMap<TopicImage, number>();
const hashByTopics = new WeakMap<Topics, number>();

/** Changes when one of the named topics is created, grown or deleted. It is a sum, so their order doesn't count. */
export function hashOfTopics(names: Iterable<string>, topics: Topics, crc32c: Crc32c): number {
  let sum = 0;
  for (const name of names) {
    const topic = topics.get(name);
    if (topic === undefined) continue;
    let hash = hashByTopic.get(topic);
    if (hash === undefined)
      hashByTopic.set(topic, (hash = crc32c(Buffer.from(`${topic.id} ${topic.partitions.length}`))));
    sum += hash;
  }
  return sum;
}

/** Most new images differ only in leaders and ISRs, and leave this as it was. */
export function hashOfAllTopics(topics: Topics, crc32c: Crc32c): number {
  let hash = hashByTopics.get(topics);
  if (hash === undefined) hashByTopics.set(topics, (hash = hashOfTopics(topics.keys(), topics, crc32c)));
  return hash;
}
